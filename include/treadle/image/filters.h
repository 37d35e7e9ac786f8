/* Operators that read a window around each pixel. */
#ifndef TREADLE_IMAGE_FILTERS_H
#define TREADLE_IMAGE_FILTERS_H

#include "treadle/image/options.h"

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

#endif
