// The part of map.cu for operands with any strides.
#pragma once

constexpr int max_axes = 8, max_operands = 4;

// The fastest axis is first. Operand 0 is the output, and strides are in bytes.
struct Extent {
    long long count, axes;
    long long shape[max_axes];
    long long strides[max_axes][max_operands];
};

struct Place {
    long long column; // along the fastest axis
    long long offsets[max_operands];
};

template <class Index>
__device__ Place locate(const Extent &extent, Index index)
{
    Place place = {};
#pragma unroll
    for (int axis = 0; axis < max_axes; axis++) {
        const bool is_last = axis + 1 == extent.axes;
        const Index rest = is_last ? 0 : index / (Index)extent.shape[axis];
        const long long coordinate = index - rest * (Index)extent.shape[axis];
        place.column = axis == 0 ? coordinate : place.column;
#pragma unroll
        for (int k = 0; k < max_operands; k++) {
            place.offsets[k] += coordinate * extent.strides[axis][k];
        }
        if (is_last) {
            break;
        }
        index = rest;
    }
    return place;
}

// Division is several times quicker in 32 bits.
inline __device__ Place locate_any(const Extent &extent, long long index)
{
    return extent.count <= 0xffffffffLL ? locate(extent, (unsigned)index) : locate(extent, index);
}

template <int... k>
struct Numbered {
    // A lone thread walks along rows, and so divides once for each.
    template <class... Inputs>
    static __device__ void map_rows(char *out, const Extent &extent, long long i, long long end,
                                    Inputs... inputs)
    {
        const long long steps[] = {extent.strides[0][0], extent.strides[0][k]...};
        const bool is_dense = ((steps[0] == sizeof(Out)) && ... && inputs.is_dense(steps[k]));
        while (i < end) {
            const Place row = locate_any(extent, i);
            const long long length = minimum(extent.shape[0] - row.column, end - i);
            char *first = out + row.offsets[0];
            if (is_dense) {
                map_run((Out *)first, 0, length, inputs.moved(row.offsets[k])...);
            } else {
                for (long long x = 0; x < length; x++) {
                    *(Out *)(first + x * steps[0]) =
                        compute(inputs.moved(row.offsets[k] + x * steps[k])[0]...);
                }
            }
            i += length;
        }
    }

    template <class... Inputs>
    static __device__ void map_elements(char *out, const Extent &extent, long long begin,
                                        long long end, Inputs... inputs)
    {
        for (long long i = begin + threadIdx.x; i < end; i += TD_THREADS) {
            const Place place = locate_any(extent, i);
            *(Out *)(out + place.offsets[0]) = compute(inputs.moved(place.offsets[k])[0]...);
        }
    }
};

template <class... Inputs>
__device__ void map(Out *out, const Extent &extent, Inputs... inputs)
{
    const long long begin = (long long)blockIdx.x * TD_TILE;
    const long long end = minimum(extent.count, begin + TD_TILE);
    if constexpr (TD_THREADS > 1) {
        Numbered<TD_NUMBERS>::map_elements((char *)out, extent, begin, end, inputs...);
    } else {
        Numbered<TD_NUMBERS>::map_rows((char *)out, extent, begin, end, inputs...);
    }
}
