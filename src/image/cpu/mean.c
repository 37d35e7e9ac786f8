/* Means of rectangles of integers. The sum of each column runs down the tile, taking in one source
 * row and giving up another, so a pixel's cost does not grow with the rectangle. */
#include "image/cpu/ring.h"

enum {
    MOST_COLUMNS = 2048,
    /* The sum of this many 16-bit integers fits in an int32_t. */
    MAX_WORD_AREA = 1 << 15,
};

typedef struct running_mean {
    tdi_stretch stretch;
    tdi_stretch summed; /* the part that is summed down; the rest is copied from those sums */
    int sum_size;       /* in bytes */
    char *sums;         /* of the columns of `stretch` */
    uint32_t *prefixes;
    void *spares[2];
} running_mean;

static int sum_size_of(td_dtype dtype, const tdi_mean_args *args)
{
    if (dtype == TD_U8) {
        const bool is_small =
            args->rule.area <= TDI_MAX_FIXED_AREA && args->footprint.width <= TDI_MAX_SHORT_BOX;
        return is_small ? sizeof(uint16_t) : sizeof(uint32_t);
    }
    return dtype != TD_I32 && args->rule.area <= MAX_WORD_AREA ? sizeof(uint32_t) : sizeof(double);
}

static running_mean take_running_mean(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_mean_args *args = &tile->job->heavy.mean;
    running_mean mean;
    mean.stretch = tdi_window_extent(tile, args->window.radius_x);
    mean.summed =
        args->window.border == TDI_BORDER_WRAP ? mean.stretch : tdi_tile_inside(tile, mean.stretch);
    mean.sum_size = sum_size_of(tile->pass->inner.dtype, args);
    const int64_t count = mean.stretch.count * tile->pass->inner.channels;
    mean.sums = tdi_scratch_take(scratch, count, (size_t)mean.sum_size);
    mean.prefixes = tdi_scratch_take(scratch, count + TDI_MAX_CHANNELS, (size_t)mean.sum_size);
    for (int i = 0; i < 2; i++) {
        mean.spares[i] =
            tdi_scratch_take(scratch, count, (size_t)td_dtype_size(tile->pass->inner.dtype));
    }
    return mean;
}

static char *sum_at(const tdi_tile *tile, const running_mean *mean, int64_t x)
{
    return mean->sums + (x - mean->stretch.first) * tile->pass->inner.channels * mean->sum_size;
}

static const void *source_row(const tdi_tile *tile, const running_mean *mean, int spare, int32_t y)
{
    const int32_t row = tdi_border_index(y, tile->job->src.height, mean->stretch.border);
    return tdi_tile_borrow(tile, mean->spares[spare], row, mean->summed);
}

static void slide(const tdi_tile *tile, const running_mean *mean, const void *entering,
                  const void *leaving)
{
    const tdi_format format = tile->pass->inner;
    void *sums = sum_at(tile, mean, mean->summed.first);
    const int64_t count = mean->summed.count * format.channels;
    if (mean->sum_size == sizeof(uint16_t)) {
        tile->rows->slide_short_sums(sums, entering, leaving, count);
    } else if (mean->sum_size == sizeof(uint32_t)) {
        tile->rows->slide_sums(sums, entering, leaving, format.dtype, count);
    } else {
        tile->rows->slide_long_sums(sums, entering, leaving, format.dtype, count);
    }
}

/* Gives the sums of columns `begin` to `end`, which are outside the source. */
static void add_border(const tdi_tile *tile, const running_mean *mean, int64_t begin, int64_t end)
{
    const size_t bytes = (size_t)tile->pass->inner.channels * (size_t)mean->sum_size;
    for (int64_t x = begin; x < end && mean->stretch.border != TDI_BORDER_CONSTANT; x++) {
        const int64_t source =
            tdi_border_index((int32_t)x, tile->job->src.width, mean->stretch.border);
        memcpy(sum_at(tile, mean, x), sum_at(tile, mean, source), bytes);
    }
}

static void write_means(const tdi_tile *tile, const running_mean *mean, void *out, const void *next)
{
    const tdi_mean_args *args = &tile->job->heavy.mean;
    const tdi_box_row box = {
        .sums = sum_at(tile, mean, tile->job->x + tile->left - args->footprint.anchor_x),
        .prefixes = mean->prefixes,
        .format = tile->pass->inner,
        .width = args->footprint.width,
        .rule = args->rule,
        .next = next};
    const int64_t count = (int64_t)tile->width * box.format.channels;
    if (mean->sum_size == sizeof(uint16_t)) {
        tile->rows->short_means(out, &box, count);
    } else if (mean->sum_size == sizeof(uint32_t)) {
        tile->rows->running_means(out, &box, count);
    } else {
        tile->rows->long_means(out, &box, count);
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const running_mean mean = take_running_mean(tile, scratch);
    const tdi_job *job = tile->job;
    const tdi_mean_args *args = &job->heavy.mean;
    const int32_t height = args->footprint.height;
    const int64_t end = mean.stretch.first + mean.stretch.count;
    memset(mean.sums, 0, (size_t)(sum_at(tile, &mean, end) - mean.sums));
    const void *zeros = tdi_tile_borrow(tile, mean.spares[1], -1, mean.summed);
    const int32_t first = job->y + tile->top - args->footprint.anchor_y;
    for (int32_t row = first; row < first + height - 1; row++) {
        slide(tile, &mean, source_row(tile, &mean, 0, row), zeros);
    }
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        const int32_t top = first + y - tile->top;
        slide(tile, &mean, source_row(tile, &mean, 0, top + height - 1),
              y > tile->top ? source_row(tile, &mean, 1, top - 1) : zeros);
        add_border(tile, &mean, mean.stretch.first, mean.summed.first);
        add_border(tile, &mean, mean.summed.first + mean.summed.count, end);
        void *out = tdi_tile_row(tile, y);
        write_means(tile, &mean, out,
                    tdi_tile_upcoming(tile, mean.sums, tdi_max(top + height, 0), mean.stretch));
        if (args->threshold.is_on) {
            const uint8_t *centre =
                tdi_tile_borrow(tile, mean.spares[0], job->y + y, tdi_window_extent(tile, 0));
            tile->rows->threshold_locally(out, centre, args->threshold, tile->width);
        }
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_mean_args *args = &job->heavy.mean;
    return (tdi_grain){.cost = 2 * pass->inner.channels * sum_size_of(pass->inner.dtype, args),
                       .columns = MOST_COLUMNS,
                       .rows = 2 * args->footprint.height};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_running_mean(tile, scratch);
}

const tdi_cpu_stage tdi_mean_stage = {grain, measure, run};
