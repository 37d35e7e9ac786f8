/* Host memory for arrays. A fresh large block costs a page fault for every page, which is more
 * than most operators take, so freed ones are kept and reused for any size that nearly fits. */
#ifndef TDI_DEVICE_HOST_POOL_H
#define TDI_DEVICE_HOST_POOL_H

#include <stdint.h>

/* Aligned to 64 bytes; NULL if memory ran out. */
void *tdi_host_alloc(int64_t bytes);

/* Keeps the block if the cache then holds at most `limit` bytes. */
void tdi_host_free(void *data, int64_t limit);

/* Frees cached blocks, oldest first, until at most `limit` bytes are left. */
void tdi_host_trim(int64_t limit);

int64_t tdi_host_cached(void);

#endif
