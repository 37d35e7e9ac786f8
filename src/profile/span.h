/* The hooks by which a profile, and a tool such as Nsight, see work. They never fail. */
#ifndef TDI_PROFILE_SPAN_H
#define TDI_PROFILE_SPAN_H

#include "treadle/device.h"

#include <stdatomic.h>

/* X(enumerator, name) */
#define TDI_SPAN_KINDS(X)                                                                          \
    X(TDI_SPAN_OPERATOR, "operator")                                                               \
    X(TDI_SPAN_KERNEL, "kernel")                                                                   \
    X(TDI_SPAN_CUDA, "cuda")                                                                       \
    X(TDI_SPAN_MEMORY, "memory")                                                                   \
    X(TDI_SPAN_GEOMETRY, "geometry")                                                               \
    X(TDI_SPAN_GRAPH, "graph")                                                                     \
    X(TDI_SPAN_COMPILE, "compile")                                                                 \
    X(TDI_SPAN_RANGE, "range")

#define TDI_SPAN_ENUMERATOR(enumerator, name) enumerator,
typedef enum tdi_span_kind {
    TDI_SPAN_KINDS(TDI_SPAN_ENUMERATOR)
} tdi_span_kind;

enum {
    TDI_UNKNOWN_BYTES = -1,
    /* The bits of tdi_observers. */
    TDI_BY_PROFILE = 1,
    TDI_BY_NVTX = 2,
};

/* Hidden, so that reading it takes no detour through the table of addresses. */
extern __attribute__((visibility("hidden"))) atomic_int tdi_observers;

static inline bool tdi_is_observed(void)
{
    return __builtin_expect(atomic_load_explicit(&tdi_observers, memory_order_relaxed) != 0, 0);
}

/* Gives the status of `work`. `begin` calls tdi_span_begin, and is evaluated only for an observer.
 * Waits for other streams belong before it. */
#define TDI_SPAN_AFTER(begin, work) (tdi_is_observed() ? ((begin), tdi_span_end(work)) : (work))

#define TDI_SPAN(kind, name, stream, bytes, work)                                                  \
    TDI_SPAN_AFTER(tdi_span_begin(kind, name, stream, bytes), work)

/* The same for a compilation, whose time is taken out of any span around it. They do not nest. */
#define TDI_COMPILING(name, device, work)                                                          \
    (tdi_is_observed() ? (tdi_compiling_begin(name), tdi_compiling_end(name, device, work))        \
                       : (work))

/* `name` is copied. A span within another is part of that one. Work that fails, or that a capture
 * takes, is not recorded. */
__attribute__((cold)) void tdi_span_begin(tdi_span_kind kind, const char *name, td_stream *stream,
                                          int64_t bytes);

/* As tdi_span_begin, for the gradient of `name`. */
__attribute__((cold)) void tdi_backward_span_begin(tdi_span_kind kind, const char *name,
                                                   td_stream *stream, int64_t bytes);

/* Returns `status`, and keeps its message. */
td_status tdi_span_end(td_status status);

void tdi_compiling_begin(const char *name);
td_status tdi_compiling_end(const char *name, td_device *device, td_status status);

#endif
