/* An operator is a parameter table and a function that lowers one image to stages. The argument
 * checks, the Python signature and the reference page all come from the table. */
#ifndef TDI_IMAGE_OP_H
#define TDI_IMAGE_OP_H

#include "base/status.h"
#include "image/pass.h"

/* X(name) for every operator, each defined as tdi_op_NAME in ops/NAME.c. */
#define TDI_OPERATORS(X)                                                                           \
    X(adaptivethreshold)                                                                           \
    X(advcvtcolor)                                                                                 \
    X(averageblur)                                                                                 \
    X(bilateral_filter)                                                                            \
    X(bndbox)                                                                                      \
    X(boxblur)                                                                                     \
    X(brightness_contrast)                                                                         \
    X(center_crop)                                                                                 \
    X(channelreorder)                                                                              \
    X(color_twist)                                                                                 \
    X(composite)                                                                                   \
    X(conv2d)                                                                                      \
    X(convertto)                                                                                   \
    X(copymakeborder)                                                                              \
    X(copymakeborderstack)                                                                         \
    X(crop_flip_normalize_reformat)                                                                \
    X(customcrop)                                                                                  \
    X(cvtcolor)                                                                                    \
    X(erase)                                                                                       \
    X(flip)                                                                                        \
    X(gamma_contrast)                                                                              \
    X(gaussian)                                                                                    \
    X(joint_bilateral_filter)                                                                      \
    X(laplacian)                                                                                   \
    X(letterbox)                                                                                   \
    X(median_blur)                                                                                 \
    X(morphology)                                                                                  \
    X(nms)                                                                                         \
    X(normalize)                                                                                   \
    X(padandstack)                                                                                 \
    X(pillowresize)                                                                                \
    X(random_resized_crop)                                                                         \
    X(reformat)                                                                                    \
    X(remap)                                                                                       \
    X(resize)                                                                                      \
    X(resize_crop_convert_reformat)                                                                \
    X(rotate)                                                                                      \
    X(stack)                                                                                       \
    X(threshold)                                                                                   \
    X(warp_affine)                                                                                 \
    X(warp_perspective)

/* Sets of dtypes. */
#define TDI_DTYPE(dtype) (1U << (dtype))
#define TDI_FLOATS (TDI_DTYPE(TD_F16) | TDI_DTYPE(TD_F32))
#define TDI_GEOMETRY_DTYPES (TDI_DTYPE(TD_U8) | TDI_DTYPE(TD_U16) | TDI_DTYPE(TD_I16) | TDI_FLOATS)
#define TDI_FILTER_DTYPES (TDI_GEOMETRY_DTYPES | TDI_DTYPE(TD_I32))
#define TDI_NUMBER_DTYPES (TDI_FILTER_DTYPES | TDI_DTYPE(TD_I8) | TDI_DTYPE(TD_F64))
#define TDI_COPY_DTYPES ((TDI_DTYPE(TD_BOOL + 1) - 1) & ~TDI_DTYPE(TD_C128))

typedef enum tdi_param_type {
    TDI_PARAM_INT,    /* `length` int32_t from `low` to `high`; in Python, four may be a RectI */
    TDI_PARAM_REAL,   /* `length` finite doubles from `low` to `high` */
    TDI_PARAM_ENUM,   /* one of `choices`, in 32 bits */
    TDI_PARAM_DTYPE,  /* a td_dtype among the operator's own */
    TDI_PARAM_LAYOUT, /* a const char * */
    TDI_PARAM_ARRAY,  /* a const td_array * of float32; in Python, also a number or a list */
    TDI_PARAM_FORMAT, /* a channel count in 32 bits, or 0; in Python a Format of src's dtype */
    TDI_PARAM_IMAGE,  /* a const td_array * of images, as src is; see tdi_bind_image */
    TDI_PARAM_COLOR,  /* four doubles; in Python up to four, the rest 0, or one number for all */
    TDI_PARAM_MATRIX, /* a td_matrix of `length` values, which need not be finite */
    TDI_PARAM_SHAPE,  /* in Python the result's whole shape, stored as its int32_t width, height */
    /* A const td_array * that the operator checks; in Python, also a number or a list. */
    TDI_PARAM_NUMBERS,
    /* A pointer to structs of `length` bytes and then their int64_t count. In Python, an object of
     * the class that `choices` names; see cv/_boxes.py. */
    TDI_PARAM_RECORDS,
} tdi_param_type;

typedef enum tdi_param_flags {
    TDI_OPTIONAL = 1 << 0,     /* Python's default is `fallback` */
    TDI_PER_IMAGE = 1 << 1,    /* may differ between the images of a batch */
    TDI_OUTPUT = 1 << 2,       /* describes a new result; the _into form has no such parameter */
    TDI_KEYWORD_ONLY = 1 << 3, /* in Python */
    TDI_TENSOR_FORM = 1 << 4,  /* only in CV-CUDA's signature for tensors */
    TDI_RAGGED_FORM = 1 << 5,  /* only in CV-CUDA's signature for ragged batches */
    TDI_UNUSED = 1 << 6,       /* Python accepts it for CV-CUDA's sake; it has no field */
    TDI_SYNONYM = 1 << 7,      /* another Python spelling of a field; give exactly one of them */
    /* Optional, but not in the ragged signature, which could then be taken for the other. */
    TDI_RAGGED_NEEDS = 1 << 12,
    TDI_INTO_FORM = 1 << 8, /* only in Python's _into form */
} tdi_param_flags;

