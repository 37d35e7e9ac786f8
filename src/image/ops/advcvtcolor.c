#include "image/ops/cvtcolor_subsampled.h"

#define CHOICE(code, ...) {#code, TD_COLOR_##code},

static const tdi_enum codes = {"ColorConversion",
                               (const tdi_choice[]){TDI_SUBSAMPLED_CODES(CHOICE){NULL, 0}}};

static const tdi_enum specs = {"ColorSpec", (const tdi_choice[]){{"BT601", TD_COLOR_SPEC_BT601},
                                                                 {"BT709", TD_COLOR_SPEC_BT709},
                                                                 {"BT2020", TD_COLOR_SPEC_BT2020},
                                                                 {NULL, 0}}};

static const tdi_param params[] = {
    TDI_ENUM(td_advcvtcolor_opts, code, codes, "The conversion."),
    TDI_ENUM(td_advcvtcolor_opts, spec, specs, "The colour matrix."),
    TDI_INTS(td_advcvtcolor_opts, full_range, 1, 0, 1,
             "Whether YUV spans 0 to 255. Otherwise Y spans 16 to 235, and U and V 16 to 240.",
             .flags = TDI_OPTIONAL | TDI_KEYWORD_ONLY),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    static const tdi_yuv_matrix matrices[] = {[TD_COLOR_SPEC_BT601] = TDI_YUV_BT601,
                                              [TD_COLOR_SPEC_BT709] = TDI_YUV_BT709,
                                              [TD_COLOR_SPEC_BT2020] = TDI_YUV_BT2020};
    const td_advcvtcolor_opts *opts = options;
    return tdi_lower_subsampled(image, opts->code, matrices[opts->spec], opts->full_range != 0);
}

const tdi_op tdi_op_advcvtcolor = {
    .name = "advcvtcolor",
    .doc = "Converts to and from subsampled YUV with a chosen matrix and range. The shapes are "
           "those of cvtcolor. Chroma is the mean of each 2x2 pixels, and is repeated when it is "
           "read. YUV 4:4:4 is not implemented: use color_twist.",
    .promise = "The standard's formula, rounded to the nearest level; ties to within 0.001 may go "
               "either way.",
    .params = params,
    .opts_size = sizeof(td_advcvtcolor_opts),
    .dtypes = TDI_DTYPE(TD_U8),
    .lower = lower,
};

td_status td_advcvtcolor(td_stream *stream, td_array **dst, const td_array *src,
                         const td_advcvtcolor_opts *opts)
{
    return tdi_apply(&tdi_op_advcvtcolor, stream, dst, src, opts);
}
