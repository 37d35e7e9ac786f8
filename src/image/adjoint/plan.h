/* The adjoint passes of a call. They keep nothing of it, and have as yet no arrays. */
#ifndef TDI_IMAGE_ADJOINT_PLAN_H
#define TDI_IMAGE_ADJOINT_PLAN_H

#include "image/adjoint/pixel/pass.h"
#include "image/plan/call.h"

typedef struct tdi_adjoint {
    tdi_adjoint_pass *pass;
    int64_t bytes;
    int64_t capacity;
    size_t operand_field; /* the offset in each job of the plan's `operand`, or 0 */
} tdi_adjoint;

/* What the gradient of a plan's operand would be. */
typedef enum tdi_operand_role {
    TDI_OPERAND_CONSTANT,
    TDI_OPERAND_AFFINE,
    TDI_OPERAND_PERSPECTIVE,
    TDI_OPERAND_MAP,
} tdi_operand_role;

/* Starts as {0}. */
typedef struct tdi_adjoint_plan {
    int count;
    tdi_adjoint adjoints[2 * TDI_MAX_STAGES]; /* in the order of the stages */
    const char *operand; /* the address of the one other array that they read, or NULL */
    tdi_operand_role role;
    bool needs_values; /* of the source, for the source's own gradient */
    bool keeps_dst;    /* some pixels of the destination stay as they were */
    bool is_float32;   /* the source is, and each stage's result */
} tdi_adjoint_plan;

/* Refuses a stage of a kind that has no adjoint. Free the plan even if it fails. */
td_status tdi_plan_adjoints(const tdi_call *call, tdi_adjoint_plan *plan);

td_status tdi_refuse_gradient(void);

void tdi_adjoint_plan_free(tdi_adjoint_plan *plan);

/* Queues a pass whose views are set. */
td_status tdi_run_adjoint(const tdi_adjoint *adjoint, td_stream *stream);

/* They move when a table is added. */
static inline tdi_adjoint_job *tdi_jobs_of(const tdi_adjoint *adjoint)
{
    return (tdi_adjoint_job *)(adjoint->pass + 1);
}

#endif
