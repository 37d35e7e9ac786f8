/* What the options of several operators share. treadle/image.h has the rules for all of them. */
#ifndef TREADLE_IMAGE_OPTIONS_H
#define TREADLE_IMAGE_OPTIONS_H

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

#endif
