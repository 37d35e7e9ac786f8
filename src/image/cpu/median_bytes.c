/* Medians of bytes in any window, from a histogram of each column. A pixel's cost does not depend
 * on the window. */
#include "image/cpu/ranks.h"

enum {
    COLUMN_TALLIES = 1 + TDI_NIBBLES,
    /* Of single channels. Their histograms then fit the second-level cache. */
    CACHED_COLUMNS = 512
};

typedef struct histograms {
    tdi_stretch stretch;
    int64_t count;
    tdi_tally *tallies;
    void *spares[2];
} histograms;

static histograms take_histograms(const tdi_tile *tile, tdi_scratch *scratch)
{
    histograms self = {.stretch = tdi_rank_extent(tile)};
    const int64_t values = self.stretch.count * tile->pass->inner.channels;
    self.count = values * COLUMN_TALLIES;
    self.tallies = tdi_scratch_take(scratch, self.count, sizeof(tdi_tally));
    self.spares[0] = tdi_scratch_take(scratch, values, 1);
    self.spares[1] = tdi_scratch_take(scratch, values, 1);
    return self;
}

static tdi_column_tallies tallies_of(const histograms *self, int channel, int channels)
{
    const int64_t columns = self->stretch.count;
    tdi_tally *own = self->tallies + channel * columns * COLUMN_TALLIES;
    return (tdi_column_tallies){columns, channels, own, own + columns};
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const histograms self = take_histograms(tile, scratch);
    const tdi_rank_args *args = &tile->job->heavy.rank;
    const int channels = tile->pass->inner.channels;
    memset(self.tallies, 0, (size_t)self.count * sizeof(tdi_tally));
    /* Rows above the tile's top only fill its first window. */
    for (int32_t y = tile->top - (args->height - 1); y < tile->bottom; y++) {
        const uint8_t *entering = tdi_tile_borrow(
            tile, self.spares[0], tdi_rank_source_row(tile, y, args->height - 1), self.stretch);
        const uint8_t *leaving =
            y > tile->top ? tdi_tile_borrow(tile, self.spares[1], tdi_rank_source_row(tile, y, -1),
                                            self.stretch)
                          : NULL;
        for (int c = 0; c < channels; c++) {
            const tdi_column_tallies tallies = tallies_of(&self, c, channels);
            tile->rows->tally_columns(&tallies, entering + c, leaving != NULL ? leaving + c : NULL);
            if (y >= tile->top) {
                tile->rows->tallied_medians((uint8_t *)tdi_tile_row(tile, y) + c, &tallies,
                                            args->width, args->width * args->height / 2);
            }
        }
        if (y >= tile->top) {
            tdi_tile_finish_row(tile, y);
        }
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_rank_args *args = &job->heavy.rank;
    const int channels = pass->inner.channels;
    return (tdi_grain){.cost = 100 * channels,
                       .columns = tdi_max(CACHED_COLUMNS / channels, 4 * args->width),
                       .rows = 4 * args->height + 16};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_histograms(tile, scratch);
}

const tdi_cpu_stage tdi_byte_median_stage = {grain, measure, run};
