/* A tile is one task: a rectangle of one destination image. A stage computes it row by row, and
 * sees only dense pixels in the pass's inner format: views, borders and points are handled here. */
#ifndef TDI_IMAGE_CPU_TILE_H
#define TDI_IMAGE_CPU_TILE_H

#include "image/cpu/row_chain.h"

/* Hands out a worker's memory. With a NULL base it only counts, and hands out NULL. */
typedef struct tdi_scratch {
    char *base;
    int64_t used;
    /* Rows compute on their slack too. Integers left there by other work would be subnormal floats,
     * which are very slow on Intel processors. */
    bool clears;
} tdi_scratch;

/* The room that `bytes` take with their slack, in whole cache lines. */
static inline int64_t tdi_padded_bytes(int64_t bytes)
{
    return (bytes + TDI_ROW_SLACK + 63) & ~(int64_t)63;
}

void *tdi_scratch_take(tdi_scratch *scratch, int64_t count, size_t item_size);

typedef struct tdi_tile {
    const tdi_pass *pass;
    const tdi_rows *rows;
    const tdi_job *job;
    int64_t image;
    int32_t left; /* in the destination view */
    int32_t width;
    int32_t top;
    int32_t bottom;
    /* The worker's last tile had the same job and columns, so its tables are still in scratch. */
    bool has_tables;
    char *result;        /* rows on their way to the tail */
    int32_t result_rows; /* several, where they follow one another in the destination */
    tdi_point points[TDI_MAX_POINTS]; /* the pass's, with the arguments of the job's image */
    tdi_row_chain head;
    tdi_row_chain tail; /* with no heavy stage, the whole pass */
} tdi_tile;

/* How a job is best cut into tiles. */
typedef struct tdi_grain {
    double cost;     /* of a destination pixel, in the time that copying a byte takes */
    int32_t columns; /* the most in a tile, so that its scratch stays in cache */
    int32_t rows;    /* the fewest that repay a tile's start */
} tdi_grain;

/* A kind of heavy stage. `measure` takes from the scratch what `run` will take, and may use only
 * the tile's pass, job and columns. */
typedef struct tdi_cpu_stage {
    tdi_grain (*grain)(const tdi_pass *pass, const tdi_job *job);
    void (*measure)(const tdi_tile *tile, tdi_scratch *scratch);
    void (*run)(const tdi_tile *tile, tdi_scratch *scratch);
} tdi_cpu_stage;

extern const tdi_cpu_stage tdi_mean_stage, tdi_float_box_stage, tdi_stencil_stage,
    tdi_bell_threshold_stage;
extern const tdi_cpu_stage tdi_points_stage, tdi_nearest_stage, tdi_halve_stage, tdi_resample_stage,
    tdi_separable_stage, tdi_bilateral_stage;

extern const tdi_cpu_stage tdi_antialias_stage;

extern const tdi_cpu_stage tdi_sample_stage;

/* Whether tdi_halve_stage can do the job. */
bool tdi_is_halving(const tdi_pass *pass, const tdi_resample_args *args);

/* The same for tdi_float_box_stage, and whether it is the faster. */
bool tdi_is_large_float_box(const tdi_pass *pass, const tdi_separable_args *args);

/* Some columns of the source view. They overlap it, and may reach past its edges. */
typedef struct tdi_stretch {
    int64_t first;
    int64_t count;
    int32_t border;
} tdi_stretch;

/* The columns of `stretch` that are in the source. */
tdi_stretch tdi_tile_inside(const tdi_tile *tile, tdi_stretch stretch);

/* Puts the columns of source row `y` in `out`. Row -1 is zeros. */
void tdi_tile_read(const tdi_tile *tile, void *out, int32_t y, tdi_stretch stretch);

/* The same, but gives the source's own memory, which has no slack, where that will do. */
const void *tdi_tile_borrow(const tdi_tile *tile, void *spare, int32_t y, tdi_stretch stretch);

/* Where to prefetch what those two will read, or `otherwise` if the source is not dense there. */
const void *tdi_tile_upcoming(const tdi_tile *tile, const void *otherwise, int64_t y,
                              tdi_stretch stretch);

/* Reads the columns as floats. `spare` has room for the pixels in their own format. */
void tdi_tile_read_floats(const tdi_tile *tile, float *out, void *spare, int32_t y,
                          tdi_stretch stretch);

/* Takes the room for `result`. */
void tdi_tile_take_result(tdi_tile *tile, tdi_scratch *scratch);

/* Where the stage puts its pixels for destination row `y`, before it calls tdi_tile_finish_row. */
void *tdi_tile_row(const tdi_tile *tile, int32_t y);

void tdi_tile_finish_row(const tdi_tile *tile, int32_t y);

#endif
