/* The compilations that are under way. If the process ended during one, NVRTC would be destroyed
 * while it ran, or the host's compiler and its folder would be left behind. */
#ifndef TDI_JIT_UNDERWAY_H
#define TDI_JIT_UNDERWAY_H

#include "base/status.h"

/* These enclose a compilation. The first fails once the process is ending. */
td_status tdi_compilation_begin(void);
void tdi_compilation_end(void);

/* Waits for those that have begun, and refuses any others. */
void tdi_compilations_finish(void);

#endif
