/* What the rule of a stage kind works with. It adds the passes that are the stage's adjoint. */
#ifndef TDI_IMAGE_ADJOINT_RULES_H
#define TDI_IMAGE_ADJOINT_RULES_H

#include "image/adjoint/plan.h"

typedef struct tdi_differentiation {
    tdi_adjoint_plan *plan;
    const tdi_call *call;
    const tdi_stage *stage;
    int32_t channels; /* of the stage's input */
} tdi_differentiation;

/* Adds a pass with a job for each of the stage's arguments, with the sizes filled in. */
td_status tdi_add_adjoint_pass(const tdi_differentiation *self, tdi_adjoint_kind kind,
                               tdi_adjoint **out);

/* Adds a table of zeros to the pass, and gives its offset. */
td_status tdi_add_table(tdi_adjoint *adjoint, int64_t bytes, int64_t *offset);

static inline void *tdi_table_at(const tdi_adjoint *adjoint, int64_t offset)
{
    return (char *)adjoint->pass + offset;
}

/* The pointer at offset `field` of each job, unless it is NULL, is that of an operand. */
td_status tdi_use_operand(const tdi_differentiation *self, tdi_adjoint *adjoint, size_t field);

/* The adjoint reads the stage's input, which is kept only if it is the call's source. */
td_status tdi_use_values(const tdi_differentiation *self);

/* Each refuses a stage that it does not know. */
td_status tdi_differentiate_point(const tdi_differentiation *self);
td_status tdi_differentiate_by_axes(const tdi_differentiation *self);

#endif
