/* From CUDA C to the bytes of a shared object. */
#ifndef TDI_JIT_EMULATE_BUILD_H
#define TDI_JIT_EMULATE_BUILD_H

#include "jit/folder.h"
#include "jit/module.h"

/* Compiles `source` in `folder`, or finds it in the disk cache. The result, which the caller frees,
 * is the warnings, a zero, then the object. */
td_status tdi_compile_for_cpu(const tdi_source *source, const tdi_path *folder, tdi_blob *out);

#endif
