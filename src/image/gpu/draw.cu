// Painting marks. A warp takes a tile and goes through its image's marks in order, so each pixel
// has one writer. Little memory is touched, so one compilation serves every format.
#include "image/gpu/intrinsics.cuh"
#include "image/pixel/marks.h"

// A block of 32 x 32 threads makes the grid of one blur.
extern "C" __global__ void __launch_bounds__(TDI_GRID_CELLS)
    td_draw_grids(const __grid_constant__ tdi_drawing drawing)
{
    __shared__ tdi_grid_sums sums;
    const tdi_mark &mark = drawing.marks[blockIdx.x];
    const tdi_view &view = tdi_find_canvas(&drawing, blockIdx.x, true)->view;
    const int lane = lane_index();
    const int warp = warp_index();
    const uint8_t *pixel = (const uint8_t *)tdi_view_at(
        &view, 0, tdi_grid_sample(lane, mark.bounds.left, mark.bounds.right),
        tdi_grid_sample(warp, mark.bounds.top, mark.bounds.bottom));
    const auto running_sum = [&](uint32_t sum) {
        for (int distance = 1; distance < TDI_WARP; distance *= 2) {
            const uint32_t before = __shfl_up_sync(all_lanes, sum, distance);
            sum += lane >= distance ? before : 0;
        }
        return sum;
    };
    for (int c = 0; c < 3; c++) {
        sums[warp + 1][lane + 1][c] =
            running_sum(c < drawing.channels ? pixel[c * view.channel_stride] : 0);
        if (warp == 0) {
            sums[0][lane + 1][c] = sums[lane + 1][0][c] = 0;
        }
    }
    if (threadIdx.x < 3) {
        sums[0][0][threadIdx.x] = 0;
    }
    __syncthreads();
    for (int c = 0; c < 3; c++) {
        sums[lane + 1][warp + 1][c] = running_sum(sums[lane + 1][warp + 1][c]);
    }
    __syncthreads();
    drawing.grids[(int64_t)blockIdx.x * TDI_GRID_CELLS + threadIdx.x] =
        tdi_grid_mean(sums, lane, warp, mark.as.radius);
}

// One lane's column of a mark, from row `top` up to `bottom`.
struct stroke {
    const tdi_drawing &drawing;
    const tdi_view &view;
    const tdi_mark &mark;
    int x;
    int top;
    int bottom;

    INLINE bool covers(int y) const
    {
        return y < bottom && !tdi_rect_holds(mark.hole, x, y);
    }

    INLINE char *element(int y, int c) const
    {
        return tdi_view_at(&view, 0, x, y) + c * view.channel_stride;
    }

    INLINE void store(char *address, uint64_t bits) const
    {
        if (drawing.item_size == 1) {
            *(uint8_t *)address = bits;
        } else if (drawing.item_size == 2) {
            *(uint16_t *)address = bits;
        } else if (drawing.item_size == 4) {
            *(uint32_t *)address = bits;
        } else {
            *(uint64_t *)address = bits;
        }
    }

    INLINE void replace() const
    {
#pragma unroll 1
        for (int y = top; y < bottom; y++) {
            const bool is_noise = mark.kind == TDI_MARK_NOISE;
            const uint32_t noise = is_noise ? tdi_noise_at(mark.as.seed, x, y) : 0;
#pragma unroll
            for (int c = 0; c < 4; c++) {
                if (c < drawing.channels && (mark.channel_mask >> c & 1) != 0 && covers(y)) {
                    store(element(y, c),
                          is_noise ? tdi_noise_element(&drawing, noise, c) : mark.as.values[c]);
                }
            }
        }
    }

