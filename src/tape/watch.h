/* Values that a backward step will read: left where they are until Treadle is about to overwrite
 * them, and then copied. */
#ifndef TDI_TAPE_WATCH_H
#define TDI_TAPE_WATCH_H

#include "tape/era.h"
#include "tape/tape.h"

typedef struct tdi_watch tdi_watch;

/* Watches the present values of an array that is not empty, for a step of `tape` that was queued on
 * `stream` in `era`. Steps that see the same values through the same view share a watch. */
td_status tdi_watch_begin(const tdi_tape *tape, td_stream *stream, tdi_era *era,
                          const td_array *array, tdi_watch **out);

/* NULL is allowed. */
void tdi_watch_release(tdi_watch *watch);

/* The array, or its copy, for a backward step on `stream` that tdi_era_require has allowed. It is
 * borrowed from the watch. A failure's message names the step as `name`. */
td_status tdi_watch_values(tdi_watch *watch, td_stream *stream, const char *name, td_array **out);

/* Ends the watches of a capture, as the last thing in it. Anything may happen between a replay and
 * the backward pass, so the graph copies their values, unless it holds that pass too. */
td_status tdi_watches_finish_era(const tdi_era *era);

#endif
