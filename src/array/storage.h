/* The memory under one or more arrays, and the order of the work that uses it. */
#ifndef TDI_ARRAY_STORAGE_H
#define TDI_ARRAY_STORAGE_H

#include "base/pointer_set.h"
#include "treadle/device.h"

#include <stdatomic.h>

typedef enum tdi_storage_kind {
    TDI_STORAGE_POOLED,
    TDI_STORAGE_PINNED,
    TDI_STORAGE_FOREIGN,
} tdi_storage_kind;

typedef struct tdi_storage {
    atomic_llong references;
    tdi_storage_kind kind;
    td_device *device;
    void *data; /* unless it is foreign */
    int64_t bytes;
    td_release_fn release;
    void *owner;
    td_stream *_Atomic latest; /* the GPU stream that follows all of our work on it, or NULL */
    td_stream *_Atomic peer;   /* the GPU stream on which other code uses it, or NULL */
} tdi_storage;

/* Memory from the pool of the stream's device. */
td_status tdi_storage_new(td_stream *stream, int64_t bytes, tdi_storage **out);

td_status tdi_storage_new_pinned(int64_t bytes, tdi_storage **out);

td_status tdi_storage_wrap(td_device *device, td_release_fn release, void *owner,
                           tdi_storage **out);

static inline tdi_storage *tdi_storage_retain(tdi_storage *storage)
{
    storage->references++;
    return storage;
}

/* The memory outlives the last reference until the work queued on it has finished. */
void tdi_storage_release(tdi_storage *storage);

/* Makes `stream` wait for all earlier work on the memory, ours and the peer's. */
td_status tdi_storage_wait(tdi_storage *storage, td_stream *stream);

/* These enclose the queueing of work that uses the memory. */
td_status tdi_storage_begin(tdi_storage *storage, td_stream *stream);
td_status tdi_storage_end(tdi_storage *storage, td_stream *stream);

/* The same for many, with one wait for each run of them that another stream has used. */
td_status tdi_storages_begin(const tdi_pointer_set *storages, td_stream *stream);
td_status tdi_storages_end(const tdi_pointer_set *storages, td_stream *stream);

/* See td_array_share. */
td_status tdi_storage_share(tdi_storage *storage, td_stream *peer);

#endif
