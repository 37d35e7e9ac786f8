/* Choosing a threshold from the histogram of an image of bytes, with OpenCV's rounding and ties. */
#ifndef TDI_IMAGE_PIXEL_LEVEL_H
#define TDI_IMAGE_PIXEL_LEVEL_H

#include "image/pixel/adjust.h"

enum {
    TDI_BINS = 256
};

/* These are td_threshold_type's. */
enum {
    TDI_LEVEL_OTSU = 32,
    TDI_LEVEL_TRIANGLE = 64
};

/* The first level that gives the largest variance between the two classes. */
TDI_INLINE int tdi_otsu_level(const int64_t *counts)
{
    const double least_share = 1.0 / 8388608;
    int64_t pixels = 0;
    int64_t sum = 0;
    for (int i = 0; i < TDI_BINS; i++) {
        pixels += counts[i];
        sum += i * counts[i];
    }
    const double scale = 1.0 / (double)pixels;
    const double mean = (double)sum * scale;
    double low_share = 0;
    double low_mean = 0;
    double best = 0;
    int level = 0;
    for (int i = 0; i < TDI_BINS; i++) {
        const double share = (double)counts[i] * scale;
        low_mean *= low_share;
        low_share += share;
        const double high_share = 1 - low_share;
        if (low_share < least_share || high_share < least_share) {
            continue;
        }
        low_mean = (low_mean + i * share) / low_share;
        const double gap = low_mean - (mean - low_share * low_mean) / high_share;
        const double variance = low_share * high_share * gap * gap;
        if (variance > best) {
            best = variance;
            level = i;
        }
    }
    return level;
}

/* Beside the bin that lies furthest under the line from the peak to the end of its longer side. */
TDI_INLINE int tdi_triangle_level(const int64_t *counts)
{
    const int last = TDI_BINS - 1;
    int left = last;
    int right = 0;
    int peak = 0;
    for (int i = 0; i <= last; i++) {
        if (counts[i] > 0) {
            left = tdi_min(left, tdi_max(i - 1, 0));
            right = tdi_min(i + 1, last);
        }
        peak = counts[i] > counts[peak] ? i : peak;
    }
    const bool is_mirrored = peak - left < right - peak;
    const int begin = is_mirrored ? last - right : left;
    const int end = is_mirrored ? last - peak : peak;
    int64_t best = 0;
    int level = begin;
    for (int i = begin + 1; i <= end; i++) {
        const int64_t depth = counts[peak] * i + (begin - end) * counts[is_mirrored ? last - i : i];
        if (depth > best) {
            best = depth;
            level = i;
        }
    }
    return is_mirrored ? last - (level - 1) : level - 1;
}

TDI_INLINE void tdi_store_level(const tdi_image_number *levels, int64_t image, int32_t method,
                                const int64_t *counts)
{
    const int level =
        method == TDI_LEVEL_OTSU ? tdi_otsu_level(counts) : tdi_triangle_level(counts);
    char *entry = levels->data + image * levels->stride;
    if (levels->is_float32) {
        *(float *)entry = (float)level;
    } else {
        *(double *)entry = level;
    }
}

/* A reduction finds a level for each image, from all of its pixels. The GPU kernel reads this. */
typedef struct tdi_reduction {
    int32_t method;
    tdi_image_number levels; /* an array, which is written */
    int64_t image_count;
    tdi_view batch;         /* of bytes with one channel; the largest size, in a ragged batch */
    const tdi_view *images; /* of a ragged batch; else NULL */
} tdi_reduction;

TDI_INLINE tdi_view tdi_reduced_image(const tdi_reduction *reduction, int64_t image)
{
    if (reduction->images) {
        return reduction->images[image];
    }
    tdi_view view = reduction->batch;
    view.data += image * view.image_stride;
    return view;
}

#endif
