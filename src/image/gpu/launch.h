/* What the host passes to every image kernel. An image is cut into tiles, numbered along its rows
 * and then through the batch, and each tile is the work of one warp or one block. */
#ifndef TDI_IMAGE_GPU_LAUNCH_H
#define TDI_IMAGE_GPU_LAUNCH_H

#include "image/pixel/frame.h"
#include "image/pixel/job.h"
#include "image/pixel/point.h"

enum {
    TDI_WARP = 32,
    TDI_MAX_TEAMS = 8,
    TDI_SAMPLE_BOX_BYTES = 28 << 10,
    TDI_MAX_BYTE_RADIUS = 12, /* of the separable kernel for bytes */
    TDI_MAX_BYTE_FILTER_ROWS = 64,
    TDI_BYTE_TAP_WORDS = (2 * TDI_MAX_BYTE_RADIUS + 4) / 4,
    TDI_SEPARABLE_WARP_ROWS = 4,
    TDI_STENCIL_WARP_ROWS = 4,
    TDI_SMALL_TABLE = 9,
    TDI_BELL_LANE_ROWS = 4,
    TDI_BILATERAL_WARP_ROWS = 4,
};

/* The METHOD of a kernel for pixel/rank.h. */
enum {
    TDI_RANK_LEAST,
    TDI_RANK_GREATEST,
    TDI_RANK_MEDIAN
};

enum {
    TDI_MAX_RANK_ROWS = 64
};

/* As many as fit shared memory, in the kernel for large erosions and dilations. */
#define TDI_EXTREME_TILE_ROWS(item_bytes, channels) ((item_bytes) * (channels) <= 8 ? 16 : 8)

/* How all the views on one side of a pass lie in memory. Kernels are specialised on it. */
enum {
    TDI_PACKED,
    TDI_PLANAR,
    TDI_STRIDED
};

/* What a filter's kernel is specialised on as its METHOD. */
enum {
    TDI_FILTER_PLAIN,
    TDI_FILTER_AVERAGES,
    TDI_FILTER_THRESHOLDS,
    TDI_FILTER_IS_GUIDED,
    TDI_STENCIL_IN_LAUNCH
};

/* Division of numbers below 2^31, as a multiplication. */
typedef struct tdi_divisor {
    uint32_t value;
    uint32_t multiplier;
    uint32_t shift;
} tdi_divisor;

TDI_INLINE uint32_t tdi_divide(uint32_t number, tdi_divisor divisor)
{
    return (uint32_t)((uint64_t)number * divisor.multiplier >> divisor.shift);
}

typedef struct tdi_gpu_job {
    tdi_job job;
    uint32_t first_tile;
    tdi_divisor tiles_across;
    union {
        /* For the separable kernel for bytes: 256ths, or a mean's ones, padded to its radius. */
        uint32_t byte_taps[2][TDI_BYTE_TAP_WORDS];
        float small_table[TDI_SMALL_TABLE]; /* of a stencil, which so needs no upload */
    };
} tdi_gpu_job;

typedef struct tdi_gpu_launch {
    uint32_t tile_count;
    int32_t tile_rows;

    /* Where a warp is cut into teams. See tile.cuh. */
    int32_t teams;
    tdi_divisor team_lanes;
    uint32_t last_image;

    /* One job for all images. */
    tdi_divisor tiles_per_image;
    tdi_gpu_job shared_job;

    /* Or a job for each, whose first tile is a multiple of a granule of 2^granule_shift tiles. */
    const tdi_gpu_job *jobs;
    const uint32_t *image_of_granule;
    uint32_t granule_shift;

    /* A kernel declares only as many as it has, and the driver copies no more. */
#ifdef POINT_SLOTS
    tdi_point_args points[POINT_SLOTS];
#else
    tdi_point_args points[TDI_MAX_POINTS];
#endif
} tdi_gpu_launch;

/* The second parameter of a kernel whose pass is padded. */
typedef struct tdi_gpu_frames {
    uint32_t first_block; /* those before it make tiles */
    tdi_divisor blocks_per_image;
    const tdi_frame *each; /* beside a job for each image */
    tdi_frame shared;
    tdi_fill fill;
} tdi_gpu_frames;

#endif
