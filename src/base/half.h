/* The bits of floats, and float16. */
#ifndef TDI_BASE_HALF_H
#define TDI_BASE_HALF_H

/* A generated kernel has this text pasted in, after definitions of its own. */
#ifndef TDI_INLINE
#include "base/portable.h"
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

/* Rounds to even; what is too large becomes infinite. */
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
        /* The last place of 0.5 is the spacing of subnormal halves. */
        return (uint16_t)(sign | (tdi_float_bits(fabsf(value) + 0.5F) - tdi_float_bits(0.5F)));
    }
    const uint32_t rounded = magnitude + 0xfffU + (magnitude >> 13 & 1U);
    return (uint16_t)(sign | (rounded - (112U << 23)) >> 13);
#endif
}

#endif
