/* Brings files to Pillow and takes its pixels over, for treadle.io. */
#include "binding.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_whole(const char *path, Py_ssize_t limit, Py_ssize_t *size)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    struct stat facts;
    char *data = NULL;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0 &&
        facts.st_size <= limit) {
        *size = facts.st_size;
        data = malloc((size_t)*size);
        if (data != NULL && read(file, data, (size_t)*size) != *size) {
            free(data);
            data = NULL;
        }
    }
    close(file);
    return data;
}

/* Python would give up the GIL for each system call, and with many threads that is the limit. */
static PyObject *read_small_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path = NULL;
    Py_ssize_t limit = 0;
    if (!PyArg_ParseTuple(args, "yn", &path, &limit)) {
        return NULL;
    }
    Py_ssize_t size = 0;
    PyThreadState *state = PyEval_SaveThread();
    char *data = read_whole(path, limit, &size);
    PyEval_RestoreThread(state);
    PyObject *result = data != NULL ? PyBytes_FromStringAndSize(data, size) : Py_NewRef(Py_None);
    free(data);
    return result;
}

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

PyMethodDef tdpy_pixel_functions[] = {{"read_small_file", read_small_file, METH_VARARGS, NULL},
                                      {"pack_pixels", pack_pixels, METH_VARARGS, NULL},
                                      {0}};
