/* Launching reduce.cu. */
#include "image/reduce.h"

#include "base/status.h"
#include "device/device.h"
#include "device/memory.h"
#include "jit/builtin.h"

enum {
    BLOCKS_PER_MULTIPROCESSOR = 16,
    LEAST_BLOCK_PIXELS = 1 << 14
};

static void specialise(tdi_text *source, const void *variant)
{
    (void)source;
    (void)variant;
}

static const tdi_builtin reduce_kernel = {"td_reduce", "image/gpu/reduce.cu", specialise};

static td_status launch(tdi_reduction *reduction, uint32_t parts, void *partials, td_stream *stream)
{
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(stream->device, &reduce_kernel, "", 0, &kernel));
    for (uint32_t is_second = 0; is_second <= (parts > 1); is_second++) {
        const tdi_launch_shape shape = {
            .grid = {(uint32_t)reduction->image_count * (is_second ? 1 : parts), 1, 1},
            .block = {TDI_BINS, 1, 1}};
        void *arguments[] = {reduction, (void *)&partials, &parts, &is_second};
        TDI_TRY(tdi_launch(kernel, stream, &shape, arguments));
    }
    return TD_OK;
}

td_status tdi_gpu_reduce(const tdi_reduction *reduction, td_stream *stream)
{
    const int64_t count = reduction->image_count;
    const int32_t parts = tdi_reduction_parts(
        reduction, (int64_t)BLOCKS_PER_MULTIPROCESSOR * tdi_max(stream->device->multiprocessors, 1),
        LEAST_BLOCK_PIXELS);
    if (count > INT32_MAX / parts) {
        return tdi_fail(TD_INVALID, "the batch is too large for one GPU launch; split it");
    }
    const int64_t view_bytes = reduction->images != NULL ? count * (int64_t)sizeof(tdi_view) : 0;
    const int64_t partial_bytes =
        parts > 1 ? count * parts * TDI_BINS * (int64_t)sizeof(uint32_t) : 0;
    tdi_reduction on_device = *reduction;
    if (view_bytes + partial_bytes == 0) {
        return launch(&on_device, 1, NULL, stream);
    }
    void *memory = NULL;
    TDI_TRY(tdi_alloc(stream, view_bytes + partial_bytes, &memory));
    td_status status = TD_OK;
    if (reduction->images != NULL) {
        on_device.images = memory;
        status = tdi_copy_bytes_now(stream, memory, reduction->images, view_bytes);
    }
    if (status == TD_OK) {
        status = launch(&on_device, (uint32_t)parts, (char *)memory + view_bytes, stream);
    }
    tdi_free(stream, memory, view_bytes + partial_bytes);
    return status;
}
