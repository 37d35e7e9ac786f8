/* The sample stage. A block of the result reads a patch of dense pixels: the source itself; or a
 * copy of the rectangle around its taps, with the border and the head applied; or, where the taps
 * are too scattered for that, a copy of each pixel's own. */
#include "image/cpu/tile.h"

#include <stdlib.h>

enum {
    MOST_COLUMNS = 2048,
    PATCH_BYTES = 64 * 1024,
    MOST_PATCH_PIXELS = 16 * 1024,
    MOST_PATCH_COLUMNS = 512,
};

/* Columns of a patch that come from source columns `step` apart: 1, 0 or -1. */
typedef struct column_run {
    int32_t first; /* -1 for the border value */
    int32_t count;
    int32_t step;
} column_run;

typedef struct sampler {
    const tdi_tile *tile;
    const tdi_sample_args *args;
    int64_t bytes; /* of a pixel */
    int64_t patch_pixels;
    int64_t band_stride;
    char *band; /* the results of one row of blocks */
    char *patch;
    char *spare;  /* a row of a patch */
    char *border; /* a row of a patch, all of the border value */
    column_run *runs;
    tdi_footprints *footprints;
} sampler;

static sampler take_sampler(const tdi_tile *tile, tdi_scratch *scratch)
{
    sampler self = {.tile = tile,
                    .args = &tile->job->heavy.sample,
                    .bytes = tdi_format_bytes(tile->pass->inner)};
    const int32_t rows = tdi_min(TDI_BLOCK_ROWS, tile->job->dst.height);
    self.patch_pixels = tdi_least(PATCH_BYTES / self.bytes, MOST_PATCH_PIXELS);
    self.band_stride = tdi_padded_bytes(tile->width * self.bytes);
    self.band = tdi_scratch_take(scratch, rows, (size_t)self.band_stride);
    self.patch = tdi_scratch_take(scratch, self.patch_pixels, (size_t)self.bytes);
    self.spare = tdi_scratch_take(scratch, MOST_PATCH_COLUMNS, (size_t)self.bytes);
    self.border = tdi_scratch_take(scratch, MOST_PATCH_COLUMNS, (size_t)self.bytes);
    self.runs = tdi_scratch_take(scratch, MOST_PATCH_COLUMNS, sizeof *self.runs);
    self.footprints = tdi_scratch_take(scratch, rows, sizeof *self.footprints);
    return self;
}

static void fill_border(const sampler *self)
{
    const tdi_format format = self->tile->pass->inner;
    self->tile->rows->store_floats(self->border, format.dtype, self->args->border_value,
                                   format.channels);
    for (int64_t done = self->bytes; done < MOST_PATCH_COLUMNS * self->bytes; done *= 2) {
        memcpy(self->border + done, self->border, (size_t)done);
    }
}

/* Returns the number of runs. */
static int find_runs(const sampler *self, int32_t first, int32_t count)
{
    const int32_t width = self->tile->job->src.width;
    if (first >= 0 && first + count <= width) {
        self->runs[0] = (column_run){first, count, 1};
        return 1;
    }
    int found = 0;
    int32_t previous = 0;
    for (int32_t x = first; x < first + count; x++) {
        const int32_t column = tdi_border_index(x, width, self->args->border);
        const int32_t step = column - previous;
        column_run *last = &self->runs[tdi_max(found - 1, 0)];
        if (found > 0 && (column < 0) == (previous < 0) &&
            (last->count == 1 ? abs(step) <= 1 : step == last->step)) {
            last->step = step;
            last->count++;
        } else {
            self->runs[found++] = (column_run){column, 1, 1};
        }
        previous = column;
    }
    return found;
}

TDI_ALWAYS_INLINE void copy_stepping(char *out, const char *in, column_run run, int64_t bytes)
{
    for (int64_t x = 0; x < run.count; x++) {
        memcpy(out + x * bytes, in + x * run.step * bytes, (size_t)bytes);
    }
}

