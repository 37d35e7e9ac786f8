#include "launch/cpu.h"

#include "base/clock.h"
#include "base/integers.h"
#include "base/parallel.h"

#include <math.h>
#include <stdatomic.h>

enum {
    SHORTEST_ROW = 16, /* for which the vector loop pays for its tests */
    SHORTEST_RUN = 8,
    WORKER_NANOSECONDS = 10000, /* the least work that pays for another worker */
    TASKS_PER_WORKER = 8,
    TASK_MULTIPLE = 64, /* threads, so that tasks hold whole vectors and share no cache line */
    ATOMIC_COST = 20,
    MAX_SHARES = 64,
};

static const double nanoseconds_per_cost = 0.05;

/* The tasks that one thread of the pool takes first. It is the same thread at each launch, so a
 * simulation's data stays in that core's cache. */
typedef struct share {
    _Alignas(64) atomic_llong next;
    int64_t end;
} share;

typedef struct job {
    const tdi_compiled *code;
    const tdk_launch *launch;
    int rank;
    int64_t task_threads;
    share *shares;
    int share_count;
    atomic_llong nanoseconds;
} job;

static void locate(const job *j, int64_t thread, int *place)
{
    for (int axis = j->rank - 1; axis > 0; axis--) {
        place[axis] = (int)(thread % j->launch->extents[axis]);
        thread /= j->launch->extents[axis];
    }
    place[0] = (int)thread;
}

/* Gives the vector loop most of what it will take of `count` neighbours, and says how many. */
static int run_most(const job *j, int *place, int count)
{
    const tdk_run_fn run = j->code->run;
    if (run(j->launch, place, count)) {
        return count;
    }
    if (!run(j->launch, place, 1)) {
        return 0;
    }
    const int rest = count - 1;
    int length = rest - 1;
    place[j->rank - 1]++;
    while (length > 0 && !run(j->launch, place, length)) {
        /* An edge is usually near the end: double the cut, and past the middle halve the run. */
        const int cut = rest - length;
        length = cut < length / 2 ? length - cut : length / 2;
    }
    place[j->rank - 1]--;
    return 1 + length;
}

static void run_rows(const job *j, int64_t thread, int64_t end)
{
    const int last = j->rank - 1;
    const int row = j->launch->extents[last];
    /* It doubles with each refusal, so a kernel that the vector loop never suits loses little. */
    int64_t plain = 1;
    int place[TDI_MAX_RANK];
    locate(j, thread, place);
    while (thread < end) {
        const int room = (int)tdi_least(row - place[last], end - thread);
        int64_t done = room >= SHORTEST_RUN ? run_most(j, place, room) : 0;
        if (done >= SHORTEST_RUN) {
            plain = 1;
        } else {
            const int64_t count =
                tdi_least(room < SHORTEST_RUN ? room : plain, end - thread - done);
            j->code->threads(j->launch, thread + done, count);
            plain *= room < SHORTEST_RUN ? 1 : 2;
            done += count;
        }
        thread += done;
        if (done < row - place[last]) {
            place[last] += (int)done;
        } else {
            locate(j, thread, place);
        }
    }
}

static void run_range(const job *j, int64_t first, int64_t count)
{
    if (j->code->run != NULL && j->launch->extents[j->rank - 1] >= SHORTEST_ROW) {
        run_rows(j, first, first + count);
    } else {
        j->code->threads(j->launch, first, count);
    }
}

static void run_shares(void *context, int64_t index, int worker)
{
    (void)index, (void)worker;
    job *j = context;
    const int home = tdi_pool_thread_number();
    const int64_t start = tdi_now();
    for (int k = 0; k < j->share_count; k++) {
        share *s = &j->shares[(home + k) % j->share_count];
        for (int64_t task; s->next < s->end && (task = atomic_fetch_add(&s->next, 1)) < s->end;) {
            const int64_t first = task * j->task_threads;
            run_range(j, first, tdi_least(j->task_threads, j->launch->threads - first));
        }
    }
    j->nanoseconds += tdi_now() - start;
}

static void run_on_pool(job *j, int workers)
{
    const int64_t tasks = (j->launch->threads - 1) / j->task_threads + 1;
    share shares[MAX_SHARES];
    const int count = (int)tdi_least(workers, MAX_SHARES);
    for (int k = 0; k < count; k++) {
        atomic_init(&shares[k].next, tasks * k / count);
        shares[k].end = tasks * (k + 1) / count;
    }
    j->shares = shares;
    j->share_count = count;
    tdi_parallel_for(workers, workers, run_shares, j);
    j->shares = NULL;
}

/* Atomics are plain additions on one thread, and what they cost on several depends on how often
 * they collide. So the pool is tried only if it could win, and then kept only if it does. */
static bool atomics_prefer_pool(const tdi_compiled *code, int workers)
{
    const tdi_translation *facts = &code->translation;
    const double shared_cost = facts->cost + (double)ATOMIC_COST * facts->shared_atomics;
    if (!facts->has_loops && shared_cost >= (double)facts->cost * workers) {
        return false;
    }
    return code->pace.wait[true] < code->pace.wait[false];
}

static int count_workers(const tdi_compiled *code, int64_t threads)
{
    double each = code->translation.cost * nanoseconds_per_cost;
    if (code->translation.has_loops) {
        each = code->pace.work > 0 ? code->pace.work : INFINITY;
    }
    const double worth = each * (double)threads / WORKER_NANOSECONDS;
    const int64_t most = tdi_least(td_get_num_threads(), threads);
    const int workers = (int)(worth < (double)most ? worth : (double)most);
    return workers > 1 ? workers : 1;
}

static void note_work(tdi_pace *pace, float each)
{
    const float recent = pace->work * 0.75F;
    pace->work = each > recent ? each : recent;
}

/* The way that was not taken looks slowly better, and so is tried again now and then. */
static void note_wait(tdi_pace *pace, bool was_parallel, float each)
{
    pace->wait[was_parallel] = each;
    pace->wait[!was_parallel] = pace->wait[!was_parallel] * 0.995F;
}

static int64_t size_tasks(int64_t threads, int workers)
{
    if (workers == 1) {
        return threads;
    }
    const int64_t size = (threads - 1) / ((int64_t)workers * TASKS_PER_WORKER) + 1;
    return size < TASK_MULTIPLE ? size : size / TASK_MULTIPLE * TASK_MULTIPLE;
}

void tdi_cpu_launch(tdi_compiled *code, tdk_launch *launch, int rank)
{
    const int64_t threads = launch->threads;
    job j = {.code = code, .launch = launch, .rank = rank};
    int workers = count_workers(code, threads);
    if (workers == 1 && !code->translation.has_loops) {
        launch->is_parallel = false;
        run_range(&j, 0, threads);
        return;
    }
    const bool is_trial = workers > 1 && code->translation.shared_atomics > 0;
    if (is_trial && !atomics_prefer_pool(code, workers)) {
        workers = 1;
    }
    launch->is_parallel = workers > 1;
    j.task_threads = size_tasks(threads, workers);
    const int64_t start = is_trial ? tdi_now() : 0;
    run_on_pool(&j, workers);
    note_work(&code->pace, (float)j.nanoseconds / (float)threads);
    if (is_trial) {
        note_wait(&code->pace, workers > 1, (float)(tdi_now() - start) / (float)threads);
    }
}

int64_t tdi_cpu_brief_threads(const tdi_compiled *code)
{
    const double each = (code->translation.cost + 1) * nanoseconds_per_cost;
    return code->translation.has_loops ? 0 : (int64_t)(WORKER_NANOSECONDS / each);
}
