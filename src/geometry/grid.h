/* Building hash grids, whose layout is in grid_cells.cuh. */
#ifndef TDI_GEOMETRY_GRID_H
#define TDI_GEOMETRY_GRID_H

#include "treadle/array.h"

/* Dense int32 arrays on one device. */
typedef struct tdi_grid {
    td_array *order;       /* an entry for each point */
    td_array *row_starts;  /* one more than the rows; the first is 0, and stays so */
    td_array *cell_starts; /* z, y, x */
} tdi_grid;

/* Lists `points`, n by 3 packed float32, by cell and then by index. `scale` is one over the width
 * of a cell. After a failure on a GPU, the grid must be built again. */
td_status tdi_grid_build(td_stream *stream, const tdi_grid *grid, const td_array *points,
                         float scale);

#endif
