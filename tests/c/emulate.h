/* Builds and runs CUDA C on the CPU, for the tests of the runner. */
#ifndef TREADLE_TESTS_EMULATE_H
#define TREADLE_TESTS_EMULATE_H

#include "base/status.h"
#include "check.h"
#include "jit/module.h"
#include "random.h"

/* CUDA C as a string, on one line. */
#define CUDA(...) #__VA_ARGS__

/* The addresses of a kernel's arguments. */
#define ARGUMENTS(...) ((void *[]){__VA_ARGS__})

/* A pointer argument. */
#define POINTER(address) (&(const void *){address})

static inline td_status try_build(const char *text, const char *option, tdi_module *out)
{
    const tdi_source source = {
        .main = {"user.cu", text}, .options = &option, .option_count = option != NULL};
    return tdi_module_build(td_cpu(), &source, out);
}

static inline tdi_module build(const char *text)
{
    tdi_module module;
    CHECK_OK(try_build(text, NULL, &module));
    return module;
}

static inline td_status launch(const tdi_module *module, const char *name, tdi_launch_shape shape,
                               void **arguments)
{
    tdi_kernel kernel;
    TDI_TRY(tdi_module_kernel(module, name, &kernel));
    return tdi_launch(kernel, td_default_stream(td_cpu()), &shape, arguments);
}

static inline tdi_launch_shape line_of(uint32_t blocks, uint32_t threads)
{
    return (tdi_launch_shape){{blocks, 1, 1}, {threads, 1, 1}, 0};
}

#endif
