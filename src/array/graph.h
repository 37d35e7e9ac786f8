/* How arrays tell this thread's capture what it uses. Without one, these do nothing. */
#ifndef TDI_ARRAY_GRAPH_H
#define TDI_ARRAY_GRAPH_H

#include "array/array.h"

/* Work on a capturing stream uses the memory, which the graph then keeps. */
td_status tdi_graph_note_use(tdi_storage *storage, td_stream *stream);

/* Work is about to write the array. If it is recorded, each replay prepares that write again. */
td_status tdi_graph_note_write(const td_array *array);

/* Fails if the capture both uses and writes the memory, so that nothing else can use it yet. */
td_status tdi_graph_refuse_pending(const tdi_storage *storage);

/* Has each replay first copy the host array `src` to `staged`, on the GPU that is capturing. */
td_status tdi_graph_add_upload(td_array *staged, const td_array *src);

#endif
