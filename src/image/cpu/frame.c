#include "image/cpu/frame.h"

enum {
    /* A side of up to so many pixels costs less to copy one by one than to cut into runs. */
    MOST_LISTED = 48
};

typedef struct framer {
    const tdi_frame *frame;
    int32_t border;
    int64_t image;
    bool uses_strip;                  /* the border repeats one pixel on each side of a row */
    int64_t bytes;                    /* of a pixel in the strip */
    int32_t room;                     /* pixels in the strip */
    tdi_point points[TDI_MAX_POINTS]; /* with this image's arguments */
    tdi_row_chain along;              /* from the source's own pixels */
    tdi_row_chain aside; /* from the strip, or else from the source's pixels in reverse */
    _Alignas(64) char strip[TDI_STRIP_BYTES];
} framer;

double tdi_frame_bytes(const tdi_pass *pass)
{
    double pixels = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_frame *frame = &pass->frames[i];
        pixels += (double)frame->dst.width * frame->dst.height -
                  (double)(frame->right - frame->left) * (frame->bottom - frame->top);
    }
    return pixels * (pass->job_count == 1 ? (double)pass->image_count : 1) *
           tdi_format_bytes(pass->dst);
}

/* Fills the strip's first `count` pixels with its first. */
static void repeat_pixel(framer *self, int64_t count)
{
    for (int64_t done = 1; done < count; done *= 2) {
        memcpy(self->strip + done * self->bytes, self->strip,
               (size_t)(tdi_least(done, count - done) * self->bytes));
    }
}

/* The value goes through the point stages once, and the strip then holds finished pixels. */
static void prepare_constant(framer *self, const tdi_pass *pass, const tdi_point *points, int count)
{
    const tdi_rows *rows = tdi_host_rows();
    const tdi_view one = {.pixel_stride = tdi_format_bytes(pass->dst),
                          .channel_stride = td_dtype_size(pass->dst.dtype),
                          .width = 1,
                          .height = 1};
    const tdi_port from = {.format = count > 0 ? points->from : pass->dst};
    tdi_row_chain_init(&self->along, rows, from, (tdi_port){pass->dst, &one, false}, points, count);
    tdi_row_chain_run(&self->along, self->strip, pass->fill.pixel, 1,
                      &(tdi_place){.image = self->image});
    self->bytes = one.pixel_stride;
    self->room = (int32_t)(TDI_STRIP_BYTES / self->bytes);
    repeat_pixel(self, tdi_min(self->room, self->frame->dst.width));
    tdi_row_chain_init(&self->aside, rows, (tdi_port){.format = pass->dst},
                       (tdi_port){pass->dst, &self->frame->dst, false}, NULL, 0);
}

static void prepare_repeated(framer *self, const tdi_pass *pass)
{
    const tdi_rows *rows = tdi_host_rows();
    const tdi_port dst = {pass->dst, &self->frame->dst, false};
    tdi_view view = self->frame->src;
    const tdi_port src = {pass->src, &view, false};
    self->bytes = tdi_format_bytes(pass->src);
    self->room = (int32_t)(TDI_STRIP_BYTES / self->bytes);
    tdi_row_chain_init(&self->along, rows, src, dst, self->points, pass->point_count);
    view.pixel_stride = -view.pixel_stride;
    tdi_row_chain_init(&self->aside, rows, self->uses_strip ? (tdi_port){.format = pass->src} : src,
                       dst, self->points, pass->point_count);
}

static void prepare(framer *self, const tdi_pass *pass, const tdi_frame *frame, int64_t image)
{
    self->frame = frame;
    self->border = pass->fill.border;
    self->image = image;
    for (int i = 0; i < pass->point_count; i++) {
        self->points[i] = pass->points[i];
        self->points[i].args = tdi_point_args_of(&pass->points[i], frame - pass->frames);
    }
    self->uses_strip = self->border == TDI_BORDER_REPLICATE || frame->src.width == 1;
    if (self->border == TDI_BORDER_CONSTANT) {
        prepare_constant(self, pass, self->points + pass->unpadded_count,
                         pass->point_count - pass->unpadded_count);
    } else {
        prepare_repeated(self, pass);
    }
}

/* Pixels that one call of a chain makes. */
typedef struct run {
    const tdi_row_chain *chain;
    const char *in;
    int32_t count;
} run;

