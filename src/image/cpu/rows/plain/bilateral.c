#include "image/cpu/rows/exp2.h"
#include "image/cpu/rows/rows.h"

enum {
    BLOCK = 64
};

/* Fine sums are of differences from the centre, so that a flat area keeps its exact value. */
static float origin_of(const tdi_disc *disc, float centre)
{
    return disc->coarse ? 0.0F : centre;
}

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
            const int64_t at = disc->guide + c * disc->plane + i;
            weights[i] += fabsf(tap[at] - centre[at]);
        }
    }
    for (int64_t i = 0; i < length; i++) {
        const float distance = weights[i] * disc->color_scale;
        weights[i] = tdi_exp2(fmaf(-distance, distance, falloff), disc->coarse);
        sums->weights[i] += weights[i];
    }
    for (int c = 0; c < disc->channels; c++) {
        for (int64_t i = 0; i < length; i++) {
            const float difference =
                tap[c * disc->plane + i] - origin_of(disc, centre[c * disc->plane + i]);
            sums->differences[c][i] = fmaf(difference, weights[i], sums->differences[c][i]);
        }
    }
}

void tdi_plain_bilateral(const tdi_disc *disc, float *out, int64_t pixels)
{
    for (int64_t start = 0; start < pixels; start += BLOCK) {
        const int64_t length = tdi_least(pixels - start, BLOCK);
        const float *middle = disc->taps[disc->tap_count / 2] + start;
        block_sums sums = {0};
        for (int k = 0; k < disc->tap_count; k++) {
            add_tap(&sums, disc, middle, disc->taps[k] + start, disc->falloffs[k], length);
        }
        for (int c = 0; c < disc->channels; c++) {
            for (int64_t i = 0; i < length; i++) {
                const int64_t at = c * disc->plane + i;
                out[start + at] =
                    origin_of(disc, middle[at]) + sums.differences[c][i] / sums.weights[i];
            }
        }
    }
}
