/* The orders in which threads run for speed's sake must not show in a kernel's results. */
#include "base/sanitize.h"
#include "emulate.h"

enum {
    COUNT = 1024
};

/* clang-format off */
static const char kernels[] =
    "#define THREAD blockIdx.x * blockDim.x + threadIdx.x\n"
    "#define THREADS blockDim.x * gridDim.x\n"
    "#define EACH for (int i = THREAD; i < n; i += THREADS)\n"
    "#define KERNEL(name) __global__ void name(int *out, int n)\n"
    CUDA(
    __device__ void bump(int &value) { value += 3; }
    __device__ void barrier() { __syncthreads(); }
    __device__ int neighbour(int value) { return __shfl_xor_sync(~0U, value, 1); }
    __device__ int tickets;

    KERNEL(direct) { EACH out[i] += i + 1; }
    KERNEL(named)
    {
        const unsigned x = THREAD, stride = THREADS;
        float half = n / 2.0f;
        for (size_t i = x; i < n; i += stride) {
            if (n < 0 && i > 500) return;
            if (i % 3 == 0) continue;
            out[i] += x + i + half;
        }
    }
    KERNEL(carries) { int sum = 0; EACH { sum += i; out[i] += sum; } }
    KERNEL(carries_late) { int seen = 0; EACH { out[i] += seen + 1; if (i == 141) bump(seen); } }
    KERNEL(carries_sign) { float zero = 0; EACH { out[i] += 1 / zero > 0; zero = -zero; } }
    KERNEL(moves_pointer) { EACH { out[i] += 1; if (i >= 200) out += THREADS; } }
    KERNEL(moves_counter) { EACH { out[i] += 1; if (i % 50 == 49) i += THREADS; } }
    KERNEL(moves_bound) { EACH { out[i] += 1; if (i == 70) n = 150; } }
    KERNEL(moves_stride)
    {
        int stride = THREADS;
        for (int i = THREAD; i < n; i += stride) { out[i] += 1; if (i > 99) stride *= 2; }
    }
    KERNEL(breaks) { EACH { if (i == 77 || i == 130) break; out[i] += 1; } }
    KERNEL(returns) { EACH { out[i] += 1; if (i % 37 == 36) return; } }
    KERNEL(ends_later) { EACH { out[i] += 1; } out[THREAD] += 100; }
    KERNEL(stores_first) { out[THREAD] += 100; EACH out[i] += 1; }
    KERNEL(loads_first) { int first = out[THREAD]; EACH out[i] += first + 1; }
    __global__ void peeks_first(int *const out, int n)
    {
        const int thread = THREAD, first = *(out + thread);
        EACH out[i] += first + 1;
    }
    KERNEL(counts_first) { int before = n--; EACH out[i] += before; }
    KERNEL(doubles_stride) { for (int i = THREAD; i < n; i += THREADS * 2) out[i] += 1; }
    KERNEL(starts_later) { for (int i = THREAD + 1; i < n; i += THREADS) out[i] += 1; }
    KERNEL(narrows_start)
    {
        unsigned char start = THREAD;
        const int thread = THREAD;
        for (int i = start; i < n; i += THREADS) out[thread] += i;
    }
    KERNEL(computes_bound)
    {
        const int half = n / 2, total = half * 3;
        for (int i = THREAD; i < total - 7; i += THREADS) out[i] += 1;
    }
    KERNEL(has_own_bound)
    {
        const int thread = THREAD, own = n - thread % 5 * 40;
        for (int i = thread; i < own; i += THREADS) out[i] += 1;
    }
    KERNEL(has_real_bound) { for (int i = THREAD; i < n + 0.5f; i += THREADS) out[i] += 1; }
    KERNEL(loads_bound) { for (int i = THREAD; i < n - out[i]; i += THREADS) out[i + THREADS] += 9; }
    KERNEL(uses_place) { EACH out[i] += threadIdx.x * 100 + blockIdx.x; }
    KERNEL(waits) { EACH { out[i] += i; barrier(); if (i % 2) out[i] += out[i - 1]; } }
    KERNEL(shuffles) { EACH out[i] += neighbour(i); }
    KERNEL(image)
    {
        int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x >= n || y >= 3) return;
        out[y * THREADS + x] += x + 1000 * y + 1;
    }
    KERNEL(rows) { int y = blockIdx.y * blockDim.y + threadIdx.y; EACH out[y * 512 + i] += i + y; }

    KERNEL(takes_tickets) { EACH out[i] = tickets++; }
    KERNEL(takes_named_tickets)
    {
        const size_t index = THREAD, stride = THREADS;
        const int half = n / 2;
        for (size_t i = index; i < 2 * half; i += stride) { out[i] = tickets++ - n; }
    }
    KERNEL(traps) { EACH if (i == 64 + 37) __trap(); }
);
/* clang-format on */

