/* Shuffles, mirrors and changes between packed and planar are one operation. A block is enough
 * pixels to fill whole lanes on both sides, and each lane that it writes is picked bytewise from
 * the lanes that it reads. */
#include "image/cpu/rows/avx2/vector.h"

#include <stdlib.h>

enum {
    NO_BYTE = 0x80,
    FEWEST_BYTES = 8 * TDI_LANE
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
    tdi_lanes lanes = {.count = pixels * size * spacing->channels / TDI_LANE,
                       .step = pixels * spacing->pixel};
    const int64_t lowest_pixel = tdi_least((pixels - 1) * spacing->pixel, 0);
    const int64_t lowest_channel = tdi_least((spacing->channels - 1) * spacing->channel, 0);
    for (int i = 0; i < lanes.count; i++) {
        /* Packed lanes are numbered in the order of their pixels. */
        const int rank = spacing->pixel > 0 ? i : lanes.count - 1 - i;
        lanes.starts[i] =
            lowest_pixel +
            (is_planar(spacing, size) ? i * spacing->channel : lowest_channel + rank * TDI_LANE);
    }
    return lanes;
}

/* Where an element of a block starts, with its lanes laid end to end. */
static size_t place_in_block(const tdi_lanes *lanes, const tdi_spacing *spacing, int size,
                             int pixel, int channel)
{
    const int64_t offset = pixel * spacing->pixel + channel * spacing->channel;
    int lane = is_planar(spacing, size) ? channel : 0;
    while (offset < lanes->starts[lane] || offset >= lanes->starts[lane] + TDI_LANE) {
        lane++;
    }
    return (size_t)(lane * TDI_LANE + offset - lanes->starts[lane]);
}

/* Zero where lanes would hold bytes that are not the row's. */
static int block_pixels(const tdi_move *move)
{
    const int size = move->size;
    const bool from_packed = is_packed(&move->from, size);
    const bool to_packed = is_packed(&move->to, size);
    if (from_packed && to_packed && move->from.channels == move->to.channels &&
        TDI_LANE % (size * move->to.channels) == 0) {
        return TDI_LANE / (size * move->to.channels);
    }
    const bool fits =
        (from_packed || is_planar(&move->from, size)) && (to_packed || is_planar(&move->to, size));
    return fits ? TDI_LANE / size : 0;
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
                memcpy(&blocks->fills[to / TDI_LANE][to % TDI_LANE], move->opaque, (size_t)size);
                blocks->is_banded = false;
                continue;
            }
            const size_t from = place_in_block(&blocks->from, &move->from, size, pixel, source);
            blocks->is_banded &= abs((int)(to / TDI_LANE) - (int)(from / TDI_LANE)) <= 1;
            for (size_t byte = 0; byte < (size_t)size; byte++) {
                blocks->picks[to / TDI_LANE][from / TDI_LANE][to % TDI_LANE + byte] =
                    (uint8_t)(from % TDI_LANE + byte);
            }
        }
    }
}
