/* treadle.launch. */
#include "launch.h"

#include "array/array.h"
#include "device/capture.h"
#include "tape/tape.h"

/* X(constant, text): the parameters in order, and then other names that are looked up. */
#define NAMES(X)                                                                                   \
    X(KERNEL, "kernel")                                                                            \
    X(DIM, "dim")                                                                                  \
    X(INPUTS, "inputs")                                                                            \
    X(OUTPUTS, "outputs")                                                                          \
    X(ADJ_INPUTS, "adj_inputs")                                                                    \
    X(ADJ_OUTPUTS, "adj_outputs")                                                                  \
    X(DEVICE, "device")                                                                            \
    X(STREAM, "stream")                                                                            \
    X(ADJOINT, "adjoint")                                                                          \
    X(RECORD_TAPE, "record_tape")                                                                  \
    X(RECORD_CMD, "record_cmd")                                                                    \
    X(MAX_BLOCKS, "max_blocks")                                                                    \
    X(BLOCK_DIM, "block_dim")                                                                      \
    X(LAUNCHER, "_launcher")                                                                       \
    X(ORDINAL, "ordinal")                                                                          \
    X(CHECK_BOUNDS, "check_bounds")                                                                \
    X(VERIFY_CUDA, "verify_cuda")

#define AS_CONSTANT(constant, text) constant,
#define AS_TEXT(constant, text) text,

enum {
    NAMES(AS_CONSTANT) NAME_COUNT,
    PARAMETER_COUNT = LAUNCHER,
    DEFAULT_BLOCK_SIZE = 256,
};

static PyObject *names[NAME_COUNT];

typedef struct request {
    PyObject *given[PARAMETER_COUNT]; /* borrowed; NULL for None */
    PyObject *lists[4];               /* inputs to adj_outputs as tuples, or NULL */
    bool is_adjoint;
    bool records_tape;
    bool records_command;
    tdpy_launcher *launcher;
    const char *name;
} request;

