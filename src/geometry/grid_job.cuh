/* One build of a hash grid, as the host and its kernels see it. */
#ifndef TDI_GEOMETRY_GRID_JOB_CUH
#define TDI_GEOMETRY_GRID_JOB_CUH

#include "base/portable.h"

#include "geometry/grid_cells.cuh"

typedef struct tdi_grid_job {
    const char *points;
    int64_t stride;
    int32_t count;
    int32_t dims[3];
    float scale; /* cells in a unit of length */
    int32_t *order;
    int32_t *row_starts;
    int32_t *cell_starts;
    uint32_t *keys; /* on a GPU, the cell of each entry of `order` */
} tdi_grid_job;

TDI_INLINE int32_t tdi_grid_cell(const tdi_grid_job *job, int32_t point, int axis)
{
    const float *position = (const float *)(job->points + point * job->stride);
    return tdk_wrap_cell(tdk_cell_at(position[axis] * job->scale), job->dims[axis]);
}

TDI_INLINE int32_t tdi_grid_row(const tdi_grid_job *job, int32_t point)
{
    return tdi_grid_cell(job, point, 2) * job->dims[1] + tdi_grid_cell(job, point, 1);
}

#endif
