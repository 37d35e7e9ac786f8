/* Lowering to the sample stage. */
#ifndef TDI_IMAGE_PLAN_SAMPLE_H
#define TDI_IMAGE_PLAN_SAMPLE_H

#include "image/plan/lower.h"

/* Nearest, linear and cubic; and the same, each with or without TD_WARP_INVERSE_MAP. */
extern const tdi_enum tdi_sample_interps, tdi_warp_flags;

#define TDI_SAMPLE_PROMISE                                                                         \
    "Nearest takes the same pixel, ties aside. Linear and cubic are within 1 level for 8 and 16 "  \
    "bits, and 1e-6 of the image's range for float32, of the formula at coordinates computed in "  \
    "float32."

#define TDI_WARP_PROMISE                                                                           \
    " OpenCV departs from the formula in linear warps of int16 or of two channels, where it "      \
    "rounds coordinates to 1/32, and in cubic ones more than an image's size beyond a reflected "  \
    "or wrapped edge."

/* The table rows that the two warps share, after the matrix. */
#define TDI_WARP_PARAMS(opts, values)                                                              \
    TDI_PARAM(TDI_PARAM_MATRIX, opts, xform,                                                       \
              "Takes points of src to the result, or back with WARP_INVERSE_MAP. A float array "   \
              "of Treadle's, or on the GPU, is read where it is when the work runs.",              \
              .flags = TDI_PER_IMAGE, .length = (values)),                                         \
        TDI_ENUM(opts, flags, tdi_warp_flags, "How pixels are interpolated.",                      \
                 .flags = TDI_OPTIONAL, .fallback = TD_INTERP_LINEAR),                             \
        TDI_BORDER_MODE(opts), TDI_BORDER_VALUE(opts),                                             \
        TDI_INTS(opts, size, 2, 0, TD_MAX_IMAGE_SIDE,                                              \
                 "The (width, height) of the result; 0 keeps that of src.",                        \
                 .flags = TDI_OPTIONAL | TDI_OUTPUT | TDI_KEYWORD_ONLY)

static inline int32_t tdi_sample_taps(td_interp interp)
{
    return interp == TD_INTERP_CUBIC ? 4 : interp == TD_INTERP_LINEAR ? 2 : 1;
}

/* Arguments that still lack their matrix, and what `from` holds. */
tdi_sample_args tdi_sampler(const tdi_lowering *image, tdi_mapping mapping, td_interp interp,
                            td_border border, const double border_value[TDI_MAX_CHANNELS]);

/* Sets the matrix of an affine or perspective mapping from the parameter "xform". */
td_status tdi_bind_matrix(tdi_lowering *image, const td_matrix *xform, bool is_forward,
                          tdi_sample_args *args);

/* The result has the size of the caller's destination; or else `size`, where 0 keeps the image's.
 */
td_status tdi_add_sample(tdi_lowering *image, const int32_t size[2], const tdi_sample_args *args);

#endif
