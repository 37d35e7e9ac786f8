/* Indices, shared memory, barriers and atomics on the CPU. */
#include "base/sanitize.h"
#include "emulate.h"

#include <pthread.h>

/* clang-format off */
static const char algorithms[] = CUDA(
    constexpr int tile = 16;

    extern "C" __global__ void __launch_bounds__(tile * tile)
    product(float *c, const float *__restrict__ a, const float *__restrict__ b, int n)
    {
        __shared__ float left[tile][tile], right[tile][tile];
        const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * tile + threadIdx.y;
        float sum = 0;
        for (int start = 0; start < n; start += tile) {
            const int column = start + threadIdx.x, row = start + threadIdx.y;
            left[threadIdx.y][threadIdx.x] = y < n && column < n ? a[y * n + column] : 0;
            right[threadIdx.y][threadIdx.x] = x < n && row < n ? b[row * n + x] : 0;
            __syncthreads();
            _Pragma("unroll tile")
            for (int k = 0; k < tile; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
            __syncthreads();
        }
        if (x < n && y < n) c[y * n + x] = sum;
    }

    __device__ __noinline__ void barrier() { __syncthreads(); }

    template <class T> __device__ T block_sum(T value)
    {
        extern __shared__ __align__(16) unsigned char bytes[];
        T *partial = reinterpret_cast<T *>(bytes);
        partial[threadIdx.x] = value;
        for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
            barrier();
            if (threadIdx.x >= step) return 0;
            partial[threadIdx.x] += partial[threadIdx.x + step];
        }
        return partial[0];
    }

    __global__ void reduce(long long *sums, const int *values, int n)
    {
        const int i = threadIdx.x + blockIdx.x * blockDim.x;
        const long long sum = block_sum<long long>(i < n ? values[i] : 0);
        if (threadIdx.x == 0) sums[blockIdx.x] = sum;
    }

    __global__ void histogram(unsigned *counts, const unsigned char *bytes, int n)
    {
        static __shared__ unsigned local[256];
        local[threadIdx.x] = 0;
        __syncthreads();
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
            atomicAdd(&local[bytes[i]], 1);
        __syncthreads();
        atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
    }
);

static const char features[] = CUDA(
    __device__ unsigned place(uint3 index, dim3 size)
    {
        return (index.z * size.y + index.y) * size.x + index.x;
    }

    __global__ void visit(unsigned *out, int waiting_period)
    {
        const unsigned block = place(blockIdx, gridDim), before = place(threadIdx, blockDim);
        if (block % waiting_period == 1 && before % 3 == 1) __syncthreads();
        const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + place(threadIdx, blockDim);
        out[i] += i + 1;
    }

    __global__ void count_votes(int *out)
    {
        if (threadIdx.x < 3 || threadIdx.x >= 70) return;
        const int count = __syncthreads_count(threadIdx.x % 5 == 0);
        const int all = __syncthreads_and(threadIdx.x >= 3), not_all = __syncthreads_and(threadIdx.x != 9);
        const int some = __syncthreads_or(threadIdx.x == 69), none = __syncthreads_or(threadIdx.x == 70);
        out[threadIdx.x] = count * 10000 + all * 1000 + not_all * 100 + some * 10 + none;
    }

    extern __shared__ int words[], rows[][4];
    __shared__ int first_word;

    __global__ void reverse(int *values)
    {
        __shared__ alignas(256) char aligned[3];
        words[threadIdx.x] = values[blockIdx.x * blockDim.x + threadIdx.x];
        if (threadIdx.x == 0) first_word = words[0];
        __syncthreads();
        const unsigned other = blockDim.x - 1 - threadIdx.x;
        values[blockIdx.x * blockDim.x + threadIdx.x] =
            rows[other / 4][other % 4] - first_word + (size_t)aligned % 256;
    }

    __global__ void large_frames(int *out)
    {
        int local[100000];
        for (int i = 0; i < 100000; i++) local[i] = i + threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = local[out[threadIdx.x]];
    }

    __global__ void contend(int *ints, unsigned *counters, float *single, double *real,
                            unsigned long long *wide)
    {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicSub(&ints[0], 2);
        atomicMin(&ints[1], 5 - i);
        atomicMax_system(&ints[2], i);
        atomicOr(&ints[3], 1 << i % 20);
        atomicAnd(&ints[4], ~(1 << i % 20));
        atomicXor(&ints[5], i * 7);
        while (atomicCAS(&ints[6], 0, 1) != 0) {}
        ints[7] += 3;
        __threadfence();
        atomicExch(&ints[6], 0);
        atomicInc(&counters[0], 99);
        atomicDec(&counters[1], 99);
        atomicAdd(single, 1);
        atomicAdd(real, 0.5);
        atomicAdd(wide, 1ULL << 33);
    }
);

