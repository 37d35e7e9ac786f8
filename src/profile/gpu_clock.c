#include "profile/gpu_clock.h"

#include "base/clock.h"
#include "device/device.h"
#include "device/driver.h"

#include <search.h>
#include <stdlib.h>

enum {
    BATCH = 256,
    MOST_PENDING = 4096, /* past this the host waits; the driver's own queues are shorter */
    /* The clocks drift apart, and the driver gives times as floats, so the anchor is renewed. */
    ANCHOR_NANOSECONDS = 250000000,
};

struct tdi_lap {
    tdi_lap *next; /* in the queue or the pool */
    tdi_lap *earlier;
    void *start;
    void *stop;
    void *stream; /* only as a name: it may have been destroyed */
    bool has_failed;
    tdi_log_event event;
};

typedef struct track {
    void *stream;
    int64_t number;
    int64_t busy_until;
} track;

struct tdi_gpu_clock {
    tdi_gpu_clock *next;
    td_device *device;
    tdi_log *log;
    void *idle_stream;
    void *anchor; /* an event that happened at `anchor_time` on the host's clock */
    int64_t anchor_time;
    tdi_lap *pool;
    tdi_lap *oldest;
    tdi_lap *newest;
    int pending;
    void *tracks;
    int64_t side_streams;
};

static bool set_anchor(tdi_gpu_clock *clock)
{
    const bool is_set =
        TDI_CUDA_RESULT(clock->device, cuEventRecord, clock->anchor, clock->idle_stream) == 0 &&
        TDI_CUDA_RESULT(clock->device, cuEventSynchronize, clock->anchor) == 0;
    clock->anchor_time = tdi_now();
    return is_set;
}

static void destroy_event(td_device *device, void *event)
{
    if (event != NULL) {
        TDI_CUDA_RESULT(device, cuEventDestroy, event);
    }
}

void tdi_lap_discard(tdi_lap *lap, td_device *device)
{
    for (tdi_lap *earlier = NULL; lap != NULL; lap = earlier) {
        earlier = lap->earlier;
        destroy_event(device, lap->start);
        destroy_event(device, lap->stop);
        free(lap);
    }
}

static void free_clock(tdi_gpu_clock *clock)
{
    for (tdi_lap *lap = clock->pool, *next = NULL; lap != NULL; lap = next) {
        next = lap->next;
        tdi_lap_discard(lap, clock->device);
    }
    destroy_event(clock->device, clock->anchor);
    if (clock->idle_stream != NULL) {
        TDI_CUDA_RESULT(clock->device, cuStreamDestroy, clock->idle_stream);
    }
    tdestroy(clock->tracks, free);
    free(clock);
}

tdi_gpu_clock *tdi_gpu_clock_for(tdi_gpu_clock **list, td_device *device, tdi_log *log)
{
    for (tdi_gpu_clock *known = *list; known != NULL; known = known->next) {
        if (known->device == device) {
            return known;
        }
    }
    tdi_gpu_clock *clock = malloc(sizeof *clock);
    if (clock == NULL) {
        return NULL;
    }
    *clock = (tdi_gpu_clock){.next = *list, .device = device, .log = log};
    if (TDI_CUDA_RESULT(device, cuStreamCreateWithPriority, &clock->idle_stream,
                        TDI_CU_STREAM_NON_BLOCKING, 0) != 0 ||
        TDI_CUDA_RESULT(device, cuEventCreate, &clock->anchor, 0) != 0 || !set_anchor(clock)) {
        free_clock(clock);
        return NULL;
    }
    return *list = clock;
}

static int compare_tracks(const void *first, const void *second)
{
    const uintptr_t a = (uintptr_t)((const track *)first)->stream;
    const uintptr_t b = (uintptr_t)((const track *)second)->stream;
    return (a > b) - (a < b);
}

static track *track_of(tdi_gpu_clock *clock, void *stream)
{
    const track key = {.stream = stream};
    track *const *known = (track *const *)tfind(&key, &clock->tracks, compare_tracks);
    if (known != NULL) {
        return *known;
    }
    track *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) {
        return NULL;
    }
    *fresh = (track){.stream = stream, .number = stream != NULL ? ++clock->side_streams : 0};
    if (tsearch(fresh, &clock->tracks, compare_tracks) == NULL) {
        free(fresh);
        return NULL;
    }
    return fresh;
}

