#include "image/cpu/subsampled.h"

enum {
    /* Even, and whole vectors of any row. */
    STRIP_PIXELS = TDI_STRIP_BYTES / TDI_MAX_CHANNELS
};

static tdi_yuv_run run_of(tdi_coding coding, const tdi_view *view, int channels)
{
    return (tdi_yuv_run){.luma_step = view->pixel_stride,
                         .chroma_step = tdi_chroma_step(coding.packing) * view->pixel_stride,
                         .is_dense = tdi_yuv_is_dense(coding.packing, view),
                         .channels = channels,
                         .blue = coding.blue,
                         .weights = tdi_yuv_weights_of(coding.matrix, coding.is_full_range)};
}

tdi_view tdi_decoded_view(const tdi_pass *pass, const tdi_job *job)
{
    return (tdi_view){.pixel_stride = job->picture.step_x * pass->src.channels,
                      .channel_stride = 1,
                      .width = job->src.width,
                      .height = job->src.height};
}

/* Columns from `x` of the picture, from left to right. */
static void decode(const tdi_tile *tile, tdi_yuv_run run, char *out, int32_t x, int32_t count)
{
    tdi_yuv_run rest = tdi_yuv_run_from(run, x);
    if (x % 2 == 1) {
        tdi_plain_decode_yuv((uint8_t *)out, &rest, 1);
        if (--count == 0) {
            return;
        }
        out += run.channels;
        rest = tdi_yuv_run_from(run, x + 1);
    }
    tile->rows->decode_yuv((uint8_t *)out, &rest, count);
}

void tdi_decode_through(const tdi_tile *tile, const tdi_row_chain *chain, char *out, int32_t x,
                        int32_t y, int32_t count)
{
    const tdi_coding coding = tile->pass->src_coding;
    const tdi_view *view = &tile->job->src;
    const tdi_picture *picture = &tile->job->picture;
    tdi_yuv_run run = run_of(coding, view, tile->pass->src.channels);
    run.row = tdi_yuv_row_at(coding.packing, view, tdi_view_at(view, tile->image, 0, 0),
                             picture->width, picture->height, picture->y + y * picture->step_y);
    if (chain->is_copy) {
        decode(tile, run, out, picture->x + x, count);
        return;
    }
    _Alignas(64) char strip[TDI_STRIP_BYTES];
    for (int32_t done = 0; done < count; done += STRIP_PIXELS) {
        const int32_t length = tdi_min(count - done, STRIP_PIXELS);
        const int32_t before = picture->step_x < 0 ? length - 1 : 0;
        decode(tile, run, strip, picture->x + (x + done) * picture->step_x - before, length);
        tdi_row_chain_run(chain, out + done * chain->out.pixel, strip + before * run.channels,
                          length, &(tdi_place){.image = tile->image, .x = x + done, .y = y});
    }
}

static void run_decode(const tdi_tile *tile, tdi_scratch *scratch)
{
    (void)scratch;
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_decode_through(tile, &tile->tail,
                           tdi_view_at(&tile->job->dst, tile->image, tile->left, y), tile->left, y,
                           tile->width);
    }
}

/* Three rows of the destination stand for two of the picture. A tile takes the blocks of 2 x 2 that
 * start within it, and so writes outside its own rectangle. */
static void run_encode(const tdi_tile *tile, tdi_scratch *scratch)
{
    (void)scratch;
    const tdi_coding coding = tile->job->heavy.encode;
    const tdi_view *src = &tile->job->src;
    const tdi_view *dst = &tile->job->dst;
    const int32_t right = (tile->left + tile->width + 1) & ~1;
    char *corner = tdi_view_at(dst, tile->image, 0, 0);
    tdi_yuv_run upper = run_of(coding, dst, tile->pass->inner.channels);
    tdi_yuv_run lower = upper;
    _Alignas(64) char strips[2][TDI_STRIP_BYTES];
    for (int32_t y = (tile->top + 2) / 3 * 2; y < (tile->bottom + 2) / 3 * 2; y += 2) {
        upper.row = tdi_yuv_row_at(coding.packing, dst, corner, src->width, src->height, y);
        lower.row = tdi_yuv_row_at(coding.packing, dst, corner, src->width, src->height, y + 1);
        for (int32_t x = (tile->left + 1) & ~1; x < right; x += STRIP_PIXELS) {
            const tdi_stretch stretch = {.first = x, .count = tdi_min(right - x, STRIP_PIXELS)};
            const uint8_t *above = tdi_tile_borrow(tile, strips[0], y, stretch);
            const uint8_t *below = tdi_tile_borrow(tile, strips[1], y + 1, stretch);
            const tdi_yuv_run parts[2] = {tdi_yuv_run_from(upper, x), tdi_yuv_run_from(lower, x)};
            tile->rows->encode_yuv(&parts[0], above, below, stretch.count);
            tile->rows->encode_yuv(&parts[1], below, NULL, stretch.count);
        }
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    (void)pass;
    (void)job;
    return (tdi_grain){.cost = 6, .columns = 1 << 16, .rows = 1};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    (void)tile;
    (void)scratch;
}

const tdi_cpu_stage tdi_decode_stage = {grain, measure, run_decode};
const tdi_cpu_stage tdi_encode_stage = {grain, measure, run_encode};
