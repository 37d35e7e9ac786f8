#include "device/retire.h"

#include "base/lock.h"
#include "device/device.h"
#include "device/driver.h"

#include <stdlib.h>

typedef struct retiree {
    struct retiree *next;
    td_device *device;
    void *event;
    td_release_fn release;
    void *owner;
} retiree;

static retiree *oldest;
static retiree **end = &oldest;
static atomic_int waiting;

static bool mark(retiree *entry, td_stream *stream)
{
    if (TDI_CUDA_RESULT(stream->device, cuEventCreate, &entry->event, TDI_CU_EVENT_UNTIMED) != 0) {
        return false;
    }
    if (TDI_CUDA_RESULT(stream->device, cuEventRecord, entry->event, stream->handle) != 0) {
        TDI_CUDA_RESULT(stream->device, cuEventDestroy, entry->event);
        return false;
    }
    return true;
}

void tdi_retire_after(td_stream *stream, td_release_fn release, void *owner)
{
    retiree *entry = malloc(sizeof *entry);
    if (entry != NULL) {
        *entry = (retiree){.device = stream->device, .release = release, .owner = owner};
    }
    if (entry == NULL || !mark(entry, stream)) {
        TDI_CUDA_RESULT(stream->device, cuStreamSynchronize, stream->handle);
        free(entry);
        release(owner);
        return;
    }
    tdi_lock(TDI_LOCK_STREAMS);
    *end = entry;
    end = &entry->next;
    waiting++;
    tdi_unlock(TDI_LOCK_STREAMS);
}

/* Unlinks the entries that have finished. After any error no work runs, so that counts too. */
static retiree *take_finished(bool past_unfinished)
{
    retiree *finished = NULL;
    retiree **link = &oldest;
    while (*link != NULL) {
        retiree *entry = *link;
        if (TDI_CUDA_RESULT(entry->device, cuEventQuery, entry->event) != TDI_CU_NOT_READY) {
            *link = entry->next;
            entry->next = finished;
            finished = entry;
            waiting--;
        } else if (past_unfinished) {
            link = &entry->next;
        } else {
            return finished;
        }
    }
    end = link;
    return finished;
}

static void retire(bool past_unfinished)
{
    if (waiting == 0) {
        return;
    }
    tdi_lock(TDI_LOCK_STREAMS);
    retiree *finished = take_finished(past_unfinished);
    tdi_unlock(TDI_LOCK_STREAMS);
    while (finished != NULL) {
        retiree *entry = finished;
        finished = entry->next;
        TDI_CUDA_RESULT(entry->device, cuEventDestroy, entry->event);
        entry->release(entry->owner);
        free(entry);
    }
}

void tdi_retire_oldest(void)
{
    retire(false);
}

void tdi_retire_all_finished(void)
{
    retire(true);
}
