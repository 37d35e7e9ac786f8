// Four neighbouring columns of bytes, under any border but WRAP.
#pragma once

#include "image/gpu/intrinsics.cuh"

// These borders keep four neighbours within four columns. So a lane at an edge loads a run as the
// others do, and a permutation puts it in order.
struct group {
    int first;
    uint32_t selector;

    INLINE void prepare(int x, int width, int border)
    {
        int columns[4];
        first = tdi_max(width - 4, 0);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            columns[i] = tdi_border_index(x + i, width, border);
            first = columns[i] < 0 ? first : tdi_min(first, columns[i]);
        }
        selector = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            selector |= (columns[i] < 0 ? 4 : columns[i] - first) << 4 * i;
        }
    }
};
