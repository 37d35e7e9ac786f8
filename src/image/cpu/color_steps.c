/* The steps of the stages in pixel/color.h and pixel/adjust.h. */
#include "image/cpu/row_chain.h"

/* A step's work on floats. `out` may be `in`. */
typedef void float_work(const tdi_step *step, float *out, const float *in, int64_t pixels,
                        const tdi_place *place);

static void run_as_floats(const tdi_step *step, void *out, const void *in, int64_t pixels,
                          const tdi_place *place, float_work *work)
{
    const td_dtype dtype = step->from.dtype;
    const int channels = step->from.channels;
    const int64_t block = TDI_STEP_VALUES / channels;
    for (int64_t done = 0; done < pixels; done += block) {
        const int64_t length = tdi_least(pixels - done, block);
        const void *source = (const char *)in + done * tdi_format_bytes(step->from);
        void *target = (char *)out + done * tdi_format_bytes(step->from);
        if (dtype == TD_F32) {
            work(step, target, source, length, place);
        } else {
            _Alignas(64) float values[TDI_STEP_VALUES];
            step->rows->load_floats(values, source, dtype, length * channels, NULL);
            work(step, values, values, length, place);
            step->rows->store_floats(target, dtype, values, length * channels);
        }
    }
}

static void color_floats(const tdi_step *step, float *out, const float *in, int64_t pixels,
                         const tdi_place *place)
{
    (void)place;
    step->rows->color_floats(out, in, pixels, step->point->variant);
}

void tdi_color_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                    const tdi_place *place)
{
    if (step->from.dtype == TD_U8) {
        step->rows->color_bytes(out, in, pixels, step->point->variant);
    } else if (step->from.dtype == TD_U16) {
        step->rows->color_words(out, in, pixels, step->point->variant);
    } else {
        run_as_floats(step, out, in, pixels, place, color_floats);
    }
}

static void twist_floats(const tdi_step *step, float *out, const float *in, int64_t pixels,
                         const tdi_place *place)
{
    (void)place;
    step->rows->twist_floats(out, in, pixels, step->from.channels, &step->point->args->twist);
}

static void twist_integers(int32_t *out, const int32_t *in, int64_t pixels, int channels,
                           const tdi_twist_args *args)
{
    for (int64_t x = 0; x < pixels; x++, in += channels, out += channels) {
        const double color[] = {in[0], in[1], in[2]};
        for (int c = 0; c < 3; c++) {
            out[c] = tdi_round_f64(tdi_twist_double(args->wide[c], color[0], color[1], color[2]),
                                   INT32_MIN, INT32_MAX);
        }
        if (channels == 4) {
            out[3] = in[3];
        }
    }
}

void tdi_twist_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                    const tdi_place *place)
{
    if (step->point->variant == TDI_TWIST_WIDE) {
        twist_integers(out, in, pixels, step->from.channels, &step->point->args->twist);
    } else if (step->from.dtype == TD_U8 && step->from.channels == 3) {
        step->rows->twist_bytes(out, in, pixels, &step->point->args->twist);
    } else {
        run_as_floats(step, out, in, pixels, place, twist_floats);
    }
}

static void gamma_floats(const tdi_step *step, float *out, const float *in, int64_t pixels,
                         const tdi_place *place)
{
    enum {
        RUN = 8 * TDI_PERIOD
    };
    const int channels = step->from.channels;
    float exponents[RUN];
    for (int c = 0; c < channels; c++) {
        for (int i = c; i < RUN; i += channels) {
            exponents[i] = step->point->args->gamma.exponents[place->channel + c];
        }
    }
    for (int64_t done = 0; done < pixels * channels; done += RUN) {
        step->rows->gamma_floats(out + done, in + done, exponents,
                                 tdi_least(pixels * channels - done, RUN),
                                 step->from.dtype == TD_U8);
    }
}

enum {
    LEVELS = 256,
    PIXELS_THAT_REPAY_A_TABLE = 2 * LEVELS,
    LOOKUPS = 12 /* whole pixels of any width */
};

