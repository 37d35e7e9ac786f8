#include "device/cuda_graph.h"

#include "base/lock.h"
#include "device/device.h"

static td_status create_once(tdi_cuda_graph *graph)
{
    return graph->nodes == NULL ? TDI_CUDA(graph->device, cuGraphCreate, &graph->nodes, 0) : TD_OK;
}

/* The first arguments of each function that adds a node. */
#define AFTER_LAST(graph, node)                                                                    \
    &(node), (graph)->nodes, (graph)->last_node != NULL ? &(graph)->last_node : NULL,              \
        (graph)->last_node != NULL

td_status tdi_cuda_graph_add_kernel(tdi_cuda_graph *graph, const tdi_cu_kernel_node *kernel)
{
    void *node = NULL;
    TDI_TRY(create_once(graph));
    TDI_TRY(TDI_CUDA(graph->device, cuGraphAddKernelNode, AFTER_LAST(graph, node), kernel));
    graph->last_node = node;
    return TD_OK;
}

static tdi_cu_copy_side side_at(td_device *device, const void *address)
{
    int type = 0;
    TDI_CUDA_RESULT(device, cuPointerGetAttribute, &type, TDI_CU_POINTER_MEMORY_TYPE, address);
    if (type == TDI_CU_MEMORY_HOST) {
        return (tdi_cu_copy_side){.memory_type = TDI_CU_MEMORY_HOST, .host = address};
    }
    return (tdi_cu_copy_side){.memory_type = TDI_CU_MEMORY_DEVICE, .device = address};
}

td_status tdi_cuda_graph_add_copy(tdi_cuda_graph *graph, void *dst, const void *src, int64_t bytes)
{
    td_device *device = graph->device;
    const tdi_cu_copy_node copy = {.src = side_at(device, src),
                                   .dst = side_at(device, dst),
                                   .width_bytes = (size_t)bytes,
                                   .height = 1,
                                   .depth = 1};
    void *node = NULL;
    TDI_TRY(create_once(graph));
    TDI_TRY(
        TDI_CUDA(device, cuGraphAddMemcpyNode, AFTER_LAST(graph, node), &copy, device->context));
    graph->last_node = node;
    return TD_OK;
}

td_status tdi_cuda_graph_add_fill(tdi_cuda_graph *graph, void *dst, uint8_t value, int64_t bytes)
{
    td_device *device = graph->device;
    const tdi_cu_fill_node fill = {
        .dst = dst, .value = value, .element_size = 1, .width = (size_t)bytes, .height = 1};
    void *node = NULL;
    TDI_TRY(create_once(graph));
    TDI_TRY(
        TDI_CUDA(device, cuGraphAddMemsetNode, AFTER_LAST(graph, node), &fill, device->context));
    graph->last_node = node;
    return TD_OK;
}

static void drop_nodes(tdi_cuda_graph *graph)
{
    if (graph->nodes != NULL) {
        TDI_CUDA_RESULT(graph->device, cuGraphDestroy, graph->nodes);
    }
    graph->nodes = graph->last_node = NULL;
}

td_status tdi_cuda_graph_finish(tdi_cuda_graph *graph)
{
    if (graph->last_node != NULL) {
        TDI_TRY(TDI_CUDA(graph->device, cuGraphInstantiateWithFlags, &graph->executable,
                         graph->nodes, 0));
    }
    drop_nodes(graph);
    return TD_OK;
}

td_status tdi_cuda_graph_launch(const tdi_cuda_graph *graph, td_stream *stream)
{
    if (graph->executable == NULL) {
        return TD_OK;
    }
    /* Unlike the driver's other objects, a graph may be used by one thread at a time. */
    tdi_lock(TDI_LOCK_STREAMS);
    const td_status status =
        TDI_CUDA(graph->device, cuGraphLaunch, graph->executable, stream->handle);
    tdi_unlock(TDI_LOCK_STREAMS);
    return status;
}

void tdi_cuda_graph_free(tdi_cuda_graph *graph)
{
    drop_nodes(graph);
    if (graph->executable != NULL) {
        TDI_CUDA_RESULT(graph->device, cuGraphExecDestroy, graph->executable);
    }
    graph->executable = NULL;
}