static void copy_run(const sampler *self, char *out, column_run run, int32_t y)
{
    if (run.first < 0 || y < 0) {
        memcpy(out, self->border, (size_t)(run.count * self->bytes));
    } else if (run.step == 1) {
        tdi_tile_read(self->tile, out, y, (tdi_stretch){.first = run.first, .count = run.count});
    } else {
        const int32_t back = run.step < 0 ? run.count - 1 : 0;
        const char *lowest =
            tdi_tile_borrow(self->tile, self->spare, y,
                            (tdi_stretch){.first = run.first - back, .count = back + 1});
        TDI_WITH_CONSTANT_IF_SMALL(self->bytes, copy_stepping, out, lowest + back * self->bytes,
                                   run);
    }
}

static void copy_rectangle(const sampler *self, char *out, int64_t row_stride,
                           const int32_t corner[2], int32_t width, int32_t height)
{
    const int run_count = find_runs(self, corner[0], width);
    for (int32_t row = 0; row < height; row++) {
        const int32_t y =
            tdi_border_index(corner[1] + row, self->tile->job->src.height, self->args->border);
        char *next = out + row * row_stride;
        for (int i = 0; i < run_count; i++) {
            copy_run(self, next, self->runs[i], y);
            next += self->runs[i].count * self->bytes;
        }
    }
}

/* Copies each pixel's taps, side by side, and points its footprint at them. */
static void gather_taps(const sampler *self, tdi_tap_source *patch, tdi_footprints *row,
                        int32_t pixels)
{
    const int32_t taps = patch->taps;
    patch->data = self->patch;
    patch->row_stride = (int32_t)(self->bytes * taps * TDI_BLOCK_COLUMNS);
    patch->corner[0] = patch->corner[1] = 0;
    for (int32_t x = 0; x < TDI_BLOCK_COLUMNS; x++) {
        if (x < pixels) {
            const int32_t corner[2] = {row->first[0][x], row->first[1][x]};
            copy_rectangle(self, self->patch + self->bytes * taps * x, patch->row_stride, corner,
                           taps, taps);
        }
        row->first[0][x] = taps * tdi_min(x, pixels - 1);
        row->first[1][x] = 0;
    }
}

/* Leaves `data` NULL if the taps are too scattered. */
static tdi_tap_source find_patch(const sampler *self, tdi_tap_extent extent)
{
    const tdi_tile *tile = self->tile;
    const tdi_view *src = &tile->job->src;
    tdi_tap_source patch = {.corner = {extent.low[0], extent.low[1]},
                            .taps = self->args->taps,
                            .format = tile->pass->inner};
    const int64_t width = extent.high[0] - extent.low[0] + patch.taps;
    const int64_t height = extent.high[1] - extent.low[1] + patch.taps;
    if (tile->head.is_copy && extent.low[0] >= 0 && extent.low[1] >= 0 &&
        (src->width - extent.low[0] - width) * self->bytes >= TDI_TAP_OVERREAD &&
        extent.low[1] + height <= src->height && llabs(src->row_stride) < INT32_MAX / 2 / height) {
        patch.data = tdi_view_at(src, tile->image, extent.low[0], extent.low[1]);
        patch.row_stride = (int32_t)src->row_stride;
    } else if (width <= MOST_PATCH_COLUMNS && width * height <= self->patch_pixels) {
        patch.data = self->patch;
        patch.row_stride = (int32_t)(width * self->bytes);
        copy_rectangle(self, self->patch, patch.row_stride, patch.corner, (int32_t)width,
                       (int32_t)height);
    }
    return patch;
}

static void sample_block(const sampler *self, const tdi_block *block, char *out)
{
    const tdi_rows *rows = self->tile->rows;
    tdi_tap_source patch = find_patch(self, rows->locate(self->footprints, block));
    const bool is_scattered = patch.data == NULL;
    for (int32_t row = 0; row < block->height; row++) {
        if (is_scattered) {
            gather_taps(self, &patch, &self->footprints[row], block->width);
        }
        rows->sample(out + row * self->band_stride, &patch, &self->footprints[row], block->width);
    }
}

