#include "image/cpu/rows/avx2/columns.h"

/* Walks the elements of the output row, and stays on the last pixel at its end. */
typedef struct cursor {
    int64_t x;
    int channel;
} cursor;

typedef struct lane_group {
    int64_t pixels[4];
    int32_t starts[4]; /* of each element's first tap, in bytes */
    int32_t lowest;
    int32_t highest;
} lane_group;

TDI_ALWAYS_INLINE lane_group next_group(const tdi_columns *columns, cursor *at, int group)
{
    lane_group lane = {.lowest = INT32_MAX};
    for (int i = 0; i < group; i++) {
        lane.pixels[i] = tdi_least(at->x, columns->width - 1);
        lane.starts[i] = (columns->firsts[lane.pixels[i]] * columns->channels + at->channel) *
                         tdi_element_size(columns->kind);
        lane.lowest = tdi_min(lane.lowest, lane.starts[i]);
        lane.highest = tdi_max(lane.highest, lane.starts[i]);
        at->channel = at->channel + 1 < columns->channels ? at->channel + 1 : 0;
        at->x += at->channel == 0;
    }
    return lane;
}

static bool groups_fit(const tdi_columns *columns, int group)
{
    const int step_bytes =
        tdi_sum_is_fixed(columns->kind) ? columns->channels + 1 : tdi_element_size(columns->kind);
    for (cursor at = {0}; at.x < columns->width;) {
        const lane_group lane = next_group(columns, &at, group);
        if (lane.highest - lane.lowest + step_bytes > TDI_LANE) {
            return false;
        }
    }
    return true;
}

static int64_t count_steps(const tdi_columns *columns)
{
    if (tdi_sum_is_fixed(columns->kind)) {
        return columns->taps / 2;
    }
    int64_t steps = tdi_sum_is_fused(columns->kind) ? columns->taps : 1;
    for (int64_t x = 0; x < columns->width; x++) {
        for (int64_t k = steps; k < columns->taps; k++) {
            steps = columns->weights[x * columns->taps + k].real != 0 ? k + 1 : steps;
        }
    }
    return steps;
}

/* The four shuffle indices that widen a step's taps, given the first one's. */
static int32_t picks_from(const tdi_columns *columns, uint32_t first)
{
    if (tdi_sum_is_fixed(columns->kind)) {
        return (int32_t)(0x80008000U | first | (first + (uint32_t)columns->channels) << 16);
    }
    const int size = tdi_element_size(columns->kind);
    const uint32_t zeros = (uint32_t)(UINT64_C(0x80808080) << (8 * size));
    return (int32_t)(zeros | (0x03020100U + first * 0x01010101U));
}

static tdi_weight step_weight(const tdi_columns *columns, int64_t x, int64_t step)
{
    const tdi_weight *weights = columns->weights + x * columns->taps;
    if (!tdi_sum_is_fixed(columns->kind)) {
        return weights[step];
    }
    const uint32_t pair = (uint16_t)weights[2 * step].fixed | (uint32_t)weights[2 * step + 1].fixed
                                                                  << 16;
    return (tdi_weight){.fixed = (int32_t)pair};
}

void tdi_avx2_plan_columns(const tdi_columns *columns)
{
    tdi_column_plan *plan = columns->plan;
    const int64_t steps = count_steps(columns);
    plan->is_sparse = columns->channels == 1 && tdi_element_size(columns->kind) > 1 && steps > 1 &&
                      !groups_fit(columns, 4);
    int group = 4;
    while (!plan->is_sparse && group > columns->channels && !groups_fit(columns, group)) {
        group--;
    }
    plan->group = group;
    plan->steps = steps;
    plan->vectors = tdi_ceil_div(columns->width * columns->channels, 2 * group);
    plan->offsets = (int32_t *)(plan->tables + plan->vectors * (1 + steps));

    /* Lanes near the end load from further back, so as to stay within the row. */
    const int64_t row_bytes = columns->length * columns->channels * tdi_element_size(columns->kind);
    const int64_t last_load =
        row_bytes - TDI_LANE - (steps - 1) * tdi_step_stride(columns, columns->kind);
    cursor at = {0};
    for (int64_t index = 0; index < 2 * plan->vectors; index++) {
        const lane_group lane = next_group(columns, &at, group);
        tdi_weight(*tables)[8] = plan->tables + index / 2 * (1 + steps);
        const int32_t offset = (int32_t)tdi_least(lane.lowest, tdi_most(last_load, 0));
        plan->offsets[index] = offset;
        for (int i = 0; i < 4; i++) {
            const int member = i < group ? i : 0;
            const int64_t slot = index % 2 * 4 + i;
            const int32_t start = lane.starts[member];
            tables[0][slot].fixed =
                plan->is_sparse ? start : picks_from(columns, (uint32_t)(start - offset));
            for (int64_t step = 0; step < steps; step++) {
                tables[1 + step][slot] = step_weight(columns, lane.pixels[member], step);
            }
        }
    }
}
