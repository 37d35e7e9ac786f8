#include "options.h"

#include "image/plan/options.h"

#include <string.h>

void tdpy_options_init(tdpy_options *options, const tdi_op *op, const char *function,
                       const td_array *src)
{
    options->op = op;
    options->function = function;
    options->src = src;
    options->structs = options->shared;
    options->count = 1;
    options->array_count = 0;
    memset((void *)options->given, 0, sizeof options->given);
    const tdi_opts_header header = {.struct_size = (uint32_t)op->opts_size};
    memset(options->shared, 0, op->opts_size);
    memcpy(options->shared, &header, sizeof(header));
}

void tdpy_options_free(tdpy_options *options)
{
    if (options->structs != options->shared) {
        PyMem_Free(options->structs);
    }
    for (int i = 0; i < options->array_count; i++) {
        td_array_release(options->arrays[i]);
    }
}

static char *field_of(const tdpy_options *options, const tdi_param *param, int64_t image)
{
    return options->structs + ((size_t)image * options->op->opts_size) + param->offset;
}

bool tdpy_store(tdpy_options *options, const tdi_param *param, const void *value, size_t size)
{
    for (int64_t image = 0; image < options->count; image++) {
        memcpy(field_of(options, param, image), value, size);
    }
    return true;
}

int64_t tdpy_batch_size(const td_array *src)
{
    const char first = td_array_layout(src)[0];
    const bool is_batch =
        td_array_is_ragged(src) || first == 'N' || (first == '\0' && td_array_ndim(src) == 4);
    return is_batch ? td_array_shape(src)[0] : 0;
}

static bool make_per_image(tdpy_options *options, int64_t count)
{
    if (options->structs != options->shared) {
        return true;
    }
    const size_t size = options->op->opts_size;
    char *structs = PyMem_Calloc((size_t)count, size);
    if (structs == NULL) {
        PyErr_NoMemory();
        return false;
    }
    const tdi_opts_header header = {.struct_size = (uint32_t)size, .count = (uint32_t)count};
    memcpy(options->shared, &header, sizeof(header));
    for (int64_t image = 0; image < count; image++) {
        memcpy(structs + ((size_t)image * size), options->shared, size);
    }
    options->structs = structs;
    options->count = count;
    return true;
}

bool tdpy_store_numbers(tdpy_options *options, const tdi_param *param, const double *values,
                        int64_t step, int64_t width)
{
    for (int64_t image = 0; image < options->count; image++) {
        char *field = field_of(options, param, image);
        for (int i = 0; i < param->length; i++) {
            const int place = width == 1 && param->spread != TDI_SPREAD_UP_TO ? 0 : i;
            const double value = place < width ? values[(image * step) + place] : param->fallback;
            if (param->type != TDI_PARAM_INT) {
                memcpy(field + (i * sizeof(value)), &value, sizeof(value));
            } else if (value >= INT32_MIN && (value <= INT32_MAX || value <= param->high)) {
                const uint32_t integer = (uint32_t)(int64_t)value;
                memcpy(field + (i * sizeof(integer)), &integer, sizeof(integer));
            } else {
                return tdpy_check(tdi_fail(TD_INVALID, "must be from %.0f to %.0f, got %.0f",
                                           param->low, param->high, value));
            }
        }
    }
    return true;
}

bool tdpy_store_rows(tdpy_options *options, const tdi_param *param, const double *values,
                     int64_t rows, int64_t width)
{
    const int64_t batch = tdpy_batch_size(options->src);
    const int64_t images = batch > 0 ? batch : 1;
    if (rows != images) {
        return tdpy_check(tdi_fail(TD_INVALID,
                                   "must have one entry for each of %lld images, got %lld",
                                   (long long)images, (long long)rows));
    }
    return (batch == 0 || make_per_image(options, batch)) &&
           tdpy_store_numbers(options, param, values, width, width);
}

bool tdpy_store_array(tdpy_options *options, const tdi_param *param, td_array *array)
{
    options->arrays[options->array_count++] = array;
    return tdpy_store(options, param, (const void *)&array, sizeof(td_array *));
}
