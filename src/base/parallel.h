/* The thread pool. */
#ifndef TDI_BASE_PARALLEL_H
#define TDI_BASE_PARALLEL_H

#include <stdint.h>

/* `worker` is below the `workers` given to tdi_parallel_for, and no two running tasks share one. */
typedef void (*tdi_task_fn)(void *context, int64_t index, int worker);

/* Runs task(context, index, worker) for each index below `count`, on at most `workers` threads, of
 * which the caller is one. While the pool serves another call, the caller does it all. */
void tdi_parallel_for(int64_t count, int workers, tdi_task_fn task, void *context);

/* Of a thread of the pool, a number from 1 up that it keeps, unlike `worker`; of any other, 0. */
int tdi_pool_thread_number(void);

#endif
