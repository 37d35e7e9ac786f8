#include "device/capture.h"
#include "image/cpu/rows/rows.h"
#include "image/plan/draw.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    KEYWORD = TDI_OPTIONAL | TDI_KEYWORD_ONLY
};

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_NUMBERS, td_erase_opts, anchor, "The (x, y) corner of each of K areas."),
    TDI_PARAM(TDI_PARAM_NUMBERS, td_erase_opts, erasing,
              "The (width, height, mask) of each. Bit c of the mask erases channel c."),
    TDI_PARAM(TDI_PARAM_NUMBERS, td_erase_opts, values,
              "What channel c of area k becomes, at k * C + c; or one number for all."),
    {.name = "imgIdx",
     .doc = "The image of each area.",
     .type = TDI_PARAM_NUMBERS,
     .offset = offsetof(td_erase_opts, image_index)},
    TDI_INTS(td_erase_opts, random, 1, 0, 1,
             "If true, writes whole numbers from 0 to 255 (in int8, to 127) in place of values.",
             .flags = KEYWORD),
    TDI_INTS(td_erase_opts, seed, 1, INT32_MIN, UINT32_MAX,
             "Decides those numbers, alike on every device.", .flags = KEYWORD),
    {0},
};

typedef struct numbers {
    double *values;
    int64_t count;
} numbers;

static td_status widen(const char *name, const td_array *dense, numbers *out)
{
    TDI_TRY(td_array_wait(dense, NULL));
    if (dense->dtype == TD_I64) {
        for (int64_t i = 0; i < out->count; i++) {
            out->values[i] = (double)((const int64_t *)dense->data)[i];
        }
    } else if ((TDI_NUMBER_DTYPES & TDI_DTYPE(dense->dtype)) != 0) {
        tdi_plain_rows.load_doubles(out->values, dense->data, dense->dtype, out->count, NULL);
    } else {
        return tdi_fail(TD_INVALID, "%s must hold signed integers or floats, got %s", name,
                        td_dtype_name(dense->dtype));
    }
    return TD_OK;
}

/* The areas decide what is launched, so those on a GPU are downloaded. */
static td_status read_numbers(const tdi_sketch *sketch, const char *name, const td_array *array,
                              numbers *out)
{
    TDI_TRY(tdi_array_require_strided(name, array));
    out->count = tdi_array_count(array);
    out->values = calloc((size_t)out->count + 1, sizeof(double));
    if (out->values == NULL) {
        return tdi_no_memory();
    }
    if (!tdi_is_gpu(array->device) && tdi_array_is_dense(array) &&
        (uintptr_t)array->data % (uintptr_t)td_dtype_size(array->dtype) == 0) {
        return widen(name, array, out);
    }
    TDI_TRY(tdi_refuse_in_capture("reading areas that are on a GPU or strided", array->device));
    td_array *copy = NULL;
    TDI_TRY(td_array_clone(array->device == sketch->stream->device ? sketch->stream : NULL,
                           td_cpu(), array, &copy));
    const td_status status = widen(name, copy, out);
    td_array_release(copy);
    return status;
}

typedef struct areas {
    numbers anchors;
    numbers extents;
    numbers values;
    numbers images;
} areas;

static td_status check_integers(const char *name, numbers list, int64_t area_count, int each)
{
    if (list.count != area_count * each) {
        return tdi_fail(TD_INVALID,
                        "%s must have %d numbers for each of the %" PRId64
                        " areas of imgIdx, got %" PRId64 " in all",
                        name, each, area_count, list.count);
    }
    for (int64_t i = 0; i < list.count; i++) {
        if (!isfinite(list.values[i]) || list.values[i] != floor(list.values[i])) {
            return tdi_fail(TD_INVALID, "%s must hold integers, got %g", name, list.values[i]);
        }
    }
    return TD_OK;
}

static td_status read_areas(const tdi_sketch *sketch, const td_erase_opts *opts, areas *out)
{
    TDI_TRY(read_numbers(sketch, "anchor", opts->anchor, &out->anchors));
    TDI_TRY(read_numbers(sketch, "erasing", opts->erasing, &out->extents));
    TDI_TRY(read_numbers(sketch, "values", opts->values, &out->values));
    TDI_TRY(read_numbers(sketch, "imgIdx", opts->image_index, &out->images));
    const int64_t count = out->images.count;
    TDI_TRY(check_integers("imgIdx", out->images, count, 1));
    TDI_TRY(check_integers("anchor", out->anchors, count, 2));
    TDI_TRY(check_integers("erasing", out->extents, count, 3));
    const int64_t wanted = count * sketch->format.channels;
    if (!opts->random && out->values.count != 1 && out->values.count < wanted) {
        return tdi_fail(TD_INVALID,
                        "values must have %" PRId64 " numbers, one for each channel of each area, "
                        "or one for all; got %" PRId64,
                        wanted, out->values.count);
    }
    return TD_OK;
}

static int32_t within(double position, int32_t size)
{
    return (int32_t)fmin(fmax(position, 0), size);
}

static td_status add_area(tdi_sketch *sketch, const td_erase_opts *opts, const areas *all,
                          int64_t k)
{
    const double *anchor = all->anchors.values + 2 * k;
    const double *size = all->extents.values + 3 * k;
    const tdi_format format = sketch->format;
    tdi_rect extent = {0};
    TDI_TRY(tdi_sketch_extent(sketch, "imgIdx", all->images.values[k], &extent));
    tdi_mark mark = {.bounds = {within(anchor[0], extent.right), within(anchor[1], extent.bottom),
                                within(anchor[0] + size[0], extent.right),
                                within(anchor[1] + size[1], extent.bottom)},
                     .kind = opts->random ? TDI_MARK_NOISE : TDI_MARK_SET,
                     .channel_mask = (uint32_t)(int32_t)fmod(size[2], 16),
                     .image = (int64_t)all->images.values[k],
                     .as.values = {0}};
    if (opts->random) {
        mark.as.seed = tdi_scramble(tdi_scramble(opts->seed) + (uint32_t)k);
    }
    for (int c = 0; !opts->random && c < format.channels; c++) {
        const int64_t at = all->values.count == 1 ? 0 : k * format.channels + c;
        /* Every supported processor puts the low bytes first. */
        tdi_plain_rows.store_doubles(&mark.as.values[c], format.dtype, &all->values.values[at], 1);
    }
    return tdi_add_mark(sketch, mark);
}

static td_status add_areas(tdi_sketch *sketch, const void *options)
{
    areas all = {0};
    td_status status = read_areas(sketch, options, &all);
    for (int64_t k = 0; status == TD_OK && k < all.images.count; k++) {
        status = add_area(sketch, options, &all, k);
    }
    free(all.anchors.values);
    free(all.extents.values);
    free(all.values.values);
    free(all.images.values);
    return status;
}

static td_status apply(td_stream *stream, td_array **dst, const td_array *src, const void *options)
{
    return tdi_draw(&tdi_op_erase, add_areas, stream, dst, src, options);
}

const tdi_op tdi_op_erase = {
    .name = "erase",
    .doc = "Overwrites rectangles, which are cut to their images; later ones cover earlier ones. "
           "Their arrays are read during the call, which waits for any that is on a GPU. With dst "
           "as src, only the areas' pixels are touched.",
    .promise = "NumPy's assignment of the rounded and saturated values: exact.",
    .params = params,
    .opts_size = sizeof(td_erase_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .apply = apply,
};

td_status td_erase(td_stream *stream, td_array **dst, const td_array *src,
                   const td_erase_opts *opts)
{
    return tdi_apply(&tdi_op_erase, stream, dst, src, opts);
}
