/* Loops that run along a row of the grid through many blocks, for a kernel whose threads never meet
 * and know their x only as global_x. */
#pragma once

#include "jit/emulate/prelude/builtins.cuh"

namespace __tdi {

/* The counter of a grid-stride loop in this round, and how far the earlier rounds moved it. */
static thread_local int element;
static thread_local size_t skipped;
static thread_local bool round_ended;
/* The kernel is called only to learn its loop's bound. */
static thread_local bool is_probing;
static thread_local size_t probed_limit;

/* How many indices are surely below `bound`. */
template <class T>
inline size_t count_below(T bound)
{
    return bound < 0 ? 0 : (size_t)bound < INT_MAX ? bound : INT_MAX;
}

/* A thread leaves its loop after one round only if a new call would start the next in the same
 * state. Otherwise it goes on as written. Compilers fold the test where a round changes nothing. */
struct rounds {
    template <class T>
    static bool is_same(T a, T b)
    {
        if constexpr (__is_class(T) || __is_union(T) || sizeof(T) > sizeof(long)) {
            return false;
        } else if constexpr (__is_same(T, float)) {
            return bit_cast<int>(a) == bit_cast<int>(b);
        } else if constexpr (__is_same(T, double)) {
            return bit_cast<long>(a) == bit_cast<long>(b);
        } else {
            return a == b;
        }
    }

    template <class... T>
    static auto watch(T... before)
    {
        return [=](T... now) { return (is_same(before, now) && ...); };
    }

    template <class T>
    static T note_bound(T bound)
    {
        if (is_probing) {
            const bool is_integer = T(1) / 2 == 0;
            probed_limit = is_integer ? count_below(bound) : 0;
        }
        return bound;
    }

    static bool may_leave(bool is_unchanged)
    {
        if (!is_unchanged) {
            in_bounds = false;
        }
        return round_ended = in_bounds;
    }
};

/* Runs threads whose elements, `offset` further on, are all in bounds. Gives `end`, or the thread
 * that did not stop after one round. */
template <bool has_rounds, auto kernel, class... Parameters>
__attribute__((always_inline)) inline size_t run_inside(size_t begin, size_t end, size_t offset,
                                                        Parameters &...arguments)
{
    /* The mask changes nothing, but tells the compiler the counter's range. */
    const int first = (begin + offset) & INT_MAX, last = end + offset;
    for (int i = first; i < last; i++) {
        element = i;
        global_x = i - (int)offset;
        wide_global_x = i - offset;
        in_bounds = true;
        round_ended = false;
        kernel(arguments...);
        if (has_rounds && !round_ended) {
            return i - offset;
        }
    }
    /* Otherwise the loop would have to keep their last values. */
    element = global_x = wide_global_x = 0;
    return end;
}

template <auto kernel, class... Parameters>
__attribute__((always_inline)) inline size_t probe_limit(size_t thread, Parameters &...arguments)
{
    global_x = wide_global_x = thread;
    in_bounds = false;
    is_probing = true;
    kernel(arguments...);
    is_probing = false;
    return probed_limit;
}

template <bool has_rounds, auto kernel, class... Parameters>
__attribute__((always_inline)) inline void run_row(size_t begin, size_t end, size_t limit,
                                                   Parameters &...arguments)
{
    const size_t stride = (size_t)gridDim.x * blockDim.x;
    size_t offset = 0, finished = end;
    if constexpr (!has_rounds) {
        if (begin < limit) {
            begin = run_inside<false, kernel>(begin, end < limit ? end : limit, 0, arguments...);
        }
    } else if (limit = probe_limit<kernel>(begin, arguments...);
               limit > 0 && limit + stride <= INT_MAX) {
        /* No element at or past `limit` is in bounds, and no counter can overflow. */
        for (;; offset += stride) {
            if (begin + offset >= limit) {
                return;
            }
            const size_t stop = end + offset < limit ? end : limit - offset;
            const size_t reached = run_inside<true, kernel>(begin, stop, offset, arguments...);
            if (reached < stop) {
                finished = reached;
                break;
            }
        }
    }
    for (size_t x = begin; x < end; x++) {
        global_x = wide_global_x = x;
        in_bounds = round_ended = false;
        /* Those before the thread that finished early have had the last round, too. */
        skipped = finished < end && x < finished ? offset + stride : offset;
        if (x != finished) {
            kernel(arguments...);
        }
    }
}

template <bool has_rounds, auto kernel, class... Parameters>
__attribute__((always_inline)) inline void run_rows(const tdi_run *run, size_t limit,
                                                    Parameters &...arguments)
{
    const size_t width = blockDim.x;
    const size_t begin = run->block_index[0] * width, end = run->block_x_end * width;
    for (unsigned z = 0; z < blockDim.z; z++) {
        for (unsigned y = 0; y < blockDim.y; y++) {
            threadIdx.y = y, threadIdx.z = z;
            run_row<has_rounds, kernel>(begin, end, limit, arguments...);
        }
    }
}

} // namespace __tdi
