/* Moving elements between two strided arrays of one shape, within one device. */
#ifndef TDI_ARRAY_STRIDED_COPY_H
#define TDI_ARRAY_STRIDED_COPY_H

#include "array/array.h"
#include "array/copy_job.h"

/* Adds an axis that changes slower than those so far, or merges it into the last of them. */
void tdi_copy_add_axis(tdi_copy_job *job, int64_t extent, int64_t dst_stride, int64_t src_stride);

/* `src` has the shape of `dst`, which is not empty, and `src_strides`. They do not overlap. The
 * caller orders the stream against both. */
td_status tdi_strided_copy(td_stream *stream, const td_array *dst, const void *src,
                           const int64_t *src_strides);

#endif
