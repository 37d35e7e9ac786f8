#include "image/cpu/rows/avx2/vector.h"

typedef __m256i tdi_pack;
typedef uint16_t counts __attribute__((vector_size(sizeof(tdi_tally)), may_alias));

TDI_ALWAYS_INLINE tdi_pack load_pack(const char *in)
{
    tdi_pack pack = tdi_load(in);
    /* Or the compiler loads it again for each comparison, and many loads straddle cache lines. */
    __asm__("" : "+x"(pack));
    return pack;
}

TDI_ALWAYS_INLINE void store_pack(char *out, tdi_pack pack, int64_t room)
{
    tdi_store_within(out, pack, room);
}

TDI_ALWAYS_INLINE tdi_pack tdi_lesser(tdi_pack a, tdi_pack b, int size)
{
    if (size == 1) {
        return _mm256_min_epu8(a, b);
    }
    return size == 2 ? _mm256_min_epi16(a, b) : _mm256_min_epi32(a, b);
}

TDI_ALWAYS_INLINE tdi_pack tdi_greater(tdi_pack a, tdi_pack b, int size)
{
    if (size == 1) {
        return _mm256_max_epu8(a, b);
    }
    return size == 2 ? _mm256_max_epi16(a, b) : _mm256_max_epi32(a, b);
}

/* The counts never decrease, and the last is above `limit`. */
TDI_ALWAYS_INLINE int count_at_most(const counts *tally, int limit)
{
    const __m256i excess = _mm256_subs_epu16((__m256i)*tally, _mm256_set1_epi16((int16_t)limit));
    const int within = _mm256_movemask_epi8(_mm256_cmpeq_epi16(excess, _mm256_setzero_si256()));
    return __builtin_ctz(~(unsigned)within) / 2;
}

#define TDI_ROW(name) tdi_avx2_##name
#include "image/cpu/rows/rank_loops.h"
