#include "array/images.h"

#include "base/text.h"
#include "treadle/image.h"

/* The first three are what ranks 2, 3 and 4 mean without a layout. */
static const struct {
    const char *layout;
    tdi_axes axes;
} layouts[] = {
    {"HW", {-1, 0, 1, -1}}, {"HWC", {-1, 0, 1, 2}}, {"NHWC", {0, 1, 2, 3}},
    {"NCHW", {0, 2, 3, 1}}, {"CHW", {-1, 1, 2, 0}}, {"NHW", {0, 1, 2, -1}},
};

bool tdi_axes_of(const char *layout, int ndim, tdi_axes *out)
{
    if (layout[0] == '\0' && ndim >= 2 && ndim <= 4) {
        *out = layouts[ndim - 2].axes;
        return true;
    }
    for (size_t i = 0; i < TDI_COUNT_OF(layouts); i++) {
        if (strcmp(layout, layouts[i].layout) == 0) {
            *out = layouts[i].axes;
            return true;
        }
    }
    return false;
}

const char *tdi_axes_layout(tdi_axes axes)
{
    for (size_t i = 0; i < TDI_COUNT_OF(layouts); i++) {
        if (memcmp(&axes, &layouts[i].axes, sizeof axes) == 0) {
            return layouts[i].layout;
        }
    }
    return "";
}

td_status tdi_image_axes(const char *name, const td_array *array, const char *layout, tdi_axes *out)
{
    tdi_axes axes;
    if (!tdi_axes_of(layout, array->ndim, &axes)) {
        if (layout[0] != '\0') {
            return tdi_fail(TD_INVALID,
                            "%s must have layout HW, HWC, CHW, NHW, NHWC or NCHW, got %s", name,
                            layout);
        }
        return tdi_fail(TD_INVALID, "%s must have shape (H, W), (H, W, C) or (N, H, W, C), got %s",
                        name, tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    const int64_t channels = tdi_axis_extent(array, axes.channel);
    if (channels < 1 || channels > 4) {
        return tdi_fail(TD_INVALID, "%s must have 1 to 4 channels, got shape %s read as %s", name,
                        tdi_tuple_phrase(array->shape, array->ndim).text, tdi_axes_layout(axes));
    }
    const int64_t width = array->shape[axes.x];
    const int64_t height = array->shape[axes.y];
    if (width < 1 || height < 1 || width > TD_MAX_IMAGE_SIDE || height > TD_MAX_IMAGE_SIDE) {
        return tdi_fail(TD_INVALID, "%s must have a width and height from 1 to %d, got shape %s",
                        name, TD_MAX_IMAGE_SIDE, tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    *out = axes;
    return TD_OK;
}

tdi_view tdi_batch_view(const td_array *array, tdi_axes axes)
{
    /* An axis of one element may have any stride. It gets the dense one, which the fast paths know.
     */
    const int64_t item = td_dtype_size(array->dtype);
    const int64_t channels = tdi_axis_extent(array, axes.channel);
    tdi_view view = {.data = array->data,
                     .image_stride = axes.image >= 0 ? array->strides[axes.image] : 0,
                     .row_stride = array->strides[axes.y],
                     .pixel_stride = array->strides[axes.x],
                     .channel_stride = channels > 1 ? array->strides[axes.channel] : item,
                     .width = (int32_t)array->shape[axes.x],
                     .height = (int32_t)array->shape[axes.y]};
    if (view.width == 1) {
        view.pixel_stride = view.channel_stride == item ? channels * item : item;
    }
    return view;
}

tdi_view tdi_image_view(const td_array *array, tdi_axes axes, int64_t index)
{
    if (array->images != NULL) {
        return array->images[index];
    }
    tdi_view view = tdi_batch_view(array, axes);
    view.data = view.data != NULL ? view.data + index * view.image_stride : NULL;
    view.image_stride = 0;
    return view;
}

int tdi_image_shape(tdi_axes axes, int64_t count, int32_t width, int32_t height, int channels,
                    int64_t *shape)
{
    shape[axes.x] = width;
    shape[axes.y] = height;
    if (axes.image >= 0) {
        shape[axes.image] = count;
    }
    if (axes.channel >= 0) {
        shape[axes.channel] = channels;
    }
    return 2 + (axes.image >= 0) + (axes.channel >= 0);
}
