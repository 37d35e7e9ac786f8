/* Releasing things once the GPU work that uses them has finished, without waiting for it. */
#ifndef TDI_DEVICE_RETIRE_H
#define TDI_DEVICE_RETIRE_H

#include "treadle/device.h"

/* Calls release(owner) from a later call of this header's functions, after the work queued so far
 * on `stream`, a GPU's. None of them may be called while holding a lock. */
void tdi_retire_after(td_stream *stream, td_release_fn release, void *owner);

/* Releases the oldest things, up to the first that is still in use. Cheap enough for every call. */
void tdi_retire_oldest(void);

/* Releases everything that is no longer in use. */
void tdi_retire_all_finished(void);

#endif
