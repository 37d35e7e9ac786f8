/* Operators that resize or warp. */
#ifndef TREADLE_IMAGE_RESAMPLING_H
#define TREADLE_IMAGE_RESAMPLING_H

#include "treadle/image/options.h"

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

#endif
