/* The start of a kernel for NVRTC. */

#define TDK_ALWAYS_INLINE TDI_INLINE

/* The type in which CUDA has the atomics that move bits or wrap round. */
template <int size>
struct tdk_word_of {
    using type = unsigned;
};

template <>
struct tdk_word_of<8> {
    using type = unsigned long long;
};

#define TDK_ATOMIC_ON_BITS(name, function)                                                         \
    template <class T>                                                                             \
    TDI_INLINE T name(T *address, T value)                                                         \
    {                                                                                              \
        using Word = typename tdk_word_of<sizeof(T)>::type;                                        \
        return tdk_bits<T>(function((Word *)address, tdk_bits<Word>(value)));                      \
    }

TDK_ATOMIC_ON_BITS(tdk_atomic_add, atomicAdd)
TDK_ATOMIC_ON_BITS(tdk_atomic_and, atomicAnd)
TDK_ATOMIC_ON_BITS(tdk_atomic_or, atomicOr)
TDK_ATOMIC_ON_BITS(tdk_atomic_xor, atomicXor)
TDK_ATOMIC_ON_BITS(tdk_atomic_exch, atomicExch)
#define tdk_atomic_min atomicMin
#define tdk_atomic_max atomicMax

TDI_INLINE float tdk_atomic_add(float *address, float value)
{
    return atomicAdd(address, value);
}

TDI_INLINE double tdk_atomic_add(double *address, double value)
{
    return atomicAdd(address, value);
}

/* Additions to one address queue up, so a warp that agrees on the address makes only one. */
template <class T>
TDI_INLINE void tdk_add_for_warp(T *address, T value)
{
    const unsigned warp = 0xffffffffU;
    if (__activemask() == warp &&
        __all_sync(warp, (T *)__shfl_sync(warp, (unsigned long long)address, 0) == address)) {
        for (int distance = 16; distance > 0; distance /= 2) {
            value += __shfl_xor_sync(warp, value, distance);
        }
        if (threadIdx.x % 32 != 0) {
            return;
        }
    }
    atomicAdd(address, value);
}

/* Stores `wanted` if the address holds `*earlier`, or else updates that. A small type is swapped
 * within the word around it. */
template <class T>
TDI_INLINE bool tdk_swap(T *address, T *earlier, T wanted)
{
    using Word = typename tdk_word_of<sizeof(T)>::type;
    const int skipped = sizeof(T) < sizeof(Word) ? (unsigned long long)address % sizeof(Word) : 0;
    Word *word = (Word *)((char *)address - skipped);
    Word bits[2] = {0, 0};
    memcpy(&bits[0], earlier, sizeof(T));
    memcpy(&bits[1], &wanted, sizeof(T));
    const Word mask = ~(Word)0 >> 8 * (sizeof(Word) - sizeof(T)) << 8 * skipped;
    const Word others = sizeof(T) < sizeof(Word) ? *(volatile Word *)word & ~mask : 0;
    const Word expected = others | bits[0] << 8 * skipped;
    const Word found = atomicCAS(word, expected, others | bits[1] << 8 * skipped);
    const Word moved = found >> 8 * skipped;
    memcpy(earlier, &moved, sizeof(T));
    return found == expected;
}

/* `next` may use `earlier`. */
#define TDK_UPDATE_ATOMICALLY(earlier, Type, address, next)                                        \
    for (earlier = *(volatile Type *)(address);                                                    \
         !tdk_swap<Type>((Type *)(address), &earlier, next);) {                                    \
    }

#define tdk_count_up(counter) atomicAdd(counter, 1U)

/* The flag is in the host's memory, where an atomic is slow. */
#define tdk_claims(flag) (*(volatile int *)(flag) == 0 && atomicExch(flag, 1) == 0)

struct tdk_block {
    tdk_launch launch;
    long long arguments[TDK_ARGUMENT_WORDS];
};

TDI_INLINE unsigned tdk_divide(unsigned number, tdk_divider divider)
{
    return (unsigned long long)number * divider.multiplier >> divider.shift;
}

TDI_INLINE bool tdk_divide_indices(const tdk_launch *launch, unsigned thread, int *tid)
{
    for (int k = TDK_RANK - 1; k > 0; k--) {
        const unsigned quotient = tdk_divide(thread, launch->dividers[k]);
        tid[k] = thread - quotient * launch->extents[k];
        thread = quotient;
    }
    tid[0] = thread;
    return true;
}

/* One instruction. Left to itself, NVRTC widens the stride first and then takes five. */
TDI_INLINE char *tdk_step(char *address, int index, int stride)
{
#ifdef __CUDACC_RTC__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(index), "r"(stride));
    return (char *)__cvta_global_to_generic((size_t)address);
#else
    return address + (long long)index * stride;
#endif
}

/* Of an index and its sum with the extent, the smaller as unsigned is the one that can be valid. */
#define TDK_WRAP(Unsigned, index, extent) min((Unsigned)index, (Unsigned)index + (Unsigned)extent)

#define TDK_BEGIN_THREADS                                                                          \
    extern "C" __global__ void tdk_kernel(const __grid_constant__ tdk_block block)                 \
    {                                                                                              \
        const tdk_launch *const launch = &block.launch;                                            \
        const char *const arguments = (const char *)block.arguments;                               \
        int tid[TDK_RANK];

#if TDK_IS_HUGE
#define TDK_FOR_EACH_THREAD                                                                        \
    const long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x;                     \
    tdk_find_indices(launch, thread, TDK_RANK, tid);                                               \
    if (thread < launch->threads)
#elif TDK_IS_BRIEF
#define TDK_FOR_EACH_THREAD                                                                        \
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;                                       \
    const unsigned stride = launch->turn_stride;                                                   \
    thread += tdk_divide(thread, launch->turn_divider) * stride * (launch->turns - 1);             \
    const unsigned end = min(thread + launch->turns * stride, (unsigned)launch->threads);          \
    _Pragma("unroll 1") for (; thread < end && tdk_divide_indices(launch, thread, tid);            \
                             thread += stride)
#else
#define TDK_FOR_EACH_THREAD                                                                        \
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;                                 \
    if (thread < (unsigned)launch->threads && tdk_divide_indices(launch, thread, tid))
#endif
