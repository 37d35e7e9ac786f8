#include "image/cpu/rows/rows.h"

/* The compiler maps these types to whatever vectors the processor has. */
typedef uint8_t tdi_pack __attribute__((vector_size(16)));
typedef uint16_t counts __attribute__((vector_size(sizeof(tdi_tally)), may_alias));

TDI_ALWAYS_INLINE tdi_pack load_pack(const char *in)
{
    tdi_pack pack;
    memcpy(&pack, in, sizeof pack);
    return pack;
}

TDI_ALWAYS_INLINE void store_pack(char *out, tdi_pack pack, int64_t room)
{
    if (room >= (int64_t)sizeof pack) {
        memcpy(out, &pack, sizeof pack);
    } else {
        memcpy(out, &pack, (size_t)room);
    }
}

TDI_ALWAYS_INLINE tdi_pack is_less(tdi_pack a, tdi_pack b, int size)
{
    typedef int16_t halves __attribute__((vector_size(sizeof(tdi_pack))));
    typedef int32_t words __attribute__((vector_size(sizeof(tdi_pack))));
    if (size == 1) {
        return (tdi_pack)(a < b);
    }
    return size == 2 ? (tdi_pack)((halves)a < (halves)b) : (tdi_pack)((words)a < (words)b);
}

TDI_ALWAYS_INLINE tdi_pack tdi_lesser(tdi_pack a, tdi_pack b, int size)
{
    return b ^ ((a ^ b) & is_less(a, b, size));
}

TDI_ALWAYS_INLINE tdi_pack tdi_greater(tdi_pack a, tdi_pack b, int size)
{
    return a ^ ((a ^ b) & is_less(a, b, size));
}

/* The counts never decrease, and the last is above `limit`. */
TDI_ALWAYS_INLINE int count_at_most(const counts *tally, int limit)
{
    int count = 0;
    for (int half = TDI_NIBBLES / 2; half > 0; half /= 2) {
        count += (*tally)[count + half - 1] <= limit ? half : 0;
    }
    return count;
}

#define TDI_ROW(name) tdi_plain_##name
#include "image/cpu/rows/rank_loops.h"
