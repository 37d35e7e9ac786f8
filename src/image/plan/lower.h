/* What an operator's `lower` works with: the image so far, and the stages that it can add. */
#ifndef TDI_IMAGE_PLAN_LOWER_H
#define TDI_IMAGE_PLAN_LOWER_H

#include "image/plan/call.h"

struct tdi_lowering {
    /* After the stages added so far. */
    int32_t width;
    int32_t height;
    tdi_format format;

    bool is_per_image; /* the batch is ragged, or has options for each image */

    /* The caller's destination, or NULL if the result is new. */
    const td_array *dst;
    int32_t dst_width;
    int32_t dst_height;

    /* For the functions below. */
    tdi_call *call;
    int64_t index;
    int64_t count;
    int next_stage;
    bool sets_size;
    bool sets_layout;
};

/* The first image creates the stage, and each fills in its own arguments. */
td_status tdi_add_stage(tdi_lowering *image, tdi_stage stage, const tdi_stage_args *args);

td_status tdi_add_copy(tdi_lowering *image);

/* Gives a new result another layout of the same rank. */
td_status tdi_add_layout(tdi_lowering *image, const char *layout);

/* The rectangle must lie inside the image. */
td_status tdi_add_crop(tdi_lowering *image, int32_t x, int32_t y, int32_t width, int32_t height);

/* Takes a rectangle that may reach beyond the image, where `border` then applies. `value` has a
 * number for each channel; it and `border` are taken from the first image. */
td_status tdi_add_padded_crop(tdi_lowering *image, int32_t x, int32_t y, int32_t width,
                              int32_t height, td_border border, const double *value);

/* From a subsampled picture of that size, which the image holds, to bytes of 1, 3 or 4 channels. */
td_status tdi_add_decode(tdi_lowering *image, tdi_coding coding, int32_t width, int32_t height,
                         int32_t channels);

/* From bytes of 3 or 4 channels, with an even width and height, to 4:2:0. */
td_status tdi_add_encode(tdi_lowering *image, tdi_coding coding);

td_status tdi_add_flip(tdi_lowering *image, bool left_right, bool top_bottom);

/* `args` may be NULL. They are copied, from the first image, and serve the whole batch. */
td_status tdi_add_point(tdi_lowering *image, tdi_point_kind kind, uint32_t variant, tdi_format to,
                        const tdi_point_args *args);

/* The same with `args` of each image's own. All else must be the same for every image. */
td_status tdi_add_image_point(tdi_lowering *image, tdi_point_kind kind, uint32_t variant,
                              tdi_format to, const tdi_point_args *args);

/* For later images: the point stage that is added next, as the first image added it. */
static inline const tdi_point *tdi_first_image_point(const tdi_lowering *image)
{
    return &image->call->stages[image->next_stage].point;
}

td_status tdi_add_resample(tdi_lowering *image, int32_t width, int32_t height, td_interp interp);

/* Fills in the axes of `args`. */
td_status tdi_add_antialias(tdi_lowering *image, int32_t width, int32_t height,
                            tdi_antialias_args args);

/* 2 * radius + 1 weights, as tdi_separable_args has them. */
typedef struct tdi_taps {
    int32_t radius;
    float *weights;
    int32_t gap;
} tdi_taps;

/* Room for the weights, which lasts as long as the call. */
td_status tdi_new_taps(tdi_lowering *image, int32_t radius, tdi_taps *out);

/* A heavy stage that keeps the image's size, and whose arguments start with a tdi_window. */
td_status tdi_add_filter(tdi_lowering *image, tdi_heavy_kind kind, const tdi_heavy_args *args);

td_status tdi_add_separable(tdi_lowering *image, tdi_taps x, tdi_taps y, td_border border);

td_status tdi_add_bilateral(tdi_lowering *image, tdi_bilateral_args args);

/* Notes, once for a call, that it reads `array`, the parameter `name`, when it runs. */
td_status tdi_add_operand(tdi_call *call, const char *name, const td_array *array);

/* An erosion, a dilation or a median. `anchor` is inside `size`. */
td_status tdi_add_rank(tdi_lowering *image, tdi_heavy_kind kind, const int32_t size[2],
                       const int32_t anchor[2], td_border border);

/* Makes `array`, the parameter `name`, an operand of a point stage, by broadcasting it against the
 * source. Sets `*is_positional` if it varies within an image. */
td_status tdi_bind_operand(tdi_lowering *image, const char *name, const td_array *array,
                           tdi_operand *out, bool *is_positional);

td_status tdi_check_alignment(const char *name, const tdi_view *view, td_dtype dtype);

/* For the first image: lets a stage read an array of floats, one for each image or one for all. It
 * is copied if it is on another device. */
td_status tdi_bind_numbers(tdi_lowering *image, const char *name, const td_array *array,
                           tdi_image_number *out);

/* For the first image: has a level chosen for each image of src, by a method of pixel/level.h,
 * before any stage runs. They are written to `levels`, or to a temporary array if that is NULL. */
td_status tdi_add_reduction(tdi_lowering *image, int32_t method, const char *name, td_array *levels,
                            tdi_image_number *out);

/* An image that a stage reads beside its input. Pixel (x, y) of the one that goes with image `i` of
 * the batch is tdi_view_at(&view, i, x, y), whether a pass has one job or many. */
typedef struct tdi_bound_image {
    tdi_view view; /* aligned to its elements, and on the device of src */
    tdi_format format;
} tdi_bound_image;

/* Finds in `array`, the TDI_PARAM_IMAGE `name`, what goes with the image being lowered. It may be
 * a tensor or a ragged batch, with an image for each of src or one for all. The call computes it if
 * it is deferred, keeps it alive and orders itself against it. Check its size and format. */
td_status tdi_bind_image(tdi_lowering *image, const char *name, const td_array *array,
                         tdi_bound_image *out);

/* The same for an image that must have the size of the one being lowered, and `format`. */
td_status tdi_bind_matching_image(tdi_lowering *image, const char *name, const td_array *array,
                                  tdi_format format, tdi_view *out);

#endif
