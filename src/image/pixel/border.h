/* What filters read beyond an image's edge. */
#ifndef TDI_IMAGE_PIXEL_BORDER_H
#define TDI_IMAGE_PIXEL_BORDER_H

#include "base/portable.h"

/* The values of td_border, whose header NVRTC cannot read. */
enum {
    TDI_BORDER_CONSTANT,
    TDI_BORDER_REPLICATE,
    TDI_BORDER_REFLECT,
    TDI_BORDER_WRAP,
    TDI_BORDER_REFLECT101,
};

/* The index that stands for `index` on an axis of `size` pixels, or -1 for a pixel of zeros. */
TDI_INLINE int32_t tdi_border_index(int32_t index, int32_t size, int32_t border)
{
    if ((uint32_t)index < (uint32_t)size) {
        return index;
    }
    if (border == TDI_BORDER_CONSTANT) {
        return -1;
    }
    if (border == TDI_BORDER_REPLICATE || size == 1) {
        return index < 0 ? 0 : size - 1;
    }
    const int32_t repeats_edge = border == TDI_BORDER_REFLECT;
    const int32_t period = border == TDI_BORDER_WRAP ? size : 2 * (size - 1 + repeats_edge);
    int32_t phase = index % period;
    phase += phase < 0 ? period : 0;
    return phase < size ? phase : period - repeats_edge - phase;
}

#endif
