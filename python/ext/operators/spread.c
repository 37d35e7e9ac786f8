#include "spread.h"

#include "array/images.h"
#include "base/text.h"

/* Each of these gives the width of a row, or 0 if the shape does not fit. */

static int64_t channels_width(const tdpy_numbers *numbers, const td_array *src)
{
    tdi_axes axes = {0};
    if (!tdi_axes_of(src->layout, src->ndim, &axes)) {
        return 1; /* the operator refuses such a source */
    }
    const int64_t images = tdi_axis_extent(src, axes.image);
    const int64_t channels = tdi_axis_extent(src, axes.channel);
    if (numbers->ndim > 1) {
        const int64_t width = numbers->count / numbers->shape[0];
        return width == 1 || width == channels ? width : 0;
    }
    if (numbers->count == 1 || numbers->count == images) {
        return 1;
    }
    return numbers->count == images * channels || numbers->count == channels ? channels : 0;
}

static int64_t up_to_width(const tdi_param *param, const tdpy_numbers *numbers)
{
    const int64_t width = numbers->ndim > 1 ? numbers->count / numbers->shape[0] : numbers->count;
    return width <= param->length ? width : 0;
}

static int64_t rows_of_four_width(const tdi_param *param, const tdpy_numbers *numbers)
{
    const int64_t *end = numbers->shape + numbers->ndim;
    const bool is_flat = numbers->ndim >= 1 && end[-1] == param->length;
    const bool is_matrix = numbers->ndim >= 2 && end[-1] == 4 && end[-2] == param->length / 4;
    return is_flat || is_matrix ? param->length : 0;
}

static int64_t width_of(const tdi_param *param, const td_array *src, const tdpy_numbers *numbers)
{
    switch (param->spread) {
    case TDI_SPREAD_CHANNELS:
        return channels_width(numbers, src);
    case TDI_SPREAD_UP_TO:
        return up_to_width(param, numbers);
    case TDI_SPREAD_ROWS_OF_FOUR:
        return rows_of_four_width(param, numbers);
    default:
        return numbers->ndim == 0 || numbers->count == numbers->shape[0];
    }
}

bool tdpy_spread_numbers(const tdi_param *param, const td_array *src, tdpy_numbers *numbers)
{
    static const char *const wanted[] = {
        [TDI_SPREAD_ONE_OR_EACH] = "1 number",
        [TDI_SPREAD_CHANNELS] = "1 number or one for each channel",
        [TDI_SPREAD_UP_TO] = "1 to 4 numbers",
        [TDI_SPREAD_ROWS_OF_FOUR] = "a 3x4 matrix",
    };
    const int64_t width = numbers->count > 0 ? width_of(param, src, numbers) : 0;
    if (width == 0) {
        PyErr_Format(PyExc_TypeError, "takes %s, for all images or for each, got shape %s",
                     wanted[param->spread], tdi_tuple_phrase(numbers->shape, numbers->ndim).text);
        return false;
    }
    numbers->ndim = 2;
    numbers->shape[0] = numbers->count / width;
    numbers->shape[1] = width;
    return true;
}
