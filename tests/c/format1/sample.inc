/* Written by `treadle export`. Do not edit it. */
#ifdef __cplusplus
#error "Compile this file as C. Its header serves both C and C++."
#endif

#include <treadle/exported.h>

#if defined __FAST_MATH__ || (defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__)
#error "Compile exported kernels without -ffast-math, -ffinite-math-only and -Ofast."
#endif
#ifdef __clang__
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Weverything"
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wcast-qual"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wfloat-equal"
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif
#define TDK_AT(Type, address) \
    ((struct __attribute__((may_alias)) { Type value; } *)(address))->value
#define TDK_LINKAGE static
#define TDK_FUNCTION_CALLS 0
#undef bool
#ifndef TDI_KERNEL_ABI_H
#define TDI_KERNEL_ABI_H
typedef struct tdk_axis {
    long long stride; /* bytes */
    long long grad_stride;
    int extent;
} tdk_axis;
typedef struct tdk_array {
    char *data;
    char *grad; /* or NULL */
    tdk_axis axes[4];
} tdk_array;
typedef struct tdk_fault {
    int is_claimed;     /* set by compare-and-swap, before the rest */
    int site;           /* an index into the translation's sites */
    const void *origin; /* copied from the launch */
    long long index;
    long long extent;
} tdk_fault;
enum {
    TDK_CHUNK_WORDS = 16,
    TDK_FIRST_CHUNK = 2,
};
typedef struct tdk_divider {
    unsigned multiplier;
    unsigned shift;
} tdk_divider;
enum {
    TDK_MAX_OBJECTS = 1 << 16,
    TDK_OBJECT_KINDS = 1 << 8,
};
typedef struct tdk_object {
    char descriptor[248];
    unsigned long long id; /* 0 in a free slot */
} tdk_object;
typedef struct tdk_launch {
    int extents[4];          /* the first `rank` count */
    tdk_divider dividers[4]; /* CUDA only, and not for a huge launch */
    unsigned turns;
    unsigned turn_stride;
    tdk_divider turn_divider;
    long long threads; /* the product of the extents */
    tdk_fault *fault;
    const void *origin;
    const tdk_object *objects; /* if the kernel uses ids */
    unsigned *log;             /* logged_words * threads words */
    unsigned *chunks;          /* if the kernel logs in loops */
    long long spare_chunks;    /* how many follow the threads' first ones */
    int is_parallel;           /* C only: whether other threads run the launch too */
} tdk_launch;
typedef void (*tdk_threads_fn)(const tdk_launch *launch, long long first, long long count);
typedef int (*tdk_run_fn)(const tdk_launch *launch, const int *first, int count);
#endif
#define bool _Bool
#define TDI_INLINE static inline
#define TDK_ALWAYS_INLINE static inline __attribute__((always_inline))
#define TDK_BITS(From, To, value) \
    ((union { \
        From from; \
        To to; \
    }){value}) \
        .to
#define memcpy __builtin_memcpy
#define fabsf __builtin_fabsf
int printf(const char *format, ...);
#if defined __FMA__ || defined __ARM_FEATURE_FMA
#define TDK_HAS_FMA
#define TDK_FMAf __builtin_fmaf
#define TDK_FMA __builtin_fma
#else
#define TDK_FMA(a, b, c) ((a) * (b) + (c))
#define TDK_FMAf TDK_FMA
#endif
#if defined __FLT16_MAX__ && (defined __F16C__ || defined __aarch64__)
#define TDI_BASE_HALF_H
#define tdi_half_to_float(half) ((float)TDK_BITS(unsigned short, _Float16, half))
#define tdi_float_to_half(value) TDK_BITS(_Float16, unsigned short, (_Float16)(float)(value))
#endif
#define TDK_MIN(a, b) (((a) < (b)) | ((b) != (b)) ? (a) : (b))
#define TDK_MAX(a, b) (((a) > (b)) | ((b) != (b)) ? (a) : (b))
#if defined __AVX__ && !defined __clang__
#define TDK_AVX(instruction, a, b) \
    ({ \
        __typeof__((a) + 0) tdk_r; \
        __asm__(instruction " %2, %1, %0" : "=x"(tdk_r) : "x"(a), "x"(b)); \
        tdk_r; \
    })
#define TDK_BLENDS(T, Bits, f, s) \
    TDK_ALWAYS_INLINE T tdk_by_sign##f(T mask, T a, T b) \
    { \
        __asm__("vblendvp" s " %3, %2, %1, %0" : "=x"(b) : "x"(b), "x"(a), "x"(mask)); \
        return b; \
    } \
    TDK_ALWAYS_INLINE T tdk_blend##f(bool condition, T a, T b) \
    { \
        return tdk_by_sign##f(TDK_BITS(Bits, T, -(Bits)condition), a, b); \
    } \
    TDK_ALWAYS_INLINE T tdk_min##f(T a, T b) \
    { \
        return tdk_by_sign##f(TDK_AVX("vcmpunords" s, b, b), a, TDK_AVX("vmins" s, a, b)); \
    } \
    TDK_ALWAYS_INLINE T tdk_max##f(T a, T b) \
    { \
        return tdk_by_sign##f(TDK_AVX("vcmpunords" s, b, b), a, TDK_AVX("vmaxs" s, a, b)); \
    } \
    TDK_ALWAYS_INLINE T tdk_scale##f(T a, T b) \
    { \
        T mask = TDK_AVX("vcmpneqs" s, a, (T)0); \
        return TDK_AVX("vandp" s, mask, a * b); \
    }
#define TDK_SUFFIXf "s"
#define TDK_SUFFIX "d"
#define TDK_BLEND_IF(test, x, y, f, condition, a, b) \
    tdk_by_sign##f(TDK_AVX("vcmp" #test "s" TDK_SUFFIX##f, x, y), a, b)
TDK_BLENDS(float, int, f, "s")
TDK_BLENDS(double, long long, , "d")
#else
#define tdk_blend(condition, a, b) ((condition) ? (a) : (b))
#define tdk_scale(a, b) ((a) == 0 ? 0 : (a) * (b))
#define tdk_min TDK_MIN
#define tdk_max TDK_MAX
#define TDK_BLEND_IF(test, x, y, f, condition, a, b) tdk_blend(condition, a, b)
#define tdk_blendf tdk_blend
#define tdk_scalef tdk_scale
#define tdk_minf TDK_MIN
#define tdk_maxf TDK_MAX
#endif
#define TDK_ASSUME(condition) \
    if (__builtin_expect_with_probability(!(condition), 0, 1.0)) \
    return 0
#ifdef __clang__
#define TDK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define TDK_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define TDK_UPDATE_ATOMICALLY(earlier, Type, address, next) \
    if (!is_parallel) { \
        TDK_UPDATE(earlier, Type, address, next); \
    } else { \
        Type seen, wanted; \
        __atomic_load((Type *)(address), &seen, __ATOMIC_RELAXED); \
        do { \
            earlier = seen; \
            wanted = (next); \
        } while (!__atomic_compare_exchange((Type *)(address), &seen, &wanted, 1, \
                                            __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)); \
    }
#define TDK_ATOMIC_FUNCTION(name, next) \
    static __attribute__((noinline)) float name(float *address, float value, int is_parallel) \
    { \
        float earlier; \
        TDK_UPDATE_ATOMICALLY(earlier, float, address, next) \
        return earlier; \
    }
