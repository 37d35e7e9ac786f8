/* Reading an array as a batch of images. */
#ifndef TDI_ARRAY_IMAGES_H
#define TDI_ARRAY_IMAGES_H

#include "array/array.h"

/* Which axis of an array has each meaning; -1 for an image or channel axis that it lacks. */
typedef struct tdi_axes {
    int8_t image;
    int8_t y;
    int8_t x;
    int8_t channel;
} tdi_axes;

/* Whether `layout` is one of an image; or, if it is empty, whether `ndim` implies one. */
bool tdi_axes_of(const char *layout, int ndim, tdi_axes *out);

/* The layout that has those axes. */
const char *tdi_axes_layout(tdi_axes axes);

/* The axes of an array that, read with `layout`, holds images of at least one pixel and 1 to 4
 * channels. The message of a failure starts with `name`. */
td_status tdi_image_axes(const char *name, const td_array *array, const char *layout,
                         tdi_axes *out);

static inline bool tdi_axes_are_planar(tdi_axes axes)
{
    return axes.channel >= 0 && axes.channel < axes.y;
}

static inline int64_t tdi_axis_extent(const td_array *array, int axis)
{
    return axis >= 0 ? array->shape[axis] : 1;
}

/* Image `index` alone. Its address is NULL while the array has no memory. */
tdi_view tdi_image_view(const td_array *array, tdi_axes axes, int64_t index);

/* All images of a strided array. */
tdi_view tdi_batch_view(const td_array *array, tdi_axes axes);

/* Writes the shape that has those extents, and returns its rank. */
int tdi_image_shape(tdi_axes axes, int64_t count, int32_t width, int32_t height, int channels,
                    int64_t *shape);

#endif
