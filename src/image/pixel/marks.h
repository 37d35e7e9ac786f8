/* Marks: the rectangles that drawing operators put on an image, and what each does to a pixel. */
#ifndef TDI_IMAGE_PIXEL_MARKS_H
#define TDI_IMAGE_PIXEL_MARKS_H

#include "array/view.h"
#include "base/half.h"

/* It leaves out `right` and `bottom`, and may be empty. */
typedef struct tdi_rect {
    int32_t left;
    int32_t top;
    int32_t right;
    int32_t bottom;
} tdi_rect;

TDI_INLINE bool tdi_rect_holds(tdi_rect rect, int32_t x, int32_t y)
{
    return x >= rect.left && x < rect.right && y >= rect.top && y < rect.bottom;
}

TDI_INLINE bool tdi_rect_is_empty(tdi_rect rect)
{
    return rect.left >= rect.right || rect.top >= rect.bottom;
}

TDI_INLINE tdi_rect tdi_rect_within(tdi_rect rect, tdi_rect limits)
{
    const tdi_rect common = {tdi_max(rect.left, limits.left), tdi_max(rect.top, limits.top),
                             tdi_min(rect.right, limits.right),
                             tdi_min(rect.bottom, limits.bottom)};
    return common;
}

typedef enum tdi_mark_kind {
    TDI_MARK_SET,   /* replaces channels by `values` */
    TDI_MARK_NOISE, /* replaces them by whole numbers from 0 to 255 */
    TDI_MARK_BLEND, /* lays `color` over bytes */
    TDI_MARK_BLUR,  /* replaces bytes by a coarse, blurred grid of what no mark had yet changed */
} tdi_mark_kind;

/* It covers the pixels of `bounds` that are not in `hole`. */
typedef struct tdi_mark {
    tdi_rect bounds; /* not empty, and inside the image */
    tdi_rect hole;
    int32_t kind;
    uint32_t channel_mask; /* of those that are replaced */
    int64_t image;
    int64_t order; /* among the call's marks */
    union {
        uint64_t values[4]; /* the bits of an element for each channel */
        uint32_t seed;
        uint8_t color[4]; /* the last is its opacity */
        int32_t radius;   /* in cells of the grid */
    } as;
} tdi_mark;

/* An image that has marks. */
typedef struct tdi_canvas {
    tdi_view view;
    tdi_rect bounds; /* of them all */
    int32_t first_mark;
    int32_t mark_count;
    int64_t first_tile; /* tiles cover `bounds` row by row */
} tdi_canvas;

enum {
    TDI_GRID_SIDE = 32,
    TDI_GRID_CELLS = TDI_GRID_SIDE * TDI_GRID_SIDE,
    TDI_MARK_TILE_WIDTH = 32, /* on a GPU */
    TDI_MARK_TILE_ROWS = 16,
};

typedef struct tdi_drawing {
    const tdi_canvas *canvases;
    const tdi_mark *marks; /* by image, and then in order */
    uint32_t *grids;       /* if the marks are blurs, one for each; a cell holds a pixel's bytes */
    int64_t tile_count;
    int32_t canvas_count;
    int32_t mark_count;
    int32_t channels;
    int32_t item_size;
    bool is_float;
    bool is_signed;
} tdi_drawing;

/* The canvas that has a tile or, by `of_mark`, a mark. */
TDI_INLINE const tdi_canvas *tdi_find_canvas(const tdi_drawing *drawing, int64_t index,
                                             bool of_mark)
{
    int32_t low = 0;
    int32_t high = drawing->canvas_count - 1;
    while (low < high) {
        const int32_t middle = high - (high - low) / 2;
        const tdi_canvas *canvas = &drawing->canvases[middle];
        if ((of_mark ? canvas->first_mark : canvas->first_tile) <= index) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return &drawing->canvases[low];
}

TDI_INLINE uint32_t tdi_scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

/* A byte for each channel. */
TDI_INLINE uint32_t tdi_noise_at(uint32_t seed, int32_t x, int32_t y)
{
    return tdi_scramble(tdi_scramble(seed + (uint32_t)y) + (uint32_t)x * 0x9E3779B9U);
}

/* The bits of the element that holds channel `c` of some noise. */
TDI_INLINE uint64_t tdi_noise_element(const tdi_drawing *drawing, uint32_t noise, int c)
{
    const uint32_t level = noise >> 8 * c & 255;
    if (!drawing->is_float) {
        return drawing->is_signed && drawing->item_size == 1 ? level / 2 : level;
    }
    const float single = (float)level;
    const double wide = level;
    uint32_t single_bits;
    uint64_t wide_bits;
    memcpy(&single_bits, &single, sizeof single);
    memcpy(&wide_bits, &wide, sizeof wide);
    if (drawing->item_size == 2) {
        return tdi_float_to_half(single);
    }
    return drawing->item_size == 4 ? single_bits : wide_bits;
}

TDI_INLINE uint32_t tdi_blend_byte(uint32_t under, uint32_t color, uint32_t opacity)
{
    return (color * opacity + under * (255 - opacity) + 127) / 255;
}

/* Porter and Duff's "over", on a pixel whose fourth channel is an alpha. On an opaque pixel it
 * equals tdi_blend_byte. The opacity is not 0. */
TDI_INLINE void tdi_blend_over_alpha(uint32_t pixel[4], const uint8_t color[4])
{
    const uint32_t over = color[3] * 255U;
    const uint32_t under = pixel[3] * (255U - color[3]);
    const uint32_t total = over + under;
    for (int c = 0; c < 3; c++) {
        pixel[c] = (color[c] * over + pixel[c] * under + total / 2) / total;
    }
    pixel[3] = (total + 127) / 255;
}

/* The pixel that a cell of the grid samples, of those from `first` to `last`, both included. */
TDI_INLINE int32_t tdi_grid_sample(int32_t cell, int32_t first, int32_t last)
{
    return first + (cell * (last - first) + TDI_GRID_SIDE / 2) / TDI_GRID_SIDE;
}

/* The cell that a pixel shows, of those from `first` up to `last`. */
TDI_INLINE int32_t tdi_grid_cell(int32_t pixel, int32_t first, int32_t last)
{
    return (int32_t)((uint32_t)(pixel - first) * TDI_GRID_SIDE / (uint32_t)(last - first));
}

/* The sums of all cells above and to the left of each corner of the grid. */
typedef uint32_t tdi_grid_sums[TDI_GRID_SIDE + 1][TDI_GRID_SIDE + 1][3];

/* A cell's mean over its window, as far as that is in the grid, and an opaque fourth byte. */
TDI_INLINE uint32_t tdi_grid_mean(tdi_grid_sums sums, int32_t x, int32_t y, int32_t radius)
{
    const int32_t left = tdi_max(x - radius, 0);
    const int32_t top = tdi_max(y - radius, 0);
    const int32_t right = tdi_min(x + radius + 1, TDI_GRID_SIDE);
    const int32_t bottom = tdi_min(y + radius + 1, TDI_GRID_SIDE);
    uint32_t cell = 0xFF000000U;
    for (int c = 0; c < 3; c++) {
        const uint32_t sum = sums[bottom][right][c] - sums[bottom][left][c] - sums[top][right][c] +
                             sums[top][left][c];
        cell |= sum / (uint32_t)((right - left) * (bottom - top)) << 8 * c;
    }
    return cell;
}

#endif
