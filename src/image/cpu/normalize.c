#include "image/cpu/row_chain.h"

/* For operands that are the same all over an image. */
static void find_pattern(tdi_pattern *pattern, const tdi_step *step, const tdi_place *place)
{
    const tdi_normalize_args *args = &step->point->args->normalize;
    const int channels = step->from.channels;
    for (int c = 0; c < channels; c++) {
        const float base = tdi_operand_at(&args->base, place->image, 0, 0, place->channel + c);
        const float scale = tdi_operand_at(&args->scale, place->image, 0, 0, place->channel + c);
        const float factor = tdi_normalize_factor(args, scale);
        for (int i = c; i < TDI_PERIOD; i += channels) {
            pattern->base[i] = base;
            pattern->factor[i] = factor;
        }
    }
}

static void normalize_by_place(float *values, int64_t pixels, const tdi_step *step,
                               const tdi_place *place)
{
    const tdi_normalize_args args = step->point->args->normalize;
    const int channels = step->from.channels;
    for (int c = 0; c < channels; c++) {
        const int channel = place->channel + c;
        for (int64_t i = 0; i < pixels; i++) {
            const int32_t x = (int32_t)(place->x + i);
            const float base = tdi_operand_at(&args.base, place->image, x, place->y, channel);
            const float scale = tdi_operand_at(&args.scale, place->image, x, place->y, channel);
            values[i * channels + c] = tdi_normalize_value(&args, values[i * channels + c], base,
                                                           tdi_normalize_factor(&args, scale));
        }
    }
}

void tdi_normalize_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                        const tdi_place *place)
{
    const tdi_rows *rows = step->rows;
    const int channels = step->from.channels;
    const bool positional = tdi_point_is_positional(step->point);
    tdi_pattern pattern;
    if (!positional) {
        find_pattern(&pattern, step, place);
    }
    const int64_t block = TDI_STEP_VALUES / channels;
    for (int64_t done = 0; done < pixels; done += block) {
        _Alignas(64) float values[TDI_STEP_VALUES];
        const int64_t length = tdi_least(pixels - done, block);
        const void *source = (const char *)in + done * tdi_format_bytes(step->from);
        void *target = (char *)out + done * tdi_format_bytes(step->to);
        float *results = step->to.dtype == TD_F32 ? target : values;
        if (positional) {
            const tdi_place here = {place->image, (int32_t)(place->x + done), place->y,
                                    place->channel};
            rows->load_floats(results, source, step->from.dtype, length * channels, step->convert);
            normalize_by_place(results, length, step, &here);
        } else {
            rows->normalize(results, source, step->from.dtype, length * channels, step->convert,
                            &pattern, &step->point->args->normalize);
        }
        if (step->to.dtype != TD_F32) {
            rows->store_floats(target, step->to.dtype, values, length * channels);
        }
    }
}
