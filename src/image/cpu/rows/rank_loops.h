/* The rows of rank_rows.h. Each instruction set compiles this file once. It first defines
 * TDI_ROW(name), a tdi_pack of keys with the functions that load, store and compare it, and
 * count_at_most for a `counts`. */
#include "image/pixel/median_network.h"

#define PACK_BYTES ((int64_t)sizeof(tdi_pack))
#define FLATTEN __attribute__((flatten))

#define WITH_CONSTANT_SIZE(size, function, ...)                                                    \
    ((size) == 1   ? function(__VA_ARGS__, 1)                                                      \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                      \
                   : function(__VA_ARGS__, 4))

#define KEY_LOOP(type, key)                                                                        \
    for (int64_t i = 0; i < count; i++) {                                                          \
        type bits;                                                                                 \
        memcpy(&bits, (const type *)in + i, sizeof bits);                                          \
        bits = key(bits);                                                                          \
        memcpy((type *)out + i, &bits, sizeof bits);                                               \
    }

void TDI_ROW(rank_keys)(void *out, const void *in, td_dtype dtype, int64_t count)
{
    if (dtype == TD_U16) {
        KEY_LOOP(int16_t, tdi_unsigned_key)
    } else if (dtype == TD_F16) {
        KEY_LOOP(int16_t, tdi_half_key)
    } else if (dtype == TD_F32) {
        KEY_LOOP(int32_t, tdi_float_key)
    } else if (out != in) {
        memcpy(out, in, (size_t)(count * td_dtype_size(dtype)));
    }
}

TDI_ALWAYS_INLINE tdi_pack extreme_at(const char *const *rows, int64_t at, int count,
                                      bool is_greatest, int size)
{
    tdi_pack best = load_pack(rows[0] + at);
#pragma GCC unroll 4
    for (int k = 1; k < count; k++) {
        const tdi_pack other = load_pack(rows[k] + at);
        best = is_greatest ? tdi_greater(best, other, size) : tdi_lesser(best, other, size);
    }
    return best;
}

/* The last pack overlaps the one before it. In place that is harmless, as the extreme of an extreme
 * is itself. */
TDI_ALWAYS_INLINE void extremes(char *out, const tdi_extreme_of *inputs, int64_t bytes,
                                bool is_greatest, int count, int size)
{
    const char *rows[TDI_MOST_EXTREME_ROWS];
    for (int k = 0; k < count; k++) {
        rows[k] = inputs->rows[tdi_min(k, inputs->count - 1)];
    }
    const void *next = inputs->next;
    const int64_t last = tdi_most(bytes - PACK_BYTES, 0);
    for (int64_t at = 0; at < last; at += PACK_BYTES) {
        tdi_prefetch(next, at);
        store_pack(out + at, extreme_at(rows, at, count, is_greatest, size), PACK_BYTES);
    }
    store_pack(out + last, extreme_at(rows, last, count, is_greatest, size), bytes - last);
}

TDI_ALWAYS_INLINE void extremes_of_size(char *out, const tdi_extreme_of *inputs, int64_t bytes,
                                        bool is_greatest, int size)
{
    if (inputs->count <= 2) {
        extremes(out, inputs, bytes, is_greatest, 2, size);
    } else if (inputs->count == 3) {
        extremes(out, inputs, bytes, is_greatest, 3, size);
    } else if (inputs->count == 4) {
        extremes(out, inputs, bytes, is_greatest, 4, size);
    } else {
        extremes(out, inputs, bytes, is_greatest, TDI_MOST_EXTREME_ROWS, size);
    }
}

void TDI_ROW(extreme)(char *out, const tdi_extreme_of *inputs, int64_t bytes)
{
    if (inputs->is_greatest) {
        WITH_CONSTANT_SIZE(inputs->size, extremes_of_size, out, inputs, bytes, true);
    } else {
        WITH_CONSTANT_SIZE(inputs->size, extremes_of_size, out, inputs, bytes, false);
    }
}

TDI_ALWAYS_INLINE tdi_three load_three(const char *in, int64_t at, int64_t step)
{
    return (tdi_three){
        {load_pack(in + at), load_pack(in + (at + step)), load_pack(in + (at + 2 * step))}};
}

TDI_ALWAYS_INLINE tdi_five load_five(const char *in, int64_t step)
{
    return (tdi_five){{load_pack(in), load_pack(in + step), load_pack(in + 2 * step),
                       load_pack(in + 3 * step), load_pack(in + 4 * step)}};
}

/* A strip has more rows than the processor follows by itself, so this prefetches them too. */
TDI_ALWAYS_INLINE void store_two(const tdi_median_strip *strip, int y, int64_t at,
                                 const tdi_pack medians[2], int64_t room)
{
    for (int k = 0; k < 2; k++) {
        char *out = strip->out[y + k] + at;
        tdi_prefetch(strip->next[y + k], at);
        tdi_prefetch(out, 256);
        store_pack(out, medians[k], room);
    }
}

/* So brief a network is best unrolled, with the addresses of its rows at hand. */
TDI_ALWAYS_INLINE void walk_threes(tdi_median_strip strip, int64_t bytes, int64_t room, int size)
{
    const char *in[TDI_BRIEF_STRIP_ROWS + 2];
    char *out[TDI_BRIEF_STRIP_ROWS];
    const void *next[TDI_BRIEF_STRIP_ROWS];
    strip.in = memcpy((void *)in, (const void *)strip.in, sizeof in);
    strip.out = memcpy((void *)out, (const void *)strip.out, sizeof out);
    strip.next = memcpy((void *)next, (const void *)strip.next, sizeof next);
    for (int64_t start = 0; start < bytes; start += PACK_BYTES) {
        const int64_t at = tdi_least(start, bytes - room);
        tdi_median3_walk walk = {0};
        tdi_pack medians[2];
#pragma GCC unroll 8
        for (int y = -2; y < TDI_BRIEF_STRIP_ROWS; y += 2) {
            tdi_median3_step(&walk, load_three(in[y + 2], at, strip.step),
                             load_three(in[y + 3], at, strip.step), medians, size);
            if (y >= 0) {
                store_two(&strip, y, at, medians, room);
            }
        }
    }
}

