// NumPy's ufuncs under their own names. Operands arrive in the types of the ufunc's loop.
#pragma once

#include "numbers.cuh"

#define TD_IF_INTEGER(T) typename only_if<traits<T>::is_integer>::type = 0
#define TD_UNLESS_INTEGER(T) typename only_if<!traits<T>::is_integer>::type = 0

#define TD_UNARY(name, result)                                                                     \
    template <class T>                                                                             \
    __device__ T name(T a)                                                                         \
    {                                                                                              \
        return T(result);                                                                          \
    }

#define TD_BINARY(name, result)                                                                    \
    template <class T>                                                                             \
    __device__ T name(T a, T b)                                                                    \
    {                                                                                              \
        return T(result);                                                                          \
    }

#define TD_TEST(name, result)                                                                      \
    template <class A, class B>                                                                    \
    __device__ bool name(A a, B b)                                                                 \
    {                                                                                              \
        return result;                                                                             \
    }

namespace td {

// C would read the signed one of these pairs as unsigned.
inline __device__ bool less(long a, unsigned long b)
{
    return a < 0 || (unsigned long)a < b;
}

inline __device__ bool less(unsigned long a, long b)
{
    return b > 0 && a < (unsigned long)b;
}

inline __device__ bool equal(long a, unsigned long b)
{
    return a >= 0 && (unsigned long)a == b;
}

inline __device__ bool equal(unsigned long a, long b)
{
    return equal(b, a);
}

TD_TEST(less, a < b)
TD_TEST(equal, a == b)
TD_TEST(not_equal, !equal(a, b))
TD_TEST(greater, less(b, a))
TD_TEST(less_equal, less(a, b) | equal(a, b))
TD_TEST(greater_equal, less_equal(b, a))

TD_UNARY(positive, a)
TD_UNARY(conjugate, a)
TD_UNARY(negative, -Wrapping<T>(a))
TD_UNARY(absolute, less(a, T(0)) ? negative(a) : a == 0 ? T(0) : a)
TD_UNARY(invert, ~a)

inline __device__ bool invert(bool a)
{
    return !a;
}

TD_BINARY(add, Wrapping<T>(a) + Wrapping<T>(b))
TD_BINARY(subtract, Wrapping<T>(a) - Wrapping<T>(b))
TD_BINARY(multiply, Wrapping<T>(a) * Wrapping<T>(b))
TD_BINARY(divide, a / b)
TD_BINARY(maximum, (less(b, a) | not_equal(a, a)) ? a : b)
TD_BINARY(minimum, (less(a, b) | not_equal(a, a)) ? a : b)
TD_BINARY(bitwise_and, (a & b))
TD_BINARY(bitwise_or, a | b)
TD_BINARY(bitwise_xor, a ^ b)
TD_BINARY(left_shift, Wrapping<T>(b) < 8 * sizeof(T) ? Wrapping<T>(a) << b : 0)
TD_BINARY(right_shift, Wrapping<T>(b) < 8 * sizeof(T) ? a >> b : less(a, T(0)) ? T(-1) : T(0))

// Dividing the most negative integer by -1 traps on a CPU, as dividing by zero does.
template <class T>
__device__ bool is_minus_one(T a)
{
    return less(a, T(0)) && a == T(-1);
}

template <class T>
__device__ bool signs_differ(T rest, T divisor)
{
    return rest != 0 && less(rest, T(0)) != less(divisor, T(0));
}

template <class T, TD_IF_INTEGER(T)>
__device__ T floor_divide(T a, T b)
{
    return b == 0 ? T(0) : is_minus_one(b) ? negative(a) : T(a / b - signs_differ(T(a % b), b));
}

template <class T, TD_UNLESS_INTEGER(T)>
__device__ T floor_divide(T a, T b)
{
    const T rest = ::fmod(a, b);
    const T nearly_whole = (a - rest) / b - signs_differ(rest, b), whole = ::floor(nearly_whole);
    if (b == 0 || nearly_whole == 0) {
        return b == 0 ? a / b : ::copysign(T(0), a / b);
    }
    return nearly_whole - whole > T(0.5) ? whole + 1 : whole;
}

template <class T, TD_IF_INTEGER(T)>
__device__ T fmod(T a, T b)
{
    return b == 0 || is_minus_one(b) ? T(0) : T(a % b);
}

template <class T, TD_UNLESS_INTEGER(T)>
__device__ T fmod(T a, T b)
{
    return ::fmod(a, b);
}

template <class T>
__device__ T remainder(T a, T b)
{
    const T rest = td::fmod(a, b);
    return signs_differ(rest, b) ? T(rest + b) : rest == 0 && less(b, T(0)) ? T(-0.0) : rest + T(0);
}

// A negative exponent gives the true power, rounded toward zero.
template <class T, TD_IF_INTEGER(T)>
__device__ T power(T base, T exponent)
{
    if (less(exponent, T(0)) && base != 1 && base != T(-1)) {
        return 0;
    }
    T result = 1;
    for (Wrapping<T> rest = exponent; rest > 0; rest >>= 1, base = multiply(base, base)) {
        result = rest & 1 ? multiply(result, base) : result;
    }
    return result;
}

template <class T, TD_UNLESS_INTEGER(T)>
__device__ T power(T base, T exponent)
{
    return exponent == 2 ? base * base : ::pow(base, exponent);
}

template <class T>
__device__ T where(bool condition, T a, T b)
{
    return condition ? a : b;
}

} // namespace td
