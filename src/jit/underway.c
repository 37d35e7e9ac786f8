#include "jit/underway.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static atomic_int underway;
static atomic_bool is_ending;

static void forget_in_child(void)
{
    underway = 0;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

td_status tdi_compilation_begin(void)
{
    underway++;
    if (is_ending) {
        underway--;
        return tdi_fail(TD_UNSUPPORTED, "nothing is compiled while the process is ending");
    }
    return TD_OK;
}

void tdi_compilation_end(void)
{
    underway--;
}

void tdi_compilations_finish(void)
{
    is_ending = true;
    while (underway > 0) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}
