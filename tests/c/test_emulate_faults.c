/* A kernel's faults end the process with a report, rather than spoiling memory unseen. */
#include "emulate.h"
#include "jit/emulate/sanitize.h"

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
    "__global__ void deep(int *p, int i) { __syncwarp(); if (threadIdx.x == 0) descend(p, i); }\n";

static void run(const tdi_module *module, const char *name, int index)
{
    int *values = aligned_alloc(16, 8 * sizeof *values);
    CHECK(values != NULL);
    memset(values, 0, 8 * sizeof *values);
    const tdi_launch_shape shape = {{1, 1, 1}, {4, 1, 1}, 8 * sizeof(int)};
    CHECK_OK(launch(module, name, shape, ARGUMENTS(POINTER(values), &index)));
    free(values);
}

static void test_fault(const tdi_module *module, const char *name, int good, int bad,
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

int main(void)
{
    tdi_module module = build(kernels);
    test_fault(&module, "deep", 100, 900, "");
    if (TDI_SANITIZED) {
        test_fault(&module, "global", 7, 8, "heap-buffer-overflow");
        test_fault(&module, "global", 7, 8, "user.cu:1");
        test_fault(&module, "vector", 4, 1, "misaligned address");
        test_fault(&module, "dynamic", 7, 8, "use-after-poison");
        test_fault(&module, "fixed", 7, 8, "index 8 out of bounds");
    }
    tdi_module_free(&module);
    return 0;
}
