/* What operators lend to those that are composed of them. */
#ifndef TDI_IMAGE_OPS_PARTS_H
#define TDI_IMAGE_OPS_PARTS_H

#include "image/plan/lower.h"

extern const tdi_enum tdi_resize_interps;
extern const tdi_enum tdi_normalize_flags;

/* The three spellings of a result's `size`: CV-CUDA's two, and the keyword that comes last. */
#define TDI_SHAPE_AND_SIZES(opts)                                                                  \
    {.name = "shape",                                                                              \
     .doc = "The whole shape of the result, in the layout of src.",                                \
     .type = TDI_PARAM_SHAPE,                                                                      \
     .flags = TDI_OUTPUT | TDI_SYNONYM | TDI_TENSOR_FORM,                                          \
     .offset = offsetof(opts, size)},                                                              \
    {                                                                                              \
        .name = "sizes", .doc = "A (width, height) for each image.", .type = TDI_PARAM_INT,        \
        .flags = TDI_OUTPUT | TDI_SYNONYM | TDI_RAGGED_FORM | TDI_PER_IMAGE,                       \
        .offset = offsetof(opts, size), .length = 2, .low = 1, .high = TD_MAX_IMAGE_SIDE           \
    }
#define TDI_SIZE(opts)                                                                             \
    TDI_INTS(opts, size, 2, 1, TD_MAX_IMAGE_SIDE, "The (width, height) of the result.",            \
             .flags = TDI_OUTPUT | TDI_SYNONYM | TDI_KEYWORD_ONLY | TDI_PER_IMAGE)

/* td_normalize, with a result of `dtype`. */
td_status tdi_lower_normalize(tdi_lowering *image, const td_normalize_opts *opts, td_dtype dtype);

/* A size that describes the result: that of a given destination, or else `asked`. */
static inline int32_t tdi_result_width(const tdi_lowering *image, int32_t asked)
{
    return image->dst != NULL ? image->dst_width : asked;
}

static inline int32_t tdi_result_height(const tdi_lowering *image, int32_t asked)
{
    return image->dst != NULL ? image->dst_height : asked;
}

#endif
