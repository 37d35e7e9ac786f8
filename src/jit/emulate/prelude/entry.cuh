/* The loops that run a kernel's threads.
 *
 * Every kernel starts as a plain loop. A thread that waits keeps the loop's stack for itself, and
 * the library starts the later threads on another. Where no wait can be reached, the compiler sees
 * that `has_waited` stays false, and is free to vectorise. */
#pragma once

#include "jit/emulate/prelude/rows.cuh"

/* The NVRTC side can name the same template, so that one decoder reads the types on both. */
template <class Function>
__attribute__((visibility("default"))) void tdi_signature()
{
}

namespace __tdi {

/* Runs the rest of a block, and tells whether it stopped at a thread that waited. With `counted`,
 * global_x is the loop's counter, and must not overflow. */
template <bool counted, auto kernel, class... Parameters>
__attribute__((always_inline)) inline bool run_block(uint3 start, Parameters &...arguments)
{
    const unsigned width = blockDim.x, height = blockDim.y, depth = blockDim.z;
    const size_t origin = (size_t)blockIdx.x * width;
    const int first = counted ? blockIdx.x * width : 0;
    /* This and the masks change nothing, but tell the compiler the counter's range. */
    if (first < 0) {
        __builtin_unreachable();
    }
    const int end = first + (int)((width - 1) & 1023) + 1;
    in_bounds = counted;
    current_run->running_x[0] = current_run->running_x[1] = blockIdx.x;
    for (unsigned x = start.x, y = start.y, z = start.z; z < depth;
         x = 0, y = y + 1 < height ? y + 1 : 0, z += y == 0) {
        threadIdx.y = y, threadIdx.z = z;
        for (int i = first + (int)(x & 1023); i < end; i++) {
            threadIdx.x = (unsigned)i - (unsigned)first;
            global_x = wide_global_x = counted ? i : origin + i;
            kernel(arguments...);
            if (has_waited) {
                return true;
            }
        }
        /* Otherwise the loop would have to keep their last values. */
        threadIdx.x = global_x = wide_global_x = 0;
    }
    return false;
}

/* The count of threads along x that are below parameter number `bound`, if there is one. */
template <int bound, class First, class... Rest>
__attribute__((always_inline)) inline size_t limit_of(First &first, Rest &...rest)
{
    if constexpr (bound > 0) {
        return limit_of<bound - 1>(rest...);
    } else {
        return count_below(first);
    }
}

template <int order, int bound, auto kernel, class... Parameters>
__attribute__((always_inline)) inline void run_blocks(tdi_run *run, Parameters... arguments)
{
    size_t limit = INT_MAX;
    if constexpr (bound >= 0) {
        limit = limit_of<bound>(arguments...);
    }
    const unsigned end = run->block_x_end;
    uint3 start = {run->thread_index[0], run->thread_index[1], run->thread_index[2]};
    current_run = run;
    has_waited = false;
    gridDim.x = run->grid[0], gridDim.y = run->grid[1], gridDim.z = run->grid[2];
    blockDim.x = run->block[0], blockDim.y = run->block[1], blockDim.z = run->block[2];
    blockIdx.y = run->block_index[1], blockIdx.z = run->block_index[2];
    unsigned block = run->block_index[0];
    if constexpr (order >= TDI_ORDER_ROWS) {
        return run_rows<order == TDI_ORDER_ROUNDS, kernel>(run, limit, arguments...);
    } else if constexpr (order == TDI_ORDER_COUNTED) {
        for (; block < end && (block + 1UL) * blockDim.x <= limit; block++, start = {}) {
            blockIdx.x = block;
            if (run_block<true, kernel>(start, arguments...)) {
                return;
            }
        }
    }
    for (; block < end; block++, start = {}) {
        blockIdx.x = block;
        if (run_block<false, kernel>(start, arguments...)) {
            return;
        }
    }
}

/* The caller's copy of an argument need not be aligned. */
template <class T>
__attribute__((always_inline)) inline T load_argument(const void *address)
{
    alignas(T) char bytes[sizeof(T)];
    __builtin_memcpy(bytes, address, sizeof(T));
    return *reinterpret_cast<T *>(bytes);
}

template <int... index>
struct indices {};
template <int count, int... index>
struct count_to : count_to<count - 1, count - 1, index...> {};
template <int... index>
struct count_to<0, index...> : indices<index...> {};

template <class Function, Function *kernel, int order, int bound>
struct kernel_entry;

template <class... Parameters, void (*kernel)(Parameters...), int order, int bound>
struct kernel_entry<void(Parameters...), kernel, order, bound> {
    static_assert((sizeof(Parameters) + ... + 0) <= 32764, "the parameters exceed 32764 bytes");
    static constexpr int count = sizeof...(Parameters);
    static constexpr tdi_parameter_layout layouts[count + 1] = {
        {sizeof(Parameters), alignof(Parameters), __is_enum(Parameters)}...};

    template <int... index>
    __attribute__((flatten)) static void unpack(tdi_run *run, indices<index...>)
    {
        run_blocks<order, bound, kernel>(run, load_argument<Parameters>(run->arguments[index])...);
    }

    static void enter(tdi_run *run)
    {
        unpack(run, count_to<count>());
    }

    static constexpr tdi_emulated_kernel describe(const char *name, unsigned max_threads = 1024,
                                                  unsigned = 0, unsigned = 0)
    {
        return {name,        enter,    tdi_signature<void(Parameters...)>, layouts, count,
                max_threads, 48 * 1024};
    }
};

template <class T>
constexpr tdi_emulated_global describe_global(const char *name, T &variable)
{
    return {name, __builtin_addressof(variable), sizeof(T), __is_same(T, const T)};
}

} // namespace __tdi