#define tdk_atomic_add(address, value) tdk_add_shared(address, value, is_parallel)
#define tdk_atomic_exch(address, value) tdk_exchange_shared(address, value, is_parallel)
#define tdk_count_up(counter) __atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED)
#define tdk_claims(flag) (__atomic_exchange_n(flag, 1, __ATOMIC_ACQ_REL) == 0)
#ifndef TDK_LINKAGE
#define TDK_LINKAGE __attribute__((visibility("default")))
#endif
#define TDK_BEGIN(declaration) \
    TDK_LINKAGE declaration \
    { \
        const char *const arguments = (const char *)(launch + 1); \
        const int is_parallel = launch->is_parallel;
#define TDK_BEGIN_RUN TDK_BEGIN(int tdk_run(const tdk_launch *launch, const int *tid, int count))
#define TDK_BEGIN_THREADS \
    TDK_BEGIN(void tdk_threads(const tdk_launch *launch, long long first, long long count)) \
    int tid[TDK_RANK]; \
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
typedef char *tdk_address;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
#define TDK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TDK_FAULT_STATE \
    int fault_site; \
    long long fault_index, fault_extent
#define TDK_CHECK(condition, number, index, extent) \
    if (TDK_UNLIKELY(!(condition))) { \
        fault_site = number, fault_index = index, fault_extent = extent; \
        goto failed; \
    }
#define TDK_CHECK_INDEX(Unsigned, position, site, index, extent) \
    if (TDK_UNLIKELY((Unsigned)position >= (Unsigned)extent)) { \
        position = (Unsigned)position + (Unsigned)extent; \
        TDK_CHECK((Unsigned)position < (Unsigned)extent, site, index, extent) \
    }
#define TDK_REPORT \
    if (tdk_claims(&launch->fault->is_claimed)) { \
        launch->fault->site = fault_site; \
        launch->fault->index = fault_index; \
        launch->fault->extent = fault_extent; \
        launch->fault->origin = launch->origin; \
    }
#ifndef TDK_AT
#define TDK_AT(Type, address) *(Type *)(address)
#endif
#define TDK_UPDATE(earlier, Type, address, next) \
    earlier = TDK_AT(Type, address); \
    TDK_AT(Type, address) = (next)
TDI_INLINE void tdk_find_indices(const tdk_launch *launch, long long thread, int rank, int *tid)
{
    for (int k = rank - 1; k > 0; k--) {
        tid[k] = (int)(thread % launch->extents[k]);
        thread /= launch->extents[k];
    }
    tid[0] = (int)thread;
}
TDI_INLINE tdk_address tdk_find_object(const tdk_launch *launch, unsigned long long id, int kind)
{
    const tdk_object *object = &launch->objects[id % TDK_MAX_OBJECTS];
    const bool is_live = object->id == id && id / TDK_MAX_OBJECTS % TDK_OBJECT_KINDS == kind;
    return is_live ? (tdk_address)object->descriptor : 0;
}
TDI_INLINE long long tdk_gap(long long remaining, int spare)
{
    if (spare == 0 || remaining <= spare) {
        return spare == 0 ? remaining + 1 : 1;
    }
    float with = 1, without = 1;
    for (float t = 1; with * (spare + 1 + t) / t <= (float)remaining; t++) {
        with = with * (spare + 1 + t) / t;
        without = without * (spare + t) / t;
    }
    const long long latest = remaining + 1 - (long long)without;
    const long long gap = (long long)with < latest ? (long long)with : latest;
    return gap > 1 ? gap : 1;
}
TDI_INLINE long long tdk_claim(const tdk_launch *launch, long long word)
{
    if ((word + 1) % TDK_CHUNK_WORDS != 0) {
        return word;
    }
    const unsigned taken = tdk_count_up(launch->chunks);
    const long long chunk =
        taken < launch->spare_chunks ? TDK_FIRST_CHUNK + launch->threads + taken : 1;
    launch->chunks[word] = (unsigned)chunk;
    return chunk * TDK_CHUNK_WORDS;
}
TDI_INLINE long long tdk_follow(const tdk_launch *launch, long long word)
{
    return (word + 1) % TDK_CHUNK_WORDS != 0 ? word
                                             : (long long)launch->chunks[word] * TDK_CHUNK_WORDS;
}
#ifdef TDK_HAS_FMA
#define TDK_PART static inline __attribute__((always_inline))
#if TDK_FUNCTION_CALLS <= 8
#define TDK_FUNCTION TDK_PART
#else
#define TDK_FUNCTION static __attribute__((noinline))
#endif
#define TDK_FLOAT(bits) TDK_BITS(unsigned, float, bits)
TDK_PART float tdk_exp_in_range(float x)
{
    const float shift = 0x1.8p23F;
    const float shifted = TDK_FMAf(x, 1.44269502F, shift);
    const float n = shifted - shift;
    const float r = TDK_FMAf(n, 1.90465432e-9F, TDK_FMAf(n, -0.693147182F, x));
    const float r2 = r * r;
    const float high = TDK_FMAf(r2, 0.00138209946F, TDK_FMAf(r, 0.0083686728F, 0.0416682623F));
    const float tail = TDK_FMAf(r2, high, TDK_FMAf(r, 0.166665211F, 0.49999994F));
    const unsigned whole = TDK_BITS(float, unsigned, shifted) + 254;
    const float first = TDK_FLOAT(whole >> 1 << 23);
    const float second = TDK_FLOAT((whole - (whole >> 1)) << 23);
    return TDK_FMAf(TDK_FMAf(r2, tail, r), first, first) * second;
}
TDK_FUNCTION float tdk_expf(float x)
{
    const float beyond = x > 0 ? __builtin_inff() : 0;
    return TDK_UNLIKELY(fabsf(x) > 104) ? beyond : tdk_exp_in_range(x);
}
TDK_FUNCTION float tdk_logf(float x)
{
    const unsigned given = TDK_BITS(float, unsigned, x);
    const unsigned scaled = TDK_BITS(float, unsigned, x * 0x1p23F) - (23U << 23);
    const unsigned bits = TDK_UNLIKELY(given < 0x00800000U) ? scaled : given;
    const float special = x == 0 ? -__builtin_inff() : x + TDK_FLOAT((int)given >> 31);
    const int n = (int)(bits - 0x3f3504f3U) >> 23;
    const float f = TDK_FLOAT(bits - ((unsigned)n << 23)) - 1;
    const float f2 = f * f;
    const float low = TDK_FMAf(f2, TDK_FMAf(f, 0.199621499F, -0.250017822F),
                               TDK_FMAf(f, 0.333339483F, -0.499999911F));
    const float high = TDK_FMAf(f2, TDK_FMAf(f, 0.0873942897F, -0.143094078F),
                                TDK_FMAf(f, 0.14916946F, -0.165701061F));
    const float tail = TDK_FMAf(f2 * f2, high, low);
    const float result = TDK_FMAf((float)n, 0.693147182F, TDK_FMAf(f2, tail, f));
    return TDK_UNLIKELY(given - 1 >= 0x7f7fffffU) ? special : result;
}
TDK_PART double tdk_by_band(int size, double from_50, double from_77, double from_102)
{
    const long long first = TDK_BITS(double, long long, from_50);
    const long long second = TDK_BITS(double, long long, from_77);
    const long long third = TDK_BITS(double, long long, from_102);
    const long long is_below_77 = (size - ((127 + 77) << 23)) >> 31;
    const long long is_below_102 = (size - ((127 + 102) << 23)) >> 31;
    return TDK_BITS(long long, double,
                    third ^ (is_below_102 & (third ^ second)) ^ (is_below_77 & (second ^ first)));
}
TDK_PART float tdk_wave(float x, double phase)
{
    double high = 0x1.45f306dc9c883p-2;
    double low = -0x1.6b01ec5417056p-56;
    const int size = TDK_BITS(float, int, fabsf(x));
    if (TDK_UNLIKELY(size >= (127 + 50) << 23)) {
        high = tdk_by_band(size, -0x1.1b1bbead603d9p-29, 0x1.4a7f09d5f47d5p-55,
                           -0x1.505c1596447e5p-82);
        low = tdk_by_band(size, 0x1.5f47d4d377037p-83, -0x1.6447e493ad4cep-110,
                          0x1.b14acc9e21c82p-136);
    }
    const double shift = 0x1.8p52;
    const double shifted = phase == 0 ? TDK_FMA(x, high, shift) : TDK_FMA(x, high, phase) + shift;
    const double n = shifted - shift;
    const double f = TDK_FMA(x, low, TDK_FMA(x, high, phase == 0 ? -n : phase - n));
    const double f2 = f * f;
    const double tail = TDK_FMA(f2, TDK_FMA(f2, 0.0767141764619, -0.597823475688), 2.55000544443);
    const double ratio = TDK_FMA(f2 * f2, tail, TDK_FMA(f2, -5.16770655028, 3.14159261316));
    const unsigned long long sign = TDK_BITS(double, unsigned long long, shifted) << 63;
    return (float)(ratio * (f * TDK_BITS(unsigned long long, double, sign | 0x3ffULL << 52)));
}
TDK_FUNCTION float tdk_sinf(float x)
{
    const float x2 = x * x;
    const float tail = TDK_FMAf(x2, TDK_FMAf(x2, -0.000195078464F, 0.00833210628F), -0.166666538F);
    const float small = __builtin_copysignf(TDK_FMAf(x * x2, tail, x), x);
    return fabsf(x) < 0.79F ? small : tdk_wave(x, 0);
}
TDK_FUNCTION float tdk_cosf(float x)
{
    const float x2 = x * x;
    const float tail = TDK_FMAf(x2, TDK_FMAf(x2, -0.00135884294F, 0.0416555256F), -0.499998808F);
    return fabsf(x) < 0.79F ? TDK_FMAf(x2, tail, 1) : tdk_wave(fabsf(x), 0.5);
}
TDK_FUNCTION float tdk_tanhf(float x)
{
    const float size = fabsf(x);
    const float x2 = x * x;
    float tail = TDK_FMAf(x2, -0.00477018254F, 0.0196659155F);
    tail = TDK_FMAf(x2, TDK_FMAf(x2, tail, -0.0533907674F), 0.133265316F);
    const float small = TDK_FMAf(size * x2, TDK_FMAf(x2, tail, -0.333330691F), size);
    const float large = size > 10 ? 1 : 1 - 2 / (tdk_exp_in_range(size + size) + 1);
    return __builtin_copysignf(size < 0.75F ? small : large, x);
}
#else
#define tdk_expf __builtin_expf
#define tdk_logf __builtin_logf
#define tdk_sinf __builtin_sinf
#define tdk_cosf __builtin_cosf
#define tdk_tanhf __builtin_tanhf
#endif
#ifndef TDI_BASE_HALF_H
#define TDI_BASE_HALF_H
#ifndef TDI_INLINE
#ifndef TDI_BASE_PORTABLE_H
#define TDI_BASE_PORTABLE_H
#ifdef __CUDACC__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#define TDI_INLINE static __device__ __forceinline__
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define TDI_INLINE static inline
#endif
TDI_INLINE int32_t tdi_min(int32_t a, int32_t b)
{
    return a < b ? a : b;
}
TDI_INLINE int32_t tdi_max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}
TDI_INLINE int32_t tdi_clamp(int32_t value, int32_t low, int32_t high)
{
    return tdi_min(tdi_max(value, low), high);
}
TDI_INLINE int64_t tdi_ceil_div(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}
#endif
#endif
TDI_INLINE uint32_t tdi_float_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
TDI_INLINE float tdi_bits_float(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}
TDI_INLINE float tdi_half_to_float(uint16_t half)
{
#ifdef __CUDACC_RTC__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
#else
    const uint32_t sign = (uint32_t)(half & 0x8000U) << 16;
    const uint32_t magnitude = half & 0x7fffU;
    if (magnitude < 0x400U) {
        return tdi_bits_float(sign | tdi_float_bits((float)magnitude * 0x1p-24F));
    }
    const uint32_t exponent_bias = magnitude >= 0x7c00U ? 224U : 112U;
    return tdi_bits_float(sign | ((magnitude << 13) + (exponent_bias << 23)));
#endif
}
TDI_INLINE uint16_t tdi_float_to_half(float value)
{
#ifdef __CUDACC_RTC__
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
#else
    const uint32_t sign = tdi_float_bits(value) >> 16 & 0x8000U;
    const uint32_t magnitude = tdi_float_bits(value) & 0x7fffffffU;
    if (magnitude >= tdi_float_bits(65536.0F)) {
        return (uint16_t)(sign | (value == value ? 0x7c00U : 0x7e00U));
    }
    if (magnitude < tdi_float_bits(0x1p-14F)) {
        return (uint16_t)(sign | (tdi_float_bits(fabsf(value) + 0.5F) - tdi_float_bits(0.5F)));
    }
    const uint32_t rounded = magnitude + 0xfffU + (magnitude >> 13 & 1U);
    return (uint16_t)(sign | (rounded - (112U << 23)) >> 13);
#endif
}
#endif
TDK_ATOMIC_FUNCTION(tdk_add_shared, earlier + value)
TDK_ATOMIC_FUNCTION(tdk_exchange_shared, value)

