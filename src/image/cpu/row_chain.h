/* A chain takes pixels of a row through point stages, from any spacing to any spacing. */
#ifndef TDI_IMAGE_CPU_ROW_CHAIN_H
#define TDI_IMAGE_CPU_ROW_CHAIN_H

#include "image/cpu/rows/rows.h"

/* Where a run of pixels starts in the destination. */
typedef struct tdi_place {
    int64_t image;
    int32_t x;
    int32_t y;
    int channel;
} tdi_place;

typedef struct tdi_step tdi_step;

/* Pixels are dense and aligned, except for a move. `out` may be `in`. */
typedef void tdi_step_fn(const tdi_step *step, void *out, const void *in, int64_t pixels,
                         const tdi_place *place);

struct tdi_step {
    tdi_step_fn *run;
    const tdi_rows *rows;
    tdi_format from; /* of one channel, for a step that runs on each plane */
    tdi_format to;
    const tdi_point *point;          /* NULL for a move that only gathers or scatters */
    const tdi_convert_args *convert; /* a conversion to float that a normalize step does first */
    tdi_move move;
};

/* A point stage other than a shuffle is one of these. */
tdi_step_fn tdi_function_step;
tdi_step_fn tdi_grey_step, tdi_convert_step, tdi_normalize_step;
tdi_step_fn tdi_color_step, tdi_gamma_step, tdi_twist_step, tdi_threshold_step, tdi_composite_step;

/* How many floats or doubles a step holds between two of its rows. */
enum {
    TDI_STEP_VALUES = 64 * TDI_PERIOD
};

/* Up to three strips and a step's own values fit the first-level cache together. */
enum {
    TDI_STRIP_BYTES = 6144
};

/* One end of a chain. */
typedef struct tdi_port {
    tdi_format format;
    const tdi_view *view; /* NULL for dense scratch */
    bool is_uncached;     /* too large to stay in the cache, so best written past it */
} tdi_port;

typedef struct tdi_row_chain {
    int step_count;
    /* Steps from this one on run on each plane of a planar destination. Pixels are so split while
     * they are still narrow, or never packed at all. */
    int first_planar;
    bool is_copy;  /* it changes nothing, so a stage may use the view's row in its place */
    bool streams;  /* the rows' end_streams must follow its last run */
    int64_t strip; /* pixels that go through all the steps together */
    tdi_spacing in;
    tdi_spacing out;
    tdi_step steps[TDI_MAX_POINTS + 2];
} tdi_row_chain;

void tdi_row_chain_init(tdi_row_chain *chain, const tdi_rows *rows, tdi_port from, tdi_port to,
                        const tdi_point *points, int point_count);

void tdi_row_chain_run(const tdi_row_chain *chain, void *out, const void *in, int64_t pixels,
                       const tdi_place *place);

#endif
