/* Rows that read or write floats as any type of number, and the AVX2 build of the shared loops. */
#define TDI_ROW(name) tdi_avx2_##name
#include "image/cpu/rows/avx2/vector.h"
#include "image/cpu/rows/loops.h"

TDI_ALWAYS_INLINE __m256 load_eight(const char *in, td_dtype dtype)
{
    switch (dtype) {
    case TD_U8:
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(in)));
    case TD_I8:
        return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(in)));
    case TD_U16:
        return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(tdi_load_lane(in)));
    case TD_I16:
        return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(tdi_load_lane(in)));
    case TD_I32:
        return _mm256_cvtepi32_ps(tdi_load(in));
    case TD_F16:
        return _mm256_cvtph_ps(tdi_load_lane(in));
    case TD_F64:
        return _mm256_set_m128(_mm256_cvtpd_ps(_mm256_castsi256_pd(tdi_load(in + 32))),
                               _mm256_cvtpd_ps(_mm256_castsi256_pd(tdi_load(in))));
    default:
        return _mm256_castsi256_ps(tdi_load(in));
    }
}

static __m256 scale_of(const tdi_convert_args *map)
{
    return _mm256_set1_ps(map != NULL ? (float)map->scale : 1.0F);
}

/* Adding a negative zero changes nothing, not even another zero. */
static __m256 offset_of(const tdi_convert_args *map)
{
    return _mm256_set1_ps(map != NULL ? (float)map->offset : -0.0F);
}

TDI_ALWAYS_INLINE void load_floats(float *out, const char *in, td_dtype dtype, int64_t size,
                                   int64_t count, const tdi_convert_args *map)
{
    const __m256 scale = scale_of(map);
    const __m256 offset = offset_of(map);
    int64_t i = 0;
#pragma GCC unroll 4
    for (; i + 8 <= count; i += 8) {
        _mm256_storeu_ps(out + i, _mm256_fmadd_ps(load_eight(in + i * size, dtype), scale, offset));
    }
    if (i < count) {
        char rest[8 * sizeof(double)] = {0};
        memcpy(rest, in + i * size, (size_t)((count - i) * size));
        const __m256 values = _mm256_fmadd_ps(load_eight(rest, dtype), scale, offset);
        tdi_store_within(out + i, _mm256_castps_si256(values), (count - i) * 4);
    }
}

void tdi_avx2_load_floats(float *out, const void *in, td_dtype dtype, int64_t count,
                          const tdi_convert_args *map)
{
#define LOAD(code, type, read, make)                                                               \
    case code:                                                                                     \
        load_floats(out, in, code, sizeof(type), count, map);                                      \
        break;
    switch (dtype) {
        TDI_NUMBERS(LOAD)
    default:
        break;
    }
}

/* Does the whole periods, and gives how many elements that was. */
TDI_ALWAYS_INLINE int64_t normalize(float *out, const char *in, td_dtype dtype, int64_t size,
                                    int64_t count, const tdi_convert_args *map,
                                    const tdi_pattern *restrict pattern,
                                    const tdi_normalize_args *args)
{
    const __m256 scale = scale_of(map);
    const __m256 offset = offset_of(map);
    const __m256 global_scale = _mm256_set1_ps(args->global_scale);
    const __m256 global_shift = _mm256_set1_ps(args->global_shift);
    int64_t i = 0;
    for (; i + TDI_PERIOD <= count; i += TDI_PERIOD) {
        tdi_prefetch(out + i, TDI_PREFETCH_BYTES);
        tdi_prefetch(out + i, TDI_PREFETCH_BYTES + 48);
        for (int at = 0; at < TDI_PERIOD; at += 8) {
            __m256 values = _mm256_fmadd_ps(load_eight(in + (i + at) * size, dtype), scale, offset);
            values = _mm256_sub_ps(values, _mm256_loadu_ps(pattern->base + at));
            values = _mm256_mul_ps(values, _mm256_loadu_ps(pattern->factor + at));
            _mm256_storeu_ps(out + i + at,
                             _mm256_add_ps(_mm256_mul_ps(values, global_scale), global_shift));
        }
    }
    return i;
}

void tdi_avx2_normalize(float *out, const void *in, td_dtype dtype, int64_t count,
                        const tdi_convert_args *map, const tdi_pattern *pattern,
                        const tdi_normalize_args *args)
{
    int64_t done = 0;
#define NORMALIZE(code, type, read, make)                                                          \
    case code:                                                                                     \
        done = normalize(out, in, code, sizeof(type), count, map, pattern, args);                  \
        break;
    switch (dtype) {
        TDI_NUMBERS(NORMALIZE)
    default:
        break;
    }
    tdi_avx2_load_floats(out + done, (const char *)in + done * td_dtype_size(dtype), dtype,
                         count - done, map);
    for (int64_t i = done; i < count; i++) {
        out[i] =
            tdi_normalize_value(args, out[i], pattern->base[i - done], pattern->factor[i - done]);
    }
}

/* To integers that packing will saturate. A conversion out of range gives the lowest int32, which
 * is right as it stands for what is too low, and for NaN in an unsigned type. */
TDI_ALWAYS_INLINE __m256i round_for(__m256 values, td_dtype dtype)
{
    if (dtype != TD_U8 && dtype != TD_U16) {
        values = _mm256_and_ps(values, _mm256_cmp_ps(values, values, _CMP_ORD_Q));
    }
    if (dtype != TD_I32) {
        return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT16_MAX), values));
    }
    const __m256 too_high = _mm256_cmp_ps(values, _mm256_set1_ps(0x1p31F), _CMP_GE_OQ);
    return _mm256_xor_si256(_mm256_cvtps_epi32(values), _mm256_castps_si256(too_high));
}

