/* A user's function of one pixel, as a point stage. It is the kernel that does
 * `dst[tid()] = f(src[tid()], other[tid()]..., values)`, with the values first among its
 * parameters. */
#ifndef TDI_IMAGE_FUNCTION_H
#define TDI_IMAGE_FUNCTION_H

#include "base/text.h"
#include "image/op.h"
#include "kernel/abi.h"
#include "kernel/program.h"

/* It lives as long as the process, since compiled kernels are known by its number. */
typedef struct tdi_pixel_function {
    uint32_t number;
    tdi_program *program;
    char *statements; /* CUDA */
    int source_count;
    tdi_format formats[TDI_MAX_OTHER_IMAGES + 2]; /* of the sources, then of the result */
    _Atomic tdk_threads_fn threads;               /* once it has been prepared for the CPU */
    _Atomic tdk_run_fn run;
} tdi_pixel_function;

/* `*out` is NULL for a kernel that cannot be a stage, and must be launched as it is. */
td_status tdi_pixel_function_of(tdi_program *program, tdi_pixel_function **out);

const tdi_pixel_function *tdi_pixel_function_at(uint32_t number);

/* Writes the CUDA that image/gpu/function.cuh needs before it. It may be written twice. */
void tdi_write_pixel_function(tdi_text *source, uint32_t number);

/* Compiles it for the CPU, unless that is done. */
td_status tdi_pixel_function_prepare(tdi_pixel_function *function);

typedef struct tdi_map_opts {
    TD_OPTS_HEADER;
    tdi_pixel_function *function;
    tdi_function_args args; /* without its views */
    const td_array *others[TDI_MAX_OTHER_IMAGES];
} tdi_map_opts;

/* It has no public C function, as only Python can write a pixel function. */
extern const tdi_op tdi_op_map;

#endif
