/* A CUDA graph whose nodes run one after another. */
#ifndef TDI_DEVICE_CUDA_GRAPH_H
#define TDI_DEVICE_CUDA_GRAPH_H

#include "device/driver.h"

/* It starts as zeros and a device. */
typedef struct tdi_cuda_graph {
    td_device *device;
    void *nodes; /* the CUgraph, from the first node until it is finished */
    void *last_node;
    void *executable; /* the CUgraphExec; NULL if there are no nodes */
} tdi_cuda_graph;

/* The driver copies the arguments' values. */
td_status tdi_cuda_graph_add_kernel(tdi_cuda_graph *graph, const tdi_cu_kernel_node *kernel);

/* Each side is in the device's memory, or is pinned. */
td_status tdi_cuda_graph_add_copy(tdi_cuda_graph *graph, void *dst, const void *src, int64_t bytes);

td_status tdi_cuda_graph_add_fill(tdi_cuda_graph *graph, void *dst, uint8_t value, int64_t bytes);

td_status tdi_cuda_graph_finish(tdi_cuda_graph *graph);

td_status tdi_cuda_graph_launch(const tdi_cuda_graph *graph, td_stream *stream);

void tdi_cuda_graph_free(tdi_cuda_graph *graph);

#endif
