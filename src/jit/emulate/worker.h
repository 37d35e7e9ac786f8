/* Runs blocks, one at a time, on the calling system thread. */
#ifndef TDI_JIT_EMULATE_WORKER_H
#define TDI_JIT_EMULATE_WORKER_H

#include "jit/emulate/emulate.h"

/* Runs the blocks from `begin` to before `end`, counted through the grid with x fastest. A thread
 * that spins gives up once `launch_status` is an error, since what it waits for may never come. */
td_status tdi_run_blocks(const tdi_emulated_kernel *kernel, const tdi_launch_shape *shape,
                         void **arguments, uint64_t begin, uint64_t end,
                         const _Atomic td_status *launch_status);

#endif
