/* Rows: the loops that do all the arithmetic, once for each instruction set. Every version of a row
 * gives the same bits as the plain one, except that a NaN may be another NaN.
 *
 * Pointers are aligned for their elements, except in a move. A row touches only the elements that
 * it is given, except that it may run TDI_ROW_SLACK bytes past an argument marked "scratch". */
#ifndef TDI_IMAGE_CPU_ROWS_H
#define TDI_IMAGE_CPU_ROWS_H

#include "base/integers.h"
#include "base/sanitize.h"
#include "image/cpu/rows/antialias_rows.h"
#include "image/cpu/rows/color_rows.h"
#include "image/cpu/rows/linear_rows.h"
#include "image/cpu/rows/rank_rows.h"
#include "image/cpu/rows/sample_rows.h"
#include "image/cpu/rows/subsampled_rows.h"
#include "image/pass.h"

#if defined __OPTIMIZE__ && !TDI_SANITIZED
#define TDI_ALWAYS_INLINE static inline __attribute__((always_inline))
#else /* where the copies would only make compiling twenty times as slow */
#define TDI_ALWAYS_INLINE static inline
#endif

/* Calls an inlined function with `value` as its last argument: a constant, so that loops unroll. */
#define TDI_WITH_CONSTANT_1_TO_4(value, function, ...)                                             \
    ((value) == 1   ? function(__VA_ARGS__, 1)                                                     \
     : (value) == 2 ? function(__VA_ARGS__, 2)                                                     \
     : (value) == 3 ? function(__VA_ARGS__, 3)                                                     \
                    : function(__VA_ARGS__, 4))

/* The same for a value that may be any other, and then stays a variable. */
#define TDI_WITH_CONSTANT_IF_SMALL(value, function, ...)                                           \
    ((value) >= 1 && (value) <= 4 ? TDI_WITH_CONSTANT_1_TO_4(value, function, __VA_ARGS__)         \
                                  : function(__VA_ARGS__, value))

enum {
    TDI_ROW_SLACK = 128
};

/* How far ahead a row that reads straight through an image asks for it. */
enum {
    TDI_PREFETCH_BYTES = 2048
};

/* A hint, which never faults: the address may be outside any object. */
TDI_ALWAYS_INLINE void tdi_prefetch(const void *start, int64_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)start + (uintptr_t)offset));
}

/* Where the elements of a row lie. Strides are in bytes. */
typedef struct tdi_spacing {
    int64_t pixel;
    int64_t channel;
    int channels;
} tdi_spacing;

/* The 16-byte pieces of a block of pixels, in bytes from its first pixel. */
typedef struct tdi_lanes {
    int count;
    int64_t step; /* to the next block */
    int64_t starts[TDI_MAX_CHANNELS];
} tdi_lanes;

/* Takes elements from one spacing to another, and picks channels on the way. */
typedef struct tdi_move {
    tdi_spacing from;
    tdi_spacing to;
    int size;          /* of an element: 1, 2, 4 or 8 bytes */
    uint32_t sources;  /* a shuffle's variant */
    uint8_t opaque[8]; /* the element that TDI_SHUFFLE_OPAQUE stands for */
    int64_t ahead;     /* from a source pixel to one that is worth prefetching, in bytes */
    bool streams;      /* may write past the cache; other threads see that only after end_streams */
    /* plan_move's own: how the lanes of a block turn into one another. */
    struct tdi_move_blocks {
        int pixels;     /* 0 if the move goes a pixel at a time */
        bool is_banded; /* each lane picks only from its own place and the two beside it */
        tdi_lanes from;
        tdi_lanes to;
        uint8_t picks[TDI_MAX_CHANNELS][TDI_MAX_CHANNELS][16];
        uint8_t fills[TDI_MAX_CHANNELS][16];
    } blocks;
} tdi_move;

enum {
    TDI_SAME_CHANNELS = 0x3210
};

/* Whether the move is a plain copy of bytes. */
static inline bool tdi_move_is_copy(const tdi_move *move)
{
    const uint32_t used = (1U << (4 * move->to.channels)) - 1;
    const int64_t pixel = (int64_t)move->size * move->to.channels;
    return ((move->sources ^ TDI_SAME_CHANNELS) & used) == 0 && move->from.pixel == pixel &&
           move->to.pixel == pixel && move->from.channel == move->size &&
           move->to.channel == move->size;
}

/* Called once before the move is used on rows of at most `longest` pixels. */
typedef void tdi_plan_move_row(tdi_move *move, int64_t longest);
/* `out` may be `in`, with the same spacing. */
typedef void tdi_move_row(const tdi_move *move, char *out, const char *in, int64_t pixels);
typedef void tdi_end_streams_row(void);

/* Numbers to and from floating point. A `map` that is not NULL is applied by one fused operation.
 * In these rows and the next, `out` may be `in` where their elements are of one size. */
