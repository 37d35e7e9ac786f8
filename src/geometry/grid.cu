/* What comes before and after sorting a hash grid's points by cell. */
#include "geometry/grid_job.cuh"

extern "C" __global__ void td_find_cells(const tdi_grid_job job)
{
    const int64_t point = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (point < job.count) {
        job.keys[point] = tdi_grid_row(&job, point) * job.dims[0] + tdi_grid_cell(&job, point, 0);
        job.order[point] = point;
    }
}

TDI_INLINE int32_t first_from(const uint32_t *keys, uint32_t cell, int32_t low, int32_t high)
{
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (keys[middle] < cell) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A warp for each row. */
extern "C" __global__ void td_find_starts(const tdi_grid_job job)
{
    const int64_t row = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;
    const int lane = threadIdx.x % 32;
    if (row >= job.dims[1] * job.dims[2]) {
        return;
    }
    const int32_t bound = first_from(job.keys, (row + lane % 2) * job.dims[0], 0, job.count);
    const int32_t start = __shfl_sync(~0U, bound, 0);
    const int32_t end = __shfl_sync(~0U, bound, 1);
    if (lane == 0) {
        job.row_starts[row + 1] = end;
    }
    for (int x = lane; start < end && x < job.dims[0]; x += 32) {
        const uint32_t cell = row * job.dims[0] + x;
        job.cell_starts[cell] = first_from(job.keys, cell, start, end);
    }
}