/* Vector `part` of those that 32 floats fill as `dtype`. */
TDI_ALWAYS_INLINE __m256i narrow(const __m256 values[4], td_dtype dtype, int part)
{
    switch (dtype) {
    case TD_U8:
    case TD_I8: {
        const __m256i low =
            _mm256_packs_epi32(round_for(values[0], dtype), round_for(values[1], dtype));
        const __m256i high =
            _mm256_packs_epi32(round_for(values[2], dtype), round_for(values[3], dtype));
        return tdi_order_bytes(dtype == TD_U8 ? _mm256_packus_epi16(low, high)
                                              : _mm256_packs_epi16(low, high));
    }
    case TD_U16:
    case TD_I16: {
        const __m256i low = round_for(values[2 * part], dtype);
        const __m256i high = round_for(values[2 * part + 1], dtype);
        const __m256i packed =
            dtype == TD_U16 ? _mm256_packus_epi32(low, high) : _mm256_packs_epi32(low, high);
        return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
    }
    case TD_I32:
        return round_for(values[part], dtype);
    case TD_F16:
        return _mm256_set_m128i(_mm256_cvtps_ph(values[2 * part + 1], _MM_FROUND_TO_NEAREST_INT),
                                _mm256_cvtps_ph(values[2 * part], _MM_FROUND_TO_NEAREST_INT));
    case TD_F64:
        return _mm256_castpd_si256(
            _mm256_cvtps_pd(part % 2 == 0 ? _mm256_castps256_ps128(values[part / 2])
                                          : _mm256_extractf128_ps(values[part / 2], 1)));
    default:
        return _mm256_castps_si256(values[part]);
    }
}

TDI_ALWAYS_INLINE void store_block(char *out, td_dtype dtype, int size, const __m256 values[4])
{
#pragma GCC unroll 8
    for (int part = 0; part < size; part++) {
        tdi_store(out + 32 * part, narrow(values, dtype, part));
    }
}

TDI_ALWAYS_INLINE void store_floats(char *out, td_dtype dtype, int size, const float *in,
                                    int64_t count)
{
    int64_t i = 0;
    for (; i + 32 <= count; i += 32) {
        const __m256 values[4] = {_mm256_loadu_ps(in + i), _mm256_loadu_ps(in + i + 8),
                                  _mm256_loadu_ps(in + i + 16), _mm256_loadu_ps(in + i + 24)};
        store_block(out + i * size, dtype, size, values);
    }
    if (i < count) {
        __m256 values[4] = {0};
        char rest[32 * sizeof(double)];
        memcpy(values, in + i, (size_t)(count - i) * sizeof(float));
        store_block(rest, dtype, size, values);
        memcpy(out + i * size, rest, (size_t)((count - i) * size));
    }
}

void tdi_avx2_store_floats(void *out, td_dtype dtype, const float *in, int64_t count)
{
#define STORE(code, type, read, make)                                                              \
    case code:                                                                                     \
        store_floats(out, code, sizeof(type), in, count);                                          \
        break;
    switch (dtype) {
        TDI_NUMBERS(STORE)
    default:
        break;
    }
}

TDI_ALWAYS_INLINE void blend_block(char *out, td_dtype dtype, int size, const float *const *rows,
                                   const float *weights, int taps, int64_t start)
{
    __m256 sums[4];
    for (int v = 0; v < 4; v++) {
        sums[v] = _mm256_mul_ps(_mm256_loadu_ps(rows[0] + start + 8 * v), _mm256_set1_ps(*weights));
    }
    for (int k = 1; k < taps; k++) {
        const __m256 weight = _mm256_set1_ps(weights[k]);
        for (int v = 0; v < 4; v++) {
            sums[v] = _mm256_fmadd_ps(_mm256_loadu_ps(rows[k] + start + 8 * v), weight, sums[v]);
        }
    }
    store_block(out, dtype, size, sums);
}

TDI_ALWAYS_INLINE void blend(char *restrict out, td_dtype dtype, int size,
                             const float *const *restrict rows, const float *restrict weights,
                             int taps, int64_t count, const void *next)
{
    int64_t i = 0;
    for (; i + 32 <= count; i += 32) {
        tdi_prefetch(next, 4 * i);
        tdi_prefetch(next, 4 * i + 64);
        for (int line = 0; line < 32 * size; line += 64) {
            tdi_prefetch(out, i * size + line + TDI_PREFETCH_BYTES);
        }
        blend_block(out + i * size, dtype, size, rows, weights, taps, i);
    }
    if (i < count) {
        char rest[32 * sizeof(double)];
        blend_block(rest, dtype, size, rows, weights, taps, i);
        memcpy(out + i * size, rest, (size_t)((count - i) * size));
    }
}

void tdi_avx2_blend(void *out, td_dtype dtype, const float *const *rows, const float *weights,
                    int taps, int64_t count, const void *next)
{
#define BLEND(code, type, read, make)                                                              \
    case code:                                                                                     \
        blend(out, code, sizeof(type), rows, weights, taps, count, next);                          \
        break;
    switch (dtype) {
        TDI_NUMBERS(BLEND)
    default:
        break;
    }
}
