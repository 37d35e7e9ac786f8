#include "image/cpu/rows/rows.h"

void tdi_plain_plan_move(tdi_move *move, int64_t longest)
{
    (void)longest;
    move->blocks.pixels = 0;
}

void tdi_plain_end_streams(void) {}

TDI_ALWAYS_INLINE void move_pixels(const tdi_move *move, char *out, const char *in, int64_t pixels,
                                   size_t size, int channels)
{
    const char *sources[TDI_MAX_CHANNELS];
    int64_t steps[TDI_MAX_CHANNELS];
    for (int c = 0; c < channels; c++) {
        const int source = tdi_shuffle_source(move->sources, c);
        const bool opaque = source == TDI_SHUFFLE_OPAQUE;
        sources[c] = opaque ? (const char *)move->opaque : in + source * move->from.channel;
        steps[c] = opaque ? 0 : move->from.pixel;
    }
    const tdi_spacing to = move->to;
    for (int64_t x = 0; x < pixels; x++) {
        /* The whole pixel is read first, as it may be about to be overwritten. */
        uint64_t pixel[TDI_MAX_CHANNELS] = {0};
        for (int c = 0; c < channels; c++) {
            memcpy(&pixel[c], sources[c] + x * steps[c], size);
        }
        for (int c = 0; c < channels; c++) {
            memcpy(out + (x * to.pixel + c * to.channel), &pixel[c], size);
        }
    }
}

TDI_ALWAYS_INLINE void move_elements(const tdi_move *move, char *out, const char *in,
                                     int64_t pixels, size_t size)
{
    TDI_WITH_CONSTANT_1_TO_4(move->to.channels, move_pixels, move, out, in, pixels, size);
}

void tdi_plain_move(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    if (tdi_move_is_copy(move)) {
        memmove(out, in, (size_t)(pixels * move->to.pixel));
    } else if (move->size == 1) {
        move_elements(move, out, in, pixels, 1);
    } else if (move->size == 2) {
        move_elements(move, out, in, pixels, 2);
    } else if (move->size == 4) {
        move_elements(move, out, in, pixels, 4);
    } else {
        move_elements(move, out, in, pixels, 8);
    }
}