#define TDK_RANK 2
#define tdk_threads tdx_0_0_threads
#define tdk_run tdx_0_0_run
TDK_BEGIN_THREADS
    const int v2 = *(int const *)(arguments + 96);
    const tdk_address v4 = *(tdk_address const *)(arguments + 64);
    const int v5 = *(int const *)(arguments + 80);
    const int v8 = *(int const *)(arguments + 120);
    const int v13 = *(int const *)(arguments + 56);
    const tdk_address v15 = *(tdk_address const *)(arguments + 24);
    const double v20 = *(double const *)(arguments + 0);
    const float v22 = *(float const *)(arguments + 8);
    const float v24 = *(float const *)(arguments + 12);
    const int v26 = *(int const *)(arguments + 160);
    const tdk_address v28 = *(tdk_address const *)(arguments + 128);
    const int v29 = *(int const *)(arguments + 144);
    const int v31 = *(int const *)(arguments + 184);
    const signed char v36 = *(signed char const *)(arguments + 16);
    const int v49 = *(int const *)(arguments + 224);
    const tdk_address v51 = *(tdk_address const *)(arguments + 192);
    TDK_FAULT_STATE;
    TDK_FOR_EACH_THREAD {
        int v1 = tid[0];
        int v7 = tid[1];
        int v3 = v1;
        TDK_CHECK(v1 < v2, 0, v1, v2);
        tdk_address v6 = v4 + (long long)v3 * v5;
        int v9 = v7;
        TDK_CHECK(v7 < v8, 1, v7, v8);
        tdk_address v11 = v6 + (long long)v9 * (long long)4ULL;
        int v12 = TDK_AT(int, v11 + 0);
        int v14 = v12;
        TDK_CHECK_INDEX(unsigned, v14, 2, v12, v13);
        tdk_address v17 = v15 + (long long)v14 * (long long)8ULL;
        float v18 = TDK_AT(float, v17 + 0);
        float v19 = TDK_AT(float, v17 + 4);
        float v21 = (float)v20;
        float v23 = TDK_FMAf(v18, v21, v22);
        float v25 = TDK_FMAf(v19, v21, v24);
        int v27 = v1;
        TDK_CHECK(v1 < v26, 3, v1, v26);
        tdk_address v30 = v28 + (long long)v27 * v29;
        int v32 = v7;
        TDK_CHECK(v7 < v31, 4, v7, v31);
        tdk_address v33 = v30 + (long long)v32 * (long long)8ULL;
        TDK_AT(float, v33 + 0) = v23;
        TDK_AT(float, v33 + 4) = v25;
        int v37 = (int)v36;
        int v38 = v37;
        TDK_CHECK(v37, 5, 0, 0);
        int v40 = v38 == -1 ? (int)(0 - (unsigned)12) : 12 / v38;
        int v41 = v38 == -1 ? 0 : 12 % v38;
        bool v43 = v41 < 0;
        bool v44 = 0 < v41;
        bool v45 = v37 < 0;
        bool v46 = v45 ? v44 : v43;
        int v47 = (int)v46;
        int v48 = (int)((unsigned)v40 - (unsigned)v47);
        int v50 = 0;
        TDK_CHECK_INDEX(unsigned, v50, 6, 0, v49);
        tdk_address v52 = v51 + (long long)v50 * (long long)4ULL;
        int v53 = 0;
        TDK_UPDATE_ATOMICALLY(v53, int, v52 + 0, (int)((unsigned)v53 + (unsigned)v48));
    }
    return;
failed:
    TDK_REPORT;
    return;
}

TDK_BEGIN_RUN
    const int v1 = count;
    const int v9 = *(int const *)(arguments + 96);
    const tdk_address v15 = *(tdk_address const *)(arguments + 64);
    const int v16 = *(int const *)(arguments + 80);
    const int v18 = *(int const *)(arguments + 120);
    const double v27 = *(double const *)(arguments + 0);
    const int v29 = *(int const *)(arguments + 160);
    const tdk_address v35 = *(tdk_address const *)(arguments + 128);
    const int v36 = *(int const *)(arguments + 144);
    const int v38 = *(int const *)(arguments + 184);
    const signed char v45 = *(signed char const *)(arguments + 16);
    const int v60 = *(int const *)(arguments + 224);
    const tdk_address v66 = *(tdk_address const *)(arguments + 192);
    const int v74 = *(int const *)(arguments + 56);
    const tdk_address v76 = *(tdk_address const *)(arguments + 24);
    const float v81 = *(float const *)(arguments + 8);
    const float v83 = *(float const *)(arguments + 12);
    TDK_FAULT_STATE;
     {
        int v4 = tid[1];
        int v8 = tid[0];
        int v3 = (int)((unsigned)v1 - (unsigned)1);
        int v5 = (int)((unsigned)v4 + (unsigned)v3);
        long long v6 = (long long)v4;
        long long v7 = (long long)v5;
        int v10 = v8 < 0 ? v8 + v9 : v8;
        unsigned long long v11 = (unsigned long long)v10;
        unsigned long long v12 = (unsigned long long)v9;
        bool v13 = v11 < v12;
        TDK_ASSUME(v13);
        tdk_address v17 = v15 + (long long)v10 * v16;
        long long v19 = (long long)v18;
        unsigned long long v20 = (unsigned long long)v6;
        unsigned long long v21 = (unsigned long long)v19;
        bool v22 = v20 < v21;
        TDK_ASSUME(v22);
        unsigned long long v24 = (unsigned long long)v7;
        bool v25 = v24 < v21;
        TDK_ASSUME(v25);
        float v28 = (float)v27;
        int v30 = v8 < 0 ? v8 + v29 : v8;
        unsigned long long v31 = (unsigned long long)v30;
        unsigned long long v32 = (unsigned long long)v29;
        bool v33 = v31 < v32;
        TDK_ASSUME(v33);
        tdk_address v37 = v35 + (long long)v30 * v36;
        long long v39 = (long long)v38;
        unsigned long long v40 = (unsigned long long)v39;
        bool v41 = v20 < v40;
        TDK_ASSUME(v41);
        bool v43 = v24 < v40;
        TDK_ASSUME(v43);
        int v46 = (int)v45;
        bool v48 = v46 == 0;
        bool v49 = !v48;
        TDK_ASSUME(v49);
        int v52 = v46 == -1 ? (int)(0 - (unsigned)12) : 12 / v46;
        int v53 = v46 == -1 ? 0 : 12 % v46;
        bool v54 = v53 < 0;
        bool v55 = 0 < v53;
        bool v56 = v46 < 0;
        bool v57 = v56 ? v55 : v54;
        int v58 = (int)v57;
        int v59 = (int)((unsigned)v52 - (unsigned)v58);
        int v61 = 0 < 0 ? 0 + v60 : 0;
        unsigned long long v62 = (unsigned long long)v61;
        unsigned long long v63 = (unsigned long long)v60;
        bool v64 = v62 < v63;
        TDK_ASSUME(v64);
        tdk_address v68 = v66 + (long long)v61 * (long long)4ULL;
        int v70 = 0;
        TDK_INDEPENDENT
        for (int v69 = 0; v69 < v1; v69++) {
            int v71 = v4 + v69;
            tdk_address v72 = v17 + (long long)v71 * (long long)4ULL;
            int v73 = TDK_AT(int, v72 + 0);
            int v75 = v73;
            TDK_CHECK_INDEX(unsigned, v75, 7, v73, v74);
            tdk_address v78 = v76 + (long long)v75 * (long long)8ULL;
            float v79 = TDK_AT(float, v78 + 0);
            float v80 = TDK_AT(float, v78 + 4);
            float v82 = TDK_FMAf(v79, v28, v81);
            float v84 = TDK_FMAf(v80, v28, v83);
            tdk_address v85 = v37 + (long long)v71 * (long long)8ULL;
            TDK_AT(float, v85 + 0) = v82;
            TDK_AT(float, v85 + 4) = v84;
            int v88 = (int)((unsigned)v70 + (unsigned)v59);
            int next_v70 = v88;
            v70 = next_v70;
        }
        bool v90 = v70 == 0;
        bool v91 = !v90;
        if (v91) {
            int v93 = 0;
            TDK_UPDATE_ATOMICALLY(v93, int, v68 + 0, (int)((unsigned)v93 + (unsigned)v70));
        }
    }
    return 1;
