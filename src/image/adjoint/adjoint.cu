// An adjoint pass, specialised on KIND. Each image has `image_blocks` blocks, which stride over it.
#include "image/adjoint/pixel/visit.h"

extern "C" __global__ void __launch_bounds__(TDI_ADJOINT_BLOCK_THREADS)
    td_image_adjoint(const tdi_adjoint_pass *__restrict__ pass, uint32_t image_blocks)
{
    const int64_t image = blockIdx.x / image_blocks;
    const tdi_adjoint_job *job = tdi_adjoint_job_of(pass, image);
    const int32_t width = tdi_visited_width(job, KIND);
    const int64_t count = (int64_t)width * tdi_visited_height(job, KIND);
    tdi_matrix_sums sums;
    if (KIND == TDI_ADJOINT_SAMPLE) {
        sums = tdi_start_matrix_sums(job, image);
    }
    for (int64_t i = (int64_t)(blockIdx.x % image_blocks) * blockDim.x + threadIdx.x; i < count;
         i += (int64_t)image_blocks * blockDim.x) {
        const tdi_place place = {image, (int32_t)(i % width), (int32_t)(i / width)};
        tdi_visit_pixel(pass, job, KIND, place, &sums);
    }
    if (KIND == TDI_ADJOINT_SAMPLE && tdi_wants_matrix_grad(pass, job)) {
        for (int k = 0; k < 9; k++) {
            for (int distance = 16; distance > 0; distance /= 2) {
                sums.grad[k] += __shfl_down_sync(~0U, sums.grad[k], distance);
            }
        }
        if (threadIdx.x % 32 == 0) {
            tdi_finish_matrix_sums(pass, job, image, &sums);
        }
    }
}
