/* The stand-in driver's streams and events. A vector clock says what each is known to follow. */
#include "internal.h"

/* How much of each stream's work has ended. The first MAX_GPUS are the default streams. */
typedef struct vector_clock {
    int64_t ended[MAX_STREAMS];
} vector_clock;

typedef struct queue {
    vector_clock clock; /* as seen by the next work on this stream */
    int gpu;
    bool in_use;
} queue;

typedef struct marker {
    vector_clock clock;
    int gpu;
    bool timed;
} marker;

static queue queues[MAX_STREAMS];
static vector_clock host;

static queue *find_queue(void *stream, int gpu)
{
    if ((uintptr_t)stream > TDI_CU_STREAM_LEGACY) {
        return stream;
    }
    queues[gpu].gpu = gpu;
    return &queues[gpu];
}

static void advance(vector_clock *clock, const vector_clock *other)
{
    for (int i = 0; i < MAX_STREAMS; i++) {
        clock->ended[i] = clock->ended[i] > other->ended[i] ? clock->ended[i] : other->ended[i];
    }
}

work queue_work(void *stream)
{
    queue *target = find_queue(stream, current_gpu());
    const int index = (int)(target - queues);
    return (work){index, ++target->clock.ended[index]};
}

bool is_ordered(work earlier, work later)
{
    return host.ended[earlier.stream] >= earlier.number ||
           queues[later.stream].clock.ended[earlier.stream] >= earlier.number;
}

bool stream_follows(void *stream, void *other)
{
    TAKE_TURN();
    const int index = (int)(find_queue(other, 0) - queues);
    const work latest = {index, queues[index].clock.ended[index]};
    return is_ordered(latest, (work){.stream = (int)(find_queue(stream, 0) - queues)});
}

int cuStreamCreateWithPriority(void **stream, unsigned flags, int priority)
{
    REQUIRE_CONTEXT();
    for (int i = MAX_GPUS; i < MAX_STREAMS && flags <= TDI_CU_STREAM_NON_BLOCKING; i++) {
        if (!queues[i].in_use) {
            queues[i].in_use = true;
            queues[i].gpu = current_gpu();
            stand_in.streams++;
            stand_in.stream_flags = (int)flags;
            stand_in.stream_priority = priority;
            *stream = &queues[i];
            return 0;
        }
    }
    return INVALID_VALUE;
}

int cuStreamDestroy(void *stream)
{
    REQUIRE_CONTEXT();
    ((queue *)stream)->in_use = false;
    stand_in.streams--;
    return 0;
}

int cuStreamQuery(void *stream)
{
    REQUIRE_CONTEXT();
    const queue *target = find_queue(stream, current_gpu());
    const int index = (int)(target - queues);
    return host.ended[index] < target->clock.ended[index] ? TDI_CU_NOT_READY : 0;
}

int cuStreamSynchronize(void *stream)
{
    REQUIRE_CONTEXT();
    advance(&host, &find_queue(stream, current_gpu())->clock);
    return 0;
}

int cuCtxSynchronize(void)
{
    REQUIRE_CONTEXT();
    for (int i = 0; i < MAX_STREAMS; i++) {
        if (queues[i].gpu == current_gpu()) {
            advance(&host, &queues[i].clock);
        }
    }
    return 0;
}

static int wait_for_event(void *stream, void *event, unsigned flags)
{
    REQUIRE_CONTEXT();
    advance(&find_queue(stream, current_gpu())->clock, &((marker *)event)->clock);
    stand_in.waits++;
    return flags == 0 ? 0 : INVALID_VALUE;
}

int cuStreamWaitEvent(void *stream, void *event, unsigned flags)
{
    const int result = wait_for_event(stream, event, flags);
    if (stand_in.after_wait != NULL) {
        stand_in.after_wait();
    }
    return result;
}

int cuEventCreate(void **event, unsigned flags)
{
    REQUIRE_CONTEXT();
    marker *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) {
        return TDI_CU_OUT_OF_MEMORY;
    }
    *fresh = (marker){.gpu = current_gpu(), .timed = (flags & TDI_CU_EVENT_UNTIMED) == 0};
    stand_in.events++;
    *event = fresh;
    return 0;
}

int cuEventDestroy(void *event)
{
    free(event);
    {
        TAKE_TURN();
        stand_in.events--;
    }
    REQUIRE_CONTEXT();
    return 0;
}

int cuEventRecord(void *event, void *stream)
{
    REQUIRE_CONTEXT();
    const queue *source = find_queue(stream, current_gpu());
    marker *target = event;
    if (target->gpu != source->gpu) {
        return INVALID_HANDLE;
    }
    target->clock = source->clock;
    return 0;
}

int cuEventQuery(void *event)
{
    REQUIRE_CONTEXT();
    for (int i = 0; i < MAX_STREAMS; i++) {
        if (host.ended[i] < ((marker *)event)->clock.ended[i]) {
            return TDI_CU_NOT_READY;
        }
    }
    return 0;
}

int cuEventSynchronize(void *event)
{
    REQUIRE_CONTEXT();
    advance(&host, &((marker *)event)->clock);
    return 0;
}

/* Each piece of work takes a millisecond. */
int cuEventElapsedTime(float *milliseconds, void *start, void *end)
{
    const marker *first = start;
    const marker *last = end;
    if (!first->timed || !last->timed) {
        return INVALID_HANDLE;
    }
    *milliseconds = 0;
    for (int i = 0; i < MAX_STREAMS; i++) {
        *milliseconds += (float)(last->clock.ended[i] - first->clock.ended[i]);
    }
    const int result = cuEventQuery(start);
    return result != 0 ? result : cuEventQuery(end);
}
