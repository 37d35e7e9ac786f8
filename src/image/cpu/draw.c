/* Painting marks. A task takes a band of one canvas, and paints its marks there in order. */
#include "base/parallel.h"
#include "image/cpu/rows/rows.h"
#include "image/opaque.h"

enum {
    /* Painting this many pixels costs about as much as bringing in a thread. */
    LEAST_TASK_PIXELS = 1 << 16,
    /* Whole pixels of any size, and whole vectors. */
    PATTERN_BYTES = 96,
};

/* One mark on one canvas. */
typedef struct brush {
    const tdi_drawing *drawing;
    const tdi_mark *mark;
    const tdi_view *view;
    int64_t pixel_bytes;
    bool has_pattern; /* the pixels are dense, and all their bytes are treated alike */
    uint8_t pattern[PATTERN_BYTES];
} brush;

static void make_grid(void *context, int64_t index, int worker)
{
    (void)worker;
    const tdi_drawing *drawing = context;
    const tdi_mark *mark = &drawing->marks[index];
    const tdi_view *view = &tdi_find_canvas(drawing, index, true)->view;
    tdi_grid_sums sums = {0};
    for (int32_t y = 0; y < TDI_GRID_SIDE; y++) {
        uint32_t along[3] = {0};
        for (int32_t x = 0; x < TDI_GRID_SIDE; x++) {
            const uint8_t *pixel = (const uint8_t *)tdi_view_at(
                view, 0, tdi_grid_sample(x, mark->bounds.left, mark->bounds.right),
                tdi_grid_sample(y, mark->bounds.top, mark->bounds.bottom));
            for (int c = 0; c < tdi_min(drawing->channels, 3); c++) {
                along[c] += pixel[c * view->channel_stride];
                sums[y + 1][x + 1][c] = sums[y][x + 1][c] + along[c];
            }
        }
    }
    for (int32_t cell = 0; cell < TDI_GRID_CELLS; cell++) {
        drawing->grids[index * TDI_GRID_CELLS + cell] =
            tdi_grid_mean(sums, cell % TDI_GRID_SIDE, cell / TDI_GRID_SIDE, mark->as.radius);
    }
}

static bool is_dense(const brush *self)
{
    return self->view->pixel_stride == self->pixel_bytes &&
           self->view->channel_stride == self->drawing->item_size;
}

static void store_element(void *element, uint64_t bits, int32_t size)
{
    if (size == 1) {
        *(uint8_t *)element = (uint8_t)bits;
    } else if (size == 2) {
        memcpy(element, &(uint16_t){(uint16_t)bits}, 2);
    } else if (size == 4) {
        memcpy(element, &(uint32_t){(uint32_t)bits}, 4);
    } else {
        memcpy(element, &bits, 8);
    }
}

static brush brush_of(const tdi_drawing *drawing, const tdi_mark *mark, const tdi_view *view)
{
    const int32_t channels = drawing->channels;
    const uint32_t all = (1U << channels) - 1;
    brush self = {drawing, mark, view, .pixel_bytes = (int64_t)channels * drawing->item_size};
    const bool sets = mark->kind == TDI_MARK_SET && (mark->channel_mask & all) == all;
    self.has_pattern = is_dense(&self) && (sets || (mark->kind == TDI_MARK_BLEND && channels < 4));
    for (int32_t at = 0, c = 0; self.has_pattern && at < PATTERN_BYTES; at += drawing->item_size) {
        store_element(self.pattern + at, sets ? mark->as.values[c] : mark->as.color[c],
                      drawing->item_size);
        c = c + 1 < channels ? c + 1 : 0;
    }
    return self;
}

TDI_ALWAYS_INLINE void lay_pattern(const brush *self, uint8_t *restrict out, int64_t bytes)
{
    if (self->mark->kind == TDI_MARK_SET) {
        memcpy(out, self->pattern, (size_t)bytes);
        return;
    }
    const uint8_t opacity = self->mark->as.color[3];
    for (int64_t i = 0; i < bytes; i++) {
        out[i] = (uint8_t)tdi_blend_byte(out[i], self->pattern[i], opacity);
    }
}

static void blend_pixel(const brush *self, uint8_t *pixel)
{
    const int32_t channels = self->drawing->channels;
    const uint8_t *color = self->mark->as.color;
    const int64_t stride = self->view->channel_stride;
    if (channels < 4 || pixel[3 * stride] == UINT8_MAX) {
        for (int c = 0; c < tdi_min(channels, 3); c++) {
            pixel[c * stride] = (uint8_t)tdi_blend_byte(pixel[c * stride], color[c], color[3]);
        }
        return;
    }
    uint32_t values[] = {pixel[0], pixel[stride], pixel[2 * stride], pixel[3 * stride]};
    tdi_blend_over_alpha(values, color);
    for (int c = 0; c < 4; c++) {
        pixel[c * stride] = (uint8_t)values[c];
    }
}

