/* Building modules for the CPU: names, arguments, options, the cache, and every refusal. */
#include "emulate.h"
#include "jit/emulate/emulate.h"
#include "jit/folder.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

/* clang-format off */
static const char declarations[] =
    "#include <stdio.h>\n#include <math.h>\n#include <stdint.h>\n#include <cuda_runtime.h>\n"
    "#define KERNEL(name, T) extern \"C\" __global__ void fill_##name(T *out) { *out = M_PI; }\n"
    "KERNEL(float, float) KERNEL(int, int32_t)\n"
    CUDA(
    struct Job { char tag; double scale; int *out; };
    template <class A, class B> struct Pair { A a; B b; };

    __constant__ float weights[4], bias = 0.5f;
    static __device__ Pair<int, double> __align__(32) state{7, 1};
    __device__ const int fixed[] = {1, 2};

    extern "C" {
    __global__ void declared_first(int *out);
    __global__ void declared_first(int *out) { *out = 1; }
    __global__ void by_value(char c, const __grid_constant__ Job job, int4 v, uint n = max(1, 2))
    {
        job.out[0] = c + job.tag, job.out[1] = job.scale * n;
        job.out[2] = v.x * 1000 + v.y * 100 + v.z * 10 + v.w;
    }
    }

    namespace outer { namespace {
    constexpr int limit = 64;
    __launch_bounds__(limit, 2) static __global__ void inner(int *out) { *out = limit; }
    } __device__ int counter; }

    template <class T, int value = 0> __global__ void generic(T *out) { *out = value; }
    template __global__ void generic<int, 5>(int *);

    __global__ void twice(int *) {}
    __global__ void twice(float *) {}

    struct Doubler { inline __host__ __device__ __forceinline__ float operator()(float x) const { return 2 * x; } };
    __global__ void weigh(float *out)
    {
        auto add = [=] __device__ (float x) { return x + bias; };
        int *heap = new int(fixed[1]);
        out[threadIdx.x] = add(Doubler()(weights[threadIdx.x])) + *heap;
        delete heap;
        atomicAdd(&state.a, 1);
    }

    struct Shape { __device__ virtual int sides() const = 0; };
    struct Square : Shape { __device__ int sides() const override { return 4; } };
    struct Cell { int value; __device__ Cell() {} __device__ ~Cell() {} };
    __device__ Cell kept;
    __device__ int count_sides(const Shape &shape) { return shape.sides(); }
    __device__ int (*counter)(const Shape &) = count_sides;
    __global__ void classes(int *out)
    {
        __shared__ Cell cell;
        kept.value = cell.value = counter(Square());
        *out = kept.value + cell.value;
    }

    __device__ int never_returns_a_value(int *out) { *out = 6; }
    __global__ void loose(int *out)
    {
        extern __shared__ int unused[];
        if ([] { return unused != nullptr; }()) never_returns_a_value(out);
    }

    __global__ void speak(int x) { printf("thread %d says %.1f %s\n", threadIdx.x, x / 2.0f, "};"); }
    __global__ void trap() { __trap(); }
);
/* clang-format on */

static int first_result(const tdi_module *module, const char *name)
{
    int out = 0;
    CHECK_OK(launch(module, name, line_of(1, 1), ARGUMENTS(POINTER(&out))));
    return out;
}

static int result_of(const tdi_source *source)
{
    tdi_module module;
    CHECK_OK(tdi_module_build(td_cpu(), source, &module));
    const int result = first_result(&module, "k");
    tdi_module_free(&module);
    return result;
}

static void test_kernel_names(const tdi_module *module)
{
    CHECK(first_result(module, "fill_int") == 3);
    CHECK(first_result(module, "declared_first") == 1);
    CHECK(first_result(module, "outer::inner") == 64);
    CHECK(first_result(module, "generic<int,5>") == 5);
    CHECK(first_result(module, "classes") == 8);
    CHECK(first_result(module, "loose") == 6);
    tdi_kernel kernel;
    CHECK_FAILS(tdi_module_kernel(module, "generic", &kernel), TD_INVALID,
                "no kernel named 'generic'");
    CHECK_FAILS(tdi_module_kernel(module, "twice", &kernel), TD_INVALID, "several kernels");
}

