/* An operator's options from a fuzzer's bytes, by its parameter table. */
#ifndef TREADLE_TESTS_FUZZ_OPTIONS_H
#define TREADLE_TESTS_FUZZ_OPTIONS_H

#include "image/plan/options.h"
#include "images.h"

enum {
    MAX_OPERANDS = 8 * MAX_IMAGES,
    MAX_RECORDS = 3
};

typedef struct options {
    char *structs;
    void *records;
    td_array *operands[MAX_OPERANDS];
    int operand_count;
} options;

static inline td_array *hold(options *o, td_array *array)
{
    CHECK(o->operand_count < MAX_OPERANDS);
    return o->operands[o->operand_count++] = array;
}

/* A length of the source's first image, or 1. */
static inline int32_t side_of(const td_array *src, bool is_height)
{
    tdi_axes axes;
    if (tdi_image_axes("src", src, src->layout, &axes) != TD_OK ||
        tdi_axis_extent(src, axes.image) == 0) {
        return 1;
    }
    const tdi_view view = tdi_image_view(src, axes, 0);
    return is_height ? view.height : view.width;
}

static inline int32_t take_int(input *in, const tdi_param *param, int32_t side)
{
    const int byte = take_byte(in);
    const double low = fmax(param->low, -2);
    if (byte >= 232) {
        const double edges[] = {param->low, param->high, param->low - 1, param->high + 1};
        return (int32_t)(byte < 240 ? (int64_t)edges[byte % 4] : take_extreme(in));
    }
    /* Whole ratios of sizes have code of their own. */
    if (byte >= 200) {
        const int32_t sides[] = {side / 2, side / 2, side / 3, side, 2 * side};
        return sides[byte % TDI_COUNT_OF(sides)];
    }
    /* Odd numbers come first, as most windows need them. */
    const double value = byte < 64 ? byte % 4 * 2 + 1 : byte < 160 ? low + byte % 12 : byte - 160;
    return (int32_t)fmin(fmax(value, param->low), param->high);
}

static inline int32_t take_choice(input *in, const tdi_param *param)
{
    const tdi_choice *choices = param->choices->choices;
    int count = 1;
    while (choices[count].name != NULL) {
        count++;
    }
    int32_t value = choices[take_byte(in) % count].value;
    if (param->combines) {
        value |= choices[take_byte(in) % count].value;
    }
    return one_in(in, 64) ? (int32_t)take_extreme(in) : value;
}

/* Its axes are often those of `src`, or the lengths that operators ask for. */
static inline td_array *take_numbers(input *in, td_dtype dtype, const td_array *src)
{
    int64_t shape[4];
    const int form = take_byte(in);
    if (form >= 160 && src->ndim > 1 && !td_array_is_ragged(src)) {
        return take_array(in, dtype, src->ndim - 1, src->shape); /* as scores are to boxes */
    }
    const int ndim = (form + 1) % 5;
    const int first = one_in(in, 2) ? 0 : src->ndim - ndim;
    int64_t count = 1;
    for (int axis = 0; axis < ndim; axis++) {
        const int byte = take_byte(in);
        const bool follows = byte % 2 == 0 && first + axis >= 0 && first + axis < src->ndim;
        shape[axis] = follows ? src->shape[first + axis] : byte < 128 ? 1 : byte / 2 % 10;
        shape[axis] = count * shape[axis] > MAX_ELEMENTS ? 1 : shape[axis];
        count *= shape[axis] > 0 ? shape[axis] : 1;
    }
    return take_array(in, one_in(in, 4) ? take_dtype(in) : dtype, ndim, shape);
}

static inline void take_matrix(input *in, const tdi_param *param, options *o, td_matrix *matrix)
{
    for (int i = 0; i < param->length; i++) {
        matrix->values[i] = (i % 4 == 0) + take_real(in, 0, 2) * (i % 2 ? -1 : 1);
    }
    if (one_in(in, 4)) {
        const int64_t shape[] = {take_between(in, 1, MAX_IMAGES), param->length / 3, 3};
        const int skipped = take_between(in, 0, 2);
        const td_dtype dtype = one_in(in, 2) ? TD_F64 : TD_F32;
        matrix->array = hold(o, take_array(in, dtype, 3 - skipped, shape + skipped));
    }
}

