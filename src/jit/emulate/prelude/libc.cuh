/* The part of the C and C++ libraries that device code may use, mathematics aside. */
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long clock_t;

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN ((char)-1 < 0 ? SCHAR_MIN : 0)
#define CHAR_MAX ((char)-1 < 0 ? SCHAR_MAX : UCHAR_MAX)
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(number) number
#define UINT32_C(number) number##U
#define INT64_C(number) number##L
#define UINT64_C(number) number##UL

extern "C" {
int __tdi_format(char *, size_t, const char *, __builtin_va_list) __asm__("vsnprintf");
int __tdi_print(const char *, __builtin_va_list) __asm__("vprintf");

/* A dry run meets any bad pointer first, since a fault while printing would leave stdout locked. */
__attribute__((visibility("hidden"))) int printf(const char *format, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    __tdi_format(nullptr, 0, format, arguments);
    __builtin_va_end(arguments);
    __builtin_va_start(arguments, format);
    const int length = __tdi_print(format, arguments);
    __builtin_va_end(arguments);
    return length;
}

void *malloc(size_t) noexcept;
void free(void *) noexcept;
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
int __tdi_read_clock(int, long *) __asm__("clock_gettime");
}

/* Nanoseconds stand in for cycles. */
inline long long clock64()
{
    const int monotonic = 1;
    long now[2];
    __tdi_read_clock(monotonic, now);
    return now[0] * 1000000000LL + now[1];
}

inline clock_t clock()
{
    return clock64();
}

inline void *operator new(size_t, void *place) noexcept
{
    return place;
}

/* Modules do not link the C++ library. */
inline void *operator new(size_t size)
{
    return malloc(size);
}

inline void *operator new[](size_t size)
{
    return malloc(size);
}

inline void operator delete(void *memory) noexcept
{
    free(memory);
}

inline void operator delete[](void *memory) noexcept
{
    free(memory);
}

/* CUDA allows only empty destructors for its variables, so none needs to be registered. */
extern "C" {
__attribute__((visibility("hidden"))) void *__dso_handle;

int __cxa_atexit(void (*)(void *), void *, void *) noexcept
{
    return 0;
}

int __cxa_thread_atexit(void (*)(void *), void *, void *) noexcept
{
    return 0;
}

void __cxa_pure_virtual()
{
    __builtin_trap();
}
}

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::ptrdiff_t, ::size_t;
using ::memcpy, ::memset;
using ::printf;
using ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;
} // namespace std

namespace __tdi {

/* `exactly<T>` keeps a parameter out of template deduction. */
template <class T>
struct identity {
    using type = T;
};
template <class T>
using exactly = typename identity<T>::type;

template <class To, class From>
inline To bit_cast(From from)
{
    return __builtin_bit_cast(To, from);
}

} // namespace __tdi
