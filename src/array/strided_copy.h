/* Moving elements between two strided arrays of one shape, within one device. */
#ifndef TDI_ARRAY_STRIDED_COPY_H
#define TDI_ARRAY_STRIDED_COPY_H

#include "array/array.h"

/* `src` has the shape of `dst`, which is not empty, and `src_strides`. They do not overlap. The
 * caller orders the stream against both. */
td_status tdi_strided_copy(td_stream *stream, const td_array *dst, const void *src,
                           const int64_t *src_strides);

#endif
