/* Shorthands for making and reading arrays, and for running a test in a process of its own. */
#ifndef TREADLE_TESTS_SUPPORT_H
#define TREADLE_TESTS_SUPPORT_H

#include "check.h"
#include "treadle/treadle.h"

#include <sys/wait.h>
#include <unistd.h>

#define LIST(...) ((const int64_t[]){__VA_ARGS__})

/* The two arguments `ndim, shape`. */
#define SHAPE(...) (int)(sizeof LIST(__VA_ARGS__) / sizeof(int64_t)), LIST(__VA_ARGS__)

#define RELEASE(...)                                                                               \
    release_all((td_array *[]){__VA_ARGS__}, sizeof((td_array *[]){__VA_ARGS__}) / sizeof(void *))

static inline void release_all(td_array **arrays, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        td_array_release(arrays[i]);
    }
}

static inline int64_t byte_count(const td_array *array)
{
    int64_t bytes = td_dtype_size(td_array_dtype(array));
    for (int axis = 0; axis < td_array_ndim(array); axis++) {
        bytes *= td_array_shape(array)[axis];
    }
    return bytes;
}

static inline uint8_t *bytes_of(const td_array *array)
{
    void *data = NULL;
    CHECK_OK(td_array_data(array, &data));
    return data;
}

static inline td_array *clone_to(td_device *device, const td_array *array)
{
    td_array *clone = NULL;
    CHECK_OK(td_array_clone(NULL, device, array, &clone));
    return clone;
}

/* Bytes that count up from 0, and wrap at a prime so that rows differ. */
static inline td_array *ramp(td_device *device, int ndim, const int64_t *shape)
{
    td_array *host = NULL;
    CHECK_OK(td_array_new(td_cpu(), TD_U8, ndim, shape, &host));
    uint8_t *bytes = bytes_of(host);
    for (int64_t i = 0, count = byte_count(host); i < count; i++) {
        bytes[i] = (uint8_t)(i % 251);
    }
    td_array *array = clone_to(device, host);
    td_array_release(host);
    return array;
}

static inline bool has_shape(const td_array *array, int ndim, const int64_t *shape)
{
    return td_array_ndim(array) == ndim &&
           memcmp(td_array_shape(array), shape, (size_t)ndim * sizeof *shape) == 0;
}

static inline bool holds_bytes(const td_array *array, const void *wanted, size_t size)
{
    td_array *host = clone_to(td_cpu(), array);
    const bool same = byte_count(host) == (int64_t)size && !memcmp(bytes_of(host), wanted, size);
    td_array_release(host);
    return same;
}

/* Whether the array's elements, in row-major order, are these of `type`. */
#define HOLDS(array, type, ...)                                                                    \
    holds_bytes(array, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

static inline bool are_equal(const td_array *array, const td_array *other)
{
    td_array *host = clone_to(td_cpu(), other);
    const bool same = has_shape(array, td_array_ndim(host), td_array_shape(host)) &&
                      holds_bytes(array, bytes_of(host), (size_t)byte_count(host));
    td_array_release(host);
    return same;
}

static inline int64_t pool_used(td_device *device)
{
    int64_t used = 0;
    int64_t cached = 0;
    CHECK_OK(td_pool_usage(device, &used, &cached));
    return used;
}

/* A td_release_fn whose owner is an int. */
static inline void count_call(void *counter)
{
    ++*(int *)counter;
}

/* Runs the test on the CPU and on the first GPU, if any. It must release all that it allocates. */
static inline void on_each_device(void (*test)(td_device *))
{
    td_device *devices[2] = {td_cpu(), NULL};
    td_gpu(0, &devices[1]);
    for (int i = 0; i < 2 && devices[i] != NULL; i++) {
        const int64_t used = pool_used(devices[i]);
        test(devices[i]);
        CHECK_OK(td_device_synchronize(devices[i]));
        CHECK(pool_used(devices[i]) == used);
    }
}

/* For what a process decides only once. `setting` is NAME=VALUE for its environment, or NULL. */
static inline void in_child(void (*test)(void), char *setting)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        CHECK(setting == NULL || putenv(setting) == 0);
        test();
        _Exit(EXIT_SUCCESS);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

#endif
