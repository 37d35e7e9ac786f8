/* The frames of a padded pass. Their rows are tasks of their own, after the jobs' tiles. */
#ifndef TDI_IMAGE_CPU_FRAME_H
#define TDI_IMAGE_CPU_FRAME_H

#include "image/pass.h"

/* The bytes that all the frames of the pass write. */
double tdi_frame_bytes(const tdi_pass *pass);

/* Makes band number `band`, of `bands` of equal height, of the frame of one image. */
void tdi_cpu_fill_frame(const tdi_pass *pass, int64_t image, int64_t band, int64_t bands);

#endif
