// The bilateral filter, guided or not by METHOD. A block keeps its tile and a margin in shared
// memory, if IS_STAGED says they fit. A lane makes four pixels of one column, so each that it loads
// and converts serves four sums. RADIUS is the radius of every job if that is small enough to
// unroll, and otherwise 0.
#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

// A pixel as the loop wants it.
template <class Pixel, bool IS_BYTES = is_bytes>
struct window_cell {
    float values[channels];

    static INLINE window_cell of(const Pixel &pixel)
    {
        window_cell cell;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            cell.values[c] = widen<float>(pixel.v[c]);
        }
        return cell;
    }

    INLINE float value(int c) const
    {
        return values[c];
    }

    INLINE float scaled_distance(const window_cell &other, float scale) const
    {
        float distance = fabsf(values[0] - other.values[0]);
#pragma unroll
        for (int c = 1; c < channels; c++) {
            distance += fabsf(values[c] - other.values[c]);
        }
        return distance * scale;
    }
};

// A small integer added to the bits of 2^23 makes the float 2^23 + that integer, which spares the
// slow conversion instructions.
template <class Pixel>
struct window_cell<Pixel, true> {
    static constexpr float bias = 0x1p23F;
    static constexpr uint32_t bias_bits = 0x4b000000;
    uint32_t bytes;

    static INLINE window_cell of(const Pixel &pixel)
    {
        uint32_t packed = 0;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            packed |= pixel.v[c] << 8 * c;
        }
        return {packed};
    }

    INLINE float value(int c) const
    {
        return __uint_as_float(__byte_perm(bytes, bias_bits, 0x7440 + c)) - bias;
    }

    INLINE float scaled_distance(const window_cell &other, float scale) const
    {
        return fmaf(__uint_as_float(add_differences(bytes, other.bytes, bias_bits)), scale,
                    -bias * scale);
    }
};

// A pixel, and the one in the guide that its weight comes from.
struct guided_cell {
    window_cell<inner_pixel> own;
    window_cell<inner_pixel> guide;

    INLINE float value(int c) const
    {
        return own.value(c);
    }

    INLINE float scaled_distance(const guided_cell &other, float scale) const
    {
        return guide.scaled_distance(other.guide, scale);
    }
};

// Coordinates from tdi_border_index.
INLINE auto read_cell(const tile &tile, const source &src, int x, int y)
{
    const auto own = window_cell<inner_pixel>::of(src.read_or_zero(x, y));
    if constexpr (METHOD == TDI_FILTER_IS_GUIDED) {
        const tdi_view &view = tile.work.job.heavy.bilateral.guide;
        const char *address = tdi_view_at(&view, tile.image, tdi_max(x, 0), tdi_max(y, 0));
        inner_pixel guide;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            guide.v[c] = *(const inner_pixel::type *)(address + c * view.channel_stride);
        }
        return guided_cell{own, window_cell<inner_pixel>::of((x | y) < 0 ? inner_pixel{} : guide)};
    } else {
        return own;
    }
}

using cell = either<METHOD == TDI_FILTER_IS_GUIDED, guided_cell, window_cell<inner_pixel>>;

struct weighted_mean {
    cell centre;
    float sums[channels];
    float total;

    INLINE void add(const cell &tap, float color_scale, float space_exponent)
    {
        const float distance = tap.scaled_distance(centre, color_scale);
        const float weight = fast_exp2(fmaf(-distance, distance, space_exponent));
        total += weight;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            sums[c] = fmaf(tap.value(c), weight, sums[c]);
        }
    }
};

// cell_at(dx, dy) is relative to the first of the lane's pixels.
template <int OUTPUTS, class CellAt>
INLINE void add_unrolled(const tdi_bilateral_args &args, CellAt cell_at,
                         weighted_mean (&means)[OUTPUTS])
{
#pragma unroll
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
#pragma unroll
        for (int row = -RADIUS; row < RADIUS + OUTPUTS; row++) {
#pragma unroll
            for (int j = 0; j < OUTPUTS; j++) {
                const int squared = dx * dx + (row - j) * (row - j);
                if (squared <= RADIUS * RADIUS) {
                    means[j].add(cell_at(dx, row), args.color_scale,
                                 (float)-squared * args.space_scale);
                }
            }
        }
    }
}

