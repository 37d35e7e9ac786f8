/* How a CPU launch shares its rows between a kernel's two loops. */
#include "check.h"

#include "launch/cpu.h"

#include <stdatomic.h>

enum {
    ROWS = 200,
    COLUMNS = 1000,
    THREADS = ROWS * COLUMNS
};

/* The columns in which the vector loop's assumptions hold. */
static int low;
static int high;

static char visits[THREADS];
static atomic_int calls;
static atomic_int vectorised;

static void visit(long long first, long long count)
{
    CHECK(first >= 0 && count > 0 && first + count <= THREADS);
    for (long long thread = first; thread < first + count; thread++) {
        visits[thread]++;
    }
}

static void plain_loop(const tdk_launch *launch, long long first, long long count)
{
    (void)launch;
    calls++;
    visit(first, count);
}

static int vector_loop(const tdk_launch *launch, const int *first, int count)
{
    calls++;
    CHECK(first[1] + count <= launch->extents[1]);
    if (first[1] < low || first[1] + count > high) {
        return 0;
    }
    vectorised += count;
    visit((long long)first[0] * COLUMNS + first[1], count);
    return 1;
}

static void run(int workers, int first_column, int end_column)
{
    tdi_compiled code = {.translation.cost = 100, .threads = plain_loop, .run = vector_loop};
    tdk_launch launch = {.extents = {ROWS, COLUMNS}, .threads = THREADS};
    low = first_column;
    high = end_column;
    calls = vectorised = 0;
    memset(visits, 0, sizeof visits);
    CHECK_OK(td_set_num_threads(workers));
    tdi_cpu_launch(&code, &launch, 2);
    CHECK(launch.is_parallel == (workers > 1));
    for (int thread = 0; thread < THREADS; thread++) {
        CHECK(visits[thread] == 1);
    }
}

int main(void)
{
    run(1, 0, COLUMNS);
    CHECK(calls == ROWS && vectorised == THREADS);
    run(1, 1, COLUMNS - 1);
    CHECK(calls <= 7 * ROWS && vectorised == ROWS * (COLUMNS - 2));
    run(1, 0, 0);
    CHECK(calls < ROWS);
    run(1, 0, COLUMNS / 10);
    CHECK(calls < 100 * ROWS);
    for (int first = 0; first < COLUMNS; first = 3 * first + 1) {
        for (int end = first; end <= COLUMNS; end += 111) {
            run(3, first, end);
        }
    }
    return 0;
}
