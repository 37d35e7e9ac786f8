/* What the files behind treadle/module.h share. */
#ifndef TDI_RAW_MODULE_H
#define TDI_RAW_MODULE_H

#include "base/arena.h"
#include "jit/emulate/abi.h"
#include "jit/module.h"
#include "raw/declarations.h"
#include "treadle/module.h"

#include <stdatomic.h>

struct td_module {
    atomic_llong references;
    tdi_module loaded;
    tdi_source source;
    tdi_kernel_declaration *declarations;
    td_kernel *_Atomic kernels; /* those that have been looked up; only ever added to */
    tdi_arena arena;            /* holds the source and the declarations */
};

struct td_kernel {
    td_kernel *next;
    td_module *module;
    td_device *device;
    tdi_kernel loaded;
    const char *name;
    td_parameter *parameters;
    int parameter_count;
    size_t packed_bytes; /* of all the parameters, each rounded up by tdi_slot_bytes */
    int max_threads;
    atomic_int max_shared_bytes;
    tdi_arena arena;
};

/* What a compiler says of a kernel's parameters. */
typedef struct tdi_kernel_type {
    const char *signature; /* for tdi_signature_read; may be NULL */
    const tdi_parameter_layout *layouts;
    int count;
} tdi_kernel_type;

static inline size_t tdi_slot_bytes(const td_parameter *parameter)
{
    return ((size_t)parameter->size + 15) & ~(size_t)15;
}

/* module.c */

/* td_module_release as a td_release_fn. */
void tdi_module_release_owner(void *module);

/* nvrtc.c */

/* Compiles and loads `module->source` on a GPU, and adds the warnings to `log`. */
td_status tdi_gpu_module_build(td_module *module, td_device *gpu, tdi_text *log);

/* Sets `kernel->loaded` from its name. The type lives in the kernel's arena. */
td_status tdi_gpu_kernel_find(const td_module *module, td_kernel *kernel, tdi_kernel_type *out);

/* kernel.c */

void tdi_kernel_free(td_kernel *kernel);

/* A CUfunc_cache, which is a hint. */
td_status tdi_kernel_set_cache_config(td_kernel *kernel, int config);

#endif
