#include "profile/profile.h"

#include "base/clock.h"
#include "base/lock.h"
#include "device/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* TDI_LOCK_PROFILE guards these. */
static int64_t serial; /* of the latest profile */
static tdi_log running;
static tdi_gpu_clock *clocks;

static bool is_running(void)
{
    return (tdi_observers & TDI_BY_PROFILE) != 0;
}

static bool is_current(const tdi_timing *timing)
{
    return is_running() && timing->profile == serial;
}

/* Asked once for each profile, as a fork changes it. */
static int64_t thread_id(void)
{
    static _Thread_local int64_t id;
    static _Thread_local int64_t asked_in;
    if (asked_in != serial) {
        id = syscall(SYS_gettid);
        asked_in = serial;
    }
    return id;
}

/* The child cannot use the parent's GPU events, even to destroy them. */
static void forget_in_child(void)
{
    tdi_observers &= ~TDI_BY_PROFILE;
    running = (tdi_log){0};
    clocks = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

bool tdi_profile_start(int64_t event_limit)
{
    tdi_lock(TDI_LOCK_PROFILE);
    const bool starts = !is_running();
    if (starts) {
        serial++;
        running = (tdi_log){.event_limit = event_limit, .start = tdi_now()};
        tdi_observers |= TDI_BY_PROFILE;
    }
    tdi_unlock(TDI_LOCK_PROFILE);
    return starts;
}

tdi_log tdi_profile_stop(void)
{
    tdi_lock(TDI_LOCK_PROFILE);
    tdi_observers &= ~TDI_BY_PROFILE;
    tdi_gpu_clocks_finish(clocks);
    tdi_log log = running;
    log.end = tdi_now();
    clocks = NULL;
    running = (tdi_log){0};
    tdi_unlock(TDI_LOCK_PROFILE);
    return log;
}

static tdi_log_event new_event(tdi_span_kind kind, const char *name, td_device *device,
                               int64_t bytes)
{
    return (tdi_log_event){.row = tdi_log_find_row(&running, kind, name, device),
                           .thread = thread_id(),
                           .stream = -1,
                           .bytes = bytes};
}

static void end_on_host(tdi_log_event *event, int64_t end)
{
    event->start = event->host_start;
    event->duration = event->host_duration = end - event->host_start;
}

void tdi_profile_add(tdi_span_kind kind, const char *name, td_device *device, int64_t start)
{
    if (!is_running()) {
        return;
    }
    const int64_t end = tdi_now();
    tdi_lock(TDI_LOCK_PROFILE);
    if (is_running() && end >= running.start) {
        tdi_log_event event = new_event(kind, name, device, TDI_UNKNOWN_BYTES);
        event.host_start = start > running.start ? start : running.start;
        end_on_host(&event, end);
        tdi_log_add(&running, &event);
    }
    tdi_unlock(TDI_LOCK_PROFILE);
}

bool tdi_timing_begin(tdi_timing *timing, tdi_span_kind kind, const char *name, td_stream *stream,
                      int64_t bytes)
{
    if (!is_running()) {
        return false;
    }
    tdi_lock(TDI_LOCK_PROFILE);
    const bool begins = is_running();
    if (begins) {
        *timing = (tdi_timing){.profile = serial,
                               .stream = stream,
                               .event = new_event(kind, name, stream->device, bytes)};
    }
    if (begins && tdi_is_gpu(stream->device)) {
        timing->clock = tdi_gpu_clock_for(&clocks, stream->device, &running);
        timing->lap = timing->clock != NULL ? tdi_lap_start(timing->clock, stream, NULL) : NULL;
    }
    tdi_unlock(TDI_LOCK_PROFILE);
    timing->event.host_start = tdi_now();
    return begins;
}

void tdi_timing_pause(tdi_timing *timing)
{
    if (timing->lap != NULL) {
        tdi_lap_stop(timing->lap, timing->stream);
    }
}

void tdi_timing_resume(tdi_timing *timing)
{
    if (!tdi_is_gpu(timing->stream->device)) {
        timing->event.host_start = tdi_now();
        return;
    }
    tdi_lock(TDI_LOCK_PROFILE);
    if (timing->lap != NULL && is_current(timing)) {
        timing->lap = tdi_lap_start(timing->clock, timing->stream, timing->lap);
    }
    tdi_unlock(TDI_LOCK_PROFILE);
}

void tdi_timing_end(tdi_timing *timing, bool keeps)
{
    end_on_host(&timing->event, tdi_now());
    tdi_lock(TDI_LOCK_PROFILE);
    if (!keeps || !is_current(timing)) {
        tdi_lap_discard(timing->lap, timing->stream->device);
    } else if (timing->lap != NULL) {
        /* Under the lock, so that each stream's laps are submitted in the order of their ends. */
        tdi_lap_stop(timing->lap, timing->stream);
        tdi_lap_submit(timing->clock, timing->lap, &timing->event);
    } else if (tdi_is_gpu(timing->stream->device)) {
        running.lost++;
    } else {
        tdi_log_add(&running, &timing->event);
    }
    tdi_unlock(TDI_LOCK_PROFILE);
}
