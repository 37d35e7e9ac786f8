#include "tape/watch.h"

#include "base/lock.h"
#include "base/status.h"
#include "device/capture.h"
#include "tape/ranges.h"

#include <search.h>
#include <stdlib.h>

struct tdi_watch {
    /* Its space is its era, or else its device: a captured write happens only at a replay, and a
     * write between replays changes the graph's inputs. */
    tdi_interval span;
    const tdi_tape *tape;
    tdi_era *era;
    td_stream *stream;
    td_array *view;
    td_array *_Atomic saved;
    atomic_bool is_used; /* by a backward step in its own capture */
    bool is_listed;      /* this and the count are under the lock */
    int64_t references;
};

static const tdi_extent everywhere = {0, UINTPTR_MAX};

/* The watches whose values are still in place, under TDI_LOCK_WATCHES. */
static tdi_ranges by_address;
static void *by_view;

static int compare(const void *first, const void *second)
{
    const tdi_watch *a = first;
    const tdi_watch *b = second;
    int order = tdi_compare_views(a->view, b->view);
    order = order != 0 ? order : TDI_COMPARE(a->tape, b->tape);
    return order != 0 ? order : TDI_COMPARE(a->era, b->era);
}

static const void *space_of(const tdi_era *era, const td_device *device)
{
    return era != NULL ? (const void *)era : device;
}

static void unlist(tdi_watch *watch)
{
    if (watch->is_listed) {
        watch->is_listed = false;
        tdi_ranges_remove(&by_address, &watch->span);
        tdelete(watch, &by_view, compare);
    }
    if (by_view == NULL) {
        tdi_save_before_write = NULL;
    }
}

void tdi_watch_release(tdi_watch *watch)
{
    if (watch == NULL) {
        return;
    }
    tdi_lock(TDI_LOCK_WATCHES);
    const bool is_last = --watch->references == 0;
    if (is_last) {
        unlist(watch);
    }
    tdi_unlock(TDI_LOCK_WATCHES);
    if (is_last) {
        td_array_release(watch->view);
        td_array_release(watch->saved);
        td_stream_release(watch->stream);
        tdi_era_release(watch->era);
        free(watch);
    }
}

/* A reference to a watch near `extent`, or NULL. */
static tdi_watch *find(const void *space, tdi_extent extent)
{
    tdi_lock(TDI_LOCK_WATCHES);
    tdi_watch *watch = (tdi_watch *)tdi_ranges_find(&by_address, space, extent);
    if (watch != NULL) {
        watch->references++;
    }
    tdi_unlock(TDI_LOCK_WATCHES);
    return watch;
}

/* Takes over `copy`, which may be NULL. Copying can release Python objects, so it is not done under
 * the lock. Two threads may then both copy, but neither writes before the first has arrived here.
 */
static void settle(tdi_watch *watch, td_array *copy)
{
    tdi_lock(TDI_LOCK_WATCHES);
    const bool is_first = watch->is_listed;
    if (is_first) {
        watch->saved = copy;
        unlist(watch);
    }
    tdi_unlock(TDI_LOCK_WATCHES);
    td_array_release(is_first ? NULL : copy);
}

static td_status save(tdi_watch *watch)
{
    td_array *copy = NULL;
    TDI_TRY(td_array_clone(watch->stream, watch->view->device, watch->view, &copy));
    settle(watch, copy);
    return TD_OK;
}

/* The write waits for the last use of its own storage, which may not be the watched array's. */
static td_status save_ahead_of(tdi_watch *watch, const td_array *written)
{
    TDI_TRY(save(watch));
    TDI_TRY(tdi_array_begin(written, watch->stream));
    return tdi_array_end(written, watch->stream);
}

/* NULL in a capture in which nothing has been recorded. */
static const void *current_space(td_device *device)
{
    return tdi_is_capturing(&device->default_stream) ? (const void *)tdi_era_current(device)
                                                     : device;
}

static td_status before_write(const td_array *array)
{
    td_status status = TD_OK;
    for (int64_t i = 0; array->images != NULL && status == TD_OK && i < array->shape[0]; i++) {
        td_array *image = NULL;
        TDI_TRY(td_array_item(array, i, &image));
        status = before_write(image);
        td_array_release(image);
    }
    if (array->images != NULL) {
        return status;
    }
    const void *space = current_space(array->device);
    const tdi_extent extent = tdi_array_extent(array);
    tdi_watch *watch = NULL;
    while (status == TD_OK && (watch = find(space, extent)) != NULL) {
        status = save_ahead_of(watch, array);
        tdi_watch_release(watch);
    }
    return status;
}

td_status tdi_watches_finish_era(const tdi_era *era)
{
    td_status status = TD_OK;
    tdi_watch *watch = NULL;
    while (status == TD_OK && (watch = find(era, everywhere)) != NULL) {
        if (watch->is_used) {
            settle(watch, NULL);
        } else {
            status = save(watch);
        }
        tdi_watch_release(watch);
    }
    return status;
}

/* The listed watch that equals `fresh`, which is listed if it is the first; NULL without memory. */
static tdi_watch *list(tdi_watch *fresh)
{
    tdi_watch **entry = (tdi_watch **)tsearch(fresh, &by_view, compare);
    if (entry == NULL || *entry != fresh) {
        return entry != NULL ? *entry : NULL;
    }
    if (tdi_ranges_add(&by_address, &fresh->span) != TD_OK) {
        tdelete(fresh, &by_view, compare);
        return NULL;
    }
    fresh->is_listed = true;
    td_array_retain(fresh->view);
    td_stream_retain(fresh->stream);
    tdi_era_retain(fresh->era);
    tdi_save_before_write = before_write;
    return fresh;
}

td_status tdi_watch_begin(const tdi_tape *tape, td_stream *stream, tdi_era *era,
                          const td_array *array, tdi_watch **out)
{
    tdi_watch *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) {
        return tdi_no_memory();
    }
    *fresh = (tdi_watch){
        .span = {.space = space_of(era, array->device), .extent = tdi_array_extent(array)},
        .tape = tape,
        .era = era,
        .stream = stream,
        .view = (td_array *)array,
    };
    tdi_lock(TDI_LOCK_WATCHES);
    tdi_watch *watch = list(fresh);
    if (watch != NULL) {
        watch->references++;
        watch->is_used = false;
    }
    tdi_unlock(TDI_LOCK_WATCHES);
    if (watch != fresh) {
        free(fresh);
    }
    *out = watch;
    return watch != NULL ? TD_OK : tdi_no_memory();
}

td_status tdi_watch_values(tdi_watch *watch, td_stream *stream, const char *name, td_array **out)
{
    td_array *saved = watch->saved;
    if (saved == NULL && watch->era != NULL) {
        if (watch->era != tdi_era_current(stream->device)) {
            return tdi_fail(TD_INVALID,
                            "backward: %s was captured in a graph along with its backward pass, so "
                            "its values were not kept for another; launch that graph instead",
                            name);
        }
        watch->is_used = true;
    }
    *out = saved != NULL ? saved : watch->view;
    return TD_OK;
}
