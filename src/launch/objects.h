/* Objects that kernels find by an id: meshes, box trees and hash grids.
 *
 * Each device has a table of their descriptors, laid out in kernel/abi.h. An id is never used
 * again, so a kernel can tell a stale or foreign one. */
#ifndef TDI_LAUNCH_OBJECTS_H
#define TDI_LAUNCH_OBJECTS_H

#include "base/pointer_set.h"
#include "launch/call.h"

/* A counted reference; any thread may use it. Kernels find it once it has been described. */
typedef struct tdi_object tdi_object;

td_status tdi_object_new(td_device *device, uint8_t kind, tdi_object **out);
void tdi_object_release(tdi_object *object);
uint64_t tdi_object_id(const tdi_object *object);

/* Replaces its descriptor, in the order of a stream of its device, and keeps the arrays that this
 * points to. What a graph describes it with is kept until its end, as any replay brings that back.
 */
td_status tdi_object_describe(tdi_object *object, td_stream *stream, const void *descriptor,
                              size_t size, td_array *const *arrays, int array_count);

/* What a launch may reach through ids, with a reference to each. It starts as zeros. */
typedef struct tdi_reach {
    tdi_pointer_set objects;
    tdi_pointer_set arrays; /* theirs, and the table */
    const void *table;
} tdi_reach;

/* Free `reach` even if this fails. */
td_status tdi_reach_find(const tdi_kernel_call *call, tdi_reach *reach);

/* These enclose the queueing of the launch. A capture keeps the objects. */
td_status tdi_reach_begin(const tdi_reach *reach, td_stream *stream);
td_status tdi_reach_end(const tdi_reach *reach, td_stream *stream);

void tdi_reach_free(tdi_reach *reach);

#endif
