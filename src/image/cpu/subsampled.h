/* Reading and writing YUV 4:2:0 and 4:2:2. */
#ifndef TDI_IMAGE_CPU_SUBSAMPLED_H
#define TDI_IMAGE_CPU_SUBSAMPLED_H

#include "image/cpu/tile.h"

/* The first is a pass with a subsampled source and no heavy stage. */
extern const tdi_cpu_stage tdi_decode_stage, tdi_encode_stage;

/* How decoded pixels reach the chain that reads the source. It has no memory. */
tdi_view tdi_decoded_view(const tdi_pass *pass, const tdi_job *job);

/* Takes `count` pixels from (x, y) of a subsampled source view through that chain. */
void tdi_decode_through(const tdi_tile *tile, const tdi_row_chain *chain, char *out, int32_t x,
                        int32_t y, int32_t count);

#endif
