/* The text of td_explain_end: the kernels that ran, and the cuts between them. */
#ifndef TDI_IMAGE_PLAN_ACCOUNT_H
#define TDI_IMAGE_PLAN_ACCOUNT_H

#include "base/text.h"
#include "image/plan/segment.h"

/* Starts as {0}. */
typedef struct tdi_account {
    tdi_text text;
    int kernel_count;
    tdi_phrase cut; /* after the latest kernel; it is shown only if another follows */
} tdi_account;

/* Appends the segment's operators, as "resize -> flip", and returns the last. */
const char *tdi_segment_name(const tdi_segment *segment, tdi_text *text);

/* `reason` says what became of the result, if the segment is the last of its chain. */
void tdi_account_add(tdi_account *account, const tdi_segment *segment, const td_device *device,
                     const char *reason);

void tdi_account_add_opaque(tdi_account *account, const char *name, const td_device *device);

td_status tdi_account_finish(tdi_account *account, char **text);

#endif
