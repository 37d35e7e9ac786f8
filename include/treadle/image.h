/* Image operators, and their fusion.
 *
 * Every operator has the form
 *
 *     td_status td_NAME(td_stream *stream, td_array **dst, const td_array *src, const opts *opts);
 *
 * `src` is an image, a batch or a ragged batch, with 1 to 4 channels and any strides. Its layout is
 * HW, HWC, CHW, NHW, NHWC or NCHW; with none, ranks 2, 3 and 4 mean HW, HWC and NHWC. The work runs
 * on the device that holds it, in order on `stream`.
 *
 * If `*dst` is NULL, it receives a new dense array with the layout of `src`. Otherwise the result
 * is written into it, and the options marked "output" are taken from it. It may overlap `src`.
 *
 * TD_INVALID and TD_UNSUPPORTED name the operator, the argument and what is allowed.
 * docs/operators.md lists each operator's types and how closely it follows OpenCV. */
#ifndef TREADLE_IMAGE_H
#define TREADLE_IMAGE_H

#include "treadle/array.h"

/* The largest width or height of an image. */
#define TD_MAX_IMAGE_SIDE (1 << 24)

/* Every options struct starts with these fields. `struct_size` is the struct's sizeof, which lets
 * later versions add fields. `count` is 0 when the struct serves every image. Otherwise it is the
 * first of `count` structs, one for each image, that differ only in fields marked "per image". */
#define TD_OPTS_HEADER                                                                             \
    uint32_t struct_size;                                                                          \
    uint32_t count

/* In C, a pointer to options with the header filled in and the fields left out set to zero:
 * TD_OPTS(td_flip_opts, .flip_code = 1). */
#define TD_OPTS(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

/* What a filter reads beyond the edge of `abcd`. */
typedef enum td_border {
    TD_BORDER_CONSTANT = 0,   /* 00|abcd|00 */
    TD_BORDER_REPLICATE = 1,  /* aa|abcd|dd */
    TD_BORDER_REFLECT = 2,    /* ba|abcd|dc */
    TD_BORDER_WRAP = 3,       /* cd|abcd|ab */
    TD_BORDER_REFLECT101 = 4, /* cb|abcd|cb */
} td_border;

typedef enum td_interp {
    TD_INTERP_NEAREST = 0, /* OpenCV's INTER_NEAREST_EXACT */
    TD_INTERP_LINEAR = 1,
    TD_INTERP_CUBIC = 2,
    TD_INTERP_AREA = 3,
    TD_INTERP_LANCZOS = 4,
    TD_INTERP_NEAREST_FLOOR = 6, /* OpenCV's INTER_NEAREST */
    TD_INTERP_HAMMING = 17,
    TD_INTERP_BOX = 18,
} td_interp;

/* OpenCV's colour conversion codes. Where only one of two names that exchange BGR and RGB is
 * listed, they are the same code. */
