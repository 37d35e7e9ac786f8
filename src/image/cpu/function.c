#include "image/function.h"

#include "image/cpu/row_chain.h"

enum {
    STRIP = 512, /* pixels */
    MAX_PIXEL_BYTES = TDI_MAX_CHANNELS * sizeof(double),
};

/* The pixels of another image side by side: in place, or copied to `room`. */
static char *dense_pixels(const tdi_view *view, tdi_format format, const tdi_place *place,
                          int64_t first, int64_t count, char *room)
{
    char *start = tdi_view_at(view, place->image, place->x + first, place->y);
    const int64_t item = td_dtype_size(format.dtype);
    if (view->pixel_stride == item * format.channels &&
        (format.channels == 1 || view->channel_stride == item)) {
        return start;
    }
    for (int64_t x = 0; x < count; x++) {
        for (int c = 0; c < format.channels; c++) {
            memcpy(room + (x * format.channels + c) * item,
                   start + x * view->pixel_stride + c * view->channel_stride, (size_t)item);
        }
    }
    return room;
}

void tdi_function_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                       const tdi_place *place)
{
    const tdi_pixel_function *function = tdi_pixel_function_at(step->point->variant);
    const tdi_function_args *args = &step->point->args->function;
    const tdk_run_fn run = function->run;
    _Alignas(64) char rooms[TDI_MAX_OTHER_IMAGES][STRIP * MAX_PIXEL_BYTES];
    struct {
        tdk_launch launch;
        char arguments[sizeof args->words + TDI_COUNT_OF(function->formats) * sizeof(tdk_array)];
    } block;
    memcpy(block.arguments, args->words, sizeof args->words);
    for (int64_t first = 0; first < pixels; first += STRIP) {
        const int count = (int)tdi_least(pixels - first, STRIP);
        block.launch = (tdk_launch){.extents = {count}, .threads = count};
        for (int k = 0; k <= function->source_count; k++) {
            const tdi_format format = function->formats[k];
            tdk_array row = {.axes = {{.extent = count}}};
            row.data =
                k > 0 && k < function->source_count
                    ? dense_pixels(&args->others[k - 1], format, place, first, count, rooms[k - 1])
                    : (k == 0 ? (char *)in : (char *)out) + first * tdi_format_bytes(format);
            const tdi_array_slot *slot = &function->program->arrays[k];
            memcpy(block.arguments + slot->offset, &row, (size_t)slot->type->size);
        }
        if (run == NULL || !run(&block.launch, (const int[]){0}, count)) {
            function->threads(&block.launch, 0, count);
        }
    }
}