    // Several rows are loaded before any is stored, so that their waits overlap.
    INLINE void blend() const
    {
        constexpr int rows = 4;
        const uint8_t color[] = {mark.as.color[0], mark.as.color[1], mark.as.color[2],
                                 mark.as.color[3]};
#pragma unroll 1
        for (int y = top; y < bottom; y += rows) {
            uint32_t pixels[rows][4];
#pragma unroll
            for (int i = 0; i < 4 * rows; i++) {
                const bool exists = i % 4 < drawing.channels && covers(y + i / 4);
                pixels[i / 4][i % 4] = exists ? *(uint8_t *)element(y + i / 4, i % 4) : 255;
            }
#pragma unroll
            for (int row = 0; row < rows; row++) {
                if (pixels[row][3] != 255) {
                    tdi_blend_over_alpha(pixels[row], color);
                } else {
                    for (int c = 0; c < 3; c++) {
                        pixels[row][c] = tdi_blend_byte(pixels[row][c], color[c], color[3]);
                    }
                }
#pragma unroll
                for (int c = 0; c < 4; c++) {
                    if (c < drawing.channels && covers(y + row)) {
                        *element(y + row, c) = pixels[row][c];
                    }
                }
            }
        }
    }

    INLINE void show_grid(const uint32_t *grid) const
    {
        grid += tdi_grid_cell(x, mark.bounds.left, mark.bounds.right);
#pragma unroll 4
        for (int y = top; y < bottom; y++) {
            const uint32_t cell =
                __ldg(grid + tdi_grid_cell(y, mark.bounds.top, mark.bounds.bottom) * TDI_GRID_SIDE);
#pragma unroll
            for (int c = 0; c < 4; c++) {
                if (c < drawing.channels) {
                    *element(y, c) = cell >> 8 * c;
                }
            }
        }
    }
};

INLINE bool touches(const tdi_mark &mark, tdi_rect tile)
{
    const tdi_rect part = tdi_rect_within(mark.bounds, tile);
    return !tdi_rect_is_empty(part) &&
           !(tdi_rect_holds(mark.hole, part.left, part.top) &&
             tdi_rect_holds(mark.hole, part.right - 1, part.bottom - 1));
}

INLINE void paint_tile(const tdi_drawing &drawing, int64_t index)
{
    const tdi_canvas canvas = *tdi_find_canvas(&drawing, index, false);
    const uint32_t across = tdi_ceil_div(canvas.bounds.right - canvas.bounds.left, TDI_WARP);
    const uint32_t within = index - canvas.first_tile;
    const int left = canvas.bounds.left + within % across * TDI_MARK_TILE_WIDTH;
    const int top = canvas.bounds.top + within / across * TDI_MARK_TILE_ROWS;
    const tdi_rect tile = {left, top, left + TDI_MARK_TILE_WIDTH, top + TDI_MARK_TILE_ROWS};
    const int end = canvas.first_mark + canvas.mark_count;
    for (int first = canvas.first_mark; first < end; first += TDI_WARP) {
        const int own = first + lane_index();
        uint32_t found = __ballot_sync(all_lanes, own < end && touches(drawing.marks[own], tile));
        for (; found != 0; found &= found - 1) {
            const int64_t number = first + __ffs(found) - 1;
            const tdi_mark mark = drawing.marks[number];
            const tdi_rect part = tdi_rect_within(mark.bounds, tile);
            const stroke column = {drawing,  canvas.view, mark, left + lane_index(),
                                   part.top, part.bottom};
            if (!tdi_rect_holds(part, column.x, part.top)) {
                continue;
            }
            if (mark.kind == TDI_MARK_BLUR) {
                column.show_grid(drawing.grids + number * TDI_GRID_CELLS);
            } else if (mark.kind == TDI_MARK_BLEND) {
                column.blend();
            } else {
                column.replace();
            }
        }
    }
}

extern "C" __global__ void td_draw(const __grid_constant__ tdi_drawing drawing)
{
    const int64_t index = (int64_t)blockIdx.x * (blockDim.x / TDI_WARP) + warp_index();
    if (index < drawing.tile_count) {
        paint_tile(drawing, index);
    }
}
