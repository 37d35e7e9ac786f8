/* The library's global locks. They live in one table so that a fork can hold them all, and the
 * child never inherits one that another thread had taken. */
#ifndef TDI_BASE_LOCK_H
#define TDI_BASE_LOCK_H

/* A thread that holds a lock may take only those below it. */
typedef enum tdi_lock_id {
    TDI_LOCK_KERNELS,
    TDI_LOCK_LOADER,
    TDI_LOCK_OBJECTS,
    TDI_LOCK_STORAGE,
    TDI_LOCK_STREAMS,
    TDI_LOCK_PROFILE,
    TDI_LOCK_DEVICES,
    TDI_LOCK_HOST_POOL,
    TDI_LOCK_WATCHES,
    TDI_LOCK_TYPES,
    TDI_LOCK_STRINGS,
    TDI_LOCK_COUNT,
} tdi_lock_id;

void tdi_lock(tdi_lock_id id);
void tdi_unlock(tdi_lock_id id);

#endif
