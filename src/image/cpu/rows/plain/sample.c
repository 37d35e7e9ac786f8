#include "image/cpu/rows/sample_loops.h"

tdi_tap_extent tdi_plain_locate(tdi_footprints *rows, const tdi_block *block)
{
    return tdi_locate_loop(rows, block);
}

void tdi_plain_sample(void *out, const tdi_tap_source *patch, const tdi_footprints *footprints,
                      int32_t pixels)
{
    const int32_t taps = patch->taps;
    if (taps == 1) {
        tdi_pick_loop(out, patch, footprints, pixels);
        return;
    }
    const int64_t channels = patch->format.channels;
    const int32_t bytes = tdi_format_bytes(patch->format);
    int32_t offsets[TDI_BLOCK_COLUMNS] = {0};
    float results[TDI_BLOCK_COLUMNS * TDI_MAX_CHANNELS];
    tdi_tap_offsets(offsets, patch, footprints, pixels, bytes);
    for (int32_t x = 0; x < pixels; x++) {
        float sums[TDI_MAX_CHANNELS][4] = {0};
        for (int64_t j = 0; j < taps; j++) {
            float values[4 * TDI_MAX_CHANNELS];
            tdi_plain_load_floats(values, patch->data + offsets[x] + j * patch->row_stride,
                                  patch->format.dtype, taps * channels, NULL);
            for (int64_t c = 0; c < channels; c++) {
                float row[4] = {0};
                for (int64_t i = 0; i < taps; i++) {
                    row[i] = values[i * channels + c];
                }
                sums[c][j] = tdi_interpolate(footprints->fraction[0][x], row, taps);
            }
        }
        for (int64_t c = 0; c < channels; c++) {
            results[x * channels + c] = tdi_interpolate(footprints->fraction[1][x], sums[c], taps);
        }
    }
    tdi_plain_store_floats(out, patch->format.dtype, results, pixels * channels);
}
