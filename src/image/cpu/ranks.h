/* What the CPU's stages for pixel/rank.h share. */
#ifndef TDI_IMAGE_CPU_RANKS_H
#define TDI_IMAGE_CPU_RANKS_H

#include "image/cpu/tile.h"

/* The source columns under the windows of a tile's pixels. */
static inline tdi_stretch tdi_rank_extent(const tdi_tile *tile)
{
    const tdi_rank_args *args = &tile->job->heavy.rank;
    return (tdi_stretch){tile->job->x + tile->left - args->anchor_x, tile->width + args->width - 1,
                         args->window.border};
}

/* The source row that is number `index` in the window of destination row `y`. */
static inline int32_t tdi_rank_source_row(const tdi_tile *tile, int32_t y, int32_t index)
{
    const tdi_job *job = tile->job;
    return tdi_border_index(job->y + y - job->heavy.rank.anchor_y + index, job->src.height,
                            job->heavy.window.border);
}

/* The keys of some columns of source row `y`, as the rank rows need them: in `slot`, or where they
 * lie. */
static inline const char *tdi_borrow_keys(const tdi_tile *tile, void *slot, int32_t y,
                                          tdi_stretch stretch)
{
    const tdi_format format = tile->pass->inner;
    const void *values = tdi_tile_borrow(tile, slot, y, stretch);
    if (tdi_is_own_key(format.dtype) &&
        tdi_least(stretch.count, tile->width) * tdi_format_bytes(format) >= TDI_LONGEST_PACK) {
        return values;
    }
    tile->rows->rank_keys(slot, values, format.dtype, stretch.count * format.channels);
    return slot;
}

/* Makes destination row `y` of keys, which may already be in its place. */
static inline void tdi_finish_keys(const tdi_tile *tile, int32_t y, const void *keys)
{
    const tdi_format format = tile->pass->inner;
    tile->rows->rank_keys(tdi_tile_row(tile, y), keys, format.dtype,
                          (int64_t)tile->width * format.channels);
    tdi_tile_finish_row(tile, y);
}

extern const tdi_cpu_stage tdi_extreme_stage, tdi_small_median_stage, tdi_byte_median_stage,
    tdi_wide_median_stage;

static inline const tdi_cpu_stage *tdi_median_stage_of(const tdi_pass *pass, const tdi_job *job)
{
    if (tdi_has_median_network(&job->heavy.rank)) {
        return &tdi_small_median_stage;
    }
    return pass->inner.dtype == TD_U8 ? &tdi_byte_median_stage : &tdi_wide_median_stage;
}

#endif
