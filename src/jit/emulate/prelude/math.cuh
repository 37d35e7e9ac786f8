/* <math.h> and <float.h>, with C++'s overloads and CUDA's additions. The C library does the work.
 */
#pragma once

#include "jit/emulate/prelude/libc.cuh"

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_inf())
#define HUGE_VALF (__builtin_inff())
#define FLT_MIN __FLT_MIN__
#define FLT_MAX __FLT_MAX__
#define FLT_EPSILON __FLT_EPSILON__
#define FLT_MANT_DIG __FLT_MANT_DIG__
#define DBL_MIN __DBL_MIN__
#define DBL_MAX __DBL_MAX__
#define DBL_EPSILON __DBL_EPSILON__
#define DBL_MANT_DIG __DBL_MANT_DIG__

/* The overload for float is a template, so that integers choose the one for double. */
namespace __tdi {
template <class T>
struct only_float {};
template <>
struct only_float<float> {
    using type = int;
};
} // namespace __tdi

#define TDI_IF_FLOAT(T) typename __tdi::only_float<T>::type = 0

/* One statement for each name: the translator drops those that a source does not mention. */
#define TDI_OVERLOAD(name, parameters, arguments)                                                  \
    template <class T, TDI_IF_FLOAT(T)>                                                            \
    inline auto name parameters                                                                    \
    {                                                                                              \
        return name##f arguments;                                                                  \
    }                                                                                              \
    namespace std {                                                                                \
    using ::name;                                                                                  \
    using ::name##f;                                                                               \
    }
#define TDI_TO(Single, Double, name)                                                               \
    extern "C" Single name##f(float) noexcept;                                                     \
    extern "C" Double name(double) noexcept;                                                       \
    TDI_OVERLOAD(name, (T x), (x))
#define TDI_UNARY(name) TDI_TO(float, double, name)
#define TDI_BINARY(name)                                                                           \
    extern "C" float name##f(float, float) noexcept;                                               \
    extern "C" double name(double, double) noexcept;                                               \
    TDI_OVERLOAD(name, (T x, T y), (x, y))
#define TDI_WITH(name, Single, Double)                                                             \
    extern "C" float name##f(float, Single) noexcept;                                              \
    extern "C" double name(double, Double) noexcept;                                               \
    TDI_OVERLOAD(name, (T x, Single y), (x, y))

TDI_UNARY(acos)
TDI_UNARY(acosh)
TDI_UNARY(asin)
TDI_UNARY(asinh)
TDI_UNARY(atan)
TDI_UNARY(atanh)
TDI_UNARY(cbrt)
TDI_UNARY(ceil)
TDI_UNARY(cos)
TDI_UNARY(cosh)
TDI_UNARY(erf)
TDI_UNARY(erfc)
TDI_UNARY(exp)
TDI_UNARY(exp10)
TDI_UNARY(exp2)
TDI_UNARY(expm1)
TDI_UNARY(fabs)
TDI_UNARY(floor)
TDI_UNARY(j0)
TDI_UNARY(j1)
TDI_UNARY(lgamma)
TDI_UNARY(log)
TDI_UNARY(log10)
TDI_UNARY(log1p)
TDI_UNARY(log2)
TDI_UNARY(logb)
TDI_UNARY(nearbyint)
TDI_UNARY(rint)
TDI_UNARY(round)
TDI_UNARY(sin)
TDI_UNARY(sinh)
TDI_UNARY(sqrt)
TDI_UNARY(tan)
TDI_UNARY(tanh)
TDI_UNARY(tgamma)
TDI_UNARY(trunc)
TDI_UNARY(y0)
TDI_UNARY(y1)
TDI_TO(int, int, ilogb)
TDI_TO(long, long, lrint)
TDI_TO(long, long, lround)
TDI_TO(long long, long long, llrint)
TDI_TO(long long, long long, llround)
TDI_BINARY(atan2)
TDI_BINARY(copysign)
TDI_BINARY(fdim)
TDI_BINARY(fmod)
TDI_BINARY(hypot)
TDI_BINARY(nextafter)
TDI_BINARY(pow)
TDI_BINARY(remainder)
TDI_WITH(frexp, int *, int *)
TDI_WITH(ldexp, int, int)
TDI_WITH(scalbn, int, int)
TDI_WITH(modf, float *, double *)

template <class T, TDI_IF_FLOAT(T)>
inline float pow(T x, int y)
{
    return powf(x, y);
}
extern "C" float fmaf(float, float, float) noexcept;
extern "C" double fma(double, double, double) noexcept;
TDI_OVERLOAD(fma, (T x, T y, T z), (x, y, z))
extern "C" float remquof(float, float, int *) noexcept;
extern "C" double remquo(double, double, int *) noexcept;
TDI_OVERLOAD(remquo, (T x, T y, int *quotient), (x, y, quotient))
extern "C" void sincosf(float, float *, float *) noexcept;
extern "C" void sincos(double, double *, double *) noexcept;
TDI_OVERLOAD(sincos, (T x, float *sine, float *cosine), (x, sine, cosine))
extern "C" float nanf(const char *) noexcept;
extern "C" double nan(const char *) noexcept;

/* Written out, because a call to the C library would keep a loop from being vectorised. */
inline float fminf(float x, float y)
{
    return x < y || y != y ? x : y;
}
inline float fmaxf(float x, float y)
{
    return x > y || y != y ? x : y;
}
inline double fmin(double x, double y)
{
    return x < y || y != y ? x : y;
}
inline double fmax(double x, double y)
{
    return x > y || y != y ? x : y;
}
TDI_OVERLOAD(fmin, (T x, T y), (x, y))
TDI_OVERLOAD(fmax, (T x, T y), (x, y))

