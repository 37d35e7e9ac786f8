#include "profile/span.h"

#include "base/clock.h"
#include "base/text.h"
#include "device/capture.h"
#include "device/device.h"
#include "profile/nvtx.h"
#include "profile/profile.h"

#include <stdio.h>

atomic_int tdi_observers;

/* This thread's outermost span. */
static _Thread_local struct {
    int depth;
    bool is_pushed;
    bool is_timed;
    tdi_timing timing;
} current;

static _Thread_local int64_t compiling_since;

void tdi_span_begin(tdi_span_kind kind, const char *name, td_stream *stream, int64_t bytes)
{
    if (current.depth++ > 0 || tdi_is_capturing(stream)) {
        return;
    }
    current.is_pushed = tdi_nvtx_push(name, 0);
    current.is_timed = tdi_timing_begin(&current.timing, kind, name, stream, bytes);
}

void tdi_backward_span_begin(tdi_span_kind kind, const char *name, td_stream *stream, int64_t bytes)
{
    tdi_phrase whole;
    snprintf(whole.text, sizeof whole.text, "%.240s (backward)", name);
    tdi_span_begin(kind, whole.text, stream, bytes);
}

td_status tdi_span_end(td_status status)
{
    if (--current.depth > 0) {
        return status;
    }
    if (current.is_timed) {
        tdi_timing_end(&current.timing, status == TD_OK);
    }
    if (current.is_pushed) {
        tdi_nvtx_pop();
    }
    current.is_timed = current.is_pushed = false;
    return status;
}

void tdi_compiling_begin(const char *name)
{
    if (current.is_timed) {
        tdi_timing_pause(&current.timing);
    }
    tdi_phrase whole;
    snprintf(whole.text, sizeof whole.text, "compile %.240s", name);
    tdi_nvtx_push(whole.text, 0);
    compiling_since = tdi_now();
}

td_status tdi_compiling_end(const char *name, td_device *device, td_status status)
{
    tdi_profile_add(TDI_SPAN_COMPILE, name, device, compiling_since);
    tdi_nvtx_pop();
    if (current.is_timed) {
        tdi_timing_resume(&current.timing);
    }
    return status;
}
