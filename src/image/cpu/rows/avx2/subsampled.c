/* Both rows work on blocks of 32 pixels. The last block of a row overlaps the one before. */
#include "image/cpu/rows/avx2/vector.h"

enum {
    BLOCK = 32
};

/* A shuffle that widens to 32 bits the bytes `step` apart from `low` and from `high` in the lanes.
 */
TDI_ALWAYS_INLINE __m256i widening(int low, int high, int step)
{
    const __m256i places = _mm256_setr_epi32(low, low + step, low + 2 * step, low + 3 * step, high,
                                             high + step, high + 2 * step, high + 3 * step);
    return _mm256_or_si256(places, _mm256_set1_epi32((int32_t)0x80808000U));
}

TDI_ALWAYS_INLINE __m256i times(__m256i values, int32_t factor)
{
    return _mm256_mullo_epi32(values, _mm256_set1_epi32(factor));
}

/* Eight pairs of pixels, in 32 bits: four from the block's first sixteen, and four from its last.
 */
typedef struct pairs {
    __m256i even;
    __m256i odd;
    __m256i u;
    __m256i v;
} pairs;

/* Where the samples of a dense run start, and how to pick each half of a block's pairs from them.
 */
typedef struct sampler {
    const char *luma;
    const char *u;
    const char *v;
    pairs picks[2];
    tdi_yuv_weights weights;
} sampler;

TDI_ALWAYS_INLINE sampler sampler_of(const tdi_yuv_run *run, int chroma_step)
{
    const tdi_yuv_row row = run->row;
    sampler self = {.luma = row.y, .u = row.u, .v = row.v, .weights = run->weights};
    if (chroma_step > 1) {
        self.u = self.v = row.u < row.v ? row.u : row.v;
    }
    if (chroma_step == 4) {
        self.luma = self.u = self.v = row.y < self.u ? row.y : self.u;
    }
    const int luma_step = chroma_step == 4 ? 2 : 1;
    const int lane = chroma_step == 1 ? 8 : 0;
    for (int half = 0; half < 2; half++) {
        const int y = (int)(row.y - self.luma) + 8 * luma_step * half % TDI_LANE;
        const int u = (int)(row.u - self.u) + 4 * chroma_step * half % TDI_LANE;
        const int v = (int)(row.v - self.v) + 4 * chroma_step * half % TDI_LANE;
        self.picks[half] = (pairs){
            widening(y, y, 2 * luma_step), widening(y + luma_step, y + luma_step, 2 * luma_step),
            widening(u, u + lane, chroma_step), widening(v, v + lane, chroma_step)};
    }
    return self;
}

/* Luma comes less its least value, unless it is the result. */
TDI_ALWAYS_INLINE pairs load_pairs(const sampler *self, int64_t x, int half, int chroma_step,
                                   int channels)
{
    __m256i luma;
    __m256i u;
    __m256i v;
    if (chroma_step == 4) {
        const char *start = self->luma + 2 * x + TDI_LANE * half;
        luma = u = v = tdi_load_lanes(start, start + 2 * TDI_LANE);
    } else {
        luma = tdi_load(self->luma + x);
        u = chroma_step == 2 ? tdi_load(self->u + x) : tdi_load_twice(self->u + x / 2);
        v = chroma_step == 2 ? u : tdi_load_twice(self->v + x / 2);
    }
    luma = channels == 1 ? luma
                         : _mm256_subs_epu8(luma, _mm256_set1_epi8((char)self->weights.least_luma));
    const pairs *picks = &self->picks[half];
    return (pairs){_mm256_shuffle_epi8(luma, picks->even), _mm256_shuffle_epi8(luma, picks->odd),
                   _mm256_shuffle_epi8(u, picks->u), _mm256_shuffle_epi8(v, picks->v)};
}