failed:
    TDK_REPORT;
    return 1;
}

#undef TDK_RANK
#undef tdk_threads
#undef tdk_run

static const td_exported_site tdx_0_0_sites[] = {
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_ZERO_DIVISOR, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "                            ^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
};

#define TDK_RANK 2
#define tdk_threads tdx_0_1_threads
#define tdk_run tdx_0_1_run
TDK_BEGIN_THREADS
    const int v2 = *(int const *)(arguments + 96);
    const tdk_address v4 = *(tdk_address const *)(arguments + 64);
    const long long v5 = *(long long const *)(arguments + 80);
    const int v8 = *(int const *)(arguments + 120);
    const long long v10 = *(long long const *)(arguments + 104);
    const int v13 = *(int const *)(arguments + 56);
    const tdk_address v15 = *(tdk_address const *)(arguments + 24);
    const long long v16 = *(long long const *)(arguments + 40);
    const double v20 = *(double const *)(arguments + 0);
    const float v22 = *(float const *)(arguments + 8);
    const float v24 = *(float const *)(arguments + 12);
    const int v26 = *(int const *)(arguments + 160);
    const tdk_address v28 = *(tdk_address const *)(arguments + 128);
    const long long v29 = *(long long const *)(arguments + 144);
    const int v31 = *(int const *)(arguments + 184);
    const long long v33 = *(long long const *)(arguments + 168);
    const signed char v37 = *(signed char const *)(arguments + 16);
    const int v50 = *(int const *)(arguments + 224);
    const tdk_address v52 = *(tdk_address const *)(arguments + 192);
    const long long v53 = *(long long const *)(arguments + 208);
    TDK_FAULT_STATE;
    TDK_FOR_EACH_THREAD {
        int v1 = tid[0];
        int v7 = tid[1];
        int v3 = v1;
        TDK_CHECK(v1 < v2, 0, v1, v2);
        tdk_address v6 = v4 + (long long)v3 * v5;
        int v9 = v7;
        TDK_CHECK(v7 < v8, 1, v7, v8);
        tdk_address v11 = v6 + (long long)v9 * v10;
        int v12 = TDK_AT(int, v11 + 0);
        int v14 = v12;
        TDK_CHECK_INDEX(unsigned, v14, 2, v12, v13);
        tdk_address v17 = v15 + (long long)v14 * v16;
        float v18 = TDK_AT(float, v17 + 0);
        float v19 = TDK_AT(float, v17 + 4);
        float v21 = (float)v20;
        float v23 = TDK_FMAf(v18, v21, v22);
        float v25 = TDK_FMAf(v19, v21, v24);
        int v27 = v1;
        TDK_CHECK(v1 < v26, 3, v1, v26);
        tdk_address v30 = v28 + (long long)v27 * v29;
        int v32 = v7;
        TDK_CHECK(v7 < v31, 4, v7, v31);
        tdk_address v34 = v30 + (long long)v32 * v33;
        TDK_AT(float, v34 + 0) = v23;
        TDK_AT(float, v34 + 4) = v25;
        int v38 = (int)v37;
        int v39 = v38;
        TDK_CHECK(v38, 5, 0, 0);
        int v41 = v39 == -1 ? (int)(0 - (unsigned)12) : 12 / v39;
        int v42 = v39 == -1 ? 0 : 12 % v39;
        bool v44 = v42 < 0;
        bool v45 = 0 < v42;
        bool v46 = v38 < 0;
        bool v47 = v46 ? v45 : v44;
        int v48 = (int)v47;
        int v49 = (int)((unsigned)v41 - (unsigned)v48);
        int v51 = 0;
        TDK_CHECK_INDEX(unsigned, v51, 6, 0, v50);
        tdk_address v54 = v52 + (long long)v51 * v53;
        int v55 = 0;
        TDK_UPDATE_ATOMICALLY(v55, int, v54 + 0, (int)((unsigned)v55 + (unsigned)v49));
    }
    return;
failed:
    TDK_REPORT;
    return;
}

TDK_BEGIN_RUN
    const int v1 = count;
    const int v9 = *(int const *)(arguments + 96);
    const tdk_address v15 = *(tdk_address const *)(arguments + 64);
    const long long v16 = *(long long const *)(arguments + 80);
    const int v18 = *(int const *)(arguments + 120);
    const double v27 = *(double const *)(arguments + 0);
    const int v29 = *(int const *)(arguments + 160);
    const tdk_address v35 = *(tdk_address const *)(arguments + 128);
    const long long v36 = *(long long const *)(arguments + 144);
    const int v38 = *(int const *)(arguments + 184);
    const signed char v45 = *(signed char const *)(arguments + 16);
    const int v60 = *(int const *)(arguments + 224);
    const tdk_address v66 = *(tdk_address const *)(arguments + 192);
    const long long v67 = *(long long const *)(arguments + 208);
    const long long v71 = *(long long const *)(arguments + 104);
    const int v74 = *(int const *)(arguments + 56);
    const tdk_address v76 = *(tdk_address const *)(arguments + 24);
    const long long v77 = *(long long const *)(arguments + 40);
    const float v81 = *(float const *)(arguments + 8);
    const float v83 = *(float const *)(arguments + 12);
    const long long v85 = *(long long const *)(arguments + 168);
    TDK_FAULT_STATE;
     {
        int v4 = tid[1];
        int v8 = tid[0];
        int v3 = (int)((unsigned)v1 - (unsigned)1);
        int v5 = (int)((unsigned)v4 + (unsigned)v3);
        long long v6 = (long long)v4;
        long long v7 = (long long)v5;
        int v10 = v8 < 0 ? v8 + v9 : v8;
        unsigned long long v11 = (unsigned long long)v10;
        unsigned long long v12 = (unsigned long long)v9;
        bool v13 = v11 < v12;
        TDK_ASSUME(v13);
        tdk_address v17 = v15 + (long long)v10 * v16;
        long long v19 = (long long)v18;
        unsigned long long v20 = (unsigned long long)v6;
        unsigned long long v21 = (unsigned long long)v19;
        bool v22 = v20 < v21;
        TDK_ASSUME(v22);
        unsigned long long v24 = (unsigned long long)v7;
        bool v25 = v24 < v21;
        TDK_ASSUME(v25);
        float v28 = (float)v27;
        int v30 = v8 < 0 ? v8 + v29 : v8;
        unsigned long long v31 = (unsigned long long)v30;
        unsigned long long v32 = (unsigned long long)v29;
        bool v33 = v31 < v32;
        TDK_ASSUME(v33);
        tdk_address v37 = v35 + (long long)v30 * v36;
        long long v39 = (long long)v38;
        unsigned long long v40 = (unsigned long long)v39;
        bool v41 = v20 < v40;
        TDK_ASSUME(v41);
        bool v43 = v24 < v40;
        TDK_ASSUME(v43);
        int v46 = (int)v45;
        bool v48 = v46 == 0;
        bool v49 = !v48;
        TDK_ASSUME(v49);
        int v52 = v46 == -1 ? (int)(0 - (unsigned)12) : 12 / v46;
        int v53 = v46 == -1 ? 0 : 12 % v46;
        bool v54 = v53 < 0;
        bool v55 = 0 < v53;
        bool v56 = v46 < 0;
        bool v57 = v56 ? v55 : v54;
        int v58 = (int)v57;
        int v59 = (int)((unsigned)v52 - (unsigned)v58);
        int v61 = 0 < 0 ? 0 + v60 : 0;
        unsigned long long v62 = (unsigned long long)v61;
        unsigned long long v63 = (unsigned long long)v60;
        bool v64 = v62 < v63;
        TDK_ASSUME(v64);
        tdk_address v68 = v66 + (long long)v61 * v67;
        for (int v69 = 0; v69 < v1; v69++) {
            int v70 = v4 + v69;
            tdk_address v72 = v17 + (long long)v70 * v71;
            int v73 = TDK_AT(int, v72 + 0);
            int v75 = v73;
            TDK_CHECK_INDEX(unsigned, v75, 7, v73, v74);
            tdk_address v78 = v76 + (long long)v75 * v77;
            float v79 = TDK_AT(float, v78 + 0);
            float v80 = TDK_AT(float, v78 + 4);
            float v82 = TDK_FMAf(v79, v28, v81);
            float v84 = TDK_FMAf(v80, v28, v83);
            tdk_address v86 = v37 + (long long)v70 * v85;
            TDK_AT(float, v86 + 0) = v82;
            TDK_AT(float, v86 + 4) = v84;
            int v89 = 0;
            TDK_UPDATE_ATOMICALLY(v89, int, v68 + 0, (int)((unsigned)v89 + (unsigned)v59));
        }
    }
    return 1;
