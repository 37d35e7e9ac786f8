#include "image/plan/options.h"

#include "array/images.h"
#include "base/text.h"

#include <assert.h>
#include <inttypes.h>

static_assert((int)TDI_BORDER_REFLECT101 == (int)TD_BORDER_REFLECT101, "one list of borders");

const tdi_enum tdi_borders = {"Border", (const tdi_choice[]){{"CONSTANT", TD_BORDER_CONSTANT},
                                                             {"REPLICATE", TD_BORDER_REPLICATE},
                                                             {"REFLECT", TD_BORDER_REFLECT},
                                                             {"WRAP", TD_BORDER_WRAP},
                                                             {"REFLECT101", TD_BORDER_REFLECT101},
                                                             {NULL, 0}}};

td_status tdi_check_dtype(const tdi_op *op, const char *name, td_dtype dtype)
{
    if (td_dtype_size(dtype) > 0 && (op->dtypes & TDI_DTYPE(dtype)) != 0) {
        return TD_OK;
    }
    tdi_phrase allowed = {""};
    int listed = 0;
    for (td_dtype each = 0; td_dtype_size(each) > 0; each++) {
        if ((op->dtypes & TDI_DTYPE(each)) != 0) {
            tdi_phrase_add_choice(&allowed, td_dtype_name(each), listed++,
                                  __builtin_popcount(op->dtypes));
        }
    }
    return tdi_fail(TD_INVALID, "%s must be %s, got %s", name, allowed.text, td_dtype_name(dtype));
}

bool tdi_is_choice(const tdi_param *param, int64_t value)
{
    int64_t bits = 0;
    for (const tdi_choice *choice = param->choices->choices; choice->name != NULL; choice++) {
        if (choice->value == value) {
            return true;
        }
        bits |= choice->value;
    }
    return param->combines && (value & ~bits) == 0;
}

static td_status check_choice(const tdi_param *param, int32_t value)
{
    if (tdi_is_choice(param, value)) {
        return TD_OK;
    }
    const tdi_choice *choices = param->choices->choices;
    int count = 0;
    while (choices[count].name != NULL) {
        count++;
    }
    tdi_phrase allowed = {""};
    for (int i = 0; i < count; i++) {
        tdi_phrase_add_choice(&allowed, choices[i].name, i, count);
    }
    return tdi_fail(TD_UNSUPPORTED, "%s %d is not implemented; it must be %s", param->name, value,
                    allowed.text);
}

static td_status check_number(const tdi_param *param, double value)
{
    if (!isfinite(value) && !(isnan(value) && isnan(param->fallback))) {
        return tdi_fail(TD_INVALID, "%s must be finite, got %g", param->name, value);
    }
    if (value < param->low || value > param->high) {
        return tdi_fail(TD_INVALID, "%s must be from %.10g to %.10g, got %.10g", param->name,
                        param->low, param->high, value);
    }
    return TD_OK;
}

static td_status check_array(const tdi_param *param, const td_array *array)
{
    if (array == NULL || array->dtype != TD_F32) {
        return tdi_fail(TD_INVALID, "%s must be a float32 array, got %s", param->name,
                        array != NULL ? td_dtype_name(array->dtype) : "NULL");
    }
    return TD_OK;
}

static td_status check_records(const tdi_param *param, const tdi_records *records)
{
    return records->count == 0 || (records->count > 0 && records->items != NULL)
               ? TD_OK
               : tdi_fail(TD_INVALID, "%s is NULL, or its count is negative", param->name);
}

static bool means_that_of_src(const tdi_param *param, const void *field)
{
    return (param->flags & TDI_OPTIONAL) != 0 &&
           (param->type == TDI_PARAM_LAYOUT ||
            (param->type == TDI_PARAM_DTYPE &&
             *(const int32_t *)field == (int32_t)param->fallback));
}

static td_status check_field(const tdi_op *op, const tdi_param *param, const void *field)
{
    if (means_that_of_src(param, field)) {
        return TD_OK;
    }
    switch (param->type) {
    case TDI_PARAM_INT:
    case TDI_PARAM_REAL:
        for (int i = 0; i < param->length; i++) {
            TDI_TRY(check_number(param, param->type == TDI_PARAM_INT ? ((const int32_t *)field)[i]
                                                                     : ((const double *)field)[i]));
        }
        return TD_OK;
    case TDI_PARAM_FORMAT:
        return check_number(param, *(const int32_t *)field);
    case TDI_PARAM_ENUM:
        return check_choice(param, *(const int32_t *)field);
    case TDI_PARAM_DTYPE:
        return tdi_check_dtype(op, param->name, *(const td_dtype *)field);
    case TDI_PARAM_RECORDS:
        return check_records(param, field);
    case TDI_PARAM_NUMBERS:
    case TDI_PARAM_LAYOUT:
    case TDI_PARAM_IMAGE:
        return *(const void *const *)field != NULL
                   ? TD_OK
                   : tdi_fail(TD_INVALID, "%s is NULL", param->name);
    case TDI_PARAM_ARRAY:
        return check_array(param, *(const td_array *const *)field);
    case TDI_PARAM_COLOR:
    case TDI_PARAM_MATRIX:
    case TDI_PARAM_SHAPE:
        break;
    }
    return TD_OK;
}

