#include "image/plan/linear.h"

#include <float.h>

enum {
    MAX_SIZE = 7
};

static const tdi_param params[] = {
    TDI_INTS(td_laplacian_opts, ksize, 1, 1, MAX_SIZE,
             "The aperture, odd. 1 is the 3x3 cross with a centre of -4.", .flags = TDI_PER_IMAGE),
    TDI_REALS(td_laplacian_opts, scale, 1, -FLT_MAX, FLT_MAX, "Multiplies the result.",
              .flags = TDI_PER_IMAGE | TDI_OPTIONAL, .fallback = 1),
    TDI_BORDER(td_laplacian_opts),
    {0},
};

/* Each second derivative is smoothed along the other axis. */
static const struct aperture {
    int8_t derivative[MAX_SIZE];
    int8_t smoothing[MAX_SIZE];
} apertures[] = {
    {{1, -2, 1}, {0, 1, 0}},
    {{1, -2, 1}, {1, 2, 1}},
    {{1, 0, -2, 0, 1}, {1, 4, 6, 4, 1}},
    {{1, 2, -1, -4, -1, 2, 1}, {1, 6, 15, 20, 15, 6, 1}},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_laplacian_opts *opts = options;
    if (opts->ksize % 2 == 0) {
        return tdi_fail(TD_INVALID, "ksize must be 1, 3, 5 or 7, got %d", opts->ksize);
    }
    const struct aperture *taps = &apertures[opts->ksize / 2];
    const int32_t size = tdi_max(opts->ksize, 3);
    const tdi_patch square = {size, size, size / 2, size / 2};
    float *table = NULL;
    TDI_TRY(tdi_new_stencil_table(image, square, &table));
    for (int32_t y = 0; y < size; y++) {
        for (int32_t x = 0; x < size; x++) {
            const int weight =
                taps->derivative[x] * taps->smoothing[y] + taps->smoothing[x] * taps->derivative[y];
            table[y * size + x] = (float)weight * (float)opts->scale;
        }
    }
    return tdi_add_stencil(image, (tdi_stencil_args){.footprint = square, .table = table},
                           opts->border);
}

const tdi_op tdi_op_laplacian = {
    .name = "laplacian",
    .doc = "Adds the second derivatives along x and y. The result keeps the dtype, so in an "
           "unsigned image negative values become 0.",
    .promise = "cv2.Laplacian: uint8 is exact with a whole scale, and otherwise within 1. Other "
               "types are as for conv2d.",
    .params = params,
    .opts_size = sizeof(td_laplacian_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_laplacian(td_stream *stream, td_array **dst, const td_array *src,
                       const td_laplacian_opts *opts)
{
    return tdi_apply(&tdi_op_laplacian, stream, dst, src, opts);
}
