/* CUDA C compiled at run time, and launches of its kernels. */
#ifndef TDI_JIT_MODULE_H
#define TDI_JIT_MODULE_H

#include "base/hash.h"
#include "base/text.h"
#include "treadle/device.h"

typedef struct tdi_file {
    const char *name;
    const char *text;
} tdi_file;

typedef struct tdi_source {
    tdi_file main;
    const tdi_file *headers; /* found by #include under exactly these names */
    int header_count;
    const char *const *options; /* NVRTC's */
    int option_count;
    bool builds_quickly; /* on the CPU, a short build matters more than fast code */
    bool skips_cache;
    tdi_text *error_log; /* unless NULL, gets all that a compiler that fails has printed */
    /* For a GPU: names of kernels, whose symbols are wanted. */
    const char *const *expressions;
    int expression_count;
    tdi_hash included_files; /* for a GPU: stands in the cache key for the files read from disk */
} tdi_source;

typedef struct tdi_launch_shape {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes; /* dynamic shared memory */
} tdi_launch_shape;

typedef struct tdi_module {
    td_device *device;
    void *handle; /* a CUmodule, or on the CPU a tdi_emulated_module */
} tdi_module;

/* Valid while its module is. */
typedef struct tdi_kernel {
    void *handle; /* a CUfunction, or on the CPU a tdi_emulated_kernel */
} tdi_kernel;

/* Adds everything in `source` to a cache key. */
tdi_hash tdi_source_hash(tdi_hash hash, const tdi_source *source);

/* Compiles `source` for `device`, or finds it in the disk cache, and loads it. */
td_status tdi_module_build(td_device *device, const tdi_source *source, tdi_module *out);

void tdi_module_free(tdi_module *module);

/* What a build for the CPU warned of, a line each, or "". Valid while the module is. */
const char *tdi_module_warnings(const tdi_module *module);

/* Looks up a kernel with C linkage; on the CPU, any kernel by its name in the source. */
td_status tdi_module_kernel(const tdi_module *module, const char *name, tdi_kernel *out);

/* Looks up a __device__ or __constant__ variable. `address` is in the device's memory. */
td_status tdi_module_global(const tdi_module *module, const char *name, void **address,
                            size_t *size);

/* Queues a kernel on a stream of its device. `arguments` has the address of each parameter's value.
 * Nothing is checked against the kernel's declaration. A capture records the launch, and the
 * caller must then keep the module with tdi_capture_keep. */
td_status tdi_launch(tdi_kernel kernel, td_stream *stream, const tdi_launch_shape *shape,
                     void **arguments);

#endif
