/* Warp functions on the CPU, and waits that could never end. */
#include "emulate.h"

/* clang-format off */
static const char warps[] = CUDA(
    __device__ __forceinline__ int warp_scan(int value)
    {
        for (int step = 1; step < warpSize; step *= 2) {
            const int earlier = __shfl_up_sync(0xffffffff, value, step);
            if (threadIdx.x % warpSize >= step) value += earlier;
        }
        return value;
    }

    __global__ void scan(int *values)
    {
        __shared__ int totals[32];
        const int i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32;
        const int own = warp_scan(values[i]);
        if (threadIdx.x % 32 == 31) totals[warp] = own;
        __syncthreads();
        if (warp == 0) totals[threadIdx.x] = warp_scan(threadIdx.x < blockDim.x / 32 ? totals[threadIdx.x] : 0);
        __syncthreads();
        values[i] = own + (warp > 0 ? totals[warp - 1] : 0);
    }

    __global__ void shuffle(double (*out)[4], int amount, int width)
    {
        const int t = threadIdx.y * blockDim.x + threadIdx.x;
        out[t][0] = __shfl_sync(~0U, t + 0.5, amount, width);
        out[t][1] = __shfl_up_sync(~0U, t + 0.5f, amount, width);
        out[t][2] = __shfl_down_sync(~0U, (long long)t << 40, amount, width) >> 40;
        out[t][3] = __shfl_xor_sync(~0U, (unsigned char)t, amount, width);
    }

    __global__ void vote(unsigned (*out)[12])
    {
        const int lane = threadIdx.x % 32;
        if (lane == 2 || lane == 31) return;
        unsigned *own = out[threadIdx.x];
        int same = 0;
        own[0] = __ballot_sync(~0U, lane % 3 == 2);
        own[1] = __any_sync(~0U, lane == 7) * 1000 + __any_sync(~0U, lane == 2) * 100 +
                 __all_sync(~0U, lane != 2) * 10 + __all_sync(~0U, lane != 7);
        own[2] = __match_any_sync(~0U, lane / 4 * 0.5);
        own[3] = __match_all_sync(0x7ffffffb, 5, &same) + same;
        own[4] = __match_all_sync(~0U, lane, &same) + same + __uni_sync(~0U, 0) + 2 * __uni_sync(~0U, lane);
        own[5] = __reduce_add_sync(lane % 2 ? 0xaaaaaaaa : 0x55555555, lane - 20);
        own[6] = __reduce_min_sync(~0U, lane - 4) * __reduce_max_sync(~0U, lane - 4);
        own[7] = __reduce_max_sync(~0U, lane - 4U) - __reduce_min_sync(~0U, lane - 4U);
        own[8] = __reduce_or_sync(~0U, 1U << lane) ^ __reduce_and_sync(~0U, lane | 64);
        own[9] = __reduce_xor_sync(~0U, lane);
        if (lane < 10) own[10] = __activemask();
    }

    __global__ void rotate(int *out)
    {
        __shared__ int slots[64];
        const int t = threadIdx.x;
        slots[t] = t;
        for (int round = 0; round < 3; round++) {
            __syncwarp();
            const int next = slots[(t & 32) | ((t + 1) & 31)];
            __syncwarp();
            slots[t] = next;
        }
        out[t] = slots[t];
    }
);

static const char warp_synchronous[] = CUDA(
    __device__ void finish(volatile int *partial, int t)
    {
        partial[t] += partial[t + 32];
        partial[t] = partial[t] + partial[t + 16];
        for (int step = 8; step > 0; step /= 2)
            if (t < step) partial[t] += partial[t + step];
    }

    __global__ void sum(int *out)
    {
        __shared__ int partial[64];
        partial[threadIdx.x] = 1;
        __syncthreads();
        if (threadIdx.x < 32) finish(partial, threadIdx.x);
        if (threadIdx.x == 0) *out = partial[0];
    }
);
/* clang-format on */

static const char stuck[] = "__global__ void crossed(int block) {\n"
                            "    if (blockIdx.x == block && threadIdx.x == 37) __syncthreads();\n"
                            "    else __syncwarp();\n"
                            "}\n"
                            "__global__ void mixed() {\n"
                            "    if (threadIdx.x < 16) __shfl_sync(~0U, 1, 0);\n"
                            "    else __ballot_sync(~0U, 1);\n"
                            "}\n"
                            "__global__ void left_out() { __syncwarp(0xffff); }\n";

static void test_scan(const tdi_module *module, int threads)
{
    static int values[5 * 1024], expected[5 * 1024];
    for (int i = 0; i < 5 * threads; i++) {
        values[i] = (int)(random_bits() % 1000);
        expected[i] = values[i] + (i % threads > 0 ? expected[i - 1] : 0);
    }
    CHECK_OK(launch(module, "scan", line_of(5, threads), ARGUMENTS(POINTER(values))));
    CHECK(memcmp(values, expected, (size_t)threads * 5 * sizeof *values) == 0);
}

