/* Converting a number to the type that a kernel declares. */
#include "raw/arguments.h"

#include <inttypes.h>
#include <math.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut to their first bytes");

__extension__ typedef __int128 wide;

typedef struct number {
    bool is_integer;
    wide integer;
    double real;
    double imaginary;
} number;

static bool is_signed(td_dtype dtype)
{
    return dtype == TD_I8 || dtype == TD_I16 || dtype == TD_I32 || dtype == TD_I64;
}

/* The 16-bit formats differ only in how they share 15 bits between the exponent and the fraction.
 */
static int fraction_bits(td_dtype dtype)
{
    return dtype == TD_F16 ? 10 : 7;
}

static double widen(td_dtype dtype, unsigned bits)
{
    const int width = fraction_bits(dtype);
    const int top = 0x7fff >> width;
    const int exponent = (int)(bits >> width) & top;
    const unsigned fraction = bits & ((1U << width) - 1);
    double size = fraction == 0 ? INFINITY : NAN;
    if (exponent < top) {
        size = ldexp(exponent > 0 ? fraction + (1U << width) : fraction,
                     (exponent > 0 ? exponent : 1) - top / 2 - width);
    }
    return bits & 0x8000 ? -size : size;
}

/* Rounds to nearest, ties to even. */
static uint16_t narrow(td_dtype dtype, double value)
{
    const int width = fraction_bits(dtype);
    const int top = 0x7fff >> width;
    const int lowest = 1 - top / 2;
    long bits = isnan(value) ? 0x7fff : (long)top << width;
    if (isfinite(value)) {
        const int exponent = value != 0 && ilogb(value) > lowest ? ilogb(value) : lowest;
        const long rounded =
            ((long)(exponent - lowest) << width) + lrint(ldexp(fabs(value), width - exponent));
        bits = rounded < bits ? rounded : bits;
    }
    return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

static double load_real(td_dtype dtype, const void *data)
{
    union {
        uint16_t half;
        float single;
        double full;
    } value = {0};
    memcpy(&value, data, (size_t)td_dtype_size(dtype));
    return dtype == TD_F64 ? value.full : dtype == TD_F32 ? value.single : widen(dtype, value.half);
}

static number of_integer(wide integer)
{
    return (number){.is_integer = true, .integer = integer, .real = (double)integer};
}

static number read_number(const td_argument *argument)
{
    if (argument->kind == TD_ARGUMENT_REAL) {
        return (number){.real = argument->real};
    }
    if (argument->kind != TD_ARGUMENT_TYPED) {
        return of_integer(argument->kind == TD_ARGUMENT_INTEGER ? (wide)argument->integer
                                                                : (wide)argument->unsigned_integer);
    }
    if (tdi_is_integer(argument->dtype)) {
        uint64_t bits = 0;
        memcpy(&bits, argument->data, (size_t)argument->size);
        const wide span = (wide)1 << (8 * argument->size);
        return of_integer(is_signed(argument->dtype) && bits >= span / 2 ? bits - span : bits);
    }
    const td_dtype part = tdi_part_of(argument->dtype);
    const char *second = (const char *)argument->data + td_dtype_size(part);
    return (number){.real = load_real(part, argument->data),
                    .imaginary = part != argument->dtype ? load_real(part, second) : 0};
}

static td_status store_real(td_dtype dtype, double value, void *out)
{
    if (dtype == TD_F64) {
        memcpy(out, &value, sizeof value);
    } else if (dtype == TD_F32) {
        const float single = (float)value;
        memcpy(out, &single, sizeof single);
    } else {
        const uint16_t half = narrow(dtype, value);
        memcpy(out, &half, sizeof half);
    }
    if (isfinite(value) && !isfinite(load_real(dtype, out))) {
        return tdi_fail(TD_INVALID, "must be in the range of %s, got %g", td_dtype_name(dtype),
                        value);
    }
    return TD_OK;
}

static td_status store_integer(td_dtype dtype, number value, void *out)
{
    if (!value.is_integer) {
        if (value.real != floor(value.real)) {
            return tdi_fail(TD_WRONG_TYPE, "must be a whole number, got %g", value.real);
        }
        value.integer = (wide)fmax(-0x1p65, fmin(value.real, 0x1p65));
    }
    const wide span = dtype == TD_BOOL ? 2 : (wide)1 << (8 * td_dtype_size(dtype));
    const wide lowest = is_signed(dtype) ? -span / 2 : 0;
    if (value.integer < lowest || value.integer >= lowest + span) {
        return tdi_fail(TD_INVALID, "must be from %" PRId64 " to %" PRIu64 ", got %.20g",
                        (int64_t)lowest, (uint64_t)(lowest + span - 1), value.real);
    }
    memcpy(out, &value.integer, (size_t)td_dtype_size(dtype));
    return TD_OK;
}

/* Programs give int32 for unsigned, and the reverse, and mean the bits. */
static bool keeps_bits(td_dtype dtype, const td_argument *argument)
{
    return argument->kind == TD_ARGUMENT_TYPED &&
           (argument->dtype == dtype ||
            (tdi_is_integer(argument->dtype) && tdi_is_integer(dtype) && dtype != TD_BOOL &&
             argument->size == td_dtype_size(dtype)));
}

td_status tdi_pack_number(td_dtype dtype, const td_argument *argument, void *out)
{
    if (keeps_bits(dtype, argument)) {
        memcpy(out, argument->data, (size_t)argument->size);
        return TD_OK;
    }
    const number value = read_number(argument);
    const td_dtype part = tdi_part_of(dtype);
    if (part != dtype) {
        TDI_TRY(store_real(part, value.imaginary, (char *)out + td_dtype_size(part)));
    } else if (value.imaginary != 0) {
        return tdi_fail(TD_WRONG_TYPE, "must be a real number, got %g%+gj", value.real,
                        value.imaginary);
    }
    return tdi_is_integer(dtype) ? store_integer(dtype, value, out)
                                 : store_real(part, value.real, out);
}
