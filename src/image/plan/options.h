/* Checking an operator's arguments against its table. */
#ifndef TDI_IMAGE_PLAN_OPTIONS_H
#define TDI_IMAGE_PLAN_OPTIONS_H

#include "image/op.h"

typedef struct tdi_opts_header {
    TD_OPTS_HEADER;
} tdi_opts_header;

/* Refuses a dtype that the operator does not take, as that of the argument `name`. */
td_status tdi_check_dtype(const tdi_op *op, const char *name, td_dtype dtype);

/* Checks every struct of `options`. With a destination, the fields that describe it are skipped. */
td_status tdi_check_options(const tdi_op *op, const void *options, int64_t image_count,
                            bool has_dst);

/* Whether one of the images among checked options is a ragged batch. */
bool tdi_has_ragged_option(const tdi_op *op, const void *options);

#endif
