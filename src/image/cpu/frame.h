/* The frames of a padded pass. A tile makes what lies beside its rows, while they are in the cache.
 * The rows above and below the job are tasks of their own. */
#ifndef TDI_IMAGE_CPU_FRAME_H
#define TDI_IMAGE_CPU_FRAME_H

#include "image/cpu/tile.h"

/* The bytes that all the frames of the pass write. */
double tdi_frame_bytes(const tdi_pass *pass);

/* Runs the stage on a tile at the job's left edge, and makes both sides of its rows. */
void tdi_run_with_sides(const tdi_cpu_stage *stage, tdi_tile *tile, tdi_scratch *scratch);

/* Makes share number `band`, of `bands`, of the rows above and below the job. */
void tdi_fill_band(const tdi_pass *pass, int64_t image, int64_t band, int64_t bands);

#endif