static size_t field_size(const tdi_param *param)
{
    switch (param->type) {
    case TDI_PARAM_INT:
        return (size_t)param->length * sizeof(int32_t);
    case TDI_PARAM_MATRIX:
        return sizeof(td_matrix);
    case TDI_PARAM_REAL:
    case TDI_PARAM_COLOR:
        return (size_t)param->length * sizeof(double);
    case TDI_PARAM_LAYOUT:
    case TDI_PARAM_ARRAY:
    case TDI_PARAM_IMAGE:
    case TDI_PARAM_NUMBERS:
        return sizeof(void *);
    case TDI_PARAM_RECORDS:
        return sizeof(tdi_records);
    default:
        return sizeof(int32_t);
    }
}

static td_status check_param(const tdi_op *op, const tdi_param *param, const char *options,
                             uint32_t count)
{
    const char *first = options + param->offset;
    TDI_TRY(check_field(op, param, first));
    for (uint32_t i = 1; i < count; i++) {
        const char *field = first + i * op->opts_size;
        if ((param->flags & TDI_PER_IMAGE) == 0 && memcmp(field, first, field_size(param)) != 0) {
            return tdi_fail(TD_INVALID, "%s must be the same for every image", param->name);
        }
        const td_status status = check_field(op, param, field);
        if (status != TD_OK) {
            return tdi_fail(status, "%s (image %u)", td_last_error(), i);
        }
    }
    return TD_OK;
}

/* Of the Python spellings of a field, the one for any batch speaks for all. */
static bool has_own_field(const tdi_param *param)
{
    const bool is_one_form = (param->flags & (TDI_TENSOR_FORM | TDI_RAGGED_FORM)) != 0;
    return (param->flags & TDI_UNUSED) == 0 && !((param->flags & TDI_SYNONYM) != 0 && is_one_form);
}

td_status tdi_check_options(const tdi_op *op, const void *options, int64_t image_count,
                            bool has_dst)
{
    tdi_opts_header header;
    memcpy(&header, options, sizeof header);
    if (header.struct_size != op->opts_size) {
        return tdi_fail(TD_INVALID, "struct_size must be sizeof(td_%s_opts), %zu, got %u", op->name,
                        op->opts_size, header.struct_size);
    }
    if (header.count != 0 && header.count != image_count) {
        return tdi_fail(TD_INVALID, "there are options for %u images, but src has %" PRId64,
                        header.count, image_count);
    }
    for (const tdi_param *param = op->params; param->name != NULL; param++) {
        if (has_own_field(param) && !(has_dst && (param->flags & TDI_OUTPUT) != 0)) {
            TDI_TRY(check_param(op, param, options, header.count));
        }
    }
    return TD_OK;
}

bool tdi_has_ragged_option(const tdi_op *op, const void *options)
{
    for (const tdi_param *param = op->params; param->name != NULL; param++) {
        if (param->type == TDI_PARAM_IMAGE && has_own_field(param)) {
            const td_array *array =
                *(const td_array *const *)((const char *)options + param->offset);
            if (td_array_is_ragged(array)) {
                return true;
            }
        }
    }
    return false;
}

td_status tdi_size_from_shape(const tdi_op *op, const td_array *src, const int64_t *shape, int ndim,
                              int32_t size[2])
{
    tdi_axes axes = {0};
    if (tdi_image_axes("src", src, src->layout, &axes) != TD_OK) {
        return tdi_fail(TD_INVALID, "%s: %s", op->name, td_last_error());
    }
    bool fits = ndim == src->ndim;
    for (int axis = 0; fits && axis < ndim; axis++) {
        fits = axis == axes.x || axis == axes.y || shape[axis] == src->shape[axis];
    }
    if (!fits) {
        return tdi_fail(TD_INVALID,
                        "%s: shape must be that of src, %s read as %s, with a new H and W, got %s; "
                        "or pass size=(width, height)",
                        op->name, tdi_tuple_phrase(src->shape, src->ndim).text,
                        tdi_axes_layout(axes), tdi_tuple_phrase(shape, ndim).text);
    }
    const int64_t width = shape[axes.x];
    const int64_t height = shape[axes.y];
    if (width < 1 || height < 1 || width > TD_MAX_IMAGE_SIDE || height > TD_MAX_IMAGE_SIDE) {
        return tdi_fail(TD_INVALID, "%s: shape must have a width and height from 1 to %d, got %s",
                        op->name, TD_MAX_IMAGE_SIDE, tdi_tuple_phrase(shape, ndim).text);
    }
    size[0] = (int32_t)width;
    size[1] = (int32_t)height;
    return TD_OK;
}
