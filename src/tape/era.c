#include "tape/era.h"

#include "base/status.h"
#include "device/capture.h"
#include "device/device.h"
#include "tape/watch.h"

#include <stdlib.h>

struct tdi_era {
    atomic_llong references;
    atomic_bool has_run;
    const tdi_era *awaited; /* the latest other era that its replays were made to require */
};

static _Thread_local tdi_era *current;

tdi_era *tdi_era_retain(tdi_era *era)
{
    if (era != NULL) {
        era->references++;
    }
    return era;
}

void tdi_era_release(tdi_era *era)
{
    if (era != NULL && --era->references == 0) {
        free(era);
    }
}

static void release(void *era)
{
    tdi_era_release(era);
}

static td_status finish(void *era)
{
    return tdi_watches_finish_era(era);
}

static void leave(void *era)
{
    current = NULL;
    tdi_era_release(era);
}

static td_status note_run(void *era)
{
    ((tdi_era *)era)->has_run = true;
    return TD_OK;
}

tdi_era *tdi_era_current(td_device *device)
{
    return tdi_is_capturing(&device->default_stream) ? current : NULL;
}

td_status tdi_era_enter(td_stream *stream, tdi_era **out)
{
    if (tdi_is_capturing(stream) && current == NULL) {
        tdi_era *fresh = calloc(1, sizeof *fresh);
        if (fresh == NULL) {
            return tdi_no_memory();
        }
        TDI_TRY(tdi_capture_at_replay(stream, note_run, release, tdi_era_retain(fresh)));
        TDI_TRY(tdi_capture_at_end(stream, finish, leave, tdi_era_retain(fresh)));
        current = fresh;
    }
    *out = tdi_era_retain(tdi_era_current(stream->device));
    return TD_OK;
}

static td_status require_run(void *era)
{
    if (!((tdi_era *)era)->has_run) {
        return tdi_fail(TD_INVALID, "backward: the forward pass was captured in a graph that has "
                                    "not run; call capture_launch on that graph first");
    }
    return TD_OK;
}

td_status tdi_era_require(tdi_era *era, td_stream *stream, const char *name)
{
    if (!tdi_is_capturing(stream)) {
        return era != NULL ? require_run(era) : TD_OK;
    }
    if (era == NULL) {
        return tdi_fail(TD_INVALID,
                        "backward: %s was recorded outside a graph, so a captured backward pass "
                        "would keep the values of that one run; capture the forward pass too",
                        name);
    }
    tdi_era *now = NULL;
    TDI_TRY(tdi_era_enter(stream, &now));
    td_status status = TD_OK;
    if (now != era && now->awaited != era) {
        status = tdi_capture_at_replay(stream, require_run, release, tdi_era_retain(era));
        now->awaited = status == TD_OK ? era : NULL;
    }
    tdi_era_release(now);
    return status;
}
