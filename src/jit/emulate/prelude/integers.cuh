/* Integer intrinsics. */
#pragma once

#include "jit/emulate/prelude/libc.cuh"
#include "jit/emulate/prelude/vectors.cuh"

inline int __popc(unsigned x)
{
    return __builtin_popcount(x);
}
inline int __popcll(unsigned long long x)
{
    return __builtin_popcountll(x);
}
inline int __clz(int x)
{
    return x == 0 ? 32 : __builtin_clz(x);
}
inline int __clzll(long long x)
{
    return x == 0 ? 64 : __builtin_clzll(x);
}
inline int __ffs(int x)
{
    return __builtin_ffs(x);
}
inline int __ffsll(long long x)
{
    return __builtin_ffsll(x);
}

inline unsigned __brev(unsigned x)
{
    x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
    x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
    return __builtin_bswap32((x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU));
}

inline unsigned long long __brevll(unsigned long long x)
{
    return (uint64_t)__brev(x) << 32 | __brev(x >> 32);
}

inline int __mulhi(int a, int b)
{
    return (int64_t)a * b >> 32;
}
inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (uint64_t)a * b >> 32;
}
inline long long __mul64hi(long long a, long long b)
{
    return (__int128)a * b >> 64;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return (unsigned __int128)a * b >> 64;
}
inline int __mul24(int a, int b)
{
    return (int64_t)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8);
}
inline unsigned __umul24(unsigned a, unsigned b)
{
    return (a & 0xffffffU) * (b & 0xffffffU);
}
inline int __hadd(int a, int b)
{
    return ((int64_t)a + b) >> 1;
}
inline int __rhadd(int a, int b)
{
    return ((int64_t)a + b + 1) >> 1;
}
inline unsigned __uhadd(unsigned a, unsigned b)
{
    return ((uint64_t)a + b) >> 1;
}
inline unsigned __urhadd(unsigned a, unsigned b)
{
    return ((uint64_t)a + b + 1) >> 1;
}
inline unsigned __sad(int a, int b, unsigned sum)
{
    return sum + (a > b ? (unsigned)a - b : (unsigned)b - a);
}
inline unsigned __usad(unsigned a, unsigned b, unsigned sum)
{
    return sum + (a > b ? a - b : b - a);
}

/* Only the low three bits of each selector count. */
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    const uint64_t bytes = (uint64_t)high << 32 | low;
    return (bytes >> 8 * (selectors & 7) & 255) | (bytes >> 8 * (selectors >> 4 & 7) & 255) << 8 |
           (bytes >> 8 * (selectors >> 8 & 7) & 255) << 16 |
           (bytes >> 8 * (selectors >> 12 & 7) & 255) << 24;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift)
{
    return ((uint64_t)high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift)
{
    return ((uint64_t)high << 32 | low) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return __funnelshift_rc(low, high, shift % 32);
}

namespace __tdi {

/* The dot product of the `Part`s of a word with as many `Byte`s. */
template <class Part, class Byte>
inline unsigned dot(unsigned parts, unsigned bytes, unsigned sum)
{
    for (unsigned i = 0; i < 4 / sizeof(Part); i++) {
        sum += (Part)(parts >> 8 * sizeof(Part) * i) * (Byte)(bytes >> 8 * i);
    }
    return sum;
}

/* Applies `operation` to each `Part` of two words, and packs or adds up the results. */
template <class Part, bool add_up, class Operation>
inline unsigned each_part(unsigned a, unsigned b, Operation operation)
{
    const unsigned bits = 8 * sizeof(Part);
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        const unsigned part = operation((Part)(a >> shift), (Part)(b >> shift));
        result += add_up ? part : (part & ((1U << bits) - 1)) << shift;
    }
    return result;
}

template <class Part>
inline int saturate(int value)
{
    const int low = (Part)-1 < 0 ? -(1 << (8 * sizeof(Part) - 1)) : 0;
    const int high = low + (1 << 8 * sizeof(Part)) - 1;
    return value < low ? low : value > high ? high : value;
}

} // namespace __tdi

