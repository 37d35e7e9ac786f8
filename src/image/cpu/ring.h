/* The rows that a filter's window covers as it slides down a tile. Each is prepared once. */
#ifndef TDI_IMAGE_CPU_RING_H
#define TDI_IMAGE_CPU_RING_H

#include "image/cpu/tile.h"

/* Gives source row `y`, or zeros for -1, as the filter reads it: in `slot`, or where it lies. */
typedef const void *tdi_ring_fill(const tdi_tile *tile, const void *stage, void *slot, int32_t y);

typedef struct tdi_ring {
    const void **window; /* 2 * radius + 1 rows, from the top */
    int32_t radius;
    int32_t slot_count;
    int32_t next_slot;
    int64_t slot_bytes;
    char *slots;
    const void **kept; /* for a source shorter than the window, whose rows each keep a slot */
} tdi_ring;

tdi_ring tdi_ring_take(const tdi_tile *tile, tdi_scratch *scratch, int32_t radius,
                       int64_t row_bytes);

/* Centres the window on destination row `y`: first the tile's top, then each next row. */
void tdi_ring_slide(tdi_ring *ring, const tdi_tile *tile, int32_t y, tdi_ring_fill *fill,
                    const void *stage);

/* The source columns that a filter of this radius reads for the tile. */
static inline tdi_stretch tdi_window_extent(const tdi_tile *tile, int64_t radius)
{
    return (tdi_stretch){tile->job->x + tile->left - radius, tile->width + 2 * radius,
                         tile->job->heavy.window.border};
}

/* The tile width at which a ring fits the second-level cache, unless margins would then dominate.
 */
int32_t tdi_ring_columns(const tdi_window *window, int64_t pixel_bytes);

#endif
