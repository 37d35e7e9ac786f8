/* Operators that do several steps of making a network's input. */
#ifndef TREADLE_IMAGE_PREPROCESSING_H
#define TREADLE_IMAGE_PREPROCESSING_H

#include "treadle/image/options.h"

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

#endif
