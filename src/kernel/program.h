/* A checked kernel, and its translations to C and CUDA, forward and backward. */
#ifndef TDI_KERNEL_PROGRAM_H
#define TDI_KERNEL_PROGRAM_H

#include "kernel/types.h"

/* An array parameter, or an array in a struct parameter. */
typedef struct tdi_array_slot {
    const char *name; /* "points", or "model.points" */
    const tdi_type *type;
    int32_t offset; /* of its tdk_array among the arguments */
    bool is_read;
    bool is_written;
} tdi_array_slot;

/* Where the ids of the objects that a kernel uses come from. */
typedef enum tdi_id_source {
    TDI_NO_IDS,
    TDI_ARGUMENT_IDS,
    TDI_ANY_IDS,
} tdi_id_source;

/* It never changes, and any thread may use it. */
typedef struct tdi_program {
    const char *name;
    const tdi_type *parameters;   /* a struct with a field for each: the layout of the arguments */
    const tdi_array_slot *arrays; /* in the order of their offsets */
    int array_count;
    int rank; /* the most indices that it takes from tid(), and at least 1 */
    bool prints;
    tdi_id_source ids;
    struct tdi_function *function; /* NULL if it was exported */
} tdi_program;

/* A program with no code, for a kernel that was translated ahead of time. `uses` has an entry for
 * each of its arrays, of which only `is_read` and `is_written` count. */
td_status tdi_program_declare(const char *name, const tdi_type *parameters, int rank, bool prints,
                              const tdi_array_slot *uses, tdi_program **out);

tdi_program *tdi_program_retain(tdi_program *program);
void tdi_program_release(tdi_program *program);

typedef enum tdi_direction {
    TDI_FORWARD,
    TDI_RECORDING, /* forward, and logs what the backward form cannot recompute */
    TDI_BACKWARD,
} tdi_direction;

/* What a launch knows of each array. */
enum {
    /* Along its last axis the stride is the element's size, and the other strides fit an int32. The
     * same holds for its gradient. */
    TDI_ARRAY_DENSE = 1,
    /* It may overlap another array of the launch, and one of the two is written; or its gradient
     * may overlap another's; or two of its own elements may. */
    TDI_ARRAY_ALIASED = 2,
    TDI_ARRAY_HAS_GRAD = 4, /* never set for TDI_FORWARD */
};

/* A backward launch must have the rank, and the flags other than DENSE, of the recording one. */
typedef struct tdi_kernel_variant {
    tdi_direction direction;
    bool is_cuda;
    bool is_huge; /* CUDA only: 2^31 threads or more */
    bool checks;  /* of indices and integer divisors */
    int rank;
    const uint8_t *arrays; /* the flags of each slot */
} tdi_kernel_variant;

/* What a gradient needs of each array. */
enum {
    TDI_NEEDS_VALUES = 1,  /* the backward form reads it, as the forward launch left it */
    TDI_CONSUMES_GRAD = 2, /* the backward form clears the gradients of elements stored with = */
    TDI_LOSES_GRADIENT =
        4, /* it has no gradient, but is given values that depend on one that has */
    TDI_WANTS_GRADIENT = 8, /* it has no gradient, but its values reach another array of floats */
};

typedef struct tdi_gradient_plan {
    bool has_work;           /* if not, the backward launch can be left out */
    int logged_words;        /* for each thread, outside loops */
    bool logs_in_loops;      /* with neither kind of log, TDI_FORWARD serves for recording */
    const char *logged_site; /* of the first logged value, or NULL */
} tdi_gradient_plan;

/* Fills `needs`, a byte for each slot. Where the gradient cannot be right it gives TD_UNSUPPORTED,
 * and a message with the user's line. The direction and the target are ignored. */
td_status tdi_program_plan(const tdi_program *program, const tdi_kernel_variant *variant,
                           tdi_gradient_plan *plan, uint8_t *needs);

typedef enum tdi_fault_kind {
    TDI_FAULT_INDEX,
    TDI_FAULT_DIVISION,
    TDI_FAULT_ASSERTION,
    TDI_FAULT_OBJECT,
    TDI_FAULT_FULL_LOG, /* the backward form found that the chunks had run out */
} tdi_fault_kind;

typedef struct tdi_site {
    tdi_fault_kind kind;
    /* The file and line, the source text and a caret, as three lines of a Python traceback with no
     * final newline. It lives as long as the process. */
    const char *text;
} tdi_site;

typedef struct tdi_translation {
    /* Whole: it includes nothing. Compile C as gnu11, and either with no contraction of a * b + c,
     * since the backward form must recompute the same bits. C needs -fno-strict-aliasing, and calls
     * libm and printf. */
    char *source;
    tdi_site *sites;
    int site_count;
    int cost;           /* roughly the instructions of one thread; a loop's body counts once */
    int shared_atomics; /* how many of those are atomic only while `is_parallel` */
    bool has_loops;
    bool has_run; /* C only: it exports tdk_run */
    /* CUDA only: starting a block costs about as much as running it, so each thread takes
     * several turns. */
    bool is_brief;
} tdi_translation;

td_status tdi_program_translate(const tdi_program *program, const tdi_kernel_variant *variant,
                                tdi_translation *out);

void tdi_translation_free(tdi_translation *translation);

/* What the functions of any C translations that use no ids need before them, to share one file
 * that is compiled with any flags. The caller frees it. */
td_status tdi_export_prelude(char **out);

/* The statements of a kernel that does `b[tid()] = f(values, a[tid()])`, as CUDA for one thread of
 * another kernel. There `arguments` points to the values, and `elements[k]` to the element of slot
 * k. It needs kernel/prelude/cuda_values.cuh and base/half.h. `*out` is NULL if the kernel can
 * fault, prints, or uses its arrays in another way; otherwise the caller frees it. */
td_status tdi_program_inline(const tdi_program *program, char **out);

/* The IR as text, for people. The caller frees it. */
td_status tdi_program_dump(const tdi_program *program, char **out);

#endif