/* Records are made of 32-bit fields, of which the first names an image. */
static inline tdi_records take_records(input *in, const tdi_param *param, options *o)
{
    const int count = take_between(in, 1, MAX_RECORDS + 1) % (MAX_RECORDS + 1);
    const int words = param->length / 4;
    int32_t *fields = malloc((size_t)count * (size_t)param->length + 1);
    CHECK(fields != NULL);
    for (int i = 0; i < count * words; i++) {
        const int64_t value = i % words == 0 ? take_integer(in, 0, 2) : take_integer(in, -3, 40);
        fields[i] = (int32_t)value;
    }
    free(o->records);
    o->records = fields;
    return (tdi_records){fields, one_in(in, 64) ? -1 : count};
}

static inline void take_field(input *in, const tdi_param *param, const td_array *src, options *o,
                              void *field)
{
    for (int i = 0; i < param->length; i++) {
        if (param->type == TDI_PARAM_INT) {
            ((int32_t *)field)[i] = take_int(in, param, side_of(src, i == 1));
        } else if (param->type == TDI_PARAM_REAL) {
            const double low = param->low > -2 ? param->low : one_in(in, 4) ? -2 : 0.25;
            ((double *)field)[i] = take_real(in, low, fmin(param->high, 6));
        } else if (param->type == TDI_PARAM_COLOR) {
            ((double *)field)[i] = take_real(in, 0, 300);
        }
    }
    switch (param->type) {
    case TDI_PARAM_ENUM:
        *(int32_t *)field = take_choice(in, param);
        break;
    case TDI_PARAM_FORMAT:
        *(int32_t *)field = (int32_t)take_integer(in, 0, TDI_MAX_CHANNELS);
        break;
    case TDI_PARAM_DTYPE:
        *(int32_t *)field = one_in(in, 8) ? (int32_t)take_integer(in, -1, 15) : (int)take_dtype(in);
        break;
    case TDI_PARAM_LAYOUT:
        *(const char **)field = one_in(in, 16)   ? NULL
                                : one_in(in, 16) ? ""
                                                 : TAKE_FROM(in, layouts);
        break;
    case TDI_PARAM_ARRAY:
    case TDI_PARAM_NUMBERS:
        *(td_array **)field = one_in(in, 64) ? NULL : hold(o, take_numbers(in, TD_F32, src));
        break;
    case TDI_PARAM_IMAGE: {
        const batch like = take_batch_like(in, src);
        *(td_array **)field = one_in(in, 64) ? NULL : hold(o, make_batch(in, &like));
        break;
    }
    case TDI_PARAM_MATRIX:
        take_matrix(in, param, o, field);
        break;
    case TDI_PARAM_RECORDS:
        *(tdi_records *)field = take_records(in, param, o);
        break;
    default:
        break;
    }
}

static inline options take_options(input *in, const tdi_op *op, const td_array *src)
{
    tdi_opts_header header = {.struct_size = (uint32_t)op->opts_size};
    if (one_in(in, 3)) {
        const bool fits = src->ndim > 0 && src->shape[0] <= MAX_IMAGES;
        header.count = fits ? (uint32_t)src->shape[0] : 1;
    }
    const size_t count = header.count > 0 ? header.count : 1;
    options o = {.structs = calloc(count, op->opts_size)};
    CHECK(o.structs != NULL);
    memcpy(o.structs, &header, sizeof header);
    for (size_t image = 0; image < count; image++) {
        char *own = memmove(o.structs + image * op->opts_size, o.structs, op->opts_size);
        for (const tdi_param *param = op->params; param->name != NULL; param++) {
            if ((param->flags & TDI_UNUSED) || (image > 0 && !(param->flags & TDI_PER_IMAGE))) {
                continue;
            }
            take_field(in, param, src, &o, own + param->offset);
            if (param->array_offset != 0 && image == 0 && one_in(in, 3)) {
                *(td_array **)(own + param->array_offset) = hold(&o, take_numbers(in, TD_F64, src));
            }
        }
    }
    return o;
}

static inline void free_options(options *o)
{
    release_all(o->operands, (size_t)o->operand_count);
    free(o->structs);
    free(o->records);
}

#endif
