#include "array/ragged.h"

#include "base/text.h"
#include "device/device.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    IMAGE_ALIGNMENT = 64
};

static tdi_axes axes_of(const td_array *batch)
{
    tdi_axes axes = {0};
    tdi_axes_of(batch->layout, batch->ndim, &axes);
    return axes;
}

td_status tdi_ragged_declare(td_device *device, td_dtype dtype, tdi_axes axes, int channels,
                             int64_t count, td_array **out)
{
    int64_t shape[4] = {0};
    const int ndim = tdi_image_shape(axes, count, 0, 0, channels, shape);
    td_array *batch = NULL;
    TDI_TRY(tdi_array_declare(device, dtype, ndim, shape, &batch));
    memset(batch->strides, 0, sizeof batch->strides);
    memcpy(batch->layout, tdi_axes_layout(axes), (size_t)ndim);
    batch->images = calloc((size_t)count + 1, sizeof *batch->images);
    if (batch->images == NULL) {
        td_array_release(batch);
        return tdi_no_memory();
    }
    *out = batch;
    return TD_OK;
}

void tdi_ragged_set_size(td_array *batch, tdi_axes axes, int64_t index, int32_t width,
                         int32_t height)
{
    batch->images[index].width = width;
    batch->images[index].height = height;
    batch->shape[axes.x] = tdi_max((int32_t)batch->shape[axes.x], width);
    batch->shape[axes.y] = tdi_max((int32_t)batch->shape[axes.y], height);
}

td_status tdi_ragged_declare_like(td_device *device, const td_array *model, td_array **out)
{
    const tdi_axes axes = axes_of(model);
    TDI_TRY(tdi_ragged_declare(device, model->dtype, axes,
                               (int)tdi_axis_extent(model, axes.channel), model->shape[0], out));
    for (int64_t i = 0; i < model->shape[0]; i++) {
        tdi_ragged_set_size(*out, axes, i, model->images[i].width, model->images[i].height);
    }
    return TD_OK;
}

static int64_t image_bytes(const tdi_view *image, int64_t pixel_bytes)
{
    return tdi_ceil_div(pixel_bytes * image->width * image->height, IMAGE_ALIGNMENT) *
           IMAGE_ALIGNMENT;
}

td_status tdi_ragged_allocate(td_array *batch, td_stream *stream)
{
    const tdi_axes axes = axes_of(batch);
    const int64_t item = td_dtype_size(batch->dtype);
    const int64_t pixel_bytes = item * tdi_axis_extent(batch, axes.channel);
    int64_t total = 0;
    for (int64_t i = 0; i < batch->shape[0] && total < INT64_MAX / 2; i++) {
        total += image_bytes(&batch->images[i], pixel_bytes);
    }
    TDI_TRY(tdi_storage_new(stream, total, &batch->storage));
    const bool is_planar = pixel_bytes > item && tdi_axes_are_planar(axes);
    char *next = batch->storage->data;
    for (int64_t i = 0; i < batch->shape[0]; i++) {
        tdi_view *image = &batch->images[i];
        image->data = next;
        image->pixel_stride = is_planar ? item : pixel_bytes;
        image->row_stride = image->pixel_stride * image->width;
        image->channel_stride = is_planar ? image->row_stride * image->height : item;
        next += image_bytes(image, pixel_bytes);
    }
    return TD_OK;
}

td_status tdi_ragged_item(const td_array *batch, int64_t index, td_array **out)
{
    const tdi_axes axes = axes_of(batch);
    const tdi_view *view = &batch->images[index];
    int64_t shape[4] = {0};
    const int channels = (int)tdi_axis_extent(batch, axes.channel);
    tdi_image_shape(axes, 1, view->width, view->height, channels, shape);
    td_array *image = NULL;
    TDI_TRY(tdi_array_declare(batch->device, batch->dtype, batch->ndim - 1, shape + 1, &image));
    image->strides[axes.y - 1] = view->row_stride;
    image->strides[axes.x - 1] = view->pixel_stride;
    if (axes.channel >= 0) {
        image->strides[axes.channel - 1] = view->channel_stride;
    }
    memcpy(image->layout, batch->layout + 1, (size_t)batch->ndim);
    image->data = view->data;
    image->read_only = batch->read_only;
    image->storage =
        tdi_storage_retain(batch->storage != NULL ? batch->storage : batch->image_storages[index]);
    *out = image;
    return TD_OK;
}