static bool is_covered(const tdi_tile *tile, const float matrix[9], int32_t x, int32_t y)
{
    return tdi_is_covered(tdi_transform(matrix, TDI_MAPPING_CLIPPED, (float)x, (float)y),
                          tile->job->src.width, tile->job->src.height);
}

/* The covered pixels of a row are one stretch, so the others are found from its ends. */
static void show_backdrop(const sampler *self, const tdi_block *block, char *out, int32_t y)
{
    const tdi_tile *tile = self->tile;
    const tdi_view *backdrop = &self->args->from.backdrop;
    const int32_t left = tile->job->x + tile->left;
    const int64_t size = td_dtype_size(tile->pass->inner.dtype);
    int32_t begin = 0;
    int32_t end = tile->width;
    while (begin < end && !is_covered(tile, block->matrix, left + begin, y)) {
        begin++;
    }
    while (begin < end && !is_covered(tile, block->matrix, left + end - 1, y)) {
        end--;
    }
    const int32_t gaps[2][2] = {{0, begin}, {end, tile->width}};
    for (int side = 0; side < 2; side++) {
        char *next = out + gaps[side][0] * self->bytes;
        const size_t bytes = (size_t)((gaps[side][1] - gaps[side][0]) * self->bytes);
        if (backdrop->data == NULL || bytes == 0) {
            memset(next, 0, bytes);
        } else if (backdrop->pixel_stride == self->bytes && backdrop->channel_stride == size) {
            memcpy(next, tdi_view_at(backdrop, tile->image, left + gaps[side][0], y), bytes);
        } else {
            for (int32_t x = gaps[side][0]; x < gaps[side][1]; x++) {
                const char *pixel = tdi_view_at(backdrop, tile->image, left + x, y);
                for (int c = 0; c < tile->pass->inner.channels; c++, next += size) {
                    memcpy(next, pixel + c * backdrop->channel_stride, (size_t)size);
                }
            }
        }
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const sampler self = take_sampler(tile, scratch);
    const tdi_job *job = tile->job;
    const tdi_sample_args *args = self.args;
    tdi_block block = {.args = args,
                       .image = tile->image,
                       .bounds = {tdi_sample_bounds(job->src.width, args->border),
                                  tdi_sample_bounds(job->src.height, args->border)}};
    tdi_sample_matrix(args, args->mapping, tile->image, block.matrix);
    if (!tile->has_tables) {
        fill_border(&self);
    }
    for (int32_t top = tile->top; top < tile->bottom; top += block.height) {
        block.y = job->y + top;
        block.height = tdi_min(TDI_BLOCK_ROWS, tile->bottom - top);
        for (int32_t x = 0; x < tile->width; x += block.width) {
            block.x = job->x + tile->left + x;
            block.width = tdi_min(TDI_BLOCK_COLUMNS, tile->width - x);
            sample_block(&self, &block, self.band + x * self.bytes);
        }
        for (int32_t row = 0; row < block.height; row++) {
            char *pixels = self.band + row * self.band_stride;
            if (args->mapping == TDI_MAPPING_CLIPPED) {
                show_backdrop(&self, &block, pixels, block.y + row);
            }
            memcpy(tdi_tile_row(tile, top + row), pixels, (size_t)(tile->width * self.bytes));
            tdi_tile_finish_row(tile, top + row);
        }
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const int32_t taps = job->heavy.sample.taps;
    return (tdi_grain){.cost = 16 + 2.0 * taps * taps * pass->inner.channels,
                       .columns = MOST_COLUMNS,
                       .rows = TDI_BLOCK_ROWS};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_sampler(tile, scratch);
}

const tdi_cpu_stage tdi_sample_stage = {grain, measure, run};
