/* Raw memory on any device, in the order of a stream. */
#ifndef TDI_DEVICE_MEMORY_H
#define TDI_DEVICE_MEMORY_H

#include "treadle/device.h"

/* Memory from the pool of the stream's device, ready for later work on that stream. It ends on a
 * multiple of 16 bytes, since kernels load whole aligned words. */
td_status tdi_alloc(td_stream *stream, int64_t bytes, void **out);

/* Returns it after the work queued so far on `stream`, which must follow every use. If the stream
 * is capturing, the graph keeps it until its own end. */
void tdi_free(td_stream *stream, void *data, int64_t bytes);

/* The same for memory that no capture has used. */
void tdi_free_now(td_stream *stream, void *data, int64_t bytes);

/* Memory from outside the pool, which any stream may use at once. Freeing it waits for the device.
 */
td_status tdi_unpooled_alloc(td_device *device, int64_t bytes, void **out);
void tdi_unpooled_free(td_device *device, void *data);

/* The bytes of the device's memory that no process holds. */
td_status tdi_free_memory(td_device *device, int64_t *out);

/* Page-locked host memory. A GPU must be usable, and no work pending when it is freed. */
td_status tdi_pinned_alloc(int64_t bytes, void **out);
void tdi_pinned_free(void *data);

/* Copies between any two kinds of memory; with a CPU stream, between host memory. The driver has
 * finished with pageable memory on return. A capture records the copy, so there both sides must
 * outlive the graph, and for a GPU neither may be pageable. */
td_status tdi_copy_bytes(td_stream *stream, void *dst, const void *src, int64_t bytes);

/* The same, but never recorded. It puts constants in new memory, which every replay then finds. */
td_status tdi_copy_bytes_now(td_stream *stream, void *dst, const void *src, int64_t bytes);

td_status tdi_set_bytes(td_stream *stream, void *dst, uint8_t value, int64_t bytes);

#endif
