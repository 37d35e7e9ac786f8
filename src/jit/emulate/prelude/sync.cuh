/* Barriers, warp functions and traps: the calls that leave the module for the library. */
#pragma once

#include "jit/emulate/prelude/entry.cuh"

namespace __tdi {

/* As a default argument, the place of the call. */
struct site {
    const char *file;
    int line;
    site(const char *file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line)
    {
    }
};

static inline unsigned thread_number()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

static inline unsigned lane()
{
    return thread_number() % 32;
}

__attribute__((noinline)) static long long wait(site place, tdi_wait_kind kind, unsigned mask,
                                                long long value, unsigned source_lane = 0)
{
    const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    tdi_wait call = {kind,        blockIdx.x, thread_number(), mask,
                     source_lane, place.line, place.file,      value};
    current_run->wait(current_run, &call);
    threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
    global_x = wide_global_x = (size_t)blockIdx.x * blockDim.x + x;
    has_waited = true;
    return call.value;
}

[[noreturn]] __attribute__((noinline, cold)) static void fail(site place, const char *reason)
{
    /* A loop along a row sets neither. */
    blockIdx.x = wide_global_x / blockDim.x, threadIdx.x = wide_global_x % blockDim.x;
    const tdi_wait call = {TDI_WAIT_BLOCK, blockIdx.x, thread_number(), 0, 0,
                           place.line,     place.file};
    current_run->fail(current_run, &call, reason);
    __builtin_unreachable();
}

template <class T>
inline long long to_bits(T value)
{
    static_assert(sizeof(T) <= 8, "warp functions take numbers of up to 8 bytes");
    long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T>
inline T shuffle(site place, unsigned mask, T value, unsigned source_lane)
{
    const long long bits = wait(place, TDI_WAIT_SHUFFLE, mask, to_bits(value), source_lane);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/* Lets the other lanes of the warp reach `step` too. */
template <class T>
inline T in_step(int step, T value)
{
    wait(site(), TDI_WAIT_CONVERGE, 0, step);
    return value;
}

struct spinning {
    /* Gives way now and then, once the same thread has gone round for long enough to be waiting. */
    static constexpr void pause()
    {
        if (!__builtin_is_constant_evaluated()) {
            count_turn();
        }
    }

    static void count_turn()
    {
        static thread_local size_t latest_thread;
        static thread_local unsigned turns;
        const size_t thread = (size_t)blockIdx.x << 10 | thread_number();
        turns = thread == latest_thread ? turns + 1 : 1;
        latest_thread = thread;
        if (turns % 256 == 0) {
            wait(site(), TDI_WAIT_PAUSE, 0, 0);
        }
    }
};

} // namespace __tdi

#define TDI_SITE __tdi::site place = __tdi::site(__builtin_FILE(), __builtin_LINE())

inline void __syncthreads(TDI_SITE)
{
    __tdi::wait(place, TDI_WAIT_BLOCK, 0, 0);
}

inline int __syncthreads_count(int predicate, TDI_SITE)
{
    return __tdi::wait(place, TDI_WAIT_BLOCK, 0, predicate != 0);
}

inline int __syncthreads_and(int predicate, TDI_SITE)
{
    return __syncthreads_count(!predicate, place) == 0;
}

inline int __syncthreads_or(int predicate, TDI_SITE)
{
    return __syncthreads_count(predicate, place) != 0;
}

inline void __syncwarp(unsigned mask = ~0U, TDI_SITE)
{
    __tdi::wait(place, TDI_WAIT_WARP, mask, 0);
}

inline unsigned __activemask(TDI_SITE)
{
    return __tdi::wait(place, TDI_WAIT_CONVERGE, 0, place.line);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, TDI_SITE)
{
    return __tdi::wait(place, TDI_WAIT_OR, mask, (unsigned)(predicate != 0) << __tdi::lane());
}

inline int __any_sync(unsigned mask, int predicate, TDI_SITE)
{
    return __ballot_sync(mask, predicate, place) != 0;
}

inline int __all_sync(unsigned mask, int predicate, TDI_SITE)
{
    return __ballot_sync(mask, !predicate, place) == 0;
}

inline int __uni_sync(unsigned mask, int predicate, TDI_SITE)
{
    return __tdi::wait(place, TDI_WAIT_OR, mask, predicate ? 1 : 2) != 3;
}

/* Unary plus promotes small integers, as overloads would. */
template <class T>
inline auto __shfl_sync(unsigned mask, T value, int source, int width = 32, TDI_SITE)
{
    return __tdi::shuffle(place, mask, +value, (__tdi::lane() & -width) | (source & (width - 1)));
}

template <class T>
inline auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, TDI_SITE)
{
    const unsigned lane = __tdi::lane(), step = delta % 32;
    return __tdi::shuffle(place, mask, +value, (lane & (width - 1)) >= step ? lane - step : lane);
}

template <class T>
inline auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, TDI_SITE)
{
    const unsigned lane = __tdi::lane(), source = lane + delta % 32;
    return __tdi::shuffle(place, mask, +value, source <= (lane | (width - 1)) ? source : lane);
}

template <class T>
inline auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, TDI_SITE)
{
    const unsigned lane = __tdi::lane(), source = lane ^ (flip & 31);
    return __tdi::shuffle(place, mask, +value, source <= (lane | (width - 1)) ? source : lane);
}

template <class T>
inline unsigned __match_any_sync(unsigned mask, T value, TDI_SITE)
{
    return __tdi::wait(place, TDI_WAIT_MATCH, mask, __tdi::to_bits(+value));
}

template <class T>
inline unsigned __match_all_sync(unsigned mask, T value, int *same, TDI_SITE)
{
    const unsigned matching = __match_any_sync(mask, value, place);
    *same = matching == __ballot_sync(mask, 1, place);
    return *same ? mask : 0;
}

#define TDI_REDUCE(name, kind, T)                                                                  \
    inline T name(unsigned mask, T value, TDI_SITE)                                                \
    {                                                                                              \
        return __tdi::wait(place, kind, mask, value);                                              \
    }
TDI_REDUCE(__reduce_add_sync, TDI_WAIT_ADD, int)
TDI_REDUCE(__reduce_add_sync, TDI_WAIT_ADD, unsigned)
TDI_REDUCE(__reduce_min_sync, TDI_WAIT_MIN, int)
TDI_REDUCE(__reduce_min_sync, TDI_WAIT_MIN, unsigned)
TDI_REDUCE(__reduce_max_sync, TDI_WAIT_MAX, int)
TDI_REDUCE(__reduce_max_sync, TDI_WAIT_MAX, unsigned)
TDI_REDUCE(__reduce_and_sync, TDI_WAIT_AND, unsigned)
TDI_REDUCE(__reduce_or_sync, TDI_WAIT_OR, unsigned)
TDI_REDUCE(__reduce_xor_sync, TDI_WAIT_XOR, unsigned)
#undef TDI_REDUCE

[[noreturn]] inline void __trap(TDI_SITE)
{
    __tdi::fail(place, "__trap was called");
}
#undef TDI_SITE