static void test_shuffles(const tdi_module *module, int amount, int width)
{
    double out[64][4];
    const tdi_launch_shape shape = {{1, 1, 1}, {8, 8, 1}, 0};
    CHECK_OK(launch(module, "shuffle", shape, ARGUMENTS(POINTER(out), &amount, &width)));
    for (int t = 0; t < 64; t++) {
        const int first = t / width * width;
        const int chosen = first + amount % width;
        CHECK(out[t][0] == chosen + 0.5);
        CHECK(out[t][1] == (t - amount >= first ? t - amount : t) + 0.5);
        CHECK(out[t][2] == (t + amount < first + width ? t + amount : t));
        CHECK(out[t][3] == ((t ^ amount) < first + width ? t ^ amount : t));
    }
}

static void test_votes(const tdi_module *module)
{
    const unsigned alive = 0x7ffffffb;
    unsigned out[64][12] = {0};
    CHECK_OK(launch(module, "vote", line_of(1, 64), ARGUMENTS(POINTER(out))));
    int sums[2] = {0};
    for (int lane = 0; lane < 32; lane++) {
        sums[lane % 2] += alive >> lane & 1 ? lane - 20 : 0;
    }
    for (int t = 0; t < 64; t++) {
        const int lane = t % 32;
        const unsigned expected[12] = {0x24924924 & alive,
                                       1010,
                                       15U << lane / 4 * 4 & alive,
                                       alive + 1,
                                       1,
                                       (unsigned)sums[lane % 2],
                                       (unsigned)(-4 * 26),
                                       UINT32_MAX,
                                       alive ^ 64,
                                       0x2 ^ 0x1f,
                                       lane < 10 ? 0x3ff & alive : 0};
        CHECK((alive >> lane & 1) == 0 || memcmp(out[t], expected, sizeof expected) == 0);
    }
}

static void test_syncwarp(const tdi_module *module)
{
    int out[64];
    CHECK_OK(launch(module, "rotate", line_of(1, 64), ARGUMENTS(POINTER(out))));
    for (int t = 0; t < 64; t++) {
        CHECK(out[t] == t / 32 * 32 + (t + 3) % 32);
    }
}

/* The second build comes from the cache, and must warn all the same. */
static void test_warp_synchronous_sum(void)
{
    for (int round = 0; round < 2; round++) {
        tdi_module module = build(warp_synchronous);
        int sum = 0;
        CHECK_OK(launch(&module, "sum", line_of(1, 64), ARGUMENTS(POINTER(&sum))));
        CHECK(sum == 64);
        CHECK(strstr(tdi_module_warnings(&module), "user.cu:1: warning:") != NULL);
        CHECK(strstr(tdi_module_warnings(&module), "warp-synchronous") != NULL);
        tdi_module_free(&module);
    }
}

static void test_waits_that_cannot_end(void)
{
    tdi_module module = build(stuck);
    CHECK_FAILS(launch(&module, "crossed", line_of(50, 64), ARGUMENTS(&(int){41})),
                TD_DEVICE_FAILED,
                "user.cu:3: in crossed, thread (32, 0, 0) of block (41, 0, 0): this warp call can "
                "never complete: its mask 0xffffffff names lane 5, which waits at user.cu:2 in "
                "__syncthreads");
    CHECK_OK(launch(&module, "crossed", line_of(50, 64), ARGUMENTS(&(int){50})));
    CHECK_FAILS(launch(&module, "mixed", line_of(1, 32), NULL), TD_DEVICE_FAILED,
                "lane 16, which waits at user.cu:7 in a call of another kind");
    CHECK_FAILS(launch(&module, "left_out", line_of(1, 32), NULL), TD_DEVICE_FAILED,
                "leaves out the calling lane");
    CHECK_OK(launch(&module, "left_out", line_of(1, 16), NULL));
    tdi_module_free(&module);
}

int main(void)
{
    CHECK_OK(td_set_num_threads(3));
    test_waits_that_cannot_end();
    tdi_module module = build(warps);
    CHECK(strcmp(tdi_module_warnings(&module), "") == 0);
    test_scan(&module, 32);
    test_scan(&module, 96);
    test_scan(&module, 1024);
    for (int width = 1; width <= 32; width *= 2) {
        for (int amount = 0; amount < 32; amount++) {
            test_shuffles(&module, amount, width);
        }
    }
    test_votes(&module);
    test_syncwarp(&module);
    tdi_module_free(&module);
    test_warp_synchronous_sum();
    return 0;
}