/* One channel of the pairs in 16 bits, from their scaled luma and weighted chroma. */
TDI_ALWAYS_INLINE __m256i channel_of(__m256i even, __m256i odd, __m256i chroma, int32_t bias)
{
    chroma = _mm256_add_epi32(chroma, _mm256_set1_epi32(bias));
    const __m256i tops = _mm256_blend_epi16(_mm256_srli_epi32(_mm256_add_epi32(even, chroma), 16),
                                            _mm256_add_epi32(odd, chroma), 0xAA);
    return _mm256_srai_epi16(tops, TDI_VIDEO_SHIFT - 16);
}

/* Byte j of lane k of the result holds channel (j + k) % 3. So each channel is shuffled once, to
 * where any of the three lanes wants it. */
#define EACH_BYTE(f, c)                                                                            \
    {f(c, 0), f(c, 1), f(c, 2),  f(c, 3),  f(c, 4),  f(c, 5),  f(c, 6),  f(c, 7),                  \
     f(c, 8), f(c, 9), f(c, 10), f(c, 11), f(c, 12), f(c, 13), f(c, 14), f(c, 15)}
#define PIXEL_AT(c, j) ((TDI_LANE * (((c) + 15 - (j)) % 3) + (j)) / 3)
#define IS_PHASE(phase, j) ((j) % 3 == (phase) ? 255 : 0)

TDI_ALWAYS_INLINE void store_three(uint8_t *out, const __m256i planes[3])
{
    static const uint8_t places[3][TDI_LANE] = {EACH_BYTE(PIXEL_AT, 0), EACH_BYTE(PIXEL_AT, 1),
                                                EACH_BYTE(PIXEL_AT, 2)};
    static const uint8_t phases[2][TDI_LANE] = {EACH_BYTE(IS_PHASE, 1), EACH_BYTE(IS_PHASE, 2)};
    __m256i placed[3];
    for (int c = 0; c < 3; c++) {
        placed[c] = _mm256_shuffle_epi8(planes[c], tdi_load_twice(places[c]));
    }
    for (int k = 0; k < 3; k++) {
        const __m256i two =
            _mm256_blendv_epi8(placed[k], placed[(k + 1) % 3], tdi_load_twice(phases[0]));
        tdi_store_lanes(out + TDI_LANE * k, out + TDI_LANE * (k + 3),
                        _mm256_blendv_epi8(two, placed[(k + 2) % 3], tdi_load_twice(phases[1])));
    }
}

TDI_ALWAYS_INLINE void store_four(uint8_t *out, const __m256i planes[3])
{
    const __m256i opaque = _mm256_set1_epi8(-1);
    const __m256i firsts[2] = {_mm256_unpacklo_epi8(planes[0], planes[1]),
                               _mm256_unpackhi_epi8(planes[0], planes[1])};
    const __m256i lasts[2] = {_mm256_unpacklo_epi8(planes[2], opaque),
                              _mm256_unpackhi_epi8(planes[2], opaque)};
    for (int half = 0; half < 2; half++) {
        const __m256i low = _mm256_unpacklo_epi16(firsts[half], lasts[half]);
        const __m256i high = _mm256_unpackhi_epi16(firsts[half], lasts[half]);
        tdi_store(out + 32 * half, _mm256_permute2x128_si256(low, high, 0x20));
        tdi_store(out + 32 * half + 64, _mm256_permute2x128_si256(low, high, 0x31));
    }
}

