/* Medians of 16 and 32 bits in any window. A block of the source is sorted once, and each value is
 * replaced by its place in that order. A window is then a set of places, kept as bits, of which
 * only two sides change as it winds through the block. */
#include "image/cpu/ranks.h"

enum {
    LEAST_BLOCK_SIDE = 32,
    DIGITS = 256,
    WORD_BITS = 64
};

typedef struct entry {
    uint32_t key; /* with its sign flipped, so that it sorts as unsigned */
    uint32_t cell;
} entry;

typedef struct block {
    tdi_stretch stretch;
    int32_t most_rows; /* of results */
    int64_t source_stride;
    int64_t result_stride;
    char *source;
    char *results;
    entry *entries[2];
    uint32_t *places; /* of each cell */
    uint64_t *present;
} block;

typedef struct window {
    uint64_t *present;
    uint32_t word;  /* that held the last median */
    int32_t before; /* the places in earlier words */
} window;

/* Margins then take at most a third of a block's side. */
static int32_t block_side(int32_t window_side)
{
    return tdi_max(LEAST_BLOCK_SIDE, 2 * window_side);
}

static block take_block(const tdi_tile *tile, tdi_scratch *scratch)
{
    const int32_t height = tile->job->heavy.rank.height;
    const int64_t pixel_bytes = tdi_format_bytes(tile->pass->inner);
    block self = {.stretch = tdi_rank_extent(tile),
                  .most_rows = tdi_min(block_side(height), tile->job->dst.height)};
    const int64_t cells = self.stretch.count * (self.most_rows + height - 1);
    self.source_stride = self.stretch.count * pixel_bytes;
    self.result_stride = tile->width * pixel_bytes;
    self.source = tdi_scratch_take(scratch, cells, (size_t)pixel_bytes);
    self.results = tdi_scratch_take(scratch, self.most_rows, (size_t)self.result_stride);
    self.entries[0] = tdi_scratch_take(scratch, cells, sizeof(entry));
    self.entries[1] = tdi_scratch_take(scratch, cells, sizeof(entry));
    self.places = tdi_scratch_take(scratch, cells, sizeof(uint32_t));
    self.present = tdi_scratch_take(scratch, tdi_ceil_div(cells, WORD_BITS), sizeof(uint64_t));
    return self;
}

/* A radix sort of one channel. An even number of rounds leaves it in entries[0]. */
static void sort_cells(const block *self, tdi_format format, int channel, uint32_t cells)
{
    const int size = td_dtype_size(format.dtype);
    uint32_t starts[sizeof(uint32_t)][DIGITS] = {0};
    for (uint32_t cell = 0; cell < cells; cell++) {
        const int64_t at = (int64_t)cell * format.channels + channel;
        const uint32_t key = size == 2 ? ((const uint16_t *)self->source)[at] ^ 0x8000U
                                       : ((const uint32_t *)self->source)[at] ^ 0x80000000U;
        self->entries[0][cell] = (entry){key, cell};
        for (int round = 0; round < size; round++) {
            starts[round][(key >> 8 * round) % DIGITS]++;
        }
    }
    for (int round = 0; round < size; round++) {
        uint32_t total = 0;
        for (int digit = 0; digit < DIGITS; digit++) {
            const uint32_t count = starts[round][digit];
            starts[round][digit] = total;
            total += count;
        }
        const entry *from = self->entries[round % 2];
        entry *to = self->entries[1 - round % 2];
        for (uint32_t i = 0; i < cells; i++) {
            to[starts[round][(from[i].key >> 8 * round) % DIGITS]++] = from[i];
        }
    }
    for (uint32_t place = 0; place < cells; place++) {
        self->places[self->entries[0][place].cell] = place;
    }
}

/* Adds `count` places to the window, `step` apart, with a `sign` of 1; or takes them out. */
static inline void toggle(window *self, const uint32_t *places, int64_t step, int count, int sign)
{
    int32_t earlier = 0;
    for (int i = 0; i < count; i++) {
        const uint32_t place = places[i * step];
        self->present[place / WORD_BITS] ^= (uint64_t)1 << place % WORD_BITS;
        earlier += place / WORD_BITS < self->word;
    }
    self->before += sign * earlier;
}

