/* An operator call that has been checked and lowered to stages, but has not run. */
#ifndef TDI_IMAGE_PLAN_CALL_H
#define TDI_IMAGE_PLAN_CALL_H

#include "array/images.h"
#include "base/arena.h"
#include "image/op.h"

enum {
    TDI_MAX_STAGES = 6,
    TDI_MAX_OPERANDS = 4
};

typedef enum tdi_stage_kind {
    TDI_STAGE_COPY, /* changes no pixel; a new layout is only new strides */
    TDI_STAGE_INDEX,
    TDI_STAGE_POINT,
    TDI_STAGE_HEAVY,
    TDI_STAGE_PAD,    /* an index stage whose region, never flipped, overhangs in some image */
    TDI_STAGE_DECODE, /* from a subsampled picture to the format `point.to` */
} tdi_stage_kind;

/* The pixels from `start` on along one axis, perhaps in reverse. */
typedef struct tdi_range {
    int32_t start;
    int32_t length;
    bool is_flipped;
} tdi_range;

typedef struct tdi_region {
    tdi_range x;
    tdi_range y;
} tdi_region;

/* What a stage does to one image. */
typedef struct tdi_stage_args {
    tdi_region region; /* what an index stage takes from its input; of others, their whole result */
    tdi_heavy_args heavy;
} tdi_stage_args;

typedef struct tdi_stage {
    const char *name; /* of the operator */
    tdi_stage_kind kind;
    tdi_heavy_kind heavy;
    td_interp interp;
    tdi_point point;
    const tdi_fill *fill; /* of a pad stage */
    tdi_coding coding;    /* of a decode stage */
    int64_t args_count;   /* one for each image, or one for all */
    tdi_stage_args *args;
} tdi_stage;

/* It runs when the call is made, even if the stages that read its levels are deferred. */
typedef struct tdi_pending_reduction {
    int32_t method;
    td_array *levels; /* one of the operands; NULL if the call has no reduction */
    tdi_image_number numbers;
} tdi_pending_reduction;

typedef struct tdi_call {
    td_stream *stream;
    const td_array *src;
    tdi_axes src_axes;
    tdi_axes dst_axes;
    int stage_count; /* at least 1 */
    tdi_stage stages[TDI_MAX_STAGES];
    int operand_count;
    const td_array *operands[TDI_MAX_OPERANDS]; /* the other arrays that its stages read */
    td_array *temporaries[TDI_MAX_OPERANDS];    /* operands that tdi_apply made, and releases */
    tdi_pending_reduction reduction;
    tdi_arena arena;
} tdi_call;

/* Runs the call's reduction, if it has one. `dst` is the caller's destination, or NULL. */
td_status tdi_run_reduction(const tdi_call *call, const td_array *dst);

static inline const tdi_stage_args *tdi_stage_args_of(const tdi_stage *stage, int64_t image)
{
    return &stage->args[stage->args_count == 1 ? 0 : image];
}

#endif