/* Adds the nanoseconds between two events to `*sum`. */
static bool add_elapsed(const tdi_gpu_clock *clock, void *from, void *to, int64_t *sum)
{
    float milliseconds = 0;
    const int result = TDI_CUDA_RESULT(clock->device, cuEventElapsedTime, &milliseconds, from, to);
    *sum += (int64_t)(milliseconds * 1e6);
    return result == 0;
}

static bool read_times(tdi_gpu_clock *clock, tdi_lap *last)
{
    int64_t end = clock->anchor_time;
    int64_t duration = 0;
    track *stream = track_of(clock, last->stream);
    bool is_read = stream != NULL && add_elapsed(clock, clock->anchor, last->stop, &end);
    for (const tdi_lap *lap = last; is_read && lap != NULL; lap = lap->earlier) {
        is_read = !lap->has_failed && add_elapsed(clock, lap->start, lap->stop, &duration);
    }
    if (!is_read) {
        return false;
    }
    /* The laps of threads that share a stream can overlap, but their work cannot. */
    tdi_log_event *event = &last->event;
    event->stream = stream->number;
    event->start = end - duration > stream->busy_until ? end - duration : stream->busy_until;
    event->duration = end > event->start ? end - event->start : 0;
    stream->busy_until = event->start + event->duration;
    return true;
}

static void resolve_oldest(tdi_gpu_clock *clock)
{
    tdi_lap *lap = clock->oldest;
    clock->oldest = lap->next;
    clock->pending--;
    if (read_times(clock, lap)) {
        tdi_log_add(clock->log, &lap->event);
    } else {
        clock->log->lost++;
    }
    tdi_lap_discard(lap->earlier, clock->device);
    lap->earlier = NULL;
    lap->next = clock->pool;
    clock->pool = lap;
}

/* Resolves the laps that have finished, and waits for others until at most `most` are left. */
static void collect(tdi_gpu_clock *clock, int most)
{
    while (clock->oldest != NULL) {
        void *stop = clock->oldest->stop;
        if (clock->pending > most) {
            TDI_CUDA_RESULT(clock->device, cuEventSynchronize, stop);
        } else if (TDI_CUDA_RESULT(clock->device, cuEventQuery, stop) == TDI_CU_NOT_READY) {
            return;
        }
        resolve_oldest(clock);
    }
}

void tdi_gpu_clocks_finish(tdi_gpu_clock *list)
{
    for (tdi_gpu_clock *next = NULL; list != NULL; list = next) {
        next = list->next;
        collect(list, 0);
        free_clock(list);
    }
}

static tdi_lap *take_lap(tdi_gpu_clock *clock)
{
    tdi_lap *lap = clock->pool;
    if (lap != NULL) {
        clock->pool = lap->next;
        return lap;
    }
    lap = calloc(1, sizeof *lap);
    if (lap != NULL && (TDI_CUDA_RESULT(clock->device, cuEventCreate, &lap->start, 0) != 0 ||
                        TDI_CUDA_RESULT(clock->device, cuEventCreate, &lap->stop, 0) != 0)) {
        tdi_lap_discard(lap, clock->device);
        return NULL;
    }
    return lap;
}

tdi_lap *tdi_lap_start(tdi_gpu_clock *clock, td_stream *stream, tdi_lap *earlier)
{
    const bool anchor_is_old = tdi_now() - clock->anchor_time > ANCHOR_NANOSECONDS;
    if (anchor_is_old || (clock->pool == NULL && clock->pending >= BATCH)) {
        collect(clock, MOST_PENDING - 1);
    }
    tdi_lap *lap = !anchor_is_old || set_anchor(clock) ? take_lap(clock) : NULL;
    if (lap == NULL) {
        tdi_lap_discard(earlier, clock->device);
        return NULL;
    }
    lap->next = NULL;
    lap->earlier = earlier;
    lap->stream = stream->handle;
    lap->has_failed = TDI_CUDA_RESULT(clock->device, cuEventRecord, lap->start, lap->stream) != 0;
    return lap;
}

void tdi_lap_stop(tdi_lap *lap, td_stream *stream)
{
    lap->has_failed |= TDI_CUDA_RESULT(stream->device, cuEventRecord, lap->stop, lap->stream) != 0;
}

void tdi_lap_submit(tdi_gpu_clock *clock, tdi_lap *lap, const tdi_log_event *event)
{
    lap->event = *event;
    *(clock->oldest != NULL ? &clock->newest->next : &clock->oldest) = lap;
    clock->newest = lap;
    clock->pending++;
}
