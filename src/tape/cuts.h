/* Noticing chains of gradients that pass through an array without one. */
#ifndef TDI_TAPE_CUTS_H
#define TDI_TAPE_CUTS_H

#include "tape/ranges.h"

/* Starts as {0}. */
typedef struct tdi_cuts {
    tdi_ranges lost;
    char **warnings;
    int warning_count;
    int reported_count;
} tdi_cuts;

typedef struct tdi_argument_name {
    const char *operation;
    const char *argument;
} tdi_argument_name;

/* `array` has no gradient, but was given values that depend on one that has. */
td_status tdi_cuts_lose(tdi_cuts *cuts, const td_array *array, tdi_argument_name name);

/* Whether `array` may hold such values. */
bool tdi_cuts_is_lost(const tdi_cuts *cuts, const td_array *array);

/* The values of `array` reach a gradient. If they have lost theirs, that makes a warning. */
td_status tdi_cuts_want(tdi_cuts *cuts, const td_array *array, tdi_argument_name name);

/* All of `array` has been overwritten by values that lost nothing. */
void tdi_cuts_heal(tdi_cuts *cuts, const td_array *array);

const char *tdi_cuts_next_warning(tdi_cuts *cuts);

void tdi_cuts_clear(tdi_cuts *cuts);

#endif
