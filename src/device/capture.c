#include "device/capture.h"

#include "base/status.h"
#include "device/device.h"

#include <assert.h>
#include <stdlib.h>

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
    td_stream *stream;
    command_list work;
    command_list at_end;
};

static _Thread_local tdi_commands *current;

static bool captures(const td_device *device)
{
    return current != NULL && current->stream->device == device;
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

td_status tdi_capture_at_end(td_stream *stream, tdi_run_fn run, td_release_fn release,
                             void *context)
{
    return append(&capture_of(stream)->at_end, run, release, context);
}

td_status tdi_capture_keep(td_stream *stream, td_release_fn release, void *context)
{
    return append(&capture_of(stream)->work, NULL, release, context);
}

td_status tdi_commands_begin(td_stream *stream)
{
    assert(current == NULL);
    current = calloc(1, sizeof *current);
    if (current == NULL) {
        return tdi_no_memory();
    }
    current->stream = td_stream_retain(stream);
    return TD_OK;
}

td_status tdi_commands_end(tdi_commands **out)
{
    const td_status status = run_list(&current->at_end);
    if (status != TD_OK) {
        tdi_commands_cancel();
        return status;
    }
    *out = current;
    current = NULL;
    clear_list(&(*out)->at_end);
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
    (void)stream;
    return run_list(&commands->work);
}

void tdi_commands_free(tdi_commands *commands)
{
    clear_list(&commands->at_end);
    clear_list(&commands->work);
    td_stream_release(commands->stream);
    free(commands);
}
