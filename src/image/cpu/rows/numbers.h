/* Loops that turn each type of number into floating point and back, one element at a time. */
#ifndef TDI_IMAGE_CPU_ROWS_NUMBERS_H
#define TDI_IMAGE_CPU_ROWS_NUMBERS_H

#include "image/pixel/scalar.h"
#include "treadle/array.h"

/* X(dtype, C type, function that reads one, function that makes one from a float or double). */
#define TDI_NUMBERS(X)                                                                             \
    X(TD_U8, uint8_t, TDI_AS_IS, TDI_TO_U8)                                                        \
    X(TD_I8, int8_t, TDI_AS_IS, TDI_TO_I8)                                                         \
    X(TD_U16, uint16_t, TDI_AS_IS, TDI_TO_U16)                                                     \
    X(TD_I16, int16_t, TDI_AS_IS, TDI_TO_I16)                                                      \
    X(TD_I32, int32_t, TDI_AS_IS, TDI_TO_I32)                                                      \
    X(TD_F16, uint16_t, tdi_half_to_float, TDI_TO_F16)                                             \
    X(TD_F32, float, TDI_AS_IS, TDI_AS_IS)                                                         \
    X(TD_F64, double, TDI_AS_IS, TDI_AS_IS)

#define TDI_ROUND(value, low, high)                                                                \
    _Generic((value), float: tdi_round_f32, double: tdi_round_f64)(value, low, high)
#define TDI_AS_IS(value) (value)
#define TDI_TO_U8(value) TDI_ROUND(value, 0, UINT8_MAX)
#define TDI_TO_I8(value) TDI_ROUND(value, INT8_MIN, INT8_MAX)
#define TDI_TO_U16(value) TDI_ROUND(value, 0, UINT16_MAX)
#define TDI_TO_I16(value) TDI_ROUND(value, INT16_MIN, INT16_MAX)
#define TDI_TO_I32(value) tdi_round_f64(value, INT32_MIN, INT32_MAX)
#define TDI_TO_F16(value) tdi_float_to_half((float)(value))

/* Cases of a switch on the dtype, in a function with `out`, `in` and `count`. */
#define TDI_LOAD_CASE(dtype, type, read, make)                                                     \
    case dtype:                                                                                    \
        for (int64_t i = 0; i < count; i++) {                                                      \
            out[i] = (__typeof__(*out))read(((const type *)in)[i]);                                \
        }                                                                                          \
        break;
#define TDI_STORE_CASE(dtype, type, read, make)                                                    \
    case dtype:                                                                                    \
        for (int64_t i = 0; i < count; i++) {                                                      \
            ((type *)out)[i] = (type)make(in[i]);                                                  \
        }                                                                                          \
        break;

#endif