typedef void tdi_load_floats_row(float *out, const void *in, td_dtype dtype, int64_t count,
                                 const tdi_convert_args *map);
typedef void tdi_store_floats_row(void *out, td_dtype dtype, const float *in, int64_t count);
typedef void tdi_load_doubles_row(double *out, const void *in, td_dtype dtype, int64_t count,
                                  const tdi_convert_args *map);
typedef void tdi_store_doubles_row(void *out, td_dtype dtype, const double *in, int64_t count);

/* A number of elements that is whole pixels of any width, and whole vectors. */
enum {
    TDI_PERIOD = 24
};

/* Operands that repeat along a row. */
typedef struct tdi_pattern {
    float base[TDI_PERIOD];
    float factor[TDI_PERIOD];
} tdi_pattern;

/* Normalizes what load_floats would give. */
typedef void tdi_normalize_row(float *out, const void *in, td_dtype dtype, int64_t count,
                               const tdi_convert_args *map, const tdi_pattern *pattern,
                               const tdi_normalize_args *args);

/* From pixels of 3 or 4 channels, of which `blue` is 0 or 2. */
typedef void tdi_grey_bytes_row(uint8_t *out, const uint8_t *in, int64_t pixels, int channels,
                                int blue);
typedef void tdi_grey_words_row(uint16_t *out, const uint16_t *in, int64_t pixels, int channels,
                                int blue);
typedef void tdi_grey_floats_row(float *out, const float *in, int64_t pixels, int channels,
                                 int blue);

/* How a row is resampled: what it reads, how it adds, and what it writes. */
typedef enum tdi_sum_kind {
    TDI_SUM_FIXED,          /* bytes, fixed weights, to int32_t; an even number of taps */
    TDI_SUM_FIXED_TO_FLOAT, /* the same, written as float */
    TDI_SUM_BYTE_AREA,      /* bytes, real weights, multiplied and then added, to float */
    TDI_SUM_WORD_AREA,      /* the same from uint16_t */
    TDI_SUM_FLOAT_AREA,     /* the same from floats; a weight of zero skips its tap */
    TDI_SUM_WORD_FUSED,     /* uint16_t, real weights, by fmaf */
    TDI_SUM_FUSED,          /* the same from floats */
} tdi_sum_kind;

static inline bool tdi_sum_is_fixed(tdi_sum_kind kind)
{
    return kind == TDI_SUM_FIXED || kind == TDI_SUM_FIXED_TO_FLOAT;
}

static inline bool tdi_sum_is_fused(tdi_sum_kind kind)
{
    return kind == TDI_SUM_WORD_FUSED || kind == TDI_SUM_FUSED;
}

/* Of the elements that it reads, in bytes. */
static inline int tdi_element_size(tdi_sum_kind kind)
{
    if (kind == TDI_SUM_WORD_AREA || kind == TDI_SUM_WORD_FUSED) {
        return sizeof(uint16_t);
    }
    return kind == TDI_SUM_FLOAT_AREA || kind == TDI_SUM_FUSED ? (int)sizeof(float) : 1;
}

typedef union tdi_weight {
    int32_t fixed; /* within 16 bits */
    float real;
} tdi_weight;

/* Output pixel x is the sum of `taps` pixels from firsts[x], by the weights from x * taps. */
typedef struct tdi_columns {
    tdi_sum_kind kind;
    int channels;
    int64_t width;
    int64_t taps;
    int64_t length;  /* of the source row, in pixels */
    int32_t *firsts; /* they never decrease */
    tdi_weight *weights;
    void *plan; /* plan_columns's own: tdi_columns_plan_bytes, aligned to 64 */
} tdi_columns;

static inline int64_t tdi_columns_plan_bytes(const tdi_columns *columns)
{
    return 64 + (columns->width + 1) * (24 + 16 * columns->taps);
}

typedef void tdi_plan_columns_row(const tdi_columns *columns);

enum {
    TDI_COLUMNS_MARGIN = 16,
    TDI_ROWS_AT_ONCE = 2
};

/* `out` is scratch, and so is `in` unless the source is TDI_COLUMNS_MARGIN pixels longer than the
 * taps. `next` is the row to prefetch. */
typedef struct tdi_row_sum {
    void *out;
    const void *in;
    const void *next;
} tdi_row_sum;

/* Sums up to TDI_ROWS_AT_ONCE rows, which share the cost of reading the tables. */
typedef void tdi_sum_columns_row(const tdi_columns *columns, const tdi_row_sum *rows, int count);

/* The weighted sum of `taps` scratch rows: the first one's product, then the rest by fmaf. `next`
 * is a row of floats to prefetch. */
typedef void tdi_blend_row(void *out, td_dtype dtype, const float *const *rows,
                           const float *weights, int taps, int64_t count, const void *next);
