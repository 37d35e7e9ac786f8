"""The kernels that the workloads run."""

# mypy: ignore-errors

import treadle as td

REVERSE = """
__global__ void reverse(const float *x, float *y)
{
    __shared__ float tile[64];
    const int i = blockIdx.x * 64 + threadIdx.x;
    tile[threadIdx.x] = x[i];
    __syncthreads();
    y[i] = tile[63 - threadIdx.x];
}
"""


@td.kernel
def gather(x: td.array[float], index: td.array[int], scale: float, y: td.array[float]):
    i = td.tid()
    y[i] = scale * x[index[i]]


@td.kernel
def energy(image: td.array2d[float], steps: int, loss: td.array[float]):
    y, x = td.tid()
    value = image[y, x]
    for _ in range(steps):
        value = value * value
    loss[0] += value


@td.kernel
def count_near(
    mesh: td.uint64, bvh: td.uint64, grid: td.uint64, reach: float, counts: td.array[int]
):
    corner = td.vec3(reach, reach, reach)
    for _ in td.mesh_query_aabb(mesh, -corner, corner):
        counts[0] += 1
    for _ in td.bvh_query_aabb(bvh, -corner, corner):
        counts[1] += 1
    for _ in td.hash_grid_query(grid, td.vec3(), reach):
        counts[2] += 1


@td.func
def halve(pixel: td.vec3ub):
    return pixel / td.uint8(2)
