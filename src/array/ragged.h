/* Ragged batches: a table with a descriptor for each image. Their layout is always spelt out. */
#ifndef TDI_ARRAY_RAGGED_H
#define TDI_ARRAY_RAGGED_H

#include "array/images.h"

/* A batch that has no memory yet, whose images then each get tdi_ragged_set_size. */
td_status tdi_ragged_declare(td_device *device, td_dtype dtype, tdi_axes axes, int channels,
                             int64_t count, td_array **out);

void tdi_ragged_set_size(td_array *batch, tdi_axes axes, int64_t index, int32_t width,
                         int32_t height);

td_status tdi_ragged_declare_like(td_device *device, const td_array *model, td_array **out);

/* Lays the images out densely in one block. */
td_status tdi_ragged_allocate(td_array *batch, td_stream *stream);

td_status tdi_ragged_item(const td_array *batch, int64_t index, td_array **out);

#endif
