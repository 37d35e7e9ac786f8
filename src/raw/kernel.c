/* Looking kernels up, and their parameters and attributes. */
#include "device/device.h"
#include "device/driver.h"
#include "jit/emulate/emulate.h"
#include "raw/module.h"
#include "raw/signature.h"
#include "raw/source.h"

#include <stdlib.h>

static td_status find_on_cpu(const td_module *module, td_kernel *kernel, tdi_kernel_type *out)
{
    TDI_TRY(tdi_module_kernel(&module->loaded, kernel->name, &kernel->loaded));
    const tdi_emulated_kernel *emulated = kernel->loaded.handle;
    *out = (tdi_kernel_type){tdi_emulated_signature(emulated), emulated->parameters,
                             emulated->parameter_count};
    return TD_OK;
}

static void apply_layout(const tdi_parameter_layout *layout, td_parameter *parameter)
{
    parameter->size = (int)layout->size;
    parameter->alignment = (int)layout->alignment;
    if (layout->is_enum && layout->size <= sizeof(int64_t)) {
        static const td_dtype by_size[] = {[1] = TD_U8, [2] = TD_I16, [4] = TD_I32, [8] = TD_I64};
        parameter->kind = TD_PARAMETER_NUMBER;
        parameter->dtype = by_size[layout->size];
        parameter->lanes = 1;
    }
    /* A source's own type may have the name of one of CUDA's. */
    if (parameter->kind != TD_PARAMETER_POINTER &&
        parameter->lanes * td_dtype_size(parameter->dtype) != parameter->size) {
        parameter->kind = TD_PARAMETER_STRUCT;
        parameter->lanes = 0;
    }
}

static td_status describe_parameters(const td_module *module, const tdi_kernel_type *type,
                                     td_kernel *kernel)
{
    td_parameter *parameters =
        tdi_arena_alloc(&kernel->arena, (size_t)type->count + 1, sizeof *parameters);
    if (parameters == NULL) {
        return tdi_no_memory();
    }
    const bool has_types =
        type->signature != NULL &&
        tdi_signature_read(type->signature, &kernel->arena, parameters, type->count);
    const tdi_kernel_declaration *text = tdi_declarations_find(module->declarations, kernel->name);
    const bool has_names = text != NULL && text->parameter_count == type->count;
    for (int i = 0; i < type->count; i++) {
        if (!has_types) {
            parameters[i] = (td_parameter){.type = "unknown type", .kind = TD_PARAMETER_STRUCT};
        }
        parameters[i].name = has_names ? text->parameter_names[i] : "";
        apply_layout(&type->layouts[i], &parameters[i]);
        kernel->packed_bytes += tdi_slot_bytes(&parameters[i]);
    }
    kernel->parameters = parameters;
    kernel->parameter_count = type->count;
    return TD_OK;
}

static td_status describe(const td_module *module, const char *name, td_kernel *kernel)
{
    kernel->device = module->loaded.device;
    kernel->name = tdi_keep_format(&kernel->arena, "%s", name);
    if (kernel->name == NULL) {
        return tdi_no_memory();
    }
    tdi_kernel_type type = {0};
    TDI_TRY(
        (tdi_is_gpu(kernel->device) ? tdi_gpu_kernel_find : find_on_cpu)(module, kernel, &type));
    int shared_bytes = 0;
    TDI_TRY(td_kernel_get_attribute(kernel, TD_KERNEL_MAX_THREADS, &kernel->max_threads));
    TDI_TRY(td_kernel_get_attribute(kernel, TD_KERNEL_MAX_DYNAMIC_SHARED_BYTES, &shared_bytes));
    kernel->max_shared_bytes = shared_bytes;
    return describe_parameters(module, &type, kernel);
}

static td_kernel *find_known(td_kernel *kernel, const char *name)
{
    while (kernel != NULL && strcmp(kernel->name, name) != 0) {
        kernel = kernel->next;
    }
    return kernel;
}

