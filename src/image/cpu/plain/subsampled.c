#include "image/cpu/rows.h"

TDI_ALWAYS_INLINE void decode(uint8_t *out, tdi_yuv_run in, int64_t pixels, int channels)
{
    for (int64_t x = 0; x < pixels; x++, out += channels) {
        const uint8_t y = (uint8_t)in.row.y[x * in.luma_step];
        const uint8_t u = (uint8_t)in.row.u[(x >> 1) * in.chroma_step];
        const uint8_t v = (uint8_t)in.row.v[(x >> 1) * in.chroma_step];
        for (int c = 0; c < channels; c++) {
            out[c] = (uint8_t)tdi_decoded_channel(y, u, v, c, channels, in.blue);
        }
    }
}

void tdi_plain_decode_yuv(uint8_t *out, const tdi_yuv_run *in, int64_t pixels)
{
    TDI_WITH_CONSTANT_1_TO_4(in->channels, decode, out, *in, pixels);
}

void tdi_plain_encode_yuv(const tdi_yuv_run *out, const uint8_t *in, int64_t pixels,
                          bool with_chroma)
{
    const tdi_yuv_run run = *out;
    for (int64_t x = 0; x < pixels; x++, in += run.channels) {
        const int32_t blue = in[run.blue];
        const int32_t green = in[1];
        const int32_t red = in[2 - run.blue];
        run.row.y[x * run.luma_step] = (char)tdi_encoded_y(blue, green, red);
        if (with_chroma && x % 2 == 0) {
            run.row.u[x / 2 * run.chroma_step] = (char)tdi_encoded_u(blue, green, red);
            run.row.v[x / 2 * run.chroma_step] = (char)tdi_encoded_v(blue, green, red);
        }
    }
}
