// What every kernel starts from: the types that variant.c defines for it, and its tile.
#pragma once

#include "image/gpu/points.cuh"

using src_pixel = SRC_PIXEL;
using inner_pixel = INNER_PIXEL;
using dst_pixel = DST_PIXEL;
using head_stages = HEAD_STAGES;
using tail_stages = TAIL_STAGES;

constexpr int channels = inner_pixel::channels;
constexpr bool is_bytes = is_same<inner_pixel::type, uint8_t>;

// The pixels of a row that each lane makes.
constexpr int lane_pixels = LANE_PIXELS;

// A narrow image would leave most of a warp's lanes idle, so they form teams. Each team makes the
// same tile of its own image or, if images have their own jobs, its own rows of one tile. Teams so
// agree on all sizes and go in step. Where there is too little to share out, they overlap and
// store the same pixels. Spare lanes follow the last team, beyond its tile.
struct lane_team {
    int count;
    int index;
    int lanes;
    int lane;

    static INLINE lane_team whole_warp()
    {
        return {1, 0, TDI_WARP, lane_index()};
    }

    static INLINE lane_team of(const tdi_gpu_launch &launch)
    {
        const int index = tdi_min(tdi_divide(lane_index(), launch.team_lanes), launch.teams - 1);
        const int lanes = launch.team_lanes.value;
        return HAS_TEAMS ? lane_team{launch.teams, index, lanes, lane_index() - index * lanes}
                         : whole_warp();
    }

    // Of a row.
    INLINE int pixels() const
    {
        return lanes * lane_pixels;
    }
};

// For a condition on which the lanes of a team agree.
INLINE bool in_all_teams(bool condition)
{
    return HAS_TEAMS ? __all_sync(all_lanes, condition) : condition;
}

struct tile {
    tdi_gpu_job work; // a copy, so that stores cannot make the compiler load it again
    uint32_t image;
    int column; // in tiles
    int y;      // the first row, in the destination
    int rows;   // at most 0 for a tile that only pads the launch
    lane_team team;

    INLINE int team_rows() const
    {
        return HAS_TEAMS && PER_IMAGE ? (rows + team.count - 1) / team.count : rows;
    }

    // Those of the tile above the team's.
    INLINE int skipped_rows() const
    {
        return HAS_TEAMS && PER_IMAGE ? tdi_min(team.index * team_rows(), rows - team_rows()) : 0;
    }
};

INLINE tile find_tile(const tdi_gpu_launch &launch, uint32_t index)
{
    tile found;
    found.team = lane_team::of(launch);
    const uint32_t bounded = min(index, launch.tile_count - 1);
    uint32_t within;
    if constexpr (PER_IMAGE) {
        found.image = launch.image_of_granule[bounded >> launch.granule_shift];
        found.work = launch.jobs[found.image];
        within = bounded - found.work.first_tile;
    } else {
        const uint32_t turn = tdi_divide(bounded, launch.tiles_per_image);
        found.image =
            HAS_TEAMS ? min(turn * launch.teams + found.team.index, launch.last_image) : turn;
        found.work = launch.shared_job;
        tdi_job &job = found.work.job;
        job.src.data = opaque(job.src.data + found.image * job.src.image_stride);
        job.dst.data = opaque(job.dst.data + found.image * job.dst.image_stride);
        within = bounded - turn * launch.tiles_per_image.value;
    }
    const uint32_t row = tdi_divide(within, found.work.tiles_across);
    found.column = within - row * found.work.tiles_across.value;
    found.y = row * launch.tile_rows;
    found.rows =
        index == bounded ? tdi_min(launch.tile_rows, found.work.job.dst.height - found.y) : 0;
    return found;
}

INLINE tile find_warp_tile(const tdi_gpu_launch &launch)
{
    return find_tile(launch, blockIdx.x * BLOCK_WARPS + warp_index());
}

// A view whose strides are constants where its layout fixes them.
template <class Pixel, int LAYOUT, bool MAY_MIRROR>
struct typed_view {
    tdi_view view;

    INLINE bool is_mirrored() const
    {
        return MAY_MIRROR && view.pixel_stride < 0;
    }

    INLINE char *row(int y) const
    {
        return opaque(view.data + y * view.row_stride);
    }

    INLINE char *address(char *row, int x, int c) const
    {
        constexpr int step = LAYOUT == TDI_PACKED ? Pixel::bytes : Pixel::item_bytes;
        const int64_t along = LAYOUT == TDI_STRIDED ? x * view.pixel_stride
                                                    : (int64_t)x * (is_mirrored() ? -step : step);
        return row + along + c * (LAYOUT == TDI_PACKED ? Pixel::item_bytes : view.channel_stride);
    }
};

#define IMAGE_KERNEL(name)                                                                         \
    extern "C" __global__ void __launch_bounds__(BLOCK_WARPS *TDI_WARP)                            \
        name(const __grid_constant__ tdi_gpu_launch launch)

// Calls visit(i, c) for each channel of each of a lane's pixels.
template <class Visit>
INLINE void for_each_value(Visit visit)
{
#pragma unroll
    for (int i = 0; i < lane_pixels; i++) {
#pragma unroll
        for (int c = 0; c < channels; c++) {
            visit(i, c);
        }
    }
}
