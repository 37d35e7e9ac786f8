// The part of the source that a sample kernel keeps in shared memory.
#pragma once

#include "image/gpu/source.cuh"

constexpr int taps = METHOD;

// A pixel in shared memory. Bytes share a word.
template <class Pixel, bool IS_WORD = is_bytes>
struct cell_of {
    Pixel pixel;

    static INLINE cell_of from(const Pixel &pixel)
    {
        return {pixel};
    }

    INLINE Pixel to_pixel() const
    {
        return pixel;
    }

    static INLINE float interpolate(float fraction, const cell_of (&cells)[taps], int c)
    {
        float values[taps];
#pragma unroll
        for (int i = 0; i < taps; i++) {
            values[i] = widen<float>(cells[i].pixel.v[c]);
        }
        return tdi_interpolate(fraction, values, taps);
    }

    static INLINE auto rounded(float value)
    {
        return narrow<typename Pixel::type>(value);
    }
};

// The lowest byte of this float counts ones, so bytes go in and out with no conversion.
constexpr float byte_bias = 0x1p23F;

template <class Pixel>
struct cell_of<Pixel, true> {
    uint32_t word;

    static INLINE cell_of from(const Pixel &pixel)
    {
        constexpr int last = channels - 1;
        return {pack_bytes<0>(pixel.v[0], pixel.v[tdi_min(1, last)], pixel.v[tdi_min(2, last)],
                              pixel.v[last])};
    }

    INLINE Pixel to_pixel() const
    {
        Pixel pixel;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            pixel.v[c] = word >> 8 * c & 255;
        }
        return pixel;
    }

    INLINE float biased(int c) const
    {
        // blockIdx.y is 0. A known bias would take the instruction's one place for a constant, and
        // the selector would be moved to a register each time.
        const uint32_t bias = __float_as_uint(byte_bias) + blockIdx.y;
        return __uint_as_float(__byte_perm(word, bias, 0x7650 + c));
    }

    static INLINE float interpolate(float fraction, const cell_of (&cells)[taps], int c)
    {
        float values[taps];
#pragma unroll
        for (int i = 0; i < taps; i++) {
            values[i] = cells[i].biased(c) - byte_bias;
        }
        if constexpr (taps == 2) {
            // This is tdi_lerp, as the biases cancel exactly.
            return fmaf(fraction, cells[1].biased(c) - cells[0].biased(c), values[0]);
        }
        return tdi_interpolate(fraction, values, taps);
    }

    // A linear result lies between two bytes, and needs no clamp.
    static INLINE uint32_t rounded(float value)
    {
        return taps == 2 ? __float_as_uint(value + byte_bias) & 255 : narrow<uint8_t>(value);
    }
};

using cell = cell_of<inner_pixel>;

struct bordered_source : source {
    int border;
    cell border_value;

    INLINE bordered_source(const tdi_gpu_launch &launch, const tile &tile)
        : source(launch, tile), border(tile.work.job.heavy.sample.border)
    {
        inner_pixel pixel;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            pixel.v[c] = narrow<inner_pixel::type>(tile.work.job.heavy.sample.border_value[c]);
        }
        border_value = cell::from(pixel);
    }

    INLINE int column(int x) const
    {
        return tdi_border_index(x, view.width, border);
    }

    INLINE int row_index(int y) const
    {
        return tdi_border_index(y, view.height, border);
    }

    // Takes the results of those two. Loading in any case leaves no branch between loads.
    INLINE cell read_cell(int x, int y) const
    {
        const cell loaded = cell::from(read(row(max(y, 0)), max(x, 0)));
        return (x | y) < 0 ? border_value : loaded;
    }
};

struct box {
    static constexpr int capacity = TDI_SAMPLE_BOX_BYTES / sizeof(cell);
    static constexpr int threads = BLOCK_WARPS * TDI_WARP;
    // Bytes arrive in runs of four pixels.
    static constexpr int run = is_bytes && source::has_byte_runs ? 4 : 1;
    int left; // no run starts before the source and ends in it
    int top;
    int width;  // in whole runs
    int height; // 0 if the box would not fit
    int pitch;  // an odd number of runs, which spreads a column over the banks