static const char indexing[] = CUDA(
    __global__ void below(int *out, int n)
    {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] += i;
    }

    __global__ void leaves(int *out, unsigned n)
    {
        size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
        if (n > 1000 || i >= n) return;
        __syncwarp();
        out[i] += (blockIdx.x * blockDim.x) + threadIdx.x;
    }

    __global__ void shifted(int *out, int n)
    {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        i = 255 - i;
        if (i < n) out[i] += i;
    }

    __global__ void shrunk(int *out, int n)
    {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        n /= 2;
        if (i < n) out[i] += i;
    }

    __global__ void strided(int *out, int n)
    {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        for (int round = 0; round < 4; round++) {
            if (i < n) out[i] += i;
            i += 64;
        }
    }

    __global__ void mark(unsigned *out)
    {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i - 0x7ffffffeU < 4) out[i - 0x7ffffffeU] = i;
    }
);
/* clang-format on */

static void test_tiled_product(const tdi_module *module)
{
    enum {
        N = 50
    };
    static float a[N * N], b[N * N], c[N * N];
    for (int i = 0; i < N * N; i++) {
        a[i] = (float)(random_bits() % 17) - 8;
        b[i] = (float)(random_bits() % 17) - 8;
    }
    const tdi_launch_shape shape = {{4, 4, 1}, {16, 16, 1}, 0};
    CHECK_OK(
        launch(module, "product", shape, ARGUMENTS(POINTER(c), POINTER(a), POINTER(b), &(int){N})));
    for (int i = 0; i < N * N; i++) {
        float sum = 0;
        for (int k = 0; k < N; k++) {
            sum += a[i / N * N + k] * b[k * N + i % N];
        }
        CHECK(c[i] == sum);
    }
}

static void test_reduction(const tdi_module *module, uint32_t threads)
{
    enum {
        N = 5000
    };
    static int values[N];
    static long long sums[N], expected[N];
    memset(expected, 0, sizeof expected);
    for (uint32_t i = 0; i < N; i++) {
        values[i] = (int)random_bits();
        expected[i / threads] += values[i];
    }
    tdi_launch_shape shape = line_of((N - 1) / threads + 1, threads);
    shape.shared_bytes = threads * sizeof(long long);
    CHECK_OK(launch(module, "reduce", shape, ARGUMENTS(POINTER(sums), POINTER(values), &(int){N})));
    CHECK(memcmp(sums, expected, shape.grid[0] * sizeof *sums) == 0);
}

/* Several system threads run this at once. */
static void *test_histogram(void *module)
{
    enum {
        N = 30011
    };
    unsigned char bytes[N];
    unsigned counts[256] = {0};
    unsigned expected[256] = {0};
    for (unsigned i = 0; i < N; i++) {
        bytes[i] = (unsigned char)(i * i / 7);
        expected[bytes[i]]++;
    }
    CHECK_OK(launch(module, "histogram", line_of(37, 256),
                    ARGUMENTS(POINTER(counts), POINTER(bytes), &(int){N})));
    CHECK(memcmp(counts, expected, sizeof counts) == 0);
    return NULL;
}

