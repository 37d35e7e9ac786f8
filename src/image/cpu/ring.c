#include "image/cpu/ring.h"

enum {
    RING_BYTES = 256 * 1024,
    FEWEST_COLUMNS = 64,
    MOST_COLUMNS = 4096
};

int32_t tdi_ring_columns(const tdi_window *window, int64_t pixel_bytes)
{
    const int64_t fitting = RING_BYTES / ((2 * window->radius_y + 1) * pixel_bytes);
    return tdi_clamp((int32_t)fitting, tdi_max(2 * window->radius_x, FEWEST_COLUMNS), MOST_COLUMNS);
}

tdi_ring tdi_ring_take(const tdi_tile *tile, tdi_scratch *scratch, int32_t radius,
                       int64_t row_bytes)
{
    const int32_t taps = 2 * radius + 1;
    tdi_ring ring = {.radius = radius, .slot_count = tdi_min(taps - 1, tile->job->src.height) + 1};
    /* An odd number of cache lines spreads a column over all the cache's sets. */
    ring.slot_bytes = tdi_padded_bytes(row_bytes) | 64;
    ring.window = (const void **)tdi_scratch_take(scratch, taps, sizeof(void *));
    ring.kept = (const void **)tdi_scratch_take(scratch, ring.slot_count, sizeof(void *));
    ring.slots = tdi_scratch_take(scratch, ring.slot_count, (size_t)ring.slot_bytes);
    return ring;
}

static const void *enter(tdi_ring *ring, const tdi_tile *tile, int32_t y, tdi_ring_fill *fill,
                         const void *stage)
{
    const tdi_job *job = tile->job;
    const int32_t source = tdi_border_index(job->y + y, job->src.height, job->heavy.window.border);
    const bool keeps_all = ring->slot_count > job->src.height;
    const int32_t slot = keeps_all ? source + 1 : ring->next_slot;
    if (!keeps_all || ring->kept[slot] == NULL) {
        ring->kept[slot] = fill(tile, stage, ring->slots + slot * ring->slot_bytes, source);
    }
    ring->next_slot = slot + 1 < ring->slot_count ? slot + 1 : 0;
    return ring->kept[slot];
}

void tdi_ring_slide(tdi_ring *ring, const tdi_tile *tile, int32_t y, tdi_ring_fill *fill,
                    const void *stage)
{
    const int32_t last = 2 * ring->radius;
    if (y == tile->top) {
        memset((void *)ring->kept, 0, (size_t)ring->slot_count * sizeof(void *));
        for (int32_t i = 0; i < last; i++) {
            ring->window[i] = enter(ring, tile, y - ring->radius + i, fill, stage);
        }
    } else {
        memmove((void *)ring->window, (const void *)(ring->window + 1),
                (size_t)last * sizeof(void *));
    }
    ring->window[last] = enter(ring, tile, y + ring->radius, fill, stage);
}
