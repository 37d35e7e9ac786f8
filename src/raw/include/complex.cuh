/* <pycuda-complex.hpp>: complex numbers after std::complex, under the names that kernels use. */
#pragma once

extern "C++" {
namespace pycuda {

template <class Real>
struct complex {
    typedef Real value_type;

    complex() = default;
    constexpr complex(Real x, Real y = 0) : real_part(x), imag_part(y) {}
    template <class Other>
    constexpr complex(const complex<Other> &z) : real_part(z.real()), imag_part(z.imag())
    {
    }

    constexpr Real real() const
    {
        return real_part;
    }
    constexpr Real imag() const
    {
        return imag_part;
    }
    void real(Real x)
    {
        real_part = x;
    }
    void imag(Real y)
    {
        imag_part = y;
    }

    /* As friends, these take any real number on either side. */
    friend complex operator+(complex a)
    {
        return a;
    }
    friend complex operator-(complex a)
    {
        return {-a.real(), -a.imag()};
    }
    friend complex operator+(complex a, complex b)
    {
        return {a.real() + b.real(), a.imag() + b.imag()};
    }
    friend complex operator-(complex a, complex b)
    {
        return {a.real() - b.real(), a.imag() - b.imag()};
    }
    friend complex operator*(complex a, Real b)
    {
        return {a.real() * b, a.imag() * b};
    }
    friend complex operator*(Real a, complex b)
    {
        return b * a;
    }
    friend complex operator/(complex a, Real b)
    {
        return {a.real() / b, a.imag() / b};
    }
    friend complex operator*(complex a, complex b)
    {
        return {a.real() * b.real() - a.imag() * b.imag(),
                a.real() * b.imag() + a.imag() * b.real()};
    }
    /* Scaled, so that squaring the divisor cannot overflow. */
    friend complex operator/(complex a, complex b)
    {
        const Real scale = ::fmax(::fabs(b.real()), ::fabs(b.imag()));
        if (scale == 0) {
            return a / scale;
        }
        const Real x = b.real() / scale, y = b.imag() / scale;
        return a * complex(x, -y) / (b.real() * x + b.imag() * y);
    }
    friend bool operator==(complex a, complex b)
    {
        return a.real() == b.real() && a.imag() == b.imag();
    }
    friend bool operator!=(complex a, complex b)
    {
        return !(a == b);
    }

    complex &operator+=(complex z)
    {
        return *this = *this + z;
    }
    complex &operator-=(complex z)
    {
        return *this = *this - z;
    }
    complex &operator*=(complex z)
    {
        return *this = *this * z;
    }
    complex &operator/=(complex z)
    {
        return *this = *this / z;
    }
    complex &operator*=(Real x)
    {
        return *this = *this * x;
    }
    complex &operator/=(Real x)
    {
        return *this = *this / x;
    }

private:
    Real real_part, imag_part;
};

#define TDI_OF_COMPLEX(Result, name)                                                               \
    template <class Real>                                                                          \
    inline Result name(const complex<Real> &z)

TDI_OF_COMPLEX(Real, real)
{
    return z.real();
}
TDI_OF_COMPLEX(Real, imag)
{
    return z.imag();
}
TDI_OF_COMPLEX(Real, abs)
{
    return ::hypot(z.real(), z.imag());
}
TDI_OF_COMPLEX(Real, arg)
{
    return ::atan2(z.imag(), z.real());
}
TDI_OF_COMPLEX(Real, norm)
{
    return z.real() * z.real() + z.imag() * z.imag();
}
TDI_OF_COMPLEX(complex<Real>, conj)
{
    return {z.real(), -z.imag()};
}

template <class Real>
inline complex<Real> polar(Real radius, Real angle = 0)
{
    return {radius * ::cos(angle), radius * ::sin(angle)};
}

TDI_OF_COMPLEX(complex<Real>, exp)
{
    return polar<Real>(::exp(z.real()), z.imag());
}
TDI_OF_COMPLEX(complex<Real>, log)
{
    return {::log(abs(z)), arg(z)};
}
TDI_OF_COMPLEX(complex<Real>, log10)
{
    return log(z) * Real(M_LOG10E);
}
TDI_OF_COMPLEX(complex<Real>, sqrt)
{
    const Real larger = ::sqrt(abs(z) / 2 + ::fabs(z.real()) / 2);
    const Real smaller = larger == 0 ? 0 : ::fabs(z.imag()) / (2 * larger);
    const bool is_right = z.real() >= 0;
    return {is_right ? larger : smaller, ::copysign(is_right ? smaller : larger, z.imag())};
}
TDI_OF_COMPLEX(complex<Real>, sinh)
{
    return {::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())};
}
TDI_OF_COMPLEX(complex<Real>, cosh)
{
    return {::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())};
}
/* sinh / cosh would overflow. */
TDI_OF_COMPLEX(complex<Real>, tanh)
{
    const Real x = ::tanh(z.real()), y = ::tan(z.imag());
    return complex<Real>(x, y) / complex<Real>(1, x * y);
}
TDI_OF_COMPLEX(complex<Real>, sin)
{
    const complex<Real> turned = sinh(complex<Real>(-z.imag(), z.real()));
    return {turned.imag(), -turned.real()};
}
TDI_OF_COMPLEX(complex<Real>, cos)
{
    return cosh(complex<Real>(-z.imag(), z.real()));
}
TDI_OF_COMPLEX(complex<Real>, tan)
{
    const complex<Real> turned = tanh(complex<Real>(-z.imag(), z.real()));
    return {turned.imag(), -turned.real()};
}
#undef TDI_OF_COMPLEX

template <class Real>
inline complex<Real> pow(const complex<Real> &z, const complex<Real> &power)
{
    return z == Real(0) ? complex<Real>(power == Real(0)) : exp(power * log(z));
}

template <class Real>
inline complex<Real> pow(const complex<Real> &z, typename complex<Real>::value_type power)
{
    return polar<Real>(::pow(abs(z), power), arg(z) * power);
}

template <class Real>
inline complex<Real> pow(typename complex<Real>::value_type x, const complex<Real> &power)
{
    return pow(complex<Real>(x), power);
}

} // namespace pycuda
}
