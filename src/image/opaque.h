/* Opaque stages: work with a kernel and a function of its own, which no pass can hold. */
#ifndef TDI_IMAGE_OPAQUE_H
#define TDI_IMAGE_OPAQUE_H

#include "image/pixel/marks.h"
#include "image/pixel/nms.h"
#include "treadle/device.h"

enum {
    TDI_MARK_BAND_ROWS = 64 /* a tile on the CPU has these, and its canvas's whole width */
};

/* These have the form of a capture's calls, and take a tdi_drawing and a tdi_nms_job. */
td_status tdi_cpu_draw(void *context);
td_status tdi_cpu_nms(void *context);

td_status tdi_gpu_draw(const tdi_drawing *drawing, td_stream *stream);
td_status tdi_gpu_nms(const tdi_nms_job *job, td_stream *stream);

#endif
