/* Running a reduction. Each image is cut into parts of whole rows, whose histograms are added up.
 */
#ifndef TDI_IMAGE_REDUCE_H
#define TDI_IMAGE_REDUCE_H

#include "image/pixel/level.h"
#include "treadle/device.h"

/* Enough parts of each image for `tasks` in all, if none then has under `least_pixels`; and always
 * so many that a part's counts fit 32 bits. */
static inline int32_t tdi_reduction_parts(const tdi_reduction *reduction, int64_t tasks,
                                          int64_t least_pixels)
{
    const int64_t pixels = (int64_t)reduction->batch.width * reduction->batch.height;
    const int64_t wanted = tdi_ceil_div(tasks, reduction->image_count);
    const int32_t parts =
        (int32_t)(wanted < pixels / least_pixels ? wanted : pixels / least_pixels);
    return tdi_clamp(parts, (int32_t)tdi_ceil_div(pixels, INT32_MAX), reduction->batch.height);
}

/* Runs it on the thread pool, or adds a copy of it to the graph that the stream is capturing. */
td_status tdi_cpu_reduce(const tdi_reduction *reduction, td_stream *stream);

/* Queues it as one or two CUDA kernels. */
td_status tdi_gpu_reduce(const tdi_reduction *reduction, td_stream *stream);

#endif