TDI_ALWAYS_INLINE void look_up(uint8_t *out, const uint8_t *in, uint8_t (*tables)[LEVELS],
                               int64_t count, int channels)
{
    int64_t i = 0;
    for (; i + LOOKUPS <= count; i += LOOKUPS) {
#pragma GCC unroll 12
        for (int k = 0; k < LOOKUPS; k++) {
            out[i + k] = tables[k % channels][in[i + k]];
        }
    }
    for (; i < count; i++) {
        out[i] = tables[i % channels][in[i]];
    }
}

void tdi_gamma_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                    const tdi_place *place)
{
    if (step->from.dtype != TD_U8 || pixels < PIXELS_THAT_REPAY_A_TABLE) {
        run_as_floats(step, out, in, pixels, place, gamma_floats);
        return;
    }
    const int channels = step->from.channels;
    const float *gammas = step->point->args->gamma.exponents + place->channel;
    uint8_t tables[TDI_MAX_CHANNELS][LEVELS];
    for (int c = 0; c < channels; c++) {
        if (c > 0 && gammas[c] == gammas[c - 1]) {
            memcpy(tables[c], tables[c - 1], LEVELS);
            continue;
        }
        float values[LEVELS];
        float exponents[LEVELS];
        for (int level = 0; level < LEVELS; level++) {
            values[level] = (float)level;
            exponents[level] = gammas[c];
        }
        step->rows->gamma_floats(values, values, exponents, LEVELS, true);
        step->rows->store_floats(tables[c], TD_U8, values, LEVELS);
    }
    TDI_WITH_CONSTANT_1_TO_4(channels, look_up, out, in, tables, pixels * channels);
}

static void threshold_values(const tdi_step *step, void *out, const void *in, td_dtype dtype,
                             int64_t pixels, int64_t image)
{
    const tdi_threshold_args *args = &step->point->args->threshold;
    step->rows->threshold_values(out, in, dtype, pixels * step->from.channels, step->point->variant,
                                 tdi_image_number_at(&args->level, image),
                                 tdi_image_number_at(&args->maximum, image));
}

static void threshold_floats(const tdi_step *step, float *out, const float *in, int64_t pixels,
                             const tdi_place *place)
{
    threshold_values(step, out, in, TD_F32, pixels, place->image);
}

void tdi_threshold_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                        const tdi_place *place)
{
    if (step->from.dtype == TD_F16) {
        run_as_floats(step, out, in, pixels, place, threshold_floats);
    } else {
        threshold_values(step, out, in, step->from.dtype, pixels, place->image);
    }
}

/* Bytes of a row, side by side: the view's own if they lie so, else copied to `spare`. */
static const uint8_t *dense_bytes(const tdi_view *view, int channels, const tdi_place *place,
                                  int64_t pixels, uint8_t *spare)
{
    const uint8_t *first = (const uint8_t *)tdi_view_at(view, place->image, place->x, place->y);
    if (view->pixel_stride == channels && view->channel_stride == 1) {
        return first;
    }
    for (int c = 0; c < channels; c++) {
        for (int64_t x = 0; x < pixels; x++) {
            spare[x * channels + c] = first[x * view->pixel_stride + c * view->channel_stride];
        }
    }
    return spare;
}

void tdi_composite_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                        const tdi_place *place)
{
    const tdi_composite_args *args = &step->point->args->composite;
    for (int64_t done = 0; done < pixels; done += TDI_STEP_VALUES) {
        uint8_t background[3 * TDI_STEP_VALUES];
        uint8_t mask[TDI_STEP_VALUES];
        const int64_t length = tdi_least(pixels - done, TDI_STEP_VALUES);
        const tdi_place here = {place->image, (int32_t)(place->x + done), place->y, 0};
        step->rows->composite_bytes((uint8_t *)out + 3 * done, (const uint8_t *)in + 3 * done,
                                    dense_bytes(&args->background, 3, &here, length, background),
                                    dense_bytes(&args->mask, 1, &here, length, mask), length);
    }
}