/* The longest run, of at most `count`, that stands for the source's columns from `x`. */
static run repeated_run(framer *self, int32_t x, int32_t y, int32_t count)
{
    const tdi_view *src = &self->frame->src;
    const int32_t column = tdi_border_index(x, src->width, self->border);
    const char *in =
        tdi_view_at(src, self->image, column, tdi_border_index(y, src->height, self->border));
    if (self->uses_strip && column != x) {
        const int64_t size = self->aside.in.channel;
        for (int c = 0; c < self->aside.in.channels; c++) {
            memcpy(self->strip + c * size, in + c * src->channel_stride, (size_t)size);
        }
        count = tdi_min(x < 0 ? tdi_min(count, -x) : count, self->room);
        repeat_pixel(self, count);
        return (run){&self->aside, self->strip, count};
    }
    const int32_t step = tdi_border_index(x + 1, src->width, self->border) - column;
    if (step == -1 && self->border != TDI_BORDER_WRAP) {
        return (run){&self->aside, in, tdi_min(count, column + 1)};
    }
    return (run){&self->along, in, step == 1 ? tdi_min(count, src->width - column) : 1};
}

static void fill_columns(framer *self, int32_t y, int32_t x, int32_t end)
{
    const tdi_frame *frame = self->frame;
    while (x < end) {
        const run next = self->border == TDI_BORDER_CONSTANT
                             ? (run){&self->aside, self->strip, tdi_min(end - x, self->room)}
                             : repeated_run(self, frame->x + x, frame->y + y, end - x);
        tdi_row_chain_run(next.chain, tdi_view_at(&frame->dst, self->image, x, y), next.in,
                          next.count, &(tdi_place){.image = self->image});
        x += next.count;
    }
}

/* The frame's columns to the left or the right of the job. */
typedef struct side {
    int32_t begin;
    int32_t end;
    bool is_listed;
    int32_t columns[MOST_LISTED]; /* of the source */
} side;

static side plan_side(const framer *self, int32_t begin, int32_t end)
{
    side part = {.begin = begin, .end = end};
    part.is_listed =
        self->border != TDI_BORDER_CONSTANT && self->along.is_copy && end - begin <= MOST_LISTED;
    for (int32_t x = begin; part.is_listed && x < end; x++) {
        part.columns[x - begin] =
            tdi_border_index(self->frame->x + x, self->frame->src.width, self->border);
    }
    return part;
}

TDI_ALWAYS_INLINE void copy_listed(char *out, const char *row, const side *part, int64_t bytes)
{
    for (int32_t i = 0; i < part->end - part->begin; i++) {
        memcpy(out + i * bytes, row + part->columns[i] * bytes, (size_t)bytes);
    }
}

static void fill_side(framer *self, const side *part, int32_t y)
{
    const tdi_frame *frame = self->frame;
    if (part->is_listed) {
        TDI_WITH_CONSTANT_IF_SMALL(self->bytes, copy_listed,
                                   tdi_view_at(&frame->dst, self->image, part->begin, y),
                                   tdi_view_at(&frame->src, self->image, 0, frame->y + y), part);
    } else {
        fill_columns(self, y, part->begin, part->end);
    }
}

void tdi_run_with_sides(const tdi_cpu_stage *stage, tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_pass *pass = tile->pass;
    const tdi_frame *frame = &pass->frames[pass->job_count == 1 ? 0 : tile->image];
    const bool has_sides = frame->right - frame->left < frame->dst.width;
    /* With no state from row to row, each can be written from end to end. */
    const bool goes_by_rows = has_sides && pass->heavy == TDI_HEAVY_NONE;
    if (!goes_by_rows) {
        stage->run(tile, scratch);
    }
    if (!has_sides) {
        return;
    }
    framer self;
    prepare(&self, pass, frame, tile->image);
    const side left = plan_side(&self, 0, frame->left);
    const side right = plan_side(&self, frame->right, frame->dst.width);
    for (const int32_t bottom = tile->bottom; tile->top < bottom; tile->top++) {
        fill_side(&self, &left, frame->top + tile->top);
        if (goes_by_rows) {
            tile->bottom = tile->top + 1;
            stage->run(tile, scratch);
        }
        fill_side(&self, &right, frame->top + tile->top);
    }
}

void tdi_fill_band(const tdi_pass *pass, int64_t image, int64_t band, int64_t bands)
{
    const tdi_frame *frame = &pass->frames[pass->job_count == 1 ? 0 : image];
    const int32_t skipped = frame->bottom - frame->top;
    const int64_t rows = frame->dst.height - skipped;
    const int32_t first = (int32_t)(rows * band / bands);
    const int32_t end = (int32_t)(rows * (band + 1) / bands);
    if (first == end) {
        return;
    }
    framer self;
    prepare(&self, pass, frame, image);
    for (int32_t row = first; row < end; row++) {
        fill_columns(&self, row < frame->top ? row : row + skipped, 0, frame->dst.width);
    }
}
