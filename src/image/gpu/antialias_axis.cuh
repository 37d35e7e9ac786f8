// One axis of a tile of Pillow's resampling: the weights of its target pixels, in shared memory,
// and their sums. Groups (see antialias.h) are numbered from the start of the tile's source.
#pragma once

#include "image/gpu/antialias.h"
#include "image/gpu/antialias_sums.cuh"

constexpr int block_threads = BLOCK_WARPS * TDI_WARP;
constexpr int group_pixels = is_bytes ? 4 : 1;
constexpr int staged_groups = TDI_ANTIALIAS_STAGED_GROUPS(channels);

// For each channel, a line of groups for each lane. An odd length gives the lanes their own banks.
using staged_lines = uint32_t[channels][TDI_WARP][staged_groups + 1];

struct axis_table {
    static constexpr int capacity = TDI_ANTIALIAS_TABLE_GROUPS(is_bytes);
    weights_type weights[capacity];
    tdi_footprint footprints[TDI_WARP];
    double totals[TDI_WARP];
    int2 groups[TDI_WARP]; // the first of each footprint, and the one after its last
};

struct tile_axis {
    axis_table &table;
    int filter;
    int count;     // of target pixels
    int start;     // of group 0, in the source's view
    int origin;    // of that view, in the whole source
    int slot;      // the table's groups for each target pixel
    bool is_whole; // else there is one target pixel, and the table moves along its footprint

    // Warp number `warp` finds the footprints. The table is ready after a barrier and `fill`.
    INLINE tile_axis(axis_table &table, const tdi_axis &axis, int filter, int first, int count,
                     int warp)
        : table(table), filter(filter), count(count), origin(axis.origin)
    {
        start = (tdi_footprint_of(&axis, filter, first).first - origin) & -group_pixels;
        const int most = tdi_antialias_most_groups(&axis, filter, is_bytes);
        is_whole = most <= axis_table::capacity;
        slot = is_whole ? most : staged_groups;
        if (warp_index() == warp) {
            const int lane = lane_index();
            const tdi_footprint own = tdi_footprint_of(&axis, filter, first + min(lane, count - 1));
            const uint32_t offset = own.first - origin - start;
            table.footprints[lane] = own;
            table.totals[lane] = tdi_footprint_total(&own, filter);
            table.groups[lane] =
                make_int2(offset / group_pixels,
                          lane < count ? (offset + own.count - 1) / group_pixels + 1 : 0);
        }
    }

    INLINE int group_count() const
    {
        return table.groups[count - 1].y;
    }

    // The weights of each footprint, from its start or from group `from`, whichever is later.
    INLINE void fill(int from) const
    {
#pragma unroll 1
        for (int entry = threadIdx.x; entry < count * slot; entry += block_threads) {
            const int target = (uint32_t)entry / slot;
            const tdi_footprint &footprint = table.footprints[target];
            const int group = max(table.groups[target].x, from) + entry - target * slot;
            double weights[group_pixels];
#pragma unroll
            for (int i = 0; i < group_pixels; i++) {
                const int tap = origin + start + group * group_pixels + i - footprint.first;
                weights[i] = 0;
                if ((uint32_t)tap < (uint32_t)footprint.count) {
                    weights[i] = weight_of(&footprint, filter, tap, table.totals[target]);
                }
            }
            table.weights[entry].set(weights);
        }
    }

    // Adds a target pixel's share of a line of the first channel, which has groups `from` up to
    // `to`.
    INLINE void add(const uint32_t *line, int from, int to, int target, pixel_sums &sums) const
    {
        const int2 groups = table.groups[target];
        const int first = max(groups.x, from);
        const int length = min(groups.y, to) - first;
        if (length <= 0) {
            return;
        }
        const weights_type *weights =
            table.weights + target * slot + (is_whole ? first - groups.x : 0);
        line += first - from;
        weights_type::partial partials[channels];
#pragma unroll
        for (int c = 0; c < channels; c++) {
            partials[c] = {sums[c]};
        }
#pragma unroll 2
        for (int k = 0; k < length; k++) {
            const weights_type loaded = weights[k];
#pragma unroll
            for (int c = 0; c < channels; c++) {
                partials[c].add(loaded, line[k + c * TDI_WARP * (staged_groups + 1)]);
            }
        }
#pragma unroll
        for (int c = 0; c < channels; c++) {
            sums[c] = partials[c].joined();
        }
    }
};
