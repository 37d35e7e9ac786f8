/* Arithmetic on shapes and strides. */
#include "array/array.h"
#include "base/text.h"

#include <stdlib.h>

/* Far beyond any memory, and small enough that sums of such sizes cannot overflow. */
static const int64_t max_bytes = (int64_t)1 << 56;

td_status tdi_check_shape(td_dtype dtype, int ndim, const int64_t *shape)
{
    int64_t bytes = td_dtype_size(dtype);
    if (bytes == 0) {
        return tdi_fail(TD_INVALID, "%d is not a dtype", (int)dtype);
    }
    if (ndim < 0 || ndim > TD_MAX_NDIM) {
        return tdi_fail(TD_INVALID, "an array has 0 to %d axes, got %d", TD_MAX_NDIM, ndim);
    }
    if (ndim > 0 && shape == NULL) {
        return tdi_fail(TD_INVALID, "the shape of an array with %d axes is NULL", ndim);
    }
    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] < 0) {
            return tdi_fail(TD_INVALID, "shape %s has a negative extent",
                            tdi_tuple_phrase(shape, ndim).text);
        }
        if (__builtin_mul_overflow(bytes, shape[axis] > 0 ? shape[axis] : 1, &bytes) ||
            bytes > max_bytes) {
            return tdi_fail(TD_INVALID, "shape %s is too large for any memory",
                            tdi_tuple_phrase(shape, ndim).text);
        }
    }
    return TD_OK;
}

td_status tdi_check_strides(int ndim, const int64_t *shape, const int64_t *strides)
{
    for (int axis = 0; axis < ndim; axis++) {
        const int64_t limit = max_bytes / (shape[axis] > 1 ? shape[axis] : 1);
        if (strides[axis] > limit || strides[axis] < -limit) {
            return tdi_fail(TD_INVALID, "strides %s are too large for any memory",
                            tdi_tuple_phrase(strides, ndim).text);
        }
    }
    return TD_OK;
}

int64_t tdi_array_count(const td_array *array)
{
    int64_t count = 1;
    for (int axis = 0; axis < array->ndim; axis++) {
        count *= array->shape[axis];
    }
    return count;
}

int64_t tdi_array_bytes(const td_array *array)
{
    if (array == NULL) {
        return 0;
    }
    int64_t bytes = td_dtype_size(array->dtype);
    int64_t pixels = array->images == NULL;
    for (int64_t i = 0; array->images != NULL && i < array->shape[0]; i++) {
        pixels += (int64_t)array->images[i].width * array->images[i].height;
    }
    for (int axis = 0; axis < array->ndim; axis++) {
        const bool counts = array->images != NULL
                                ? array->layout[axis] == 'C'
                                : array->strides[axis] != 0 || array->shape[axis] == 0;
        bytes *= counts ? array->shape[axis] : 1;
    }
    return bytes * pixels;
}

bool tdi_array_is_dense(const td_array *array)
{
    int64_t stride = td_dtype_size(array->dtype);
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        if (array->shape[axis] > 1 && array->strides[axis] != stride) {
            return false;
        }
        stride *= array->shape[axis];
    }
    return true;
}

static tdi_extent span(const char *data, int item_size, int ndim, const int64_t *shape,
                       const int64_t *strides)
{
    tdi_extent extent = {(uintptr_t)data, (uintptr_t)data + (uintptr_t)item_size};
    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] == 0) {
            return (tdi_extent){(uintptr_t)data, (uintptr_t)data};
        }
        const int64_t reach = (shape[axis] - 1) * strides[axis];
        *(reach < 0 ? &extent.low : &extent.high) += (uintptr_t)reach;
    }
    return extent;
}

tdi_extent tdi_array_extent(const td_array *array)
{
    return span(array->data, td_dtype_size(array->dtype), array->ndim, array->shape,
                array->strides);
}

static int64_t part_count(const td_array *array)
{
    return array->images != NULL ? array->shape[0] : 1;
}

static tdi_extent part_extent(const td_array *array, int64_t part)
{
    if (array->images == NULL) {
        return tdi_array_extent(array);
    }
    const tdi_view *image = &array->images[part];
    const char *channel = strchr(array->layout, 'C');
    const int64_t shape[] = {image->height, image->width,
                             channel != NULL ? array->shape[channel - array->layout] : 1};
    const int64_t strides[] = {image->row_stride, image->pixel_stride, image->channel_stride};
    return span(image->data, td_dtype_size(array->dtype), 3, shape, strides);
}

typedef struct part {
    tdi_extent extent;
    int side;
} part;

static int compare_parts(const void *a, const void *b)
{
    const uintptr_t first = ((const part *)a)->extent.low;
    const uintptr_t second = ((const part *)b)->extent.low;
    return (first > second) - (first < second);
}

/* Slow for two large batches, but it needs no memory. */
static bool any_pair_overlaps(const td_array *a, const td_array *b)
{
    for (int64_t i = 0; i < part_count(a); i++) {
        const tdi_extent first = part_extent(a, i);
        for (int64_t k = 0; first.low < first.high && k < part_count(b); k++) {
            const tdi_extent second = part_extent(b, k);
            if (second.low < second.high && tdi_extents_meet(first, second)) {
                return true;
            }
        }
    }
    return false;
}

bool tdi_arrays_overlap(const td_array *a, const td_array *b)
{
    if (a->device != b->device) {
        return false;
    }
    const int64_t split = part_count(a);
    const int64_t count = split + part_count(b);
    part *parts = split > 1 && count > split + 1 ? malloc((size_t)count * sizeof *parts) : NULL;
    if (parts == NULL) {
        return any_pair_overlaps(a, b);
    }
    for (int64_t i = 0; i < count; i++) {
        parts[i] = i < split ? (part){part_extent(a, i), 0} : (part){part_extent(b, i - split), 1};
    }
    qsort(parts, (size_t)count, sizeof *parts, compare_parts);
    uintptr_t reached[2] = {0, 0};
    bool overlap = false;
    for (int64_t i = 0; i < count && !overlap; i++) {
        const tdi_extent extent = parts[i].extent;
        const int side = parts[i].side;
        overlap = extent.low < extent.high && extent.low < reached[1 - side];
        reached[side] = extent.high > reached[side] ? extent.high : reached[side];
    }
    free(parts);
    return overlap;
}
