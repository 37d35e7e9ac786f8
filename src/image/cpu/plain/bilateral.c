#include "image/cpu/exp2.h"
#include "image/cpu/rows.h"

#include <stdlib.h>

enum {
    BLOCK = 64
};

/* Differences from the centre are summed, so that a flat area keeps its exact value. */
typedef struct block_sums {
    float weights[BLOCK];
    float differences[TDI_MAX_CHANNELS][BLOCK];
} block_sums;

static void add_tap(block_sums *restrict sums, const tdi_disc *disc, const float *centre,
                    const float *tap, float falloff, int64_t length)
{
    float weights[BLOCK] = {0};
    for (int c = 0; c < disc->channels; c++) {
        for (int64_t i = 0; i < length; i++) {
            weights[i] += fabsf(tap[c * disc->plane + i] - centre[c * disc->plane + i]);
        }
    }
    for (int64_t i = 0; i < length; i++) {
        const float distance = weights[i] * disc->color_scale;
        weights[i] = tdi_exp2(fmaf(-distance, distance, falloff), disc->coarse);
        sums->weights[i] += weights[i];
    }
    for (int c = 0; c < disc->channels; c++) {
        for (int64_t i = 0; i < length; i++) {
            const float difference = tap[c * disc->plane + i] - centre[c * disc->plane + i];
            sums->differences[c][i] = fmaf(difference, weights[i], sums->differences[c][i]);
        }
    }
}

void tdi_plain_bilateral(const tdi_disc *disc, float *out, const float *const *centre,
                         int64_t pixels)
{
    for (int64_t start = 0; start < pixels; start += BLOCK) {
        const int64_t length = tdi_least(pixels - start, BLOCK);
        const float *middle = centre[0] + start;
        block_sums sums = {0};
        for (int dy = -disc->radius; dy <= disc->radius; dy++) {
            const float *falloffs = disc->falloffs + (int64_t)abs(dy) * (2 * disc->radius + 1);
            const int reach = disc->reaches[abs(dy)];
            for (int dx = -reach; dx <= reach; dx++) {
                add_tap(&sums, disc, middle, centre[dy] + start + dx, falloffs[dx], length);
            }
        }
        for (int c = 0; c < disc->channels; c++) {
            for (int64_t i = 0; i < length; i++) {
                const int64_t at = c * disc->plane + i;
                out[start + at] = middle[at] + sums.differences[c][i] / sums.weights[i];
            }
        }
    }
}
