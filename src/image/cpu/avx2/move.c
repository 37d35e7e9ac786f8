/* Shuffles, mirrors and changes between packed and planar are one operation. A block is enough
 * pixels to fill whole lanes on both sides, and each lane that it writes is picked bytewise from
 * the lanes that it reads. A vector holds a lane from each of two blocks. */
#include "image/cpu/avx2/vector.h"

#include <stdlib.h>

enum {
    LANE = 16,
    NO_BYTE = 0x80,
    FEWEST_BYTES = 8 * LANE
};

static bool is_planar(const tdi_spacing *spacing, int size)
{
    return llabs(spacing->pixel) == size;
}

static bool is_packed(const tdi_spacing *spacing, int size)
{
    return llabs(spacing->pixel) == size * spacing->channels && llabs(spacing->channel) == size;
}

static tdi_lanes find_lanes(const tdi_spacing *spacing, int size, int pixels)
{
    tdi_lanes lanes = {.count = pixels * size * spacing->channels / LANE,
                       .step = pixels * spacing->pixel};
    const int64_t lowest_pixel = tdi_least((pixels - 1) * spacing->pixel, 0);
    const int64_t lowest_channel = tdi_least((spacing->channels - 1) * spacing->channel, 0);
    for (int i = 0; i < lanes.count; i++) {
        /* Packed lanes are numbered in the order of their pixels. */
        const int rank = spacing->pixel > 0 ? i : lanes.count - 1 - i;
        lanes.starts[i] = lowest_pixel + (is_planar(spacing, size) ? i * spacing->channel
                                                                   : lowest_channel + rank * LANE);
    }
    return lanes;
}

/* Where an element of a block starts, with its lanes laid end to end. */
static size_t place_in_block(const tdi_lanes *lanes, const tdi_spacing *spacing, int size,
                             int pixel, int channel)
{
    const int64_t offset = pixel * spacing->pixel + channel * spacing->channel;
    int lane = is_planar(spacing, size) ? channel : 0;
    while (offset < lanes->starts[lane] || offset >= lanes->starts[lane] + LANE) {
        lane++;
    }
    return (size_t)(lane * LANE + offset - lanes->starts[lane]);
}

/* Zero where lanes would hold bytes that are not the row's. */
static int block_pixels(const tdi_move *move)
{
    const int size = move->size;
    const bool from_packed = is_packed(&move->from, size);
    const bool to_packed = is_packed(&move->to, size);
    if (from_packed && to_packed && move->from.channels == move->to.channels &&
        LANE % (size * move->to.channels) == 0) {
        return LANE / (size * move->to.channels);
    }
    const bool fits =
        (from_packed || is_planar(&move->from, size)) && (to_packed || is_planar(&move->to, size));
    return fits ? LANE / size : 0;
}

void tdi_avx2_plan_move(tdi_move *move, int64_t longest)
{
    struct tdi_move_blocks *blocks = &move->blocks;
    const int size = move->size;
    const bool pays = longest * size >= FEWEST_BYTES && (move->streams || !tdi_move_is_copy(move));
    blocks->pixels = pays ? block_pixels(move) : 0;
    if (blocks->pixels == 0) {
        return;
    }
    blocks->from = find_lanes(&move->from, size, blocks->pixels);
    blocks->to = find_lanes(&move->to, size, blocks->pixels);
    blocks->is_banded = true;
    memset(blocks->picks, NO_BYTE, sizeof blocks->picks);
    memset(blocks->fills, 0, sizeof blocks->fills);
    for (int c = 0; c < move->to.channels; c++) {
        const int source = tdi_shuffle_source(move->sources, c);
        for (int pixel = 0; pixel < blocks->pixels; pixel++) {
            const size_t to = place_in_block(&blocks->to, &move->to, size, pixel, c);
            if (source == TDI_SHUFFLE_OPAQUE) {
                memcpy(&blocks->fills[to / LANE][to % LANE], move->opaque, (size_t)size);
                blocks->is_banded = false;
                continue;
            }
            const size_t from = place_in_block(&blocks->from, &move->from, size, pixel, source);
            blocks->is_banded &= abs((int)(to / LANE) - (int)(from / LANE)) <= 1;
            for (size_t byte = 0; byte < (size_t)size; byte++) {
                blocks->picks[to / LANE][from / LANE][to % LANE + byte] =
                    (uint8_t)(from % LANE + byte);
            }
        }
    }
}

/* How the lanes of two blocks are written. */
typedef enum store_kind {
    STORE_LANES,
    STORE_PACKED,   /* all in a row, as whole vectors */
    STORE_STREAMED, /* past the cache, which needs aligned lanes */
} store_kind;

