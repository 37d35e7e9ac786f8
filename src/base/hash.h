/* 128-bit FNV-1a, for cache keys and for noticing damaged files. It does not resist forgery. */
#ifndef TDI_BASE_HASH_H
#define TDI_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

__extension__ typedef unsigned __int128 tdi_hash;

#define TDI_HASH_START ((tdi_hash)0x6c62272e07bb0142U << 64 | 0x62b821756295c58dU)

static inline tdi_hash tdi_hash_bytes(tdi_hash hash, const void *data, size_t size)
{
    const tdi_hash prime = (tdi_hash)1 << 88 | 0x13bU;
    for (size_t i = 0; i < size; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it cannot split an int into bytes. */
        hash = (hash ^ ((const uint8_t *)data)[i]) * prime;
    }
    return hash;
}

/* Includes the terminator, so that "ab", "c" and "a", "bc" differ. */
static inline tdi_hash tdi_hash_string(tdi_hash hash, const char *string)
{
    return tdi_hash_bytes(hash, string, strlen(string) + 1);
}

#endif