/* The shapes that Python accepts for per-image numbers. All but the first take one row for all. */
typedef enum tdi_spread {
    TDI_SPREAD_EXACT,
    TDI_SPREAD_ONE_OR_EACH,
    TDI_SPREAD_CHANNELS,     /* a row is one number, or one for each channel of src */
    TDI_SPREAD_UP_TO,        /* a row may be short, and is filled up with `fallback` */
    TDI_SPREAD_ROWS_OF_FOUR, /* a row may be a matrix with four columns */
} tdi_spread;

/* The fields of a TDI_PARAM_RECORDS. */
typedef struct tdi_records {
    const void *items;
    int64_t count;
} tdi_records;

typedef struct tdi_choice {
    const char *name;
    int32_t value;
} tdi_choice;

typedef struct tdi_enum {
    const char *name;          /* the Python class */
    const tdi_choice *choices; /* the members that are implemented; a NULL name ends them */
} tdi_enum;

typedef struct tdi_param {
    const char *name; /* in Python and in messages; NULL ends a table */
    const char *doc;
    tdi_param_type type;
    uint32_t flags;
    size_t offset;
    int length;
    double low;
    double high;
    double fallback; /* if it is NaN, the value may be too, and the operator then chooses one */
    const tdi_enum *choices;
    bool combines; /* the choices are bits, which may be OR-ed */
    tdi_spread spread;
    size_t array_offset; /* if not 0, of the td_array * that takes a float array given in Python */
} tdi_param;

/* Table rows. What follows the text sets further fields, such as .flags. */
#define TDI_PARAM(kind, opts, field, ...)                                                          \
    {.name = #field, .type = (kind), .offset = offsetof(opts, field), .doc = __VA_ARGS__}
#define TDI_INTS(opts, field, count, least, most, ...)                                             \
    TDI_PARAM(TDI_PARAM_INT, opts, field, __VA_ARGS__, .length = (count), .low = (least),          \
              .high = (most))
#define TDI_REALS(opts, field, count, least, most, ...)                                            \
    TDI_PARAM(TDI_PARAM_REAL, opts, field, __VA_ARGS__, .length = (count), .low = (least),         \
              .high = (most))
#define TDI_ENUM(opts, field, members, ...)                                                        \
    TDI_PARAM(TDI_PARAM_ENUM, opts, field, __VA_ARGS__, .choices = &(members))
#define TDI_BORDER(opts)                                                                           \
    TDI_ENUM(opts, border, tdi_borders, "What lies beyond the edge.", .flags = TDI_OPTIONAL)
#define TDI_BORDER_MODE(opts)                                                                      \
    TDI_ENUM(opts, border_mode, tdi_borders, "What lies beyond the edge.", .flags = TDI_OPTIONAL)
#define TDI_BORDER_VALUE(opts)                                                                     \
    TDI_PARAM(TDI_PARAM_COLOR, opts, border_value,                                                 \
              "The pixel beyond a constant border, rounded and saturated to the type.",            \
              .flags = TDI_OPTIONAL, .length = TDI_MAX_CHANNELS)

extern const tdi_enum tdi_borders;

/* The image that an operator is lowering. plan/lower.h adds stages to it. */
typedef struct tdi_lowering tdi_lowering;

typedef struct tdi_op {
    const char *name;
    const char *src_name; /* in Python, if not src */
    const char *doc;      /* a sentence or two */
    const char *promise;  /* how closely each type follows its reference */
    const tdi_param *params;
    size_t opts_size;
    uint32_t dtypes;
    bool fills_corner;   /* a given destination may be larger than the result */
    bool changes_layout; /* a given destination with no layout has the one that src has not */
    bool stacks;         /* a new result is a tensor, even where it would be ragged */
    bool is_random;      /* its images differ even where their sizes and options do not */
    /* Called with checked options, once for each image that may differ from the others. It must add
     * the same kinds of stage each time. Its messages get the operator's name put before them. */
    td_status (*lower)(tdi_lowering *image, const void *options);
    /* An opaque operator has this instead, and does all that tdi_apply promises. */
    td_status (*apply)(td_stream *stream, td_array **dst, const td_array *src, const void *options);
} tdi_op;

#define TDI_DECLARE_OPERATOR(name) extern const tdi_op tdi_op_##name;
TDI_OPERATORS(TDI_DECLARE_OPERATOR)

/* What every public operator function does; treadle/image.h has the contract. */
td_status tdi_apply(const tdi_op *op, td_stream *stream, td_array **dst, const td_array *src,
                    const void *options);

/* How many of the last axes of `shape` hold a matrix of `length` values: 2, or 1 if it is flat. One
 * more may come before them. 0 if the shape is no such thing. */
static inline int tdi_matrix_axes(const int64_t *shape, int ndim, int length)
{
    if (ndim >= 1 && ndim <= 2 && shape[ndim - 1] == length) {
        return 1;
    }
    return ndim >= 2 && ndim <= 3 && shape[ndim - 2] == length / 3 && shape[ndim - 1] == 3 ? 2 : 0;
}

bool tdi_is_choice(const tdi_param *param, int64_t value);

/* Reads a TDI_PARAM_SHAPE, which must match `src` in all but height and width. */
td_status tdi_size_from_shape(const tdi_op *op, const td_array *src, const int64_t *shape, int ndim,
                              int32_t size[2]);

#endif
