// Conversions and operations for complex numbers, which NumPy orders by real part first.
#pragma once

#include <pycuda-complex.hpp>

#include "numbers.cuh"

namespace td {

using pycuda::complex;

template <class T, class From>
struct conversion<complex<T>, From> {
    static __device__ complex<T> of(From x)
    {
        return complex<T>(T(x), T(0));
    }
};

template <class To, class T>
struct complex_conversion {
    static __device__ To of(complex<T> z)
    {
        return convert<To>(z.real());
    }
};

template <class T>
struct complex_conversion<bool, T> {
    static __device__ bool of(complex<T> z)
    {
        return z.real() != 0 || z.imag() != 0;
    }
};

template <class To, class T>
struct complex_conversion<complex<To>, T> {
    static __device__ complex<To> of(complex<T> z)
    {
        return complex<To>(To(z.real()), To(z.imag()));
    }
};

template <class To, class T>
__device__ To convert(complex<T> z)
{
    return complex_conversion<To, T>::of(z);
}

template <class T>
__device__ complex<T> power(complex<T> base, complex<T> exponent)
{
    const T real = exponent.real();
    if (exponent.imag() == 0 && ::fabs(real) < 100 && real == (int)real) {
        complex<T> result(1, 0);
        for (int rest = (int)::fabs(real); rest > 0; rest >>= 1, base = base * base) {
            result = rest & 1 ? result * base : result;
        }
        return real < 0 ? complex<T>(1, 0) / result : result;
    }
    if (!convert<bool>(base)) {
        return real > 0 ? complex<T>(0, 0) : complex<T>(::nanf(""), ::nanf(""));
    }
    return exp(exponent * log(base));
}

template <class T>
__device__ complex<T> conjugate(complex<T> z)
{
    return conj(z);
}

template <class T>
__device__ T absolute(complex<T> z)
{
    return abs(z);
}

template <class T>
__device__ bool less(complex<T> a, complex<T> b)
{
    return a.real() == b.real() ? a.imag() < b.imag()
                                : a.real() < b.real() && !isnan(a.imag()) && !isnan(b.imag());
}

} // namespace td
