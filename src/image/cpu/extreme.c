/* Erosion and dilation: down the columns, where source rows can be read in place, and then along
 * the row. Going down costs the same for any height, and going along the logarithm of the width. */
#include "image/cpu/ranks.h"
#include "image/cpu/ring.h"

enum {
    /* Up to here, comparing all the window's rows beats keeping partial results. */
    MOST_DIRECT_ROWS = 2 * TDI_MOST_EXTREME_ROWS - 1
};

typedef struct filter {
    const tdi_tile *tile;
    tdi_stretch stretch;
    tdi_stretch read; /* the part that goes down the columns; the rest is copied from that */
    int64_t pixel_bytes;
    tdi_ring ring;
    char *lines[2];
    const void *next; /* the row that comparisons prefetch */
    /* Van Herk's method. Output rows come in blocks. Suffix i is of the block's first window from
     * its row i on, and `prefix` is of the rows that have entered since. */
    int32_t block_rows;
    int64_t suffix_stride;
    char *suffixes;
    char *prefix;
} filter;

static filter take_filter(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_rank_args *args = &tile->job->heavy.rank;
    filter self = {.tile = tile, .stretch = tdi_rank_extent(tile)};
    self.read = args->window.border == TDI_BORDER_REPLICATE ? tdi_tile_inside(tile, self.stretch)
                                                            : self.stretch;
    self.pixel_bytes = tdi_format_bytes(tile->pass->inner);
    const int64_t bytes = self.stretch.count * self.pixel_bytes;
    self.ring = tdi_ring_take(tile, scratch, args->window.radius_y, bytes);
    self.lines[0] = tdi_scratch_take(scratch, bytes + TDI_LONGEST_PACK, 1);
    self.lines[1] = tdi_scratch_take(scratch, bytes, 1);
    if (args->height > MOST_DIRECT_ROWS) {
        self.block_rows = tdi_min(args->height, tile->job->dst.height);
        self.suffix_stride = tdi_padded_bytes(bytes) | 64;
        self.suffixes = tdi_scratch_take(scratch, self.block_rows, (size_t)self.suffix_stride);
        self.prefix = tdi_scratch_take(scratch, bytes, 1);
    }
    return self;
}

static const void *fill_keys(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    return tdi_borrow_keys(tile, slot, y, ((const filter *)stage)->read);
}

static void compare(const filter *self, char *out, const char *const *rows, int count,
                    int64_t pixels)
{
    const tdi_pass *pass = self->tile->pass;
    const tdi_extreme_of inputs = {td_dtype_size(pass->inner.dtype),
                                   pass->heavy == TDI_HEAVY_DILATE, count, rows, self->next};
    self->tile->rows->extreme(out, &inputs, pixels * self->pixel_bytes);
}

static void compare_two(const filter *self, char *out, const char *a, const char *b)
{
    compare(self, out, (const char *[]){a, b}, 2, self->read.count);
}

static void compare_all(const filter *self, char *out, const char *const *rows, int count)
{
    int done = tdi_min(count, TDI_MOST_EXTREME_ROWS);
    compare(self, out, rows, done, self->read.count);
    while (done < count) {
        const char *some[TDI_MOST_EXTREME_ROWS] = {out};
        int taken = 1;
        while (taken < TDI_MOST_EXTREME_ROWS && done < count) {
            some[taken++] = rows[done++];
        }
        compare(self, out, some, taken, self->read.count);
    }
}

static void start_block(const filter *self, const char *const *window, int32_t height, int32_t rows)
{
    char *suffix = self->suffixes + (rows - 1) * self->suffix_stride;
    compare_all(self, suffix, window + rows - 1, height - (rows - 1));
    for (int32_t i = rows - 2; i >= 0; i--, suffix -= self->suffix_stride) {
        compare_two(self, suffix - self->suffix_stride, suffix, window[i]);
    }
}

static void go_down(const filter *self, char *out, int32_t y)
{
    const tdi_tile *tile = self->tile;
    const tdi_rank_args *args = &tile->job->heavy.rank;
    const char *const *window =
        (const char *const *)self->ring.window + (self->ring.radius - args->anchor_y);
    if (self->block_rows == 0) {
        compare_all(self, out, window, args->height);
        return;
    }
    const int32_t place = (y - tile->top) % self->block_rows;
    const char *newest = window[args->height - 1];
    if (place == 0) {
        start_block(self, window, args->height, tdi_min(self->block_rows, tile->bottom - y));
    }
    compare_two(self, self->prefix, place == 0 ? newest : self->prefix, newest);
    compare_two(self, out, self->suffixes + place * self->suffix_stride, self->prefix);
}

/* Fills `count` pixels from `first` with copies of `pixel`. */
static void repeat_pixel(char *first, int64_t count, const char *pixel, int64_t pixel_bytes)
{
    const int64_t bytes = count * pixel_bytes;
    if (count > 0) {
        memcpy(first, pixel, (size_t)pixel_bytes);
    }
    for (int64_t done = pixel_bytes; done < bytes; done *= 2) {
        memcpy(first + done, first, (size_t)tdi_least(done, bytes - done));
    }
}

/* After each sweep, a pixel holds the extreme of the `span` that start at it. */
static void go_along(const filter *self, char *out)
{
    const int64_t width = self->tile->job->heavy.rank.width;
    int64_t span = 1;
    int line = 0;
    do {
        const int64_t wider = tdi_least(span * TDI_MOST_EXTREME_ROWS, width);
        const int count = (int)tdi_ceil_div(wider, span);
        const char *shifts[TDI_MOST_EXTREME_ROWS];
        for (int k = 0; k < count; k++) {
            shifts[k] = self->lines[line] + tdi_least(k * span, wider - span) * self->pixel_bytes;
        }
        line ^= 1;
        compare(self, wider == width ? out : self->lines[line], shifts, count,
                self->stretch.count - (wider - 1));
        span = wider;
    } while (span < width);
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    filter self = take_filter(tile, scratch);
    const int64_t pixel = self.pixel_bytes;
    const int64_t before = self.read.first - self.stretch.first;
    /* Going down then stores whole aligned packs. */
    self.lines[0] += -(uint64_t)(before * pixel) % TDI_LONGEST_PACK;
    char *inside = self.lines[0] + before * pixel;
    char *beyond = inside + self.read.count * pixel;
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_ring_slide(&self.ring, tile, y, fill_keys, &self);
        char *out = tdi_tile_row(tile, y);
        const int64_t entering = (int64_t)tile->job->y + y + self.ring.radius + 1;
        self.next = out;
        go_down(&self, inside, y);
        repeat_pixel(self.lines[0], before, inside, pixel);
        repeat_pixel(beyond, self.stretch.count - before - self.read.count, beyond - pixel, pixel);
        self.next = tdi_tile_upcoming(tile, inside, entering, self.stretch);
        go_along(&self, out);
        tdi_finish_keys(tile, y, out);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_rank_args *args = &job->heavy.rank;
    const int bytes = tdi_format_bytes(pass->inner);
    return (tdi_grain){.cost = bytes * (args->width + args->height > 10 ? 4 : 2),
                       .columns = tdi_ring_columns(&args->window, bytes),
                       .rows = 2 * args->height};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_filter(tile, scratch);
}

const tdi_cpu_stage tdi_extreme_stage = {grain, measure, run};