typedef enum td_color_code {
    TD_COLOR_BGR2BGRA = 0,
    TD_COLOR_BGRA2BGR = 1,
    TD_COLOR_BGR2RGBA = 2,
    TD_COLOR_RGBA2BGR = 3,
    TD_COLOR_BGR2RGB = 4,
    TD_COLOR_BGRA2RGBA = 5,
    TD_COLOR_BGR2GRAY = 6,
    TD_COLOR_RGB2GRAY = 7,
    TD_COLOR_GRAY2BGR = 8,
    TD_COLOR_GRAY2BGRA = 9,
    TD_COLOR_BGRA2GRAY = 10,
    TD_COLOR_RGBA2GRAY = 11,
    TD_COLOR_BGR2HSV = 40,
    TD_COLOR_RGB2HSV = 41,
    TD_COLOR_HSV2BGR = 54,
    TD_COLOR_HSV2RGB = 55,
    TD_COLOR_BGR2HSV_FULL = 66,
    TD_COLOR_RGB2HSV_FULL = 67,
    TD_COLOR_HSV2BGR_FULL = 70,
    TD_COLOR_HSV2RGB_FULL = 71,
    TD_COLOR_BGR2YUV = 82,
    TD_COLOR_RGB2YUV = 83,
    TD_COLOR_YUV2BGR = 84,
    TD_COLOR_YUV2RGB = 85,
    /* 4:2:0 is one channel with half as many rows again. 4:2:2 is two channels, or one of twice the
     * width. The values from 140 are CV-CUDA's. */
    TD_COLOR_YUV2RGB_NV12 = 90,
    TD_COLOR_YUV2BGR_NV12 = 91,
    TD_COLOR_YUV2RGB_NV21 = 92,
    TD_COLOR_YUV2BGR_NV21 = 93,
    TD_COLOR_YUV2RGBA_NV12 = 94,
    TD_COLOR_YUV2BGRA_NV12 = 95,
    TD_COLOR_YUV2RGBA_NV21 = 96,
    TD_COLOR_YUV2BGRA_NV21 = 97,
    TD_COLOR_YUV2RGB_YV12 = 98,
    TD_COLOR_YUV2BGR_YV12 = 99,
    TD_COLOR_YUV2RGB_I420 = 100,
    TD_COLOR_YUV2BGR_I420 = 101,
    TD_COLOR_YUV2RGBA_YV12 = 102,
    TD_COLOR_YUV2BGRA_YV12 = 103,
    TD_COLOR_YUV2RGBA_I420 = 104,
    TD_COLOR_YUV2BGRA_I420 = 105,
    TD_COLOR_YUV2GRAY_420 = 106,
    TD_COLOR_YUV2RGB_UYVY = 107,
    TD_COLOR_YUV2BGR_UYVY = 108,
    TD_COLOR_YUV2RGBA_UYVY = 111,
    TD_COLOR_YUV2BGRA_UYVY = 112,
    TD_COLOR_YUV2RGB_YUY2 = 115,
    TD_COLOR_YUV2BGR_YUY2 = 116,
    TD_COLOR_YUV2RGB_YVYU = 117,
    TD_COLOR_YUV2BGR_YVYU = 118,
    TD_COLOR_YUV2RGBA_YUY2 = 119,
    TD_COLOR_YUV2BGRA_YUY2 = 120,
    TD_COLOR_YUV2RGBA_YVYU = 121,
    TD_COLOR_YUV2BGRA_YVYU = 122,
    TD_COLOR_YUV2GRAY_UYVY = 123,
    TD_COLOR_YUV2GRAY_YUY2 = 124,
    TD_COLOR_RGB2YUV_I420 = 127,
    TD_COLOR_BGR2YUV_I420 = 128,
    TD_COLOR_RGBA2YUV_I420 = 129,
    TD_COLOR_BGRA2YUV_I420 = 130,
    TD_COLOR_RGB2YUV_YV12 = 131,
    TD_COLOR_BGR2YUV_YV12 = 132,
    TD_COLOR_RGBA2YUV_YV12 = 133,
    TD_COLOR_BGRA2YUV_YV12 = 134,
    TD_COLOR_RGB2YUV_NV12 = 140,
    TD_COLOR_BGR2YUV_NV12 = 141,
    TD_COLOR_RGB2YUV_NV21 = 142,
    TD_COLOR_BGR2YUV_NV21 = 143,
    TD_COLOR_RGBA2YUV_NV12 = 144,
    TD_COLOR_BGRA2YUV_NV12 = 145,
    TD_COLOR_RGBA2YUV_NV21 = 146,
    TD_COLOR_BGRA2YUV_NV21 = 147,
} td_color_code;

/* CV-CUDA's values, which are not OpenCV's. */
typedef enum td_threshold_type {
    TD_THRESHOLD_BINARY = 1,      /* src > thresh ? maxval : 0 */
    TD_THRESHOLD_BINARY_INV = 2,  /* src <= thresh ? maxval : 0 */
    TD_THRESHOLD_TRUNC = 4,       /* src > thresh ? thresh : src */
    TD_THRESHOLD_TOZERO = 8,      /* src > thresh ? src : 0 */
    TD_THRESHOLD_TOZERO_INV = 16, /* src <= thresh ? src : 0 */
    TD_THRESHOLD_OTSU = 32,       /* OR-ed with one of those: thresh is chosen for each image */
    TD_THRESHOLD_TRIANGLE = 64,   /* the same */
} td_threshold_type;

typedef enum td_normalize_flags {
    TD_NORMALIZE_SCALE_IS_STDDEV = 1,
} td_normalize_flags;

/* A matrix of 2x3 or 3x3, row by row: `values`, or `array` if that is not NULL. The array is f32 or
 * f64, on the device of `src`, and read when the work runs. Its shape is that of the matrix or
 * flat, after an optional axis with an entry for each image. */
typedef struct td_matrix {
    double values[9];
    const td_array *array;
} td_matrix;

typedef struct td_resize_opts {
    TD_OPTS_HEADER;
    int32_t size[2]; /* width, height; per image; output */
    td_interp interp;
} td_resize_opts;

/* Resizes each image. For u8 it equals OpenCV's resize, cubic within one level. A new result is
 * ragged if `src` is or if the sizes are per image. */
TD_API td_status td_resize(td_stream *stream, td_array **dst, const td_array *src,
                           const td_resize_opts *opts);

