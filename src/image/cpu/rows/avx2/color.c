/* Colour conversions and matrices on bytes, 32 pixels at a time. */
#include "image/cpu/rows/avx2/vector.h"

/* A vector for each channel, of bytes or of 16-bit words. */
typedef struct planes {
    __m256i v[3];
} planes;

TDI_ALWAYS_INLINE __m256i in_both_lanes(__m128i lane)
{
    return _mm256_broadcastsi128_si256(lane);
}

/* Takes from `a` the bytes whose place leaves `remainder` when divided by 3, then from `b` and `c`
 * those that leave the next two. */
TDI_ALWAYS_INLINE __m256i weave(__m256i a, __m256i b, __m256i c, int remainder)
{
    const __m256i places =
        in_both_lanes(_mm_setr_epi8(0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0));
    const __m256i from_b = _mm256_cmpeq_epi8(places, _mm256_set1_epi8((char)((remainder + 1) % 3)));
    const __m256i from_c = _mm256_cmpeq_epi8(places, _mm256_set1_epi8((char)((remainder + 2) % 3)));
    return _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, from_b), c, from_c);
}

/* A channel's bytes have different places in the three lanes that hold 16 pixels, so blending
 * gathers them. Pixel i is then at 3 i + channel, modulo 16, and a rotation lines the planes up. */
TDI_ALWAYS_INLINE planes load_pixels(const uint8_t *in)
{
    const __m256i a = tdi_load_lanes(in, in + 48);
    const __m256i b = tdi_load_lanes(in + 16, in + 64);
    const __m256i c = tdi_load_lanes(in + 32, in + 80);
    const __m256i second = weave(a, c, b, 1);
    const __m256i third = weave(a, c, b, 2);
    return (planes){{weave(a, c, b, 0), _mm256_alignr_epi8(second, second, 1),
                     _mm256_alignr_epi8(third, third, 2)}};
}

TDI_ALWAYS_INLINE void store_pixels(uint8_t *out, planes pixels)
{
    const __m256i first = pixels.v[0];
    const __m256i second = _mm256_alignr_epi8(pixels.v[1], pixels.v[1], 15);
    const __m256i third = _mm256_alignr_epi8(pixels.v[2], pixels.v[2], 14);
    const __m256i a = weave(first, second, third, 0);
    const __m256i b = weave(first, second, third, 2);
    const __m256i c = weave(first, second, third, 1);
    tdi_store(out, _mm256_permute2x128_si256(a, b, 0x20));
    tdi_store(out + 32, _mm256_blend_epi32(c, a, 0xF0));
    tdi_store(out + 64, _mm256_permute2x128_si256(b, c, 0x31));
}

TDI_ALWAYS_INLINE __m256i pair_bytes(__m256i a, __m256i b, int half)
{
    return half == 0 ? _mm256_unpacklo_epi8(a, b) : _mm256_unpackhi_epi8(a, b);
}

TDI_ALWAYS_INLINE __m256i pair_words(__m256i a, __m256i b, int half)
{
    return half == 0 ? _mm256_unpacklo_epi16(a, b) : _mm256_unpackhi_epi16(a, b);
}

TDI_ALWAYS_INLINE __m256i widen_bytes(__m256i bytes, int half)
{
    return pair_bytes(bytes, _mm256_setzero_si256(), half);
}

TDI_ALWAYS_INLINE __m256i weights(int16_t first, int16_t second)
{
    return _mm256_set1_epi32((int32_t)((uint32_t)(uint16_t)second << 16 | (uint16_t)first));
}

/* tdi_descale(factor * tdi_hsv_quotient(numerator, divisor), TDI_HSV_SHIFT) of words. Words are
 * made floats where they lie, the odd ones 65536 times too large, which spares unpacking them. */
