/* Turning computed values into stored ones: integers round to even and saturate, and NaN gives 0.
 */
#ifndef TDI_IMAGE_PIXEL_SCALAR_H
#define TDI_IMAGE_PIXEL_SCALAR_H

#include "base/half.h"

/* For ranges within 16 bits. */
TDI_INLINE int32_t tdi_round_f32(float value, float low, float high)
{
    const float number = value == value ? value : 0.0F;
    const float raised = number > low ? number : low;
    /* A sum near 1.5 * 2^23 has no fraction bits, so adding it rounds; and it vectorises. */
    return (int32_t)(((raised < high ? raised : high) + 12582912.0F) - 12582912.0F);
}

/* For ranges within 32 bits. */
TDI_INLINE int32_t tdi_round_f64(double value, double low, double high)
{
    const double number = value == value ? value : 0.0;
    const double raised = number > low ? number : low;
    return (int32_t)(((raised < high ? raised : high) + 6755399441055744.0) - 6755399441055744.0);
}

#endif
