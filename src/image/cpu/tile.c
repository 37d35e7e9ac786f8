#include "image/cpu/tile.h"

#include "image/cpu/subsampled.h"

void *tdi_scratch_take(tdi_scratch *scratch, int64_t count, size_t item_size)
{
    char *start = scratch->base != NULL ? scratch->base + scratch->used : NULL;
    const int64_t bytes = tdi_padded_bytes(count * (int64_t)item_size);
    if (start != NULL && scratch->clears) {
        memset(start, 0, (size_t)bytes);
    }
    scratch->used += bytes;
    return start;
}

static void read_inside(const tdi_tile *tile, void *out, int64_t x, int32_t y, int64_t count)
{
    if (tdi_decodes(tile->pass)) {
        tdi_decode_through(tile, &tile->head, out, (int32_t)x, y, (int32_t)count);
        return;
    }
    const char *in = tdi_view_at(&tile->job->src, tile->image, x, y);
    tdi_row_chain_run(&tile->head, out, in, count, &(tdi_place){.image = tile->image});
}

tdi_stretch tdi_tile_inside(const tdi_tile *tile, tdi_stretch stretch)
{
    const int64_t first = tdi_most(stretch.first, 0);
    const int64_t end = tdi_least(stretch.first + stretch.count, tile->job->src.width);
    return (tdi_stretch){.first = first, .count = end - first};
}

/* Fills columns `begin` to `end` of a row whose inside has been read. */
static void read_outside(const tdi_tile *tile, char *out, int32_t y, tdi_stretch stretch,
                         int64_t begin, int64_t end)
{
    const int64_t bytes = tile->head.out.pixel;
    const tdi_stretch inside = tdi_tile_inside(tile, stretch);
    for (int64_t x = begin; x < end; x++) {
        char *pixel = out + (x - stretch.first) * bytes;
        const int64_t source = tdi_border_index((int32_t)x, tile->job->src.width, stretch.border);
        if (source < 0) {
            memset(pixel, 0, (size_t)bytes);
        } else if (source >= inside.first && source < inside.first + inside.count) {
            memcpy(pixel, out + (source - stretch.first) * bytes, (size_t)bytes);
        } else {
            read_inside(tile, pixel, source, y, 1);
        }
    }
}

void tdi_tile_read(const tdi_tile *tile, void *out, int32_t y, tdi_stretch stretch)
{
    const int64_t bytes = tile->head.out.pixel;
    if (y < 0) {
        memset(out, 0, (size_t)(stretch.count * bytes));
        return;
    }
    const tdi_stretch inside = tdi_tile_inside(tile, stretch);
    read_inside(tile, (char *)out + (inside.first - stretch.first) * bytes, inside.first, y,
                inside.count);
    read_outside(tile, out, y, stretch, stretch.first, inside.first);
    read_outside(tile, out, y, stretch, inside.first + inside.count, stretch.first + stretch.count);
}

static bool reads_in_place(const tdi_tile *tile)
{
    return tile->head.is_copy && !tdi_decodes(tile->pass);
}

const void *tdi_tile_borrow(const tdi_tile *tile, void *spare, int32_t y, tdi_stretch stretch)
{
    if (reads_in_place(tile) && y >= 0 && tdi_tile_inside(tile, stretch).count == stretch.count) {
        return tdi_view_at(&tile->job->src, tile->image, stretch.first, y);
    }
    tdi_tile_read(tile, spare, y, stretch);
    return spare;
}

const void *tdi_tile_upcoming(const tdi_tile *tile, const void *otherwise, int64_t y,
                              tdi_stretch stretch)
{
    if (!reads_in_place(tile) || y >= tile->job->src.height) {
        return otherwise;
    }
    return tdi_view_at(&tile->job->src, tile->image, tdi_most(stretch.first, 0), y);
}

void tdi_tile_read_floats(const tdi_tile *tile, float *out, void *spare, int32_t y,
                          tdi_stretch stretch)
{
    const tdi_format format = tile->pass->inner;
    if (format.dtype == TD_F32) {
        tdi_tile_read(tile, out, y, stretch);
        return;
    }
    tile->rows->load_floats(out, tdi_tile_borrow(tile, spare, y, stretch), format.dtype,
                            stretch.count * format.channels, NULL);
}

void tdi_tile_take_result(tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_view *dst = &tile->job->dst;
    const int64_t row_bytes = (int64_t)tile->width * tdi_format_bytes(tile->pass->inner);
    const bool is_one_run = dst->row_stride == tile->width * dst->pixel_stride;
    tile->result_rows =
        is_one_run ? tdi_clamp((int32_t)(TDI_STRIP_BYTES / row_bytes), 1, dst->height) : 1;
    tile->result = tdi_scratch_take(scratch, tile->result_rows, (size_t)row_bytes);
}

void *tdi_tile_row(const tdi_tile *tile, int32_t y)
{
    if (tile->tail.is_copy) {
        return tdi_view_at(&tile->job->dst, tile->image, tile->left, y);
    }
    return tile->result + (y - tile->top) % tile->result_rows * (tile->width * tile->tail.in.pixel);
}

void tdi_tile_finish_row(const tdi_tile *tile, int32_t y)
{
    if (tile->tail.is_copy) {
        return;
    }
    const int32_t waiting = (y - tile->top) % tile->result_rows + 1;
    if (waiting == tile->result_rows || y + 1 == tile->bottom) {
        const tdi_place place = {.image = tile->image, .x = tile->left, .y = y + 1 - waiting};
        tdi_row_chain_run(&tile->tail, tdi_view_at(&tile->job->dst, place.image, place.x, place.y),
                          tile->result, (int64_t)tile->width * waiting, &place);
    }
}
