/* Eight pixels are interpolated at once. Their rows of taps are loaded eight bytes at a time and
 * transposed, which is several times faster than a gather for each element. */
#include "image/cpu/rows/avx2/vector.h"
#include "image/cpu/rows/sample_loops.h"

tdi_tap_extent tdi_avx2_locate(tdi_footprints *rows, const tdi_block *block)
{
    return tdi_locate_loop(rows, block);
}

TDI_ALWAYS_INLINE int size_of(td_dtype dtype)
{
    return dtype == TD_U8 ? 1 : dtype == TD_F32 ? 4 : 2;
}

TDI_ALWAYS_INLINE __m256i load_everywhere(const char *in)
{
    return _mm256_broadcastq_epi64(_mm_loadu_si64(in));
}

/* Eight bytes each from pixels 0, 1, 4 and 5. */
TDI_ALWAYS_INLINE __m256 load_four(const char *in, const int32_t *offsets)
{
    const __m256i low = _mm256_blend_epi32(load_everywhere(in + offsets[0]),
                                           load_everywhere(in + offsets[1]), 0x0c);
    const __m256i high = _mm256_blend_epi32(load_everywhere(in + offsets[4]),
                                            load_everywhere(in + offsets[5]), 0xc0);
    return _mm256_castsi256_ps(_mm256_blend_epi32(low, high, 0xf0));
}

/* words[k] receives word k of each of eight pixels. */
TDI_ALWAYS_INLINE void load_words(__m256i *words, const char *in, const int32_t *offsets, int bytes)
{
#pragma GCC unroll 8
    for (int64_t k = 0; k < (bytes + 7) / 8; k++) {
        const __m256 first = load_four(in + 8 * k, offsets);
        const __m256 second = load_four(in + 8 * k, offsets + 2);
        words[2 * k] = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
        words[2 * k + 1] = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd));
    }
}

TDI_ALWAYS_INLINE __m256 element(const __m256i *words, int index, td_dtype dtype)
{
    const int size = size_of(dtype);
    const __m256i word = words[index * size / 4];
    const int shift = index * size % 4 * 8;
    if (dtype == TD_F32) {
        return _mm256_castsi256_ps(word);
    }
    if (dtype == TD_I16) {
        return _mm256_cvtepi32_ps(_mm256_srai_epi32(_mm256_slli_epi32(word, 16 - shift), 16));
    }
    __m256i bits;
    if (shift + 8 * size == 32) {
        bits = _mm256_srli_epi32(word, shift);
    } else if (shift == 0) {
        bits = _mm256_and_si256(word, _mm256_set1_epi32((1 << 8 * size) - 1));
    } else {
        const int pick = -256 + shift / 8;
        bits = _mm256_shuffle_epi8(word, _mm256_setr_epi32(pick, pick + 4, pick + 8, pick + 12,
                                                           pick, pick + 4, pick + 8, pick + 12));
    }
    if (dtype == TD_F16) {
        return _mm256_cvtph_ps(
            _mm_packus_epi32(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1)));
    }
    return _mm256_cvtepi32_ps(bits);
}

/* The fraction alone for two taps, and tdi_cubic_weight for four. */
TDI_ALWAYS_INLINE void find_weights(__m256 weights[4], const float *fractions, int taps)
{
    const __m256 one = _mm256_set1_ps(1);
    const __m256 fraction = _mm256_loadu_ps(fractions);
    weights[0] = fraction;
#pragma GCC unroll 2
    for (int64_t side = 0; taps == 4 && side < 2; side++) {
        const __m256 own = side == 0 ? fraction : _mm256_sub_ps(one, fraction);
        const __m256 other = side == 0 ? _mm256_sub_ps(one, fraction) : fraction;
        const __m256 slope = _mm256_fmadd_ps(_mm256_set1_ps(1.25F), own, _mm256_set1_ps(-2.25F));
        weights[3 * side] = _mm256_set1_ps(-0.75F) * own * (other * other);
        weights[1 + side] = _mm256_fmadd_ps(slope, own * own, one);
    }
}

/* tdi_interpolate, a tap at a time. */
TDI_ALWAYS_INLINE __m256 add_tap(__m256 sum, __m256 value, const __m256 weights[4], int tap,
                                 int taps)
{
    if (taps == 2) {
        return tap == 0 ? value : _mm256_fmadd_ps(weights[0], value - sum, sum);
    }
    return tap == 0 ? _mm256_mul_ps(weights[0], value) : _mm256_fmadd_ps(weights[tap], value, sum);
}

/* Writes up to 32 bytes. */
TDI_ALWAYS_INLINE void store_bytes(char *out, const __m256 sums[4], int channels)
{
    __m256i integers[4];
#pragma GCC unroll 4
    for (int c = 0; c < 4; c++) {
        integers[c] = _mm256_cvtps_epi32(sums[c < channels ? c : channels - 1]);
    }
    const __m256i planes = _mm256_packus_epi16(_mm256_packs_epi32(integers[0], integers[1]),
                                               _mm256_packs_epi32(integers[2], integers[3]));
    static const char orders[4][TDI_LANE] = {
        {0, 1, 2, 3},
        {0, 4, 1, 5, 2, 6, 3, 7},
        {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}};
    tdi_store_lanes(out, out + (int64_t)4 * channels,
                    _mm256_shuffle_epi8(planes, tdi_load_twice(orders[channels - 1])));
}

