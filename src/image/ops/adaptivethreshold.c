#include "image/plan/linear.h"

#include <float.h>

enum {
    MAX_BELL_SIZE = 255
};

static const tdi_enum methods = {"AdaptiveThresholdType",
                                 (const tdi_choice[]){{"MEAN_C", TD_ADAPTIVE_MEAN_C},
                                                      {"GAUSSIAN_C", TD_ADAPTIVE_GAUSSIAN_C},
                                                      {NULL, 0}}};

static const tdi_enum types = {"ThresholdType",
                               (const tdi_choice[]){{"BINARY", TD_THRESHOLD_BINARY},
                                                    {"BINARY_INV", TD_THRESHOLD_BINARY_INV},
                                                    {NULL, 0}}};

static const tdi_param params[] = {
    TDI_REALS(td_adaptivethreshold_opts, max_value, 1, -DBL_MAX, DBL_MAX,
              "What a pixel that passes becomes, rounded and saturated. The others become 0.",
              .flags = TDI_PER_IMAGE),
    TDI_ENUM(td_adaptivethreshold_opts, adaptive_method, methods, "How the block is weighted.",
             .flags = TDI_OPTIONAL),
    TDI_ENUM(td_adaptivethreshold_opts, threshold_type, types,
             "BINARY passes where src + ceil(c) > mean, BINARY_INV where src + floor(c) <= mean.",
             .flags = TDI_OPTIONAL, .fallback = TD_THRESHOLD_BINARY),
    TDI_UNUSED_BOUND("max_block_size", 1),
    TDI_INTS(td_adaptivethreshold_opts, block_size, 1, 3, TDI_MAX_FILTER_SIZE,
             "The side of the block, odd; at most 255 for GAUSSIAN_C.", .flags = TDI_PER_IMAGE),
    TDI_REALS(td_adaptivethreshold_opts, c, 1, -DBL_MAX, DBL_MAX, "Taken from the mean.",
              .flags = TDI_PER_IMAGE),
    {0},
};

static tdi_local_threshold threshold_of(const td_adaptivethreshold_opts *opts)
{
    const bool is_inverse = opts->threshold_type == TD_THRESHOLD_BINARY_INV;
    const uint8_t passed = (uint8_t)tdi_round_f64(opts->max_value, 0, UINT8_MAX);
    const double offset = is_inverse ? floor(opts->c) : ceil(opts->c);
    return (tdi_local_threshold){.limit = -tdi_round_f64(offset, -256, 256),
                                 .above = is_inverse ? 0 : passed,
                                 .otherwise = is_inverse ? passed : 0,
                                 .is_on = true};
}

static td_status add_bell(tdi_lowering *image, int32_t size, tdi_local_threshold threshold)
{
    if (size > MAX_BELL_SIZE) {
        return tdi_fail(TD_INVALID, "block_size must be at most %d for GAUSSIAN_C, got %d",
                        MAX_BELL_SIZE, size);
    }
    const int32_t radius = size / 2;
    double weights[MAX_BELL_SIZE / 2 + 1];
    tdi_sample_bell(radius, 0, weights);
    tdi_taps taps = {0};
    TDI_TRY(tdi_new_taps(image, radius, &taps));
    for (int32_t i = 0; i <= radius; i++) {
        taps.weights[i] = taps.weights[size - 1 - i] = (float)weights[i];
    }
    const tdi_heavy_args args = {
        .bell_threshold = {{radius, radius, TD_BORDER_REPLICATE}, threshold, taps.weights}};
    return tdi_add_filter(image, TDI_HEAVY_BELL_THRESHOLD, &args);
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_adaptivethreshold_opts *opts = options;
    const int32_t size = opts->block_size;
    if (image->format.channels != 1) {
        return tdi_fail(TD_INVALID, "src must have 1 channel, got %d", image->format.channels);
    }
    if (size % 2 == 0) {
        return tdi_fail(TD_INVALID, "block_size must be odd, got %d", size);
    }
    if (opts->adaptive_method == TD_ADAPTIVE_GAUSSIAN_C) {
        return add_bell(image, size, threshold_of(opts));
    }
    return tdi_add_mean(image, (tdi_patch){size, size, size / 2, size / 2}, TD_BORDER_REPLICATE,
                        threshold_of(opts));
}

const tdi_op tdi_op_adaptivethreshold = {
    .name = "adaptivethreshold",
    .doc = "Compares each pixel of a grey image with the rounded mean of the block around it. The "
           "border is replicated.",
    .promise = "cv2.adaptiveThreshold: exact. A mean within 0.0001 of a half may round the other "
               "way in blocks of more than 127 for MEAN_C, or more than 9 for GAUSSIAN_C.",
    .params = params,
    .opts_size = sizeof(td_adaptivethreshold_opts),
    .dtypes = TDI_DTYPE(TD_U8),
    .lower = lower,
};

td_status td_adaptivethreshold(td_stream *stream, td_array **dst, const td_array *src,
                               const td_adaptivethreshold_opts *opts)
{
    return tdi_apply(&tdi_op_adaptivethreshold, stream, dst, src, opts);
}