static void run(const tdi_module *module, const char *name, tdi_launch_shape shape, int n, int *out)
{
    CHECK_OK(launch(module, name, shape, ARGUMENTS(POINTER(out), &n)));
}

static void compare(const tdi_module *fast, const tdi_module *plain, const char *name,
                    tdi_launch_shape shape)
{
    static const int counts[] = {-5, 0, 1, 63, 64, 65, 200, 500};
    for (size_t c = 0; c < TDI_COUNT_OF(counts); c++) {
        int out[4 * COUNT] = {0};
        int expected[4 * COUNT] = {0};
        run(fast, name, shape, counts[c], out);
        run(plain, name, shape, counts[c], expected);
        tdi_set_message("%s with n = %d", name, counts[c]);
        CHECK(memcmp(out, expected, sizeof out) == 0);
    }
}

static void test_results(const tdi_module *fast, const tdi_module *plain)
{
    static const char *const names[] = {
        "direct",        "named",          "carries",        "carries_late",   "carries_sign",
        "moves_pointer", "moves_counter",  "moves_bound",    "moves_stride",   "breaks",
        "returns",       "ends_later",     "stores_first",   "loads_first",    "counts_first",
        "starts_later",  "narrows_start",  "doubles_stride", "uses_place",     "waits",
        "shuffles",      "computes_bound", "has_own_bound",  "has_real_bound", "loads_bound",
        "peeks_first",
    };
    for (size_t i = 0; i < TDI_COUNT_OF(names); i++) {
        compare(fast, plain, names[i], line_of(1, 32));
        compare(fast, plain, names[i], line_of(2, 32));
        compare(fast, plain, names[i], line_of(75, 4));
    }
    const tdi_launch_shape tiles = {{9, 2, 1}, {8, 2, 1}, 0};
    compare(fast, plain, "image", tiles);
    compare(fast, plain, "rows", tiles);
}

/* On one system thread, a race for tickets shows the order. */
static void test_rounds_follow_memory(const tdi_module *module)
{
    int out[COUNT];
    run(module, "takes_tickets", line_of(2, 32), COUNT, out);
    for (int i = 0; i < COUNT; i++) {
        CHECK(out[i] == i);
    }
    run(module, "takes_named_tickets", line_of(2, 32), COUNT, out);
    for (int i = 0; i < COUNT; i++) {
        CHECK(out[i] == i);
    }
}

static void test_trap_names_thread(const tdi_module *module)
{
    CHECK(launch(module, "traps", line_of(2, 32), ARGUMENTS(POINTER(NULL), &(int){COUNT})) ==
          TD_DEVICE_FAILED);
    CHECK(strstr(td_last_error(), "thread (5, 0, 0) of block (1, 0, 0)") != NULL);
}

int main(void)
{
    tdi_module fast = build(kernels);
    /* A build for debugging runs each thread as it is written. */
    tdi_module plain;
    CHECK_OK(try_build(kernels, "-G", &plain));
    CHECK_OK(td_set_num_threads(1));
    if (!TDI_SANITIZED) {
        test_rounds_follow_memory(&fast);
    }
    test_trap_names_thread(&fast);
    test_results(&fast, &plain);
    CHECK_OK(td_set_num_threads(3));
    test_results(&fast, &plain);
    tdi_module_free(&fast);
    tdi_module_free(&plain);
    return 0;
}