/* Mixed arguments follow the usual arithmetic conversions. */
template <class A, class B, class T = decltype(+(true ? A() : B()))>
inline T min(A a, B b)
{
    return (T)a < (T)b || b != b ? (T)a : (T)b;
}
template <class A, class B, class T = decltype(+(true ? A() : B()))>
inline T max(A a, B b)
{
    return (T)a > (T)b || b != b ? (T)a : (T)b;
}
inline unsigned umin(unsigned a, unsigned b)
{
    return min(a, b);
}
inline unsigned umax(unsigned a, unsigned b)
{
    return max(a, b);
}
inline long long llmin(long long a, long long b)
{
    return min(a, b);
}
inline long long llmax(long long a, long long b)
{
    return max(a, b);
}
inline unsigned long long ullmin(unsigned long long a, unsigned long long b)
{
    return min(a, b);
}
inline unsigned long long ullmax(unsigned long long a, unsigned long long b)
{
    return max(a, b);
}

extern "C" int abs(int) noexcept;
extern "C" long labs(long) noexcept;
extern "C" long long llabs(long long) noexcept;
inline long abs(long x)
{
    return labs(x);
}
inline long long abs(long long x)
{
    return llabs(x);
}
inline float abs(float x)
{
    return fabsf(x);
}
inline double abs(double x)
{
    return fabs(x);
}
namespace std {
using ::abs;
using ::max;
using ::min;
} // namespace std

#define TDI_CLASSIFY(name)                                                                         \
    inline bool name(double x)                                                                     \
    {                                                                                              \
        return __builtin_##name(x);                                                                \
    }                                                                                              \
    template <class T, TDI_IF_FLOAT(T)>                                                            \
    inline bool name(T x)                                                                          \
    {                                                                                              \
        return __builtin_##name(x);                                                                \
    }                                                                                              \
    namespace std {                                                                                \
    using ::name;                                                                                  \
    }
TDI_CLASSIFY(isfinite)
TDI_CLASSIFY(isinf)
TDI_CLASSIFY(isnan)
TDI_CLASSIFY(signbit)

/* CUDA's additions. The float forms round the double's result. */
#define TDI_NARROWED(name)                                                                         \
    inline float name##f(float x)                                                                  \
    {                                                                                              \
        return name((double)x);                                                                    \
    }                                                                                              \
    TDI_OVERLOAD(name, (T x), (x))

inline double rsqrt(double x)
{
    return 1 / sqrt(x);
}
inline float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}
TDI_OVERLOAD(rsqrt, (T x), (x))

inline double rcbrt(double x)
{
    return 1 / cbrt(x);
}
TDI_NARROWED(rcbrt)

inline double normcdf(double x)
{
    return erfc(-x * M_SQRT1_2) / 2;
}
TDI_NARROWED(normcdf)

/* Reducing the argument first makes whole numbers exact. */
inline double sinpi(double x)
{
    const double turn = remainder(x, 2.0);
    return sin(M_PI * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
TDI_NARROWED(sinpi)

inline double cospi(double x)
{
    return sin(M_PI * (0.5 - fabs(remainder(x, 2.0))));
}
TDI_NARROWED(cospi)

/* Newton's method on log(erfc), which is concave, so that it converges from any start. */
inline double erfcinv(double x)
{
    if (!(x > 0 && x <= 1)) {
        return x == 0 ? HUGE_VAL : x > 1 ? -erfcinv(2 - x) : NAN;
    }
    double root = sqrt(-log(x)) * 0.99;
    for (int i = 0; i < 8; i++) {
        const double tail = erfc(root);
        root += log(tail / x) * tail / (M_2_SQRTPI * exp(-root * root));
    }
    return root;
}
TDI_NARROWED(erfcinv)

/* Near zero 1 - x loses digits, which a step on erf itself restores. */
inline double erfinv(double x)
{
    const double root = copysign(erfcinv(1 - fabs(x)), x);
    return fabs(x) < 0.5 ? root - (erf(root) - x) / (M_2_SQRTPI * exp(-root * root)) : root;
}
TDI_NARROWED(erfinv)

inline double normcdfinv(double x)
{
    return -M_SQRT2 * erfcinv(2 * x);
}
TDI_NARROWED(normcdfinv)

inline void sincospi(double x, double *sine, double *cosine)
{
    *sine = sinpi(x), *cosine = cospi(x);
}
inline void sincospif(float x, float *sine, float *cosine)
{
    *sine = sinpif(x), *cosine = cospif(x);
}
inline double rhypot(double x, double y)
{
    return 1 / hypot(x, y);
}
inline float rhypotf(float x, float y)
{
    return rhypot(x, y);
}
inline double norm3d(double x, double y, double z)
{
    return hypot(hypot(x, y), z);
}
inline float norm3df(float x, float y, float z)
{
    return norm3d(x, y, z);
}
inline double rnorm3d(double x, double y, double z)
{
    return 1 / norm3d(x, y, z);
}
inline float rnorm3df(float x, float y, float z)
{
    return rnorm3d(x, y, z);
}
inline double norm4d(double x, double y, double z, double w)
{
    return hypot(hypot(x, y), hypot(z, w));
}
inline float norm4df(float x, float y, float z, float w)
{
    return norm4d(x, y, z, w);
}
inline float fdividef(float x, float y)
{
    return x / y;
}

#undef TDI_NARROWED
#undef TDI_CLASSIFY
#undef TDI_WITH
#undef TDI_BINARY
#undef TDI_UNARY
#undef TDI_TO
#undef TDI_OVERLOAD
#undef TDI_IF_FLOAT
