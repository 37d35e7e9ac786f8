/* The plain rows of color_rows.h. */
#include "image/cpu/rows/rows.h"

#define DEFINE_PLANES(kind, type)                                                                  \
    TDI_ALWAYS_INLINE void split_##kind(type planes[3][TDI_COLOR_BLOCK], const type in[],          \
                                        int first)                                                 \
    {                                                                                              \
        for (int64_t i = 0; i < TDI_COLOR_BLOCK; i++) {                                            \
            planes[first][i] = in[3 * i];                                                          \
            planes[1][i] = in[3 * i + 1];                                                          \
            planes[2 - first][i] = in[3 * i + 2];                                                  \
        }                                                                                          \
    }                                                                                              \
    TDI_ALWAYS_INLINE void merge_##kind(type out[], type planes[3][TDI_COLOR_BLOCK], int first)    \
    {                                                                                              \
        for (int64_t i = 0; i < TDI_COLOR_BLOCK; i++) {                                            \
            out[3 * i] = planes[first][i];                                                         \
            out[3 * i + 1] = planes[1][i];                                                         \
            out[3 * i + 2] = planes[2 - first][i];                                                 \
        }                                                                                          \
    }

DEFINE_PLANES(bytes, uint8_t)
DEFINE_PLANES(words, uint16_t)
DEFINE_PLANES(floats, float)

#define TDI_ROW(name) tdi_plain_##name
#include "image/cpu/rows/color_loops.h"

DEFINE_COLOR_LOOP(byte_loop, uint8_t, bytes, tdi_color_ints, int32_t,
                  tdi_convert_color_ints(conversion, color, args))

void tdi_plain_color_bytes(uint8_t *out, const uint8_t *in, int64_t pixels, uint32_t variant)
{
    TDI_WITH_CONVERSION(variant, byte_loop, out, in, pixels, UINT8_MAX, tdi_is_red_first(variant));
}

void tdi_plain_twist_bytes(uint8_t *out, const uint8_t *in, int64_t pixels,
                           const tdi_twist_args *args)
{
    const tdi_twist_args matrix = *args;
    for (int64_t i = 0; i < 3 * pixels; i += 3) {
        const tdi_color_floats color =
            tdi_twist_color(&matrix, (tdi_color_floats){{in[i], in[i + 1], in[i + 2]}});
        for (int c = 0; c < 3; c++) {
            out[i + c] = (uint8_t)tdi_round_f32(color.v[c], 0, UINT8_MAX);
        }
    }
}