static int find_parameter(PyObject *key)
{
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        if (key == names[i]) {
            return i;
        }
    }
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        if (PyUnicode_Compare(key, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static bool read_parameters(PyObject *const *args, Py_ssize_t count, PyObject *keys,
                            PyObject **given)
{
    if (count > PARAMETER_COUNT) {
        PyErr_Format(PyExc_TypeError, "launch() takes at most %d arguments", PARAMETER_COUNT);
        return false;
    }
    const Py_ssize_t total = count + (keys != NULL ? Py_SIZE(keys) : 0);
    for (Py_ssize_t i = 0; i < total; i++) {
        PyObject *key = i < count ? NULL : PyTuple_GetItem(keys, i - count);
        const Py_ssize_t at = key == NULL ? i : find_parameter(key);
        if (key != NULL && at < count) {
            PyErr_Format(PyExc_TypeError, "launch() got %s %R",
                         at < 0 ? "an unexpected keyword" : "two values for", key);
            return false;
        }
        given[at] = args[i] == Py_None ? NULL : args[i];
    }
    if (given[KERNEL] == NULL || given[DIM] == NULL) {
        PyErr_SetString(PyExc_TypeError, "launch() needs a kernel and dim");
        return false;
    }
    return true;
}

static bool read_flag(PyObject *value, bool otherwise, bool *out)
{
    const int truth = value != NULL ? PyObject_IsTrue(value) : otherwise;
    *out = truth > 0;
    return truth >= 0;
}

static bool read_setting(int name, bool *out)
{
    return read_flag(PyDict_GetItemWithError(tdpy_hooks.settings, names[name]), false, out);
}

/* Tuples, since reading an argument may run Python code that changes a list. */
static bool read_lists(request *r)
{
    for (int i = INPUTS; i <= (r->is_adjoint ? ADJ_OUTPUTS : OUTPUTS); i++) {
        PyObject *list = r->given[i];
        if (list != NULL && !PyList_Check(list) && !PyTuple_Check(list)) {
            tdpy_wrong_type(PyUnicode_AsUTF8AndSize(names[i], NULL), "a list or a tuple", list);
            return false;
        }
        r->lists[i - INPUTS] = list != NULL ? PySequence_Tuple(list) : NULL;
        if (list != NULL && r->lists[i - INPUTS] == NULL) {
            return false;
        }
    }
    return true;
}

static PyObject *list_or_none(const request *r, int parameter)
{
    return r->lists[parameter - INPUTS] != NULL ? r->lists[parameter - INPUTS] : Py_None;
}

static bool find_launcher(request *r)
{
    PyObject *found = PyObject_GetAttr(r->given[KERNEL], names[LAUNCHER]);
    if (found == NULL || Py_TYPE(found) != tdpy_launcher_type) {
        PyErr_Clear();
        Py_XDECREF(found);
        found =
            PyObject_CallFunctionObjArgs(tdpy_hooks.launcher_for, r->given[KERNEL],
                                         list_or_none(r, INPUTS), list_or_none(r, OUTPUTS), NULL);
    }
    r->launcher = (tdpy_launcher *)found;
    r->name = found != NULL ? tdi_launcher_program(r->launcher->launcher)->name : NULL;
    return found != NULL;
}

static bool read_extent(PyObject *object, int32_t *out)
{
    int overflow = 0;
    const long long extent = PyLong_AsLongLongAndOverflow(object, &overflow);
    *out = (int32_t)extent;
    return extent >= 0 && extent <= INT32_MAX;
}

static bool read_shape(const request *r, tdi_kernel_call *call)
{
    PyObject *dim = r->given[DIM];
    const bool is_sequence = !PyLong_Check(dim) && PySequence_Check(dim);
    PyObject *tuple = is_sequence ? PySequence_Tuple(dim) : NULL;
    PyErr_Clear();
    const Py_ssize_t rank = tuple != NULL ? Py_SIZE(tuple) : 1;
    bool is_read = rank >= 1 && rank <= TDI_MAX_RANK;
    for (int axis = 0; is_read && axis < rank; axis++) {
        is_read =
            read_extent(tuple != NULL ? PyTuple_GetItem(tuple, axis) : dim, &call->extents[axis]);
    }
    Py_XDECREF(tuple);
    call->rank = (int)rank;
    if (!is_read) {
        PyErr_Clear();
        PyErr_Format(tdpy_hooks.InvalidError,
                     "kernel '%s': dim must be 1 to 4 integers, none negative and each below "
                     "2**31, got %R",
                     r->name, dim);
        return false;
    }
    call->block_size = DEFAULT_BLOCK_SIZE;
    if (r->given[BLOCK_DIM] != NULL && !read_extent(r->given[BLOCK_DIM], &call->block_size)) {
        PyErr_Clear();
        PyErr_Format(tdpy_hooks.InvalidError,
                     "kernel '%s': block_dim must be from 1 to 1024, got %R", r->name,
                     r->given[BLOCK_DIM]);
        return false;
    }
    return true;
}

static bool read_device(PyObject *object, td_device **out)
{
    if (PyUnicode_Check(object)) {
        const char *alias = PyUnicode_AsUTF8AndSize(object, NULL);
        return alias != NULL && tdpy_check(td_device_find(alias, out));
    }
    PyObject *ordinal = PyObject_GetAttr(object, names[ORDINAL]);
    if (ordinal == NULL) {
        PyErr_Clear();
        PyErr_Format(tdpy_hooks.InvalidError,
                     "device must be 'cpu', 'cuda', 'cuda:N' or a Device, got %R", object);
        return false;
    }
    const bool is_found = tdpy_to_device(ordinal, (void *)out);
    Py_DECREF(ordinal);
    return is_found;
}

/* The given device or the stream's; else where the first array is; else the current one. */
static bool choose_device(const request *r, const tdpy_packed *packed, td_device **out)
{
    td_stream *stream = NULL;
    if ((r->given[DEVICE] != NULL && !read_device(r->given[DEVICE], out)) ||
        (r->given[STREAM] != NULL && !tdpy_to_stream(r->given[STREAM], (void *)&stream))) {
        return false;
    }
    if (stream != NULL && *out != NULL && *out != stream->device) {
        return tdpy_check(tdi_fail(TD_INVALID,
                                   "kernel '%s': the device is %s but the stream is on %s", r->name,
                                   (*out)->alias, stream->device->alias));
    }
    *out = stream != NULL ? stream->device : *out;
    for (int i = 0; *out == NULL && i < packed->program->array_count; i++) {
        *out = packed->arrays[i].data != NULL ? packed->arrays[i].data->device : NULL;
    }
    return *out != NULL || tdpy_check(td_get_device(out));
}

static bool warn_of_cut(const request *r, const tdpy_packed *packed)
{
    for (int i = 0; i < packed->program->array_count; i++) {
        if (packed->arrays[i].grad != NULL) {
            return PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                                    "kernel '%s' has enable_backward=False, so the gradient of "
                                    "'%s' is cut at this launch",
                                    r->name, packed->program->arrays[i].name) == 0;
        }
    }
    return true;
}

/* What Python has printed comes before what the kernel prints. */
static void flush_python_output(void)
{
    PyObject *file = PySys_GetObject("stdout");
    Py_XDECREF(file != NULL ? PyObject_CallMethod(file, "flush", NULL) : NULL);
    PyErr_Clear();
}

static td_status start(const request *r, const tdi_kernel_call *call, tdi_tape *tape, bool verifies)
{
    TDI_TRY(r->is_adjoint  ? tdi_call_backward(call, NULL)
            : tape != NULL ? tdi_tape_launch(tape, call)
                           : tdi_call_run(call));
    return verifies && !tdi_is_capturing(call->stream) ? td_stream_synchronize(call->stream)
                                                       : TD_OK;
}

static bool run(const request *r, const tdpy_packed *packed, const tdi_kernel_call *call)
{
    tdi_tape *tape = packed->is_taped ? tdi_tape_current() : NULL;
    if (!r->launcher->enables_backward && r->is_adjoint) {
        return tdpy_check(tdi_fail(TD_INVALID, "kernel '%s' has enable_backward=False", r->name));
    }
    if (!r->launcher->enables_backward && tape != NULL) {
        tape = NULL;
        if (!warn_of_cut(r, packed)) {
            return false;
        }
    }
    const tdi_direction direction = r->is_adjoint  ? TDI_BACKWARD
                                    : tape != NULL ? TDI_RECORDING
                                                   : TDI_FORWARD;
    bool verifies = false;
    if (tape != NULL && packed->program->ids != TDI_NO_IDS && !tdpy_note_objects(call)) {
        return false;
    }
    if (!tdpy_load_once(r->launcher, call, direction) ||
        (tdi_is_gpu(call->stream->device) && !read_setting(VERIFY_CUDA, &verifies))) {
        return false;
    }
    if (packed->program->prints) {
        flush_python_output();
    }
    if (direction == TDI_FORWARD && tdi_call_is_brief(call)) {
        return tdpy_check(tdi_call_run(call));
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, start(r, call, tape, verifies));
    return tdpy_check(status);
}

static PyObject *record_command(const request *r, const tdi_kernel_call *call,
                                const td_device *device)
{
    return PyObject_CallFunction(tdpy_hooks.record_launch, "OOOOOOiOOi", r->given[KERNEL],
                                 r->given[DIM], list_or_none(r, INPUTS), list_or_none(r, OUTPUTS),
                                 list_or_none(r, ADJ_INPUTS), list_or_none(r, ADJ_OUTPUTS),
                                 device->ordinal, r->given[STREAM] ? r->given[STREAM] : Py_None,
                                 r->is_adjoint ? Py_True : Py_False, call->block_size);
}

static PyObject *pack_and_run(const request *r, tdpy_packed *packed)
{
    tdi_kernel_call call = {
        .launcher = r->launcher->launcher, .arguments = packed->bytes, .arrays = packed->arrays};
    td_device *device = NULL;
    td_stream *stream = NULL;
    if (!read_shape(r, &call) || !read_setting(CHECK_BOUNDS, &call.checks) ||
        !tdpy_pack(packed, r->lists) || !tdpy_pack_adjoints(packed, r->lists + 2) ||
        !choose_device(r, packed, &device)) {
        return NULL;
    }
    if (r->records_command) {
        return record_command(r, &call, device);
    }
    if (!tdpy_choose_stream(r->given[STREAM], device, &stream)) {
        return NULL;
    }
    call.stream = stream != NULL ? stream : td_default_stream(device);
    const bool has_run = run(r, packed, &call);
    td_stream_release(stream);
    return has_run ? Py_NewRef(Py_None) : NULL;
}

static PyObject *launch(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                        PyObject *keys)
{
    request r = {0};
    tdpy_packed packed;
    PyObject *result = NULL;
    if (read_parameters(args, count, keys, r.given) &&
        read_flag(r.given[ADJOINT], false, &r.is_adjoint) &&
        read_flag(r.given[RECORD_TAPE], true, &r.records_tape) &&
        read_flag(r.given[RECORD_CMD], false, &r.records_command) && read_lists(&r) &&
        find_launcher(&r) && tdpy_packed_new(r.launcher, &packed)) {
        packed.is_taped = r.records_tape && !r.is_adjoint && !r.records_command;
        result = pack_and_run(&r, &packed);
        tdpy_packed_free(&packed);
    }
    Py_XDECREF((PyObject *)r.launcher);
    for (size_t i = 0; i < TDI_COUNT_OF(r.lists); i++) {
        Py_XDECREF(r.lists[i]);
    }
    return result;
}

static const char launch_doc[] =
    "launch($module, /, kernel, dim, inputs=(), outputs=(), adj_inputs=(), adj_outputs=(), "
    "device=None, stream=None, adjoint=False, record_tape=True, record_cmd=False, max_blocks=0, "
    "block_dim=256)\n--\n\n"
    "Runs `kernel` once for each point of `dim`, which is one to four extents.\n\n"
    "Its arguments are `inputs` followed by `outputs`. It runs on `device` or `stream`; with\n"
    "neither, where its arrays are. A launch on the CPU has finished on return, and one on a GPU\n"
    "is queued. `adjoint` runs the kernel backward, and `record_cmd` gives a Launch and runs\n"
    "nothing. `max_blocks` has no effect.";

bool tdpy_add_launch(PyObject *module)
{
    static const char *const texts[] = {NAMES(AS_TEXT)};
    static PyMethodDef functions[] = {
        {"launch", (PyCFunction)(void (*)(void))launch, METH_FASTCALL | METH_KEYWORDS, launch_doc},
        {0},
    };
    for (int i = 0; i < NAME_COUNT; i++) {
        names[i] = PyUnicode_InternFromString(texts[i]);
        if (names[i] == NULL) {
            return false;
        }
    }
    return PyModule_AddFunctions(module, functions) == 0 && tdpy_add_launcher_type(module);
}
