/* The rows that decode and encode YUV 4:2:0 and 4:2:2. rows.h has the rules for all rows. */
#ifndef TDI_IMAGE_CPU_ROWS_SUBSAMPLED_ROWS_H
#define TDI_IMAGE_CPU_ROWS_SUBSAMPLED_ROWS_H

#include "image/pixel/subsampled.h"

/* The samples of a run of pixels whose first two share their chroma. Steps are in bytes. */
typedef struct tdi_yuv_run {
    tdi_yuv_row row;
    int64_t luma_step;
    int64_t chroma_step;
    bool is_dense; /* by tdi_yuv_is_dense */
    int channels;  /* of the colour pixels */
    int blue;
    tdi_yuv_weights weights;
} tdi_yuv_run;

static inline tdi_yuv_run tdi_yuv_run_from(tdi_yuv_run run, int64_t x)
{
    run.row.y += x * run.luma_step;
    run.row.u += x / 2 * run.chroma_step;
    run.row.v += x / 2 * run.chroma_step;
    return run;
}

typedef void tdi_decode_yuv_row(uint8_t *out, const tdi_yuv_run *in, int64_t pixels);

/* To 4:2:0, from an even number of pixels. Chroma is made only if the row `below` is given. */
typedef void tdi_encode_yuv_row(const tdi_yuv_run *out, const uint8_t *in, const uint8_t *below,
                                int64_t pixels);

#endif
