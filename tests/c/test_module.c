/* treadle/module.h, on the current device. */
#include "check.h"
#include "emulate.h"
#include "raw/arguments.h"

#include <math.h>

static const char source[] =
    CUDA(__device__ int total; __global__ void add(const int *x, unsigned char times) {
        atomicAdd(&total, x[threadIdx.x] * times * SCALE);
    });

static td_launch_options shape_of(int64_t blocks, int64_t threads)
{
    return (td_launch_options){sizeof(td_launch_options), {blocks, 1, 1}, {threads, 1, 1}, 0};
}

static int read_int(const td_array *bytes)
{
    td_array *host = NULL;
    void *data = NULL;
    int value = 0;
    CHECK_OK(td_array_clone(NULL, td_cpu(), bytes, &host));
    CHECK_OK(td_array_data(host, &data));
    memcpy(&value, data, sizeof value);
    td_array_release(host);
    return value;
}

static void test_parameters(td_module *module, td_kernel *kernel)
{
    td_kernel *again = NULL;
    CHECK(td_module_kernel(module, "add", &again) == TD_OK && again == kernel);
    CHECK_FAILS(td_module_kernel(module, "sub", &again), TD_INVALID, "no kernel named 'sub'");
    CHECK(td_kernel_parameter_count(kernel) == 2 && td_kernel_parameter(kernel, 2) == NULL);
    const td_parameter *x = td_kernel_parameter(kernel, 0);
    CHECK(strcmp(x->name, "x") == 0 && strcmp(x->type, "const int *") == 0);
    CHECK(x->kind == TD_PARAMETER_POINTER && x->dtype == TD_I32 && x->points_to_const);
    CHECK(td_kernel_parameter(kernel, 1)->size == 1);
    int value = 0;
    CHECK(td_kernel_get_attribute(kernel, TD_KERNEL_MAX_THREADS, &value) == TD_OK && value == 1024);
    CHECK_FAILS(td_kernel_set_attribute(kernel, TD_KERNEL_REGISTERS, 1), TD_INVALID,
                "cannot be set");
}

static void test_launches(td_kernel *kernel)
{
    td_array *x = NULL;
    CHECK_OK(td_array_new(NULL, TD_I32, 1, (int64_t[]){8}, &x));
    CHECK_OK(td_array_fill(NULL, x, &(int){1}));
    td_argument arguments[] = {{.kind = TD_ARGUMENT_ARRAY, .array = x},
                               {.kind = TD_ARGUMENT_INTEGER, .integer = 5}};
    td_launch_options shape = shape_of(2, 8);
    CHECK_OK(td_kernel_launch(kernel, NULL, &shape, arguments, 2));

    CHECK_FAILS(td_kernel_launch(kernel, NULL, &shape, arguments, 1), TD_WRONG_TYPE, "takes 2");
    CHECK_FAILS(td_kernel_launch(kernel, NULL, &shape, NULL, 2), TD_INVALID, "arguments is NULL");
    CHECK_FAILS(td_kernel_launch(kernel, NULL, &(td_launch_options){0}, arguments, 2), TD_INVALID,
                "struct_size");
    arguments[1].integer = 256;
    CHECK_FAILS(td_kernel_launch(kernel, NULL, &shape, arguments, 2), TD_INVALID,
                "add: argument 2 (unsigned char times) must be from 0 to 255, got 256");
    arguments[1] = (td_argument){.kind = TD_ARGUMENT_TYPED, .dtype = TD_U8, .size = 1};
    CHECK_FAILS(td_kernel_launch(kernel, NULL, &shape, arguments, 2), TD_INVALID, "is NULL");
    td_array_release(x);
}

static void test_failed_compilations(void)
{
    char *log = NULL;
    td_module *module = NULL;
    td_compile_options options = {.struct_size = sizeof options, .name = "mine.cu", .log = &log};
    CHECK_FAILS(td_module_compile(NULL, "\n\nint x = unknown;", &options, &module),
                TD_COMPILE_FAILED, "unknown");
    CHECK(module == NULL && log != NULL);
    CHECK(strstr(log, "mine.cu:3") != NULL || strstr(log, "mine.cu(3)") != NULL);
    td_text_free(log);
    options.flag_count = 1;
    CHECK_FAILS(td_module_compile(NULL, "", &options, &module), TD_INVALID, "flags");
    CHECK(log == NULL);
    CHECK_FAILS(td_module_compile(NULL, NULL, NULL, &module), TD_INVALID, "source is NULL");
}

static uint16_t half_of(double value)
{
    uint16_t bits = 0;
    CHECK_OK(
        tdi_pack_number(TD_F16, &(td_argument){.kind = TD_ARGUMENT_REAL, .real = value}, &bits));
    return bits;
}

static void test_half_precision(void)
{
    for (uint16_t bits = 0; bits <= 0x7c00; bits++) {
        double value = 0;
        CHECK_OK(tdi_pack_number(
            TD_F64, &(td_argument){TD_ARGUMENT_TYPED, TD_F16, 2, .data = &bits}, &value));
        CHECK(half_of(value) == bits && half_of(-value) == (bits | 0x8000));
    }
    CHECK(half_of(1) == 0x3c00 && half_of(0x1p-24) == 1 && half_of(NAN) > 0x7c00);
    CHECK(half_of(2049) == half_of(2048) && half_of(2051) == half_of(2052));
    uint16_t bits = 0;
    const td_argument large = {.kind = TD_ARGUMENT_INTEGER, .integer = 65536};
    CHECK_FAILS(tdi_pack_number(TD_F16, &large, &bits), TD_INVALID, "range of float16");
    CHECK(tdi_pack_number(TD_BF16, &large, &bits) == TD_OK && bits == 0x4780);
}

int main(void)
{
    static const char *const flags[] = {"-O3", "-D", "SCALE=3"};
    const td_compile_options options = {
        .struct_size = sizeof options, .flags = flags, .flag_count = 3};
    td_module *module = NULL;
    td_kernel *kernel = NULL;
    td_array *total = NULL;
    CHECK_OK(td_module_compile(NULL, source, &options, &module));
    CHECK_OK(td_module_kernel(module, "add", &kernel));
    test_parameters(module, kernel);
    test_launches(kernel);
    CHECK_OK(td_module_global(module, "total", &total));
    td_module_release(module);
    CHECK(read_int(total) == 2 * 8 * 5 * 3);
    td_array_release(total);
    test_failed_compilations();
    test_half_precision();
    return 0;
}
