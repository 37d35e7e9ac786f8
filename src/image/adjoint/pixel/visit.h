/* What a pass does at each pixel, on either device. A kernel gives `kind` as a constant. */
#ifndef TDI_IMAGE_ADJOINT_PIXEL_VISIT_H
#define TDI_IMAGE_ADJOINT_PIXEL_VISIT_H

#include "image/adjoint/pixel/linear.h"
#include "image/adjoint/pixel/point.h"
#include "image/adjoint/pixel/sample.h"

enum {
    TDI_ADJOINT_BLOCK_THREADS = 256
};

TDI_INLINE int32_t tdi_visited_width(const tdi_adjoint_job *job, int32_t kind)
{
    return kind == TDI_ADJOINT_GATHER ? job->target.width : job->width;
}

TDI_INLINE int32_t tdi_visited_height(const tdi_adjoint_job *job, int32_t kind)
{
    return kind == TDI_ADJOINT_GATHER ? job->target.height : job->height;
}

/* Only the sample kind uses `sums`. */
TDI_INLINE void tdi_visit_pixel(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job,
                                int32_t kind, tdi_place place, tdi_matrix_sums *sums)
{
    if (kind == TDI_ADJOINT_GATHER) {
        tdi_gather_adjoint(pass, job, place);
    } else if (kind == TDI_ADJOINT_POINT) {
        tdi_point_adjoint_at(pass, job, place);
    } else if (kind == TDI_ADJOINT_STENCIL) {
        tdi_stencil_adjoint_at(pass, job, place);
    } else {
        tdi_sample_adjoint_at(pass, job, place, sums);
    }
}

#endif
