/* A thread that polls memory lets the thread that it waits for run. */
#include "emulate.h"

/* clang-format off */
static const char kernels[] = CUDA(
    __device__ volatile int turn = 63;

    __global__ void atomic_test(int *order, int *next)
    {
        while (atomicAdd(next, 0) != 63 - threadIdx.x) {}
        order[threadIdx.x] = atomicAdd(next, 1);
    }

    __global__ void atomic_body(int *order, int *next)
    {
        int seen;
        do { seen = atomicOr(next, 0); } while (seen != 63 - threadIdx.x);
        order[threadIdx.x] = atomicAdd(next, 1);
    }

    __global__ void endless_for(int *order, volatile int *next)
    {
        for (;;) if (*next == 63 - threadIdx.x) break;
        order[threadIdx.x] = *next;
        *next = *next + 1;
    }

    __global__ void global_flag(int *order, int *next)
    {
        for (; turn != threadIdx.x;);
        order[threadIdx.x] = (*next)++;
        turn = turn - 1;
    }

    __global__ void shared_flag(int *order, int *next)
    {
        __shared__ volatile int done[65];
        done[threadIdx.x] = 0;
        done[64] = 1;
        __syncthreads();
        while (!done[threadIdx.x + 1]);
        order[threadIdx.x] = (*next)++;
        done[threadIdx.x] = 1;
    }

    __global__ void declares(int *order, int *next)
    {
        while (int busy = atomicAdd(next, 0) < 0) order[0] = busy;
        order[63 - threadIdx.x] = atomicAdd(next, 1);
    }

    __global__ void dies_with_lock(int *lock)
    {
        while (atomicCAS(lock, 0, 1) != 0) {}
        __nanosleep(5000000);
        __trap();
    }
);
/* clang-format on */

static void test_last_thread_goes_first(const tdi_module *module, const char *name)
{
    int order[64] = {0};
    int next = 0;
    CHECK_OK(launch(module, name, line_of(1, 64), ARGUMENTS(POINTER(order), POINTER(&next))));
    for (int i = 0; i < 64; i++) {
        CHECK(order[i] == 63 - i);
    }
}

static void test_failure_ends_spinning(const tdi_module *module)
{
    int lock = 0;
    CHECK_OK(td_set_num_threads(4));
    CHECK(launch(module, "dies_with_lock", line_of(8, 2), ARGUMENTS(POINTER(&lock))) ==
          TD_DEVICE_FAILED);
    CHECK(strstr(td_last_error(), "__trap") != NULL);
}

int main(void)
{
    static const char *const names[] = {"atomic_test", "atomic_body", "endless_for",
                                        "global_flag", "shared_flag", "declares"};
    tdi_module module = build(kernels);
    for (size_t i = 0; i < TDI_COUNT_OF(names); i++) {
        test_last_thread_goes_first(&module, names[i]);
    }
    test_failure_ends_spinning(&module);
    tdi_module_free(&module);
    return 0;
}
