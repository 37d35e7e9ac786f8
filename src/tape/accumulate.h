/* Adding one array of gradients to another. */
#ifndef TDI_TAPE_ACCUMULATE_H
#define TDI_TAPE_ACCUMULATE_H

#include "treadle/array.h"

/* dst += sign * src, for separate float arrays of one shape and dtype on the stream's device. */
td_status tdi_accumulate(td_stream *stream, td_array *dst, const td_array *src, int sign);

#endif
