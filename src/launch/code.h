/* A translation, compiled and loaded. */
#ifndef TDI_LAUNCH_CODE_H
#define TDI_LAUNCH_CODE_H

#include "jit/module.h"
#include "kernel/abi.h"
#include "kernel/program.h"

/* What recent launches on the CPU took, in nanoseconds for each of their threads; 0 if unknown. */
typedef struct tdi_pace {
    _Atomic float work;    /* summed over the workers; it rises at once and falls slowly */
    _Atomic float wait[2]; /* as the caller saw it: alone, and with the pool */
} tdi_pace;

/* It is never unloaded: faults and graphs point at it, and a closure that is made again finds it.
 */
typedef struct tdi_compiled {
    struct tdi_compiled *next;
    tdi_hash key;
    const char *name;
    tdi_translation translation; /* without its source */
    tdk_threads_fn threads;      /* NULL for CUDA */
    tdk_run_fn run;              /* or NULL */
    tdi_module module;           /* for CUDA */
    tdi_kernel kernel;           /* for CUDA */
    tdi_pace pace;
} tdi_compiled;

/* Whether launches on the device use the CUDA translation: a GPU's do, and with TREADLE_KERNELS set
 * to "cuda" the CPU's too. */
bool tdi_runs_cuda(const td_device *device);

/* Compiles a translation, unless this process already has, and frees it. */
td_status tdi_compile_translation(const tdi_program *program, tdi_translation *translation,
                                  td_device *device, tdi_compiled **out);

/* The same for a variant of the program. */
td_status tdi_compile_variant(const tdi_program *program, const tdi_kernel_variant *variant,
                              td_device *device, tdi_compiled **out);

#endif
