// dst += sign * src, one element a thread. Specialised on ELEMENT_BYTES.
// The additions are atomic because the elements of a strided dst may coincide.
#include "array/copy_job.h"

extern "C" __global__ void td_accumulate(const __grid_constant__ tdi_copy_job job, int sign)
{
    const int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < job.count; i += threads) {
        char *dst;
        const char *src;
        tdi_copy_locate(&job, 0, i, &dst, &src);
#if ELEMENT_BYTES == 2
        const uint16_t half = *(const uint16_t *)src ^ (sign < 0 ? 0x8000 : 0);
        asm volatile("red.add.noftz.f16 [%0], %1;" : : "l"(dst), "h"(half) : "memory");
#elif ELEMENT_BYTES == 4
        atomicAdd((float *)dst, sign * *(const float *)src);
#else
        atomicAdd((double *)dst, sign * *(const double *)src);
#endif
    }
}