failed:
    TDK_REPORT;
    return 1;
}

#undef TDK_RANK
#undef tdk_threads
#undef tdk_run

static const td_exported_site tdx_0_1_sites[] = {
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_ZERO_DIVISOR, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "                            ^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
};

#define TDX_CUDA_PRELUDE_0 \
    "#ifndef TDI_KERNEL_ABI_H\n" \
    "#define TDI_KERNEL_ABI_H\n" \
    "typedef struct tdk_axis {\n" \
    "    long long stride; /* bytes */\n" \
    "    long long grad_stride;\n" \
    "    int extent;\n" \
    "} tdk_axis;\n" \
    "typedef struct tdk_array {\n" \
    "    char *data;\n" \
    "    char *grad; /* or NULL */\n" \
    "    tdk_axis axes[4];\n" \
    "} tdk_array;\n" \
    "typedef struct tdk_fault {\n" \
    "    int is_claimed;     /* set by compare-and-swap, before the rest */\n" \
    "    int site;           /* an index into the translation's sites */\n" \
    "    const void *origin; /* copied from the launch */\n" \
    "    long long index;\n" \
    "    long long extent;\n" \
    "} tdk_fault;\n" \
    "enum {\n" \
    "    TDK_CHUNK_WORDS = 16,\n" \
    "    TDK_FIRST_CHUNK = 2,\n" \
    "};\n" \
    "typedef struct tdk_divider {\n" \
    "    unsigned multiplier;\n" \
    "    unsigned shift;\n" \
    "} tdk_divider;\n" \
    "enum {\n" \
    "    TDK_MAX_OBJECTS = 1 << 16,\n" \
    "    TDK_OBJECT_KINDS = 1 << 8,\n" \
    "};\n" \
    "typedef struct tdk_object {\n" \
    "    char descriptor[248];\n" \
    "    unsigned long long id; /* 0 in a free slot */\n" \
    "} tdk_object;\n" \
    "typedef struct tdk_launch {\n" \
    "    int extents[4];          /* the first `rank` count */\n" \
    "    tdk_divider dividers[4]; /* CUDA only, and not for a huge launch */\n" \
    "    unsigned turns;\n" \
    "    unsigned turn_stride;\n" \
    "    tdk_divider turn_divider;\n" \
    "    long long threads; /* the product of the extents */\n" \
    "    tdk_fault *fault;\n" \
    "    const void *origin;\n" \
    "    const tdk_object *objects; /* if the kernel uses ids */\n" \
    "    unsigned *log;             /* logged_words * threads words */\n" \
    "    unsigned *chunks;          /* if the kernel logs in loops */\n" \
    "    long long spare_chunks;    /* how many follow the threads' first ones */\n" \
    "    int is_parallel;           /* C only: whether other threads run the launch too */\n" \
    "} tdk_launch;\n" \
    "typedef void (*tdk_threads_fn)(const tdk_launch *launch, long long first, long long count);\n" \
    "typedef int (*tdk_run_fn)(const tdk_launch *launch, const int *first, int count);\n" \
    "#endif\n" \
    "#ifndef TDK_BITS\n" \
    "#define TDI_INLINE static __device__ __forceinline__\n" \
    "#define TDK_BITS(From, To, value) tdk_bits<To, From>(value)\n" \
    "#define TDK_FMAf fmaf\n" \
    "#define TDK_FMA fma\n" \
    "#define TDK_MIN fmin\n" \
    "#define TDK_MAX fmax\n" \
    "template <class To, class From>\n" \
    "TDI_INLINE To tdk_bits(From from)\n" \
    "{\n" \
    "    To to;\n" \
    "    memcpy(&to, &from, sizeof to);\n" \
    "    return to;\n" \
    "}\n" \
    "#endif\n" \
    "#define TDK_ALWAYS_INLINE TDI_INLINE\n" \
    "template <int size>\n" \
    "struct tdk_word_of {\n" \
    "    using type = unsigned;\n" \
    "};\n" \
    "template <>\n" \
    "struct tdk_word_of<8> {\n" \
    "    using type = unsigned long long;\n" \
    "};\n" \
    "#define TDK_ATOMIC_ON_BITS(name, function) \\\n" \
    "    template <class T> \\\n" \
    "    TDI_INLINE T name(T *address, T value) \\\n" \
    "    { \\\n" \
    "        using Word = typename tdk_word_of<sizeof(T)>::type; \\\n" \
    "        return tdk_bits<T>(function((Word *)address, tdk_bits<Word>(value))); \\\n" \
    "    }\n" \
    "TDK_ATOMIC_ON_BITS(tdk_atomic_add, atomicAdd)\n" \
    "TDK_ATOMIC_ON_BITS(tdk_atomic_and, atomicAnd)\n" \
    "TDK_ATOMIC_ON_BITS(tdk_atomic_or, atomicOr)\n" \
    "TDK_ATOMIC_ON_BITS(tdk_atomic_xor, atomicXor)\n" \
    "TDK_ATOMIC_ON_BITS(tdk_atomic_exch, atomicExch)\n" \
    "#define tdk_atomic_min atomicMin\n" \
    "#define tdk_atomic_max atomicMax\n" \
    "TDI_INLINE float tdk_atomic_add(float *address, float value)\n" \
    "{\n" \
    "    return atomicAdd(address, value);\n" \
    "}\n" \
    "TDI_INLINE double tdk_atomic_add(double *address, double value)\n" \
    "{\n" \
    "    return atomicAdd(address, value);\n" \
    "}\n" \
    "template <class T>\n" \
    "TDI_INLINE void tdk_add_for_warp(T *address, T value)\n" \
    "{\n" \
    "    const unsigned warp = 0xffffffffU;\n" \
    "    if (__activemask() == warp &&\n" \
    "        __all_sync(warp, (T *)__shfl_sync(warp, (unsigned long long)address, 0) == address)) {\n" \
    "        for (int distance = 16; distance > 0; distance /= 2) {\n" \
    "            value += __shfl_xor_sync(warp, value, distance);\n" \
    "        }\n" \
    "        if (threadIdx.x % 32 != 0) {\n" \
    "            return;\n" \
    "        }\n" \
    "    }\n" \
    "    atomicAdd(address, value);\n" \
    "}\n" \
    "template <class T>\n" \
    "TDI_INLINE bool tdk_swap(T *address, T *earlier, T wanted)\n" \
    "{\n" \
    "    using Word = typename tdk_word_of<sizeof(T)>::type;\n" \
    "    const int skipped = sizeof(T) < sizeof(Word) \? (unsigned long long)address % sizeof(Word) : 0;\n" \
    "    Word *word = (Word *)((char *)address - skipped);\n" \
    "    Word bits[2] = {0, 0};\n" \
    "    memcpy(&bits[0], earlier, sizeof(T));\n" \
    "    memcpy(&bits[1], &wanted, sizeof(T));\n" \
    "    const Word mask = ~(Word)0 >> 8 * (sizeof(Word) - sizeof(T)) << 8 * skipped;\n" \
    "    const Word others = sizeof(T) < sizeof(Word) \? *(volatile Word *)word & ~mask : 0;\n" \
    "    const Word expected = others | bits[0] << 8 * skipped;\n" \
    "    const Word found = atomicCAS(word, expected, others | bits[1] << 8 * skipped);\n" \
    "    const Word moved = found >> 8 * skipped;\n" \
    "    memcpy(earlier, &moved, sizeof(T));\n" \
    "    return found == expected;\n" \
    "}\n" \
    "#define TDK_UPDATE_ATOMICALLY(earlier, Type, address, next) \\\n" \
    "    for (earlier = *(volatile Type *)(address); \\\n" \
    "         !tdk_swap<Type>((Type *)(address), &earlier, next);) { \\\n" \
    "    }\n" \
    "#define tdk_count_up(counter) atomicAdd(counter, 1U)\n" \
    "#define tdk_claims(flag) (*(volatile int *)(flag) == 0 && atomicExch(flag, 1) == 0)\n" \
    "struct tdk_block {\n" \
    "    tdk_launch launch;\n" \
    "    long long arguments[TDK_ARGUMENT_WORDS];\n" \
    "};\n" \
    "TDI_INLINE unsigned tdk_divide(unsigned number, tdk_divider divider)\n" \
    "{\n" \
    "    return (unsigned long long)number * divider.multiplier >> divider.shift;\n" \
    "}\n" \
    "TDI_INLINE bool tdk_divide_indices(const tdk_launch *launch, unsigned thread, int *tid)\n" \
    "{\n" \
    "    for (int k = TDK_RANK - 1; k > 0; k--) {\n" \
    "        const unsigned quotient = tdk_divide(thread, launch->dividers[k]);\n" \
    "        tid[k] = thread - quotient * launch->extents[k];\n" \
    "        thread = quotient;\n" \
    "    }\n" \
    "    tid[0] = thread;\n" \
    "    return true;\n" \
    "}\n" \
    "TDI_INLINE char *tdk_step(char *address, int index, int stride)\n" \
    "{\n" \
    "#ifdef __CUDACC_RTC__\n" \
    "    asm(\"mad.wide.s32 %0, %1, %2, %0;\" : \"+l\"(address) : \"r\"(index), \"r\"(stride));\n" \
    "    return (char *)__cvta_global_to_generic((size_t)address);\n" \
    "#else\n" \
    "    return address + (long long)index * stride;\n" \
    "#endif\n" \
    "}\n" \
    "#define TDK_WRAP(Unsigned, index, extent) min((Unsigned)index, (Unsigned)index + (Unsigned)extent)\n" \
    "#define TDK_BEGIN_THREADS \\\n" \
    "    extern \"C\" __global__ void tdk_kernel(const __grid_constant__ tdk_block block) \\\n" \
    "    { \\\n" \
    "        const tdk_launch *const launch = &block.launch; \\\n" \
    "        const char *const arguments = (const char *)block.arguments; \\\n" \
    "        int tid[TDK_RANK];\n" \
    "#if TDK_IS_HUGE\n" \
    "#define TDK_FOR_EACH_THREAD \\\n" \
    "    const long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x; \\\n" \
    "    tdk_find_indices(launch, thread, TDK_RANK, tid); \\\n" \
    "    if (thread < launch->threads)\n" \
    "#elif TDK_IS_BRIEF\n" \
    "#define TDK_FOR_EACH_THREAD \\\n" \
    "    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x; \\\n" \
    "    const unsigned stride = launch->turn_stride; \\\n" \
    "    thread += tdk_divide(thread, launch->turn_divider) * stride * (launch->turns - 1); \\\n" \
    "    const unsigned end = min(thread + launch->turns * stride, (unsigned)launch->threads); \\\n" \
    "    _Pragma(\"unroll 1\") for (; thread < end && tdk_divide_indices(launch, thread, tid); \\\n" \
    "                             thread += stride)\n" \
    "#else\n" \
    "#define TDK_FOR_EACH_THREAD \\\n" \
    "    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x; \\\n" \
    "    if (thread < (unsigned)launch->threads && tdk_divide_indices(launch, thread, tid))\n" \
    "#endif\n" \
    "typedef char *tdk_address;\n" \
    "typedef unsigned short uint16_t;\n" \
    "typedef unsigned uint32_t;\n" \
    "#define TDK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)\n" \
    "#define TDK_FAULT_STATE \\\n" \
    "    int fault_site; \\\n" \
    "    long long fault_index, fault_extent\n" \
    "#define TDK_CHECK(condition, number, index, extent) \\\n" \
    "    if (TDK_UNLIKELY(!(condition))) { \\\n" \
    "        fault_site = number, fault_index = index, fault_extent = extent; \\\n" \
    "        goto failed; \\\n" \
    "    }\n" \
    "#define TDK_CHECK_INDEX(Unsigned, position, site, index, extent) \\\n" \
    "    if (TDK_UNLIKELY((Unsigned)position >= (Unsigned)extent)) { \\\n" \
    "        position = (Unsigned)position + (Unsigned)extent; \\\n" \
    "        TDK_CHECK((Unsigned)position < (Unsigned)extent, site, index, extent) \\\n" \
    "    }\n" \
    "#define TDK_REPORT \\\n" \
    "    if (tdk_claims(&launch->fault->is_claimed)) { \\\n" \
    "        launch->fault->site = fault_site; \\\n" \
    "        launch->fault->index = fault_index; \\\n" \
    "        launch->fault->extent = fault_extent; \\\n" \
    "        launch->fault->origin = launch->origin; \\\n" \
    "    }\n" \
    "#ifndef TDK_AT\n" \
    "#define TDK_AT(Type, address) *(Type *)(address)\n" \
    "#endif\n" \
    "#define TDK_UPDATE(earlier, Type, address, next) \\\n" \
    "    earlier = TDK_AT(Type, address); \\\n" \
    "    TDK_AT(Type, address) = (next)\n" \
    "TDI_INLINE void tdk_find_indices(const tdk_launch *launch, long long thread, int rank, int *tid)\n" \
    "{\n" \
    "    for (int k = rank - 1; k > 0; k--) {\n" \
    "        tid[k] = (int)(thread % launch->extents[k]);\n" \
    "        thread /= launch->extents[k];\n" \
    "    }\n" \
    "    tid[0] = (int)thread;\n" \
    "}\n" \
    "TDI_INLINE tdk_address tdk_find_object(const tdk_launch *launch, unsigned long long id, int kind)\n" \
    "{\n" \
    "    const tdk_object *object = &launch->objects[id % TDK_MAX_OBJECTS];\n" \
    "    const bool is_live = object->id == id && id / TDK_MAX_OBJECTS % TDK_OBJECT_KINDS == kind;\n" \
    "    return is_live \? (tdk_address)object->descriptor : 0;\n" \
    "}\n" \
    "TDI_INLINE long long tdk_gap(long long remaining, int spare)\n" \
    "{\n" \
    "    if (spare == 0 || remaining <= spare) {\n" \
    "        return spare == 0 \? remaining + 1 : 1;\n" \
    "    }\n" \
    "    float with = 1, without = 1;\n" \
    "    for (float t = 1; with * (spare + 1 + t) / t <= (float)remaining; t++) {\n" \
    "        with = with * (spare + 1 + t) / t;\n" \
    "        without = without * (spare + t) / t;\n" \
    "    }\n" \
    "    const long long latest = remaining + 1 - (long long)without;\n" \
    "    const long long gap = (long long)with < latest \? (long long)with : latest;\n" \
    "    return gap > 1 \? gap : 1;\n" \
    "}\n" \
    "TDI_INLINE long long tdk_claim(const tdk_launch *launch, long long word)\n" \
    "{\n" \
    "    if ((word + 1) % TDK_CHUNK_WORDS != 0) {\n" \
    "        return word;\n" \
    "    }\n" \
    "    const unsigned taken = tdk_count_up(launch->chunks);\n" \
    "    const long long chunk =\n" \
    "        taken < launch->spare_chunks \? TDK_FIRST_CHUNK + launch->threads + taken : 1;\n" \
    "    launch->chunks[word] = (unsigned)chunk;\n" \
    "    return chunk * TDK_CHUNK_WORDS;\n" \
    "}\n" \
    "TDI_INLINE long long tdk_follow(const tdk_launch *launch, long long word)\n" \
    "{\n" \
    "    return (word + 1) % TDK_CHUNK_WORDS != 0 \? word\n" \
    "                                             : (long long)launch->chunks[word] * TDK_CHUNK_WORDS;\n" \
    "}\n"

