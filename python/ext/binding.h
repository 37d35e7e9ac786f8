/* What the files of treadle._core share.
 *
 * As in CPython, NULL or false means that an exception is set. Python names a device by its
 * ordinal, and the CPU by -1. */
#ifndef TDPY_BINDING_H
#define TDPY_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/status.h"
#include "treadle/treadle.h"

/* X(name) for each Python object that the package hands over with _core.set_hook. */
#define TDPY_HOOKS(X)                                                                              \
    X(InvalidError)                                                                                \
    X(Enum)                                                                                        \
    X(ndarray)                                                                                     \
    X(adopt)           /* (object): an Array over its memory */                                    \
    X(producer_stream) /* (object, ordinal, handle): a Stream that keeps the handle valid */       \
    X(generic)         /* the base of NumPy's scalars */                                           \
    X(Transfer)        /* the base of In, Out and InOut */                                         \
    X(ArgumentError)                                                                               \
    X(cuda_error)     /* (exception): the one that treadle.cuda raises instead */                  \
    X(kernel_memory)  /* (object): an Array or an address */                                       \
    X(settings)       /* the dictionary of treadle.config */                                       \
    X(launcher_for)   /* (kernel, inputs, outputs): a Launcher */                                  \
    X(value_bytes)    /* (value, class): what a kernel reads */                                    \
    X(describe_array) /* (array, dtype, shape): a phrase for an error */                           \
    X(record_launch)  /* (kernel, dim, ...): a Launch */                                           \
    X(gradient_of)    /* (name, argument): an Array or None */                                     \
    X(note_object)    /* (id): a launch on a tape may use it */                                    \
    X(with_gradient)  /* (values, grad): a DifferentiableTensor */                                 \
    X(Tensor)                                                                                      \
    X(dtype_codes)     /* maps a NumPy dtype to its td_dtype */                                    \
    X(format_channels) /* (Format, dtype name) */                                                  \
    X(to_list)         /* (object): its numbers as nested lists */                                 \
    X(wrap_ragged)     /* (ragged Array, src, Format or None): an ImageBatchVarShape */

#define TDPY_DECLARE_HOOK(name) PyObject *name;
typedef struct tdpy_hook_table {
    TDPY_HOOKS(TDPY_DECLARE_HOOK)
} tdpy_hook_table;

extern tdpy_hook_table tdpy_hooks;

/* Assigns the result of `call` to `status`, letting other Python threads run meanwhile. */
#define TDPY_WITHOUT_GIL(status, call)                                                             \
    do {                                                                                           \
        PyThreadState *const saved = PyEval_SaveThread();                                          \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(saved);                                                               \
    } while (0)

/* module.c */

/* Whether `status` is TD_OK. Otherwise it raises the library's message. */
bool tdpy_check(td_status status);

/* None, or the exception for `status`. */
PyObject *tdpy_none(td_status status);

/* Raises a TypeError "`subject` must be `expected`, got TYPE". */
void tdpy_wrong_type(const char *subject, const char *expected, PyObject *object);

/* Puts "`function`: `argument`: " before the message of the pending exception. */
void tdpy_name_culprit(const char *function, const char *argument);

/* A td_release_fn for a Python reference. It is safe on any thread and after finalisation. */
void tdpy_release_object(void *object);

/* Creates a type, adds it to the module and keeps a reference in `*type`. */
bool tdpy_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type);

/* The end of every tp_dealloc. */
void tdpy_free_instance(PyObject *self);

/* runtime.c */

extern PyMethodDef tdpy_runtime_functions[];

/* An "O&" converter from an ordinal to a td_device *. */
int tdpy_to_device(PyObject *ordinal, void *device);

/* stream.c and event.c */

bool tdpy_add_stream_type(PyObject *module);
bool tdpy_add_event_type(PyObject *module);

/* An "O&" converter from a Stream to a borrowed td_stream *. */
int tdpy_to_stream(PyObject *object, void *stream);

/* The stream for work on `device`, which the caller releases: `given`, or this thread's current one
 * if `given` is NULL or None. */
bool tdpy_choose_stream(PyObject *given, td_device *device, td_stream **out);

/* graph.c */

bool tdpy_add_graph_type(PyObject *module);

/* geometry/grid.c */

extern PyMethodDef tdpy_grid_functions[];

/* io/pixels.c */

extern PyMethodDef tdpy_pixel_functions[];

/* geometry/hierarchy.c */

extern PyMethodDef tdpy_hierarchy_functions[];

/* geometry/object.c */

bool tdpy_add_handle_type(PyObject *module);

/* array.c */

typedef struct tdpy_array {
    PyObject ob_base;
    td_array *array;   /* n vec3 are (n, 3) float32; n structs are (n, size) uint8 */
    PyObject *element; /* the class of the elements, or NULL where only the td_dtype is known */
    PyObject *grad;    /* NULL, or a tdpy_array with the same shape and element, and any strides */
    bool retains_grad;
} tdpy_array;

extern PyTypeObject *tdpy_array_type;

static inline td_array *tdpy_array_of(PyObject *self)
{
    return ((tdpy_array *)self)->array;
}

bool tdpy_add_array_type(PyObject *module);

/* An instance of `type`, a subclass of Array. It takes the reference to `array`, even on failure.
 */
PyObject *tdpy_wrap_array(PyObject *type, td_array *array);

/* import.c */

/* A reference to an array over the memory of any library's array, or over a list of them. */
td_array *tdpy_import(PyObject *object);

/* Class methods of Array. */
PyObject *tdpy_array_from_buffer(PyObject *type, PyObject *object);
PyObject *tdpy_array_from_capsule(PyObject *type, PyObject *capsule);

/* export.c */

int tdpy_array_get_buffer(PyObject *self, Py_buffer *view, int flags);
PyObject *tdpy_array_to_capsule(PyObject *self, PyObject *versioned);

/* cuda/runtime.c */

bool tdpy_add_cuda(PyObject *module);

/* tape.c */

bool tdpy_add_tape_type(PyObject *module);

/* Tells this thread's tape, if it has one, of an argument that a step is about to use. */
bool tdpy_tape_note(PyObject *object);

/* Warns if a tape is recording, and an argument of a function that it cannot record has a gradient.
 */
bool tdpy_warn_if_untaped(const char *function, PyObject *object);

/* io/jpeg.c */

bool tdpy_add_jpeg_type(PyObject *module);

/* operators/letterbox.c */

PyObject *tdpy_letterbox_placements(PyObject *module, PyObject *args);

/* profile.c */

extern PyMethodDef tdpy_profile_functions[];

/* operators/operator.c */

extern PyMethodDef tdpy_operator_functions[];

#endif