/* tdi_linear_byte of two scratch rows. */
typedef void tdi_blend_bytes_row(uint8_t *out, const int32_t *upper, const int32_t *lower,
                                 const int32_t weights[2], int64_t count);
/* out = sums + in * weight, rounded twice. NULL sums are zeros. */
typedef void tdi_add_scaled_row(float *out, const float *sums, const float *in, float weight,
                                int64_t count);
typedef void tdi_add_integers_row(uint32_t *sums, const uint32_t *in, int64_t count);
/* The means of boxes of `area` bytes, by tdi_box_mean. `sums` is scratch. */
typedef void tdi_box_means_row(uint8_t *out, const uint32_t *sums, int32_t area, int64_t count);

/* The means of boxes of 2 x 2: of bytes where tdi_box_halves, and by the area method of TD_U16 or
 * TD_F32. */
typedef void tdi_halve_bytes_row(uint8_t *out, const uint8_t *upper, const uint8_t *lower,
                                 int64_t pixels, int channels);
typedef void tdi_halve_floats_row(float *out, const void *upper, const void *lower, td_dtype dtype,
                                  int64_t pixels, int channels);

/* Half of a symmetric filter for bytes, from the centre outward, in 256ths. */
typedef struct tdi_byte_taps {
    const int16_t *weights;
    int radius;
} tdi_byte_taps;

/* Filters down the rows from centre[-radius] to centre[radius]. Sums are stored less 32768. */
typedef void tdi_filter_down_row(int16_t *out, const uint8_t *const *centre, tdi_byte_taps taps,
                                 int64_t count);

/* What restores those 32768s after a second filter, and rounds its 65536ths. */
enum {
    TDI_FILTER_BIAS = 32768 * 256 + 32768
};

/* Filters those sums, in scratch, along the row, with taps `step` elements apart, and rounds them
 * to bytes. `next` is the row to prefetch. */
typedef void tdi_filter_along_row(uint8_t *out, const int16_t *centre, int64_t step,
                                  tdi_byte_taps taps, int64_t count, const void *next);

/* A bilateral filter over planes of floats. */
typedef struct tdi_disc {
    int channels;
    bool coarse;   /* weights need only be good enough for bytes */
    int64_t plane; /* floats from one channel to the next, in every row and in the result */
    int64_t guide; /* floats from a tap to the pixel that distances are taken from */
    float color_scale;
    int tap_count;
    const float *const *taps; /* each neighbour of the first pixel; the middle one is that pixel */
    const float *falloffs;    /* -(dx^2 + dy^2) * space_scale for each tap */
} tdi_disc;

/* Every plane is scratch. */
typedef void tdi_bilateral_row(const tdi_disc *disc, float *out, int64_t pixels);

#define TDI_ROWS(X)                                                                                \
    X(plan_move)                                                                                   \
    X(move)                                                                                        \
    X(end_streams)                                                                                 \
    X(load_floats)                                                                                 \
    X(store_floats)                                                                                \
    X(load_doubles)                                                                                \
    X(store_doubles)                                                                               \
    X(normalize)                                                                                   \
    X(grey_bytes)                                                                                  \
    X(grey_words)                                                                                  \
    X(grey_floats)                                                                                 \
    TDI_COLOR_ROWS(X)                                                                              \
    X(locate)                                                                                      \
    X(sample)                                                                                      \
    X(decode_yuv)                                                                                  \
    X(encode_yuv)                                                                                  \
    X(plan_columns)                                                                                \
    X(sum_columns)                                                                                 \
    X(antialias_along)                                                                             \
    X(antialias_down)                                                                              \
    X(blend)                                                                                       \
    X(blend_bytes)                                                                                 \
    X(add_scaled)                                                                                  \
    X(add_integers)                                                                                \
    X(box_means)                                                                                   \
    X(rank_keys)                                                                                   \
    X(extreme)                                                                                     \
    X(small_median)                                                                                \
    X(tally_columns)                                                                               \
    X(tallied_medians)                                                                             \
    X(halve_bytes)                                                                                 \
    X(halve_floats)                                                                                \
    TDI_LINEAR_ROWS(X)                                                                             \
    X(filter_down)                                                                                 \
    X(filter_along)                                                                                \
    X(bilateral)

#define TDI_ROW_FIELD(name) tdi_##name##_row *(name);
typedef struct tdi_rows {
    TDI_ROWS(TDI_ROW_FIELD)
} tdi_rows;

#define TDI_DECLARE_ROW(name) tdi_##name##_row tdi_plain_##name, tdi_avx2_##name;
TDI_ROWS(TDI_DECLARE_ROW)

extern const tdi_rows tdi_plain_rows;

/* The rows for tdi_host_isa(). */
const tdi_rows *tdi_host_rows(void);

#endif