template <int OUTPUTS, class CellAt>
INLINE void add_in_loops(const tdi_bilateral_args &args, CellAt cell_at,
                         weighted_mean (&means)[OUTPUTS])
{
    const int radius = args.window.radius_x;
    const float outside = -__int_as_float(0x7f800000);
    for (int dx = -radius; dx <= radius; dx++) {
        const int reach = (int)sqrtf((float)(radius * radius - dx * dx));
        float exponents[OUTPUTS]; // each output meets the offset that the one above met a row ago
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++) {
            exponents[j] = outside;
        }
#pragma unroll TDI_BILATERAL_WARP_ROWS
        for (int row = -reach; row < reach + OUTPUTS; row++) {
#pragma unroll
            for (int j = OUTPUTS - 1; j > 0; j--) {
                exponents[j] = exponents[j - 1];
            }
            exponents[0] =
                row <= reach ? (float)-(dx * dx + row * row) * args.space_scale : outside;
            const cell tap = cell_at(dx, row);
#pragma unroll
            for (int j = 0; j < OUTPUTS; j++) {
                // A weight of zero hides any pixel but one that is not finite.
                if (element<inner_pixel::type>::is_integer || exponents[j] != outside) {
                    means[j].add(tap, args.color_scale, exponents[j]);
                }
            }
        }
    }
}

template <int OUTPUTS>
INLINE void filter_tile(const tdi_gpu_launch &launch, const tile &tile)
{
    const tdi_job &job = tile.work.job;
    const tdi_bilateral_args &args = job.heavy.bilateral;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int radius = RADIUS > 0 ? RADIUS : args.window.radius_x;
    const int x = tile.column * TDI_WARP;
    const int top = warp_index() * OUTPUTS;
    const auto read = [&](int column, int row) {
        return read_cell(
            tile, src, tdi_border_index(job.x + x + column, job.src.width, args.window.border),
            tdi_border_index(job.y + tile.y + row, job.src.height, args.window.border));
    };

    extern __shared__ uint32_t staged_words[];
    cell *staged = (cell *)staged_words;
    const int pitch = TDI_WARP + 2 * radius;
    if (IS_STAGED) {
        const int rows = (tile.rows + OUTPUTS - 1) / OUTPUTS * OUTPUTS + 2 * radius;
#pragma unroll 4
        for (int i = threadIdx.x; i < rows * pitch; i += blockDim.x) {
            staged[i] = read(i % pitch - radius, i / pitch - radius);
        }
        __syncthreads();
    }
    if (top >= tile.rows) {
        return;
    }
    const cell *origin = staged + (IS_STAGED ? (top + radius) * pitch + radius + lane_index() : 0);
    const auto cell_at = [&](int dx, int dy) {
        return IS_STAGED ? origin[dy * pitch + dx] : read(lane_index() + dx, top + dy);
    };

    weighted_mean means[OUTPUTS] = {};
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++) {
        means[j].centre = cell_at(0, j);
    }
    if constexpr (RADIUS > 0) {
        add_unrolled(args, cell_at, means);
    } else {
        add_in_loops(args, cell_at, means);
    }
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++) {
        if (top + j < tile.rows) {
            const float share = 1.0F / means[j].total;
#pragma unroll
            for (int c = 0; c < channels; c++) {
                means[j].sums[c] *= share;
            }
            const dst_pixel result[1] = {dst.tail(
                radius > 0 ? narrow_pixel<inner_pixel>(means[j].sums)
                           : src.read(src.row(job.y + tile.y + top + j),
                                      tdi_min(job.x + x + lane_index(), job.src.width - 1)))};
            dst.store_spread(x, tile.y + top + j, tdi_min(TDI_WARP, job.dst.width - x), result);
        }
    }
}

IMAGE_KERNEL(td_bilateral)
{
    const tile tile = find_tile(launch, blockIdx.x);
    if (tile.rows <= 0) {
        return;
    }
    // A job too small to fill the GPU gives each warp one row. The sums are the same.
    if (RADIUS == 0 && launch.tile_rows * TDI_WARP == (int)blockDim.x) {
        filter_tile<1>(launch, tile);
    } else {
        filter_tile<TDI_BILATERAL_WARP_ROWS>(launch, tile);
    }
}