static void test_concurrent_launches(tdi_module *module)
{
    pthread_t threads[3];
    for (size_t i = 0; i < TDI_COUNT_OF(threads); i++) {
        CHECK(pthread_create(&threads[i], NULL, test_histogram, module) == 0);
    }
    for (size_t i = 0; i < TDI_COUNT_OF(threads); i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}

static void test_every_thread_runs_once(const tdi_module *module, int waiting_period)
{
    enum {
        N = 11 * 7 * 3 * 5 * 3 * 4
    };
    static unsigned out[N];
    memset(out, 0, sizeof out);
    const tdi_launch_shape shape = {{11, 7, 3}, {5, 3, 4}, 0};
    CHECK_OK(launch(module, "visit", shape, ARGUMENTS(POINTER(out), &waiting_period)));
    for (unsigned i = 0; i < N; i++) {
        CHECK(out[i] == i + 1);
    }
}

static void test_barriers_ignore_returned_threads(const tdi_module *module)
{
    int out[100] = {0};
    CHECK_OK(launch(module, "count_votes", line_of(1, 100), ARGUMENTS(POINTER(out))));
    for (int i = 0; i < 100; i++) {
        CHECK(out[i] == (i >= 3 && i < 70 ? 131010 : 0));
    }
}

static void test_shared_at_file_scope(const tdi_module *module)
{
    int values[9 * 40];
    for (int i = 0; i < 9 * 40; i++) {
        values[i] = i;
    }
    const tdi_launch_shape shape = {{9, 1, 1}, {40, 1, 1}, 40 * sizeof(int)};
    CHECK_OK(launch(module, "reverse", shape, ARGUMENTS(POINTER(values))));
    for (int i = 0; i < 9 * 40; i++) {
        CHECK(values[i] == 39 - i % 40);
    }
}

static void test_large_frames(const tdi_module *module)
{
    int out[] = {0, 50000, 99999};
    CHECK_OK(launch(module, "large_frames", line_of(1, 3), ARGUMENTS(POINTER(out))));
    CHECK(out[0] == 0 && out[1] == 50001 && out[2] == 100001);
}

static void test_atomics(const tdi_module *module)
{
    const int n = 1001 * 64;
    int ints[8] = {[4] = -1};
    unsigned counters[2] = {0};
    float single = 0;
    double real = 0;
    unsigned long long wide = 0;
    CHECK_OK(launch(module, "contend", line_of(1001, 64),
                    ARGUMENTS(POINTER(ints), POINTER(counters), POINTER(&single), POINTER(&real),
                              POINTER(&wide))));
    int parity = 0;
    for (int i = 0; i < n; i++) {
        parity ^= i * 7;
    }
    const int expected[] = {-2 * n, 6 - n, n - 1, 0xfffff, ~0xfffff, parity, 0, 3 * n};
    CHECK(memcmp(ints, expected, sizeof ints) == 0);
    CHECK(counters[0] == (unsigned)n % 100 && counters[1] == 100 - (unsigned)n % 100);
    CHECK(single == (float)n && real == n * 0.5 && wide == (unsigned long long)n << 33);
}

/* Whole blocks skip a test of the index against `n`, which must not show. */
static void test_bounds(const tdi_module *module, const char *name, uint32_t blocks, int scale)
{
    static const int counts[] = {-5, 0, 1, 31, 32, 33, 200, 256};
    for (size_t c = 0; c < TDI_COUNT_OF(counts); c++) {
        int out[256] = {0};
        int n = counts[c] * scale;
        CHECK_OK(launch(module, name, line_of(blocks, 32), ARGUMENTS(POINTER(out), &n)));
        for (int i = 0; i < 256; i++) {
            CHECK(out[i] == (i < counts[c] ? i : 0));
        }
    }
}

static void test_indices_past_int_max(const tdi_module *module)
{
    unsigned out[4] = {0};
    CHECK_OK(launch(module, "mark", line_of((1U << 21) + 1, 1024), ARGUMENTS(POINTER(out))));
    for (unsigned i = 0; i < 4; i++) {
        CHECK(out[i] == 0x7ffffffeU + i);
    }
}

int main(void)
{
    tdi_module first = build(algorithms);
    tdi_module second = build(features);
    for (int threads = 1; threads <= 4; threads += 3) {
        CHECK_OK(td_set_num_threads(threads));
        test_tiled_product(&first);
        test_reduction(&first, 1);
        test_reduction(&first, 64);
        test_reduction(&first, 1024);
        test_histogram(&first);
        test_every_thread_runs_once(&second, 1);
        test_every_thread_runs_once(&second, 4);
        test_barriers_ignore_returned_threads(&second);
        test_shared_at_file_scope(&second);
        test_large_frames(&second);
        test_atomics(&second);
    }
    test_concurrent_launches(&first);
    tdi_module third = build(indexing);
    test_bounds(&third, "below", 8, 1);
    test_bounds(&third, "leaves", 8, 1);
    test_bounds(&third, "shifted", 8, 1);
    test_bounds(&third, "shrunk", 8, 2);
    test_bounds(&third, "strided", 2, 1);
    /* Two thousand million threads take too long under the sanitizers. */
    if (!TDI_SANITIZED) {
        test_indices_past_int_max(&third);
    }
    tdi_module_free(&third);
    tdi_module_free(&first);
    tdi_module_free(&second);
    return 0;
}
