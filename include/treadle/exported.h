/* What the files that `treadle export` writes use. Call the functions that those files declare, and
 * nothing here. See docs/export.md.
 *
 * These structs never change. Another format would have another number, and structs of its own. */
#ifndef TREADLE_EXPORTED_H
#define TREADLE_EXPORTED_H

#include "treadle/array.h"

typedef struct td_exported_parameter {
    const char *name;
    td_dtype dtype;
    int array_rank;           /* 0 for a value */
    int element_rank;         /* 0 for a scalar, 1 for a vector, 2 for a matrix */
    int32_t element_shape[2]; /* the first `element_rank` count */
    bool is_read;
    bool is_written;
} td_exported_parameter;

/* A check in the kernel's code. */
typedef struct td_exported_site {
    td_status failure;
    const char *text; /* the Python line */
} td_exported_site;

/* One translation of a kernel: CUDA source, or functions for the CPU. */
typedef struct td_exported_code {
    const char *cuda;
    void (*threads)(void);
    void (*run)(void);     /* or NULL */
    bool takes_any_arrays; /* otherwise only dense ones, apart from any that is written */
    bool is_huge;          /* CUDA for 2^31 threads or more */
    bool is_brief;
    bool has_loops;
    int cost;
    int shared_atomics;
    const td_exported_site *sites;
    int site_count;
} td_exported_code;

typedef struct td_exported_kernel {
    uint32_t format; /* 1 */
    const char *name;
    int rank;
    bool prints;
    const td_exported_parameter *parameters;
    int parameter_count;
    const td_exported_code *codes; /* a launch takes the first that suits it */
    int code_count;
    void **state; /* the library's; it starts as NULL */
} td_exported_kernel;

/* Launches the kernel over `extents`, of which there are `kernel->rank`. Each of `arguments` is a
 * td_array, or the address of a value. A format from a later release gives TD_UNSUPPORTED. */
TD_API td_status td_exported_launch(const td_exported_kernel *kernel, td_stream *stream,
                                    const int64_t *extents, const void *const *arguments);

#endif
