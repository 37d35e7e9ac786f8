#include "image/cpu/chain.h"

/* For operands that are the same all over an image. */
static void find_pattern(tdi_pattern *pattern, const tdi_point *point, int64_t image)
{
    const tdi_normalize_args *args = &point->args->normalize;
    const int channels = point->from.channels;
    for (int c = 0; c < channels; c++) {
        const float base = tdi_operand_at(&args->base, image, 0, 0, c);
        const float factor =
            tdi_normalize_factor(args, tdi_operand_at(&args->scale, image, 0, 0, c));
        for (int i = c; i < TDI_PERIOD; i += channels) {
            pattern->base[i] = base;
            pattern->factor[i] = factor;
        }
    }
}

static void normalize_by_place(float *out, const float *in, int64_t pixels, const tdi_point *point,
                               tdi_place place)
{
    const tdi_normalize_args args = point->args->normalize;
    const int channels = point->from.channels;
    for (int c = 0; c < channels; c++) {
        for (int64_t i = 0; i < pixels; i++) {
            const int32_t x = (int32_t)(place.x + i);
            const float base = tdi_operand_at(&args.base, place.image, x, place.y, c);
            const float scale = tdi_operand_at(&args.scale, place.image, x, place.y, c);
            out[i * channels + c] = tdi_normalize_value(&args, in[i * channels + c], base,
                                                        tdi_normalize_factor(&args, scale));
        }
    }
}

void tdi_normalize_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                        tdi_place place)
{
    const tdi_point *point = step->point;
    const int channels = point->from.channels;
    const bool positional = tdi_point_is_positional(point);
    tdi_pattern pattern;
    if (!positional) {
        find_pattern(&pattern, point, place.image);
    }
    const int64_t block = TDI_STEP_VALUES / channels;
    for (int64_t done = 0; done < pixels; done += block) {
        _Alignas(64) float values[TDI_STEP_VALUES];
        const int64_t length = tdi_least(pixels - done, block);
        const void *source = (const char *)in + done * tdi_format_bytes(point->from);
        void *target = (char *)out + done * tdi_format_bytes(point->to);
        if (point->from.dtype != TD_F32) {
            step->rows->load_floats(values, source, point->from.dtype, length * channels, NULL);
            source = values;
        }
        float *results = point->to.dtype == TD_F32 ? target : values;
        if (positional) {
            const tdi_place here = {place.image, (int32_t)(place.x + done), place.y};
            normalize_by_place(results, source, length, point, here);
        } else {
            step->rows->normalize(results, source, length * channels, &pattern,
                                  &point->args->normalize);
        }
        if (point->to.dtype != TD_F32) {
            step->rows->store_floats(target, point->to.dtype, values, length * channels);
        }
    }
}
