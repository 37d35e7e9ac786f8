#include "geometry/split.h"

enum {
    MAX_BINS = 16,
    /* A long range is judged by between this many of its boxes and twice as many. */
    SAMPLES = 128,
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
    self->count = tdi_min(MAX_BINS, 4 + range->count / 4);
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

int32_t tdi_split_range(const tdi_range *range)
{
    const int32_t step = range->count / SAMPLES | 1;
    bins self;
    fill_bins(&self, range, step);
    const plane cut = cheapest_plane(&self, step);

    /* Every box is swapped, since a branch on its side could not be predicted. */
    const float origin = self.origin[cut.axis];
    const float scale = self.scale[cut.axis];
    tdi_box *const end = range->boxes + range->count;
    tdi_box *middle = range->boxes;
    for (tdi_box *next = range->boxes; next < end; next++) {
        const float place = (next->low[cut.axis] + next->high[cut.axis] - origin) * scale;
        const tdi_box box = *next;
        *next = *middle;
        *middle = box;
        middle += place < (float)cut.bin;
    }
    return middle > range->boxes && middle < end ? (int32_t)(middle - range->boxes)
                                                 : range->count / 2;
}
