#include "geometry/sort.h"

#include "base/status.h"
#include "device/device.h"
#include "device/memory.h"
#include "geometry/sort_pass.cuh"
#include "jit/builtin.h"

static td_status run_passes(td_stream *stream, tdi_sort_pass pass, int bits)
{
    static const tdi_builtin count = {"td_count_digits", "geometry/sort.cu", NULL};
    static const tdi_builtin scan = {"td_scan_digits", "geometry/sort.cu", NULL};
    static const tdi_builtin move = {"td_move_pairs", "geometry/sort.cu", NULL};
    const tdi_pairs given = pass.from;
    for (; pass.shift < bits; pass.shift += TDI_DIGIT_BITS) {
        TDI_TRY(tdi_builtin_launch(stream, &count, pass.tiles, TDI_DIGITS, &pass));
        TDI_TRY(tdi_builtin_launch(stream, &scan, TDI_DIGITS, TDI_DIGITS, &pass));
        TDI_TRY(tdi_builtin_launch(stream, &move, pass.tiles, TDI_DIGITS, &pass));
        const tdi_pairs sorted = pass.to;
        pass.to = pass.from;
        pass.from = sorted;
    }
    if (pass.from.keys == given.keys) {
        return TD_OK;
    }
    const int64_t bytes = pass.count * (int64_t)sizeof(int32_t);
    TDI_TRY(tdi_copy_bytes(stream, given.keys, pass.from.keys, bytes));
    return tdi_copy_bytes(stream, given.values, pass.from.values, bytes);
}

td_status tdi_sort_pairs(td_stream *stream, uint32_t *keys, int32_t *values, int32_t count,
                         int bits)
{
    if (count < 2) {
        return TD_OK;
    }
    const int64_t tiles = tdi_ceil_div(count, TDI_SORT_TILE);
    const int64_t bytes =
        (2 * (int64_t)count + TDI_DIGITS * (tiles + 1)) * (int64_t)sizeof(int32_t);
    int32_t *spare = NULL;
    TDI_TRY(tdi_alloc(stream, bytes, (void **)&spare));
    tdi_sort_pass pass = {.to = {(uint32_t *)spare, spare + count},
                          .counts = spare + 2 * (int64_t)count,
                          .tiles = (int32_t)tiles,
                          .count = count};
    pass.from.keys = keys;
    pass.from.values = values;
    const td_status status = run_passes(stream, pass, bits);
    tdi_free(stream, spare, bytes);
    return status;
}
