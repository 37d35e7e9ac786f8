/* Medians of 3 x 3 and 5 x 5 by sorting networks, while a window walks down a column two rows at a
 * time. Each row's values are sorted once, and the two outputs share the work on their common rows.
 *
 * The includer first defines tdi_pack, which holds some keys of `size` bytes, and for two of them
 * tdi_lesser(a, b, size) and tdi_greater(a, b, size). */
#ifndef TDI_IMAGE_PIXEL_MEDIAN_NETWORK_H
#define TDI_IMAGE_PIXEL_MEDIAN_NETWORK_H

#include "base/portable.h"

/* One step of a network on the array `v`. The compiler drops the halves that nothing reads. */
#define TDI_ORDER(i, j) tdi_order(&v[i], &v[j], size)

TDI_INLINE void tdi_order(tdi_pack *low, tdi_pack *high, int size)
{
    const tdi_pack lesser = tdi_lesser(*low, *high, size);
    *high = tdi_greater(*low, *high, size);
    *low = lesser;
}

typedef struct tdi_three {
    tdi_pack v[3];
} tdi_three;

/* The two sorted rows above those that come next. */
typedef struct tdi_median3_walk {
    tdi_three above[2];
} tdi_median3_walk;

TDI_INLINE tdi_pack tdi_between(tdi_pack value, tdi_pack low, tdi_pack high, int size)
{
    return tdi_greater(low, tdi_lesser(value, high, size), size);
}

TDI_INLINE tdi_three tdi_sort_three(tdi_three row, int size)
{
    tdi_order(&row.v[0], &row.v[1], size);
    const tdi_three sorted = {{tdi_lesser(row.v[0], row.v[2], size),
                               tdi_between(row.v[2], row.v[0], row.v[1], size),
                               tdi_greater(row.v[1], row.v[2], size)}};
    return sorted;
}

/* The median of three sorted rows is the middle one of their greatest low, their middle middle and
 * their least high. */
TDI_INLINE tdi_pack tdi_median_of_nine(tdi_three a, tdi_three b, tdi_three own, int size)
{
    tdi_order(&a.v[1], &b.v[1], size);
    const tdi_three candidates = {{tdi_greater(tdi_greater(a.v[0], b.v[0], size), own.v[0], size),
                                   tdi_between(own.v[1], a.v[1], b.v[1], size),
                                   tdi_lesser(tdi_lesser(a.v[2], b.v[2], size), own.v[2], size)}};
    return tdi_sort_three(candidates, size).v[1];
}

/* Takes the next two rows, and gives the medians of the windows that end in them. The first step's
 * mean nothing. */
TDI_INLINE void tdi_median3_step(tdi_median3_walk *walk, tdi_three upper, tdi_three lower,
                                 tdi_pack medians[2], int size)
{
    upper = tdi_sort_three(upper, size);
    lower = tdi_sort_three(lower, size);
    medians[0] = tdi_median_of_nine(walk->above[1], upper, walk->above[0], size);
    medians[1] = tdi_median_of_nine(walk->above[1], upper, lower, size);
    walk->above[0] = upper;
    walk->above[1] = lower;
}

typedef struct tdi_five {
    tdi_pack v[5];
} tdi_five;

typedef struct tdi_ten {
    tdi_pack v[10];
} tdi_ten;

/* The four rows above those that come next, sorted. The second is only in `merged`, with the third.
 */
typedef struct tdi_median5_walk {
    tdi_five first;
    tdi_ten merged;
    tdi_five third;
    tdi_five fourth;
} tdi_median5_walk;

/* clang-format off */
TDI_INLINE tdi_five tdi_sort_five(tdi_five row, int size)
{
    tdi_pack *v = row.v;
    TDI_ORDER(0, 3); TDI_ORDER(1, 4); TDI_ORDER(0, 2); TDI_ORDER(1, 3); TDI_ORDER(0, 1);
    TDI_ORDER(2, 4); TDI_ORDER(1, 2); TDI_ORDER(3, 4); TDI_ORDER(2, 3);
    return row;
}

