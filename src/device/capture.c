#include "device/capture.h"

#include "base/status.h"
#include "device/cuda_graph.h"
#include "device/device.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct command {
    struct command *next;
    tdi_run_fn run; /* NULL for something that is only kept */
    td_release_fn release;
    void *context;
} command;

typedef struct command_list {
    command *first;
    command *last;
} command_list;

struct tdi_commands {
    td_device *device;
    tdi_cuda_graph cuda;
    command_list work;
    command_list at_end;
    command_list at_replay;
    td_status failure; /* of a caller that could not return it */
};

static _Thread_local tdi_commands *current;

static bool captures(const td_device *device)
{
    return current != NULL && current->device == device;
}

bool tdi_is_capturing(const td_stream *stream)
{
    return captures(stream->device);
}

td_status tdi_refuse_in_capture(const char *what, const td_device *device)
{
    if (captures(device)) {
        return tdi_fail(TD_INVALID,
                        "%s is not possible during a graph capture on %s, which records work "
                        "without running it; move it out of the capture",
                        what, device->alias);
    }
    return TD_OK;
}

static td_status append(command_list *list, tdi_run_fn run, td_release_fn release, void *context)
{
    command *added = malloc(sizeof *added);
    if (added == NULL) {
        if (release != NULL) {
            release(context);
        }
        return tdi_no_memory();
    }
    *added = (command){.run = run, .release = release, .context = context};
    *(list->last != NULL ? &list->last->next : &list->first) = added;
    list->last = added;
    return TD_OK;
}

static td_status run_list(const command_list *list)
{
    for (const command *next = list->first; next != NULL; next = next->next) {
        if (next->run != NULL) {
            TDI_TRY(next->run(next->context));
        }
    }
    return TD_OK;
}

static void clear_list(command_list *list)
{
    command *next = list->first;
    *list = (command_list){0};
    while (next != NULL) {
        command *done = next;
        next = done->next;
        if (done->release != NULL) {
            done->release(done->context);
        }
        free(done);
    }
}

static tdi_commands *capture_of(const td_stream *stream)
{
    assert(tdi_is_capturing(stream));
    (void)stream;
    return current;
}

td_status tdi_capture_call(td_stream *stream, tdi_run_fn run, td_release_fn release, void *context)
{
    assert(!tdi_is_gpu(stream->device));
    return append(&capture_of(stream)->work, run, release, context);
}

td_status tdi_capture_call_with(td_stream *stream, tdi_run_fn run, const void *context, size_t size)
{
    void *copy = malloc(size);
    if (copy == NULL) {
        return tdi_no_memory();
    }
    return tdi_capture_call(stream, run, free, memcpy(copy, context, size));
}

void tdi_capture_spoil(const td_stream *stream, td_status status)
{
    capture_of(stream)->failure = status;
}

tdi_cuda_graph *tdi_capture_cuda_graph(const td_stream *stream)
{
    return &capture_of(stream)->cuda;
}

td_status tdi_capture_at_end(td_stream *stream, tdi_run_fn run, td_release_fn release,
                             void *context)
{
    return append(&capture_of(stream)->at_end, run, release, context);
}

td_status tdi_capture_at_replay(td_stream *stream, tdi_run_fn run, td_release_fn release,
                                void *context)
{
    return append(&capture_of(stream)->at_replay, run, release, context);
}

td_status tdi_capture_keep(td_stream *stream, td_release_fn release, void *context)
{
    return append(&capture_of(stream)->work, NULL, release, context);
}

td_status tdi_commands_begin(td_device *device)
{
    assert(current == NULL);
    current = calloc(1, sizeof *current);
    if (current == NULL) {
        return tdi_no_memory();
    }
    current->device = current->cuda.device = device;
    return TD_OK;
}

td_status tdi_commands_end(tdi_commands **out)
{
    TDI_TRY(run_list(&current->at_end));
    clear_list(&current->at_end);
    if (current->failure != TD_OK) {
        return tdi_fail(current->failure, "the graph could not keep its temporary memory");
    }
    TDI_TRY(tdi_cuda_graph_finish(&current->cuda));
    *out = current;
    current = NULL;
    return TD_OK;
}

void tdi_commands_cancel(void)
{
    tdi_commands *dropped = current;
    current = NULL;
    tdi_commands_free(dropped);
}

td_status tdi_commands_run(const tdi_commands *commands, td_stream *stream)
{
    TDI_TRY(run_list(&commands->at_replay));
    return tdi_is_gpu(commands->device) ? tdi_cuda_graph_launch(&commands->cuda, stream)
                                        : run_list(&commands->work);
}

void tdi_commands_free(tdi_commands *commands)
{
    tdi_cuda_graph_free(&commands->cuda);
    clear_list(&commands->at_end);
    clear_list(&commands->at_replay);
    clear_list(&commands->work);
    free(commands);
}
