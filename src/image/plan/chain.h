/* Running calls of which each reads the result of the one before. */
#ifndef TDI_IMAGE_PLAN_CHAIN_H
#define TDI_IMAGE_PLAN_CHAIN_H

#include "image/plan/account.h"

typedef struct tdi_chain {
    const tdi_call *const *calls; /* on one stream; only the first one's source has memory */
    int call_count;
    td_array *dst;
    bool dst_is_new;    /* it is given memory here, unless the chain fails */
    const char *reason; /* why the chain ends here: "is returned or kept" */
} tdi_chain;

/* Cuts the chain into passes and runs them. `account` may be NULL. */
td_status tdi_run_chain(const tdi_chain *chain, tdi_account *account);

/* Whether work on the stream is done by the GPU kernels, on whatever device. */
bool tdi_runs_gpu_kernels(const td_stream *stream);

#endif
