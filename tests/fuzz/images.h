/* Small arrays and batches from a fuzzer's bytes, with any strides, in memory of exactly their
 * span.
 */
#ifndef TREADLE_TESTS_FUZZ_IMAGES_H
#define TREADLE_TESTS_FUZZ_IMAGES_H

#include "../c/support.h"
#include "array/images.h"
#include "base/half.h"
#include "base/hash.h"
#include "input.h"

enum {
    MAX_IMAGES = 3,
    MAX_ELEMENTS = 1 << 13
};

typedef struct batch {
    td_dtype dtype;
    const char *layout;
    bool is_ragged;
    bool is_labelled;
    int count;
    int channels;
    int32_t widths[MAX_IMAGES]; /* a tensor has the first, as of the heights */
    int32_t heights[MAX_IMAGES];
} batch;

static const char *const layouts[] = {"NHWC", "HWC", "HW", "NCHW", "CHW", "NHW"};

static inline td_dtype take_dtype(input *in)
{
    static const td_dtype common[] = {TD_U8, TD_F32, TD_U8, TD_U16, TD_I16, TD_F16};
    return one_in(in, 6) ? (td_dtype)take_between(in, 0, TD_BOOL) : TAKE_FROM(in, common);
}

/* Style 0 is any bits; the others are small whole numbers, or quarters of them. */
static inline void fill_memory(char *memory, size_t bytes, td_dtype dtype, int style)
{
    const size_t size = (size_t)td_dtype_size(dtype);
    uint64_t state = (uint64_t)style;
    for (size_t at = 0; at < bytes; at += size) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const uint64_t whole = (state >> 40) % (style % 4 == 1 ? 2 : 16);
        const float real = (float)whole / (style % 4 == 3 ? 4.0F : 1.0F);
        union {
            uint64_t bits[2];
            uint16_t f16;
            float f32;
            double f64;
        } value = {{whole, state}};
        if (style % 4 == 0) {
            value.bits[0] = state >> 32 | state << 32;
        } else if (dtype == TD_F16) {
            value.f16 = tdi_float_to_half(real);
        } else if (dtype == TD_F32) {
            value.f32 = real;
        } else if (dtype == TD_F64) {
            value.f64 = real;
        }
        memcpy(memory + at, &value, bytes - at < size ? bytes - at : size);
    }
}

static inline td_array *take_array(input *in, td_dtype dtype, int ndim, const int64_t *shape)
{
    const int size = td_dtype_size(dtype);
    const bool is_dense = !one_in(in, 3);
    const int first_axis = is_dense ? 0 : take_byte(in);
    int64_t strides[TD_MAX_NDIM];
    int64_t span = size;
    int64_t start = 0;
    for (int i = ndim - 1; i >= 0; i--) {
        const int axis = (i + first_axis) % ndim;
        const int twist = is_dense ? 0 : take_between(in, 0, 15);
        const int64_t gap = twist == 15 ? 1 : twist % 3 * size;
        const int64_t step = twist == 14 ? 0 : span + gap;
        const int64_t reach = shape[axis] > 0 ? (shape[axis] - 1) * step : 0;
        strides[axis] = twist % 4 == 3 ? -step : step;
        start += twist % 4 == 3 ? reach : 0;
        span += reach;
    }
    char *memory = malloc((size_t)span);
    CHECK(memory != NULL);
    fill_memory(memory, (size_t)span, dtype, take_byte(in));
    td_array *array = NULL;
    CHECK_OK(
        td_array_wrap(TD_OPTS(td_buffer, .data = memory + start, .dtype = dtype, .ndim = ndim,
                              .shape = shape, .strides = strides, .release = free, .owner = memory),
                      &array));
    return array;
}

static inline td_array *take_tensor(input *in, const batch *b, const char *layout, int image)
{
    const int ndim = (int)strlen(layout);
    int64_t shape[4];
    for (int axis = 0; axis < ndim; axis++) {
        shape[axis] = layout[axis] == 'N'   ? b->count
                      : layout[axis] == 'C' ? b->channels
                      : layout[axis] == 'H' ? b->heights[image]
                                            : b->widths[image];
    }
    td_array *array = take_array(in, b->dtype, ndim, shape);
    td_array *labelled = NULL;
    CHECK_OK(td_array_with_layout(array, b->is_labelled ? layout : "", &labelled));
    td_array_release(array);
    return labelled;
}

