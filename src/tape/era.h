/* Telling one graph capture from another.
 *
 * A step recorded in a capture runs at each replay, so what it leaves for the backward pass is that
 * of the latest replay. Outside every capture the era is NULL. */
#ifndef TDI_TAPE_ERA_H
#define TDI_TAPE_ERA_H

#include "treadle/device.h"

typedef struct tdi_era tdi_era;

/* The era of this thread's work on the stream, as a reference to release. */
td_status tdi_era_enter(td_stream *stream, tdi_era **out);

/* The same, borrowed, but NULL also if nothing has entered it. */
tdi_era *tdi_era_current(td_device *device);

/* These two allow NULL. */
tdi_era *tdi_era_retain(tdi_era *era);
void tdi_era_release(tdi_era *era);

/* Refuses a backward step on `stream` unless what `name` left in `era` is sure to be there, and to
 * belong to the forward pass that the user means. */
td_status tdi_era_require(tdi_era *era, td_stream *stream, const char *name);

#endif