static const char tdx_0_2_cuda[] =
    "#define TDK_IS_BRIEF 1\n"
    "#define TDK_RANK 2\n"
    "#define TDK_IS_HUGE 0\n"
    "#define TDK_ARGUMENT_WORDS 29\n"
    TDX_CUDA_PRELUDE_0
    "TDK_BEGIN_THREADS\n"
    "    const int v2 = *(int const *)(arguments + 96);\n"
    "    const int v5 = *(int const *)(arguments + 120);\n"
    "    const int v7 = *(int const *)(arguments + 160);\n"
    "    const int v9 = *(int const *)(arguments + 184);\n"
    "    const int v12 = *(int const *)(arguments + 224);\n"
    "    const tdk_address v14 = *(tdk_address const *)(arguments + 64);\n"
    "    const int v15 = *(int const *)(arguments + 80);\n"
    "    const int v20 = *(int const *)(arguments + 56);\n"
    "    const tdk_address v22 = *(tdk_address const *)(arguments + 24);\n"
    "    const double v27 = *(double const *)(arguments + 0);\n"
    "    const float v29 = *(float const *)(arguments + 8);\n"
    "    const float v31 = *(float const *)(arguments + 12);\n"
    "    const tdk_address v33 = *(tdk_address const *)(arguments + 128);\n"
    "    const int v34 = *(int const *)(arguments + 144);\n"
    "    const signed char v39 = *(signed char const *)(arguments + 16);\n"
    "    const tdk_address v51 = *(tdk_address const *)(arguments + 192);\n"
    "    TDK_FAULT_STATE;\n"
    "    TDK_FOR_EACH_THREAD {\n"
    "        int v1 = tid[0];\n"
    "        int v4 = tid[1];\n"
    "        int v3 = v1;\n"
    "        int v6 = v4;\n"
    "        int v8 = v1;\n"
    "        int v10 = v4;\n"
    "        int v13 = TDK_WRAP(unsigned, 0, v12);\n"
    "        if (TDK_UNLIKELY(0 | ((unsigned)v3 >= (unsigned)v2) | ((unsigned)v6 >= (unsigned)v5) | ((unsigned)v8 >= (unsigned)v7) | ((unsigned)v10 >= (unsigned)v9) | ((unsigned)v13 >= (unsigned)v12))) {\n"
    "            TDK_CHECK(v1 < v2 && v1 >= -v2, 0, v1, v2);\n"
    "            TDK_CHECK(v4 < v5 && v4 >= -v5, 1, v4, v5);\n"
    "            TDK_CHECK(v1 < v7 && v1 >= -v7, 2, v1, v7);\n"
    "            TDK_CHECK(v4 < v9 && v4 >= -v9, 3, v4, v9);\n"
    "            TDK_CHECK(0, 4, 0, v12);\n"
    "        }\n"
    "        tdk_address v16 = tdk_step(v14, v3, v15);\n"
    "        tdk_address v18 = tdk_step(v16, v6, (long long)4ULL);\n"
    "        int v19 = __ldg((int *)(v18 + 0));\n"
    "        int v21 = TDK_WRAP(unsigned, v19, v20);\n"
    "        if (TDK_UNLIKELY(0 | ((unsigned)v21 >= (unsigned)v20))) {\n"
    "            TDK_CHECK(0, 5, v19, v20);\n"
    "        }\n"
    "        tdk_address v24 = tdk_step(v22, v21, (long long)8ULL);\n"
    "        float v25 = __ldg((float *)(v24 + 0));\n"
    "        float v26 = __ldg((float *)(v24 + 4));\n"
    "        float v28 = (float)v27;\n"
    "        float v30 = TDK_FMAf(v25, v28, v29);\n"
    "        float v32 = TDK_FMAf(v26, v28, v31);\n"
    "        tdk_address v35 = tdk_step(v33, v8, v34);\n"
    "        tdk_address v36 = tdk_step(v35, v10, (long long)8ULL);\n"
    "        *(float *)(v36 + 0) = v30;\n"
    "        *(float *)(v36 + 4) = v32;\n"
    "        int v40 = (int)v39;\n"
    "        int v41 = v40;\n"
    "        TDK_CHECK(v40, 6, 0, 0);\n"
    "        int v43 = v41 == -1 \? (int)(0 - (unsigned)12) : 12 / v41;\n"
    "        int v44 = v41 == -1 \? 0 : 12 % v41;\n"
    "        bool v45 = v44 < 0;\n"
    "        bool v46 = 0 < v44;\n"
    "        bool v47 = v40 < 0;\n"
    "        bool v48 = v47 \? v46 : v45;\n"
    "        int v49 = (int)v48;\n"
    "        int v50 = (int)((unsigned)v43 - (unsigned)v49);\n"
    "        tdk_address v52 = tdk_step(v51, v13, (long long)4ULL);\n"
    "        int v53 = tdk_atomic_add((int *)(v52 + 0), v50);\n"
    "    }\n"
    "    return;\n"
    "failed:\n"
    "    TDK_REPORT;\n"
    "    return;\n"
    "}\n"
    "\n";

