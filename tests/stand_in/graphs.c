/* The stand-in driver's graphs. They must be chains, and what they name must outlive them. */
#include "internal.h"

typedef struct node {
    struct node *next;
    void *function; /* of a kernel; else a copy from `src`, or without that a fill */
    void *dst;
    const void *src;
    unsigned char value;
    size_t bytes;
} node;

typedef struct chain {
    node *first;
    node *last;
    int gpu;
    bool is_executable;
} chain;

int cuGraphCreate(void **graph, unsigned flags)
{
    REQUIRE_CONTEXT();
    chain *fresh = flags == 0 ? calloc(1, sizeof *fresh) : NULL;
    if (fresh == NULL) {
        return INVALID_VALUE;
    }
    fresh->gpu = current_gpu();
    stand_in.graphs++;
    *graph = fresh;
    return 0;
}

static int append(void **out, chain *graph, void *const *after, size_t count, node added)
{
    if (graph->is_executable || count != (graph->last != NULL) ||
        (count == 1 && *after != graph->last)) {
        return INVALID_VALUE;
    }
    node *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) {
        return TDI_CU_OUT_OF_MEMORY;
    }
    *fresh = added;
    fresh->next = NULL;
    *(graph->last != NULL ? &graph->last->next : &graph->first) = fresh;
    *out = graph->last = fresh;
    return 0;
}

static bool is_current(const void *context)
{
    void *current = NULL;
    return cuCtxGetCurrent(&current) == 0 && current != NULL && context == current;
}

int cuGraphAddKernelNode(void **out, void *graph, void *const *after, size_t count,
                         const tdi_cu_kernel_node *kernel)
{
    REQUIRE_CONTEXT();
    const int result = check_launch(kernel);
    return result != 0 ? result
                       : append(out, graph, after, count, (node){.function = kernel->function});
}

/* The address, or NULL unless the driver allocated it and it is of the type that is claimed. */
static void *address_of(const tdi_cu_copy_side *side)
{
    const void *address = side->memory_type == TDI_CU_MEMORY_HOST ? side->host : side->device;
    return memory_type_of(address) == side->memory_type ? (void *)address : NULL;
}

int cuGraphAddMemcpyNode(void **out, void *graph, void *const *after, size_t count,
                         const tdi_cu_copy_node *copy, void *context)
{
    const node added = {
        .dst = address_of(&copy->dst), .src = address_of(&copy->src), .bytes = copy->width_bytes};
    if (!is_current(context) || added.dst == NULL || added.src == NULL || added.bytes == 0 ||
        copy->height != 1 || copy->depth != 1) {
        return INVALID_VALUE;
    }
    return append(out, graph, after, count, added);
}

int cuGraphAddMemsetNode(void **out, void *graph, void *const *after, size_t count,
                         const tdi_cu_fill_node *fill, void *context)
{
    if (!is_current(context) || memory_type_of(fill->dst) == 0 || fill->element_size != 1 ||
        fill->width == 0 || fill->height != 1) {
        return INVALID_VALUE;
    }
    return append(
        out, graph, after, count,
        (node){.dst = fill->dst, .value = (unsigned char)fill->value, .bytes = fill->width});
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags)
{
    int result = cuGraphCreate(executable, (unsigned)flags);
    chain *copy = *executable;
    for (const node *next = ((chain *)graph)->first; result == 0 && next != NULL;
         next = next->next) {
        void *last = copy->last;
        result = append(&last, copy, &last, last != NULL, *next);
    }
    if (result == 0) {
        copy->is_executable = true;
    }
    return result;
}

static int run_node(const node *next, void *stream)
{
    if (next->function != NULL) {
        return cuLaunchKernel(next->function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    }
    if (memory_type_of(next->dst) == 0 || (next->src != NULL && memory_type_of(next->src) == 0)) {
        return ILLEGAL_ADDRESS;
    }
    return next->src != NULL ? cuMemcpyAsync(next->dst, next->src, next->bytes, stream)
                             : cuMemsetD8Async(next->dst, next->value, next->bytes, stream);
}

int cuGraphLaunch(void *executable, void *stream)
{
    REQUIRE_CONTEXT();
    const chain *graph = executable;
    int result = graph->is_executable && graph->gpu == current_gpu() ? 0 : INVALID_VALUE;
    for (const node *next = graph->first; result == 0 && next != NULL; next = next->next) {
        result = run_node(next, stream);
    }
    return result;
}

static int destroy(chain *graph, bool is_executable)
{
    TAKE_TURN();
    if (graph->is_executable != is_executable) {
        return INVALID_VALUE;
    }
    while (graph->first != NULL) {
        node *done = graph->first;
        graph->first = done->next;
        free(done);
    }
    free(graph);
    stand_in.graphs--;
    return 0;
}

int cuGraphDestroy(void *graph)
{
    return destroy(graph, false);
}

int cuGraphExecDestroy(void *executable)
{
    return destroy(executable, true);
}
