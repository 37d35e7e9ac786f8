#include "raw/module.h"

#include "device/device.h"
#include "device/driver.h"
#include "profile/span.h"
#include "raw/source.h"

#include <stdlib.h>

static td_status check_options(const td_compile_options *options)
{
    if (options->struct_size != sizeof *options) {
        return tdi_fail(TD_INVALID,
                        "td_module_compile: struct_size must be sizeof(td_compile_options)");
    }
    if (options->log != NULL) {
        *options->log = NULL;
    }
    bool has_flags =
        options->flag_count == 0 || (options->flag_count > 0 && options->flags != NULL);
    for (int i = 0; has_flags && i < options->flag_count; i++) {
        has_flags = options->flags[i] != NULL;
    }
    return has_flags
               ? TD_OK
               : tdi_fail(TD_INVALID, "td_module_compile: flags must hold flag_count strings");
}

static td_status build(td_module *module, td_device *device, const char *text,
                       const td_compile_options *options, tdi_text *log)
{
    TDI_TRY(tdi_source_prepare(device, text, options, &module->arena, &module->source));
    TDI_TRY(tdi_declarations_read(module->source.main.text, &module->arena, &module->declarations));
    if (tdi_is_gpu(device)) {
        return tdi_gpu_module_build(module, device, log);
    }
    tdi_source source = module->source;
    source.error_log = log;
    TDI_TRY(tdi_module_build(device, &source, &module->loaded));
    tdi_text_append(log, "%s", tdi_module_warnings(&module->loaded));
    return TD_OK;
}

td_status td_module_compile(td_device *device, const char *source,
                            const td_compile_options *options, td_module **out)
{
    static const td_compile_options defaults = {.struct_size = sizeof defaults};
    options = options != NULL ? options : &defaults;
    TDI_TRY(check_options(options));
    TDI_REQUIRE(source);
    TDI_REQUIRE(out);
    if (device == NULL) {
        TDI_TRY(td_get_device(&device));
    }
    td_module *module = calloc(1, sizeof *module);
    if (module == NULL) {
        return tdi_no_memory();
    }
    module->references = 1;
    tdi_text log = {0};
    const td_status status =
        TDI_COMPILING("CUDA C module", device, build(module, device, source, options, &log));
    if (options->log != NULL && log.length > 0) {
        *options->log = log.data;
    } else {
        tdi_text_discard(&log);
    }
    if (status == TD_OK) {
        *out = module;
    } else {
        td_module_release(module);
    }
    return status;
}

td_module *td_module_retain(td_module *module)
{
    module->references++;
    return module;
}

void td_module_release(td_module *module)
{
    if (module == NULL || --module->references > 0) {
        return;
    }
    /* The driver does not promise to keep the code of kernels that are still queued. */
    if (module->kernels != NULL && tdi_is_gpu(module->loaded.device)) {
        TDI_CUDA_RESULT(module->loaded.device, cuCtxSynchronize, );
    }
    for (td_kernel *kernel = module->kernels, *next = NULL; kernel != NULL; kernel = next) {
        next = kernel->next;
        tdi_kernel_free(kernel);
    }
    tdi_module_free(&module->loaded);
    tdi_arena_free(&module->arena);
    free(module);
}

td_device *td_module_device(const td_module *module)
{
    return module->loaded.device;
}

static td_status find_global(const tdi_module *loaded, const char *name, void **address,
                             size_t *size)
{
    if (!tdi_is_gpu(loaded->device)) {
        return tdi_module_global(loaded, name, address, size);
    }
    const int result =
        TDI_CUDA_RESULT(loaded->device, cuModuleGetGlobal, address, size, loaded->handle, name);
    if (result == TDI_CU_NOT_FOUND) {
        return tdi_fail(TD_INVALID,
                        "the module has no __device__ or __constant__ variable named '%s'", name);
    }
    return tdi_driver_status(result, "cuModuleGetGlobal");
}

void tdi_module_release_owner(void *module)
{
    td_module_release(module);
}

td_status td_module_global(td_module *module, const char *name, td_array **out)
{
    TDI_REQUIRE(module);
    TDI_REQUIRE(name);
    TDI_REQUIRE(out);
    void *address = NULL;
    size_t size = 0;
    TDI_TRY(find_global(&module->loaded, name, &address, &size));
    const int64_t extent = (int64_t)size;
    const td_buffer buffer = {.struct_size = sizeof buffer,
                              .device = module->loaded.device,
                              .data = address,
                              .dtype = TD_U8,
                              .ndim = 1,
                              .shape = &extent,
                              .release = tdi_module_release_owner,
                              .owner = module};
    TDI_TRY(td_array_wrap(&buffer, out));
    td_module_retain(module);
    return TD_OK;
}