typedef struct td_pillowresize_opts {
    TD_OPTS_HEADER;
    int32_t size[2];     /* width, height; per image; output */
    td_interp interp;    /* LINEAR, CUBIC, LANCZOS, HAMMING or BOX */
    int32_t premultiply; /* 1 makes the last of four u8 channels an alpha, as in Pillow's RGBA */
} td_pillowresize_opts;

/* As td_resize, with a filter that widens with the reduction. For u8 it equals Pillow's resize. */
TD_API td_status td_pillowresize(td_stream *stream, td_array **dst, const td_array *src,
                                 const td_pillowresize_opts *opts);

/* Added to a td_interp in a warp's flags: the matrix takes points of the result to `src`. */
enum {
    TD_WARP_INVERSE_MAP = 16
};

typedef struct td_warp_affine_opts {
    TD_OPTS_HEADER;
    td_matrix xform; /* 2x3, from `src` to the result; its values are per image */
    uint32_t flags;  /* nearest, linear or cubic, perhaps with TD_WARP_INVERSE_MAP */
    td_border border_mode;
    double border_value[4]; /* for TD_BORDER_CONSTANT; rounded and saturated to the dtype */
    int32_t size[2];        /* width, height; 0 keeps that of `src`; output */
} td_warp_affine_opts;

/* Moves each image by a matrix. For u8 it is within one level of OpenCV's warpAffine. Any matrix
 * is safe: a singular one has an inverse of zeros, and NaN is outside the image. */
TD_API td_status td_warp_affine(td_stream *stream, td_array **dst, const td_array *src,
                                const td_warp_affine_opts *opts);

typedef struct td_warp_perspective_opts {
    TD_OPTS_HEADER;
    td_matrix xform; /* 3x3; this and the rest are as in td_warp_affine_opts */
    uint32_t flags;
    td_border border_mode;
    double border_value[4];
    int32_t size[2];
} td_warp_perspective_opts;

/* As td_warp_affine, for OpenCV's warpPerspective. A denominator of zero is outside the image. */
TD_API td_status td_warp_perspective(td_stream *stream, td_array **dst, const td_array *src,
                                     const td_warp_perspective_opts *opts);

typedef struct td_rotate_opts {
    TD_OPTS_HEADER;
    double angle_deg;        /* counter-clockwise on a screen; per image */
    double shift[2];         /* x, y; per image */
    td_interp interpolation; /* nearest, linear or cubic */
} td_rotate_opts;

/* Turns each image about its top left pixel, and then shifts it. A pixel whose source is outside
 * -0.5 < x < width, -0.5 < y < height is 0 in a new result, and is kept in a given `*dst`, which
 * may have any size. */
TD_API td_status td_rotate(td_stream *stream, td_array **dst, const td_array *src,
                           const td_rotate_opts *opts);

/* What a map's pair (x, y) stands for. */
typedef enum td_remap_type {
    TD_REMAP_ABSOLUTE = 0,            /* a point of `src`, in pixels */
    TD_REMAP_ABSOLUTE_NORMALIZED = 1, /* a point of `src`, from -1 to 1 */
    TD_REMAP_RELATIVE_NORMALIZED = 2, /* an offset, in units of width - 1 and height - 1 */
} td_remap_type;

typedef struct td_remap_opts {
    TD_OPTS_HEADER;
    const td_array *map;  /* images of two f32 channels: one for each of `src`, or one for all */
    td_interp src_interp; /* nearest, linear or cubic */
    td_interp map_interp; /* the same; for a map that is stretched to the result's size */
    td_remap_type map_type;
    int32_t align_corners; /* 1: normalised maps span the corner pixels' centres; 0: their edges */
    td_border border;
    double border_value[4]; /* as in td_warp_affine_opts */
} td_remap_opts;

/* Takes each pixel from where a map says. For u8 it is within one level of OpenCV's remap. A new
 * result has the size of the map, or of `src` if the map is relative; a given `*dst` may have any.
 * Any value is safe, and NaN is outside the image. */
TD_API td_status td_remap(td_stream *stream, td_array **dst, const td_array *src,
                          const td_remap_opts *opts);

typedef struct td_center_crop_opts {
    TD_OPTS_HEADER;
    int32_t crop_size[2]; /* width, height; per image */
} td_center_crop_opts;

/* Copies the middle of each image, from (size - crop_size) / 2 rounded down. A given `*dst` may be
 * larger than the crop, which then fills its top left. */
TD_API td_status td_center_crop(td_stream *stream, td_array **dst, const td_array *src,
                                const td_center_crop_opts *opts);

