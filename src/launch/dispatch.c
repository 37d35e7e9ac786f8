#include "launch/dispatch.h"

#include "array/array.h"
#include "base/portable.h"
#include "device/capture.h"
#include "launch/cpu.h"
#include "launch/fault.h"
#include "launch/launcher.h"
#include "launch/objects.h"
#include "profile/span.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* A brief kernel takes turns once its grid would fill each multiprocessor four times over. */
    THREADS_PER_UNIT = 8192,
    MAX_TURNS = 8,
    SHORTEST_ROW = 64, /* down which turns walk, with whole warps side by side */
    MAX_TURNED_THREADS = 1 << 30,
};

/* All that running needs, besides the launch's bytes. */
typedef struct task {
    tdi_compiled *code;
    int rank;
    uint32_t block_size;
    bool prints;
} task;

typedef struct captured_task {
    task task;
    size_t size;
    tdk_launch launch; /* the arguments follow it */
} captured_task;

/* Gives the number of the grid's threads. Turns walk down the rows, where a stencil finds its
 * neighbours still in the cache. */
static int64_t plan_turns(const task *t, tdk_launch *launch, const td_device *device)
{
    const int64_t enough =
        (int64_t)THREADS_PER_UNIT * (tdi_is_gpu(device) ? device->multiprocessors : 1);
    const int64_t wanted = tdi_ceil_div(launch->threads, enough);
    const int64_t turns = launch->threads > MAX_TURNED_THREADS ? 1
                          : wanted < MAX_TURNS                 ? wanted
                                                               : MAX_TURNS;
    const int64_t row = launch->extents[t->rank - 1];
    const bool walks_down = row >= SHORTEST_ROW && row * turns * MAX_TURNS <= launch->threads;
    const int64_t stride = walks_down && turns > 1 ? row : t->block_size;
    launch->turns = (unsigned)turns;
    launch->turn_stride = (unsigned)stride;
    launch->turn_divider = tdi_divider_for((uint32_t)stride);
    return tdi_ceil_div(launch->threads, stride * turns) * stride;
}

static td_status launch_cuda(const task *t, tdk_launch *launch, td_stream *stream)
{
    const int64_t threads =
        t->code->translation.is_brief ? plan_turns(t, launch, stream->device) : launch->threads;
    const uint32_t blocks = (uint32_t)tdi_ceil_div(threads, t->block_size);
    const tdi_launch_shape shape = {.grid = {blocks, 1, 1}, .block = {t->block_size, 1, 1}};
    void *parameter = launch;
    return tdi_launch(t->code->kernel, stream, &shape, &parameter);
}

static td_status run_on_cpu(const task *t, tdk_launch *launch)
{
    tdk_fault fault = {0};
    launch->fault = &fault;
    td_status status = TD_OK;
    if (t->code->threads != NULL) {
        tdi_cpu_launch(t->code, launch, t->rank);
    } else {
        status = launch_cuda(t, launch, td_default_stream(td_cpu()));
    }
    launch->fault = NULL;
    if (t->prints) {
        fflush(stdout);
    }
    return status != TD_OK ? status : tdi_fault_status(&fault, td_cpu());
}

/* Running writes to the launch, and two threads may replay one graph. */
static td_status replay(void *context)
{
    const captured_task *captured = context;
    tdk_launch *launch = malloc(captured->size);
    if (launch == NULL) {
        return tdi_no_memory();
    }
    memcpy(launch, (const char *)context + offsetof(captured_task, launch), captured->size);
    const td_status status = run_on_cpu(&captured->task, launch);
    free(launch);
    return status;
}

static td_status capture_on_cpu(const task *t, const tdi_packet *packet)
{
    captured_task *captured = malloc(sizeof *captured + packet->size);
    if (captured == NULL) {
        return tdi_no_memory();
    }
    captured->task = *t;
    captured->size = packet->size;
    memcpy((char *)captured + offsetof(captured_task, launch), packet->launch, packet->size);
    return tdi_capture_call(packet->call->stream, replay, free, captured);
}

static td_status queue(const tdi_packet *packet, tdi_compiled *code)
{
    const tdi_kernel_call *call = packet->call;
    const task t = {code, call->rank, (uint32_t)call->block_size, packet->program->prints};
    if (tdi_is_gpu(call->stream->device)) {
        const td_status status = launch_cuda(&t, packet->launch, call->stream);
        return status == TD_OK ? TD_OK
                               : tdi_fail(status, "kernel '%s': %s", code->name, td_last_error());
    }
    return tdi_is_capturing(call->stream) ? capture_on_cpu(&t, packet)
                                          : run_on_cpu(&t, packet->launch);
}