TDI_ALWAYS_INLINE void walk_fives(tdi_median_strip strip, int64_t at, int64_t room, int size)
{
    tdi_median5_walk walk = {0};
    tdi_pack medians[2];
    tdi_median5_step(&walk, load_five(strip.in[0] + at, strip.step),
                     load_five(strip.in[1] + at, strip.step), medians, size);
    tdi_median5_step(&walk, load_five(strip.in[2] + at, strip.step),
                     load_five(strip.in[3] + at, strip.step), medians, size);
    for (int y = 0; y < strip.rows; y += 2) {
        tdi_median5_step(&walk, load_five(strip.in[y + 4] + at, strip.step),
                         load_five(strip.in[y + 5] + at, strip.step), medians, size);
        store_two(&strip, y, at, medians, room);
    }
}

TDI_ALWAYS_INLINE void small_medians(tdi_median_strip strip, int64_t bytes, int size)
{
    const int64_t room = tdi_least(bytes, PACK_BYTES);
    if (strip.radius == 2) {
        for (int64_t at = 0; at < bytes; at += PACK_BYTES) {
            walk_fives(strip, tdi_least(at, bytes - room), room, size);
        }
    } else if (room == PACK_BYTES) {
        walk_threes(strip, bytes, PACK_BYTES, size);
    } else {
        walk_threes(strip, bytes, room, size);
    }
}

FLATTEN void TDI_ROW(small_median)(const tdi_median_strip *strip, int64_t bytes)
{
    WITH_CONSTANT_SIZE(strip->size, small_medians, *strip, bytes);
}

#define COUNTS(tally) (*(counts *)(tally))

/* What a value with each nibble adds to a tally. */
#define ONE_FROM(n)                                                                                \
    {{(n) <= 0, (n) <= 1, (n) <= 2, (n) <= 3, (n) <= 4, (n) <= 5, (n) <= 6, (n) <= 7, (n) <= 8,    \
      (n) <= 9, (n) <= 10, (n) <= 11, (n) <= 12, (n) <= 13, (n) <= 14, 1}}
static const tdi_tally ones[TDI_NIBBLES] = {ONE_FROM(0),  ONE_FROM(1),  ONE_FROM(2),  ONE_FROM(3),
                                            ONE_FROM(4),  ONE_FROM(5),  ONE_FROM(6),  ONE_FROM(7),
                                            ONE_FROM(8),  ONE_FROM(9),  ONE_FROM(10), ONE_FROM(11),
                                            ONE_FROM(12), ONE_FROM(13), ONE_FROM(14), ONE_FROM(15)};

void TDI_ROW(tally_columns)(const tdi_column_tallies *tallies, const uint8_t *entering,
                            const uint8_t *leaving)
{
    const tdi_column_tallies own = *tallies;
    for (int64_t x = 0; x < own.columns; x++) {
        const int added = entering[x * own.step];
        counts change = COUNTS(&ones[added >> 4]);
        COUNTS(&own.low[(added >> 4) * own.columns + x]) += COUNTS(&ones[added & 15]);
        if (leaving != NULL) {
            const int taken = leaving[x * own.step];
            change -= COUNTS(&ones[taken >> 4]);
            COUNTS(&own.low[(taken >> 4) * own.columns + x]) -= COUNTS(&ones[taken & 15]);
        }
        COUNTS(&own.high[x]) += change;
    }
}

/* Moves `sum`, which is of `width` columns from `from`, to those from `to`. */
TDI_ALWAYS_INLINE void slide_sum(counts *sum, const tdi_tally *columns, int64_t from, int64_t to,
                                 int width)
{
    counts moved = {0};
    if (2 * (to - from) > width + 1) {
        for (int64_t x = to; x < to + width; x++) {
            moved += COUNTS(&columns[x]);
        }
    } else {
        moved = *sum;
        for (int64_t x = from; x < to; x++) {
            moved += COUNTS(&columns[x + width]) - COUNTS(&columns[x]);
        }
    }
    *sum = moved;
}

/* Perreault and Hebert's method: the window's low tallies are brought up to date only when the
 * median has their high nibble. */
void TDI_ROW(tallied_medians)(uint8_t *out, const tdi_column_tallies *tallies, int width, int rank)
{
    const tdi_column_tallies own = *tallies;
    counts lows[TDI_NIBBLES] = {0};
    int64_t summed_at[TDI_NIBBLES];
    for (int k = 0; k < TDI_NIBBLES; k++) {
        summed_at[k] = -(int64_t)width - 1;
    }
    counts highs = {0};
    for (int64_t x = 0; x < width - 1; x++) {
        highs += COUNTS(&own.high[x]);
    }
    for (int64_t x = 0; x + width <= own.columns; x++) {
        highs += COUNTS(&own.high[x + width - 1]);
        const int high = count_at_most(&highs, rank);
        uint16_t below[1 + TDI_NIBBLES];
        below[0] = 0;
        memcpy(below + 1, &highs, sizeof highs);
        slide_sum(&lows[high], own.low + high * own.columns, summed_at[high], x, width);
        summed_at[high] = x;
        out[x * own.step] = (uint8_t)(high << 4 | count_at_most(&lows[high], rank - below[high]));
        highs -= COUNTS(&own.high[x]);
    }
}
