/* <limits>, for the arithmetic types. */
#pragma once

extern "C++" {
namespace std {

template <class Number>
struct numeric_limits;

#define TDI_LIMITS(Number, is_whole, least, lowest_value, most, step, infinite, not_a_number)      \
    template <>                                                                                    \
    struct numeric_limits<Number> {                                                                \
        static constexpr bool is_specialized = true;                                               \
        static constexpr bool is_integer = is_whole;                                               \
        static constexpr bool is_signed = (lowest_value) != 0;                                     \
        static constexpr bool has_infinity = !is_integer;                                          \
        static constexpr bool has_quiet_NaN = !is_integer;                                         \
        static constexpr Number min()                                                              \
        {                                                                                          \
            return least;                                                                          \
        }                                                                                          \
        static constexpr Number lowest()                                                           \
        {                                                                                          \
            return lowest_value;                                                                   \
        }                                                                                          \
        static constexpr Number max()                                                              \
        {                                                                                          \
            return most;                                                                           \
        }                                                                                          \
        static constexpr Number epsilon()                                                          \
        {                                                                                          \
            return step;                                                                           \
        }                                                                                          \
        static constexpr Number infinity()                                                         \
        {                                                                                          \
            return infinite;                                                                       \
        }                                                                                          \
        static constexpr Number quiet_NaN()                                                        \
        {                                                                                          \
            return not_a_number;                                                                   \
        }                                                                                          \
    };
#define TDI_INTEGER_LIMITS(Number, least, most)                                                    \
    TDI_LIMITS(Number, true, least, least, most, 0, 0, 0)

TDI_INTEGER_LIMITS(char, CHAR_MIN, CHAR_MAX)
TDI_INTEGER_LIMITS(signed char, SCHAR_MIN, SCHAR_MAX)
TDI_INTEGER_LIMITS(unsigned char, 0, UCHAR_MAX)
TDI_INTEGER_LIMITS(short, SHRT_MIN, SHRT_MAX)
TDI_INTEGER_LIMITS(unsigned short, 0, USHRT_MAX)
TDI_INTEGER_LIMITS(int, INT_MIN, INT_MAX)
TDI_INTEGER_LIMITS(unsigned, 0, UINT_MAX)
TDI_INTEGER_LIMITS(long, LONG_MIN, LONG_MAX)
TDI_INTEGER_LIMITS(unsigned long, 0, ULONG_MAX)
TDI_INTEGER_LIMITS(long long, LLONG_MIN, LLONG_MAX)
TDI_INTEGER_LIMITS(unsigned long long, 0, ULLONG_MAX)
TDI_LIMITS(float, false, FLT_MIN, -FLT_MAX, FLT_MAX, FLT_EPSILON, INFINITY, NAN)
TDI_LIMITS(double, false, DBL_MIN, -DBL_MAX, DBL_MAX, DBL_EPSILON, HUGE_VAL, NAN)
#undef TDI_INTEGER_LIMITS
#undef TDI_LIMITS

} // namespace std
}