static void test_arguments(const tdi_module *module)
{
    int out[3] = {0};
    struct {
        char tag;
        double scale;
        int *out;
    } job = {3, 1.5, out};
    _Alignas(16) int unaligned[] = {0, 1, 2, 3, 4};
    CHECK_OK(launch(module, "by_value", line_of(1, 1),
                    ARGUMENTS(&(char){4}, &job, &unaligned[1], &(unsigned){6})));
    CHECK(out[0] == 7 && out[1] == 9 && out[2] == 1234);

    tdi_kernel kernel;
    CHECK_OK(tdi_module_kernel(module, "by_value", &kernel));
    const tdi_emulated_kernel *facts = kernel.handle;
    const tdi_parameter_layout layouts[] = {{1, 1, 0}, {24, 8, 0}, {16, 16, 0}, {4, 4, 0}};
    CHECK(facts->parameter_count == 4 && memcmp(facts->parameters, layouts, sizeof layouts) == 0);
    CHECK(strcmp(tdi_emulated_signature(facts), "_Z13tdi_signatureIFvc3Job4int4jEEvv") == 0);
}

static void test_globals(const tdi_module *module)
{
    void *weights = NULL;
    void *state = NULL;
    void *other = NULL;
    size_t size = 0;
    CHECK(tdi_module_global(module, "weights", &weights, &size) == TD_OK && size == 16);
    CHECK(tdi_module_global(module, "state", &state, &size) == TD_OK && size == 16);
    CHECK(tdi_module_global(module, "outer::counter", &other, &size) == TD_OK && size == 4);
    CHECK(tdi_module_global(module, "bias", &other, &size) == TD_OK && *(float *)other == 0.5F);
    CHECK_FAILS(tdi_module_global(module, "weigh", &other, &size), TD_INVALID, "'weigh'");
    CHECK_FAILS(tdi_module_global(module, "fixed", &other, &size), TD_UNSUPPORTED, "const");

    float out[4];
    memcpy(weights, (float[]){1, 2, 3, 4}, sizeof out);
    CHECK_OK(launch(module, "weigh", line_of(1, 4), ARGUMENTS(POINTER(out))));
    CHECK(out[0] == 4.5F && out[3] == 10.5F && *(int *)state == 11);

    tdi_module twin = build(declarations);
    CHECK(tdi_module_global(&twin, "state", &state, &size) == TD_OK && *(int *)state == 7);
    tdi_module_free(&twin);
}

static void test_launch_limits(const tdi_module *module)
{
    static const struct {
        tdi_launch_shape shape;
        const char *message;
    } cases[] = {
        {{{0, 1, 1}, {1, 1, 1}, 0}, "grid.x must be from 1 to 2147483647"},
        {{{1, 65536, 1}, {1, 1, 1}, 0}, "grid.y must be from 1 to 65535"},
        {{{1, 1, 1}, {1, 1, 65}, 0}, "block.z must be from 1 to 64"},
        {{{1, 1, 1}, {33, 32, 1}, 0}, "may have 1024 threads, got 1056"},
        {{{1, 1, 1}, {1, 1, 1}, 49153}, "shared memory may be 49152 bytes"},
    };
    for (size_t i = 0; i < TDI_COUNT_OF(cases); i++) {
        CHECK_FAILS(launch(module, "trap", cases[i].shape, NULL), TD_INVALID, cases[i].message);
    }
    CHECK_FAILS(launch(module, "outer::inner", line_of(1, 65), NULL), TD_INVALID,
                "64 threads by its __launch_bounds__");
    CHECK_FAILS(launch(module, "trap", line_of(1, 1), NULL), TD_DEVICE_FAILED, "__trap was called");
}

