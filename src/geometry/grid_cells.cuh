/* The cells of a hash grid. Its builders and its queries share this, so it includes nothing.
 *
 * Points are listed by cell, with x varying fastest, so the cells of a row that a query meets are
 * one stretch of the list. `row_starts` has where each row begins, and the count. `cell_starts` has
 * the same for each cell, but only in rows that hold a point, so that a sparse grid builds quickly.
 */
#ifndef TDI_GEOMETRY_GRID_CELLS_CUH
#define TDI_GEOMETRY_GRID_CELLS_CUH

/* Of a coordinate in units of the cell width, before wrapping. It never falls as they rise. */
TDI_INLINE int tdk_cell_at(float coordinate)
{
    const float limit = 0x1p29F;
    const float bounded = coordinate > -limit ? (coordinate < limit ? coordinate : limit) : -limit;
    const int truncated = (int)bounded;
    return truncated - (bounded < (float)truncated);
}

TDI_INLINE int tdk_wrap_cell(int cell, int dim)
{
    const int rest = (dim & (dim - 1)) == 0 ? cell & (dim - 1) : cell % dim;
    return rest < 0 ? rest + dim : rest;
}

#endif
