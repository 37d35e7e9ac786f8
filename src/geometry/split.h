/* Dividing a range of items in two, by the surface area heuristic. */
#ifndef TDI_GEOMETRY_SPLIT_H
#define TDI_GEOMETRY_SPLIT_H

#include "geometry/box.h"

typedef struct tdi_range {
    tdi_box *boxes; /* finite, and not empty */
    int32_t count;
    float area;      /* half that of the box round them all */
    tdi_box centres; /* bounds low + high */
} tdi_range;

tdi_range tdi_measure_range(tdi_box *boxes, int32_t count);

/* Reorders a range of two or more boxes, and gives the size of the first part. Neither is empty. */
int32_t tdi_split_range(const tdi_range *range);

#endif
