/* What a kernel calls to walk the cells around a point. */
#include "geometry/grid_cells.cuh"

/* The cells from `first` on, which wrap round to 0 at `dim`, and meet none twice. */
typedef struct tdk_span {
    int first;
    int count;
    int dim;
} tdk_span;

typedef struct tdk_grid_walk {
    const int *order;
    const int *row_starts;
    const int *cell_starts;
    tdk_span x, y, z; /* z shrinks as the walk goes on */
    int y_taken;
    int next, end;                 /* the stretch of `order` that is being given */
    int wrapped_next, wrapped_end; /* the part of its row that comes after x wraps */
} tdk_grid_walk;

TDI_INLINE tdk_span tdk_span_around(float centre, float reach, float scale, int dim)
{
    const int low = tdk_cell_at((centre - reach) * scale);
    const int count = tdk_cell_at((centre + reach) * scale) - low + 1;
    const tdk_span span = {tdk_wrap_cell(low, dim), count < dim ? count : dim, dim};
    return span;
}

TDI_INLINE int tdk_grid_begin(char *state, char *order, char *row_starts, char *cell_starts,
                              int dim_x, int dim_y, int dim_z, float scale, float x, float y,
                              float z, float reach)
{
    const tdk_grid_walk walk = {(const int *)order,
                                (const int *)row_starts,
                                (const int *)cell_starts,
                                tdk_span_around(x, reach, scale, dim_x),
                                tdk_span_around(y, reach, scale, dim_y),
                                tdk_span_around(z, reach, scale, dim_z)};
    *(tdk_grid_walk *)state = walk;
    if (walk.x.count < 1 || walk.y.count < 1) {
        ((tdk_grid_walk *)state)->z.count = 0;
    }
    return 0;
}

TDK_ALWAYS_INLINE void tdk_grid_take_row(tdk_grid_walk *walk)
{
    const int y = walk->y.first + walk->y_taken;
    const int row = walk->z.first * walk->y.dim + (y < walk->y.dim ? y : y - walk->y.dim);
    if (++walk->y_taken == walk->y.count) {
        walk->y_taken = 0;
        walk->z.first = walk->z.first + 1 < walk->z.dim ? walk->z.first + 1 : 0;
        walk->z.count--;
    }
    const int row_start = walk->row_starts[row];
    const int row_end = walk->row_starts[row + 1];
    if (row_start < row_end) {
        const int *starts = walk->cell_starts + row * walk->x.dim;
        const int excess = walk->x.first + walk->x.count - walk->x.dim;
        walk->next = starts[walk->x.first];
        walk->end = excess < 0 ? starts[walk->x.dim + excess] : row_end;
        walk->wrapped_next = row_start;
        walk->wrapped_end = excess > 0 ? starts[excess] : row_start;
    }
}

/* A point's index, or -1 after the last. */
TDK_ALWAYS_INLINE int tdk_grid_next(char *state)
{
    tdk_grid_walk *walk = (tdk_grid_walk *)state;
    if (!walk) {
        return -1;
    }
    while (TDK_UNLIKELY(walk->next >= walk->end)) {
        if (walk->wrapped_next < walk->wrapped_end) {
            walk->next = walk->wrapped_next;
            walk->end = walk->wrapped_next = walk->wrapped_end;
        } else if (walk->z.count > 0) {
            tdk_grid_take_row(walk);
        } else {
            return -1;
        }
    }
    const int index = walk->order[walk->next++];
    if (index < 0) {
        __builtin_unreachable();
    }
    return index;
}