static void test_printf(const tdi_module *module)
{
    FILE *capture = tmpfile();
    const int saved = dup(STDOUT_FILENO);
    CHECK(capture != NULL && saved >= 0 && dup2(fileno(capture), STDOUT_FILENO) >= 0);
    CHECK_OK(launch(module, "speak", line_of(1, 2), ARGUMENTS(&(int){3})));
    CHECK(dup2(saved, STDOUT_FILENO) >= 0);
    char text[64] = "";
    CHECK(pread(fileno(capture), text, sizeof text - 1, 0) > 0);
    CHECK(strcmp(text, "thread 0 says 1.5 };\nthread 1 says 1.5 };\n") == 0);
    fclose(capture);
    close(saved);
}

static void test_assert(void)
{
    const char *text = "\n__global__ void k() { __syncthreads(); assert(threadIdx.x != 5); }";
    tdi_module module = build(text);
    CHECK_FAILS(launch(&module, "k", line_of(1, 8), NULL), TD_DEVICE_FAILED,
                "user.cu:2: in k, thread (5, 0, 0) of block (0, 0, 0): assertion failed: "
                "threadIdx.x != 5");
    CHECK_OK(launch(&module, "k", line_of(1, 5), NULL));
    tdi_module_free(&module);
    CHECK_OK(try_build(text, "-DNDEBUG", &module));
    CHECK_OK(launch(&module, "k", line_of(1, 8), NULL));
    tdi_module_free(&module);
}

static void test_options_and_headers(void)
{
    /* The prelude uses the names T and x too. */
    const char *options[] = {
        "-DT=100", "--define-macro=x",      "-D",         "TWICE(a)=(2 * a)", "-DGONE",
        "-UGONE",  "--pre-include=a b/c.h", "-std=c++14", "--use_fast_math",  "-arch=sm_90"};
    const tdi_file headers[] = {{"a b/c.h", "#include \"d.h\""}, {"d.h", "enum { D = 4000 };"}};
    const tdi_source source = {
        .main =
            {"$(odd) \"name\"\n%s\\",
             "#ifndef GONE\n__global__ void k(int *out) { *out = T + x + TWICE(10) + D; }\n#endif"},
        .headers = headers,
        .header_count = 2,
        .options = options,
        .option_count = TDI_COUNT_OF(options)};
    CHECK(result_of(&source) == 4121);
}

static void test_no_contraction(void)
{
    static const char *const cases[][2] = {
        {"--fmad=false", "__global__ void k(float *v) { v[0] = v[0] * v[0] + v[1]; }"},
        {"--fmad=true", "__global__ void k(float *v) { v[0] = __fmul_rn(v[0], v[0]) + v[1]; }"},
    };
    for (size_t i = 0; i < TDI_COUNT_OF(cases); i++) {
        tdi_module module;
        float values[] = {1 + 0x1p-13F, -1};
        const float twice_rounded = values[0] * values[0] + values[1];
        CHECK(twice_rounded != fmaf(values[0], values[0], values[1]));
        CHECK_OK(try_build(cases[i][1], cases[i][0], &module));
        CHECK_OK(launch(&module, "k", line_of(1, 1), ARGUMENTS(POINTER(values))));
        CHECK(values[0] == twice_rounded);
        tdi_module_free(&module);
    }
}

static void test_changed_file_is_rebuilt(const tdi_path *folder)
{
    const char *options[] = {"-I", folder->text};
    const tdi_source source = {
        .main = {"k.cu", "__global__ void k(int *out) { *out =\n#include <n.h>\n; }"},
        .options = options,
        .option_count = 2};
    for (int n = 1; n <= 2; n++) {
        CHECK_OK(tdi_folder_write(folder, "n.h", n == 1 ? "1" : "2", 1));
        CHECK(result_of(&source) == n);
    }
}

