#include "geometry/split.h"

enum {
    MAX_BINS = 16,
    BLOCK = 63,
    /* A long range is judged by about this many of its boxes. */
    SAMPLES = 64,
};

typedef struct bins {
    int count;
    tdi_xyz origin;
    tdi_xyz scale;
    tdi_box boxes[MAX_BINS][3];
    tdi_xyz_bits sizes[MAX_BINS];
} bins;

typedef struct plane {
    int axis;
    int bin; /* the first one beyond it */
} plane;

static float half_area(tdi_box box)
{
    const tdi_xyz size = box.high - box.low;
    return size[0] * size[1] + size[2] * (size[0] + size[1]);
}

tdi_range tdi_measure_range(tdi_box *boxes, int32_t count)
{
    tdi_box all = tdi_empty_box();
    tdi_box centres = tdi_empty_box();
    for (int32_t i = 0; i < count; i++) {
        const tdi_xyz centre = boxes[i].low + boxes[i].high;
        all = tdi_box_union(all, boxes[i]);
        centres = tdi_box_union(centres, (tdi_box){centre, centre});
    }
    return (tdi_range){boxes, count, half_area(all), centres};
}

static tdi_xyz position(const bins *self, const tdi_box *box)
{
    return (box->low + box->high - self->origin) * self->scale;
}

static void fill_bins(bins *self, const tdi_range *range, int32_t step)
{
    const tdi_xyz extent = range->centres.high - range->centres.low;
    self->count = tdi_min(MAX_BINS, 4 + range->count / 8);
    self->origin = range->centres.low;
    self->scale = ((float)self->count - 0.01f) / tdi_xyz_max(extent, tdi_xyz_all(1e-30f));
    for (int bin = 0; bin < self->count; bin++) {
        self->boxes[bin][0] = self->boxes[bin][1] = self->boxes[bin][2] = tdi_empty_box();
        self->sizes[bin] = (tdi_xyz_bits){0};
    }
    for (int32_t i = 0; i < range->count; i += step) {
        const tdi_box box = range->boxes[i];
        const tdi_xyz_bits bin = __builtin_convertvector(position(self, &box), tdi_xyz_bits);
        for (int axis = 0; axis < 3; axis++) {
            self->boxes[bin[axis]][axis] = tdi_box_union(self->boxes[bin[axis]][axis], box);
            self->sizes[bin[axis]][axis]++;
        }
    }
}

/* One side of a plane along each axis, as it moves through the bins. */
typedef struct side {
    tdi_box boxes[3];
    tdi_xyz_bits sizes;
} side;

static side empty_side(void)
{
    return (side){{tdi_empty_box(), tdi_empty_box(), tdi_empty_box()}, {0}};
}

/* Gives the side's cost for each axis: NaN while it is empty. A leaf costs the same however many of
 * its lanes are used. */
static inline tdi_xyz add_bin(side *self, const bins *from, int bin, int32_t step)
{
    tdi_xyz size[3];
    for (int axis = 0; axis < 3; axis++) {
        self->boxes[axis] = tdi_box_union(self->boxes[axis], from->boxes[bin][axis]);
        size[axis] = self->boxes[axis].high - self->boxes[axis].low;
    }
    self->sizes += from->sizes[bin];
    const tdi_xyz x = {size[0][0], size[1][0], size[2][0], 0};
    const tdi_xyz y = {size[0][1], size[1][1], size[2][1], 0};
    const tdi_xyz z = {size[0][2], size[1][2], size[2][2], 0};
    const tdi_xyz_bits leaves = (self->sizes * step + (TDI_LANES - 1)) / TDI_LANES;
    return (x * y + z * (x + y)) * __builtin_convertvector(leaves, tdi_xyz);
}

static plane middle_of_longest_axis(const bins *self)
{
    const int axis = self->scale[1] < self->scale[0];
    return (plane){self->scale[2] < self->scale[axis] ? 2 : axis, self->count / 2};
}

