#include "base/parallel.h"

#include "base/clock.h"
#include "base/status.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 1024,
    /* Waking a sleeping thread costs more than a small operator, so one that has just worked
     * stays awake this long for the next call. */
    SPIN_NANOSECONDS = 100000,
};

static struct thread_pool {
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    int started;           /* threads, the caller aside */
    atomic_int numbered;   /* those of them that have begun to run */
    atomic_bool busy;      /* a caller owns the fields below */
    atomic_int sleepers;   /* threads that wait on `wake` */
    atomic_int seats;      /* threads that may still join the loop; each takes a worker number */
    atomic_int departures; /* threads that joined and have finished */
    atomic_llong next;
    int64_t count;
    tdi_task_fn task;
    void *context;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static atomic_int thread_count;
static _Thread_local int thread_number;

static void run_tasks(int worker)
{
    for (int64_t index = pool.next++; index < pool.count; index = pool.next++) {
        pool.task(pool.context, index, worker);
    }
}

/* A worker number from 1 up, or 0 if no loop has room. */
static int take_seat(void)
{
    int seats = pool.seats;
    while (seats > 0 && !atomic_compare_exchange_weak(&pool.seats, &seats, seats - 1)) {
    }
    return seats;
}

static void wait_for_loop(void)
{
    const int64_t deadline = tdi_now() + SPIN_NANOSECONDS;
    while (tdi_now() < deadline) {
        if (pool.seats > 0) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(&pool.mutex);
    pool.sleepers++;
    if (pool.seats == 0) {
        pthread_cond_wait(&pool.wake, &pool.mutex);
    }
    pool.sleepers--;
    pthread_mutex_unlock(&pool.mutex);
}

static void *serve(void *unused)
{
    (void)unused;
    thread_number = ++pool.numbered;
    for (;;) {
        const int worker = take_seat();
        if (worker > 0) {
            run_tasks(worker);
            pool.departures++;
        } else {
            wait_for_loop();
        }
    }
    return NULL;
}

/* A thread that cannot be started only makes the loop slower. */
static void start_threads(int wanted)
{
    /* The program's signal handlers belong on its own threads; faults stay with their cause. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    while (pool.started < wanted && pthread_create(&thread, NULL, serve, NULL) == 0) {
        pthread_detach(thread);
        pool.started++;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void wake_threads(int wanted)
{
    pthread_mutex_lock(&pool.mutex);
    if (wanted >= pool.started) {
        pthread_cond_broadcast(&pool.wake);
    } else {
        for (int i = 0; i < wanted; i++) {
            pthread_cond_signal(&pool.wake);
        }
    }
    pthread_mutex_unlock(&pool.mutex);
}

void tdi_parallel_for(int64_t count, int workers, tdi_task_fn task, void *context)
{
    const int helpers = (int)(count < workers ? count : workers) - 1;
    if (helpers < 1 || atomic_exchange(&pool.busy, true)) {
        for (int64_t index = 0; index < count; index++) {
            task(context, index, 0);
        }
        return;
    }
    if (pool.started < helpers) {
        start_threads(helpers);
    }
    pool.count = count;
    pool.task = task;
    pool.context = context;
    pool.next = 0;
    pool.departures = 0;
    pool.seats = helpers;
    if (pool.sleepers > 0) {
        wake_threads(helpers);
    }
    run_tasks(0);
    const int joined = helpers - atomic_exchange(&pool.seats, 0);
    while (pool.departures < joined) {
        sched_yield();
    }
    pool.busy = false;
}

int tdi_pool_thread_number(void)
{
    return thread_number;
}

/* A forked child has none of the parent's threads, and starts its own when it needs them. */
static void forget_threads(void)
{
    pool =
        (struct thread_pool){.mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}

static int default_thread_count(void)
{
    const char *setting = getenv("TREADLE_NUM_THREADS");
    const long asked = setting != NULL ? strtol(setting, NULL, 10) : 0;
    if (asked >= 1) {
        return asked < MAX_THREADS ? (int)asked : MAX_THREADS;
    }
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int td_get_num_threads(void)
{
    if (thread_count == 0) {
        thread_count = default_thread_count();
    }
    return thread_count;
}

td_status td_set_num_threads(int count)
{
    if (count < 1 || count > MAX_THREADS) {
        return tdi_fail(TD_INVALID, "set_num_threads: count must be from 1 to %d, got %d",
                        MAX_THREADS, count);
    }
    thread_count = count;
    return TD_OK;
}
