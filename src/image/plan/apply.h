/* Seeing a call between its checks and its run. */
#ifndef TDI_IMAGE_PLAN_APPLY_H
#define TDI_IMAGE_PLAN_APPLY_H

#include "image/plan/call.h"

typedef struct tdi_inspector {
    /* `result` is the caller's destination, or a new one with no memory. A failure stops the call.
     */
    td_status (*inspect)(void *context, const tdi_call *call, const td_array *result);
    void *context;
} tdi_inspector;

/* As tdi_apply. `inspector` may be NULL. It does not see an opaque operator, which has no stages.
 */
td_status tdi_apply_inspected(const tdi_op *op, td_stream *stream, td_array **dst,
                              const td_array *src, const void *options,
                              const tdi_inspector *inspector);

#endif
