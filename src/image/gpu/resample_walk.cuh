// What the resampling methods share. A warp walks down a tile of at most 32 rows. Lanes take turns
// along a row, which keeps each load within a cache line or two. Each lane finds the taps of its
// own columns, and of one row for the whole warp.
#pragma once

#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

// How far the prefetches run ahead of the loads, in source rows.
constexpr int rows_ahead = 2;

struct walk {
    const tdi_resample_args &args; // whose axes are also those of an antialias stage
    const source src;
    const sink dst;
    const int x; // in the destination
    const int y;
    const int count;
    const int tile_rows;
    const int skipped_rows;
    const int rows;     // of the team
    const int target_x; // the same corner in the whole resized image
    const int target_y;
    const int prefetched_column;
    const int last_prefetched_row;

    INLINE walk(const tdi_gpu_launch &launch, const tile &tile)
        : args(tile.work.job.heavy.resample), src(launch, tile), dst(launch, tile),
          x(tile.column * tile.team.pixels()), y(tile.y + tile.skipped_rows()),
          count(tdi_min(dst.view.width - x, tile.team.pixels())), tile_rows(tile.rows),
          skipped_rows(tile.skipped_rows()), rows(tile.team_rows()), target_x(tile.work.job.x + x),
          target_y(tile.work.job.y + y),
          prefetched_column(source_column(
              (target_x + count * (tile.team.lane % half_team()) / (half_team() - 1)) *
              (float)args.x.scale)),
          last_prefetched_row(prefetches() ? (int)((target_y + rows) * (float)args.y.scale) + 1
                                           : -2)
    {
        prefetch_pair((int)(target_y * (float)args.y.scale));
    }

    INLINE int half_team() const
    {
        return dst.team.lanes / 2;
    }

    // It pays where rows are read about once each, with none skipped.
    INLINE bool prefetches() const
    {
        return args.y.scale >= 1 && (args.y.scale <= 2 || METHOD == TDI_RESAMPLE_AREA);
    }

    // Wider types have enough loads in flight without it.
    INLINE void prefetch_pair(int first) const
    {
        if (src_pixel::item_bytes == 1 && first <= last_prefetched_row) {
            prefetch(src.address(source_row(first + (dst.team.lane >= half_team())),
                                 prefetched_column, 0));
        }
    }

    // In the whole resized image. Lanes beyond the tile repeat its last column and row.
    INLINE int lane_column(int i) const
    {
        return target_x + tdi_min(dst.spread_number(i), count - 1);
    }

    INLINE int lane_row() const
    {
        return target_y - skipped_rows + tdi_min(lane_index(), tile_rows - 1);
    }

    // A value that the lane for the team's `row` computed.
    template <class T>
    INLINE T of_row(T value, int row) const
    {
        return __shfl_sync(all_lanes, value, skipped_rows + row);
    }

    // From an index in the whole source to the nearest in its view.
    INLINE int source_column(int index) const
    {
        return tdi_clamp(index - args.x.origin, 0, src.view.width - 1);
    }

    INLINE source::row_type source_row(int index) const
    {
        return src.row(tdi_clamp(index - args.y.origin, 0, src.view.height - 1));
    }

    INLINE void store(int row, const inner_pixel (&pixels)[lane_pixels]) const
    {
        dst_pixel results[lane_pixels];
        dst.finish(pixels, results);
        dst.store_spread(x, y + row, count, results);
    }
};