TDI_ALWAYS_INLINE void decode_block(uint8_t *out, const sampler *self, int64_t x, int blue,
                                    int chroma_step, int channels)
{
    const tdi_yuv_weights *weights = &self->weights;
    const int32_t bias =
        TDI_VIDEO_HALF + (weights->least_luma - weights->black) * weights->colour_from_y;
    __m256i words[4][2]; /* blue, green, red, luma */
    for (int half = 0; half < 2; half++) {
        const pairs in = load_pairs(self, x, half, chroma_step, channels);
        const __m256i even = times(in.even, weights->colour_from_y);
        const __m256i odd = times(in.odd, weights->colour_from_y);
        const __m256i green = _mm256_add_epi32(times(in.u, weights->green_from_u),
                                               times(in.v, weights->green_from_v));
        words[0][half] = channel_of(even, odd, times(in.u, weights->blue_from_u),
                                    bias - TDI_CHROMA_ZERO * weights->blue_from_u);
        words[1][half] =
            channel_of(even, odd, green,
                       bias - TDI_CHROMA_ZERO * (weights->green_from_u + weights->green_from_v));
        words[2][half] = channel_of(even, odd, times(in.v, weights->red_from_v),
                                    bias - TDI_CHROMA_ZERO * weights->red_from_v);
        words[3][half] = _mm256_or_si256(in.even, _mm256_slli_epi32(in.odd, 16));
    }
    const __m256i blues = _mm256_packus_epi16(words[0][0], words[0][1]);
    const __m256i reds = _mm256_packus_epi16(words[2][0], words[2][1]);
    const __m256i planes[3] = {blue == 0 ? blues : reds,
                               _mm256_packus_epi16(words[1][0], words[1][1]),
                               blue == 0 ? reds : blues};
    if (channels == 1) {
        tdi_store(out, _mm256_packus_epi16(words[3][0], words[3][1]));
    } else if (channels == 3) {
        store_three(out, planes);
    } else {
        store_four(out, planes);
    }
}

TDI_ALWAYS_INLINE void decode_blocks(uint8_t *out, const tdi_yuv_run *in, int64_t pixels,
                                     int chroma_step, int channels)
{
    const sampler self = sampler_of(in, chroma_step);
    const int blue = in->blue;
    for (int64_t next = 0; next < pixels; next += BLOCK) {
        const int64_t x = tdi_least(next, pixels - BLOCK);
        tdi_prefetch(self.luma, x * (chroma_step == 4 ? 2 : 1) + TDI_PREFETCH_BYTES);
        decode_block(out + x * channels, &self, x, blue, chroma_step, channels);
    }
}

TDI_ALWAYS_INLINE void decode_dense(uint8_t *out, const tdi_yuv_run *in, int64_t pixels,
                                    int channels)
{
    if (in->chroma_step == 1) {
        decode_blocks(out, in, pixels, 1, channels);
    } else if (in->chroma_step == 2) {
        decode_blocks(out, in, pixels, 2, channels);
    } else {
        decode_blocks(out, in, pixels, 4, channels);
    }
}

void tdi_avx2_decode_yuv(uint8_t *out, const tdi_yuv_run *in, int64_t pixels)
{
    const int64_t done = in->is_dense && pixels >= BLOCK ? pixels & ~(int64_t)1 : 0;
    if (in->channels == 1) {
        decode_dense(out, in, done, 1);
    } else if (in->channels == 3) {
        decode_dense(out, in, done, 3);
    } else {
        decode_dense(out, in, done, 4);
    }
    if (done < pixels) {
        const tdi_yuv_run rest = tdi_yuv_run_from(*in, done);
        tdi_plain_decode_yuv(out + done * in->channels, &rest, pixels - done);
    }
}

/* Turns eight pixels into eight samples: `picks` widens each channel, and `weights` scales it. */
typedef struct weigher {
    __m256i picks[3];
    __m256i weights[3];
    __m256i bias;
} weigher;

/* Even places take the first weights, of blue, green and red, and odd places the second. With
 * `in_pairs` both take them of the even pixel. */
TDI_ALWAYS_INLINE weigher weigher_of(const int32_t first[3], const int32_t second[3], int32_t bias,
                                     bool in_pairs, int blue, int channels)
{
    weigher self = {.bias = _mm256_set1_epi32(bias)};
    for (int c = 0; c < 3; c++) {
        const int place = blue == 0 ? c : 2 - c;
        /* Of three channels, the high lane is loaded early so that it ends with its pixels. */
        const __m256i picks = widening(place, place + (channels == 3 ? 4 : 0), channels);
        self.picks[c] = in_pairs ? _mm256_shuffle_epi32(picks, 0xA0) : picks;
        self.weights[c] =
            _mm256_unpacklo_epi32(_mm256_set1_epi32(first[c]), _mm256_set1_epi32(second[c]));
    }
    return self;
}

