/* The rank rows of each instruction set give what counting gives, on random input of any width, and
 * touch nothing outside their arguments. */
#include "guarded.h"
#include "image/cpu/rows/rows.h"

enum {
    ROUNDS = 200
};

static const td_dtype key_types[] = {TD_U8, TD_I16, TD_I32};

static char *guarded_input(int64_t bytes, int64_t output_bytes)
{
    return guarded(bytes + (output_bytes < TDI_LONGEST_PACK ? TDI_ROW_SLACK : 0));
}

/* Whether `found` is number `rank`, in order, of `width` values from byte `at` of each row. */
static bool has_rank(const void *found, int rank, td_dtype dtype, const char *const *rows,
                     int height, int width, int64_t at, int64_t step)
{
    int less = 0;
    int equal = 0;
    for (int k = 0; k < width * height; k++) {
        const double value = read_number(rows[k / width] + at + k % width * step, dtype);
        less += value < read_number(found, dtype);
        equal += value == read_number(found, dtype);
    }
    return less <= rank && rank < less + equal;
}

static void test_keys(const tdi_rows *version)
{
    static const td_dtype types[] = {TD_U16, TD_F16, TD_F32, TD_I32};
    const td_dtype dtype = RANDOM_OF(types);
    const int64_t size = td_dtype_size(dtype);
    const td_dtype key_type = size == 2 ? TD_I16 : TD_I32;
    const int64_t count = random_int(1, 70);
    const char *values = guarded(count * size);
    char *keys = guarded(count * size);
    version->rank_keys(keys, values, dtype, count);
    for (int64_t at = size; at < count * size; at += size) {
        if (read_number(values, dtype) < read_number(values + at, dtype)) {
            CHECK(read_number(keys, key_type) < read_number(keys + at, key_type));
        }
    }
    version->rank_keys(keys, keys, dtype, count);
    CHECK(memcmp(keys, values, (size_t)(count * size)) == 0);
}

static void test_extreme(const tdi_rows *version)
{
    const td_dtype dtype = RANDOM_OF(key_types);
    const char *rows[TDI_MOST_EXTREME_ROWS] = {0};
    const tdi_extreme_of inputs = {td_dtype_size(dtype), random_int(0, 1),
                                   random_int(1, TDI_MOST_EXTREME_ROWS), rows, NULL};
    const int64_t bytes = (int64_t)random_int(1, 100) * inputs.size;
    for (int k = 0; k < inputs.count; k++) {
        rows[k] = guarded_input(bytes, bytes);
    }
    char *out = guarded(bytes);
    version->extreme(out, &inputs, bytes);
    for (int64_t at = 0; at < bytes; at += inputs.size) {
        CHECK(has_rank(out + at, inputs.is_greatest ? inputs.count - 1 : 0, dtype, rows,
                       inputs.count, 1, at, 0));
    }
}

static void test_small_median(const tdi_rows *version)
{
    const td_dtype dtype = RANDOM_OF(key_types);
    const int size = td_dtype_size(dtype);
    const char *in[12] = {0};
    char *out[8] = {0};
    tdi_median_strip strip = {
        size, random_int(1, 2),       (int64_t)size * random_int(1, 4), 2 * random_int(1, 4), in,
        out,  (const void *const *)in};
    strip.rows = strip.radius == 1 ? TDI_BRIEF_STRIP_ROWS : strip.rows;
    const int side = 2 * strip.radius + 1;
    const int64_t bytes = random_int(1, 40) * strip.step;
    for (int y = 0; y < strip.rows + side - 1; y++) {
        in[y] = guarded_input(bytes + (side - 1) * strip.step, bytes);
    }
    for (int y = 0; y < strip.rows; y++) {
        out[y] = guarded(bytes);
    }
    version->small_median(&strip, bytes);
    for (int y = 0; y < strip.rows; y++) {
        for (int64_t at = 0; at < bytes; at += size) {
            CHECK(
                has_rank(out[y] + at, side * side / 2, dtype, in + y, side, side, at, strip.step));
        }
    }
}

static tdi_tally *empty_tallies(int64_t count)
{
    const int64_t bytes = count * (int64_t)sizeof(tdi_tally);
    return memset(guarded(bytes), 0, (size_t)bytes);
}

static void test_tallies(const tdi_rows *version)
{
    const int width = random_int(1, 20);
    const int height = random_int(1, 7);
    const int rank = random_int(0, width * height - 1);
    const int64_t pixels = random_int(1, 40);
    const int64_t columns = pixels + width - 1;
    const tdi_column_tallies tallies = {columns, random_int(1, 4), empty_tallies(columns),
                                        empty_tallies(TDI_NIBBLES * columns)};
    const char *rows[8] = {0};
    for (int y = 0; y <= height; y++) {
        rows[y] = guarded((columns - 1) * tallies.step + 1);
        version->tally_columns(&tallies, (const uint8_t *)rows[y],
                               y == height ? (const uint8_t *)rows[0] : NULL);
    }
    uint8_t *out = guarded((pixels - 1) * tallies.step + 1);
    version->tallied_medians(out, &tallies, width, rank);
    for (int64_t at = 0; at < pixels * tallies.step; at += tallies.step) {
        CHECK(has_rank(out + at, rank, TD_U8, rows + 1, height, width, at, tallies.step));
    }
}

int main(void)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const tdi_rows *version = round % 2 == 0 ? &tdi_plain_rows : tdi_host_rows();
        test_keys(version);
        test_extreme(version);
        test_small_median(version);
        test_tallies(version);
        free_guarded();
    }
    return 0;
}
