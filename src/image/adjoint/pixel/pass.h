/* An adjoint pass takes the gradient by a stage's result, and adds to the gradient by its input.
 * Everything that it reads and writes is float32, but for a matrix. */
#ifndef TDI_IMAGE_ADJOINT_PIXEL_PASS_H
#define TDI_IMAGE_ADJOINT_PIXEL_PASS_H

#include "image/pixel/job.h"
#include "image/pixel/point.h"

typedef enum tdi_adjoint_kind {
    TDI_ADJOINT_GATHER, /* visits the stage's input; the others visit its result */
    TDI_ADJOINT_POINT,
    TDI_ADJOINT_STENCIL,
    TDI_ADJOINT_SAMPLE,
} tdi_adjoint_kind;

typedef struct tdi_tap {
    int32_t index;
    float weight;
} tdi_tap;

/* Input index i feeds the results in taps[starts[i]] up to taps[starts[i + 1]]. */
typedef struct tdi_transposed_axis {
    int64_t starts; /* both are tables of the pass */
    int64_t taps;
} tdi_transposed_axis;

typedef enum tdi_slope_rule {
    TDI_SLOPE_CONSTANT,
    TDI_SLOPE_NORMALIZE,
    TDI_SLOPE_GAMMA,
    TDI_SLOPE_THRESHOLD,
    TDI_SLOPE_TO_HSV,
    TDI_SLOPE_FROM_HSV,
} tdi_slope_rule;

/* The slope of each result channel by each input channel. */
typedef struct tdi_slopes {
    float of[TDI_MAX_CHANNELS][TDI_MAX_CHANNELS];
} tdi_slopes;

typedef struct tdi_point_adjoint {
    int32_t rule;
    uint32_t variant;
    tdi_slopes constants;
    tdi_point_args args;
} tdi_point_adjoint;

typedef struct tdi_stencil_adjoint {
    tdi_stencil_args args;
    int64_t table; /* stands for args.table; 0 if that is NULL */
} tdi_stencil_adjoint;

typedef struct tdi_adjoint_job {
    tdi_view target; /* the gradient by the input; its data is NULL if that is not wanted */
    int32_t width;   /* of the result */
    int32_t height;
    union {
        tdi_transposed_axis axes[2];
        tdi_point_adjoint point;
        tdi_stencil_adjoint stencil;
        tdi_sample_args sample;
    } args;
} tdi_adjoint_job;

/* The start of one block of memory that may be copied anywhere: the jobs follow it, and then the
 * tables, which are named by their offsets in the block. */
typedef struct tdi_adjoint_pass {
    int32_t kind;
    int32_t input_channels;
    int32_t result_channels;
    int32_t has_own_targets; /* no two elements of the targets share an address */
    int64_t image_count;
    int64_t job_count;     /* one for each image, or one for all */
    tdi_view flow;         /* the gradient by the result */
    tdi_view values;       /* the stage's input, if the adjoint depends on it */
    tdi_view operand_grad; /* of a sample stage's matrices, map or backdrop; data may be NULL */
} tdi_adjoint_pass;

TDI_INLINE const tdi_adjoint_job *tdi_adjoint_job_of(const tdi_adjoint_pass *pass, int64_t image)
{
    return (const tdi_adjoint_job *)(pass + 1) + (pass->job_count == 1 ? 0 : image);
}

TDI_INLINE const void *tdi_adjoint_table(const tdi_adjoint_pass *pass, int64_t offset)
{
    return (const char *)pass + offset;
}

typedef struct tdi_place {
    int64_t image;
    int32_t x;
    int32_t y;
} tdi_place;

/* Channels that the image lacks are 0. */
typedef struct tdi_channels {
    float v[TDI_MAX_CHANNELS];
} tdi_channels;

TDI_INLINE tdi_channels tdi_load_channels(const tdi_view *view, tdi_place place, int32_t count)
{
    const char *at = tdi_view_at(view, place.image, place.x, place.y);
    tdi_channels pixel;
    for (int c = 0; c < TDI_MAX_CHANNELS; c++) {
        pixel.v[c] = c < count ? *(const float *)(at + c * view->channel_stride) : 0.0F;
    }
    return pixel;
}

/* On the CPU, threads never share an element. */
#ifdef __CUDACC__
#define TDI_ADD_TO(address, term) atomicAdd(address, term)
#else
#define TDI_ADD_TO(address, term) (*(address) += (term))
#endif

TDI_INLINE void tdi_add_channels(const tdi_view *view, tdi_place place, int32_t count, float weight,
                                 tdi_channels pixel)
{
    char *at = tdi_view_at(view, place.image, place.x, place.y);
    for (int c = 0; c < TDI_MAX_CHANNELS; c++) {
        if (c < count && weight != 0) {
            TDI_ADD_TO((float *)(at + c * view->channel_stride), weight * pixel.v[c]);
        }
    }
}

#endif
