/* 2^x for the weights of a bilateral filter, by steps that every instruction set can repeat. */
#ifndef TDI_IMAGE_CPU_ROWS_EXP2_H
#define TDI_IMAGE_CPU_ROWS_EXP2_H

#include "image/pixel/scalar.h"

/* Lower powers are raised to this one. -127 gives exactly zero, but the powers just above it give
 * subnormal weights, which are slow on Intel processors. Bytes cannot tell 2^-64 from zero. */
#define TDI_EXP2_LOWEST(coarse) ((coarse) ? -64.0F : -127.0F)
/* Adding it rounds to an integer, which is left in the low bits of the sum. */
#define TDI_EXP2_ROUNDER 12582912.0F

/* Polynomials for 2^x on [-1/2, 1/2], highest power first. Their relative errors are 1.1e-4 and
 * 2e-7; a weight's error moves a mean by at most that share of the pixels' range. */
enum {
    TDI_EXP2_COARSE_TERMS = 4,
    TDI_EXP2_FINE_TERMS = 6
};
static const float tdi_exp2_coarse[TDI_EXP2_COARSE_TERMS] = {0.05500896F, 0.24221137F, 0.69328296F,
                                                             1.0F};
static const float tdi_exp2_fine[TDI_EXP2_FINE_TERMS] = {0.0013264742F, 0.009671518F, 0.055507336F,
                                                         0.24022242F,   0.693147F,    1.0F};

/* For powers that are not positive. NaN counts as the lowest. */
static inline float tdi_exp2(float power, bool coarse)
{
    const float *terms = coarse ? tdi_exp2_coarse : tdi_exp2_fine;
    const float raised = power > TDI_EXP2_LOWEST(coarse) ? power : TDI_EXP2_LOWEST(coarse);
    const float whole = raised + TDI_EXP2_ROUNDER;
    const float fraction = raised - (whole - TDI_EXP2_ROUNDER);
    float value = terms[0];
    for (int i = 1; i < (coarse ? TDI_EXP2_COARSE_TERMS : TDI_EXP2_FINE_TERMS); i++) {
        value = fmaf(value, fraction, terms[i]);
    }
    return tdi_bits_float(tdi_float_bits(value) + (tdi_float_bits(whole) << 23));
}

#endif
