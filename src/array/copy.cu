// A strided copy within one GPU, one unit a thread. Specialised on COPY_UNIT.
#include "array/copy_job.h"

struct alignas(COPY_UNIT) copy_unit {
    char bytes[COPY_UNIT];
};

extern "C" __global__ void td_copy(const __grid_constant__ tdi_copy_job job)
{
    const int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < job.count; i += threads) {
        char *dst;
        const char *src;
        tdi_copy_locate(&job, 0, i, &dst, &src);
        *(copy_unit *)dst = *(const copy_unit *)src;
    }
}