static const td_exported_site tdx_0_2_sites[] = {
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
    {TD_ZERO_DIVISOR, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "                            ^^^^^^^^^^^^^^^^^^"},
};

static const char tdx_0_3_cuda[] =
    "#define TDK_IS_BRIEF 1\n"
    "#define TDK_RANK 2\n"
    "#define TDK_IS_HUGE 0\n"
    "#define TDK_ARGUMENT_WORDS 29\n"
    TDX_CUDA_PRELUDE_0
    "TDK_BEGIN_THREADS\n"
    "    const int v2 = *(int const *)(arguments + 96);\n"
    "    const int v5 = *(int const *)(arguments + 120);\n"
    "    const int v7 = *(int const *)(arguments + 160);\n"
    "    const int v9 = *(int const *)(arguments + 184);\n"
    "    const int v12 = *(int const *)(arguments + 224);\n"
    "    const tdk_address v14 = *(tdk_address const *)(arguments + 64);\n"
    "    const long long v15 = *(long long const *)(arguments + 80);\n"
    "    const long long v17 = *(long long const *)(arguments + 104);\n"
    "    const int v20 = *(int const *)(arguments + 56);\n"
    "    const tdk_address v22 = *(tdk_address const *)(arguments + 24);\n"
    "    const long long v23 = *(long long const *)(arguments + 40);\n"
    "    const double v27 = *(double const *)(arguments + 0);\n"
    "    const float v29 = *(float const *)(arguments + 8);\n"
    "    const float v31 = *(float const *)(arguments + 12);\n"
    "    const tdk_address v33 = *(tdk_address const *)(arguments + 128);\n"
    "    const long long v34 = *(long long const *)(arguments + 144);\n"
    "    const long long v36 = *(long long const *)(arguments + 168);\n"
    "    const signed char v40 = *(signed char const *)(arguments + 16);\n"
    "    const tdk_address v52 = *(tdk_address const *)(arguments + 192);\n"
    "    const long long v53 = *(long long const *)(arguments + 208);\n"
    "    TDK_FAULT_STATE;\n"
    "    TDK_FOR_EACH_THREAD {\n"
    "        int v1 = tid[0];\n"
    "        int v4 = tid[1];\n"
    "        int v3 = v1;\n"
    "        int v6 = v4;\n"
    "        int v8 = v1;\n"
    "        int v10 = v4;\n"
    "        int v13 = TDK_WRAP(unsigned, 0, v12);\n"
    "        if (TDK_UNLIKELY(0 | ((unsigned)v3 >= (unsigned)v2) | ((unsigned)v6 >= (unsigned)v5) | ((unsigned)v8 >= (unsigned)v7) | ((unsigned)v10 >= (unsigned)v9) | ((unsigned)v13 >= (unsigned)v12))) {\n"
    "            TDK_CHECK(v1 < v2 && v1 >= -v2, 0, v1, v2);\n"
    "            TDK_CHECK(v4 < v5 && v4 >= -v5, 1, v4, v5);\n"
    "            TDK_CHECK(v1 < v7 && v1 >= -v7, 2, v1, v7);\n"
    "            TDK_CHECK(v4 < v9 && v4 >= -v9, 3, v4, v9);\n"
    "            TDK_CHECK(0, 4, 0, v12);\n"
    "        }\n"
    "        tdk_address v16 = v14 + (long long)v3 * v15;\n"
    "        tdk_address v18 = v16 + (long long)v6 * v17;\n"
    "        int v19 = *(int *)(v18 + 0);\n"
    "        int v21 = TDK_WRAP(unsigned, v19, v20);\n"
    "        if (TDK_UNLIKELY(0 | ((unsigned)v21 >= (unsigned)v20))) {\n"
    "            TDK_CHECK(0, 5, v19, v20);\n"
    "        }\n"
    "        tdk_address v24 = v22 + (long long)v21 * v23;\n"
    "        float v25 = *(float *)(v24 + 0);\n"
    "        float v26 = *(float *)(v24 + 4);\n"
    "        float v28 = (float)v27;\n"
    "        float v30 = TDK_FMAf(v25, v28, v29);\n"
    "        float v32 = TDK_FMAf(v26, v28, v31);\n"
    "        tdk_address v35 = v33 + (long long)v8 * v34;\n"
    "        tdk_address v37 = v35 + (long long)v10 * v36;\n"
    "        *(float *)(v37 + 0) = v30;\n"
    "        *(float *)(v37 + 4) = v32;\n"
    "        int v41 = (int)v40;\n"
    "        int v42 = v41;\n"
    "        TDK_CHECK(v41, 6, 0, 0);\n"
    "        int v44 = v42 == -1 \? (int)(0 - (unsigned)12) : 12 / v42;\n"
    "        int v45 = v42 == -1 \? 0 : 12 % v42;\n"
    "        bool v46 = v45 < 0;\n"
    "        bool v47 = 0 < v45;\n"
    "        bool v48 = v41 < 0;\n"
    "        bool v49 = v48 \? v47 : v46;\n"
    "        int v50 = (int)v49;\n"
    "        int v51 = (int)((unsigned)v44 - (unsigned)v50);\n"
    "        tdk_address v54 = v52 + (long long)v13 * v53;\n"
    "        int v55 = tdk_atomic_add((int *)(v54 + 0), v51);\n"
    "    }\n"
    "    return;\n"
    "failed:\n"
    "    TDK_REPORT;\n"
    "    return;\n"
    "}\n"
    "\n";

