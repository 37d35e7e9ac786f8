/* Operators that draw, hide or choose among rectangles. */
#ifndef TREADLE_IMAGE_BOXES_H
#define TREADLE_IMAGE_BOXES_H

#include "treadle/image/options.h"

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

#endif
