/* The start of a file of exported kernels, which users compile with flags of their own. */
#if defined __FAST_MATH__ || (defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__)
#error "Compile exported kernels without -ffast-math, -ffinite-math-only and -Ofast."
#endif

#ifdef __clang__
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Weverything"
#else
#pragma GCC optimize("O3", "fp-contract=off", "no-trapping-math")
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wcast-qual"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wfloat-equal"
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

/* Arrays of two types may share memory, and clang has no pragma for -fno-strict-aliasing. */
#define TDK_AT(Type, address)                                                                      \
    ((struct __attribute__((may_alias)) { Type value; } *)(address))->value

/* A root that may set errno is not vectorised, and no pragma gives -fno-math-errno. */
float sqrtf(float) __attribute__((const));
double sqrt(double) __attribute__((const));
#define __builtin_sqrtf sqrtf
#define __builtin_sqrt sqrt

#define TDK_LINKAGE static
#define TDK_FUNCTION_CALLS 0
#undef bool

#include "kernel/abi.h"

#include "kernel/prelude/c.cuh"

#include "kernel/prelude/common.cuh"

#include "kernel/prelude/functions.cuh"

#include "base/half.h"
