/* Takes pixels over from Pillow, for treadle.io. */
#include "binding.h"

#include <string.h>

static void pack(char *restrict to, const char *restrict from, Py_ssize_t count)
{
    /* Whole words are quicker to move, and the next pixel overwrites the fourth byte. */
#pragma GCC unroll 8
    for (Py_ssize_t i = 0; i < count - 1; i++) {
        memcpy(to + 3 * i, from + 4 * i, 4);
    }
    memcpy(to + 3 * (count - 1), from + 4 * (count - 1), 3);
}

/* cvtcolor would do, but from many decoding threads it would keep the pool from the consumer. */
static PyObject *pack_pixels(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer to;
    Py_buffer from;
    if (!PyArg_ParseTuple(args, "w*y*", &to, &from)) {
        return NULL;
    }
    const Py_ssize_t count = from.len / 4;
    const bool fits = count > 0 && to.len == 3 * count;
    if (fits) {
        PyThreadState *state = PyEval_SaveThread();
        pack(to.buf, from.buf, count);
        PyEval_RestoreThread(state);
    }
    PyBuffer_Release(&to);
    PyBuffer_Release(&from);
    return fits ? Py_NewRef(Py_None)
                : PyErr_Format(PyExc_ValueError, "pack_pixels: the sizes do not match");
}

PyMethodDef tdpy_pixel_functions[] = {{"pack_pixels", pack_pixels, METH_VARARGS, NULL}, {0}};
