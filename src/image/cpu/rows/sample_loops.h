/* Loops of the sample stage that the compiler vectorises well, for each instruction set. */
#ifndef TDI_IMAGE_CPU_ROWS_SAMPLE_LOOPS_H
#define TDI_IMAGE_CPU_ROWS_SAMPLE_LOOPS_H

#include "image/cpu/rows/rows.h"

typedef float tdi_coordinate_rows[2][TDI_BLOCK_COLUMNS];

TDI_ALWAYS_INLINE void tdi_interpolate_map_row(tdi_coordinate_rows values, const tdi_block *block,
                                               int32_t y, int32_t taps)
{
    const tdi_map map = block->args->from.map;
    for (int32_t i = 0; i < block->width; i++) {
        const tdi_coordinates value =
            tdi_interpolate_map(&map, block->image, block->x + i, y, taps);
        values[0][i] = value.x;
        values[1][i] = value.y;
    }
}

static inline void tdi_read_map_row(tdi_coordinate_rows values, const tdi_block *block, int32_t y)
{
    const tdi_map *map = &block->args->from.map;
    const tdi_view *view = &map->view;
    if (tdi_map_is_aligned(map) && view->pixel_stride == 8 && view->channel_stride == 4 &&
        block->x + block->width <= view->width && y < view->height) {
        const float *pairs = (const float *)tdi_view_at(view, block->image, block->x, y);
        for (int64_t i = 0; i < block->width; i++) {
            values[0][i] = pairs[2 * i];
            values[1][i] = pairs[2 * i + 1];
        }
        for (int line = 8; line < 16; line++) {
            tdi_prefetch(pairs, (int64_t)64 * line);
        }
    } else if (map->taps == 1) {
        tdi_interpolate_map_row(values, block, y, 1);
    } else if (map->taps == 2) {
        tdi_interpolate_map_row(values, block, y, 2);
    } else {
        tdi_interpolate_map_row(values, block, y, 4);
    }
    for (int32_t i = block->width; i < TDI_BLOCK_COLUMNS; i++) {
        values[0][i] = values[0][i - 1];
        values[1][i] = values[1][i - 1];
    }
}

TDI_ALWAYS_INLINE tdi_tap_extent tdi_locate_by(tdi_footprints *restrict rows,
                                               const tdi_block *given, int32_t mapping,
                                               int32_t taps)
{
    const tdi_block block = *given;
    const int32_t count = (block.width + 7) & ~7;
    float columns[TDI_BLOCK_COLUMNS];
    for (int32_t i = 0; i < TDI_BLOCK_COLUMNS; i++) {
        columns[i] = (float)(block.x + tdi_min(i, block.width - 1));
    }
    int32_t left = INT32_MAX;
    int32_t top = INT32_MAX;
    int32_t right = INT32_MIN;
    int32_t bottom = INT32_MIN;
    for (int32_t row = 0; row < block.height; row++) {
        tdi_coordinate_rows values;
        if (mapping == TDI_MAPPING_MAP) {
            tdi_read_map_row(values, given, block.y + row);
        }
        for (int32_t i = 0; i < count; i++) {
            tdi_coordinates at =
                tdi_transform(block.matrix, mapping, columns[i], (float)(block.y + row));
            if (mapping == TDI_MAPPING_MAP) {
                at = tdi_move_by_map(&block.args->from.map, at,
                                     (tdi_coordinates){values[0][i], values[1][i]});
            }
            const tdi_axis_taps x = tdi_sample_footprint(at.x, block.bounds[0], taps);
            const tdi_axis_taps y = tdi_sample_footprint(at.y, block.bounds[1], taps);
            rows[row].first[0][i] = x.first;
            rows[row].first[1][i] = y.first;
            rows[row].fraction[0][i] = x.fraction;
            rows[row].fraction[1][i] = y.fraction;
            if (mapping != TDI_MAPPING_AFFINE) {
                left = tdi_min(left, x.first);
                right = tdi_max(right, x.first);
                top = tdi_min(top, y.first);
                bottom = tdi_max(bottom, y.first);
            }
        }
    }
    for (int corner = 0; mapping == TDI_MAPPING_AFFINE && corner < 4; corner++) {
        const tdi_footprints *row = &rows[corner < 2 ? 0 : block.height - 1];
        const int32_t i = corner % 2 == 0 ? 0 : block.width - 1;
        left = tdi_min(left, row->first[0][i]);
        right = tdi_max(right, row->first[0][i]);
        top = tdi_min(top, row->first[1][i]);
        bottom = tdi_max(bottom, row->first[1][i]);
    }
    return (tdi_tap_extent){{left, top}, {right, bottom}};
}