td_status td_module_kernel(td_module *module, const char *name, td_kernel **out)
{
    TDI_REQUIRE(module);
    TDI_REQUIRE(name);
    TDI_REQUIRE(out);
    td_kernel *first = module->kernels;
    td_kernel *known = find_known(first, name);
    if (known != NULL) {
        *out = known;
        return TD_OK;
    }
    td_kernel *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL) {
        return tdi_no_memory();
    }
    fresh->module = module;
    const td_status status = describe(module, name, fresh);
    /* Another thread may have added the same kernel meanwhile. */
    while (status == TD_OK && known == NULL) {
        fresh->next = first;
        const bool is_added = atomic_compare_exchange_strong(&module->kernels, &first, fresh);
        known = is_added ? fresh : find_known(first, name);
    }
    if (known != fresh) {
        tdi_kernel_free(fresh);
    }
    TDI_TRY(status);
    *out = known;
    return TD_OK;
}

void tdi_kernel_free(td_kernel *kernel)
{
    tdi_arena_free(&kernel->arena);
    free(kernel);
}

int td_kernel_parameter_count(const td_kernel *kernel)
{
    return kernel->parameter_count;
}

const td_parameter *td_kernel_parameter(const td_kernel *kernel, int index)
{
    return index >= 0 && index < kernel->parameter_count ? &kernel->parameters[index] : NULL;
}

td_status td_kernel_get_attribute(const td_kernel *kernel, td_kernel_attribute attribute, int *out)
{
    TDI_REQUIRE(kernel);
    TDI_REQUIRE(out);
    if ((unsigned)attribute > TD_KERNEL_SHARED_CARVEOUT) {
        return tdi_fail(TD_INVALID, "%s: there is no attribute %d", kernel->name, (int)attribute);
    }
    if (tdi_is_gpu(kernel->device)) {
        return TDI_CUDA(kernel->device, cuFuncGetAttribute, out, attribute, kernel->loaded.handle);
    }
    const tdi_emulated_kernel *emulated = kernel->loaded.handle;
    *out = 0;
    if (attribute == TD_KERNEL_MAX_THREADS) {
        *out = emulated->max_threads > 0 && emulated->max_threads < 1024
                   ? (int)emulated->max_threads
                   : 1024;
    } else if (attribute == TD_KERNEL_MAX_DYNAMIC_SHARED_BYTES) {
        *out = (int)emulated->max_shared_bytes;
    }
    return TD_OK;
}

td_status td_kernel_set_attribute(td_kernel *kernel, td_kernel_attribute attribute, int value)
{
    TDI_REQUIRE(kernel);
    const bool is_limit = attribute == TD_KERNEL_MAX_DYNAMIC_SHARED_BYTES;
    if (!is_limit && attribute != TD_KERNEL_SHARED_CARVEOUT) {
        return tdi_fail(TD_INVALID, "%s: attribute %d cannot be set", kernel->name, (int)attribute);
    }
    if (tdi_is_gpu(kernel->device)) {
        TDI_TRY(
            TDI_CUDA(kernel->device, cuFuncSetAttribute, kernel->loaded.handle, attribute, value));
    } else if (is_limit) {
        if (value < 0 || value > TDI_MAX_SHARED_BYTES) {
            return tdi_fail(TD_INVALID,
                            "%s: dynamic shared memory may be raised to %d bytes, got %d",
                            kernel->name, TDI_MAX_SHARED_BYTES, value);
        }
        ((tdi_emulated_kernel *)kernel->loaded.handle)->max_shared_bytes = (unsigned)value;
    }
    if (is_limit) {
        kernel->max_shared_bytes = value;
    }
    return TD_OK;
}

td_status tdi_kernel_set_cache_config(td_kernel *kernel, int config)
{
    return tdi_is_gpu(kernel->device)
               ? TDI_CUDA(kernel->device, cuFuncSetCacheConfig, kernel->loaded.handle, config)
               : TD_OK;
}