static void replace_pixel(const brush *self, char *pixel, int32_t x, int32_t y)
{
    const tdi_mark *mark = self->mark;
    const bool is_noise = mark->kind == TDI_MARK_NOISE;
    const uint32_t noise = is_noise ? tdi_noise_at(mark->as.seed, x, y) : 0;
    for (int c = 0; c < self->drawing->channels; c++) {
        if ((mark->channel_mask >> c & 1) != 0) {
            store_element(pixel + c * self->view->channel_stride,
                          is_noise ? tdi_noise_element(self->drawing, noise, c)
                                   : mark->as.values[c],
                          self->drawing->item_size);
        }
    }
}

static void paint_span(const brush *self, int32_t left, int32_t right, int32_t y)
{
    if (left < right && self->has_pattern) {
        uint8_t *out = (uint8_t *)tdi_view_at(self->view, 0, left, y);
        int64_t bytes = (right - left) * self->pixel_bytes;
        for (; bytes >= PATTERN_BYTES; bytes -= PATTERN_BYTES, out += PATTERN_BYTES) {
            lay_pattern(self, out, PATTERN_BYTES);
        }
        lay_pattern(self, out, bytes);
        return;
    }
    for (int32_t x = left; x < right; x++) {
        char *pixel = tdi_view_at(self->view, 0, x, y);
        if (self->mark->kind == TDI_MARK_BLEND) {
            blend_pixel(self, (uint8_t *)pixel);
        } else {
            replace_pixel(self, pixel, x, y);
        }
    }
}

static void paint_grid(const brush *self, tdi_rect part)
{
    const tdi_rect bounds = self->mark->bounds;
    const tdi_view view = *self->view;
    const int32_t channels = self->drawing->channels;
    const uint32_t *grid =
        self->drawing->grids + (self->mark - self->drawing->marks) * TDI_GRID_CELLS;
    int64_t previous = -1;
    for (int32_t y = part.top; y < part.bottom; y++) {
        const int64_t row = tdi_grid_cell(y, bounds.top, bounds.bottom);
        char *first = tdi_view_at(&view, 0, part.left, y);
        if (row == previous && is_dense(self)) {
            memcpy(first, first - view.row_stride, (size_t)(part.right - part.left) * channels);
            continue;
        }
        previous = row;
        for (int32_t x = part.left; x < part.right; x++) {
            const uint32_t cell =
                grid[row * TDI_GRID_SIDE + tdi_grid_cell(x, bounds.left, bounds.right)];
            uint8_t *pixel = (uint8_t *)tdi_view_at(&view, 0, x, y);
            for (int c = 0; c < channels; c++) {
                pixel[c * view.channel_stride] = (uint8_t)(cell >> 8 * c);
            }
        }
    }
}

static void paint_part(const brush *self, tdi_rect part)
{
    const tdi_rect hole = tdi_rect_within(self->mark->hole, part);
    for (int32_t y = part.top; y < part.bottom; y++) {
        if (tdi_rect_holds(hole, hole.left, y)) {
            paint_span(self, part.left, hole.left, y);
            paint_span(self, hole.right, part.right, y);
        } else {
            paint_span(self, part.left, part.right, y);
        }
    }
}

static void paint_band(void *context, int64_t tile, int worker)
{
    (void)worker;
    const tdi_drawing *drawing = context;
    const tdi_canvas *canvas = tdi_find_canvas(drawing, tile, false);
    tdi_rect band = canvas->bounds;
    band.top += (int32_t)(tile - canvas->first_tile) * TDI_MARK_BAND_ROWS;
    band.bottom = band.top + TDI_MARK_BAND_ROWS;
    for (int32_t i = 0; i < canvas->mark_count; i++) {
        const tdi_mark *mark = &drawing->marks[canvas->first_mark + i];
        const tdi_rect part = tdi_rect_within(mark->bounds, band);
        if (!tdi_rect_is_empty(part)) {
            const brush self = brush_of(drawing, mark, &canvas->view);
            (mark->kind == TDI_MARK_BLUR ? paint_grid : paint_part)(&self, part);
        }
    }
}

static double area_of(tdi_rect rect)
{
    return tdi_rect_is_empty(rect) ? 0
                                   : (double)(rect.right - rect.left) * (rect.bottom - rect.top);
}

td_status tdi_cpu_draw(void *context)
{
    const tdi_drawing *drawing = context;
    double pixels = 0;
    for (int32_t i = 0; i < drawing->mark_count; i++) {
        const tdi_mark *mark = &drawing->marks[i];
        pixels += area_of(mark->bounds) - area_of(tdi_rect_within(mark->hole, mark->bounds));
        pixels += drawing->grids != NULL ? 16 * TDI_GRID_CELLS : 0;
    }
    const int workers = (int)fmax(fmin(pixels / LEAST_TASK_PIXELS, td_get_num_threads()), 1);
    if (drawing->grids != NULL) {
        tdi_parallel_for(drawing->mark_count, workers, make_grid, context);
    }
    tdi_parallel_for(drawing->tile_count, workers, paint_band, context);
    return TD_OK;
}
