/* Operators that crop, flip, pad, stack or change the layout. */
#ifndef TREADLE_IMAGE_FRAMING_H
#define TREADLE_IMAGE_FRAMING_H

#include "treadle/image/options.h"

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

#endif
