#include "jit/module.h"

#include "device/capture.h"
#include "device/cuda_graph.h"
#include "device/device.h"
#include "device/driver.h"
#include "jit/compile.h"
#include "jit/emulate/emulate.h"

#include <stdlib.h>

static tdi_hash hash_file(tdi_hash hash, const tdi_file *file)
{
    return tdi_hash_string(tdi_hash_string(hash, file->name), file->text);
}

tdi_hash tdi_source_hash(tdi_hash hash, const tdi_source *source)
{
    const int counts[] = {source->header_count, source->option_count};
    hash = hash_file(tdi_hash_bytes(hash, counts, sizeof counts), &source->main);
    for (int i = 0; i < source->header_count; i++) {
        hash = hash_file(hash, &source->headers[i]);
    }
    for (int i = 0; i < source->option_count; i++) {
        hash = tdi_hash_string(hash, source->options[i]);
    }
    return hash;
}

/* The pool may be keeping the memory that the code needs. td_pool_trim would also release foreign
 * arrays, whose owners must not be called while a caller holds a lock for compiling. */
static td_status load(td_device *device, const tdi_blob *image, void **handle)
{
    const td_status status = TDI_CUDA(device, cuModuleLoadData, handle, image->data);
    if (status != TD_NO_MEMORY || device->pool == NULL) {
        return status;
    }
    TDI_TRY(TDI_CUDA(device, cuCtxSynchronize, ));
    TDI_TRY(TDI_CUDA(device, cuMemPoolTrimTo, device->pool, 0));
    return TDI_CUDA(device, cuModuleLoadData, handle, image->data);
}

td_status tdi_module_build(td_device *device, const tdi_source *source, tdi_module *out)
{
    if (!tdi_is_gpu(device)) {
        tdi_emulated_module *emulated = NULL;
        TDI_TRY(tdi_emulated_build(source, &emulated));
        *out = (tdi_module){device, emulated};
        return TD_OK;
    }
    tdi_blob image = {0};
    TDI_TRY(tdi_compile_for_gpu(source, device->arch, &image));
    void *handle = NULL;
    const td_status status = load(device, &image, &handle);
    free(image.data);
    TDI_TRY(status);
    *out = (tdi_module){device, handle};
    return TD_OK;
}

void tdi_module_free(tdi_module *module)
{
    if (module->handle != NULL && tdi_is_gpu(module->device)) {
        TDI_CUDA_RESULT(module->device, cuModuleUnload, module->handle);
    } else if (module->handle != NULL) {
        tdi_emulated_free(module->handle);
    }
    *module = (tdi_module){0};
}

const char *tdi_module_warnings(const tdi_module *module)
{
    return tdi_is_gpu(module->device) ? "" : tdi_emulated_warnings(module->handle);
}

td_status tdi_module_kernel(const tdi_module *module, const char *name, tdi_kernel *out)
{
    if (!tdi_is_gpu(module->device)) {
        tdi_emulated_kernel *emulated = NULL;
        TDI_TRY(tdi_emulated_find_kernel(module->handle, name, &emulated));
        out->handle = emulated;
        return TD_OK;
    }
    return TDI_CUDA(module->device, cuModuleGetFunction, &out->handle, module->handle, name);
}

td_status tdi_module_global(const tdi_module *module, const char *name, void **address,
                            size_t *size)
{
    if (!tdi_is_gpu(module->device)) {
        return tdi_emulated_find_global(module->handle, name, address, size);
    }
    return TDI_CUDA(module->device, cuModuleGetGlobal, address, size, module->handle, name);
}

static td_status record_on_gpu(tdi_kernel kernel, td_stream *stream, const tdi_launch_shape *shape,
                               void **arguments)
{
    tdi_cu_kernel_node node = {
        .function = kernel.handle, .shared_bytes = shape->shared_bytes, .arguments = arguments};
    memcpy(node.grid, shape->grid, sizeof node.grid);
    memcpy(node.block, shape->block, sizeof node.block);
    return tdi_cuda_graph_add_kernel(tdi_capture_cuda_graph(stream), &node);
}

td_status tdi_launch(tdi_kernel kernel, td_stream *stream, const tdi_launch_shape *shape,
                     void **arguments)
{
    if (tdi_is_capturing(stream)) {
        return tdi_is_gpu(stream->device)
                   ? record_on_gpu(kernel, stream, shape, arguments)
                   : tdi_emulated_record(kernel.handle, stream, shape, arguments);
    }
    if (!tdi_is_gpu(stream->device)) {
        return tdi_emulated_launch(kernel.handle, shape, arguments);
    }
    return TDI_CUDA(stream->device, cuLaunchKernel, kernel.handle, shape->grid[0], shape->grid[1],
                    shape->grid[2], shape->block[0], shape->block[1], shape->block[2],
                    shape->shared_bytes, stream->handle, arguments, NULL);
}
