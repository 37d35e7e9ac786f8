/* Choices with no branch, for emit/blends.c. clang, and gcc on Arm, choose so by themselves. */
#if defined __AVX__ && !defined __clang__
#define TDK_AVX(instruction, a, b)                                                                 \
    ({                                                                                             \
        __typeof__((a) + 0) tdk_r;                                                                 \
        __asm__(instruction " %2, %1, %0" : "=x"(tdk_r) : "x"(a), "x"(b));                         \
        tdk_r;                                                                                     \
    })
#define TDK_BLENDS(T, Bits, f, s)                                                                  \
    TDK_ALWAYS_INLINE T tdk_by_sign##f(T mask, T a, T b)                                           \
    {                                                                                              \
        __asm__("vblendvp" s " %3, %2, %1, %0" : "=x"(b) : "x"(b), "x"(a), "x"(mask));             \
        return b;                                                                                  \
    }                                                                                              \
    TDK_ALWAYS_INLINE T tdk_blend##f(bool condition, T a, T b)                                     \
    {                                                                                              \
        return tdk_by_sign##f(TDK_BITS(Bits, T, -(Bits)condition), a, b);                          \
    }                                                                                              \
    TDK_ALWAYS_INLINE T tdk_min##f(T a, T b)                                                       \
    {                                                                                              \
        return tdk_by_sign##f(TDK_AVX("vcmpunords" s, b, b), a, TDK_AVX("vmins" s, a, b));         \
    }                                                                                              \
    TDK_ALWAYS_INLINE T tdk_max##f(T a, T b)                                                       \
    {                                                                                              \
        return tdk_by_sign##f(TDK_AVX("vcmpunords" s, b, b), a, TDK_AVX("vmaxs" s, a, b));         \
    }                                                                                              \
    TDK_ALWAYS_INLINE T tdk_scale##f(T a, T b)                                                     \
    {                                                                                              \
        T mask = TDK_AVX("vcmpneqs" s, a, (T)0);                                                   \
        return TDK_AVX("vandp" s, mask, a * b);                                                    \
    }
#define TDK_SUFFIXf "s"
#define TDK_SUFFIX "d"
#define TDK_BLEND_IF(test, x, y, f, condition, a, b)                                               \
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