typedef struct td_customcrop_opts {
    TD_OPTS_HEADER;
    int32_t rect[4]; /* x, y, width, height, inside the image; per image */
} td_customcrop_opts;

/* Copies a rectangle of each image. A given `*dst` may be larger, as for td_center_crop. */
TD_API td_status td_customcrop(td_stream *stream, td_array **dst, const td_array *src,
                               const td_customcrop_opts *opts);

typedef struct td_flip_opts {
    TD_OPTS_HEADER;
    int32_t flip_code; /* 0 top to bottom, positive left to right, negative both; per image */
} td_flip_opts;

/* Mirrors each image. In a ragged batch, or with per-image codes, only 0, 1 and -1 flip and any
 * other code copies. */
TD_API td_status td_flip(td_stream *stream, td_array **dst, const td_array *src,
                         const td_flip_opts *opts);

typedef struct td_reformat_opts {
    TD_OPTS_HEADER;
    const char *layout; /* "HWC", "CHW", "NHWC" or "NCHW"; output */
} td_reformat_opts;

/* Copies between interleaved and planar layouts. */
TD_API td_status td_reformat(td_stream *stream, td_array **dst, const td_array *src,
                             const td_reformat_opts *opts);

typedef struct td_copymakeborder_opts {
    TD_OPTS_HEADER;
    td_border border_mode;
    double border_value[4];
    int32_t top;    /* per image, as are the rest */
    int32_t bottom; /* output */
    int32_t left;
    int32_t right;       /* output */
    int32_t out_heights; /* if not 0, the result's height, in place of `bottom`; output */
    int32_t out_widths;  /* if not 0, its width, in place of `right`; output */
} td_copymakeborder_opts;

/* Puts a border around each image, as OpenCV's copyMakeBorder does. */
TD_API td_status td_copymakeborder(td_stream *stream, td_array **dst, const td_array *src,
                                   const td_copymakeborder_opts *opts);

typedef struct td_copymakeborderstack_opts {
    TD_OPTS_HEADER;
    td_border border_mode;
    double border_value[4];
    int32_t top;        /* may be negative; per image */
    int32_t left;       /* the same */
    int32_t out_height; /* output */
    int32_t out_width;  /* output */
} td_copymakeborderstack_opts;

/* Pads each image to one size, and cuts off what does not fit. A new result is never ragged. */
TD_API td_status td_copymakeborderstack(td_stream *stream, td_array **dst, const td_array *src,
                                        const td_copymakeborderstack_opts *opts);

typedef struct td_padandstack_opts {
    TD_OPTS_HEADER;
    int32_t top;  /* may be negative; per image */
    int32_t left; /* the same */
    td_border border;
    double bvalue; /* for every channel */
} td_padandstack_opts;

/* As td_copymakeborderstack, to the largest width and height in `src`, or to those of `*dst`. */
TD_API td_status td_padandstack(td_stream *stream, td_array **dst, const td_array *src,
                                const td_padandstack_opts *opts);

typedef struct td_stack_opts {
    TD_OPTS_HEADER;
} td_stack_opts;

/* Copies a ragged batch whose images have one size to a tensor. */
TD_API td_status td_stack(td_stream *stream, td_array **dst, const td_array *src,
                          const td_stack_opts *opts);

typedef struct td_letterbox_opts {
    TD_OPTS_HEADER;
    int32_t size[2]; /* width, height; output */
    double value[4];
    td_interp interp;
} td_letterbox_opts;

/* Resizes each image to the largest size that fits with its shape kept, and centres it on `value`.
 * A new result is never ragged. */
TD_API td_status td_letterbox(td_stream *stream, td_array **dst, const td_array *src,
                              const td_letterbox_opts *opts);

/* Where td_letterbox puts an image. Each pair is for x and y. A box's corner in the result is
 * (corner - offset) / scale in the source. */
typedef struct td_placement {
    double scale[2];
    int32_t offset[2];
    int32_t size[2];
} td_placement;

/* All zeros unless every size is positive. */
TD_API td_placement td_letterbox_placement(int32_t width, int32_t height, int32_t to_width,
                                           int32_t to_height);

typedef enum td_channel_order {
    TD_CHANNELS_KEPT = 0,
    TD_CHANNELS_REVERSED = 1,
} td_channel_order;

#define TD_DTYPE_OF_SRC ((td_dtype)(-1))

typedef struct td_resize_crop_convert_reformat_opts {
    TD_OPTS_HEADER;
    int32_t resize_dim[2]; /* width, height; per image */
    td_interp interp;
    int32_t crop_rect[4]; /* x, y, width, height; per image; the last two are output */
    const char *layout;   /* NULL or "" is that of `src`; output */
    td_dtype data_type;   /* may be TD_DTYPE_OF_SRC; output */
    td_channel_order manip;
    double scale; /* 1 keeps the values */
    double offset;
    int32_t src_cast; /* 1 resizes in the type of `src`; 0 in f32 */
} td_resize_crop_convert_reformat_opts;

