/* Users' CUDA C, and profiles, when memory runs out. */
#include "no_memory.h"
#include "profile/profile.h"

static const char header_name[] = "no_memory_scale.h";
static const char source[] =
    "#include \"no_memory_scale.h\"\n"
    "struct bulk { int numbers[300]; };\n"
    "__device__ int total;\n"
    "__global__ void add(unsigned char *x, bulk b) {\n"
    "    __shared__ int all[4];\n"
    "    all[threadIdx.x] = x[threadIdx.x];\n"
    "    __syncthreads();\n"
    "    x[threadIdx.x] = all[3 - threadIdx.x] * SCALE + b.numbers[299] + SHIFT;\n"
    "}\n";

static td_status compile(td_device *device, td_module **out)
{
    static const char *const flags[] = {"-DSHIFT=1", "-I.", "-O0"};
    return td_module_compile(device, source,
                             TD_OPTS(td_compile_options, .flags = flags, .flag_count = 3), out);
}

static td_status launch(const td_kernel *kernel, td_array *x)
{
    static const int numbers[300] = {[299] = 5};
    const td_argument arguments[] = {
        {.kind = TD_ARGUMENT_ARRAY, .array = x},
        {.kind = TD_ARGUMENT_BYTES, .size = sizeof numbers, .data = numbers}};
    return td_kernel_launch(kernel, NULL,
                            TD_OPTS(td_launch_options, .grid = {1, 1, 1}, .block = {4, 1, 1}),
                            arguments, 2);
}

static td_status capture_launch(const td_kernel *kernel, td_array *x, td_graph **out)
{
    TDI_TRY(td_capture_begin(td_array_device(x)));
    const td_status status = launch(kernel, x);
    if (status != TD_OK) {
        td_capture_cancel();
        return status;
    }
    return td_capture_end(out);
}

static td_module *compiled;

static tdi_hash compile_anew(td_device *device, int variant)
{
    (void)variant;
    td_module *module;
    MAKE(module, compile(device, &module));
    CHECK(td_module_device(module) == device);
    td_module_release(module);
    return 0;
}

static tdi_hash use_module(td_device *device, int variant)
{
    (void)variant;
    td_array *x = ramp(device, SHAPE(4));
    td_kernel *kernel;
    td_array *total;
    td_graph *graph;
    MAKE(kernel, td_module_kernel(compiled, "add", &kernel));
    MAKE(total, td_module_global(compiled, "total", &total));
    WRITE(x, launch(kernel, x));
    CHECK(HOLDS(x, uint8_t, 12, 10, 8, 6));
    MAKE(graph, capture_launch(kernel, x, &graph));
    WRITE(x, td_graph_launch(graph, NULL));
    td_graph_free(graph);
    const tdi_hash result = hash_array(0, x);
    RELEASE(x, total);
    return result;
}

/* A profile without memory counts the work as lost, and lets it go on. */
static tdi_hash profile(td_device *device, int variant)
{
    (void)variant;
    td_array *array = ramp(device, SHAPE(4));
    CHECK(tdi_profile_start(100));
    for (int i = 0; i < 2; i++) {
        ATTEMPT(td_array_fill(NULL, array, "x"), true);
    }
    tdi_log log = {0};
    ATTEMPT((log = tdi_profile_stop(), TD_OK), false);
    CHECK(log.event_count + log.dropped + log.lost == 2);
    tdi_log_free(&log);
    const tdi_hash result = hash_array(0, array);
    td_array_release(array);
    return result;
}

int main(void)
{
    FILE *header = fopen(header_name, "w");
    CHECK(header != NULL && fputs("#define SCALE 2\n", header) >= 0 && fclose(header) == 0);
    fail_on_each_device(profile, 1);
    fail_in_turn(compile_anew, gpu(0), 0);
    if (fails_while_compiling()) {
        fail_in_turn(compile_anew, td_cpu(), 0);
    }
    /* The stand-in NVRTC knows no kernels' names. */
    CHECK_OK(compile(td_cpu(), &compiled));
    fail_in_turn(use_module, td_cpu(), 0);
    td_module_release(compiled);
    CHECK(unlink(header_name) == 0);
    return 0;
}
