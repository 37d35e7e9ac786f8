// Neighbouring pixels of a row that may reach beyond the image.
#pragma once

#include "image/gpu/source.cuh"

// N pixels from column `x` of row `y`. Only a lane at an edge applies the border rule to each.
template <int N>
INLINE void read_window_run(const source &src, int border, int x, int y, inner_pixel (&pixels)[N])
{
    const int row = tdi_border_index(y, src.view.height, border);
    if ((x | row) >= 0 && x + N <= src.view.width) {
        run_request<N> request;
        request.load(src, src.row(row), x, N);
        request.take(src, pixels);
    } else {
#pragma unroll
        for (int i = 0; i < N; i++) {
            pixels[i] = src.read_or_zero(tdi_border_index(x + i, src.view.width, border), row);
        }
    }
}

INLINE void prefetch_window_run(const source &src, int x, int y)
{
    prefetch(src.address(src.row(tdi_clamp(y, 0, src.view.height - 1)),
                         tdi_clamp(x, 0, src.view.width - 1), 0));
}

// Replaces the means of the N source pixels from (x, y) by those pixels' results.
template <int N>
INLINE void threshold_run(const source &src, tdi_local_threshold threshold, int x, int y,
                          inner_pixel (&means)[N])
{
    if (x < 0 || x >= src.view.width) {
        return;
    }
    run_request<N> request;
    request.load(src, src.row(y), x, tdi_min(N, src.view.width - x));
    inner_pixel pixels[N];
    request.take(src, pixels);
#pragma unroll
    for (int i = 0; i < N; i++) {
        means[i].v[0] = tdi_threshold_locally(threshold, pixels[i].v[0], means[i].v[0]);
    }
}
