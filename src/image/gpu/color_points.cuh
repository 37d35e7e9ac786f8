// The point stages of pixel/color.h and pixel/adjust.h, in the form that points.cuh describes.
#pragma once

#include "image/gpu/pixel.cuh"

// A stage that has arguments for each image.
template <class Stage>
struct per_image : Stage {
    INLINE per_image(const tdi_point_args &all, uint32_t image) : Stage(all.each[image], image) {}
};

template <class From, class To, uint32_t VARIANT>
struct color_stage {
    INLINE color_stage(const tdi_point_args &, uint32_t) {}

    INLINE To operator()(const From &from, int, int) const
    {
        using T = typename To::type;
        const auto in = [&](int c) { return from.v[tdi_color_channel(VARIANT, false, c)]; };
        To to;
        if constexpr (element<T>::is_integer) {
            const tdi_color_ints color = tdi_convert_color_ints(
                VARIANT, {{(int32_t)in(0), (int32_t)in(1), (int32_t)in(2)}}, element<T>::highest);
#pragma unroll
            for (int c = 0; c < 3; c++) {
                to.v[tdi_color_channel(VARIANT, true, c)] = color.v[c];
            }
        } else {
            const tdi_color_floats color = tdi_convert_color_floats(
                VARIANT, {{widen<float>(in(0)), widen<float>(in(1)), widen<float>(in(2))}});
#pragma unroll
            for (int c = 0; c < 3; c++) {
                to.v[tdi_color_channel(VARIANT, true, c)] = narrow<T>(color.v[c]);
            }
        }
        return to;
    }
};

template <class From, class To, uint32_t VARIANT>
struct gamma_stage {
    tdi_gamma_args args;

    INLINE gamma_stage(const tdi_point_args &all, uint32_t) : args(all.gamma) {}

    INLINE To operator()(const From &from, int, int) const
    {
        float values[To::channels];
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            const float value = widen<float>(from.v[c]);
            values[c] = element<typename To::type>::is_integer
                            ? tdi_gamma_byte(value, args.exponents[c])
                            : tdi_gamma_value(value, args.exponents[c]);
        }
        return narrow_pixel<To>(values);
    }
};

template <class From, class To, uint32_t VARIANT>
struct twist_stage {
    tdi_twist_args args;

    INLINE twist_stage(const tdi_point_args &all, uint32_t)
    {
#pragma unroll
        for (int i = 0; i < 12; i++) {
            if constexpr (VARIANT == TDI_TWIST_WIDE) {
                args.wide[i / 4][i % 4] = all.twist.wide[i / 4][i % 4];
            } else {
                args.narrow[i / 4][i % 4] = all.twist.narrow[i / 4][i % 4];
            }
        }
    }

    INLINE To operator()(const From &from, int, int) const
    {
        using T = typename To::type;
        To to = from;
#pragma unroll
        for (int c = 0; c < 3; c++) {
            if constexpr (VARIANT == TDI_TWIST_WIDE) {
                to.v[c] =
                    narrow<T>(tdi_twist_double(args.wide[c], from.v[0], from.v[1], from.v[2]));
            } else {
                to.v[c] =
                    narrow<T>(tdi_twist_float(args.narrow[c], widen<float>(from.v[0]),
                                              widen<float>(from.v[1]), widen<float>(from.v[2])));
            }
        }
        return to;
    }
};

// Masks pick the channels. Given comparisons, the compiler branches for every value.
template <class From, class To, uint32_t VARIANT>
struct reorder_stage {
    uint32_t masks[To::channels][From::channels];

    INLINE reorder_stage(const tdi_point_args &all, uint32_t)
    {
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
#pragma unroll
            for (int source = 0; source < From::channels; source++) {
                masks[c][source] = opaque(-(tdi_shuffle_source(all.reorder.sources, c) == source));
            }
        }
    }

    INLINE To operator()(const From &from, int, int) const
    {
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            uint32_t picked[2] = {};
#pragma unroll
            for (int source = 0; source < From::channels; source++) {
                uint32_t words[2] = {};
                memcpy(words, &from.v[source], sizeof from.v[source]);
                picked[0] |= words[0] & masks[c][source];
                picked[1] |= words[1] & masks[c][source];
            }
            memcpy(&to.v[c], picked, sizeof to.v[c]);
        }
        return to;
    }
};

template <class T>
struct compared_as {
    using type = float;
};
template <>
struct compared_as<double> {
    using type = double;
};

template <class From, class To, uint32_t VARIANT,
          bool IS_INTEGER = element<typename To::type>::is_integer>
struct threshold_stage {
    using T = typename To::type;
    using Number = typename compared_as<T>::type;
    Number level;
    Number maximum;

    INLINE threshold_stage(const tdi_point_args &all, uint32_t image)
        : level(tdi_image_number_at(&all.threshold.level, image)),
          maximum(tdi_image_number_at(&all.threshold.maximum, image))
    {
    }

    INLINE To operator()(const From &from, int, int) const
    {
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            const Number value = widen<Number>(from.v[c]);
            to.v[c] = narrow<T>(
                TDI_THRESHOLD(VARIANT, value, value > level, value <= level, level, maximum));
        }
        return to;
    }
};

template <class From, class To, uint32_t VARIANT>
struct threshold_stage<From, To, VARIANT, true> {
    using limits = element<typename To::type>;
    tdi_integer_threshold args;

    INLINE threshold_stage(const tdi_point_args &all, uint32_t image)
        : args(tdi_integer_threshold_of(tdi_image_number_at(&all.threshold.level, image),
                                        tdi_image_number_at(&all.threshold.maximum, image),
                                        limits::lowest, limits::highest))
    {
    }

    INLINE To operator()(const From &from, int, int) const
    {
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            const int32_t value = from.v[c];
            const bool is_above = value > args.level - args.is_below_all;
            to.v[c] = TDI_THRESHOLD(VARIANT, value, is_above, !is_above, args.level, args.maximum);
        }
        return to;
    }
};

template <class From, class To, uint32_t VARIANT>
struct composite_stage {
    tdi_composite_args args;

    INLINE composite_stage(const tdi_point_args &all, uint32_t image) : args(all.composite)
    {
        args.background.data = opaque(tdi_view_at(&args.background, image, 0, 0));
        args.mask.data = opaque(tdi_view_at(&args.mask, image, 0, 0));
    }

    INLINE To operator()(const From &from, int x, int y) const
    {
        const uint8_t *behind = (const uint8_t *)tdi_view_at(&args.background, 0, x, y);
        const uint8_t mask = __ldg((const uint8_t *)tdi_view_at(&args.mask, 0, x, y));
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            to.v[c] = tdi_composite_byte(from.v[c],
                                         __ldg(behind + c * args.background.channel_stride), mask);
        }
        return to;
    }
};
