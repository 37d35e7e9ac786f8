/* Runs the moves that plan_move.c describes. A vector holds a lane from each of two blocks. */
#include "image/cpu/rows/avx2/vector.h"

#include <stdlib.h>

enum {
    LINE = 64,

    /* Streaming part of a cache line is slow, so a run must have many whole ones. */
    LONG_RUN_BYTES = 64 * LINE,
    STAGED_BYTES = 8 * LINE,
};

/* A move's tables, where the compiler can keep them in registers. */
typedef struct picker {
    tdi_lanes from;
    tdi_lanes to;
    int64_t ahead;
    int inputs;
    int outputs;
    bool is_banded;
    __m256i picks[TDI_MAX_CHANNELS][TDI_MAX_CHANNELS];
    __m256i fills[TDI_MAX_CHANNELS];
} picker;

/* Gives each lane of the two blocks at `in`. */
TDI_ALWAYS_INLINE void pick(const picker *by, __m256i picked[TDI_MAX_CHANNELS], const char *in)
{
    __m256i lanes[TDI_MAX_CHANNELS];
    for (int i = 0; i < by->inputs; i++) {
        const char *lane = in + by->from.starts[i];
        lanes[i] = tdi_load_lanes(lane, lane + by->from.step);
        tdi_prefetch(lane, by->ahead + i % 2 * by->from.step);
    }
    for (int j = 0; j < by->outputs; j++) {
        picked[j] = by->is_banded ? _mm256_setzero_si256() : by->fills[j];
        for (int i = 0; i < by->inputs; i++) {
            if (!by->is_banded || abs(i - j) <= 1) {
                picked[j] =
                    _mm256_or_si256(picked[j], _mm256_shuffle_epi8(lanes[i], by->picks[j][i]));
            }
        }
    }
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

TDI_ALWAYS_INLINE void write_packed(const picker *by, char *out, const char *in, int64_t blocks,
                                    bool streams)
{
    for (int64_t block = 0; block < blocks; block += 2) {
        __m256i picked[TDI_MAX_CHANNELS];
        pick(by, picked, in + block * by->from.step);
        for (int j = 0; j < by->outputs; j++) {
            char *target = out + (block * by->outputs + 2 * j) * TDI_LANE;
            const __m256i vector = in_a_row(picked, by->outputs, j);
            if (streams) {
                _mm_stream_si128((__m128i *)target, _mm256_castsi256_si128(vector));
                _mm_stream_si128((__m128i *)target + 1, _mm256_extracti128_si256(vector, 1));
            } else {
                if (j % 2 == 0) {
                    tdi_prefetch(target, TDI_PREFETCH_BYTES);
                }
                tdi_store(target, vector);
            }
        }
    }
}

/* Each line is finished before the next is begun: lines that are open together evict one another
 * where planes are a multiple of the page size apart. */
TDI_ALWAYS_INLINE void stream_planes(const picker *by, char *out, const char *in, int64_t blocks)
{
    for (int64_t block = 0; block < blocks; block += LINE / TDI_LANE) {
        __m256i picked[2][TDI_MAX_CHANNELS];
        pick(by, picked[0], in + block * by->from.step);
        pick(by, picked[1], in + (block + 2) * by->from.step);
        for (int j = 0; j < by->outputs; j++) {
            __m256i *line = (__m256i *)(out + by->to.starts[j] + block * TDI_LANE);
            _mm256_stream_si256(line, picked[0][j]);
            _mm256_stream_si256(line + 1, picked[1][j]);
        }
    }
}

TDI_ALWAYS_INLINE void write_lanes(const picker *by, char *out, const char *in, int64_t blocks)
{
    for (int64_t block = 0; block < blocks; block += 2) {
        __m256i picked[TDI_MAX_CHANNELS];
        pick(by, picked, in + block * by->from.step);
        for (int j = 0; j < by->outputs; j++) {
            char *lane = out + block * by->to.step + by->to.starts[j];
            tdi_store_lanes(lane, lane + by->to.step, picked[j]);
        }
    }
}

TDI_ALWAYS_INLINE void move_blocks(const tdi_move *move, char *out, const char *in, int64_t blocks,
                                   bool streams, bool is_banded, int inputs, int outputs)
{
    picker by = {.from = move->blocks.from,
                 .to = move->blocks.to,
                 .ahead = move->ahead,
                 .inputs = inputs,
                 .outputs = outputs,
                 .is_banded = is_banded};
    for (int j = 0; j < outputs; j++) {
        by.fills[j] = tdi_load_twice(move->blocks.fills[j]);
        for (int i = 0; i < inputs; i++) {
            by.picks[j][i] = tdi_load_twice(move->blocks.picks[j][i]);
        }
    }
    if (by.to.step == outputs * TDI_LANE) {
        write_packed(&by, out + by.to.starts[0], in, blocks, streams);
    } else if (streams) {
        stream_planes(&by, out, in, blocks);
    } else {
        write_lanes(&by, out, in, blocks);
    }
}

TDI_ALWAYS_INLINE void move_blocks_from(const tdi_move *move, char *out, const char *in,
                                        int64_t blocks, bool streams, int inputs)
{
    if (inputs == 3 && move->blocks.to.count == 3 && move->blocks.is_banded) {
        move_blocks(move, out, in, blocks, streams, true, 3, 3);
    } else {
        TDI_WITH_CONSTANT_1_TO_4(move->blocks.to.count, move_blocks, move, out, in, blocks, streams,
                                 false, inputs);
    }
}

/* Moves the pixels from `begin` to `end`, which are whole pairs of blocks. */
static void move_pairs(const tdi_move *move, char *out, const char *in, int64_t begin, int64_t end,
                       bool streams)
{
    TDI_WITH_CONSTANT_1_TO_4(move->blocks.from.count, move_blocks_from, move,
                             out + begin * move->to.pixel, in + begin * move->from.pixel,
                             (end - begin) / move->blocks.pixels, streams);
}

/* What whole pairs of blocks leave is done by a pair that overlaps them, unless in place. */
static void move_cached(const tdi_move *move, char *out, const char *in, int64_t begin, int64_t end)
{
    const int pair = 2 * move->blocks.pixels;
    const int64_t done = pair > 0 ? end - (end - begin) % pair : begin;
    if (done > begin) {
        move_pairs(move, out, in, begin, done, false);
    }
    if (done < end && pair > 0 && end >= pair && out != in) {
        move_pairs(move, out, in, end - pair, end, false);
    } else if (done < end) {
        tdi_plain_move(move, out + done * move->to.pixel, in + done * move->from.pixel, end - done);
    }
}

/* Streams the pixels from `begin` to `end` of a pair of blocks at any alignment, in words that may
 * cover its other pixels too. A cached store here would have to wait for its line to be read. */
static void stream_part(const tdi_move *move, char *out, const char *in, int64_t begin, int64_t end)
{
    const int pair = 2 * move->blocks.pixels;
    const int64_t lowest = move->blocks.to.starts[0];
    char bytes[2 * TDI_MAX_CHANNELS * TDI_LANE];
    long long word = 0;
    move_pairs(move, bytes - lowest, in, 0, pair, false);
    for (int64_t at = begin * move->to.pixel; at < end * move->to.pixel; at += sizeof word) {
        const int64_t start = tdi_least(at, pair * move->to.pixel - (int64_t)sizeof word);
        memcpy(&word, bytes + start, sizeof word);
        _mm_stream_si64((void *)(out + lowest + start), word);
    }
}

static void stream_packed(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    const int pair = 2 * move->blocks.pixels;
    int64_t begin = 0;
    while ((uintptr_t)(out + move->blocks.to.starts[0] + begin * move->to.pixel) % TDI_LANE != 0) {
        if (++begin == pair) {
            move_cached(move, out, in, 0, pixels);
            return;
        }
    }
    const int64_t rest = (pixels - begin) % pair;
    if (begin > 0) {
        stream_part(move, out, in, 0, begin);
    }
    move_pairs(move, out, in, begin, pixels - rest, true);
    if (rest > 0) {
        stream_part(move, out + (pixels - pair) * move->to.pixel,
                    in + (pixels - pair) * move->from.pixel, pair - rest, pair);
    }
}

static int64_t bytes_to_line(const char *out)
{
    return (int64_t)(-(uintptr_t)out % LINE);
}

/* Planes whose lines start at different pixels are split into a buffer, and streamed from there.
 * Each starts at its own next line, so this reads a line's pixels beyond `pixels`. */
static void stream_staggered(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    _Alignas(LINE) char planes[TDI_MAX_CHANNELS][STAGED_BYTES + LINE];
    tdi_move staging = *move;
    for (int j = 0; j < move->blocks.to.count; j++) {
        staging.blocks.to.starts[j] = j * (int64_t)sizeof planes[0];
    }
    for (int64_t done = 0; done < pixels * move->size; done += STAGED_BYTES) {
        const int64_t bytes = tdi_least(pixels * move->size - done, STAGED_BYTES);
        move_pairs(&staging, (char *)planes, in + done / move->size * move->from.pixel, 0,
                   (bytes + LINE) / move->size, false);
        for (int j = 0; j < move->blocks.to.count; j++) {
            char *plane = out + move->blocks.to.starts[j] + done;
            const int64_t first = bytes_to_line(plane);
            for (int64_t at = first; at < first + bytes; at += sizeof(__m256i)) {
                _mm256_stream_si256((__m256i *)(plane + at), tdi_load(planes[j] + at));
            }
        }
    }
}

/* Only whole lines are streamed. */
static void stream_planar(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    const bool is_staggered = move->to.channel % LINE != 0;
    const int64_t line = LINE / move->size;
    const int64_t begin = is_staggered ? line : bytes_to_line(out) / move->size;
    const int64_t streamed = (pixels - begin) / line * line;
    move_cached(move, out, in, 0, begin);
    if (is_staggered) {
        stream_staggered(move, out, in, streamed);
    } else {
        move_pairs(move, out, in, begin, begin + streamed, true);
    }
    move_cached(move, out, in, is_staggered ? streamed : begin + streamed, pixels);
}

void tdi_avx2_move(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    const bool streams = move->streams && move->blocks.pixels > 0 && out != in &&
                         pixels * move->to.pixel >= LONG_RUN_BYTES;
    if (streams && move->to.pixel == move->size * move->to.channels) {
        stream_packed(move, out, in, pixels);
    } else if (streams &&
               ((uintptr_t)out | (uint64_t)move->to.channel) % (uint64_t)move->size == 0) {
        stream_planar(move, out, in, pixels);
    } else {
        move_cached(move, out, in, 0, pixels);
    }
}

void tdi_avx2_end_streams(void)
{
    _mm_sfence();
}