TDI_ALWAYS_INLINE __m256i scale_by_quotient(__m256i factor, float numerator, __m256i divisor)
{
    const __m256i low = _mm256_set1_epi32(0xFFFF);
    const __m256i evens = _mm256_cvtps_epi32(_mm256_div_ps(
        _mm256_set1_ps(numerator), _mm256_cvtepi32_ps(_mm256_and_si256(divisor, low))));
    const __m256i odds = _mm256_cvtps_epi32(_mm256_div_ps(
        _mm256_set1_ps(numerator * 65536), _mm256_cvtepi32_ps(_mm256_andnot_si256(low, divisor))));
    /* Only the low 12 bits of a quotient give fractions, and whole units wrap harmlessly. */
    const __m256i fractions = _mm256_and_si256(
        _mm256_blend_epi16(evens, _mm256_slli_epi32(odds, 16), 0xAA), _mm256_set1_epi16(0xFFF));
    const __m256i wholes = _mm256_blend_epi16(_mm256_srli_epi32(evens, TDI_HSV_SHIFT),
                                              _mm256_slli_epi32(odds, 16 - TDI_HSV_SHIFT), 0xAA);
    return _mm256_add_epi16(_mm256_mullo_epi16(factor, wholes),
                            _mm256_mulhrs_epi16(_mm256_slli_epi16(factor, 3), fractions));
}

TDI_ALWAYS_INLINE planes to_hsv(planes bgr, int turn)
{
    const __m256i blue = bgr.v[0];
    const __m256i green = bgr.v[1];
    const __m256i red = bgr.v[2];
    const __m256i value = _mm256_max_epu8(_mm256_max_epu8(blue, green), red);
    const __m256i range =
        _mm256_sub_epi8(value, _mm256_min_epu8(_mm256_min_epu8(blue, green), red));
    const __m256i is_red = _mm256_cmpeq_epi8(value, red);
    const __m256i is_green = _mm256_cmpeq_epi8(value, green);
    const __m256i ahead =
        _mm256_blendv_epi8(_mm256_blendv_epi8(red, blue, is_green), green, is_red);
    const __m256i behind =
        _mm256_blendv_epi8(_mm256_blendv_epi8(green, red, is_green), blue, is_red);
    const __m256i sector = _mm256_andnot_si256(
        is_red, _mm256_add_epi8(_mm256_set1_epi8(4), _mm256_add_epi8(is_green, is_green)));
    __m256i hues[2];
    __m256i saturations[2];
    for (int half = 0; half < 2; half++) {
        const __m256i ranges = widen_bytes(range, half);
        const __m256i angle = _mm256_add_epi16(
            _mm256_maddubs_epi16(pair_bytes(ahead, behind, half), _mm256_set1_epi16(-255)),
            _mm256_mullo_epi16(ranges, widen_bytes(sector, half)));
        const __m256i hue = scale_by_quotient(angle, (float)(turn << TDI_HSV_SHIFT) / 6, ranges);
        hues[half] = _mm256_min_epu16(hue, _mm256_add_epi16(hue, _mm256_set1_epi16((int16_t)turn)));
        saturations[half] =
            scale_by_quotient(ranges, 255 << TDI_HSV_SHIFT, widen_bytes(value, half));
    }
    return (planes){{_mm256_packus_epi16(hues[0], hues[1]),
                     _mm256_packus_epi16(saturations[0], saturations[1]), value}};
}

TDI_ALWAYS_INLINE __m256 widen_words(__m256i words, int half)
{
    return _mm256_cvtepi32_ps(pair_words(words, _mm256_setzero_si256(), half));
}

/* One channel of tdi_bytes_from_hsv. */
TDI_ALWAYS_INLINE __m256i fade(__m256 sixths, float centre, __m256 fall, __m256 value)
{
    const __m256 one = _mm256_set1_ps(1);
    const __m256 distance =
        _mm256_andnot_ps(_mm256_set1_ps(-0.0F), _mm256_sub_ps(sixths, _mm256_set1_ps(centre)));
    const __m256 share =
        centre == 3 ? _mm256_sub_ps(_mm256_set1_ps(2), distance) : _mm256_sub_ps(distance, one);
    const __m256 bounded = _mm256_min_ps(_mm256_max_ps(share, _mm256_setzero_ps()), one);
    return _mm256_cvttps_epi32(
        _mm256_add_ps(_mm256_fnmadd_ps(fall, bounded, value), _mm256_set1_ps(0.5F)));
}

