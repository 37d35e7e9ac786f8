#include "image/cpu/frame.h"

#include "image/cpu/row_chain.h"

typedef struct framer {
    const tdi_frame *frame;
    int32_t border;
    int64_t image;
    int64_t bytes;       /* of a pixel in the strip */
    int32_t room;        /* pixels in the strip */
    tdi_row_chain along; /* from the source's own pixels */
    tdi_row_chain aside; /* from the strip */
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
    self->bytes = tdi_format_bytes(pass->src);
    self->room = (int32_t)(TDI_STRIP_BYTES / self->bytes);
    tdi_row_chain_init(&self->along, rows, (tdi_port){pass->src, &self->frame->src, false}, dst,
                       pass->points, pass->point_count);
    tdi_row_chain_init(&self->aside, rows, (tdi_port){.format = pass->src}, dst, pass->points,
                       pass->point_count);
}

TDI_ALWAYS_INLINE void gather_elements(framer *self, const char *row, int32_t x, int32_t count,
                                       size_t size)
{
    const tdi_view src = self->frame->src;
    const int channels = self->aside.in.channels;
    char *out = self->strip;
    for (int32_t i = 0; i < count; i++) {
        const char *pixel =
            row + tdi_border_index(x + i, src.width, self->border) * src.pixel_stride;
        for (int c = 0; c < channels; c++, out += size) {
            memcpy(out, pixel + c * src.channel_stride, size);
        }
    }
}

/* Fills the strip with what stands for the source's columns from `x`. */
static void gather(framer *self, const char *row, int32_t x, int32_t count)
{
    const int64_t size = self->aside.in.channel;
    const int32_t different = self->border == TDI_BORDER_REPLICATE ? 1 : count;
    TDI_WITH_CONSTANT_IF_SMALL((size_t)size, gather_elements, self, row, x, different);
    if (different < count) {
        repeat_pixel(self, count);
    }
}

static void fill_run(framer *self, int32_t y, int32_t x, int32_t end)
{
    const tdi_frame *frame = self->frame;
    const tdi_place place = {.image = self->image};
    const int32_t source_y = tdi_border_index(frame->y + y, frame->src.height, self->border);
    while (x < end) {
        const int32_t source_x = frame->x + x;
        int32_t count = tdi_min(end - x, self->room);
        const tdi_row_chain *chain = &self->aside;
        const char *in = self->strip;
        if (self->border != TDI_BORDER_CONSTANT && source_x >= 0 && source_x < frame->src.width) {
            count = tdi_min(end - x, frame->src.width - source_x);
            chain = &self->along;
            in = tdi_view_at(&frame->src, self->image, source_x, source_y);
        } else if (self->border != TDI_BORDER_CONSTANT) {
            count = source_x < 0 ? tdi_min(count, -source_x) : count;
            gather(self, tdi_view_at(&frame->src, self->image, 0, source_y), source_x, count);
        }
        tdi_row_chain_run(chain, tdi_view_at(&frame->dst, self->image, x, y), in, count, &place);
        x += count;
    }
}

void tdi_cpu_fill_frame(const tdi_pass *pass, int64_t image, int64_t band, int64_t bands)
{
    framer self;
    const tdi_frame *frame = self.frame = &pass->frames[pass->job_count == 1 ? 0 : image];
    self.border = pass->fill.border;
    self.image = image;
    if (self.border == TDI_BORDER_CONSTANT) {
        prepare_constant(&self, pass, pass->points + pass->unpadded_count,
                         pass->point_count - pass->unpadded_count);
    } else {
        prepare_repeated(&self, pass);
    }
    const int32_t end = (int32_t)(frame->dst.height * (band + 1) / bands);
    for (int32_t y = (int32_t)(frame->dst.height * band / bands); y < end; y++) {
        const int32_t gap = tdi_frame_gap(frame, y);
        fill_run(&self, y, 0, gap > 0 ? frame->left : 0);
        fill_run(&self, y, gap > 0 ? frame->right : 0, frame->dst.width);
    }
}