/* Batcher's odd-even merge. */
TDI_INLINE tdi_ten tdi_merge_fives(tdi_five a, tdi_five b, int size)
{
    tdi_ten merged = {{a.v[0], a.v[1], a.v[2], a.v[3], a.v[4],
                       b.v[0], b.v[1], b.v[2], b.v[3], b.v[4]}};
    tdi_pack *v = merged.v;
    TDI_ORDER(0, 5); TDI_ORDER(4, 9); TDI_ORDER(4, 5); TDI_ORDER(2, 7); TDI_ORDER(2, 4);
    TDI_ORDER(5, 7); TDI_ORDER(1, 6); TDI_ORDER(3, 8); TDI_ORDER(3, 6); TDI_ORDER(1, 2);
    TDI_ORDER(3, 4); TDI_ORDER(5, 6); TDI_ORDER(7, 8);
    return merged;
}

/* The part of that merge which finds the middle six of twenty. No other can be the median of 25. */
TDI_INLINE void tdi_middle_of_tens(tdi_ten a, tdi_ten b, tdi_pack middle[6], int size)
{
    tdi_pack v[20] = {a.v[0], a.v[1], a.v[2], a.v[3], a.v[4], a.v[5], a.v[6], a.v[7], a.v[8],
                      a.v[9], b.v[0], b.v[1], b.v[2], b.v[3], b.v[4], b.v[5], b.v[6], b.v[7],
                      b.v[8], b.v[9]};
    TDI_ORDER(0, 10); TDI_ORDER(8, 18); TDI_ORDER(8, 10); TDI_ORDER(4, 14); TDI_ORDER(4, 8);
    TDI_ORDER(10, 14); TDI_ORDER(2, 12); TDI_ORDER(6, 16); TDI_ORDER(6, 12); TDI_ORDER(6, 8);
    TDI_ORDER(10, 12); TDI_ORDER(1, 11); TDI_ORDER(9, 19); TDI_ORDER(9, 11); TDI_ORDER(5, 15);
    TDI_ORDER(5, 9); TDI_ORDER(11, 15); TDI_ORDER(3, 13); TDI_ORDER(7, 17); TDI_ORDER(7, 13);
    TDI_ORDER(7, 9); TDI_ORDER(11, 13); TDI_ORDER(7, 8); TDI_ORDER(9, 10); TDI_ORDER(11, 12);
    middle[0] = v[7]; middle[1] = v[8]; middle[2] = v[9];
    middle[3] = v[10]; middle[4] = v[11]; middle[5] = v[12];
}
/* clang-format on */

/* The sixth of eleven is the least, over the ways to take six from the fronts, of the last taken.
 */
TDI_INLINE tdi_pack tdi_median_of_eleven(const tdi_pack middle[6], tdi_five own, int size)
{
    tdi_pack median = middle[5];
    median = tdi_lesser(median, tdi_greater(middle[4], own.v[0], size), size);
    median = tdi_lesser(median, tdi_greater(middle[3], own.v[1], size), size);
    median = tdi_lesser(median, tdi_greater(middle[2], own.v[2], size), size);
    median = tdi_lesser(median, tdi_greater(middle[1], own.v[3], size), size);
    return tdi_lesser(median, tdi_greater(middle[0], own.v[4], size), size);
}

/* As tdi_median3_step. The medians of the first two steps mean nothing. */
TDI_INLINE void tdi_median5_step(tdi_median5_walk *walk, tdi_five upper, tdi_five lower,
                                 tdi_pack medians[2], int size)
{
    upper = tdi_sort_five(upper, size);
    const tdi_ten merged = tdi_merge_fives(walk->fourth, upper, size);
    tdi_pack middle[6];
    tdi_middle_of_tens(walk->merged, merged, middle, size);
    medians[0] = tdi_median_of_eleven(middle, walk->first, size);
    lower = tdi_sort_five(lower, size);
    medians[1] = tdi_median_of_eleven(middle, lower, size);
    walk->first = walk->third;
    walk->merged = merged;
    walk->third = upper;
    walk->fourth = lower;
}

#endif
