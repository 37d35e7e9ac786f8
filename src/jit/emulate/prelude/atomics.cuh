/* Atomics, fences, and loads and stores with cache hints. */
#pragma once

#include "jit/emulate/prelude/libc.cuh"

namespace __tdi {

/* Replaces a value with change(value), and gives the old one. */
template <class T, class Change>
inline T update(T *address, Change change)
{
    T old;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    T next = change(old);
    while (!__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_RELAXED)) {
        next = change(old);
    }
    return old;
}

template <class T>
inline T fetch_add(T *address, T value)
{
    if constexpr (__is_same(T, float) || __is_same(T, double)) {
        return update(address, [=](T old) { return old + value; });
    } else {
        return __atomic_fetch_add(address, value, __ATOMIC_ACQ_REL);
    }
}

template <class T>
inline T compare_and_swap(T *address, T expected, T value)
{
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
    return expected;
}

/* Clang's UBSan checks the alignment of a reference, but not of a copied struct. */
template <class T>
inline T &at(T *address)
{
    return *address;
}

} // namespace __tdi

#define TDI_ATOMIC(name, result)                                                                   \
    template <class T>                                                                             \
    inline T name(T *address, __tdi::exactly<T> value)                                             \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    template <class T>                                                                             \
    inline T name##_block(T *address, __tdi::exactly<T> value)                                     \
    {                                                                                              \
        return name(address, value);                                                               \
    }                                                                                              \
    template <class T>                                                                             \
    inline T name##_system(T *address, __tdi::exactly<T> value)                                    \
    {                                                                                              \
        return name(address, value);                                                               \
    }
#define TDI_ATOMIC_UPDATE(name, next)                                                              \
    TDI_ATOMIC(name, __tdi::update(address, [=](T old) -> T { return next; }))
TDI_ATOMIC(atomicAdd, __tdi::fetch_add(address, value))
TDI_ATOMIC(atomicSub, __atomic_fetch_sub(address, value, __ATOMIC_ACQ_REL))
TDI_ATOMIC(atomicAnd, __atomic_fetch_and(address, value, __ATOMIC_ACQ_REL))
TDI_ATOMIC(atomicOr, __atomic_fetch_or(address, value, __ATOMIC_ACQ_REL))
TDI_ATOMIC(atomicXor, __atomic_fetch_xor(address, value, __ATOMIC_ACQ_REL))
TDI_ATOMIC_UPDATE(atomicExch, value)
TDI_ATOMIC_UPDATE(atomicMin, value < old ? value : old)
TDI_ATOMIC_UPDATE(atomicMax, value > old ? value : old)
TDI_ATOMIC_UPDATE(atomicInc, old >= value ? 0 : old + 1)
TDI_ATOMIC_UPDATE(atomicDec, old == 0 || old > value ? value : old - 1)
#undef TDI_ATOMIC_UPDATE
#undef TDI_ATOMIC

#define TDI_CAS(name)                                                                              \
    template <class T>                                                                             \
    inline T name(T *address, __tdi::exactly<T> expected, __tdi::exactly<T> value)                 \
    {                                                                                              \
        return __tdi::compare_and_swap(address, expected, value);                                  \
    }
TDI_CAS(atomicCAS)
TDI_CAS(atomicCAS_block)
TDI_CAS(atomicCAS_system)
#undef TDI_CAS

inline void __threadfence()
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

inline void __threadfence_system()
{
    __threadfence();
}

/* A block's threads share one system thread. */
inline void __threadfence_block()
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

inline void __nanosleep(unsigned nanoseconds)
{
    for (const long long end = clock64() + nanoseconds; clock64() < end;) {
    }
}

#define TDI_LOAD(name)                                                                             \
    template <class T>                                                                             \
    inline T name(const T *address)                                                                \
    {                                                                                              \
        return __tdi::at(address);                                                                 \
    }
TDI_LOAD(__ldg)
TDI_LOAD(__ldca)
TDI_LOAD(__ldcg)
TDI_LOAD(__ldcs)
TDI_LOAD(__ldlu)
#undef TDI_LOAD

template <class T>
inline T __ldcv(const T *address)
{
    __threadfence_block();
    return __tdi::at(address);
}

#define TDI_STORE(name)                                                                            \
    template <class T>                                                                             \
    inline void name(T *address, __tdi::exactly<T> value)                                          \
    {                                                                                              \
        __tdi::at(address) = value;                                                                \
    }
TDI_STORE(__stwb)
TDI_STORE(__stcg)
TDI_STORE(__stcs)
TDI_STORE(__stwt)
#undef TDI_STORE
