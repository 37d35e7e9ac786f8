/* The plain rows of point stages, and the plain build of the shared loops. */
#define TDI_ROW(name) tdi_plain_##name
#include "image/cpu/rows/loops.h"

void tdi_plain_load_floats(float *out, const void *in, td_dtype dtype, int64_t count,
                           const tdi_convert_args *map)
{
    switch (dtype) {
        TDI_NUMBERS(TDI_LOAD_CASE)
    default:
        return;
    }
    if (map != NULL) {
        const float scale = (float)map->scale;
        const float offset = (float)map->offset;
        for (int64_t i = 0; i < count; i++) {
            out[i] = fmaf(out[i], scale, offset);
        }
    }
}

void tdi_plain_store_floats(void *out, td_dtype dtype, const float *in, int64_t count)
{
    switch (dtype) {
        TDI_NUMBERS(TDI_STORE_CASE)
    default:
        break;
    }
}

void tdi_plain_normalize(float *out, const void *in, td_dtype dtype, int64_t count,
                         const tdi_convert_args *map, const tdi_pattern *pattern,
                         const tdi_normalize_args *args)
{
    tdi_plain_load_floats(out, in, dtype, count, map);
    for (int64_t start = 0; start < count; start += TDI_PERIOD) {
        const int64_t length = tdi_least(count - start, TDI_PERIOD);
        for (int64_t i = 0; i < length; i++) {
            out[start + i] =
                tdi_normalize_value(args, out[start + i], pattern->base[i], pattern->factor[i]);
        }
    }
}

void tdi_plain_grey_words(uint16_t *out, const uint16_t *in, int64_t pixels, int channels, int blue)
{
    TDI_GREY_LOOPS(uint16_t, tdi_grey_integer);
}

void tdi_plain_grey_bytes(uint8_t *out, const uint8_t *in, int64_t pixels, int channels, int blue)
{
    TDI_GREY_LOOPS(uint8_t, tdi_grey_integer);
}
