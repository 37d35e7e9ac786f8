/* A pass as a profile sees it: its name, and the bytes that it reads and writes. */
#ifndef TDI_IMAGE_PLAN_TRAFFIC_H
#define TDI_IMAGE_PLAN_TRAFFIC_H

#include "image/plan/chain.h"
#include "profile/span.h"

/* Calls tdi_span_begin for a planned segment of the chain. */
void tdi_segment_span_begin(const tdi_chain *chain, const tdi_segment *segment, td_stream *stream);

#endif