/* td_resize, td_customcrop, td_convertto and td_reformat in one. A new result is never ragged. */
TD_API td_status td_resize_crop_convert_reformat(td_stream *stream, td_array **dst,
                                                 const td_array *src,
                                                 const td_resize_crop_convert_reformat_opts *opts);

typedef struct td_crop_flip_normalize_reformat_opts {
    TD_OPTS_HEADER;
    int32_t out_shape[4];   /* output */
    td_dtype out_dtype;     /* output */
    const char *out_layout; /* "NHWC" or "NCHW"; output */
    int32_t rect[4];        /* x, y, width, height; it may overhang; per image */
    int32_t flip_code;      /* 0, 1 and -1 flip as in td_flip, and others do not; per image */
    const td_array *base;   /* this and the next five are as in td_normalize */
    const td_array *scale;
    double globalscale;
    double globalshift;
    double epsilon;
    uint32_t flags;
    td_border border;
    double bvalue; /* for every channel, before normalizing */
} td_crop_flip_normalize_reformat_opts;

/* Puts a rectangle of each image, flipped and normalized, at the top left of a tensor. Zeros fill
 * what it leaves, and what does not fit is cut off. */
TD_API td_status td_crop_flip_normalize_reformat(td_stream *stream, td_array **dst,
                                                 const td_array *src,
                                                 const td_crop_flip_normalize_reformat_opts *opts);

typedef struct td_random_resized_crop_opts {
    TD_OPTS_HEADER;
    int32_t size[2];  /* width, height; per image; output */
    double min_scale; /* of the image's area, usually 0.08 to 1; per image */
    double max_scale;
    double min_ratio; /* width over height, usually 3/4 to 4/3; per image */
    double max_ratio;
    td_interp interp;
    int32_t seed; /* 0 gives other rectangles on each call */
} td_random_resized_crop_opts;

/* Resizes a random rectangle of each image. A new result is ragged as that of td_resize is. */
TD_API td_status td_random_resized_crop(td_stream *stream, td_array **dst, const td_array *src,
                                        const td_random_resized_crop_opts *opts);

typedef struct td_gaussian_opts {
    TD_OPTS_HEADER;
    int32_t kernel_size[2]; /* width, height; odd, at most 1023; 0 derives it; per image */
    double sigma[2];        /* pixels; y <= 0 takes x; x <= 0 derives it; per image */
    td_border border;
} td_gaussian_opts;

/* Blurs each image. For u8 it equals OpenCV's GaussianBlur. */
TD_API td_status td_gaussian(td_stream *stream, td_array **dst, const td_array *src,
                             const td_gaussian_opts *opts);

typedef struct td_bilateral_filter_opts {
    TD_OPTS_HEADER;
    int32_t diameter;   /* at most 511; <= 0 derives it from sigma_space; per image */
    double sigma_color; /* in pixel values, summed over the channels; per image */
    double sigma_space; /* pixels; per image */
    td_border border;
} td_bilateral_filter_opts;

/* Smooths each image and keeps its edges. For u8 it is within one level of OpenCV's
 * bilateralFilter. As there, a sigma of at most 1e-6 copies the image. */
TD_API td_status td_bilateral_filter(td_stream *stream, td_array **dst, const td_array *src,
                                     const td_bilateral_filter_opts *opts);

typedef struct td_joint_bilateral_filter_opts {
    TD_OPTS_HEADER;
    const td_array *src_color; /* the guide: an image like each of src, or one for all */
    int32_t diameter;          /* at most 511; <= 0 derives it from sigma_space; per image */
    double sigma_color;        /* in the guide's values, summed over the channels; per image */
    double sigma_space;        /* pixels; per image */
    td_border border;
} td_joint_bilateral_filter_opts;

/* As td_bilateral_filter, with colour distances taken in the guide. A sigma <= 0 means 1. */
TD_API td_status td_joint_bilateral_filter(td_stream *stream, td_array **dst, const td_array *src,
                                           const td_joint_bilateral_filter_opts *opts);

typedef struct td_averageblur_opts {
    TD_OPTS_HEADER;
    int32_t kernel_size[2];   /* width, height; at most 1023; per image */
    int32_t kernel_anchor[2]; /* x, y within the box: 0 is its corner, -1 its middle; per image */
    td_border border;
} td_averageblur_opts;

