/* A pass is what the planner hands to a device: one kernel launch, or one sweep over CPU strips.
 *
 *     src view -> head points -> at most one heavy stage -> tail points -> dst view
 *
 * Each stage rounds to its own output type, so a pass gives the same bits as its stages run one by
 * one. Pixels of zeros beyond a constant border do not go through the head. */
#ifndef TDI_IMAGE_PASS_H
#define TDI_IMAGE_PASS_H

#include "image/pixel/frame.h"
#include "image/pixel/job.h"
#include "image/pixel/point.h"
#include "treadle/image.h"

typedef struct tdi_format {
    td_dtype dtype;
    int32_t channels;
} tdi_format;

typedef enum tdi_point_kind {
    TDI_POINT_SHUFFLE,
    TDI_POINT_FUNCTION,
    TDI_POINT_GREY,
    TDI_POINT_CONVERT,
    TDI_POINT_NORMALIZE,
    TDI_POINT_COLOR,
    TDI_POINT_GAMMA,
    TDI_POINT_TWIST,
    TDI_POINT_REORDER,
    TDI_POINT_THRESHOLD,
    TDI_POINT_COMPOSITE,
} tdi_point_kind;

/* pixel/point.h gives each kind's arithmetic and the meaning of its variant. */
typedef struct tdi_point {
    tdi_point_kind kind;
    uint32_t variant; /* GPU kernels are specialised on it */
    tdi_format from;
    tdi_format to;
    const tdi_point_args *args; /* NULL for a kind that has none */
    bool is_per_image; /* `args` has an entry for each image, and the pass a job for each */
} tdi_point;

static inline const tdi_point_args *tdi_point_args_of(const tdi_point *point, int64_t image)
{
    return point->is_per_image ? &point->args[image] : point->args;
}

/* Whether the stage reads operands at the pixel's place in `dst`. Its pass has no heavy stage. */
static inline bool tdi_point_is_positional(const tdi_point *point)
{
    return point->kind == TDI_POINT_COMPOSITE ||
           (point->kind == TDI_POINT_FUNCTION && point->variant % 2 == 1) ||
           (point->kind == TDI_POINT_NORMALIZE && point->variant == TDI_NORMALIZE_POSITIONAL);
}

/* A heavy stage reads several pixels for each that it writes, and keeps their format. */
typedef enum tdi_heavy_kind {
    TDI_HEAVY_NONE,
    TDI_HEAVY_RESAMPLE,
    TDI_HEAVY_ANTIALIAS,
    TDI_HEAVY_ENCODE, /* to 4:2:0, which is one channel; it makes all of that, and has no tail */
    TDI_HEAVY_SEPARABLE,
    TDI_HEAVY_MEAN,
    TDI_HEAVY_STENCIL,
    TDI_HEAVY_BELL_THRESHOLD,
    TDI_HEAVY_BILATERAL,
    TDI_HEAVY_SAMPLE,
    TDI_HEAVY_ERODE,
    TDI_HEAVY_DILATE,
    TDI_HEAVY_MEDIAN,
} tdi_heavy_kind;

typedef struct tdi_pass {
    tdi_format src;
    tdi_format inner; /* after the head, and so on both sides of the heavy stage */
    tdi_format dst;
    tdi_heavy_kind heavy;
    td_interp interp; /* what a resampling pass was asked for; each job has its own method */
    int head_count;   /* the first points; none without a heavy stage */
    int point_count;
    tdi_point points[TDI_MAX_POINTS];
    int64_t image_count; /* at least 1 */
    /* One job for each image, with image strides of zero, or one for all. No view is empty. A
     * destination overlaps no source, except its own, exactly, in a pass with no heavy stage. */
    int64_t job_count;
    const tdi_job *jobs;

    /* Only a pass with no heavy stage or a resampling one may have the rest. */
    tdi_coding src_coding;   /* of a subsampled source; `src` is what that is decoded to */
    const tdi_frame *frames; /* one for each job, or NULL if nothing is padded */
    /* Any border but the constant one needs a plain source and no heavy stage. */
    tdi_fill fill;
    int unpadded_count; /* the points before the padding, which a constant pixel skips */
} tdi_pass;

static inline bool tdi_decodes(const tdi_pass *pass)
{
    return pass->src_coding.packing != TDI_NOT_SUBSAMPLED;
}

static inline bool tdi_job_is_hidden(const tdi_pass *pass, int64_t index)
{
    return pass->frames != NULL && tdi_frame_hides_job(&pass->frames[index]);
}

static inline int tdi_format_bytes(tdi_format format)
{
    return td_dtype_size(format.dtype) * format.channels;
}

/* Runs the pass on the thread pool. It fails only before writing anything. */
td_status tdi_cpu_run(const tdi_pass *pass);

/* Adds a copy of the pass to the graph that a CPU stream is capturing. */
td_status tdi_cpu_record(const tdi_pass *pass, td_stream *stream);

/* Queues the pass as one CUDA kernel. */
td_status tdi_gpu_run(const tdi_pass *pass, td_stream *stream);

#endif
