/* Compiles a CUDA C kernel and runs it on the current device: a GPU, or else the CPU. */
#include <stdio.h>
#include <treadle/treadle.h>

static const char source[] = "__global__ void scale(float *x, float factor)\n"
                             "{\n"
                             "    x[threadIdx.x] *= factor;\n"
                             "}\n";

static td_status scale(td_kernel *kernel, td_array *x, double factor)
{
    const td_launch_options shape = {
        .struct_size = sizeof shape, .grid = {1, 1, 1}, .block = {td_array_shape(x)[0], 1, 1}};
    const td_argument arguments[] = {{.kind = TD_ARGUMENT_ARRAY, .array = x},
                                     {.kind = TD_ARGUMENT_REAL, .real = factor}};
    return td_kernel_launch(kernel, NULL, &shape, arguments, 2);
}

int main(void)
{
    float values[] = {1, 2, 3, 4};
    const td_buffer buffer = {.struct_size = sizeof buffer,
                              .data = values,
                              .dtype = TD_F32,
                              .ndim = 1,
                              .shape = (int64_t[]){4}};
    td_module *module = NULL;
    td_kernel *kernel = NULL;
    td_array *host = NULL;
    td_array *x = NULL;
    const bool has_run = td_module_compile(NULL, source, NULL, &module) == TD_OK &&
                         td_module_kernel(module, "scale", &kernel) == TD_OK &&
                         td_array_wrap(&buffer, &host) == TD_OK &&
                         td_array_clone(NULL, td_module_device(module), host, &x) == TD_OK &&
                         scale(kernel, x, 2.5) == TD_OK && td_array_copy(NULL, host, x) == TD_OK;
    if (has_run) {
        printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    } else {
        fprintf(stderr, "%s\n", td_last_error());
    }
    td_array_release(x);
    td_array_release(host);
    td_module_release(module);
    return has_run && values[0] == 2.5F && values[3] == 10 ? 0 : 1;
}
