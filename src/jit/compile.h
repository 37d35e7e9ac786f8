/* CUDA C to GPU code, by NVRTC. */
#ifndef TDI_JIT_COMPILE_H
#define TDI_JIT_COMPILE_H

#include "jit/cache.h"
#include "jit/module.h"

/* An image that cuModuleLoadData takes on a GPU of `arch`, from the disk cache if it is there.
 * NVRTC must be open. The caller frees `out->data`. */
td_status tdi_compile_for_gpu(const tdi_source *source, int arch, tdi_blob *out);

/* What comes with such an image: the compiler's warnings, and then the symbol for each of the
 * source's expressions. Each ends with a zero. */
const char *tdi_image_notes(const tdi_blob *image);

#endif