/* Going backward, a gradient is read, and then added to or cleared. */
static void begin_span(const tdi_packet *packet, const tdi_recording *logs)
{
    const bool is_backward = packet->variant.direction == TDI_BACKWARD;
    int64_t bytes = logs != NULL ? tdi_array_bytes(logs->log) : 0;
    for (int i = 0; i < packet->program->array_count; i++) {
        const tdi_array_slot *slot = &packet->program->arrays[i];
        const tdi_bound_array *bound = &packet->call->arrays[i];
        const int uses = slot->is_read + slot->is_written;
        if (!is_backward) {
            bytes += uses * tdi_array_bytes(bound->data);
        } else if (uses > 0) {
            const bool reads = logs != NULL ? logs->needs[i] & TDI_NEEDS_VALUES : slot->is_read;
            bytes += 2 * tdi_array_bytes(bound->grad) + (reads ? tdi_array_bytes(bound->data) : 0);
        }
    }
    (is_backward ? tdi_backward_span_begin : tdi_span_begin)(TDI_SPAN_KERNEL, packet->program->name,
                                                             packet->call->stream, bytes);
}

static td_status start(const tdi_packet *packet, tdi_compiled *code, const tdi_recording *logs)
{
    td_device *device = packet->call->stream->device;
    packet->launch->origin = code;
    TDI_TRY(tdi_is_gpu(device) ? tdi_gpu_fault(device, &packet->launch->fault) : TD_OK);
    return TDI_SPAN_AFTER(begin_span(packet, logs), queue(packet, code));
}

static td_status start_with_objects(const tdi_packet *packet, tdi_compiled *code,
                                    const tdi_recording *logs, tdi_reach *reach)
{
    TDI_TRY(tdi_reach_find(packet->call, reach));
    packet->launch->objects = reach->table;
    TDI_TRY(tdi_reach_begin(reach, packet->call->stream));
    TDI_TRY(start(packet, code, logs));
    return tdi_reach_end(reach, packet->call->stream);
}

typedef td_status (*visit_fn)(const td_array *array, td_stream *stream);

static td_status visit_pair(visit_fn visit, const td_array *a, const td_array *b, td_stream *stream)
{
    TDI_TRY(a != NULL ? visit(a, stream) : TD_OK);
    return b != NULL ? visit(b, stream) : TD_OK;
}

static td_status visit_arrays(visit_fn visit, const tdi_packet *packet, const tdi_recording *logs)
{
    const tdi_kernel_call *call = packet->call;
    const bool is_backward = packet->variant.direction == TDI_BACKWARD;
    for (int i = 0; i < packet->program->array_count; i++) {
        const tdi_bound_array *bound = &call->arrays[i];
        TDI_TRY(visit_pair(visit, bound->data, is_backward ? bound->grad : NULL, call->stream));
    }
    return logs != NULL ? visit_pair(visit, logs->log, logs->chunks, call->stream) : TD_OK;
}

td_status tdi_packet_dispatch(const tdi_packet *packet, tdi_compiled *code,
                              const tdi_recording *logs)
{
    if (logs != NULL) {
        packet->launch->log = logs->log != NULL ? (unsigned *)logs->log->data : NULL;
    }
    if (logs != NULL && logs->chunks != NULL) {
        packet->launch->chunks = (unsigned *)logs->chunks->data;
        packet->launch->spare_chunks =
            logs->chunks->shape[0] - TDK_FIRST_CHUNK - packet->launch->threads;
    }
    TDI_TRY(visit_arrays(tdi_array_begin, packet, logs));
    if (packet->program->ids == TDI_NO_IDS) {
        TDI_TRY(start(packet, code, logs));
    } else {
        tdi_reach reach = {0};
        const td_status status = start_with_objects(packet, code, logs, &reach);
        tdi_reach_free(&reach);
        TDI_TRY(status);
    }
    return visit_arrays(tdi_array_end, packet, logs);
}

static td_status prepare_write(const tdi_packet *packet, int index)
{
    const tdi_array_slot *slot = &packet->program->arrays[index];
    const tdi_bound_array *bound = &packet->call->arrays[index];
    const bool is_backward = packet->variant.direction == TDI_BACKWARD;
    const td_array *written = is_backward ? bound->grad : slot->is_written ? bound->data : NULL;
    if (written == NULL) {
        return TD_OK;
    }
    const td_status status = written->read_only ? tdi_fail(TD_INVALID, "it is read-only")
                                                : tdi_array_prepare_write("launch", written);
    return status == TD_OK
               ? TD_OK
               : tdi_fail(status, "kernel '%s' cannot write to %s '%s': %s", packet->program->name,
                          is_backward ? "the gradient of" : "argument", slot->name,
                          td_last_error());
}

td_status tdi_packet_prepare(const tdi_packet *packet, tdi_compiled **out)
{
    const tdi_kernel_call *call = packet->call;
    TDI_TRY(tdi_launcher_code(call->launcher, &packet->variant, call->stream->device, out));
    for (int i = 0; i < packet->program->array_count; i++) {
        TDI_TRY(prepare_write(packet, i));
    }
    return TD_OK;
}