static inline td_array *make_batch(input *in, const batch *b)
{
    td_array *made = NULL;
    if (b->is_ragged && b->layout[0] == 'N') {
        td_array *images[MAX_IMAGES] = {0};
        for (int i = 0; i < b->count; i++) {
            images[i] = take_tensor(in, b, b->layout + 1, i);
        }
        succeeds(td_array_ragged(images, b->count, &made));
        release_all(images, MAX_IMAGES);
    }
    return made != NULL ? made : take_tensor(in, b, b->layout, 0);
}

/* Some rows are wide enough for the vector loops, and a few columns long enough for two tiles. */
static inline void take_sizes(input *in, batch *b)
{
    for (int i = 0; i < MAX_IMAGES; i++) {
        const int byte = i == 0 || b->is_ragged ? take_byte(in) : 0;
        const int across = byte < 160   ? (byte + 6) % 13
                           : byte < 250 ? byte - 147
                                        : 60 * (byte - 248);
        const int down = take_between(in, 1, across > 40 ? 6 : 12);
        const bool is_tall = one_in(in, 8);
        b->widths[i] = is_tall ? down : across;
        b->heights[i] = is_tall ? across : down;
    }
}

static inline batch take_batch(input *in)
{
    static const int channels[] = {3, 1, 4, 3, 1, 2, 3, 1, 4, 5, 0};
    batch b = {.dtype = take_dtype(in)};
    b.layout = TAKE_FROM(in, layouts);
    b.is_ragged = one_in(in, 3);
    b.is_labelled = !one_in(in, 4);
    b.count = take_between(in, 1, MAX_IMAGES + 1) % (MAX_IMAGES + 1);
    b.channels = TAKE_FROM(in, channels);
    take_sizes(in, &b);
    return b;
}

/* Usually the description of `model`, perhaps with one thing changed. */
static inline batch take_batch_like(input *in, const td_array *model)
{
    tdi_axes axes;
    if (tdi_image_axes("model", model, model->layout, &axes) != TD_OK ||
        tdi_axis_extent(model, axes.image) > MAX_IMAGES || one_in(in, 16)) {
        return take_batch(in);
    }
    batch b = {.dtype = model->dtype,
               .layout = tdi_axes_layout(axes),
               .is_ragged = td_array_is_ragged(model),
               .is_labelled = true,
               .count = (int)tdi_axis_extent(model, axes.image),
               .channels = (int)tdi_axis_extent(model, axes.channel)};
    for (int i = 0; i < MAX_IMAGES && b.count > 0; i++) {
        const tdi_view view = tdi_image_view(model, axes, i % b.count);
        b.widths[i] = view.width;
        b.heights[i] = view.height;
    }
    const int changes = take_byte(in);
    b.dtype = changes % 4 == 1 ? TD_F32 : changes % 16 == 3 ? take_dtype(in) : b.dtype;
    b.channels = changes % 3 == 1 ? take_between(in, 1, 4) : b.channels;
    b.count = changes % 11 == 10 ? 1 : b.count;
    b.is_ragged ^= changes % 13 == 12;
    b.layout = changes % 7 == 6 ? TAKE_FROM(in, layouts) : b.layout;
    if (changes % 5 == 4) {
        take_sizes(in, &b);
    }
    return b;
}

/* Of the elements, whatever their strides. */
static inline uint64_t hash_of(const td_array *array)
{
    uint64_t hash = 0;
    for (int64_t i = 0; td_array_is_ragged(array) && i < array->shape[0]; i++) {
        td_array *image = NULL;
        CHECK_OK(td_array_item(array, i, &image));
        hash = hash * 31 + hash_of(image);
        td_array_release(image);
    }
    if (!td_array_is_ragged(array)) {
        td_array *dense = clone_to(td_cpu(), array);
        hash = (uint64_t)tdi_hash_bytes(TDI_HASH_START, dense->data, (size_t)byte_count(dense));
        td_array_release(dense);
    }
    return hash;
}

#endif
