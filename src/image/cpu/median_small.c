/* Medians of 3 x 3 and 5 x 5. The networks walk down strips of a few rows. */
#include "image/cpu/ranks.h"

enum {
    MOST_STRIP_ROWS = 16,
    MOST_SLOTS = MOST_STRIP_ROWS + 4,
    MOST_ROW_BYTES = 8192
};

typedef struct strips {
    tdi_stretch stretch;
    int rows;
    int slot_count;
    int64_t stride;
    char *slots;
    char *results;
} strips;

static strips take_strips(const tdi_tile *tile, tdi_scratch *scratch)
{
    const int radius = tile->job->heavy.window.radius_x;
    strips self = {.stretch = tdi_rank_extent(tile)};
    self.rows = radius == 1 ? TDI_BRIEF_STRIP_ROWS
                            : tdi_min(MOST_STRIP_ROWS, (tile->job->dst.height + 1) & ~1);
    self.slot_count = self.rows + 2 * radius;
    /* An odd number of cache lines spreads a column over all the cache's sets. */
    self.stride = tdi_padded_bytes(self.stretch.count * tdi_format_bytes(tile->pass->inner)) | 64;
    self.slots = tdi_scratch_take(scratch, self.slot_count, (size_t)self.stride);
    self.results = tdi_scratch_take(scratch, self.rows, (size_t)self.stride);
    return self;
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const strips self = take_strips(tile, scratch);
    const tdi_format format = tile->pass->inner;
    const char *in[MOST_SLOTS] = {0};
    char *out[MOST_STRIP_ROWS];
    const void *next[MOST_STRIP_ROWS];
    tdi_median_strip strip = {.size = td_dtype_size(format.dtype),
                              .radius = tile->job->heavy.window.radius_x,
                              .step = tdi_format_bytes(format),
                              .in = in,
                              .out = out,
                              .next = next};
    const int margin = 2 * strip.radius;
    for (int32_t top = tile->top; top < tile->bottom; top += self.rows) {
        const int rows = tdi_min(self.rows, tile->bottom - top);
        strip.rows = strip.radius == 1 ? self.rows : (rows + 1) & ~1;
        for (int i = top == tile->top ? 0 : margin; i < strip.rows + margin; i++) {
            char *slot = self.slots + (top - tile->top + i) % self.slot_count * self.stride;
            in[i] = tdi_borrow_keys(tile, slot, tdi_rank_source_row(tile, top, i), self.stretch);
        }
        for (int i = 0; i < strip.rows; i++) {
            out[i] = i < rows && tile->tail.is_copy ? tdi_tile_row(tile, top + i)
                                                    : self.results + i * self.stride;
            const int32_t coming = tdi_rank_source_row(tile, top + self.rows, margin + i);
            next[i] = tdi_tile_upcoming(tile, in[i], coming, self.stretch);
        }
        tile->rows->small_median(&strip, tile->width * strip.step);
        for (int i = 0; i < rows; i++) {
            tdi_finish_keys(tile, top + i, out[i]);
        }
        memmove((void *)in, (const void *)(in + strip.rows), (size_t)margin * sizeof *in);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const int bytes = tdi_format_bytes(pass->inner);
    return (tdi_grain){.cost = bytes * (job->heavy.window.radius_x == 1 ? 3 : 8),
                       .columns = MOST_ROW_BYTES / bytes,
                       .rows = MOST_STRIP_ROWS};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_strips(tile, scratch);
}

const tdi_cpu_stage tdi_small_median_stage = {grain, measure, run};
