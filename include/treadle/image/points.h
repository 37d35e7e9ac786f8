/* Operators that change the value of each pixel where it is. */
#ifndef TREADLE_IMAGE_POINTS_H
#define TREADLE_IMAGE_POINTS_H

#include "treadle/image/options.h"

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

#endif