/* The compiler here counts its runs, and a new script is a new compiler. */
static void test_cache_and_compiler(const tdi_path *folder)
{
    const tdi_source source = {.main = {"k.cu", "__global__ void k(int *out) { *out = 8; }"}};
    const char script[] = "#!/bin/sh\nprintf x >> \"$0.runs\"\nexec ${REAL_CXX:-c++} \"$@\"\n";
    const tdi_path compiler = tdi_folder_path(folder, "my compiler");
    CHECK_OK(tdi_folder_write(folder, "my compiler", script, strlen(script)));
    const char *real = getenv("CXX");
    CHECK(real == NULL || setenv("REAL_CXX", real, 1) == 0);
    CHECK(chmod(compiler.text, 0700) == 0 && setenv("CXX", compiler.text, 1) == 0);
    for (int round = 0; round < 2; round++) {
        tdi_blob runs;
        CHECK(result_of(&source) == 8);
        CHECK(tdi_folder_read(folder, "my compiler.runs", &runs) == TD_OK && runs.size == 2);
        free(runs.data);
    }
    tdi_module module;
    CHECK(setenv("CXX", "no-such-compiler --flag", 1) == 0);
    CHECK_FAILS(tdi_module_build(td_cpu(), &source, &module), TD_UNSUPPORTED,
                "needs a C++ compiler, and 'no-such-compiler --flag' was not found");
}

static void test_refusals(void)
{
    static const struct {
        const char *text;
        td_status status;
        const char *message;
    } cases[] = {
        {"\n\n__global__ void k() { missing(); }", TD_COMPILE_FAILED, "user.cu:3:"},
        {"__global__ void\n__launch_bounds__(\n1) k() {}\n\nint x = y;", TD_COMPILE_FAILED,
         "user.cu:5:"},
        {"#include <vector>", TD_COMPILE_FAILED, "user.cu:1:"},
        {"__global__ void k( { [ \"", TD_COMPILE_FAILED, "user.cu:1:"},
        {"}} namespace { __device__ extern __shared__ alignas(", TD_COMPILE_FAILED, "user.cu:1:"},
        {"__device__ int lost(); __global__ void k() { lost(); }", TD_COMPILE_FAILED, "lost"},
        {"__global__ void k() {\nasm volatile(\"exit;\"); }", TD_UNSUPPORTED,
         "user.cu:2: inline PTX needs a GPU"},
        {"texture<float, 2> image;", TD_UNSUPPORTED, "user.cu:1: a texture"},
        {"__global__ void k(cudaTextureObject_t t) {}", TD_UNSUPPORTED, "a texture"},
        {"__global__ void k() { k<<<1, 1>>>(); }", TD_UNSUPPORTED, "a launch from a kernel"},
    };
    tdi_module module;
    for (size_t i = 0; i < TDI_COUNT_OF(cases); i++) {
        CHECK_FAILS(try_build(cases[i].text, NULL, &module), cases[i].status, cases[i].message);
    }
    CHECK_FAILS(try_build("struct int4 {};", NULL, &module), TD_COMPILE_FAILED, "\nsystem/jit/");
    CHECK_FAILS(try_build("", "-DA=1\n#error", &module), TD_INVALID, "an option cannot define");
    tdi_file header = {"../outside.h", "\nint x = y;"};
    const tdi_source source = {
        .main = {"k.cu", "#include \"lib/h.h\""}, .headers = &header, .header_count = 1};
    CHECK_FAILS(tdi_module_build(td_cpu(), &source, &module), TD_INVALID, "../outside.h");
    header.name = "lib/h.h";
    CHECK_FAILS(tdi_module_build(td_cpu(), &source, &module), TD_COMPILE_FAILED, "lib/h.h:2:");
}

int main(void)
{
    tdi_path folder;
    CHECK_OK(tdi_folder_new(&folder));
    CHECK(setenv("TREADLE_CACHE_DIR", tdi_folder_path(&folder, "cache").text, 1) == 0);
    tdi_module module = build(declarations);
    test_kernel_names(&module);
    test_arguments(&module);
    test_globals(&module);
    test_launch_limits(&module);
    test_printf(&module);
    tdi_module_free(&module);
    test_assert();
    test_options_and_headers();
    test_no_contraction();
    test_refusals();
    test_changed_file_is_rebuilt(&folder);
    test_cache_and_compiler(&folder);
    tdi_folder_remove(&folder);
    return 0;
}
