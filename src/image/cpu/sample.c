/* The sample stage, which makes a band of rows block by block. */
#include "image/cpu/sampler.h"

#include <stdlib.h>

enum {
    MOST_COLUMNS = 2048,
    MOST_PREFETCHED_BYTES = 64 * 1024,
    CACHE_LINE = 64,
};

/* The part of the source that the next block is likely to read: as far on as this one is long. */
static tdi_view guess_next(const tdi_sampler *self, const tdi_block *block, tdi_tap_extent extent)
{
    tdi_view next = self->tile->job->src;
    const int32_t sizes[2] = {next.width, next.height};
    int32_t begin[2];
    int32_t end[2];
    for (int axis = 0; axis < 2; axis++) {
        const int32_t *first = self->footprints->first[axis];
        const int32_t step = first[block->width - 1] - first[0];
        begin[axis] = tdi_clamp(extent.low[axis] + step, 0, sizes[axis] - 1);
        end[axis] =
            tdi_clamp(extent.high[axis] + step + self->args->taps, begin[axis], sizes[axis]);
    }
    next.data = tdi_view_at(&next, self->tile->image, begin[0], begin[1]);
    next.width = end[0] - begin[0];
    next.height = end[1] - begin[1];
    const int64_t row_bytes = next.width * llabs(next.pixel_stride);
    next.height =
        row_bytes > 0 && row_bytes <= MOST_PREFETCHED_BYTES / (next.height + 1) ? next.height : 0;
    return next;
}

/* The processor does not foresee a path that crosses the rows. Unless this is inlined, GCC finds
 * that it has no effect and drops the call. */
TDI_ALWAYS_INLINE void prefetch_rows(const tdi_sampler *self, const tdi_view *view, int32_t begin,
                                     int32_t end)
{
    const int64_t span = view->width * view->pixel_stride;
    const bool is_planar = llabs(view->channel_stride) > llabs(view->pixel_stride);
    for (int c = 0; c < (is_planar ? self->tile->pass->src.channels : 1); c++) {
        for (int64_t y = begin; y < end; y++) {
            const int64_t row =
                y * view->row_stride + c * view->channel_stride + tdi_least(span, 0);
            for (int64_t at = 0; at < llabs(span) + CACHE_LINE - 1; at += CACHE_LINE) {
                tdi_prefetch(view->data, row + at);
            }
        }
    }
}

static bool is_all_border(const tdi_sampler *self, tdi_tap_extent extent)
{
    const tdi_view *src = &self->tile->job->src;
    const int32_t taps = self->args->taps;
    return self->is_border_exact && (extent.high[0] + taps <= 0 || extent.high[1] + taps <= 0 ||
                                     extent.low[0] >= src->width || extent.low[1] >= src->height);
}

static void sample_block(const tdi_sampler *self, const tdi_block *block, char *out)
{
    const tdi_rows *rows = self->tile->rows;
    const tdi_tap_extent extent = rows->locate(self->footprints, block);
    if (is_all_border(self, extent)) {
        for (int32_t row = 0; row < block->height; row++) {
            memcpy(out + row * self->band_stride, self->border,
                   (size_t)(block->width * self->bytes));
        }
        return;
    }
    const tdi_view next = guess_next(self, block, extent);
    const int32_t share = (int32_t)tdi_ceil_div(next.height, block->height);
    tdi_tap_source patch = tdi_find_patch(self, extent);
    const bool is_scattered = patch.data == NULL;
    for (int32_t row = 0; row < block->height; row++) {
        prefetch_rows(self, &next, row * share, tdi_min((row + 1) * share, next.height));
        if (is_scattered) {
            tdi_gather_taps(self, &patch, &self->footprints[row], block->width);
        }
        rows->sample(out + row * self->band_stride, &patch, &self->footprints[row], block->width);
    }
}

/* One of the four conditions of tdi_is_covered, at a pixel of the whole result. */
static bool is_within_edge(const tdi_tile *tile, const float matrix[9], int edge, int32_t x,
                           int32_t y)
{
    const float at = tdi_linear_form(edge < 2 ? matrix : matrix + 3, (float)x, (float)y);
    const int32_t size = edge < 2 ? tile->job->src.width : tile->job->src.height;
    return edge % 2 == 0 ? tdi_is_past_start(at) : tdi_is_before_end(at, size);
}

/* Each condition changes at most once along a row, so the covered pixels are found by bisection. */
static tdi_stretch find_covered(const tdi_tile *tile, const float matrix[9], int32_t left,
                                int32_t y)
{
    int32_t begin = 0;
    int32_t end = tile->width;
    for (int edge = 0; edge < 4 && begin < end; edge++) {
        const bool starts_within = is_within_edge(tile, matrix, edge, left + begin, y);
        int32_t same = begin;
        int32_t changed = end;
        while (changed - same > 1) {
            const int32_t middle = (same + changed) / 2;
            *(is_within_edge(tile, matrix, edge, left + middle, y) == starts_within ? &same
                                                                                    : &changed) =
                middle;
        }
        *(starts_within ? &end : &begin) = changed;
    }
    return (tdi_stretch){.first = begin, .count = end - begin};
}

static void show_backdrop(const tdi_sampler *self, const tdi_block *block, char *out, int32_t y)
{
    const tdi_tile *tile = self->tile;
    const tdi_view *backdrop = &self->args->from.backdrop;
    const int32_t left = tile->job->x + tile->left;
    const int64_t size = td_dtype_size(tile->pass->inner.dtype);
    const tdi_stretch covered = find_covered(tile, block->matrix, left, y);
    const int64_t gaps[2][2] = {{0, covered.first}, {covered.first + covered.count, tile->width}};
    for (int side = 0; side < 2; side++) {
        char *next = out + gaps[side][0] * self->bytes;
        const size_t bytes = (size_t)((gaps[side][1] - gaps[side][0]) * self->bytes);
        if (backdrop->data == NULL || bytes == 0) {
            memset(next, 0, bytes);
        } else if (backdrop->pixel_stride == self->bytes && backdrop->channel_stride == size) {
            memcpy(next, tdi_view_at(backdrop, tile->image, left + gaps[side][0], y), bytes);
        } else {
            for (int64_t x = gaps[side][0]; x < gaps[side][1]; x++) {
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
    const tdi_sampler self = tdi_take_sampler(tile, scratch);
    const tdi_job *job = tile->job;
    const tdi_sample_args *args = self.args;
    tdi_block block = {.args = args,
                       .image = tile->image,
                       .bounds = {tdi_sample_bounds(job->src.width, args->border),
                                  tdi_sample_bounds(job->src.height, args->border)}};
    tdi_sample_matrix(args, args->mapping, tile->image, block.matrix);
    if (!tile->has_tables) {
        tdi_fill_border(&self);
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
    tdi_take_sampler(tile, scratch);
}

const tdi_cpu_stage tdi_sample_stage = {grain, measure, run};
