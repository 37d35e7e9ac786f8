/* A graph is a capture's commands, with the arrays that they use. */
#include "array/graph.h"

#include "array/upload.h"
#include "base/pointer_set.h"
#include "base/status.h"
#include "device/capture.h"
#include "profile/span.h"
#include "treadle/graph.h"

#include <stdlib.h>

struct td_graph {
    td_device *device;
    tdi_commands *commands;   /* one of the storages owns them */
    tdi_pointer_set storages; /* a reference to each */
    tdi_pointer_set written;  /* a reference to each td_array */
    tdi_pointer_set written_storages;
    tdi_upload *uploads;
};

static _Thread_local td_graph *capturing;

static td_status keep_storage(td_graph *graph, tdi_storage *storage)
{
    if (!tdi_pointer_set_has(&graph->storages, storage)) {
        TDI_TRY(tdi_pointer_set_add(&graph->storages, storage));
        tdi_storage_retain(storage);
    }
    return TD_OK;
}

td_status tdi_graph_note_use(tdi_storage *storage, td_stream *stream)
{
    return tdi_is_capturing(stream) ? keep_storage(capturing, storage) : TD_OK;
}

static td_status note_written_storage(tdi_storage *storage, td_stream *unused)
{
    (void)unused;
    tdi_pointer_set *known = &capturing->written_storages;
    return tdi_pointer_set_has(known, storage) ? TD_OK : tdi_pointer_set_add(known, storage);
}

td_status tdi_graph_note_write(const td_array *array)
{
    td_graph *graph = capturing;
    if (graph == NULL || (array->device != graph->device && !td_array_is_pinned(array)) ||
        tdi_pointer_set_has(&graph->written, array)) {
        return TD_OK;
    }
    TDI_TRY(tdi_pointer_set_add(&graph->written, (td_array *)array));
    td_array_retain(array);
    return tdi_array_visit_storages(array, NULL, note_written_storage);
}

td_status tdi_graph_refuse_pending(const tdi_storage *storage)
{
    const td_graph *graph = capturing;
    if (graph != NULL && tdi_pointer_set_has(&graph->storages, storage) &&
        tdi_pointer_set_has(&graph->written_storages, storage)) {
        return tdi_refuse_in_capture("using the graph's arrays from the host or another device",
                                     graph->device);
    }
    return TD_OK;
}

td_status tdi_graph_add_upload(td_array *staged, const td_array *src)
{
    TDI_TRY(tdi_graph_refuse_pending(src->storage));
    return tdi_upload_add(&capturing->uploads, staged, src);
}

td_device *td_capture_device(void)
{
    return capturing != NULL ? capturing->device : NULL;
}

/* Its results would be computed on the wrong side of the capture's edge. */
static td_status refuse_open_fusion(void)
{
    if (tdi_before_write != NULL) {
        return tdi_fail(TD_INVALID, "a graph capture cannot begin or end inside a fused function; "
                                    "call the function inside the capture instead");
    }
    return TD_OK;
}

td_status td_capture_begin(td_device *device)
{
    TDI_REQUIRE(device);
    if (capturing != NULL) {
        return tdi_fail(TD_INVALID,
                        "this thread is already capturing a graph on %s, and captures do not nest",
                        capturing->device->alias);
    }
    TDI_TRY(refuse_open_fusion());
    td_graph *graph = calloc(1, sizeof *graph);
    if (graph == NULL) {
        return tdi_no_memory();
    }
    graph->device = device;
    const td_status status = tdi_commands_begin(device);
    if (status == TD_OK) {
        capturing = graph;
    } else {
        free(graph);
    }
    return status;
}

void td_capture_cancel(void)
{
    td_graph *graph = capturing;
    if (graph != NULL) {
        capturing = NULL;
        tdi_commands_cancel();
        td_graph_free(graph);
    }
}

static void free_commands(void *commands)
{
    tdi_commands_free(commands);
}

/* As a storage, the commands are ordered between streams and released like borrowed memory. */
static td_status adopt_commands(td_graph *graph)
{
    tdi_storage *owner = NULL;
    td_status status = tdi_storage_wrap(graph->device, free_commands, graph->commands, &owner);
    if (status != TD_OK) {
        tdi_commands_free(graph->commands);
        return status;
    }
    status = tdi_storage_begin(owner, &graph->device->default_stream);
    if (status == TD_OK) {
        status = keep_storage(graph, owner);
    }
    tdi_storage_release(owner);
    return status;
}

td_status td_capture_end(td_graph **out)
{
    TDI_REQUIRE(out);
    td_graph *graph = capturing;
    if (graph == NULL) {
        return tdi_fail(TD_INVALID, "capture_end: this thread is not capturing a graph");
    }
    td_status status = refuse_open_fusion();
    if (status == TD_OK) {
        status = tdi_commands_end(&graph->commands);
    }
    if (status != TD_OK) {
        td_capture_cancel();
        return status;
    }
    capturing = NULL;
    tdi_pointer_set_free(&graph->written_storages);
    status = adopt_commands(graph);
    if (status == TD_OK) {
        *out = graph;
    } else {
        td_graph_free(graph);
    }
    return status;
}

td_status td_graph_launch(const td_graph *graph, td_stream *stream)
{
    TDI_REQUIRE(graph);
    TDI_TRY(tdi_refuse_in_capture("launching a graph", graph->device));
    if (stream != NULL && stream->device != graph->device) {
        return tdi_fail(TD_INVALID, "capture_launch: the graph is on %s but the stream is on %s",
                        graph->device->alias, stream->device->alias);
    }
    TDI_TRY(tdi_stream_for("capture_launch", graph->device, stream, &stream));
    for (size_t i = 0; i < graph->written.count; i++) {
        TDI_TRY(tdi_array_prepare_write("capture_launch", graph->written.members[i]));
    }
    TDI_TRY(tdi_uploads_refresh(graph->uploads, stream));
    TDI_TRY(tdi_storages_begin(&graph->storages, stream));
    TDI_TRY(TDI_SPAN(TDI_SPAN_GRAPH, "graph", stream, TDI_UNKNOWN_BYTES,
                     tdi_commands_run(graph->commands, stream)));
    return tdi_storages_end(&graph->storages, stream);
}

td_device *td_graph_device(const td_graph *graph)
{
    return graph->device;
}

void td_graph_free(td_graph *graph)
{
    if (graph == NULL) {
        return;
    }
    tdi_uploads_free(graph->uploads);
    for (size_t i = 0; i < graph->written.count; i++) {
        td_array_release(graph->written.members[i]);
    }
    for (size_t i = 0; i < graph->storages.count; i++) {
        tdi_storage_release(graph->storages.members[i]);
    }
    tdi_pointer_set_free(&graph->storages);
    tdi_pointer_set_free(&graph->written);
    tdi_pointer_set_free(&graph->written_storages);
    free(graph);
}