TDI_ALWAYS_INLINE planes words_from_hsv(planes hsv, int turn)
{
    const __m256i hue =
        _mm256_min_epu16(hsv.v[0], _mm256_sub_epi16(hsv.v[0], _mm256_set1_epi16((int16_t)turn)));
    planes halves[2];
    for (int half = 0; half < 2; half++) {
        const __m256 sixths =
            _mm256_mul_ps(widen_words(hue, half), _mm256_set1_ps(6.0F / (float)turn));
        const __m256 value = widen_words(hsv.v[2], half);
        const __m256 fall = _mm256_mul_ps(
            value, _mm256_mul_ps(widen_words(hsv.v[1], half), _mm256_set1_ps(1.0F / 255)));
        halves[half] = (planes){{fade(sixths, 4, fall, value), fade(sixths, 2, fall, value),
                                 fade(sixths, 3, fall, value)}};
    }
    for (int c = 0; c < 3; c++) {
        halves[0].v[c] = _mm256_packs_epi32(halves[0].v[c], halves[1].v[c]);
    }
    return halves[0];
}

/* tdi_descale(value * weight, TDI_YUV_SHIFT), for a weight that is small or even. */
TDI_ALWAYS_INLINE __m256i weigh(__m256i value, int32_t weight)
{
    const int extra = weight > INT16_MAX;
    return _mm256_mulhrs_epi16(_mm256_slli_epi16(value, 1 + extra),
                               _mm256_set1_epi16((int16_t)(weight >> extra)));
}

TDI_ALWAYS_INLINE planes words_to_yuv(planes bgr)
{
    __m256i sums[2];
    for (int half = 0; half < 2; half++) {
        const __m256i sum =
            _mm256_add_epi32(_mm256_madd_epi16(pair_words(bgr.v[0], bgr.v[1], half),
                                               weights(TDI_Y_BLUE, TDI_Y_GREEN)),
                             _mm256_madd_epi16(pair_words(bgr.v[2], _mm256_set1_epi16(1), half),
                                               weights(TDI_Y_RED, 1 << (TDI_YUV_SHIFT - 1))));
        sums[half] = _mm256_srai_epi32(sum, TDI_YUV_SHIFT);
    }
    const __m256i y = _mm256_packs_epi32(sums[0], sums[1]);
    const __m256i middle = _mm256_set1_epi16(128);
    return (planes){{y, _mm256_add_epi16(weigh(_mm256_sub_epi16(bgr.v[0], y), TDI_U_BLUE), middle),
                     _mm256_add_epi16(weigh(_mm256_sub_epi16(bgr.v[2], y), TDI_V_RED), middle)}};
}

TDI_ALWAYS_INLINE planes words_from_yuv(planes yuv)
{
    const __m256i u = _mm256_sub_epi16(yuv.v[1], _mm256_set1_epi16(128));
    const __m256i v = _mm256_sub_epi16(yuv.v[2], _mm256_set1_epi16(128));
    __m256i greens[2];
    for (int half = 0; half < 2; half++) {
        const __m256i sum =
            _mm256_madd_epi16(pair_words(u, v, half), weights(TDI_GREEN_U, TDI_GREEN_V));
        greens[half] = _mm256_srai_epi32(
            _mm256_add_epi32(sum, _mm256_set1_epi32(1 << (TDI_YUV_SHIFT - 1))), TDI_YUV_SHIFT);
    }
    return (planes){{_mm256_add_epi16(yuv.v[0], weigh(u, TDI_BLUE_U)),
                     _mm256_add_epi16(yuv.v[0], _mm256_packs_epi32(greens[0], greens[1])),
                     _mm256_add_epi16(yuv.v[0], weigh(v, TDI_RED_V))}};
}

