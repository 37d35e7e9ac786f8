#include "image/ops/parts.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

typedef td_random_resized_crop_opts opts_type;

enum {
    ATTEMPTS = 10
};

#define BOUND(field, least, text, usual)                                                           \
    TDI_REALS(opts_type, field, 1, least, TD_MAX_IMAGE_SIDE, text,                                 \
              .flags = TDI_OPTIONAL | TDI_PER_IMAGE, .fallback = (usual))

static const tdi_param params[] = {
    TDI_SHAPE_AND_SIZES(opts_type),
    BOUND(min_scale, 0, "The least share of the image's area.", 0.08),
    BOUND(max_scale, 0, "The greatest.", 1),
    BOUND(min_ratio, 1.0 / TD_MAX_IMAGE_SIDE, "The least width over height.", 0.75),
    BOUND(max_ratio, 1.0 / TD_MAX_IMAGE_SIDE, "The greatest.", 4.0 / 3),
    TDI_ENUM(opts_type, interp, tdi_resize_interps, "How pixels are interpolated.",
             .flags = TDI_OPTIONAL, .fallback = TD_INTERP_LINEAR),
    TDI_INTS(opts_type, seed, 1, 0, INT32_MAX,
             "0 gives other rectangles on each call; any other seed, the same on every device.",
             .flags = TDI_OPTIONAL),
    TDI_SIZE(opts_type),
    {0},
};

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static double uniform(uint64_t *state, double low, double high)
{
    return low + (high - low) * ((double)(next_bits(state) >> 11) * 0x1p-53);
}

/* The process's number keeps apart the forked workers of a data loader. */
static uint64_t fresh_state(void)
{
    static atomic_uint_fast64_t draws;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t state = (uint64_t)getpid() << 40 ^ atomic_fetch_add(&draws, 1);
    return next_bits(&state) ^ ((uint64_t)now.tv_sec << 30) ^ (uint64_t)now.tv_nsec;
}

static td_status add_random_crop(tdi_lowering *image, const opts_type *opts)
{
    uint64_t state =
        opts->seed != 0 ? (uint64_t)opts->seed << 32 ^ (uint64_t)image->index : fresh_state();
    state = next_bits(&state);
    const double whole = (double)image->width * image->height;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const double area = whole * uniform(&state, opts->min_scale, opts->max_scale);
        const double ratio = exp(uniform(&state, log(opts->min_ratio), log(opts->max_ratio)));
        const double width = rint(sqrt(area * ratio));
        const double height = rint(sqrt(area / ratio));
        if (width >= 1 && width <= image->width && height >= 1 && height <= image->height) {
            const int32_t x = (int32_t)uniform(&state, 0, image->width - width + 1);
            const int32_t y = (int32_t)uniform(&state, 0, image->height - height + 1);
            return tdi_add_crop(image, x, y, (int32_t)width, (int32_t)height);
        }
    }
    const int32_t width =
        (int32_t)fmin(fmax(rint(image->height * opts->max_ratio), 1), image->width);
    const int32_t height =
        (int32_t)fmin(fmax(rint(image->width / opts->min_ratio), 1), image->height);
    return tdi_add_crop(image, (image->width - width) / 2, (image->height - height) / 2, width,
                        height);
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const opts_type *opts = options;
    if (opts->min_scale > opts->max_scale || opts->min_ratio > opts->max_ratio) {
        return tdi_fail(TD_INVALID,
                        "min_scale and min_ratio must not exceed max_scale and max_ratio, got "
                        "scales %g and %g, ratios %g and %g",
                        opts->min_scale, opts->max_scale, opts->min_ratio, opts->max_ratio);
    }
    TDI_TRY(add_random_crop(image, opts));
    return tdi_add_resample(image, tdi_result_width(image, opts->size[0]),
                            tdi_result_height(image, opts->size[1]), opts->interp);
}

const tdi_op tdi_op_random_resized_crop = {
    .name = "random_resized_crop",
    .doc =
        "Resizes a random rectangle of each image. Its area is uniform and its ratio log-uniform; "
        "after ten that do not fit, it is the largest central one with a ratio in range. A graph "
        "replays the rectangles that it captured.",
    .promise = "cv2.resize of the rectangle, as for resize.",
    .params = params,
    .opts_size = sizeof(opts_type),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .is_random = true,
    .lower = lower,
};

td_status td_random_resized_crop(td_stream *stream, td_array **dst, const td_array *src,
                                 const td_random_resized_crop_opts *opts)
{
    return tdi_apply(&tdi_op_random_resized_crop, stream, dst, src, opts);
}