static store_kind store_kind_of(const tdi_move *move, const char *out)
{
    const tdi_lanes *to = &move->blocks.to;
    uintptr_t addresses = 0;
    for (int j = 0; j < to->count; j++) {
        addresses |= (uintptr_t)(out + to->starts[j]);
    }
    if (move->streams && addresses % LANE == 0) {
        return STORE_STREAMED;
    }
    return to->step == to->count * LANE ? STORE_PACKED : STORE_LANES;
}

TDI_ALWAYS_INLINE __m128i lane_of(__m256i vector, int block)
{
    return block == 0 ? _mm256_castsi256_si128(vector) : _mm256_extracti128_si256(vector, 1);
}

/* Vector `index` of the first block's lanes followed by the second's. */
TDI_ALWAYS_INLINE __m256i in_a_row(const __m256i *picked, int outputs, int index)
{
    const __m256i low = picked[2 * index % outputs];
    const __m256i high = picked[(2 * index + 1) % outputs];
    if (2 * index + 1 < outputs) {
        return _mm256_inserti128_si256(low, _mm256_castsi256_si128(high), 1);
    }
    return 2 * index < outputs ? _mm256_blend_epi32(low, high, 0xf0)
                               : _mm256_permute2x128_si256(low, high, 0x31);
}

TDI_ALWAYS_INLINE void store_blocks(char *out, const tdi_lanes *to, const __m256i *picked,
                                    int outputs, store_kind kind)
{
    if (kind == STORE_PACKED) {
        for (int j = 0; j < outputs; j++) {
            tdi_store(out + to->starts[0] + 2 * LANE * j, in_a_row(picked, outputs, j));
        }
    } else if (kind == STORE_LANES) {
        for (int j = 0; j < outputs; j++) {
            tdi_store_lanes(out + to->starts[j], out + to->step + to->starts[j], picked[j]);
        }
    } else {
        for (int block = 0; block < 2; block++) {
            for (int j = 0; j < outputs; j++) {
                _mm_stream_si128((__m128i *)(out + block * to->step + to->starts[j]),
                                 lane_of(picked[j], block));
            }
        }
    }
}

TDI_ALWAYS_INLINE void move_blocks(const tdi_move *move, char *out, const char *in, int64_t count,
                                   bool is_banded, int inputs, int outputs)
{
    const tdi_lanes from = move->blocks.from;
    const tdi_lanes to = move->blocks.to;
    const int64_t ahead = move->ahead;
    const store_kind kind = store_kind_of(move, out);
    __m256i picks[TDI_MAX_CHANNELS][TDI_MAX_CHANNELS];
    __m256i fills[TDI_MAX_CHANNELS];
    for (int j = 0; j < outputs; j++) {
        fills[j] = tdi_load_twice(move->blocks.fills[j]);
        for (int i = 0; i < inputs; i++) {
            picks[j][i] = tdi_load_twice(move->blocks.picks[j][i]);
        }
    }
    for (int64_t block = 0; block < count; block += 2) {
        const char *source = in + block * from.step;
        __m256i lanes[TDI_MAX_CHANNELS];
        for (int i = 0; i < inputs; i++) {
            lanes[i] = tdi_load_lanes(source + from.starts[i], source + from.step + from.starts[i]);
            tdi_prefetch(source + from.starts[i], ahead);
        }
        __m256i picked[TDI_MAX_CHANNELS];
        for (int j = 0; j < outputs; j++) {
            picked[j] = is_banded ? _mm256_setzero_si256() : fills[j];
            for (int i = 0; i < inputs; i++) {
                if (!is_banded || abs(i - j) <= 1) {
                    picked[j] =
                        _mm256_or_si256(picked[j], _mm256_shuffle_epi8(lanes[i], picks[j][i]));
                }
            }
        }
        store_blocks(out + block * to.step, &to, picked, outputs, kind);
    }
}

TDI_ALWAYS_INLINE void move_blocks_from(const tdi_move *move, char *out, const char *in,
                                        int64_t count, int inputs)
{
    if (inputs == 3 && move->blocks.to.count == 3 && move->blocks.is_banded) {
        move_blocks(move, out, in, count, true, 3, 3);
    } else {
        TDI_WITH_CONSTANT_1_TO_4(move->blocks.to.count, move_blocks, move, out, in, count, false,
                                 inputs);
    }
}

void tdi_avx2_move(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    const int block = move->blocks.pixels;
    const int64_t count = block > 0 ? pixels / (2 * block) * 2 : 0;
    if (count > 0) {
        TDI_WITH_CONSTANT_1_TO_4(move->blocks.from.count, move_blocks_from, move, out, in, count);
    }
    const int64_t done = count * block;
    if (done < pixels) {
        tdi_plain_move(move, out + done * move->to.pixel, in + done * move->from.pixel,
                       pixels - done);
    }
}

void tdi_avx2_end_streams(void)
{
    _mm_sfence();
}
