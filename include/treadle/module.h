/* Kernels written in CUDA C: compiled at run time for a GPU or the CPU, and launched with arguments
 * that are checked against their declarations. docs/raw-cuda.md has the rules and an example. */
#ifndef TREADLE_MODULE_H
#define TREADLE_MODULE_H

#include "treadle/array.h"

/* A compiled source text, loaded on one device. It is a counted reference. */
typedef struct td_module td_module;

/* A __global__ function. It belongs to its module, and is valid while that is. */
typedef struct td_kernel td_kernel;

typedef struct td_compile_options {
    uint32_t struct_size;     /* sizeof(td_compile_options); lets later versions add fields */
    const char *name;         /* the source's name in messages; NULL is "kernel.cu" */
    const char *const *flags; /* nvcc's, such as "-DTILE=16"; those for host code are ignored */
    int flag_count;
    bool extern_c;   /* gives the whole text C linkage */
    bool skip_cache; /* neither reads nor writes the disk cache */
    char **log;      /* unless NULL, gets the compiler's whole log, even on failure, or NULL if
                      * there is none; free it with td_text_free */
} td_compile_options;

typedef enum td_parameter_kind {
    TD_PARAMETER_NUMBER = 0, /* enums, __half and complex numbers too */
    TD_PARAMETER_POINTER = 1,
    TD_PARAMETER_STRUCT = 2, /* vector types too */
} td_parameter_kind;

/* What a kernel declares. Later versions may add fields. */
typedef struct td_parameter {
    const char *name; /* "" where a macro or an included file hides it */
    const char *type; /* such as "const float *" */
    td_parameter_kind kind;
    int size;
    int alignment;
    /* The value, or what a pointer points to, is `lanes` numbers of `dtype`: four for a float4.
     * `lanes` is 0 for void and for the source's own structs. */
    td_dtype dtype;
    int lanes;
    bool points_to_const;
} td_parameter;

/* The numbers are those of CUDA's CUfunction_attribute. The CPU gives 0 for what it lacks. */
typedef enum td_kernel_attribute {
    TD_KERNEL_MAX_THREADS = 0, /* in a block */
    TD_KERNEL_STATIC_SHARED_BYTES = 1,
    TD_KERNEL_CONSTANT_BYTES = 2,
    TD_KERNEL_LOCAL_BYTES = 3,
    TD_KERNEL_REGISTERS = 4,
    TD_KERNEL_MAX_DYNAMIC_SHARED_BYTES = 8, /* can be set */
    TD_KERNEL_SHARED_CARVEOUT = 9,          /* can be set; a hint, in percent */
} td_kernel_attribute;

typedef enum td_argument_kind {
    TD_ARGUMENT_ARRAY = 0,   /* for a pointer, which gets the address of the first element */
    TD_ARGUMENT_ADDRESS = 1, /* for a pointer; the caller orders the work on that memory */
    TD_ARGUMENT_INTEGER = 2, /* this and the next two are converted to the declared type */
    TD_ARGUMENT_UNSIGNED = 3,
    TD_ARGUMENT_REAL = 4,
    TD_ARGUMENT_TYPED = 5, /* a number of `dtype`, or the members of a vector type or struct */
    TD_ARGUMENT_BYTES = 6, /* a value of the parameter's size, taken as it is */
} td_argument_kind;

typedef struct td_argument {
    td_argument_kind kind;
    td_dtype dtype; /* of TYPED */
    int64_t size;   /* of TYPED and BYTES, in bytes */
    union {
        const td_array *array;
        const void *address;
        int64_t integer;
        uint64_t unsigned_integer;
        double real;
        const void *data; /* of TYPED and BYTES: host memory, with any alignment */
    };
} td_argument;

typedef struct td_launch_options {
    uint32_t struct_size; /* sizeof(td_launch_options); lets later versions add fields */
    int64_t grid[3];      /* blocks along x, y and z; if x is 0, nothing runs */
    int64_t block[3];     /* threads in each */
    int64_t shared_bytes; /* dynamic shared memory */
} td_launch_options;

/* Compiles `source` for `device`, or finds it in the disk cache, and loads it. A NULL device is the
 * current one, and NULL options are the defaults. The caller releases the result. Gives
 * TD_COMPILE_FAILED for an error in the source, and TD_UNSUPPORTED for what the CPU cannot run. */
TD_API td_status td_module_compile(td_device *device, const char *source,
                                   const td_compile_options *options, td_module **out);

/* Adds a reference and returns `module`. */
TD_API td_module *td_module_retain(td_module *module);

/* Drops a reference. Dropping the last waits for the device. NULL is allowed. */
TD_API void td_module_release(td_module *module);

/* The device that the module's kernels run on. */
TD_API td_device *td_module_device(const td_module *module);

/* The kernel with this name in the source, whatever its linkage: "add", "space::add", or
 * "add<float>" after an explicit instantiation. TD_INVALID if there is none, or several. */
TD_API td_status td_module_kernel(td_module *module, const char *name, td_kernel **out);

/* A __device__ or __constant__ variable, as an array of bytes that keeps the module alive. Launches
 * on other streams are not ordered against uses of it. The caller releases it. */
TD_API td_status td_module_global(td_module *module, const char *name, td_array **out);

/* The number of the kernel's parameters. */
TD_API int td_kernel_parameter_count(const td_kernel *kernel);

/* Parameter `index`, counted from 0, or NULL if there is none. Valid while the kernel is. */
TD_API const td_parameter *td_kernel_parameter(const td_kernel *kernel, int index);

/* Reads an attribute. */
TD_API td_status td_kernel_get_attribute(const td_kernel *kernel, td_kernel_attribute attribute,
                                         int *out);

/* Changes one of those that can be set. */
TD_API td_status td_kernel_set_attribute(td_kernel *kernel, td_kernel_attribute attribute,
                                         int value);

/* Queues the kernel on `stream`, after the earlier work on its array arguments. Nothing runs if an
 * argument does not suit its parameter (TD_WRONG_TYPE), or if a number, a size, an alignment or a
 * device is wrong (TD_INVALID). The kernel's own indexing is not checked. */
TD_API td_status td_kernel_launch(const td_kernel *kernel, td_stream *stream,
                                  const td_launch_options *options, const td_argument *arguments,
                                  int argument_count);

#endif
