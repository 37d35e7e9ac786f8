/* The thread pool under concurrent callers and across a fork. */
#include "support.h"

#include <pthread.h>

enum {
    CALLERS = 4,
    ROUNDS = 6,
    FORKS = 8
};

static td_array *photo;
static td_array *wanted;

static td_array *blur(void)
{
    td_array *result = NULL;
    CHECK_OK(td_gaussian(NULL, &result, photo, TD_OPTS(td_gaussian_opts, .kernel_size = {5, 5})));
    return result;
}

static void check_blur(void)
{
    td_fuse_begin();
    td_array *result = blur();
    CHECK_OK(td_fuse_end());
    CHECK(are_equal(result, wanted));
    td_array_release(result);
}

/* Each caller also fails with a message of its own, which no other may replace. */
static void *call_repeatedly(void *name)
{
    for (int round = 0; round < ROUNDS; round++) {
        check_blur();
        CHECK_OK(td_set_num_threads(1 + round % 4));
        td_device *device = NULL;
        CHECK_FAILS(td_device_find(name, &device), TD_INVALID, name);
    }
    return NULL;
}

static void expect_three_threads(void)
{
    CHECK(td_get_num_threads() == 3);
}

int main(void)
{
    in_child(expect_three_threads, "TREADLE_NUM_THREADS=3");
    CHECK(td_set_num_threads(0) == TD_INVALID && td_set_num_threads(1025) == TD_INVALID);
    CHECK_OK(td_set_num_threads(1));
    photo = ramp(td_cpu(), SHAPE(600, 700, 3));
    wanted = blur();

    /* TSan and qemu abort when the child of a process with threads starts one. */
    const int forks = getenv("TREADLE_TEST_NO_FORKS") != NULL ? 0 : FORKS;
    CHECK_OK(td_set_num_threads(4));
    check_blur();
    for (int i = 0; i < forks; i++) {
        in_child(check_blur, NULL);
        check_blur();
    }

    static char names[CALLERS][8] = {"north", "east", "south", "west"};
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        CHECK(pthread_create(&callers[i], NULL, call_repeatedly, names[i]) == 0);
    }
#ifndef __SANITIZE_ADDRESS__ /* whose allocator may be locked by another thread at the fork */
    for (int i = 0; i < forks; i++) {
        in_child(check_blur, NULL);
    }
#endif
    for (int i = 0; i < CALLERS; i++) {
        CHECK(pthread_join(callers[i], NULL) == 0);
    }
    RELEASE(photo, wanted);
    return 0;
}
