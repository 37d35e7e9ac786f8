/* For the test_driver_* programs, which ctest runs with the stand-ins on LD_LIBRARY_PATH. */
#ifndef TREADLE_TESTS_DRIVER_H
#define TREADLE_TESTS_DRIVER_H

#include "../stand_in/stand_in.h"
#include "support.h"

#include <dlfcn.h>

static inline stand_in_state *driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(library != NULL);
    stand_in_state *state = dlsym(library, "stand_in");
    CHECK(state != NULL);
    return state;
}

static inline td_device *gpu(int ordinal)
{
    td_device *device = NULL;
    CHECK_OK(td_gpu(ordinal, &device));
    return device;
}

static inline td_stream *new_stream(td_device *device)
{
    td_stream *stream = NULL;
    CHECK_OK(td_stream_new(device, &stream));
    return stream;
}

static inline td_status flip_into(td_stream *stream, td_array *dst, const td_array *src)
{
    return td_flip(stream, &dst, src, TD_OPTS(td_flip_opts, .flip_code = 1));
}

#endif