#define TDI_DOTS(Word, Half, Byte, Halves, Bytes)                                                  \
    inline Word __dp4a(Word a, Word b, Word sum)                                                   \
    {                                                                                              \
        return __tdi::dot<Byte, Byte>(a, b, sum);                                                  \
    }                                                                                              \
    inline Word __dp2a_lo(Word a, Word b, Word sum)                                                \
    {                                                                                              \
        return __tdi::dot<Half, Byte>(a, b, sum);                                                  \
    }                                                                                              \
    inline Word __dp2a_hi(Word a, Word b, Word sum)                                                \
    {                                                                                              \
        return __tdi::dot<Half, Byte>(a, b >> 16, sum);                                            \
    }                                                                                              \
    inline Word __dp4a(Bytes a, Bytes b, Word sum)                                                 \
    {                                                                                              \
        return __dp4a(__tdi::bit_cast<Word>(a), __tdi::bit_cast<Word>(b), sum);                    \
    }                                                                                              \
    inline Word __dp2a_lo(Halves a, Bytes b, Word sum)                                             \
    {                                                                                              \
        return __dp2a_lo(__tdi::bit_cast<Word>(a), __tdi::bit_cast<Word>(b), sum);                 \
    }                                                                                              \
    inline Word __dp2a_hi(Halves a, Bytes b, Word sum)                                             \
    {                                                                                              \
        return __dp2a_hi(__tdi::bit_cast<Word>(a), __tdi::bit_cast<Word>(b), sum);                 \
    }
TDI_DOTS(int, int16_t, int8_t, short2, char4)
TDI_DOTS(unsigned, uint16_t, uint8_t, ushort2, uchar4)
#undef TDI_DOTS

#define TDI_PARTS(name, Type, add_up, result)                                                      \
    inline unsigned name(unsigned x, unsigned y)                                                   \
    {                                                                                              \
        using Part = Type;                                                                         \
        return __tdi::each_part<Part, add_up>(x, y, [](int a, int b) { return result; });          \
    }
#define TDI_SIGNED(name, add_up, result)                                                           \
    TDI_PARTS(name##2, int16_t, add_up, result) TDI_PARTS(name##4, int8_t, add_up, result)
#define TDI_UNSIGNED(name, add_up, result)                                                         \
    TDI_PARTS(name##2, uint16_t, add_up, result) TDI_PARTS(name##4, uint8_t, add_up, result)
#define TDI_BOTH(name, add_up, result)                                                             \
    TDI_SIGNED(name##s, add_up, result) TDI_UNSIGNED(name##u, add_up, result)
#define TDI_ORDER(name, test)                                                                      \
    TDI_BOTH(__vset##name, false, (int)(test)) TDI_BOTH(__vcmp##name, false, -(test))
TDI_UNSIGNED(__vadd, false, a + b)
TDI_UNSIGNED(__vsub, false, a - b)
TDI_SIGNED(__vaddss, false, __tdi::saturate<Part>(a + b))
TDI_SIGNED(__vsubss, false, __tdi::saturate<Part>(a - b))
TDI_UNSIGNED(__vaddus, false, __tdi::saturate<Part>(a + b))
TDI_UNSIGNED(__vsubus, false, __tdi::saturate<Part>(a - b))
TDI_UNSIGNED(__vhaddu, false, (a + b) >> 1)
TDI_BOTH(__vavg, false, (a + b + (a + b >= 0)) >> 1)
TDI_BOTH(__vmin, false, a < b ? a : b)
TDI_BOTH(__vmax, false, a > b ? a : b)
TDI_BOTH(__vabsdiff, false, a > b ? a - b : b - a)
TDI_BOTH(__vsad, true, a > b ? a - b : b - a)
TDI_UNSIGNED(__vseteq, false, (int)(a == b))
TDI_UNSIGNED(__vsetne, false, (int)(a != b))
TDI_UNSIGNED(__vcmpeq, false, -(a == b))
TDI_UNSIGNED(__vcmpne, false, -(a != b))
TDI_ORDER(lt, a < b)
TDI_ORDER(le, a <= b)
TDI_ORDER(gt, a > b)
TDI_ORDER(ge, a >= b)
inline unsigned __vneg2(unsigned x)
{
    return __vsub2(0, x);
}
inline unsigned __vneg4(unsigned x)
{
    return __vsub4(0, x);
}
inline unsigned __vnegss2(unsigned x)
{
    return __vsubss2(0, x);
}
inline unsigned __vnegss4(unsigned x)
{
    return __vsubss4(0, x);
}
inline unsigned __vabs2(unsigned x)
{
    return __vabsdiffs2(x, 0);
}
inline unsigned __vabs4(unsigned x)
{
    return __vabsdiffs4(x, 0);
}
inline unsigned __vabsss2(unsigned x)
{
    return __vmaxs2(x, __vnegss2(x));
}
inline unsigned __vabsss4(unsigned x)
{
    return __vmaxs4(x, __vnegss4(x));
}
#undef TDI_ORDER
#undef TDI_BOTH
#undef TDI_UNSIGNED
#undef TDI_SIGNED
#undef TDI_PARTS
