#include "image/pixel/level.h"
#include "image/plan/lower.h"

#include <assert.h>
#include <float.h>

enum {
    METHODS = TD_THRESHOLD_OTSU | TD_THRESHOLD_TRIANGLE
};

static_assert((int)TDI_THRESHOLD_TOZERO_INV == (int)TD_THRESHOLD_TOZERO_INV &&
                  (int)TDI_LEVEL_TRIANGLE == (int)TD_THRESHOLD_TRIANGLE,
              "one list of types");

#define CHOICE(name) {#name, TD_THRESHOLD_##name}
static const tdi_enum types = {"ThresholdType", (const tdi_choice[]){CHOICE(BINARY),
                                                                     CHOICE(BINARY_INV),
                                                                     CHOICE(TRUNC),
                                                                     CHOICE(TOZERO),
                                                                     CHOICE(TOZERO_INV),
                                                                     CHOICE(OTSU),
                                                                     CHOICE(TRIANGLE),
                                                                     {NULL, 0}}};

static const tdi_param params[] = {
    TDI_REALS(td_threshold_opts, thresh, 1, -DBL_MAX, DBL_MAX,
              "Values are compared with it. With OTSU or TRIANGLE it is ignored, and a float64 or "
              "float32 array on the device of src receives the chosen levels.",
              .flags = TDI_PER_IMAGE, .array_offset = offsetof(td_threshold_opts, thresh_array)),
    TDI_REALS(td_threshold_opts, maxval, 1, -DBL_MAX, DBL_MAX,
              "What BINARY and BINARY_INV write; for integers, rounded and saturated.",
              .flags = TDI_PER_IMAGE, .array_offset = offsetof(td_threshold_opts, maxval_array)),
    TDI_ENUM(td_threshold_opts, type, types,
             "One of the first five, which may be OR-ed with OTSU or TRIANGLE for one channel of "
             "uint8. Those two alone imply BINARY.",
             .combines = true),
    {0},
};

/* The first image binds the arrays, which serve the whole batch. */
static td_status bind_arrays(tdi_lowering *image, const td_threshold_opts *opts,
                             tdi_threshold_args *args)
{
    const int32_t method = (int32_t)opts->type & METHODS;
    if (method != 0) {
        if (image->format.dtype != TD_U8 || image->format.channels != 1) {
            return tdi_fail(TD_INVALID,
                            "src must have 1 channel of uint8 for OTSU or TRIANGLE, got %d of %s",
                            image->format.channels, td_dtype_name(image->format.dtype));
        }
        TDI_TRY(tdi_add_reduction(image, method, "thresh", opts->thresh_array, &args->level));
    } else if (opts->thresh_array != NULL) {
        TDI_TRY(tdi_bind_numbers(image, "thresh", opts->thresh_array, &args->level));
    }
    return opts->maxval_array != NULL
               ? tdi_bind_numbers(image, "maxval", opts->maxval_array, &args->maximum)
               : TD_OK;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_threshold_opts *opts = options;
    const uint32_t rule = opts->type & ~(uint32_t)METHODS;
    if (opts->type == 0 || (rule & (rule - 1)) != 0 || (opts->type & METHODS) == METHODS) {
        return tdi_fail(TD_INVALID,
                        "type must be one of BINARY, BINARY_INV, TRUNC, TOZERO and TOZERO_INV, "
                        "with at most one of OTSU and TRIANGLE, got %u",
                        opts->type);
    }
    tdi_point_args args = {.threshold = {.level = {0}}};
    if (image->index == 0) {
        TDI_TRY(bind_arrays(image, opts, &args.threshold));
    } else {
        args = *tdi_first_image_point(image)->args;
    }
    args.threshold.level.constant = opts->thresh;
    args.threshold.maximum.constant = opts->maxval;
    return tdi_add_image_point(image, TDI_POINT_THRESHOLD, rule != 0 ? rule : TDI_THRESHOLD_BINARY,
                               image->format, &args);
}

const tdi_op tdi_op_threshold = {
    .name = "threshold",
    .doc = "Compares each value with a level, strictly. Float arrays of thresh and maxval are read "
           "on the device, and OTSU and TRIANGLE choose their levels there, so nothing waits.",
    .promise = "cv2.threshold: exact, and so are the levels that OTSU and TRIANGLE choose. TRUNC "
               "under the range of int16 gives its minimum, where OpenCV gives 0.",
    .params = params,
    .opts_size = sizeof(td_threshold_opts),
    .dtypes = TDI_GEOMETRY_DTYPES | TDI_DTYPE(TD_F64),
    .lower = lower,
};

td_status td_threshold(td_stream *stream, td_array **dst, const td_array *src,
                       const td_threshold_opts *opts)
{
    return tdi_apply(&tdi_op_threshold, stream, dst, src, opts);
}
