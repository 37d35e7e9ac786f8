#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t locks[TDI_LOCK_COUNT];

static void lock_all(void)
{
    for (int id = 0; id < TDI_LOCK_COUNT; id++) {
        pthread_mutex_lock(&locks[id]);
    }
}

static void unlock_all(void)
{
    for (int id = 0; id < TDI_LOCK_COUNT; id++) {
        pthread_mutex_unlock(&locks[id]);
    }
}

__attribute__((constructor)) static void create_locks(void)
{
    for (int id = 0; id < TDI_LOCK_COUNT; id++) {
        pthread_mutex_init(&locks[id], NULL);
    }
    pthread_atfork(lock_all, unlock_all, unlock_all);
}

void tdi_lock(tdi_lock_id id)
{
    pthread_mutex_lock(&locks[id]);
}

void tdi_unlock(tdi_lock_id id)
{
    pthread_mutex_unlock(&locks[id]);
}
