/* A segment is the run of stages that becomes one pass. */
#ifndef TDI_IMAGE_PLAN_SEGMENT_H
#define TDI_IMAGE_PLAN_SEGMENT_H

#include "image/plan/call.h"

typedef struct tdi_segment {
    const tdi_stage *const *stages;
    int stage_count;
    bool is_positional;   /* it reads operands by the place of a pixel in its result */
    const tdi_stage *pad; /* its pad stage, if it has one */
    const char *cut;      /* why the next stage could not join; NULL in the last segment */
    tdi_pass pass;
    tdi_job *jobs;
    tdi_frame *frames; /* with a pad stage */
} tdi_segment;

/* Starts an empty segment, which copies pixels of `format`. */
void tdi_segment_start(tdi_segment *segment, const tdi_stage *const *stages, tdi_format format);

/* Adds the stage that follows the segment's own, or says why it cannot be added. */
const char *tdi_segment_extend(tdi_segment *segment);

/* Fills in job number `image` of every segment. Working backwards from `dst`, each segment makes
 * only the pixels that the next one reads. The views between segments have sizes, but as yet no
 * memory: see tdi_job_attach. */
void tdi_plan_image(tdi_segment *segments, int count, int64_t image, tdi_view src, tdi_view dst);

/* The bytes that the result of job `index` takes as an intermediate, for one image. */
int64_t tdi_intermediate_bytes(const tdi_segment *writer, int64_t index);

/* Gives memory to the intermediate between job `index` of a segment and that of the next. */
void tdi_job_attach(const tdi_segment *writer, int64_t index, char *memory, int64_t image_stride);

#endif
