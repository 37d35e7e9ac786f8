/* CUDA's vector types. Those of two and four members are aligned to their size, up to 16 bytes. */
#pragma once

#define TDI_VECTORS(name, T)                                                                       \
    struct name##1                                                                                 \
    {                                                                                              \
        T x;                                                                                       \
    };                                                                                             \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3                                                                                 \
    {                                                                                              \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4                                     \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    constexpr name##1 make_##name##1(T x)                                                          \
    {                                                                                              \
        return {x};                                                                                \
    }                                                                                              \
    constexpr name##2 make_##name##2(T x, T y)                                                     \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    constexpr name##3 make_##name##3(T x, T y, T z)                                                \
    {                                                                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    constexpr name##4 make_##name##4(T x, T y, T z, T w)                                           \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }

TDI_VECTORS(char, signed char)
TDI_VECTORS(uchar, unsigned char)
TDI_VECTORS(short, short)
TDI_VECTORS(ushort, unsigned short)
TDI_VECTORS(int, int)
TDI_VECTORS(uint, unsigned)
TDI_VECTORS(long, long)
TDI_VECTORS(ulong, unsigned long)
TDI_VECTORS(longlong, long long)
TDI_VECTORS(ulonglong, unsigned long long)
TDI_VECTORS(float, float)
TDI_VECTORS(double, double)
#undef TDI_VECTORS

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const
    {
        return {x, y, z};
    }
};