/* Takes the mean of a box around each pixel. For u8 it equals OpenCV's blur up to 256 taps, and is
 * within one level beyond. */
TD_API td_status td_averageblur(td_stream *stream, td_array **dst, const td_array *src,
                                const td_averageblur_opts *opts);

typedef struct td_conv2d_opts {
    TD_OPTS_HEADER;
    const td_array *kernel;   /* images of f32, at most 1023 a side: one for each, or for all */
    int32_t kernel_anchor[2]; /* x, y within it: 0 is its corner, -1 its middle; per image */
    td_border border;
} td_conv2d_opts;

/* Correlates each image with a kernel, as OpenCV's filter2D does; for u8, within one level. The
 * kernel is on the device of `src`. One of rank 2 may be on the CPU instead, and there be f64. */
TD_API td_status td_conv2d(td_stream *stream, td_array **dst, const td_array *src,
                           const td_conv2d_opts *opts);

typedef struct td_laplacian_opts {
    TD_OPTS_HEADER;
    int32_t ksize; /* 1, 3, 5 or 7; per image */
    double scale;  /* 1 keeps the values; per image */
    td_border border;
} td_laplacian_opts;

/* Adds the second derivatives, and saturates to the dtype of `src`. For u8 and a whole scale it
 * equals OpenCV's Laplacian. */
TD_API td_status td_laplacian(td_stream *stream, td_array **dst, const td_array *src,
                              const td_laplacian_opts *opts);

typedef enum td_adaptive_method {
    TD_ADAPTIVE_MEAN_C = 0,
    TD_ADAPTIVE_GAUSSIAN_C = 1,
} td_adaptive_method;

typedef struct td_adaptivethreshold_opts {
    TD_OPTS_HEADER;
    double max_value; /* per image */
    td_adaptive_method adaptive_method;
    td_threshold_type threshold_type; /* TD_THRESHOLD_BINARY or TD_THRESHOLD_BINARY_INV */
    int32_t block_size;               /* odd, from 3 to 1023, or to 255 if Gaussian; per image */
    double c;                         /* taken from the mean; per image */
} td_adaptivethreshold_opts;

/* Thresholds one channel of u8 against the mean of a block around each pixel, as OpenCV's
 * adaptiveThreshold does. */
TD_API td_status td_adaptivethreshold(td_stream *stream, td_array **dst, const td_array *src,
                                      const td_adaptivethreshold_opts *opts);

typedef struct td_median_blur_opts {
    TD_OPTS_HEADER;
    int32_t ksize[2]; /* width, height; odd, at most 255; per image */
} td_median_blur_opts;

/* Gives each channel the median of its window, with a replicated border. It equals OpenCV's
 * medianBlur. Floats rank in IEEE 754's total order. */
TD_API td_status td_median_blur(td_stream *stream, td_array **dst, const td_array *src,
                                const td_median_blur_opts *opts);

typedef enum td_morphology_type {
    TD_MORPHOLOGY_ERODE = 0,
    TD_MORPHOLOGY_DILATE = 1,
    TD_MORPHOLOGY_OPEN = 2,  /* erodes, then dilates */
    TD_MORPHOLOGY_CLOSE = 3, /* dilates, then erodes */
} td_morphology_type;

typedef struct td_morphology_opts {
    TD_OPTS_HEADER;
    td_morphology_type type;
    int32_t mask_size[2]; /* width, height; -1 is 3; per image */
    int32_t anchor[2];    /* x, y in the mask; -1 is its centre; per image */
    int32_t iteration;    /* 0 copies; per image */
    td_border border;     /* TD_BORDER_CONSTANT leaves out what is beyond the edge */
} td_morphology_opts;

/* Gives each channel the least or greatest value under a rectangle. It equals OpenCV's
 * morphologyEx: iterations make one larger rectangle, which may span at most 4095 pixels. Floats
 * rank in IEEE 754's total order. */
TD_API td_status td_morphology(td_stream *stream, td_array **dst, const td_array *src,
                               const td_morphology_opts *opts);

typedef struct td_cvtcolor_opts {
    TD_OPTS_HEADER;
    td_color_code code;
} td_cvtcolor_opts;

/* Converts colours, as OpenCV's cvtColor does. Grey keeps a channel axis of 1. Added alpha is the
 * type's maximum, or 1.0. */
TD_API td_status td_cvtcolor(td_stream *stream, td_array **dst, const td_array *src,
                             const td_cvtcolor_opts *opts);

typedef enum td_color_spec {
    TD_COLOR_SPEC_BT601,
    TD_COLOR_SPEC_BT709,
    TD_COLOR_SPEC_BT2020,
} td_color_spec;

