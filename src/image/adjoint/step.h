/* An operator's step on a tape. */
#ifndef TDI_IMAGE_ADJOINT_STEP_H
#define TDI_IMAGE_ADJOINT_STEP_H

#include "image/adjoint/plan.h"
#include "tape/step.h"
#include "tape/watch.h"

typedef struct tdi_image_step {
    tdi_step step;
    const char *name;
    tdi_adjoint_plan plan;
    tdi_axes src_axes;
    tdi_axes dst_axes;
    td_array *dst_grad; /* of the pixels that the call writes */
    bool retains_grad;

    /* The rest may be NULL. */
    td_array *src_grad;
    td_array *operand_grad;
    tdi_view operand_grad_view;
    tdi_era *era;
    tdi_watch *src_values;
    tdi_watch *operand_bytes; /* all that it spans, so that a copy has the same strides */
    int64_t operand_start;    /* of its first element, in those */
} tdi_image_step;

/* An empty step, or NULL without memory. */
tdi_image_step *tdi_image_step_new(const char *name);

#endif