TDI_ALWAYS_INLINE __m256i load_eight(const uint8_t *in, int channels)
{
    return channels == 4 ? tdi_load(in) : tdi_load_lanes(in, in + 8);
}

/* With `sums_blocks`, both places of a pair weigh the sum of that pair and the one `below`. */
TDI_ALWAYS_INLINE __m256i weigh_block(const weigher *self, const uint8_t *in, const uint8_t *below,
                                      bool sums_blocks, int channels)
{
    __m256i samples[4];
    for (int i = 0; i < 4; i++, in += 8 * channels, below += 8 * channels) {
        const __m256i pixels = load_eight(in, channels);
        __m256i sum = self->bias;
        for (int c = 0; c < 3; c++) {
            __m256i values = _mm256_shuffle_epi8(pixels, self->picks[c]);
            if (sums_blocks) {
                values = _mm256_add_epi32(
                    values, _mm256_shuffle_epi8(load_eight(below, channels), self->picks[c]));
                values = _mm256_add_epi32(values, _mm256_shuffle_epi32(values, 0xB1));
            }
            sum = _mm256_add_epi32(sum, _mm256_mullo_epi32(values, self->weights[c]));
        }
        samples[i] = _mm256_srli_epi32(sum, sums_blocks ? TDI_CHROMA_SHIFT : TDI_VIDEO_SHIFT);
    }
    return tdi_pack_bytes(samples);
}

TDI_ALWAYS_INLINE void encode_blocks(tdi_yuv_run out, const uint8_t *in, const uint8_t *below,
                                     int64_t pixels, int channels)
{
    const int32_t *y = out.weights.y;
    const int32_t *u = out.weights.u;
    const int32_t *v = out.weights.v;
    const weigher luma = weigher_of(y, y, tdi_luma_bias(&out.weights), false, out.blue, channels);
    for (int64_t next = 0; next < pixels; next += BLOCK) {
        const int64_t x = tdi_least(next, pixels - BLOCK);
        const uint8_t *block = in + x * channels;
        tdi_prefetch(block, TDI_PREFETCH_BYTES);
        tdi_prefetch(block, TDI_PREFETCH_BYTES + 64);
        tdi_store(out.row.y + x, weigh_block(&luma, block, block, false, channels));
    }
    const bool is_swapped = out.chroma_step == 2 && out.row.v < out.row.u;
    const bool averages = out.weights.averages_chroma;
    const weigher chroma =
        weigher_of(is_swapped ? v : u, is_swapped ? u : v,
                   averages ? TDI_CHROMA_BIAS : TDI_CHROMA_BIAS / 4, !averages, out.blue, channels);
    const __m256i apart = _mm256_setr_epi64x(0x0E0C0A0806040200, 0x0F0D0B0907050301,
                                             0x0E0C0A0806040200, 0x0F0D0B0907050301);
    for (int64_t next = 0; below != NULL && next < pixels; next += BLOCK) {
        const int64_t x = tdi_least(next, pixels - BLOCK);
        const uint8_t *block = in + x * channels;
        const __m256i both = averages
                                 ? weigh_block(&chroma, block, below + x * channels, true, channels)
                                 : weigh_block(&chroma, block, block, false, channels);
        if (out.chroma_step == 2) {
            tdi_store((is_swapped ? out.row.v : out.row.u) + x, both);
        } else {
            tdi_store_lanes(out.row.u + x / 2, out.row.v + x / 2,
                            _mm256_permute4x64_epi64(_mm256_shuffle_epi8(both, apart), 0xD8));
        }
    }
}

void tdi_avx2_encode_yuv(const tdi_yuv_run *out, const uint8_t *in, const uint8_t *below,
                         int64_t pixels)
{
    if (!out->is_dense || pixels < BLOCK) {
        tdi_plain_encode_yuv(out, in, below, pixels);
    } else if (out->channels == 3) {
        encode_blocks(*out, in, below, pixels, 3);
    } else {
        encode_blocks(*out, in, below, pixels, 4);
    }
}