typedef struct td_advcvtcolor_opts {
    TD_OPTS_HEADER;
    td_color_code code; /* one that reads or writes YUV 4:2:0 or 4:2:2 */
    td_color_spec spec;
    int32_t full_range; /* 1 if YUV spans 0 to 255; 0 if Y spans 16 to 235 */
} td_advcvtcolor_opts;

/* Converts bytes to and from subsampled YUV, with a chosen matrix and range. Chroma is the mean of
 * each 2 x 2 pixels, and is repeated when it is read. */
TD_API td_status td_advcvtcolor(td_stream *stream, td_array **dst, const td_array *src,
                                const td_advcvtcolor_opts *opts);

typedef struct td_convertto_opts {
    TD_OPTS_HEADER;
    td_dtype dtype; /* output */
    double scale;   /* 1 keeps the values */
    double offset;
} td_convertto_opts;

/* Computes src * scale + offset. Integer results round to even and saturate; NaN gives 0. */
TD_API td_status td_convertto(td_stream *stream, td_array **dst, const td_array *src,
                              const td_convertto_opts *opts);

typedef struct td_threshold_opts {
    TD_OPTS_HEADER;
    double thresh; /* per image */
    double maxval; /* per image */
    uint32_t type; /* td_threshold_type */
    /* If not NULL, these replace the two numbers: f64 or f32, one entry for each image or for all.
     */
    td_array *thresh_array;
    const td_array *maxval_array;
} td_threshold_opts;

/* Equals OpenCV's threshold. OTSU and TRIANGLE need one channel of u8. They write their levels to
 * `thresh_array`, if there is one, which must then be on the device of `src` with an entry for each
 * image. That is queued at once, even while calls are being fused, and nothing waits for it. */
TD_API td_status td_threshold(td_stream *stream, td_array **dst, const td_array *src,
                              const td_threshold_opts *opts);

typedef struct td_gamma_contrast_opts {
    TD_OPTS_HEADER;
    double gamma[4]; /* one for each channel; not negative; per image */
} td_gamma_contrast_opts;

/* Computes 255 * (src / 255)^gamma for u8, and src^gamma for floats, first cut to 0..1. */
TD_API td_status td_gamma_contrast(td_stream *stream, td_array **dst, const td_array *src,
                                   const td_gamma_contrast_opts *opts);

typedef struct td_brightness_contrast_opts {
    TD_OPTS_HEADER;
    double brightness; /* 1 keeps the values; per image, as are the others */
    double contrast;   /* 1 keeps the values */
    double brightness_shift;
    double contrast_center; /* NAN is 0.5 for floats, and half the positive range for integers */
} td_brightness_contrast_opts;

/* Computes brightness_shift + brightness * (contrast_center + contrast * (src - contrast_center)),
 * rounded as by td_convertto. The result has the dtype of `src`, or of a given `*dst`. */
TD_API td_status td_brightness_contrast(td_stream *stream, td_array **dst, const td_array *src,
                                        const td_brightness_contrast_opts *opts);

typedef struct td_color_twist_opts {
    TD_OPTS_HEADER;
    double twist[12]; /* three rows, each of three weights and an offset; per image */
} td_color_twist_opts;

/* Multiplies the first three channels by an affine matrix. A fourth is copied. */
TD_API td_status td_color_twist(td_stream *stream, td_array **dst, const td_array *src,
                                const td_color_twist_opts *opts);

/* Ends an order that has fewer than four entries, where the result is to have no more channels. */
#define TD_ORDER_END INT32_MIN

typedef struct td_channelreorder_opts {
    TD_OPTS_HEADER;
    int32_t order[4]; /* the channel of src that each takes; -1 gives zeros; per image */
    int32_t channels; /* 0 is as many as src has, or as a shorter order; output */
} td_channelreorder_opts;

/* Picks, repeats or clears channels. */
TD_API td_status td_channelreorder(td_stream *stream, td_array **dst, const td_array *src,
                                   const td_channelreorder_opts *opts);

typedef struct td_composite_opts {
    TD_OPTS_HEADER;
    const td_array *background; /* images like those of src, one for each or one for all */
    const td_array *fgmask;     /* the same with one channel */
    int32_t outchannels;        /* 3, or 4 to add an alpha of 255; output */
} td_composite_opts;

/* Computes background + (src - background) * fgmask / 255, rounded, on three channels of u8. */
TD_API td_status td_composite(td_stream *stream, td_array **dst, const td_array *src,
                              const td_composite_opts *opts);

