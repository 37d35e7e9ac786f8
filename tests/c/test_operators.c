/* The operators as C callers see them. Parity with OpenCV is tested from Python. */
#include "support.h"

#include <math.h>

/* Applies an operator, and checks the new result's elements. */
#define CHECK_GIVES(op, src, opts, ...)                                                            \
    do {                                                                                           \
        td_array *result = NULL;                                                                   \
        CHECK_OK(op(NULL, &result, src, opts));                                                    \
        CHECK(HOLDS(result, __VA_ARGS__));                                                         \
        td_array_release(result);                                                                  \
    } while (0)

static void test_each_operator(td_device *device)
{
    td_array *grey = ramp(device, SHAPE(2, 3));
    td_array *colour = ramp(device, SHAPE(1, 2, 3));
    CHECK_GIVES(td_flip, grey, TD_OPTS(td_flip_opts, .flip_code = 1), uint8_t, 2, 1, 0, 5, 4, 3);
    CHECK_GIVES(td_center_crop, grey, TD_OPTS(td_center_crop_opts, .crop_size = {1, 2}), uint8_t, 1,
                4);
    CHECK_GIVES(td_customcrop, grey, TD_OPTS(td_customcrop_opts, .rect = {1, 1, 2, 1}), uint8_t, 4,
                5);
    CHECK_GIVES(td_resize, grey, TD_OPTS(td_resize_opts, .size = {2, 1}), uint8_t, 3, 5);
    CHECK_GIVES(td_gaussian, grey, TD_OPTS(td_gaussian_opts, .kernel_size = {3, 1}), uint8_t, 0, 1,
                1, 3, 4, 4);
    CHECK_GIVES(td_bilateral_filter, grey,
                TD_OPTS(td_bilateral_filter_opts, .diameter = 3, .sigma_color = 1e4,
                        .sigma_space = 1e4, .border = TD_BORDER_REPLICATE),
                uint8_t, 1, 2, 2, 3, 3, 4);
    CHECK_GIVES(td_joint_bilateral_filter, grey,
                TD_OPTS(td_joint_bilateral_filter_opts, .src_color = grey, .diameter = 3,
                        .sigma_color = 1e4, .sigma_space = 1e4, .border = TD_BORDER_REPLICATE),
                uint8_t, 1, 2, 2, 3, 3, 4);
    CHECK_GIVES(td_averageblur, grey, TD_OPTS(td_averageblur_opts, .kernel_size = {3, 1}), uint8_t,
                1, 1, 1, 4, 3, 2);
    CHECK_GIVES(td_laplacian, grey, TD_OPTS(td_laplacian_opts, .ksize = 1, .scale = -1), uint8_t, 0,
                0, 2, 8, 7, 14);
    CHECK_GIVES(td_adaptivethreshold, grey,
                TD_OPTS(td_adaptivethreshold_opts, .max_value = 9,
                        .threshold_type = TD_THRESHOLD_BINARY, .block_size = 3),
                uint8_t, 0, 0, 0, 9, 9, 9);
    td_array *pair = NULL;
    CHECK_OK(td_array_new(device, TD_F32, SHAPE(1, 2), &pair));
    CHECK_OK(td_array_fill(NULL, pair, &(float){2}));
    CHECK_GIVES(td_conv2d, grey, TD_OPTS(td_conv2d_opts, .kernel = pair), uint8_t, 2, 6, 4, 14, 18,
                10);
    td_array_release(pair);
    CHECK_GIVES(td_convertto, grey,
                TD_OPTS(td_convertto_opts, .dtype = TD_I8, .scale = -40, .offset = 2.5), int8_t, 2,
                -38, -78, -118, -128, -128);
    CHECK_GIVES(td_cvtcolor, colour, TD_OPTS(td_cvtcolor_opts, .code = TD_COLOR_BGR2RGBA), uint8_t,
                2, 1, 0, 255, 5, 4, 3, 255);
    CHECK_GIVES(td_reformat, colour, TD_OPTS(td_reformat_opts, .layout = "CHW"), uint8_t, 0, 3, 1,
                4, 2, 5);

    td_array *two = NULL;
    CHECK_OK(td_array_new(device, TD_F32, SHAPE(3), &two));
    CHECK_OK(td_array_fill(NULL, two, &(float){2}));
    CHECK_GIVES(td_normalize, colour,
                TD_OPTS(td_normalize_opts, .base = two, .scale = two, .globalscale = 1), uint8_t, 0,
                0, 0, 2, 4, 6);
    RELEASE(grey, colour, two);
}

static void test_options_for_each_image(td_device *device)
{
    td_array *batch = ramp(device, SHAPE(2, 2, 2, 1));
    const td_flip_opts flips[] = {{sizeof *flips, 2, 0}, {sizeof *flips, 2, 1}};
    CHECK_OK(td_flip(NULL, &batch, batch, flips));
    CHECK(HOLDS(batch, uint8_t, 2, 3, 0, 1, 5, 4, 7, 6));

    td_resize_opts sizes[] = {{sizeof *sizes, 2, {1, 1}, TD_INTERP_NEAREST},
                              {sizeof *sizes, 2, {4, 1}, TD_INTERP_CUBIC}};
    td_array *ragged = NULL;
    td_array *second = NULL;
    CHECK_FAILS(td_resize(NULL, &ragged, batch, sizes), TD_INVALID, "interp");
    sizes[1].interp = TD_INTERP_NEAREST;
    CHECK_OK(td_resize(NULL, &ragged, batch, sizes));
    CHECK_OK(td_array_item(ragged, 1, &second));
    CHECK(td_array_is_ragged(ragged) && HOLDS(second, uint8_t, 7, 7, 6, 6));
    RELEASE(batch, ragged, second);
}

static void test_refusals_leave_outputs_alone(td_device *device)
{
    td_array *src = ramp(device, SHAPE(2, 3));
    td_array *dst = NULL;
    const td_flip_opts *flip = TD_OPTS(td_flip_opts, .flip_code = 0);
    CHECK_FAILS(td_flip(NULL, NULL, src, flip), TD_INVALID, "dst");
    CHECK_FAILS(td_flip(NULL, &dst, NULL, flip), TD_INVALID, "src");
    CHECK_FAILS(td_flip(NULL, &dst, src, NULL), TD_INVALID, "flip");
    CHECK_FAILS(td_flip(NULL, &dst, src, &(td_flip_opts){0}), TD_INVALID, "struct_size");
    CHECK_FAILS(td_flip(NULL, &dst, src, TD_OPTS(td_flip_opts, .count = 9)), TD_INVALID, "flip");
    CHECK_FAILS(td_reformat(NULL, &dst, src, TD_OPTS(td_reformat_opts, .layout = NULL)), TD_INVALID,
                "layout");
    CHECK_FAILS(td_normalize(NULL, &dst, src, TD_OPTS(td_normalize_opts, .base = NULL)), TD_INVALID,
                "base");
    CHECK_FAILS(td_gaussian(NULL, &dst, src, TD_OPTS(td_gaussian_opts, .sigma = {NAN, 1})),
                TD_INVALID, "sigma");
    CHECK(dst == NULL);

    dst = ramp(device, SHAPE(3, 2));
    CHECK_FAILS(td_flip(NULL, &dst, src, flip), TD_INVALID, "dst");
    CHECK(HOLDS(dst, uint8_t, 0, 1, 2, 3, 4, 5));
    RELEASE(src, dst);
}

int main(void)
{
    on_each_device(test_each_operator);
    on_each_device(test_options_for_each_image);
    on_each_device(test_refusals_leave_outputs_alone);
    return 0;
}