    INLINE box(int x, int y, int columns, int rows, bool is_wanted)
        : left(x < 0 ? x & -run : x), top(y), width((x - left + columns + run - 1) & -run),
          pitch(width | run)
    {
        height = is_wanted && (int64_t)pitch * rows <= capacity ? rows : 0;
    }

    INLINE bool is_empty() const
    {
        return height == 0;
    }

    // Whether a box that is not empty has all the taps from (x, y) on.
    INLINE bool holds(int x, int y) const
    {
        return (uint32_t)(x - left) <= (uint32_t)(width - taps) &&
               (uint32_t)(y - top) <= (uint32_t)(height - taps);
    }

    INLINE int index(int x, int y) const
    {
        return (y - top) * pitch + (x - left);
    }

    // The threads take pieces of N pixels in turn. Each calls load(k, x, y) for several, with x and
    // y counted from the box's corner, and only then store(k, index), so that its loads overlap.
    template <int N, int AT_ONCE, class Load, class Store>
    INLINE void for_each_piece(Load load, Store store) const
    {
        const int across = width / N;
        const int count = across * height;
        const float reciprocal = __fdividef(1, across);
        for (int first = threadIdx.x; first < count; first += AT_ONCE * threads) {
            int indices[AT_ONCE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                const int piece = min(first + k * threads, count - 1);
                const int y = (int)((piece + 0.5F) * reciprocal);
                const int x = (piece - y * across) * N;
                indices[k] = y * pitch + x;
                load(k, x, y);
            }
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                if (first + k * threads < count) {
                    store(k, indices[k]);
                }
            }
        }
    }

    template <class Cell, class Request>
    static INLINE uint4 cells_of(const source &src, const Request &request)
    {
        uint32_t words[4];
        if constexpr (head_stages::is_empty && SRC_LAYOUT == TDI_PACKED) {
            const auto bytes = request.raw(src);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const int word = i * channels / 4;
                words[i] =
                    __funnelshift_r(bytes.words[word], bytes.words[min(word + 1, channels - 1)],
                                    i * channels % 4 * 8);
            }
        } else {
            inner_pixel pixels[4];
            request.take(src, pixels);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                words[i] = Cell::from(pixels[i]).word;
            }
        }
        return {words[0], words[1], words[2], words[3]};
    }

    template <class Cell>
    INLINE void fill(Cell *cells, const bordered_source &src) const
    {
        constexpr int at_once = 4;
        const bool is_inside = left >= 0 && top >= 0 && left + width <= src.view.width &&
                               top + height <= src.view.height;
        Cell loaded[at_once] = {};
        const auto store = [&](int k, int index) { cells[index] = loaded[k]; };
        if (!is_inside && (run == 1 || src.border != TDI_BORDER_CONSTANT)) {
            for_each_piece<1, at_once>(
                [&](int k, int x, int y) {
                    loaded[k] = src.read_cell(src.column(left + x), src.row_index(top + y));
                },
                store);
        } else if constexpr (run == 1) {
            for_each_piece<1, at_once>(
                [&](int k, int x, int y) {
                    loaded[k] = Cell::from(src.read(src.row(top + y), left + x));
                },
                store);
        } else if (!is_inside) {
            run_request<4> requests[at_once];
            int counts[at_once]; // of the pixels in the source
            for_each_piece<4, at_once>(
                [&](int k, int x, int y) {
                    const int column = tdi_clamp(left + x, 0, src.view.width - 1);
                    const int row = tdi_clamp(top + y, 0, src.view.height - 1);
                    const int count = min(src.view.width - column, 4);
                    requests[k].load(src, src.row(row), column, count);
                    counts[k] = column == left + x && row == top + y ? count : 0;
                },
                [&](int k, int index) {
                    const uint4 read = cells_of<Cell>(src, requests[k]);
                    const uint32_t beyond = Cell(src.border_value).word;
                    *(uint4 *)(cells + index) = {
                        counts[k] > 0 ? read.x : beyond, counts[k] > 1 ? read.y : beyond,
                        counts[k] > 2 ? read.z : beyond, counts[k] > 3 ? read.w : beyond};
                });
        } else {
            run_request<4> requests[at_once];
            for_each_piece<4, at_once>(
                [&](int k, int x, int y) { requests[k].load(src, src.row(top + y), left + x, 4); },
                [&](int k, int index) {
                    *(uint4 *)(cells + index) = cells_of<Cell>(src, requests[k]);
                });
        }
    }
};