static plane cheapest_plane(const bins *self, int32_t step)
{
    tdi_xyz beyond[MAX_BINS];
    side right = empty_side();
    for (int bin = self->count - 1; bin > 0; bin--) {
        beyond[bin] = add_bin(&right, self, bin, step);
    }
    side left = empty_side();
    tdi_xyz costs = tdi_xyz_all(INFINITY);
    tdi_xyz_bits best_bins = {0};
    for (int bin = 1; bin < self->count; bin++) {
        const tdi_xyz cost = add_bin(&left, self, bin - 1, step) + beyond[bin];
        const tdi_xyz_bits is_better = cost < costs;
        best_bins = (is_better & bin) | (~is_better & best_bins);
        costs = tdi_xyz_min(cost, costs);
    }
    int axis = costs[1] < costs[0];
    axis = costs[2] < costs[axis] ? 2 : axis;
    /* Boxes along one line have no area, and samples may all lie in one bin. */
    const bool is_informed = costs[axis] > 0 && costs[axis] < INFINITY;
    return is_informed ? (plane){axis, best_bins[axis]} : middle_of_longest_axis(self);
}

/* A bit for each of `count` boxes, `step` apart, whose centre lies before the plane. */
static uint64_t before_plane(const bins *self, plane cut, const tdi_box *first, int step, int count)
{
    const float origin = self->origin[cut.axis];
    const float scale = self->scale[cut.axis];
    uint64_t bits = 0;
    for (int i = count - 1; i >= 0; i--) {
        const tdi_box *box = first + i * step;
        bits +=
            bits + ((box->low[cut.axis] + box->high[cut.axis] - origin) * scale < (float)cut.bin);
    }
    return bits;
}

static void swap(tdi_box *a, tdi_box *b)
{
    const tdi_box box = *a;
    *a = *b;
    *b = box;
}

/* Hoare's partition, which looks at a block from each end at a time, since a branch on each box's
 * side could not be predicted. */
static tdi_box *partition(const bins *self, plane cut, tdi_box *low, tdi_box *high)
{
    tdi_box *blocks[2] = {low, high};
    uint64_t strays[2] = {0, 0};
    while (low < high) {
        if (strays[0] == 0) {
            const int count = tdi_min(BLOCK, (int32_t)(high - low + 1) / 2);
            strays[0] = before_plane(self, cut, low, 1, count) ^ (((uint64_t)1 << count) - 1);
            blocks[0] = low;
            low += count;
        }
        if (strays[1] == 0) {
            const int count = tdi_min(BLOCK, (int32_t)(high - low));
            strays[1] = before_plane(self, cut, high - 1, -1, count);
            blocks[1] = high - 1;
            high -= count;
        }
        while (strays[0] != 0 && strays[1] != 0) {
            swap(blocks[0] + __builtin_ctzll(strays[0]), blocks[1] - __builtin_ctzll(strays[1]));
            strays[0] &= strays[0] - 1;
            strays[1] &= strays[1] - 1;
        }
    }
    /* The strays that one block has left move to its inner end, and the boundary passes them. */
    for (int end = 0; end < 2; end++) {
        while (strays[end] != 0) {
            const int last = 63 - __builtin_clzll(strays[end]);
            strays[end] ^= (uint64_t)1 << last;
            swap(end == 0 ? blocks[0] + last : blocks[1] - last, end == 0 ? --low : low++);
        }
    }
    return low;
}

int32_t tdi_split_range(const tdi_range *range)
{
    const int32_t step = range->count / SAMPLES | 1;
    bins self;
    fill_bins(&self, range, step);
    const tdi_box *middle =
        partition(&self, cheapest_plane(&self, step), range->boxes, range->boxes + range->count);
    const int32_t count = (int32_t)(middle - range->boxes);
    return count > 0 && count < range->count ? count : range->count / 2;
}