static const td_exported_site tdx_0_3_sites[] = {
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
    {TD_ZERO_DIVISOR, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "                            ^^^^^^^^^^^^^^^^^^"},
};

static const char tdx_0_4_cuda[] =
    "#define TDK_IS_BRIEF 0\n"
    "#define TDK_RANK 2\n"
    "#define TDK_IS_HUGE 1\n"
    "#define TDK_ARGUMENT_WORDS 29\n"
    TDX_CUDA_PRELUDE_0
    "TDK_BEGIN_THREADS\n"
    "    const int v2 = *(int const *)(arguments + 96);\n"
    "    const int v5 = *(int const *)(arguments + 120);\n"
    "    const int v7 = *(int const *)(arguments + 160);\n"
    "    const int v9 = *(int const *)(arguments + 184);\n"
    "    const int v12 = *(int const *)(arguments + 224);\n"
    "    const tdk_address v14 = *(tdk_address const *)(arguments + 64);\n"
    "    const long long v15 = *(long long const *)(arguments + 80);\n"
    "    const long long v17 = *(long long const *)(arguments + 104);\n"
    "    const int v20 = *(int const *)(arguments + 56);\n"
    "    const tdk_address v22 = *(tdk_address const *)(arguments + 24);\n"
    "    const long long v23 = *(long long const *)(arguments + 40);\n"
    "    const double v27 = *(double const *)(arguments + 0);\n"
    "    const float v29 = *(float const *)(arguments + 8);\n"
    "    const float v31 = *(float const *)(arguments + 12);\n"
    "    const tdk_address v33 = *(tdk_address const *)(arguments + 128);\n"
    "    const long long v34 = *(long long const *)(arguments + 144);\n"
    "    const long long v36 = *(long long const *)(arguments + 168);\n"
    "    const signed char v40 = *(signed char const *)(arguments + 16);\n"
    "    const tdk_address v52 = *(tdk_address const *)(arguments + 192);\n"
    "    const long long v53 = *(long long const *)(arguments + 208);\n"
    "    TDK_FAULT_STATE;\n"
    "    TDK_FOR_EACH_THREAD {\n"
    "        int v1 = tid[0];\n"
    "        int v4 = tid[1];\n"
    "        int v3 = v1;\n"
    "        int v6 = v4;\n"
    "        int v8 = v1;\n"
    "        int v10 = v4;\n"
    "        int v13 = TDK_WRAP(unsigned, 0, v12);\n"
    "        if (TDK_UNLIKELY(0 | ((unsigned)v3 >= (unsigned)v2) | ((unsigned)v6 >= (unsigned)v5) | ((unsigned)v8 >= (unsigned)v7) | ((unsigned)v10 >= (unsigned)v9) | ((unsigned)v13 >= (unsigned)v12))) {\n"
    "            TDK_CHECK(v1 < v2 && v1 >= -v2, 0, v1, v2);\n"
    "            TDK_CHECK(v4 < v5 && v4 >= -v5, 1, v4, v5);\n"
    "            TDK_CHECK(v1 < v7 && v1 >= -v7, 2, v1, v7);\n"
    "            TDK_CHECK(v4 < v9 && v4 >= -v9, 3, v4, v9);\n"
    "            TDK_CHECK(0, 4, 0, v12);\n"
    "        }\n"
    "        tdk_address v16 = v14 + (long long)v3 * v15;\n"
    "        tdk_address v18 = v16 + (long long)v6 * v17;\n"
    "        int v19 = *(int *)(v18 + 0);\n"
    "        int v21 = TDK_WRAP(unsigned, v19, v20);\n"
    "        if (TDK_UNLIKELY(0 | ((unsigned)v21 >= (unsigned)v20))) {\n"
    "            TDK_CHECK(0, 5, v19, v20);\n"
    "        }\n"
    "        tdk_address v24 = v22 + (long long)v21 * v23;\n"
    "        float v25 = *(float *)(v24 + 0);\n"
    "        float v26 = *(float *)(v24 + 4);\n"
    "        float v28 = (float)v27;\n"
    "        float v30 = TDK_FMAf(v25, v28, v29);\n"
    "        float v32 = TDK_FMAf(v26, v28, v31);\n"
    "        tdk_address v35 = v33 + (long long)v8 * v34;\n"
    "        tdk_address v37 = v35 + (long long)v10 * v36;\n"
    "        *(float *)(v37 + 0) = v30;\n"
    "        *(float *)(v37 + 4) = v32;\n"
    "        int v41 = (int)v40;\n"
    "        int v42 = v41;\n"
    "        TDK_CHECK(v41, 6, 0, 0);\n"
    "        int v44 = v42 == -1 \? (int)(0 - (unsigned)12) : 12 / v42;\n"
    "        int v45 = v42 == -1 \? 0 : 12 % v42;\n"
    "        bool v46 = v45 < 0;\n"
    "        bool v47 = 0 < v45;\n"
    "        bool v48 = v41 < 0;\n"
    "        bool v49 = v48 \? v47 : v46;\n"
    "        int v50 = (int)v49;\n"
    "        int v51 = (int)((unsigned)v44 - (unsigned)v50);\n"
    "        tdk_address v54 = v52 + (long long)v13 * v53;\n"
    "        int v55 = tdk_atomic_add((int *)(v54 + 0), v51);\n"
    "    }\n"
    "    return;\n"
    "failed:\n"
    "    TDK_REPORT;\n"
    "    return;\n"
    "}\n"
    "\n";

static const td_exported_site tdx_0_4_sites[] = {
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                      ^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "    ^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^"},
    {TD_BAD_INDEX, "  File \"sample.py\", line 17, in gather\n" "    out[i, j] = table[index[i, j]] * float(scale) + shift\n" "                ^^^^^^^^^^^^^^^^^^"},
    {TD_ZERO_DIVISOR, "  File \"sample.py\", line 18, in gather\n" "    td.atomic_add(total, 0, 12 // int(divisor))\n" "                            ^^^^^^^^^^^^^^^^^^"},
};

static const td_exported_code tdx_0_codes[] = {
    {.threads = (void (*)(void))tdx_0_0_threads, .run = (void (*)(void))tdx_0_0_run, .is_brief = 1, .cost = 31, .sites = tdx_0_0_sites, .site_count = 8},
    {.threads = (void (*)(void))tdx_0_1_threads, .run = (void (*)(void))tdx_0_1_run, .takes_any_arrays = 1, .is_brief = 1, .cost = 31, .shared_atomics = 1, .sites = tdx_0_1_sites, .site_count = 8},
    {.cuda = tdx_0_2_cuda, .is_brief = 1, .cost = 31, .shared_atomics = 1, .sites = tdx_0_2_sites, .site_count = 7},
    {.cuda = tdx_0_3_cuda, .takes_any_arrays = 1, .is_brief = 1, .cost = 31, .shared_atomics = 1, .sites = tdx_0_3_sites, .site_count = 7},
    {.cuda = tdx_0_4_cuda, .takes_any_arrays = 1, .is_huge = 1, .cost = 31, .shared_atomics = 1, .sites = tdx_0_4_sites, .site_count = 7},
};

static const td_exported_parameter tdx_0_parameters[] = {
    {"scale", TD_F64, 0, 0, {1, 1}, 0, 0},
    {"shift", TD_F32, 0, 1, {2, 1}, 0, 0},
    {"divisor", TD_I8, 0, 0, {1, 1}, 0, 0},
    {"table", TD_F32, 1, 1, {2, 1}, 1, 0},
    {"index", TD_I32, 2, 0, {1, 1}, 1, 0},
    {"out", TD_F32, 2, 1, {2, 1}, 0, 1},
    {"total", TD_I32, 1, 0, {1, 1}, 1, 1},
};

td_status gather_launch(
    td_stream * /* or NULL */,
    int64_t /* extent 0 */,
    int64_t /* extent 1 */,
    double /* scale: float64 */,
    const float [2] /* shift: vec2f */,
    int8_t /* divisor: int8 */,
    const td_array * /* table: array[vec2f] */,
    const td_array * /* index: array2d[int32] */,
    td_array * /* out: array2d[vec2f] */,
    td_array * /* total: array[int32] */);

td_status gather_launch(
    td_stream *stream,
    int64_t n0,
    int64_t n1,
    double p0,
    const float p1[2],
    int8_t p2,
    const td_array *p3,
    const td_array *p4,
    td_array *p5,
    td_array *p6)
{
    static void *state;
    static const td_exported_kernel kernel = {
        1, "gather", 2, 0,
        tdx_0_parameters, 7, tdx_0_codes, 5, &state};
    const int64_t extents[] = {n0, n1};
    const void *const arguments[] = {&p0, p1, &p2, p3, p4, p5, p6};
    return td_exported_launch(&kernel, stream, extents, arguments);
}
