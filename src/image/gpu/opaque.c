/* Launching the kernels of opaque stages. */
#include "image/opaque.h"

#include "device/device.h"
#include "device/memory.h"
#include "image/gpu/launch.h"
#include "jit/builtin.h"

enum {
    BLOCK_WARPS = 4,
    MOST_WARPS = 32,
    PAIR_WARPS = 8,
};

static void specialise_nothing(tdi_text *source, const void *variant)
{
    (void)source;
    (void)variant;
}

static td_status launch(const tdi_builtin *builtin, td_stream *stream, int64_t blocks,
                        int32_t warps, void **arguments)
{
    if (blocks > INT32_MAX) {
        return tdi_fail(TD_INVALID, "the batch is too large for one GPU launch; split it");
    }
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(stream->device, builtin, "", 1, &kernel));
    const tdi_launch_shape shape = {.grid = {(uint32_t)blocks, 1, 1},
                                    .block = {(uint32_t)(warps * TDI_WARP), 1, 1}};
    return tdi_launch(kernel, stream, &shape, arguments);
}

td_status tdi_gpu_draw(const tdi_drawing *drawing, td_stream *stream)
{
    static const tdi_builtin grids = {"td_draw_grids", "image/gpu/draw.cu", specialise_nothing};
    static const tdi_builtin marks = {"td_draw", "image/gpu/draw.cu", specialise_nothing};
    void *arguments[] = {(void *)drawing};
    if (drawing->grids != NULL) {
        TDI_TRY(launch(&grids, stream, drawing->mark_count, TDI_GRID_SIDE, arguments));
    }
    return launch(&marks, stream, tdi_ceil_div(drawing->tile_count, BLOCK_WARPS), BLOCK_WARPS,
                  arguments);
}

td_status tdi_gpu_nms(const tdi_nms_job *job, td_stream *stream)
{
    static const tdi_builtin greedy = {"td_nms_greedy", "image/gpu/nms.cu", specialise_nothing};
    static const tdi_builtin pairs = {"td_nms_pairs", "image/gpu/nms.cu", specialise_nothing};
    const int32_t warps = (int32_t)tdi_ceil_div(job->boxes.width, TDI_WARP);
    if (!job->is_greedy) {
        return launch(&pairs, stream, job->image_count * warps, tdi_min(warps, PAIR_WARPS),
                      (void *[]){(void *)job});
    }
    const int64_t boxes = job->image_count * job->boxes.width;
    const int64_t bytes = boxes * (int64_t)(sizeof(tdi_corners) + sizeof(uint64_t));
    void *kept = NULL;
    TDI_TRY(tdi_alloc(stream, bytes, &kept));
    void *keys = (tdi_corners *)kept + boxes;
    const td_status status = launch(&greedy, stream, job->image_count, tdi_min(warps, MOST_WARPS),
                                    (void *[]){(void *)job, (void *)&kept, (void *)&keys});
    tdi_free(stream, kept, bytes);
    return status;
}
