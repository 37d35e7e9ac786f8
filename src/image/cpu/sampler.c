#include "image/cpu/sampler.h"

#include <stdlib.h>

enum {
    PATCH_BYTES = 64 * 1024,
    MOST_PATCH_PIXELS = 16 * 1024,
    MOST_PATCH_COLUMNS = 512,
    GATHERED_COLUMNS = 4 * TDI_BLOCK_COLUMNS + TDI_TAP_OVERREAD,
};

static bool is_border_exact(const tdi_sample_args *args, td_dtype dtype)
{
    uint32_t bits = 0;
    for (int c = 0; c < TDI_MAX_CHANNELS; c++) {
        bits |= tdi_float_bits(args->border_value[c]);
    }
    return args->border == TDI_BORDER_CONSTANT &&
           (bits == 0 || (dtype != TD_F16 && dtype != TD_F32));
}

tdi_sampler tdi_take_sampler(const tdi_tile *tile, tdi_scratch *scratch)
{
    tdi_sampler self = {.tile = tile,
                        .args = &tile->job->heavy.sample,
                        .bytes = tdi_format_bytes(tile->pass->inner)};
    const int32_t rows = tdi_min(TDI_BLOCK_ROWS, tile->job->dst.height);
    const tdi_view *src = &tile->job->src;
    const int64_t enough =
        tdi_most((src->width + 8L) * (src->height + 8L), (int64_t)4 * GATHERED_COLUMNS);
    self.is_border_exact = is_border_exact(self.args, tile->pass->inner.dtype);
    self.patch_pixels = tdi_least(tdi_least(PATCH_BYTES / self.bytes, MOST_PATCH_PIXELS), enough);
    self.band_stride = tdi_padded_bytes(tile->width * self.bytes);
    self.band = tdi_scratch_take(scratch, rows, (size_t)self.band_stride);
    self.patch = tdi_scratch_take(scratch, self.patch_pixels, (size_t)self.bytes);
    self.spare = tdi_scratch_take(scratch, MOST_PATCH_COLUMNS, (size_t)self.bytes);
    self.border = tdi_scratch_take(scratch, MOST_PATCH_COLUMNS, (size_t)self.bytes);
    self.runs = tdi_scratch_take(scratch, MOST_PATCH_COLUMNS, sizeof *self.runs);
    self.footprints = tdi_scratch_take(scratch, rows, sizeof *self.footprints);
    return self;
}

void tdi_fill_border(const tdi_sampler *self)
{
    const tdi_format format = self->tile->pass->inner;
    self->tile->rows->store_floats(self->border, format.dtype, self->args->border_value,
                                   format.channels);
    for (int64_t done = self->bytes; done < MOST_PATCH_COLUMNS * self->bytes; done *= 2) {
        memcpy(self->border + done, self->border, (size_t)done);
    }
}

/* Returns the number of runs. */
static int find_runs(const tdi_sampler *self, int32_t first, int32_t count)
{
    const int32_t width = self->tile->job->src.width;
    if (first >= 0 && first + count <= width) {
        self->runs[0] = (tdi_column_run){first, count, 1};
        return 1;
    }
    int found = 0;
    int32_t previous = 0;
    for (int32_t x = first; x < first + count; x++) {
        const int32_t column = tdi_border_index(x, width, self->args->border);
        const int32_t step = column - previous;
        tdi_column_run *last = &self->runs[tdi_max(found - 1, 0)];
        if (found > 0 && (column < 0) == (previous < 0) &&
            (last->count == 1 ? abs(step) <= 1 : step == last->step)) {
            last->step = step;
            last->count++;
        } else {
            self->runs[found++] = (tdi_column_run){column, 1, 1};
        }
        previous = column;
    }
    return found;
}

TDI_ALWAYS_INLINE void copy_stepping(char *out, const char *in, tdi_column_run run, int64_t bytes)
{
    for (int64_t x = 0; x < run.count; x++) {
        memcpy(out + x * bytes, in + x * run.step * bytes, (size_t)bytes);
    }
}

static void copy_run(const tdi_sampler *self, char *out, tdi_column_run run, int32_t y)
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

