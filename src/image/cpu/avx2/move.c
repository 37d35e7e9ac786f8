/* Shuffles, mirrors and changes between packed and planar are one operation. A block is as many
 * pixels as fill a lane with each channel, and each lane that it writes is picked bytewise from the
 * lanes that it reads. A vector holds a lane from each of two blocks. */
#include "image/cpu/avx2/vector.h"

#include <stdlib.h>

enum {
    LANE = 16,
    NO_BYTE = 0x80,
    FEWEST_BLOCKS = 8
};

/* Finds a block's lanes, relative to its first pixel. False if they would hold other bytes too. */
static bool find_lanes(int64_t lanes[TDI_MAX_CHANNELS], const tdi_spacing *spacing, int size)
{
    const bool planar = llabs(spacing->pixel) == size;
    const bool packed =
        llabs(spacing->pixel) == size * spacing->channels && llabs(spacing->channel) == size;
    const int64_t lowest_pixel = tdi_least((LANE / size - 1) * spacing->pixel, 0);
    const int64_t lowest_channel = tdi_least((spacing->channels - 1) * spacing->channel, 0);
    for (int i = 0; i < spacing->channels; i++) {
        lanes[i] = lowest_pixel + (planar ? i * spacing->channel : lowest_channel + i * LANE);
    }
    return planar || packed;
}

/* Where an element of a block starts, with its lanes laid end to end. */
static int place_in_block(const int64_t *lanes, const tdi_spacing *spacing, int size, int pixel,
                          int channel)
{
    const int lane = llabs(spacing->pixel) == size ? channel : 0;
    return (int)(lane * LANE + pixel * spacing->pixel + channel * spacing->channel - lanes[lane]);
}

void tdi_avx2_plan_move(tdi_move *move, int64_t longest)
{
    struct tdi_move_blocks *blocks = &move->blocks;
    const int size = move->size;
    blocks->usable = longest >= FEWEST_BLOCKS * LANE / size && !tdi_move_is_copy(move) &&
                     find_lanes(blocks->from, &move->from, size) &&
                     find_lanes(blocks->to, &move->to, size);
    if (!blocks->usable) {
        return;
    }
    memset(blocks->picks, NO_BYTE, sizeof blocks->picks);
    memset(blocks->fills, 0, sizeof blocks->fills);
    for (int c = 0; c < move->to.channels; c++) {
        const int source = tdi_shuffle_source(move->sources, c);
        for (int pixel = 0; pixel < LANE / size; pixel++) {
            const int to = place_in_block(blocks->to, &move->to, size, pixel, c);
            if (source == TDI_SHUFFLE_OPAQUE) {
                memcpy(&blocks->fills[to / LANE][to % LANE], move->opaque, (size_t)size);
                continue;
            }
            const int from = place_in_block(blocks->from, &move->from, size, pixel, source);
            for (int byte = 0; byte < size; byte++) {
                blocks->picks[to / LANE][from / LANE][to % LANE + byte] =
                    (uint8_t)(from % LANE + byte);
            }
        }
    }
}

TDI_ALWAYS_INLINE void move_blocks(const tdi_move *move, char *out, const char *in, int64_t count,
                                   int inputs, int outputs)
{
    const int64_t in_step = LANE / move->size * move->from.pixel;
    const int64_t out_step = LANE / move->size * move->to.pixel;
    int64_t from[TDI_MAX_CHANNELS];
    int64_t to[TDI_MAX_CHANNELS];
    __m256i picks[TDI_MAX_CHANNELS][TDI_MAX_CHANNELS];
    __m256i fills[TDI_MAX_CHANNELS];
    for (int j = 0; j < outputs; j++) {
        to[j] = move->blocks.to[j];
        fills[j] = tdi_load_twice(move->blocks.fills[j]);
        for (int i = 0; i < inputs; i++) {
            from[i] = move->blocks.from[i];
            picks[j][i] = tdi_load_twice(move->blocks.picks[j][i]);
        }
    }
    for (int64_t block = 0; block < count; block += 2) {
        const char *source = in + block * in_step;
        char *target = out + block * out_step;
        __m256i lanes[TDI_MAX_CHANNELS];
        for (int i = 0; i < inputs; i++) {
            lanes[i] = tdi_load_lanes(source + from[i], source + in_step + from[i]);
        }
        for (int j = 0; j < outputs; j++) {
            __m256i picked = fills[j];
            for (int i = 0; i < inputs; i++) {
                picked = _mm256_or_si256(picked, _mm256_shuffle_epi8(lanes[i], picks[j][i]));
            }
            tdi_store_lanes(target + to[j], target + out_step + to[j], picked);
        }
    }
}

TDI_ALWAYS_INLINE void move_blocks_from(const tdi_move *move, char *out, const char *in,
                                        int64_t count, int inputs)
{
    switch (move->to.channels) {
    case 1:
        move_blocks(move, out, in, count, inputs, 1);
        break;
    case 2:
        move_blocks(move, out, in, count, inputs, 2);
        break;
    case 3:
        move_blocks(move, out, in, count, inputs, 3);
        break;
    default:
        move_blocks(move, out, in, count, inputs, 4);
    }
}

void tdi_avx2_move(const tdi_move *move, char *out, const char *in, int64_t pixels)
{
    const int64_t count = move->blocks.usable ? pixels * move->size / (2 * LANE) * 2 : 0;
    switch (count > 0 ? move->from.channels : 0) {
    case 1:
        move_blocks_from(move, out, in, count, 1);
        break;
    case 2:
        move_blocks_from(move, out, in, count, 2);
        break;
    case 3:
        move_blocks_from(move, out, in, count, 3);
        break;
    case 4:
        move_blocks_from(move, out, in, count, 4);
        break;
    default:
        break;
    }
    const int64_t done = count * LANE / move->size;
    if (done < pixels) {
        tdi_plain_move(move, out + done * move->to.pixel, in + done * move->from.pixel,
                       pixels - done);
    }
}
