/* The arguments of a pass's point stages, as a launch holds them. */
#ifndef TDI_IMAGE_GPU_POINT_ARGS_H
#define TDI_IMAGE_GPU_POINT_ARGS_H

#include "image/pass.h"

/* Fills in `slots`. Arguments for each image go to a table on the device. */
td_status tdi_send_point_args(const tdi_pass *pass, td_stream *stream, tdi_point_args *slots);

/* Frees those tables after the work queued so far, whether or not all were sent. */
void tdi_free_point_args(const tdi_pass *pass, td_stream *stream, const tdi_point_args *slots);

#endif
