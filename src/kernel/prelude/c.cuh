/* The start of a kernel for the host's C compiler. */
#define bool _Bool
#define TDI_INLINE static inline
#define TDK_ALWAYS_INLINE static inline __attribute__((always_inline))
#define TDK_BITS(From, To, value)                                                                  \
    ((union {                                                                                      \
        From from;                                                                                 \
        To to;                                                                                     \
    }){value})                                                                                     \
        .to
#define TDK_BLOCK_SIZE 1
#define memcpy __builtin_memcpy
#define fabsf __builtin_fabsf

int printf(const char *format, ...);

/* Without the instruction, fmaf is a slow function. */
#if defined __FMA__ || defined __ARM_FEATURE_FMA
#define TDK_HAS_FMA
#define TDK_FMAf __builtin_fmaf
#define TDK_FMA __builtin_fma
#else
#define TDK_FMA(a, b, c) ((a) * (b) + (c))
#define TDK_FMAf TDK_FMA
#endif

/* These replace base/half.h, whose branches take long to compile. */
#if defined __FLT16_MAX__ && (defined __F16C__ || defined __aarch64__)
#define TDI_BASE_HALF_H
#define tdi_half_to_float(half) ((float)TDK_BITS(unsigned short, _Float16, half))
#define tdi_float_to_half(value) TDK_BITS(_Float16, unsigned short, (_Float16)(float)(value))
#endif

/* As fmin and fmax, which do not vectorise. */
#define TDK_MIN(a, b) (((a) < (b)) | ((b) != (b)) ? (a) : (b))
#define TDK_MAX(a, b) (((a) > (b)) | ((b) != (b)) ? (a) : (b))

#include "kernel/prelude/blends.cuh"

/* With a mere hint, gcc takes the loop after many of these for cold, and does not vectorise it. */
#define TDK_ASSUME(condition)                                                                      \
    if (__builtin_expect_with_probability(!(condition), 0, 1.0))                                   \
    return 0

#ifdef __clang__
#define TDK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define TDK_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* `next` may use `earlier`. */
#define TDK_UPDATE_ATOMICALLY(earlier, Type, address, next)                                        \
    if (!is_parallel) {                                                                            \
        TDK_UPDATE(earlier, Type, address, next);                                                  \
    } else {                                                                                       \
        Type seen, wanted;                                                                         \
        __atomic_load((Type *)(address), &seen, __ATOMIC_RELAXED);                                 \
        do {                                                                                       \
            earlier = seen;                                                                        \
            wanted = (next);                                                                       \
        } while (!__atomic_compare_exchange((Type *)(address), &seen, &wanted, 1,                  \
                                            __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));                  \
    }

/* For a kernel with many atomics, whose loops would take gcc longer than all the rest. */
#define TDK_ATOMIC_FUNCTION(name, next)                                                            \
    static __attribute__((noinline)) float name(float *address, float value, int is_parallel)      \
    {                                                                                              \
        float earlier;                                                                             \
        TDK_UPDATE_ATOMICALLY(earlier, float, address, next)                                       \
        return earlier;                                                                            \
    }
#define tdk_atomic_add(address, value) tdk_add_shared(address, value, is_parallel)
#define tdk_atomic_exch(address, value) tdk_exchange_shared(address, value, is_parallel)

#define tdk_count_up(counter) __atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED)
#define tdk_claims(flag) (__atomic_exchange_n(flag, 1, __ATOMIC_ACQ_REL) == 0)

#ifndef TDK_LINKAGE
#define TDK_LINKAGE __attribute__((visibility("default")))
#endif

#define TDK_BEGIN(declaration)                                                                     \
    TDK_LINKAGE declaration                                                                        \
    {                                                                                              \
        const char *const arguments = (const char *)(launch + 1);                                  \
        const int is_parallel = launch->is_parallel;

#define TDK_BEGIN_RUN TDK_BEGIN(int tdk_run(const tdk_launch *launch, const int *tid, int count))

#define TDK_BEGIN_THREADS                                                                          \
    TDK_BEGIN(void tdk_threads(const tdk_launch *launch, long long first, long long count))        \
    int tid[TDK_RANK];                                                                             \
    tdk_find_indices(launch, first, TDK_RANK, tid);

#define TDK_FOR_EACH_THREAD for (; count > 0; count--, tdk_advance(launch, TDK_RANK, tid))

static inline void tdk_advance(const tdk_launch *launch, int rank, int *tid)
{
    bool carries = 1;
    for (int k = rank - 1; k >= 0; k--) {
        if (carries) {
            carries = ++tid[k] == launch->extents[k] && k > 0;
            tid[k] = carries ? 0 : tid[k];
        }
    }
}