static td_status check_member(const td_array *image, const td_array *first, tdi_axes *axes)
{
    if (image == NULL) {
        return tdi_fail(TD_INVALID, "it is NULL");
    }
    TDI_TRY(tdi_image_axes("it", image, image->layout, axes));
    if (axes->image >= 0) {
        return tdi_fail(TD_INVALID, "it must be one image (HW, HWC or CHW), got shape %s",
                        tdi_tuple_phrase(image->shape, image->ndim).text);
    }
    if (image->device != first->device) {
        return tdi_fail(TD_INVALID, "it is on %s but image 0 is on %s", image->device->alias,
                        first->device->alias);
    }
    if (image->dtype != first->dtype) {
        return tdi_fail(TD_INVALID, "it is %s but image 0 is %s", td_dtype_name(image->dtype),
                        td_dtype_name(first->dtype));
    }
    return tdi_array_resolve(image);
}

static td_status add_member(td_array *batch, int64_t index, const td_array *image,
                            const td_array *first)
{
    tdi_axes axes = {0};
    TDI_TRY(check_member(image, first, &axes));
    const tdi_axes batch_axes = axes_of(batch);
    const int64_t channels = tdi_axis_extent(image, axes.channel);
    const int64_t expected = tdi_axis_extent(batch, batch_axes.channel);
    if (channels != expected) {
        return tdi_fail(TD_INVALID, "it has %" PRId64 " channels but image 0 has %" PRId64,
                        channels, expected);
    }
    const tdi_view view = tdi_image_view(image, axes, 0);
    batch->images[index] = view;
    tdi_ragged_set_size(batch, batch_axes, index, view.width, view.height);
    batch->image_storages[index] = tdi_storage_retain(image->storage);
    batch->read_only |= image->read_only;
    return TD_OK;
}

static td_status in_member(td_status status, int64_t index)
{
    return status == TD_OK
               ? TD_OK
               : tdi_fail(status, "image %" PRId64 " of the batch: %s", index, td_last_error());
}

td_status td_array_ragged(td_array *const *images, int64_t count, td_array **out)
{
    TDI_REQUIRE(out);
    if (count < 0) {
        return tdi_fail(TD_INVALID, "a batch cannot have %" PRId64 " images", count);
    }
    if (count == 0) {
        return tdi_ragged_declare(td_cpu(), TD_U8, (tdi_axes){0, 1, 2, 3}, 1, 0, out);
    }
    TDI_REQUIRE(images);
    const td_array *first = images[0];
    tdi_axes axes = {0};
    TDI_TRY(in_member(check_member(first, first, &axes), 0));
    const tdi_axes batch_axes = {0, (int8_t)(axes.y + 1), (int8_t)(axes.x + 1),
                                 (int8_t)(axes.channel + (axes.channel >= 0))};
    td_array *batch = NULL;
    TDI_TRY(tdi_ragged_declare(first->device, first->dtype, batch_axes,
                               (int)tdi_axis_extent(first, axes.channel), count, &batch));
    batch->image_storages = (tdi_storage **)calloc((size_t)count, sizeof(tdi_storage *));
    td_status status = batch->image_storages != NULL ? TD_OK : tdi_no_memory();
    for (int64_t i = 0; status == TD_OK && i < count; i++) {
        status = in_member(add_member(batch, i, images[i], first), i);
    }
    return tdi_array_deliver(status, batch, out);
}
