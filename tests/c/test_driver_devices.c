/* Finding GPUs, saying why there is none, and failing cleanly. Each test has a new process. */
#include "driver.h"

static bool report_contains(const char *words)
{
    char *report = NULL;
    CHECK_OK(td_describe(&report));
    const bool found = strstr(report, words) != NULL;
    td_text_free(report);
    return found;
}

static void check_cpu_works(void)
{
    td_array *array = ramp(td_cpu(), SHAPE(1, 3));
    CHECK_OK(flip_into(NULL, array, array));
    CHECK(HOLDS(array, uint8_t, 2, 1, 0));
    td_array_release(array);
}

static const char *reason;

static void expect_no_gpu(void)
{
    td_device *device = NULL;
    CHECK_FAILS(td_gpu(0, &device), TD_NO_DEVICE, reason);
    CHECK(td_gpu_count() == 0 && report_contains(reason));
    CHECK(td_get_device(&device) == TD_OK && device == td_cpu());
    check_cpu_works();
}

static void check_unusable(char *setting, const char *words)
{
    reason = words;
    in_child(expect_no_gpu, setting);
}

static void test_cpu_work_loads_no_driver(void)
{
    check_cpu_works();
    CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == NULL);
}

static void test_two_gpus(void)
{
    const bool has_peers = stand_in_setting("STAND_IN_PEERS", 1) != 0;
    setenv("STAND_IN_GPUS", "2", 1);
    CHECK(td_gpu_count() == 2 && td_device_arch(gpu(1)) == 90 && report_contains("Stand-in 1"));
    CHECK(td_device_can_access(gpu(0), gpu(1)) == has_peers);
    CHECK(report_contains(has_peers ? "Supported fully" : "Not supported"));
    CHECK(driver()->contexts == 0);

    td_array *first = ramp(gpu(0), SHAPE(1, 3));
    CHECK(driver()->contexts == 1);
    td_array *second = clone_to(gpu(1), first);
    CHECK(td_array_device(second) == gpu(1) && HOLDS(second, uint8_t, 0, 1, 2));
    CHECK_FAILS(flip_into(NULL, first, second), TD_INVALID, "cuda:0");
    CHECK(strstr(td_last_error(), "cuda:1"));
    CHECK_FAILS(flip_into(td_default_stream(gpu(1)), first, first), TD_INVALID, "stream");
    CHECK_OK(flip_into(NULL, first, first));
    CHECK_OK(flip_into(NULL, second, second));
    CHECK_OK(td_array_copy(NULL, second, first));
    RELEASE(first, second);
    CHECK(driver()->races == 0 && driver()->allocations == 0);
}

static void test_out_of_memory(void)
{
    setenv("STAND_IN_MEMORY", "1000000", 1);
    td_array *large = ramp(gpu(0), SHAPE(600, 1000));
    td_array *other = NULL;
    CHECK_FAILS(td_array_clone(NULL, gpu(0), large, &other), TD_NO_MEMORY, "cuda:0");
    CHECK_FAILS(td_flip(NULL, &other, large, TD_OPTS(td_flip_opts, .flip_code = 0)), TD_NO_MEMORY,
                "600000");
    CHECK(other == NULL);

    td_array *small = ramp(gpu(0), SHAPE(1, 3));
    const int launches = driver()->launches;
    CHECK_OK(td_flip(NULL, &other, small, TD_OPTS(td_flip_opts, .flip_code = 1)));
    CHECK(driver()->launches == launches + 1 && HOLDS(small, uint8_t, 0, 1, 2));
    RELEASE(small, other);
    other = NULL;

    td_fuse_begin();
    CHECK_OK(td_flip(NULL, &other, large, TD_OPTS(td_flip_opts, .flip_code = 0)));
    CHECK(td_fuse_end() == TD_NO_MEMORY && td_array_wait(other, NULL) != TD_OK);
    RELEASE(large, other);
    td_array_release(ramp(gpu(0), SHAPE(900, 1000)));
    CHECK(driver()->allocations == 0 && pool_used(gpu(0)) == 0);
}

static void test_sticky_error(void)
{
    td_array *array = ramp(gpu(0), SHAPE(2, 3));
    td_array *copy = NULL;
    driver()->sticky_error = 700;
    CHECK_FAILS(td_device_synchronize(gpu(0)), TD_DEVICE_FAILED, "can no longer use");
    CHECK_FAILS(flip_into(NULL, array, array), TD_DEVICE_FAILED, "700");
    CHECK(td_array_clone(NULL, td_cpu(), array, &copy) == TD_DEVICE_FAILED && copy == NULL);
    td_array_release(array);
    check_cpu_works();
}

static td_array *inherited;

static void expect_gpu_lost_to_fork(void)
{
    td_device *device = NULL;
    CHECK_FAILS(td_gpu(0, &device), TD_NO_DEVICE, "spawn");
    CHECK_FAILS(flip_into(NULL, inherited, inherited), TD_NO_DEVICE, "forked");
    td_array_release(inherited);
    CHECK(driver()->allocations == 1);
    check_cpu_works();
}

static void test_fork(void)
{
    inherited = ramp(gpu(0), SHAPE(1, 3));
    in_child(expect_gpu_lost_to_fork, NULL);
    CHECK(HOLDS(inherited, uint8_t, 0, 1, 2));
}

int main(void)
{
    /* So that an installed toolkit's NVRTC is not found in place of the stand-in. */
    setenv("CUDA_HOME", "/nonexistent", 1);
    check_unusable("STAND_IN_GPUS=0", "no GPU");
    check_unusable("STAND_IN_VERSION=11080", "525");
    check_unusable("STAND_IN_INIT=803", "803");
    check_unusable("STAND_IN_ARCH=61", "sm_61");
    check_unusable("STAND_IN_NVRTC=0", "treadle[cuda13]");
    in_child(test_cpu_work_loads_no_driver, NULL);
    in_child(test_two_gpus, "STAND_IN_PEERS=1");
    in_child(test_two_gpus, "STAND_IN_PEERS=0");
    in_child(test_out_of_memory, "STAND_IN_POOLS=1");
    in_child(test_out_of_memory, "STAND_IN_POOLS=0");
    in_child(test_sticky_error, NULL);
    in_child(test_fork, NULL);
    return 0;
}
