/* The sizes that antialias.cu and its schedule agree on. A group is the pixels of one channel that
 * share a word of shared memory: four bytes, or one float. */
#ifndef TDI_IMAGE_GPU_ANTIALIAS_H
#define TDI_IMAGE_GPU_ANTIALIAS_H

#include "image/gpu/launch.h"

enum {
    TDI_ANTIALIAS_WARPS = 8,
    TDI_ANTIALIAS_TABLE_BYTES = 5 << 10, /* of the weights for one axis of a tile */
};

/* The groups of a source row that are staged at one time. */
#define TDI_ANTIALIAS_STAGED_GROUPS(channels) ((channels) == 4 ? 48 : 64)

/* The most groups that a footprint touches. */
TDI_INLINE int32_t tdi_antialias_most_groups(const tdi_axis *axis, int32_t filter, bool is_bytes)
{
    const int32_t taps = tdi_antialias_most_taps(axis, filter);
    return is_bytes ? (taps + 6) / 4 : taps;
}

/* The groups whose weights fit in a table. */
#define TDI_ANTIALIAS_TABLE_GROUPS(is_bytes) (TDI_ANTIALIAS_TABLE_BYTES / ((is_bytes) ? 16 : 4))

#endif
