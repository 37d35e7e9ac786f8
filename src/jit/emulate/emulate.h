/* CUDA C on the CPU: what jit/module.h calls when the device is not a GPU. */
#ifndef TDI_JIT_EMULATE_EMULATE_H
#define TDI_JIT_EMULATE_EMULATE_H

#include "jit/emulate/abi.h"
#include "jit/module.h"

/* What an H100 lets a kernel ask for. */
enum {
    TDI_MAX_SHARED_BYTES = 227 * 1024
};

typedef struct tdi_emulated_module tdi_emulated_module;

td_status tdi_emulated_build(const tdi_source *source, tdi_emulated_module **out);

void tdi_emulated_free(tdi_emulated_module *module);

/* The lines that the build warned with, or "". */
const char *tdi_emulated_warnings(const tdi_emulated_module *module);

/* Names are as in the source, whatever their linkage: "add", "space::add" or "add<float>". */
td_status tdi_emulated_find_kernel(const tdi_emulated_module *module, const char *name,
                                   tdi_emulated_kernel **out);

td_status tdi_emulated_find_global(const tdi_emulated_module *module, const char *name,
                                   void **address, size_t *size);

/* The mangled name of `template <class> void tdi_signature()` for the kernel's function type. NULL
 * if a parameter's type has no linkage. */
const char *tdi_emulated_signature(const tdi_emulated_kernel *kernel);

/* Returns when the kernel has finished. A fault, a failed assertion, a trap, or a wait that could
 * never end gives TD_DEVICE_FAILED. */
td_status tdi_emulated_launch(const tdi_emulated_kernel *kernel, const tdi_launch_shape *shape,
                              void **arguments);

/* Adds the launch, with copies of its arguments, to the graph that the stream is capturing. */
td_status tdi_emulated_record(const tdi_emulated_kernel *kernel, td_stream *stream,
                              const tdi_launch_shape *shape, void **arguments);

#endif
