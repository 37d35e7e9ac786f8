/* The part of the C and C++ libraries that device code may use, mathematics aside. */
#pragma once

#include "jit/emulate/prelude/constants.cuh"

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