static void copy_rectangle(const tdi_sampler *self, char *out, int64_t row_stride,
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

TDI_ALWAYS_INLINE void copy_bordered_taps(const tdi_sampler *self, char *out, int64_t row_stride,
                                          const int32_t corner[2], int64_t bytes)
{
    const tdi_view *src = &self->tile->job->src;
    const int32_t taps = self->args->taps;
    int32_t columns[4];
    for (int i = 0; i < taps; i++) {
        columns[i] = tdi_border_index(corner[0] + i, src->width, self->args->border);
    }
    for (int j = 0; j < taps; j++, out += row_stride) {
        const int32_t y = tdi_border_index(corner[1] + j, src->height, self->args->border);
        for (int i = 0; i < taps; i++) {
            const char *tap = (columns[i] | y) < 0
                                  ? self->border
                                  : tdi_view_at(src, self->tile->image, columns[i], y);
            memcpy(out + i * bytes, tap, (size_t)bytes);
        }
    }
}

/* Whether a row can read this rectangle of a dense source where it is. */
static bool is_well_inside(const tdi_sampler *self, const int32_t corner[2], int64_t width,
                           int64_t height)
{
    const tdi_view *src = &self->tile->job->src;
    return corner[0] >= 0 && corner[1] >= 0 && corner[1] + height <= src->height &&
           (src->width - corner[0] - width) * self->bytes >= TDI_TAP_OVERREAD;
}

/* It may write TDI_TAP_OVERREAD bytes after each row. */
static void copy_taps(const tdi_sampler *self, char *out, int64_t row_stride,
                      const int32_t corner[2])
{
    const tdi_view *src = &self->tile->job->src;
    const int32_t taps = self->args->taps;
    if (!self->tile->head.is_copy) {
        copy_rectangle(self, out, row_stride, corner, taps, taps);
    } else if (is_well_inside(self, corner, taps, taps)) {
        const char *in = tdi_view_at(src, self->tile->image, corner[0], corner[1]);
        for (int64_t at = 0; at < taps * self->bytes; at += 8) {
            for (int j = 0; j < taps; j++) {
                memcpy(out + j * row_stride + at, in + j * src->row_stride + at, 8);
            }
        }
    } else {
        TDI_WITH_CONSTANT_IF_SMALL(self->bytes, copy_bordered_taps, self, out, row_stride, corner);
    }
}

void tdi_gather_taps(const tdi_sampler *self, tdi_tap_source *patch, tdi_footprints *row,
                     int32_t pixels)
{
    const tdi_view *src = &self->tile->job->src;
    const int32_t taps = patch->taps;
    patch->data = self->patch;
    patch->row_stride = (int32_t)(self->bytes * GATHERED_COLUMNS);
    patch->corner[0] = patch->corner[1] = 0;
    for (int32_t x = 0; x < pixels; x++) {
        const int64_t column = tdi_clamp(row->first[0][x], 0, src->width - 1);
        const int64_t line = tdi_clamp(row->first[1][x], 0, src->height - 1);
        for (int j = 0; j < taps; j++) {
            tdi_prefetch(tdi_view_at(src, self->tile->image, column, line), j * src->row_stride);
        }
    }
    for (int32_t x = 0; x < TDI_BLOCK_COLUMNS; x++) {
        if (x < pixels) {
            const int32_t corner[2] = {row->first[0][x], row->first[1][x]};
            copy_taps(self, self->patch + self->bytes * taps * x, patch->row_stride, corner);
        }
        row->first[0][x] = taps * tdi_min(x, pixels - 1);
        row->first[1][x] = 0;
    }
}

tdi_tap_source tdi_find_patch(const tdi_sampler *self, tdi_tap_extent extent)
{
    const tdi_tile *tile = self->tile;
    const tdi_view *src = &tile->job->src;
    tdi_tap_source patch = {.corner = {extent.low[0], extent.low[1]},
                            .taps = self->args->taps,
                            .format = tile->pass->inner};
    const int64_t width = extent.high[0] - extent.low[0] + patch.taps;
    const int64_t height = extent.high[1] - extent.low[1] + patch.taps;
    if (tile->head.is_copy && is_well_inside(self, extent.low, width, height) &&
        llabs(src->row_stride) < INT32_MAX / 2 / height) {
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
