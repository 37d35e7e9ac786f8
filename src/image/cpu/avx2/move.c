/* Runs the moves that plan_move.c describes. A vector holds a lane from each of two blocks. */
#include "image/cpu/avx2/vector.h"

#include <stdlib.h>

enum {
    LINE = 64,

    /* Streaming part of a cache line is slow, so a run must have many whole ones. */
    LONG_RUN_BYTES = 64 * LINE,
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

/* Moves whole blocks, and then the pixels that are left. */
static void move_run(const tdi_move *move, char *out, const char *in, int64_t pixels, bool streams)
{
    const int block = move->blocks.pixels;
    const int64_t blocks = block > 0 ? pixels / (2 * block) * 2 : 0;
    if (blocks > 0) {
        TDI_WITH_CONSTANT_1_TO_4(move->blocks.from.count, move_blocks_from, move, out, in, blocks,
                                 streams);
    }
    const int64_t done = blocks * block;
    if (done < pixels) {
        tdi_plain_move(move, out + done * move->to.pixel, in + done * move->from.pixel,
                       pixels - done);
    }
}

/* The pixels of a run that can be streamed. */
typedef struct stretch {
    int64_t begin;
    int64_t end;
} stretch;

/* Streamed lanes must be aligned. */
static stretch packed_stretch(const tdi_move *move, const char *out, int64_t pixels)
{
    return (stretch){0, (uintptr_t)(out + move->blocks.to.starts[0]) % TDI_LANE == 0 ? pixels : 0};
}

/* Whole lines, which must start at the same pixel in every plane. */
static stretch planar_stretch(const tdi_move *move, const char *out, int64_t pixels)
{
    if ((uintptr_t)out % (uintptr_t)move->size != 0 || move->to.channel % LINE != 0) {
        return (stretch){0};
    }
    const int64_t line = LINE / move->size;
    const int64_t begin = (int64_t)(-(uintptr_t)out % LINE) / move->size;
    return (stretch){begin, begin + (pixels - begin) / line * line};
}

static void move_stretch(const tdi_move *move, char *out, const char *in, stretch part,
                         bool streams)
{
    if (part.begin < part.end) {
        move_run(move, out + part.begin * move->to.pixel, in + part.begin * move->from.pixel,
                 part.end - part.begin, streams);
    }
}

void tdi_avx2_move(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    if (!move->streams || move->blocks.pixels == 0 || pixels * move->to.pixel < LONG_RUN_BYTES) {
        move_run(move, out, in, pixels, false);
        return;
    }
    const bool is_packed = move->to.pixel == move->size * move->to.channels;
    const stretch streamed =
        is_packed ? packed_stretch(move, out, pixels) : planar_stretch(move, out, pixels);
    move_stretch(move, out, in, (stretch){0, streamed.begin}, false);
    move_stretch(move, out, in, streamed, true);
    move_stretch(move, out, in, (stretch){streamed.end, pixels}, false);
}

void tdi_avx2_end_streams(void)
{
    _mm_sfence();
}
