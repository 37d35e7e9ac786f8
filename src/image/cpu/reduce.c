/* Histograms on the thread pool, and the levels that they give. */
#include "image/reduce.h"

#include "base/parallel.h"
#include "base/status.h"
#include "device/capture.h"
#include "image/cpu/rows/rows.h"

#include <stdlib.h>

enum {
    LEAST_TASK_PIXELS = 1 << 16,
    /* Neighbours are often equal, and adding to one counter twice running stalls. */
    TABLES = 8,
};

typedef struct counting {
    const tdi_reduction *reduction;
    int32_t parts;
    int64_t (*partials)[TDI_BINS]; /* for each part of each image; NULL if there is one part */
} counting;

static void count_row(uint32_t (*tables)[TDI_BINS], const uint8_t *row, int64_t step, int64_t width)
{
    int64_t x = 0;
    for (; x + TABLES <= width; x += TABLES) {
        for (int i = 0; i < TABLES; i++) {
            tables[i][row[(x + i) * step]]++;
        }
    }
    for (; x < width; x++) {
        tables[0][row[x * step]]++;
    }
}

static void count_part(void *context, int64_t task, int worker)
{
    (void)worker;
    const counting *self = context;
    const tdi_reduction *reduction = self->reduction;
    const int64_t image = task / self->parts;
    const int64_t part = task % self->parts;
    const tdi_view view = tdi_reduced_image(reduction, image);
    uint32_t tables[TABLES][TDI_BINS] = {0};
    const int64_t bottom = view.height * (part + 1) / self->parts;
    for (int64_t y = view.height * part / self->parts; y < bottom; y++) {
        count_row(tables, (const uint8_t *)tdi_view_at(&view, 0, 0, y), view.pixel_stride,
                  view.width);
    }
    int64_t own[TDI_BINS];
    int64_t *counts = self->partials != NULL ? self->partials[task] : own;
    for (int bin = 0; bin < TDI_BINS; bin++) {
        uint32_t count = 0;
        for (int i = 0; i < TABLES; i++) {
            count += tables[i][bin];
        }
        counts[bin] = count;
    }
    if (self->partials == NULL) {
        tdi_store_level(&reduction->levels, image, reduction->method, counts);
    }
}

static void finish_image(const counting *self, int64_t image)
{
    int64_t counts[TDI_BINS] = {0};
    for (int64_t task = image * self->parts; task < (image + 1) * self->parts; task++) {
        for (int bin = 0; bin < TDI_BINS; bin++) {
            counts[bin] += self->partials[task][bin];
        }
    }
    tdi_store_level(&self->reduction->levels, image, self->reduction->method, counts);
}

static td_status run(void *context)
{
    const tdi_reduction *reduction = context;
    const int threads = td_get_num_threads();
    counting self = {reduction,
                     tdi_reduction_parts(reduction, 4 * (int64_t)threads - 3, LEAST_TASK_PIXELS),
                     NULL};
    const int64_t tasks = reduction->image_count * self.parts;
    if (self.parts > 1) {
        self.partials = malloc((size_t)tasks * sizeof *self.partials);
        if (self.partials == NULL) {
            return tdi_no_memory();
        }
    }
    tdi_parallel_for(tasks, (int)tdi_least(tasks, threads), count_part, &self);
    for (int64_t image = 0; self.partials != NULL && image < reduction->image_count; image++) {
        finish_image(&self, image);
    }
    free(self.partials);
    return TD_OK;
}

typedef struct recorded_reduction {
    tdi_reduction reduction;
    tdi_view images[];
} recorded_reduction;

td_status tdi_cpu_reduce(const tdi_reduction *reduction, td_stream *stream)
{
    if (!tdi_is_capturing(stream)) {
        return run((void *)reduction);
    }
    const size_t bytes =
        reduction->images != NULL ? (size_t)reduction->image_count * sizeof(tdi_view) : 0;
    recorded_reduction *copy = malloc(sizeof *copy + bytes);
    if (copy == NULL) {
        return tdi_no_memory();
    }
    copy->reduction = *reduction;
    if (reduction->images != NULL) {
        copy->reduction.images = memcpy(copy->images, reduction->images, bytes);
    }
    return tdi_capture_call(stream, run, free, copy);
}
