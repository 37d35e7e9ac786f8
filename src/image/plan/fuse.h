/* When calls run: at once, or between td_fuse_begin and td_fuse_end, when a result is needed. */
#ifndef TDI_IMAGE_PLAN_FUSE_H
#define TDI_IMAGE_PLAN_FUSE_H

#include "image/plan/call.h"

/* Computes a declared result, or defers it. A deferred one takes over the call's arena. */
td_status tdi_submit_new(tdi_call *call, td_array *result);

/* Writes the call's result into an existing array, together with the deferred calls before it. */
td_status tdi_submit_into(const tdi_call *call, td_array *dst);

/* Tells td_explain_end of work that is no pass. */
void tdi_note_opaque(const char *name, const td_device *device);

#endif