/* Not every processor has an instruction for this, and the compiler's own is a call. */
static inline int32_t count_bits(uint64_t bits)
{
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    bits -= bits >> 1 & 0x55 * each_byte;
    bits = (bits & 0x33 * each_byte) + (bits >> 2 & 0x33 * each_byte);
    return (int32_t)(((bits + (bits >> 4)) & 0x0f * each_byte) * each_byte >> 56);
}

/* The place that has `rank` of the window's before it. */
static inline uint32_t find_place(window *self, int32_t rank)
{
    while (self->before > rank) {
        self->before -= count_bits(self->present[--self->word]);
    }
    while (self->before + count_bits(self->present[self->word]) <= rank) {
        self->before += count_bits(self->present[self->word++]);
    }
    uint64_t bits = self->present[self->word];
    for (int32_t skipped = self->before; skipped < rank; skipped++) {
        bits &= bits - 1;
    }
    return self->word * WORD_BITS + (uint32_t)__builtin_ctzll(bits);
}

static void put_result(const block *self, tdi_format format, int64_t at, uint32_t place)
{
    const uint32_t key = self->entries[0][place].key;
    if (format.dtype == TD_I32 || format.dtype == TD_F32) {
        ((uint32_t *)self->results)[at] = key ^ 0x80000000U;
    } else {
        ((uint16_t *)self->results)[at] = (uint16_t)(key ^ 0x8000U);
    }
}

/* Goes right along even rows and left along odd ones. */
static void wind(const tdi_tile *tile, const block *self, int channel, int32_t rows)
{
    const tdi_format format = tile->pass->inner;
    const int32_t width = tile->job->heavy.rank.width;
    const int32_t height = tile->job->heavy.rank.height;
    const int64_t stride = self->stretch.count;
    const int64_t cells = stride * (rows + height - 1);
    sort_cells(self, format, channel, (uint32_t)cells);
    memset(self->present, 0, (size_t)tdi_ceil_div(cells, WORD_BITS) * sizeof(uint64_t));
    window set = {.present = self->present};
    for (int32_t y = 0; y < height - 1; y++) {
        toggle(&set, self->places + y * stride, 1, width, 1);
    }
    int64_t x = 0;
    for (int64_t y = 0; y < rows; y++) {
        const uint32_t *top = self->places + y * stride;
        const int step = y % 2 == 0 ? 1 : -1;
        toggle(&set, top + (height - 1) * stride + x, 1, width, 1);
        for (int32_t left = tile->width - 1;; left--, x += step) {
            put_result(self, format, (y * tile->width + x) * format.channels + channel,
                       find_place(&set, width * height / 2));
            if (left == 0) {
                break;
            }
            toggle(&set, top + (step > 0 ? x : x - 1), stride, height, -step);
            toggle(&set, top + (step > 0 ? x : x - 1) + width, stride, height, step);
        }
        toggle(&set, top + x, 1, width, -1);
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const block self = take_block(tile, scratch);
    const tdi_format format = tile->pass->inner;
    for (int32_t top = tile->top; top < tile->bottom; top += self.most_rows) {
        const int32_t rows = tdi_min(self.most_rows, tile->bottom - top);
        for (int32_t i = 0; i < rows + tile->job->heavy.rank.height - 1; i++) {
            char *keys = self.source + i * self.source_stride;
            tdi_tile_read(tile, keys, tdi_rank_source_row(tile, top, i), self.stretch);
            tile->rows->rank_keys(keys, keys, format.dtype, self.stretch.count * format.channels);
        }
        for (int c = 0; c < format.channels; c++) {
            wind(tile, &self, c, rows);
        }
        for (int32_t i = 0; i < rows; i++) {
            tdi_finish_keys(tile, top + i, self.results + i * self.result_stride);
        }
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_rank_args *args = &job->heavy.rank;
    return (tdi_grain){.cost = (400 + 20 * args->height) * pass->inner.channels,
                       .columns = block_side(args->width),
                       .rows = block_side(args->height)};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_block(tile, scratch);
}

const tdi_cpu_stage tdi_wide_median_stage = {grain, measure, run};
