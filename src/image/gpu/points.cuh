// The point stages of pixel/point.h. A thread makes each once, and applies it to all its pixels.
#pragma once

#include "image/gpu/color_points.cuh"
#include "image/gpu/function.cuh"
#include "image/gpu/pixel.cuh"

template <class From, class To, uint32_t VARIANT>
struct shuffle_stage {
    INLINE shuffle_stage(const tdi_point_args &, uint32_t) {}

    INLINE To operator()(const From &from, int, int) const
    {
        using T = typename To::type;
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            const int source = tdi_shuffle_source(VARIANT, c);
            if (source < From::channels) {
                to.v[c] = from.v[source];
            } else if constexpr (element<T>::is_integer) {
                to.v[c] = element<T>::highest;
            } else {
                to.v[c] = narrow<T>(1.0F);
            }
        }
        return to;
    }
};

template <class From, class To, uint32_t BLUE>
struct grey_stage {
    INLINE grey_stage(const tdi_point_args &, uint32_t) {}

    INLINE To operator()(const From &from, int, int) const
    {
        using T = typename To::type;
        if constexpr (element<T>::is_integer) {
            return {{tdi_grey_integer(from.v[BLUE], from.v[1], from.v[2 - BLUE])}};
        } else {
            return {{narrow<T>(tdi_grey_float(widen<float>(from.v[BLUE]), widen<float>(from.v[1]),
                                              widen<float>(from.v[2 - BLUE])))}};
        }
    }
};

template <class From, class To, uint32_t VARIANT>
struct convert_stage {
    const tdi_convert_args &args;
    float scale;
    float offset;

    INLINE convert_stage(const tdi_point_args &all, uint32_t)
        : args(all.convert), scale((float)args.scale), offset((float)args.offset)
    {
    }

    INLINE To operator()(const From &from, int, int) const
    {
        using T = typename To::type;
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            if constexpr (VARIANT == TDI_CONVERT_WIDE) {
                to.v[c] = narrow<T>(fma(widen<double>(from.v[c]), args.scale, args.offset));
            } else {
                to.v[c] = narrow<T>(fmaf(widen<float>(from.v[c]), scale, offset));
            }
        }
        return to;
    }
};

template <class From, class To, uint32_t VARIANT>
struct normalize_stage {
    static constexpr bool is_positional = VARIANT == TDI_NORMALIZE_POSITIONAL;
    const tdi_normalize_args &args;
    uint32_t image;
    float bases[To::channels];
    float factors[To::channels];

    // A lane for each channel takes the square root and the division, and shares the result.
    INLINE normalize_stage(const tdi_point_args &all, uint32_t index)
        : args(all.normalize), image(index)
    {
        const int mine = tdi_min(lane_index(), To::channels - 1);
        const float base = base_at(0, 0, mine);
        const float factor = factor_at(0, 0, mine);
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            // The teams of a warp may have different images.
            bases[c] = HAS_TEAMS ? base_at(0, 0, c) : __shfl_sync(all_lanes, base, c);
            factors[c] = HAS_TEAMS ? factor_at(0, 0, c) : __shfl_sync(all_lanes, factor, c);
        }
    }

    INLINE float base_at(int x, int y, int c) const
    {
        return tdi_operand_at(&args.base, image, x, y, c);
    }

    INLINE float factor_at(int x, int y, int c) const
    {
        return tdi_normalize_factor(&args, tdi_operand_at(&args.scale, image, x, y, c));
    }

    INLINE To operator()(const From &from, int x, int y) const
    {
        float values[To::channels];
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            values[c] = tdi_normalize_value(&args, widen<float>(from.v[c]),
                                            is_positional ? base_at(x, y, c) : bases[c],
                                            is_positional ? factor_at(x, y, c) : factors[c]);
        }
        return narrow_pixel<To>(values);
    }
};

// Stages in turn, whose arguments start at launch.points[FIRST]. A whole warp makes it together.
template <int FIRST, class... Stages>
struct stage_chain {
    static constexpr bool is_empty = true;

    INLINE stage_chain(const tdi_gpu_launch &, uint32_t) {}

    template <class Pixel>
    INLINE Pixel operator()(const Pixel &value, int = 0, int = 0) const
    {
        return value;
    }
};

template <int FIRST, class Stage, class... Rest>
struct stage_chain<FIRST, Stage, Rest...> {
    static constexpr bool is_empty = false;
    Stage stage;
    stage_chain<FIRST + 1, Rest...> rest;

    INLINE stage_chain(const tdi_gpu_launch &launch, uint32_t image)
        : stage(launch.points[FIRST], image), rest(launch, image)
    {
    }

    template <class Pixel>
    INLINE auto operator()(const Pixel &value, int x = 0, int y = 0) const
    {
        return rest(stage(value, x, y), x, y);
    }
};
