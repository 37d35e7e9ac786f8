/* A strided copy, reduced to as few axes and as wide a unit as its strides allow. */
#ifndef TDI_ARRAY_COPY_JOB_H
#define TDI_ARRAY_COPY_JOB_H

#include "base/portable.h"

/* An array's axes, and one for the units of an element. */
enum {
    TDI_COPY_MAX_AXES = 9
};

/* Axis 0 changes fastest. There is at least one. */
typedef struct tdi_copy_job {
    char *dst;
    const char *src;
    int64_t count; /* of units */
    int32_t unit;  /* 1, 2, 4, 8 or 16 bytes; every address is a multiple of it */
    int32_t ndim;
    int64_t shape[TDI_COPY_MAX_AXES];
    int64_t dst_strides[TDI_COPY_MAX_AXES];
    int64_t src_strides[TDI_COPY_MAX_AXES];
} tdi_copy_job;

/* Finds entry `index` of the axes from `first_axis` on. */
TDI_INLINE void tdi_copy_locate(const tdi_copy_job *job, int first_axis, int64_t index, char **dst,
                                const char **src)
{
    *dst = job->dst;
    *src = job->src;
    for (int axis = first_axis; axis < job->ndim; axis++) {
        const int64_t outer = axis + 1 < job->ndim ? index / job->shape[axis] : 0;
        const int64_t position = index - outer * job->shape[axis];
        *dst += position * job->dst_strides[axis];
        *src += position * job->src_strides[axis];
        index = outer;
    }
}

#endif