typedef struct td_normalize_opts {
    TD_OPTS_HEADER;
    const td_array *base;  /* f32; one value for each channel, or broadcast against src */
    const td_array *scale; /* the same */
    uint32_t flags;        /* td_normalize_flags */
    double globalscale;    /* 1 keeps the values */
    double globalshift;
    double epsilon;
} td_normalize_opts;

/* Computes (src - base) * k * globalscale + globalshift in f32, where k is `scale`, or
 * 1 / sqrt(scale^2 + epsilon) with TD_NORMALIZE_SCALE_IS_STDDEV. The result has the dtype of `src`,
 * or of a given `*dst`. `base` and `scale` are on the device of `src`; values for each channel may
 * be on the CPU instead. */
TD_API td_status td_normalize(td_stream *stream, td_array **dst, const td_array *src,
                              const td_normalize_opts *opts);

/* Drawing. These three copy `src` and then draw. If `*dst` is `src` they touch only the pixels that
 * they draw, and never any outside an image. Their options are read during the call, and inside
 * td_fuse_begin they run at once, with the recorded calls that lead to them. */

typedef struct td_bounding_box {
    int32_t image;           /* in the batch */
    int32_t box[4];          /* x, y, width, height; the corner is moved into the image */
    int32_t thickness;       /* of the outline; if negative, border_color fills the box instead */
    uint8_t border_color[4]; /* in the image's order, then an alpha; alpha 0 skips the box */
    uint8_t fill_color[4];
} td_bounding_box;

typedef struct td_bndbox_opts {
    TD_OPTS_HEADER;
    const td_bounding_box *bboxes;
    int64_t bbox_count;
} td_bndbox_opts;

/* Blends boxes onto u8 images, in their order. */
TD_API td_status td_bndbox(td_stream *stream, td_array **dst, const td_array *src,
                           const td_bndbox_opts *opts);

typedef struct td_blur_box {
    int32_t image;
    int32_t box[4];      /* as in td_bounding_box */
    int32_t kernel_size; /* in cells of a grid of 32x32 over the box; under 1 skips the box */
} td_blur_box;

typedef struct td_boxblur_opts {
    TD_OPTS_HEADER;
    const td_blur_box *bboxes;
    int64_t bbox_count;
} td_boxblur_opts;

/* Hides what is in some boxes of u8 images, behind a coarse blur of `src`. */
TD_API td_status td_boxblur(td_stream *stream, td_array **dst, const td_array *src,
                            const td_boxblur_opts *opts);

/* The arrays describe K areas. They have any shape, and are on any device. */
typedef struct td_erase_opts {
    TD_OPTS_HEADER;
    const td_array *anchor;      /* K times x, y */
    const td_array *erasing;     /* K times width, height, and a mask with bit c for channel c */
    const td_array *values;      /* K times a value for each channel; or one for all */
    const td_array *image_index; /* K */
    int32_t random;              /* 1 writes noise from 0 to 255 in place of the values */
    uint32_t seed;
} td_erase_opts;

/* Overwrites rectangles, which are cut to their images. */
TD_API td_status td_erase(td_stream *stream, td_array **dst, const td_array *src,
                          const td_erase_opts *opts);

typedef struct td_nms_opts {
    TD_OPTS_HEADER;
    const td_array *scores; /* (N, M) or (N, M, 1), on the device of src */
    double score_threshold; /* a box with a lower score is dropped */
    double iou_threshold;   /* from 0 to 1; a greater intersection over union suppresses */
    int32_t greedy;         /* 1 lets only kept boxes suppress; 0 is CV-CUDA's rule */
} td_nms_opts;

/* Non-maximum suppression. `src` is no image, but (N, M, 4) boxes: x, y, width, height. `*dst` is a
 * u8 mask (N, M) of those kept, and must not overlap the inputs. N may be left out throughout. Of
 * equal scores, the lower index wins. */
TD_API td_status td_nms(td_stream *stream, td_array **dst, const td_array *src,
                        const td_nms_opts *opts);

/* Starts recording this thread's operator calls. Until td_fuse_end, a new result has its shape but
 * is computed only when its memory is needed, so that a chain runs as few kernels with the same
 * bits. Until then, keep results on this thread, and change sources only through Treadle. Pairs may
 * nest; the outermost counts. */
TD_API void td_fuse_begin(void);

/* Computes the recorded results that the caller still holds, so release intermediates first. After
 * a failure, using a result that was not computed is an error. */
TD_API td_status td_fuse_end(void);

/* As td_fuse_begin, and keeps an account of the kernels that run. It cannot nest in itself. */
TD_API td_status td_explain_begin(void);

/* As td_fuse_end. `*text` receives each kernel's stages and why the chain was cut after it. Free it
 * with td_text_free. */
TD_API td_status td_explain_end(char **text);

#endif
