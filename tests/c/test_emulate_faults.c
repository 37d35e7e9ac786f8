/* A kernel's faults are errors from its launch or, under the sanitizers, their reports. */
#include "base/sanitize.h"
#include "emulate.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char kernels[] =
    "__global__ void global(int *p, int i) { __syncthreads(); p[i] = 1; }\n"
    "__global__ void vector(int *p, int i) { *p = __ldg((const int4 *)(p + i)).x; }\n"
    "__global__ void dynamic(int *p, int i) { extern __shared__ int s[]; s[i] = 1; }\n"
    "__global__ void fixed(int *p, int i) { __shared__ int s[8]; s[i] = 1; *p = s[0]; }\n"
    "__device__ void descend(volatile int *above, int depth) {\n"
    "    volatile int frame[256] = {*above};\n"
    "    if (depth > 0) descend(frame, depth - 1);\n"
    "    *above = frame[0];\n"
    "}\n"
    "__global__ void deep(int *p, int i) { __syncwarp(); if (threadIdx.x == 0) descend(p, i); }\n"
    "__global__ void store(int *p, int i) { if (blockIdx.x == 37) p[i] = 1; }\n"
    "__global__ void late(int *p, int i) {\n"
    "    __syncthreads();\n"
    "    if (blockIdx.x == 5 && threadIdx.x == 2) p[i] = 1;\n"
    "}\n"
    "__global__ void divide(int *p, int i) { if (blockIdx.x == 63) p[0] = p[1] / i; }\n"
    "__global__ void trap(int *p, int i) { if (i) __builtin_trap(); }\n"
    "__global__ void print(char *p, int i) { printf(\"%s%s\", p + 4 * i, p); }\n";

static void run(const tdi_module *module, const char *name, int index)
{
    int *values = aligned_alloc(16, 8 * sizeof *values);
    CHECK(values != NULL);
    memset(values, 0, 8 * sizeof *values);
    const tdi_launch_shape shape = {{1, 1, 1}, {4, 1, 1}, 8 * sizeof(int)};
    CHECK_OK(launch(module, name, shape, ARGUMENTS(POINTER(values), &index)));
    free(values);
}

static void test_report(const tdi_module *module, const char *name, int good, int bad,
                        const char *report)
{
    run(module, name, good);
    FILE *capture = tmpfile();
    CHECK(capture != NULL);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(fileno(capture), STDERR_FILENO);
        run(module, name, bad);
        _Exit(0);
    }
    int outcome = 0;
    CHECK(child > 0 && waitpid(child, &outcome, 0) == child);
    char text[4096] = "";
    CHECK(pread(fileno(capture), text, sizeof text - 1, 0) >= 0);
    fclose(capture);
    tdi_set_message("%s reported: %s", name, text);
    CHECK(outcome != 0 && strstr(text, report) != NULL);
}

enum {
    PAGE_INTS = 16384,
    HANDLED = 42
};

/* Zeros, and then as many that may not be touched. */
static int *fenced;

static void test_error(const tdi_module *module, const char *name, int good, int bad,
                       const char *message)
{
    for (int repeat = 0; repeat < 3; repeat++) {
        memset(fenced, 0, 8 * sizeof *fenced);
        CHECK(launch(module, name, line_of(64, 4), ARGUMENTS(POINTER(fenced), &bad)) ==
              TD_DEVICE_FAILED);
        CHECK(strstr(td_last_error(), message) != NULL);
        CHECK_OK(launch(module, name, line_of(64, 4), ARGUMENTS(POINTER(fenced), &good)));
    }
}

static void test_errors(const tdi_module *module)
{
    char message[128];
    snprintf(message, sizeof message,
             "in store, block (37, 0, 0): illegal memory access at address %p",
             (void *)(fenced + PAGE_INTS));
    test_error(module, "store", 0, PAGE_INTS, message);
    CHECK(fenced[0] == 1);
    test_error(module, "late", 0, PAGE_INTS, "thread (2, 0, 0) of block (5, 0, 0): illegal memory");
    test_error(module, "deep", 100, 900, "stack overflow");
    test_error(module, "trap", 0, 1, "illegal operation");
    test_error(module, "print", 0, PAGE_INTS, "illegal memory access");
#ifdef __x86_64__
    test_error(module, "divide", 1, 0, "block (63, 0, 0): integer division by zero");
#endif
}

static void leave(int number)
{
    _Exit(number == SIGSEGV ? HANDLED : 1);
}

/* How a process ends that has `earlier` for a handler, and faults in a kernel and then outside. */
static int outcome_of_host_fault(void (*earlier)(int))
{
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, earlier);
        tdi_module module = build(kernels);
        test_error(&module, "store", 0, PAGE_INTS, "illegal memory access");
        ((volatile int *)fenced)[PAGE_INTS - 1] = earlier == SIG_DFL ? 1 : 2;
        ((volatile int *)fenced)[PAGE_INTS] = 1;
        _Exit(0);
    }
    int outcome = 0;
    CHECK(child > 0 && waitpid(child, &outcome, 0) == child);
    CHECK(fenced[PAGE_INTS - 1] == (earlier == SIG_DFL ? 1 : 2));
    return outcome;
}

static void test_other_faults_are_passed_on(void)
{
    int outcome = outcome_of_host_fault(SIG_DFL);
    CHECK(WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGSEGV);
    outcome = outcome_of_host_fault(leave);
    CHECK(WIFEXITED(outcome) && WEXITSTATUS(outcome) == HANDLED);
}

static struct sigaction displaced;

/* What Python's faulthandler does after it has printed. */
static void step_aside(int number)
{
    sigaction(number, &displaced, NULL);
    raise(number);
}

static void test_later_handler(const tdi_module *module)
{
    const struct sigaction later = {.sa_handler = step_aside, .sa_flags = SA_NODEFER};
    CHECK(sigaction(SIGSEGV, &later, &displaced) == 0);
    test_error(module, "store", 0, PAGE_INTS, "memory access");
}

int main(void)
{
    const size_t bytes = PAGE_INTS * sizeof *fenced;
    fenced = mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(fenced != MAP_FAILED && mprotect(fenced + PAGE_INTS, bytes, PROT_NONE) == 0);
    if (!TDI_SANITIZED) {
        test_other_faults_are_passed_on();
    }
    tdi_module module = build(kernels);
    if (!TDI_SANITIZED) {
        for (int threads = 1; threads <= 4; threads += 3) {
            CHECK_OK(td_set_num_threads(threads));
            test_errors(&module);
        }
        test_later_handler(&module);
    } else {
        test_report(&module, "deep", 100, 900, "");
        test_report(&module, "global", 7, 8, "heap-buffer-overflow");
        test_report(&module, "global", 7, 8, "user.cu:1");
        test_report(&module, "vector", 4, 1, "misaligned address");
        test_report(&module, "dynamic", 7, 8, "use-after-poison");
        test_report(&module, "fixed", 7, 8, "index 8 out of bounds");
    }
    tdi_module_free(&module);
    return 0;
}
