/* The rows of the stages in pixel/rank.h. They work on keys of `size` bytes: unsigned if that is 1,
 * and otherwise signed. For an output of fewer than TDI_LONGEST_PACK bytes, inputs must be scratch.
 */
#ifndef TDI_IMAGE_CPU_ROWS_RANK_ROWS_H
#define TDI_IMAGE_CPU_ROWS_RANK_ROWS_H

#include "image/pass.h"

enum {
    TDI_LONGEST_PACK = 32,
    TDI_MOST_EXTREME_ROWS = 5,
    TDI_BRIEF_STRIP_ROWS = 4,
    TDI_NIBBLES = 16
};

static inline bool tdi_is_own_key(td_dtype dtype)
{
    return dtype == TD_U8 || dtype == TD_I16 || dtype == TD_I32;
}

/* Turns values into keys, or keys back into values. `out` may be `in`. */
typedef void tdi_rank_keys_row(void *out, const void *in, td_dtype dtype, int64_t count);

typedef struct tdi_extreme_of {
    int size;
    bool is_greatest;
    int count; /* of the rows, up to TDI_MOST_EXTREME_ROWS */
    const char *const *rows;
    const void *next; /* a row to prefetch */
} tdi_extreme_of;

/* `out` may be one of the rows. */
typedef void tdi_extreme_row(char *out, const tdi_extreme_of *inputs, int64_t bytes);

/* Square windows of radius 1 or 2. Output row y, from its byte x, has the window whose rows start
 * at in[y] + x, in[y + 1] + x and so on. */
typedef struct tdi_median_strip {
    int size;
    int radius;
    int64_t step; /* between pixels, in bytes */
    int rows;     /* of the output; even, and TDI_BRIEF_STRIP_ROWS for radius 1 */
    const char *const *in;
    char *const *out;
    const void *const *next; /* a row to prefetch for each of the output's */
} tdi_median_strip;

typedef void tdi_small_median_row(const tdi_median_strip *strip, int64_t bytes);

/* Entry k counts the values, of those in question, that have a nibble of at most k. */
typedef struct tdi_tally {
    _Alignas(32) uint16_t up_to[TDI_NIBBLES];
} tdi_tally;

/* The histograms of one channel's bytes, for each column of a window's rows. */
typedef struct tdi_column_tallies {
    int64_t columns;
    int64_t step;    /* between the channel's bytes in a row */
    tdi_tally *high; /* [columns], by the high nibble */
    tdi_tally *low;  /* [TDI_NIBBLES][columns], by the low nibble among those of one high nibble */
} tdi_column_tallies;

/* Adds one row to the columns, and takes `leaving` out unless it is NULL. */
typedef void tdi_tally_columns_row(const tdi_column_tallies *tallies, const uint8_t *entering,
                                   const uint8_t *leaving);

/* For each run of `width` columns, gives the byte that has `rank` others before it. */
typedef void tdi_tallied_medians_row(uint8_t *out, const tdi_column_tallies *tallies, int width,
                                     int rank);

#endif
