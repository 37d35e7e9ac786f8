#include "image/cpu/row_chain.h"

static void grey_halves(const tdi_rows *rows, uint16_t *out, const uint16_t *in, int64_t pixels,
                        int channels, int blue)
{
    enum {
        BLOCK = TDI_STEP_VALUES / TDI_MAX_CHANNELS
    };
    float colours[TDI_STEP_VALUES];
    float greys[BLOCK];
    for (int64_t done = 0; done < pixels; done += BLOCK) {
        const int64_t length = tdi_least(pixels - done, BLOCK);
        rows->load_floats(colours, in + done * channels, TD_F16, length * channels, NULL);
        rows->grey_floats(greys, colours, length, channels, blue);
        rows->store_floats(out + done, TD_F16, greys, length);
    }
}

void tdi_grey_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                   const tdi_place *place)
{
    (void)place;
    const int channels = step->from.channels;
    const int blue = (int)step->point->variant;
    switch (step->from.dtype) {
    case TD_U8:
        step->rows->grey_bytes(out, in, pixels, channels, blue);
        break;
    case TD_U16:
        step->rows->grey_words(out, in, pixels, channels, blue);
        break;
    case TD_F16:
        grey_halves(step->rows, out, in, pixels, channels, blue);
        break;
    default:
        step->rows->grey_floats(out, in, pixels, channels, blue);
    }
}
