// The kinds of input of a map. Each gives a value for an index, a pack of them, or a byte offset.
#pragma once

#include "numbers.cuh"

namespace td {

// As many elements as one thread moves with one instruction.
template <class T>
struct alignas(TD_PACK * sizeof(T)) Pack {
    T items[TD_PACK];
};

template <class T>
__device__ bool starts_pack(const T *address)
{
    return (size_t)address % sizeof(Pack<T>) == 0;
}

template <class Stored, class Used>
struct Elements {
    const Stored *data;

    struct Loaded {
        Pack<Stored> pack;
        __device__ Used operator[](int k) const
        {
            return convert<Used>(pack.items[k]);
        }
    };

    __device__ Used operator[](long long i) const
    {
        return convert<Used>(data[i]);
    }
    __device__ bool is_packed() const
    {
        return starts_pack(data);
    }
    __device__ Loaded load_pack(long long first) const
    {
        return {*(const Pack<Stored> *)(data + first)};
    }
    __device__ Elements moved(long long bytes) const
    {
        return {(const Stored *)((const char *)data + bytes)};
    }
    static __device__ bool is_dense(long long stride)
    {
        return stride == sizeof(Stored);
    }
};

// The same value at every index.
template <class T>
struct Constant {
    T value;

    __device__ T operator[](long long) const
    {
        return value;
    }
    __device__ bool is_packed() const
    {
        return true;
    }
    __device__ Constant load_pack(long long) const
    {
        return *this;
    }
    __device__ Constant moved(long long) const
    {
        return *this;
    }
    static __device__ bool is_dense(long long)
    {
        return true;
    }
};

// The index itself. Only a dense map has one.
struct Position {
    long long first;

    __device__ long long operator[](long long i) const
    {
        return first + i;
    }
    __device__ bool is_packed() const
    {
        return true;
    }
    __device__ Position load_pack(long long i) const
    {
        return {first + i};
    }
};

} // namespace td
