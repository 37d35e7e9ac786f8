/* The code of a kernel that was translated ahead of time. */
#ifndef TDI_LAUNCH_EXPORTED_CODE_H
#define TDI_LAUNCH_EXPORTED_CODE_H

#include "launch/code.h"
#include "treadle/exported.h"

/* As tdi_compile_variant, with the first of the kernel's translations that suits the variant. */
td_status tdi_load_exported(const td_exported_kernel *kernel, const tdi_program *program,
                            const tdi_kernel_variant *variant, td_device *device,
                            tdi_compiled **out);

#endif
