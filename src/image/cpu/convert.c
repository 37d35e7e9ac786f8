#include "image/cpu/row_chain.h"

void tdi_convert_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                      const tdi_place *place)
{
    (void)place;
    const tdi_rows *rows = step->rows;
    const tdi_convert_args *map = &step->point->args->convert;
    const td_dtype from = step->from.dtype;
    const td_dtype to = step->to.dtype;
    const bool wide = step->point->variant == TDI_CONVERT_WIDE;
    const int64_t count = pixels * step->from.channels;
    if (to == TD_F32 && !wide) {
        rows->load_floats(out, in, from, count, map);
        return;
    }
    for (int64_t done = 0; done < count; done += TDI_STEP_VALUES) {
        const int64_t length = tdi_least(count - done, TDI_STEP_VALUES);
        const char *source = (const char *)in + done * td_dtype_size(from);
        char *target = (char *)out + done * td_dtype_size(to);
        if (wide) {
            _Alignas(64) double values[TDI_STEP_VALUES];
            rows->load_doubles(values, source, from, length, map);
            rows->store_doubles(target, to, values, length);
        } else {
            _Alignas(64) float values[TDI_STEP_VALUES];
            rows->load_floats(values, source, from, length, map);
            rows->store_floats(target, to, values, length);
        }
    }
}
