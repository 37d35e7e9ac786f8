#include "array/storage.h"

#include "base/lock.h"
#include "base/status.h"
#include "device/device.h"
#include "device/memory.h"
#include "device/retire.h"

#include <stdlib.h>

static tdi_storage *create(tdi_storage_kind kind, td_device *device, int64_t bytes)
{
    tdi_storage *storage = malloc(sizeof *storage);
    if (storage != NULL) {
        *storage = (tdi_storage){.references = 1, .kind = kind, .device = device, .bytes = bytes};
    }
    return storage;
}

td_status tdi_storage_new(td_stream *stream, int64_t bytes, tdi_storage **out)
{
    tdi_storage *storage = create(TDI_STORAGE_POOLED, stream->device, bytes);
    if (storage == NULL) {
        return tdi_no_memory();
    }
    const td_status status = tdi_alloc(stream, bytes, &storage->data);
    if (status != TD_OK) {
        free(storage);
        return status;
    }
    if (tdi_is_gpu(stream->device)) {
        storage->latest = td_stream_retain(stream);
    }
    *out = storage;
    return TD_OK;
}

td_status tdi_storage_new_pinned(int64_t bytes, tdi_storage **out)
{
    tdi_storage *storage = create(TDI_STORAGE_PINNED, td_cpu(), bytes);
    if (storage == NULL) {
        return tdi_no_memory();
    }
    const td_status status = tdi_pinned_alloc(bytes, &storage->data);
    if (status != TD_OK) {
        free(storage);
        return status;
    }
    storage->release = tdi_pinned_free;
    storage->owner = storage->data;
    *out = storage;
    return TD_OK;
}

td_status tdi_storage_wrap(td_device *device, td_release_fn release, void *owner, tdi_storage **out)
{
    tdi_storage *storage = create(TDI_STORAGE_FOREIGN, device, 0);
    if (storage == NULL) {
        return tdi_no_memory();
    }
    storage->release = release;
    storage->owner = owner;
    *out = storage;
    return TD_OK;
}

static void free_pooled(tdi_storage *storage)
{
    td_stream *stream = storage->latest;
    /* A copy from another GPU leaves that GPU's stream as the latest. */
    if (stream == NULL || stream->device != storage->device) {
        stream = &storage->device->default_stream;
    }
    tdi_storage_wait(storage, stream);
    tdi_free_now(stream, storage->data, storage->bytes);
}

void tdi_storage_release(tdi_storage *storage)
{
    if (storage == NULL || --storage->references > 0) {
        return;
    }
    if (storage->kind == TDI_STORAGE_POOLED) {
        free_pooled(storage);
    } else if (storage->release != NULL && storage->latest != NULL) {
        tdi_retire_after(storage->latest, storage->release, storage->owner);
    } else if (storage->release != NULL) {
        storage->release(storage->owner);
    }
    td_stream_release(storage->latest);
    td_stream_release(storage->peer);
    free(storage);
}

/* Another thread may replace the stream in a slot, so it is retained under the lock. */
static td_status wait_for_slot(td_stream *stream, td_stream *_Atomic *slot, bool reverse)
{
    if (*slot == NULL || *slot == stream) {
        return TD_OK;
    }
    tdi_lock(TDI_LOCK_STORAGE);
    td_stream *other = td_stream_retain(*slot);
    tdi_unlock(TDI_LOCK_STORAGE);
    const td_status status =
        reverse ? td_stream_wait_stream(other, stream) : td_stream_wait_stream(stream, other);
    td_stream_release(other);
    return status;
}

/* True from a stream's wait for memory until its slot says so. Work that another thread queues
 * meanwhile misses that wait, although it still finds its own stream in the slot. */
static atomic_bool is_handing_over;

/* Puts `stream` in the slot, after making it follow the one that was there. The first of
 * `others`, while they have the same latest stream, are served by the same wait. */
static td_status hand_over(td_stream *stream, td_stream *_Atomic *slot, void *const *others,
                           size_t other_count)
{
    if (!is_handing_over && *slot == stream) {
        return TD_OK;
    }
    tdi_lock(TDI_LOCK_STORAGE);
    is_handing_over = true;
    td_stream *previous = *slot;
    const td_status status = previous != NULL ? td_stream_wait_stream(stream, previous) : TD_OK;
    size_t handed = 0;
    if (status == TD_OK && previous != stream) {
        *slot = td_stream_retain(stream);
        for (handed = 1; previous != NULL && handed <= other_count; handed++) {
            tdi_storage *other = others[handed - 1];
            if (other->latest != previous) {
                break;
            }
            other->latest = td_stream_retain(stream);
        }
    }
    is_handing_over = false;
    tdi_unlock(TDI_LOCK_STORAGE);
    for (; handed > 0; handed--) {
        td_stream_release(previous);
    }
    return status;
}

static td_status take_over_slot(td_stream *stream, td_stream *_Atomic *slot)
{
    return hand_over(stream, slot, NULL, 0);
}

td_status tdi_storage_wait(tdi_storage *storage, td_stream *stream)
{
    TDI_TRY(wait_for_slot(stream, &storage->latest, false));
    return wait_for_slot(stream, &storage->peer, false);
}

/* Host memory that is not ours to pin is never left in use by a GPU. */
static bool is_tracked(const tdi_storage *storage, const td_stream *stream)
{
    return tdi_is_gpu(stream->device) &&
           (tdi_is_gpu(storage->device) || storage->kind == TDI_STORAGE_PINNED);
}

td_status tdi_storage_begin(tdi_storage *storage, td_stream *stream)
{
    if (!is_tracked(storage, stream)) {
        return tdi_storage_wait(storage, stream);
    }
    TDI_TRY(take_over_slot(stream, &storage->latest));
    return wait_for_slot(stream, &storage->peer, false);
}

td_status tdi_storage_end(tdi_storage *storage, td_stream *stream)
{
    if (!is_tracked(storage, stream)) {
        return TD_OK;
    }
    /* Another thread may have begun reading on its own stream in the meantime. */
    TDI_TRY(take_over_slot(stream, &storage->latest));
    return wait_for_slot(stream, &storage->peer, true);
}

td_status tdi_storages_begin(const tdi_pointer_set *storages, td_stream *stream)
{
    for (size_t i = 0; i < storages->count; i++) {
        tdi_storage *storage = storages->members[i];
        if (is_tracked(storage, stream)) {
            TDI_TRY(hand_over(stream, &storage->latest, storages->members + i + 1,
                              storages->count - i - 1));
        }
        TDI_TRY(tdi_storage_begin(storage, stream));
    }
    return TD_OK;
}

td_status tdi_storages_end(const tdi_pointer_set *storages, td_stream *stream)
{
    if (!tdi_is_gpu(stream->device)) {
        return TD_OK;
    }
    tdi_retire_oldest();
    for (size_t i = 0; i < storages->count; i++) {
        TDI_TRY(tdi_storage_end(storages->members[i], stream));
    }
    return TD_OK;
}

td_status tdi_storage_share(tdi_storage *storage, td_stream *peer)
{
    TDI_TRY(wait_for_slot(peer, &storage->latest, false));
    return is_tracked(storage, peer) ? take_over_slot(peer, &storage->peer) : TD_OK;
}
