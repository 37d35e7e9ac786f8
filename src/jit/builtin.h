/* The library's own kernels: embedded source files, specialised and compiled at first use. */
#ifndef TDI_JIT_BUILTIN_H
#define TDI_JIT_BUILTIN_H

#include "base/text.h"
#include "jit/module.h"

/* Every file that the build embeds, named by its path under src/. */
extern const tdi_file tdi_embedded_files[];
extern const int tdi_embedded_file_count;

typedef struct tdi_builtin {
    const char *name; /* of the kernel, which has C linkage */
    const char *file; /* the embedded file that defines it */
    /* Writes the definitions that precede the file. They depend on the variant's bytes alone. It
     * may be NULL. */
    void (*specialise)(tdi_text *source, const void *variant);
} tdi_builtin;

/* The kernel for a variant, which must have no undefined padding. It stays loaded. */
td_status tdi_builtin_kernel(td_device *device, const tdi_builtin *builtin, const void *variant,
                             size_t variant_size, tdi_kernel *out);

/* Launches a kernel that has no variants and one parameter, on a line of blocks. */
td_status tdi_builtin_launch(td_stream *stream, const tdi_builtin *builtin, int64_t blocks,
                             uint32_t threads, void *parameter);

#endif
