#include "image/cpu/rows/rows.h"

TDI_ALWAYS_INLINE void decode(uint8_t *out, tdi_yuv_run in, int64_t pixels, int channels)
{
    for (int64_t x = 0; x < pixels; x++, out += channels) {
        const uint8_t y = (uint8_t)in.row.y[x * in.luma_step];
        const uint8_t u = (uint8_t)in.row.u[(x >> 1) * in.chroma_step];
        const uint8_t v = (uint8_t)in.row.v[(x >> 1) * in.chroma_step];
        for (int c = 0; c < channels; c++) {
            out[c] = (uint8_t)tdi_decoded_channel(&in.weights, y, u, v, c, channels, in.blue);
        }
    }
}

void tdi_plain_decode_yuv(uint8_t *out, const tdi_yuv_run *in, int64_t pixels)
{
    TDI_WITH_CONSTANT_1_TO_4(in->channels, decode, out, *in, pixels);
}

void tdi_plain_encode_yuv(const tdi_yuv_run *out, const uint8_t *in, const uint8_t *below,
                          int64_t pixels)
{
    const tdi_yuv_run run = *out;
    const int red = 2 - run.blue;
    for (int64_t x = 0; x < pixels; x++) {
        const uint8_t *pixel = in + x * run.channels;
        run.row.y[x * run.luma_step] =
            (char)tdi_encoded_luma(&run.weights, pixel[run.blue], pixel[1], pixel[red]);
    }
    for (int64_t pair = 0; below != NULL && pair < pixels / 2; pair++) {
        int32_t sums[3];
        for (int c = 0; c < 3; c++) {
            const int64_t left = 2 * pair * run.channels + c;
            const int64_t right = left + run.channels;
            sums[c] = tdi_block_sum(&run.weights, in[left], in[right] + below[left] + below[right]);
        }
        run.row.u[pair * run.chroma_step] =
            (char)tdi_encoded_chroma(run.weights.u, sums[run.blue], sums[1], sums[red]);
        run.row.v[pair * run.chroma_step] =
            (char)tdi_encoded_chroma(run.weights.v, sums[run.blue], sums[1], sums[red]);
    }
}
