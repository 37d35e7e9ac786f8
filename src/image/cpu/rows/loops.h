/* Rows that compilers vectorise well enough. Each instruction set compiles this file once, with
 * TDI_ROW(name) defined to give its own names. */
#include "image/cpu/rows/numbers.h"
#include "image/cpu/rows/rows.h"

void TDI_ROW(load_doubles)(double *out, const void *in, td_dtype dtype, int64_t count,
                           const tdi_convert_args *map)
{
    switch (dtype) {
        TDI_NUMBERS(TDI_LOAD_CASE)
    default:
        return;
    }
    if (map != NULL) {
        const tdi_convert_args args = *map;
        for (int64_t i = 0; i < count; i++) {
            out[i] = fma(out[i], args.scale, args.offset);
        }
    }
}

void TDI_ROW(store_doubles)(void *out, td_dtype dtype, const double *in, int64_t count)
{
    switch (dtype) {
        TDI_NUMBERS(TDI_STORE_CASE)
    default:
        break;
    }
}

/* Loads vectorise only where the channels and their order are constants. */
#define TDI_GREY_LOOP(type, grey, step, blue_at)                                                   \
    for (int64_t x = 0; x < pixels; x++) {                                                         \
        const type *pixel = in + x * (step);                                                       \
        out[x] = (type)grey(pixel[blue_at], pixel[1], pixel[2 - (blue_at)]);                       \
    }
#define TDI_GREY_LOOPS(type, grey)                                                                 \
    if (channels == 3 && blue == 0) {                                                              \
        TDI_GREY_LOOP(type, grey, 3, 0)                                                            \
    } else if (channels == 3) {                                                                    \
        TDI_GREY_LOOP(type, grey, 3, 2)                                                            \
    } else if (blue == 0) {                                                                        \
        TDI_GREY_LOOP(type, grey, 4, 0)                                                            \
    } else {                                                                                       \
        TDI_GREY_LOOP(type, grey, 4, 2)                                                            \
    }

void TDI_ROW(grey_floats)(float *out, const float *in, int64_t pixels, int channels, int blue)
{
    TDI_GREY_LOOPS(float, tdi_grey_float);
}

void TDI_ROW(add_scaled)(float *out, const float *sums, const float *in, float weight,
                         int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        out[i] = (sums != NULL ? sums[i] : 0.0F) + in[i] * weight;
    }
}

void TDI_ROW(add_integers)(uint32_t *sums, const uint32_t *in, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        sums[i] += in[i];
    }
}
