/* What an image kernel is specialised on, and how its work is cut into tiles. */
#ifndef TDI_IMAGE_GPU_VARIANT_H
#define TDI_IMAGE_GPU_VARIANT_H

#include "image/gpu/launch.h"
#include "image/pass.h"
#include "jit/builtin.h"

typedef struct tdi_side {
    int32_t layout;  /* TDI_PACKED, TDI_PLANAR or TDI_STRIDED */
    int32_t mirrors; /* whether pixel strides may be negative, in the first two */
} tdi_side;

typedef struct tdi_point_variant {
    tdi_point_kind kind;
    uint32_t variant;
    tdi_format to;
    int32_t is_per_image;
} tdi_point_variant;

/* It holds no image size, so few sizes compile. Every field has 32 bits, as its bytes are a cache
 * key. */
typedef struct tdi_variant {
    tdi_format format; /* of the source */
    tdi_side src;
    tdi_side dst;
    int32_t per_image;
    tdi_coding src_coding;
    tdi_coding dst_coding;
    int32_t has_frames;
    int32_t frames_are_constant;
    int32_t unpadded_count;
    int32_t lane_pixels;
    int32_t has_teams;
    int32_t block_warps;
    int32_t stretches; /* of the point kernel */
    int32_t method;    /* of the resampling kernel, or of a filter */
    int32_t mapping;   /* of the sample kernel, whose method is its number of taps */
    int32_t radius;    /* of a filter that is unrolled */
    int32_t is_staged; /* of the bilateral kernel */
    int32_t window[2]; /* the width and height, in the kernel for small ranks */

    int32_t head_count;
    int32_t point_count;
    tdi_point_variant points[TDI_MAX_POINTS];
} tdi_variant;

typedef struct tdi_schedule {
    const tdi_builtin *kernel;
    tdi_variant variant;
    int32_t tile_width;
    int32_t tile_rows;
    int32_t teams;       /* in a warp */
    int32_t block_tiles; /* one for each warp, or one */
    int32_t block_warps; /* at most the variant's */
    uint32_t shared_bytes;
    /* Or NULL. It puts all the weights into the job itself, and no table is then uploaded. */
    void (*pack_weights)(tdi_gpu_job *work, int32_t radius);
} tdi_schedule;

/* The parts of a variant that do not depend on the kernel. */
tdi_variant tdi_variant_of(const tdi_pass *pass);

/* The bytes of the variant that count. */
static inline size_t tdi_variant_size(const tdi_variant *variant)
{
    return offsetof(tdi_variant, points) + (size_t)variant->point_count * sizeof *variant->points;
}

/* A tdi_builtin's `specialise`. */
void tdi_specialise_image_kernel(tdi_text *source, const void *variant);

void tdi_schedule_rank(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors);
void tdi_schedule_antialias(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors);

/* Chooses the kernel and the tiles for a pass on a device with that many multiprocessors. */
tdi_schedule tdi_schedule_pass(const tdi_pass *pass, int multiprocessors);

#endif