TDI_ALWAYS_INLINE planes convert_pixels(planes bytes, uint32_t conversion)
{
    const uint32_t kind = conversion & TDI_COLOR_CONVERSION;
    if (kind == TDI_COLOR_TO_HSV) {
        return to_hsv(bytes, tdi_byte_hue_turn(conversion));
    }
    planes halves[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        const planes words = {{widen_bytes(bytes.v[0], half), widen_bytes(bytes.v[1], half),
                               widen_bytes(bytes.v[2], half)}};
        if (kind == TDI_COLOR_FROM_HSV) {
            halves[half] = words_from_hsv(words, tdi_byte_hue_turn(conversion));
        } else {
            halves[half] = kind == TDI_COLOR_TO_YUV ? words_to_yuv(words) : words_from_yuv(words);
        }
    }
    for (int c = 0; c < 3; c++) {
        bytes.v[c] = _mm256_packus_epi16(halves[0].v[c], halves[1].v[c]);
    }
    return bytes;
}

TDI_ALWAYS_INLINE planes reversed_if(planes pixels, bool is_reversed)
{
    return is_reversed ? (planes){{pixels.v[2], pixels.v[1], pixels.v[0]}} : pixels;
}

TDI_ALWAYS_INLINE void color_bytes(uint8_t *out, const uint8_t *in, int64_t pixels,
                                   bool is_red_first, uint32_t conversion)
{
    const bool makes_bgr = tdi_color_makes_bgr(conversion);
    for (int64_t x = 0; x < pixels; x += 32) {
        tdi_prefetch(in + 3 * x, TDI_PREFETCH_BYTES);
        tdi_prefetch(in + 3 * x, TDI_PREFETCH_BYTES + 64);
        const planes loaded = reversed_if(load_pixels(in + 3 * x), is_red_first && !makes_bgr);
        store_pixels(out + 3 * x,
                     reversed_if(convert_pixels(loaded, conversion), is_red_first && makes_bgr));
    }
}

void tdi_avx2_color_bytes(uint8_t *out, const uint8_t *in, int64_t pixels, uint32_t variant)
{
    const int64_t whole = pixels / 32 * 32;
    TDI_WITH_CONVERSION(variant, color_bytes, out, in, whole, tdi_is_red_first(variant));
    if (whole < pixels) {
        uint8_t rest[3 * 32] = {0};
        memcpy(rest, in + 3 * whole, 3 * (size_t)(pixels - whole));
        tdi_avx2_color_bytes(rest, rest, 32, variant);
        memcpy(out + 3 * whole, rest, 3 * (size_t)(pixels - whole));
    }
}

/* tdi_twist_float, rounded. What is too low, or NaN, gives an integer that packs to 0. */
TDI_ALWAYS_INLINE __m256i twist_channel(const float *row, const __m256 color[3])
{
    __m256 sum = _mm256_set1_ps(row[3]);
    for (int c = 0; c < 3; c++) {
        sum = _mm256_fmadd_ps(color[c], _mm256_set1_ps(row[c]), sum);
    }
    return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), sum));
}

void tdi_avx2_twist_bytes(uint8_t *out, const uint8_t *in, int64_t pixels,
                          const tdi_twist_args *args)
{
    const tdi_twist_args matrix = *args;
    int64_t x = 0;
    for (; x + 32 <= pixels; x += 32) {
        tdi_prefetch(in + 3 * x, TDI_PREFETCH_BYTES);
        tdi_prefetch(in + 3 * x, TDI_PREFETCH_BYTES + 64);
        planes bytes = load_pixels(in + 3 * x);
        __m256i sums[3][4];
#pragma GCC unroll 4
        for (int quarter = 0; quarter < 4; quarter++) {
            __m256 color[3];
            for (int c = 0; c < 3; c++) {
                color[c] = widen_words(widen_bytes(bytes.v[c], quarter / 2), quarter % 2);
            }
            for (int c = 0; c < 3; c++) {
                sums[c][quarter] = twist_channel(matrix.narrow[c], color);
            }
        }
        for (int c = 0; c < 3; c++) {
            bytes.v[c] = _mm256_packus_epi16(_mm256_packs_epi32(sums[c][0], sums[c][1]),
                                             _mm256_packs_epi32(sums[c][2], sums[c][3]));
        }
        store_pixels(out + 3 * x, bytes);
    }
    tdi_plain_twist_bytes(out + 3 * x, in + 3 * x, pixels - x, args);
}
