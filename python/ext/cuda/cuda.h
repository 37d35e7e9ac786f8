/* What the files behind treadle.cuda share. */
#ifndef TDPY_CUDA_H
#define TDPY_CUDA_H

#include "binding.h"

/* runtime.c */

/* As tdpy_check, with the exceptions of treadle.cuda.driver. */
bool tdpy_cuda_check(td_status status);
PyObject *tdpy_cuda_none(td_status status);

/* memory.c */

typedef struct tdpy_allocation {
    PyObject ob_base;
    td_device *device;
    void *data; /* NULL once it is freed */
    int64_t bytes;
} tdpy_allocation;

extern PyTypeObject *tdpy_allocation_type;

bool tdpy_add_allocation_type(PyObject *module);

/* module.c */

typedef struct tdpy_function {
    PyObject ob_base;
    td_module *module;
    td_kernel *kernel;
} tdpy_function;

static inline td_kernel *tdpy_kernel_of(PyObject *function)
{
    return ((tdpy_function *)function)->kernel;
}

bool tdpy_add_module_types(PyObject *module);

/* launch.c: the ways to call a Function. */

PyObject *tdpy_function_call(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *tdpy_prepared_call(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *tdpy_prepared_async_call(PyObject *self, PyObject *args, PyObject *keywords);

/* arguments.c */

/* What keeps a td_argument valid. */
typedef struct tdpy_held {
    td_array *array;
    Py_buffer view; /* unless its `obj` is NULL */
    double parts[2];
} tdpy_held;

/* Reads argument `index` of `kernel`. Whatever the result, the caller releases `held`. */
bool tdpy_read_argument(const td_kernel *kernel, int index, PyObject *object, td_argument *out,
                        tdpy_held *held);

void tdpy_release_held(tdpy_held *held);

#endif