TDI_ALWAYS_INLINE tdi_tap_extent tdi_locate_with_taps(tdi_footprints *rows, const tdi_block *block,
                                                      int32_t mapping)
{
    const int32_t taps = block->args->taps;
    return taps == 1   ? tdi_locate_by(rows, block, mapping, 1)
           : taps == 2 ? tdi_locate_by(rows, block, mapping, 2)
                       : tdi_locate_by(rows, block, mapping, 4);
}

static inline tdi_tap_extent tdi_locate_loop(tdi_footprints *rows, const tdi_block *block)
{
    if (block->args->mapping == TDI_MAPPING_MAP) {
        return tdi_locate_with_taps(rows, block, TDI_MAPPING_MAP);
    }
    if (block->args->mapping == TDI_MAPPING_PERSPECTIVE) {
        return tdi_locate_with_taps(rows, block, TDI_MAPPING_PERSPECTIVE);
    }
    if (tdi_affine_is_tame(block->matrix)) {
        return tdi_locate_with_taps(rows, block, TDI_MAPPING_AFFINE);
    }
    /* The same coordinates, but with every pixel counted in the extent. */
    return tdi_locate_by(rows, block, TDI_MAPPING_CLIPPED, block->args->taps);
}

/* The bytes from the patch's start to each pixel's first tap, for whole groups of eight. */
TDI_ALWAYS_INLINE void tdi_tap_offsets(int32_t *restrict offsets, const tdi_tap_source *patch,
                                       const tdi_footprints *footprints, int32_t pixels,
                                       int32_t bytes)
{
    const int32_t left = patch->corner[0];
    const int32_t top = patch->corner[1];
    const int32_t row_stride = patch->row_stride;
    for (int64_t group = 0; group < pixels; group += 8) {
#pragma GCC unroll 1
        for (int64_t i = 0; i < 8; i++) {
            offsets[group + i] = (footprints->first[1][group + i] - top) * row_stride +
                                 (footprints->first[0][group + i] - left) * bytes;
        }
    }
}

/* A pixel is copied as a chunk, which may run into the next. */
TDI_ALWAYS_INLINE void tdi_pick_chunks(char *out, const char *in, const int32_t *offsets,
                                       int64_t pixels, int64_t bytes, size_t chunk)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < pixels; i++) {
        memcpy(out + i * bytes, in + offsets[i], chunk);
    }
}

static inline void tdi_pick_loop(char *out, const tdi_tap_source *patch,
                                 const tdi_footprints *footprints, int32_t pixels)
{
    const int32_t bytes = tdi_format_bytes(patch->format);
    int32_t offsets[TDI_BLOCK_COLUMNS];
    tdi_tap_offsets(offsets, patch, footprints, pixels, bytes);
    if (bytes == 1) {
        tdi_pick_chunks(out, patch->data, offsets, pixels, 1, 1);
    } else if (bytes == 2) {
        tdi_pick_chunks(out, patch->data, offsets, pixels, 2, 2);
    } else if (bytes <= 4) {
        tdi_pick_chunks(out, patch->data, offsets, pixels, bytes, 4);
    } else if (bytes <= 8) {
        tdi_pick_chunks(out, patch->data, offsets, pixels, bytes, 8);
    } else {
        tdi_pick_chunks(out, patch->data, offsets, pixels, bytes, 16);
    }
}

#endif