/* Writes up to 32 floats. */
TDI_ALWAYS_INLINE void store_floats(float *out, const __m256 sums[4], int64_t channels)
{
    if (channels == 1) {
        _mm256_storeu_ps(out, sums[0]);
        return;
    }
    const __m256 third = sums[channels > 2 ? 2 : 1];
    const __m256 fronts[2] = {_mm256_unpacklo_ps(sums[0], sums[1]),
                              _mm256_unpackhi_ps(sums[0], sums[1])};
    const __m256 backs[2] = {_mm256_unpacklo_ps(third, sums[channels - 1]),
                             _mm256_unpackhi_ps(third, sums[channels - 1])};
#pragma GCC unroll 8
    for (int64_t x = 0; x < 8; x++) {
        const int64_t pair = x / 2 % 2;
        const __m256 both = x % 2 == 0 ? _mm256_shuffle_ps(fronts[pair], backs[pair], 0x44)
                                       : _mm256_shuffle_ps(fronts[pair], backs[pair], 0xee);
        _mm_storeu_ps(out + x * channels,
                      x < 4 ? _mm256_castps256_ps128(both) : _mm256_extractf128_ps(both, 1));
    }
}

/* `out` is scratch, and receives bytes as they are and other types as floats. */
TDI_ALWAYS_INLINE void interpolate(void *out, const tdi_tap_source *patch,
                                   const tdi_footprints *footprints, int32_t pixels, td_dtype dtype,
                                   int taps, int channels)
{
    const int bytes = size_of(dtype) * channels;
    const char *data = patch->data;
    const int64_t row_stride = patch->row_stride;
    int32_t offsets[TDI_BLOCK_COLUMNS];
    tdi_tap_offsets(offsets, patch, footprints, pixels, bytes);
    for (int64_t x = 0; x < pixels; x += 8) {
        __m256 across[4];
        __m256 down[4];
        __m256 sums[TDI_MAX_CHANNELS] = {0};
        find_weights(across, &footprints->fraction[0][x], taps);
        find_weights(down, &footprints->fraction[1][x], taps);
#pragma GCC unroll 2
        for (int j = 0; j < taps; j++) {
            __m256i words[4 * TDI_MAX_CHANNELS];
            load_words(words, data + j * row_stride, offsets + x, taps * bytes);
#pragma GCC unroll 4
            for (int c = 0; c < channels; c++) {
                __m256 sum = _mm256_setzero_ps();
#pragma GCC unroll 4
                for (int i = 0; i < taps; i++) {
                    sum = add_tap(sum, element(words, i * channels + c, dtype), across, i, taps);
                }
                sums[c] = add_tap(sums[c], sum, down, j, taps);
            }
        }
        if (dtype == TD_U8) {
            store_bytes((char *)out + x * channels, sums, channels);
        } else {
            store_floats((float *)out + x * channels, sums, channels);
        }
    }
}

#define DEFINE_INTERPOLATE(name, dtype)                                                            \
    static void name(void *out, const tdi_tap_source *patch, const tdi_footprints *footprints,     \
                     int32_t pixels)                                                               \
    {                                                                                              \
        const int count = patch->format.channels;                                                  \
        if (patch->taps == 2) {                                                                    \
            TDI_WITH_CONSTANT_1_TO_4(count, interpolate, out, patch, footprints, pixels, dtype,    \
                                     2);                                                           \
        } else {                                                                                   \
            TDI_WITH_CONSTANT_1_TO_4(count, interpolate, out, patch, footprints, pixels, dtype,    \
                                     4);                                                           \
        }                                                                                          \
    }

DEFINE_INTERPOLATE(interpolate_u8, TD_U8)
DEFINE_INTERPOLATE(interpolate_u16, TD_U16)
DEFINE_INTERPOLATE(interpolate_i16, TD_I16)
DEFINE_INTERPOLATE(interpolate_f16, TD_F16)
DEFINE_INTERPOLATE(interpolate_f32, TD_F32)

void tdi_avx2_sample(void *out, const tdi_tap_source *patch, const tdi_footprints *footprints,
                     int32_t pixels)
{
    static tdi_sample_row *const of_dtype[] = {[TD_U8] = interpolate_u8,
                                               [TD_U16] = interpolate_u16,
                                               [TD_I16] = interpolate_i16,
                                               [TD_F16] = interpolate_f16,
                                               [TD_F32] = interpolate_f32};
    if (patch->taps == 1) {
        tdi_pick_loop(out, patch, footprints, pixels);
        return;
    }
    const td_dtype dtype = patch->format.dtype;
    if (dtype == TD_U8 || dtype == TD_F32) {
        of_dtype[dtype](out, patch, footprints, pixels);
        return;
    }
    float results[TDI_BLOCK_COLUMNS * TDI_MAX_CHANNELS + TDI_ROW_SLACK / sizeof(float)];
    of_dtype[dtype](results, patch, footprints, pixels);
    tdi_avx2_store_floats(out, dtype, results, (int64_t)pixels * patch->format.channels);
}
