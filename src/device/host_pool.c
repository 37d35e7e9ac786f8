#include "device/host_pool.h"

#include "base/lock.h"
#include "base/sanitize.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#if TDI_SANITIZED
/* Every block comes from malloc, so that ASan sees stale and stray accesses. */
#define LARGE_BYTES INT64_MAX
#else
#define LARGE_BYTES (128 << 10)
#endif

enum {
    ALIGNMENT = 64,
    HUGE_PAGE_BYTES = 2 << 20,
    MAX_CACHED = 64
};

/* Lies just before the memory that is handed out. */
typedef struct block {
    void *start;
    int64_t capacity;
} block;

static block cached[MAX_CACHED]; /* oldest first */
static int cached_count;
static int64_t cached_bytes;
static int64_t live_bytes; /* of large blocks */
static int64_t peak_bytes;

static block take_cached(int index)
{
    const block taken = cached[index];
    cached_count--;
    memmove(&cached[index], &cached[index + 1], (size_t)(cached_count - index) * sizeof taken);
    cached_bytes -= taken.capacity;
    return taken;
}

static void evict_oldest(void)
{
    const block evicted = take_cached(0);
    munmap(evicted.start, (size_t)evicted.capacity + ALIGNMENT);
}

static void evict_down_to(int64_t limit)
{
    while (cached_count > 0 && cached_bytes > limit) {
        evict_oldest();
    }
}

/* The smallest block that fits and would be at least half used, or -1. */
static int best_fit(int64_t bytes)
{
    int best = -1;
    for (int i = 0; i < cached_count; i++) {
        const int64_t capacity = cached[i].capacity;
        if (capacity >= bytes && capacity / 2 <= bytes &&
            (best < 0 || capacity <= cached[best].capacity)) {
            best = i;
        }
    }
    return best;
}

/* A system that always overcommits would grant more, and kill the process when it is touched. */
static bool could_be_backed(int64_t bytes)
{
    struct sysinfo system;
    return sysinfo(&system) != 0 ||
           (uint64_t)bytes / system.mem_unit <= system.totalram + system.totalswap;
}

static block map_block(int64_t bytes)
{
    if (!could_be_backed(bytes)) {
        return (block){0};
    }

    const size_t length = (size_t)bytes + ALIGNMENT;
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return (block){0};
    }
    if (bytes >= HUGE_PAGE_BYTES) {
        madvise(start, length, MADV_HUGEPAGE);
    }
    return (block){start, bytes};
}

static block take_large(int64_t bytes)
{
    const int index = best_fit(bytes);
    block found = index >= 0 ? take_cached(index) : map_block(bytes);
    if (found.start == NULL) {
        evict_down_to(0);
        found = map_block(bytes);
    }
    live_bytes += found.capacity;
    peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
    /* Whatever the sizes, the pool stays within half as much again as was ever in use at once. */
    evict_down_to(peak_bytes + peak_bytes / 2 - live_bytes);
    return found;
}

void *tdi_host_alloc(int64_t bytes)
{
    block found = {.capacity = bytes};
    if (bytes < LARGE_BYTES) {
        found.start = malloc((size_t)bytes + ALIGNMENT);
    } else {
        tdi_lock(TDI_LOCK_HOST_POOL);
        found = take_large(bytes);
        tdi_unlock(TDI_LOCK_HOST_POOL);
    }
    if (found.start == NULL) {
        return NULL;
    }
    /* malloc aligns to 16 bytes, which leaves room for the header. */
    char *data = (char *)found.start + (ALIGNMENT - (uintptr_t)found.start % ALIGNMENT);
    memcpy(data - sizeof found, &found, sizeof found);
    return data;
}

void tdi_host_free(void *data, int64_t limit)
{
    block freed;
    memcpy(&freed, (char *)data - sizeof freed, sizeof freed);
    if (freed.capacity < LARGE_BYTES) {
        free(freed.start);
        return;
    }
    tdi_lock(TDI_LOCK_HOST_POOL);
    if (cached_count == MAX_CACHED) {
        evict_oldest();
    }
    cached[cached_count++] = freed;
    cached_bytes += freed.capacity;
    live_bytes -= freed.capacity;
    evict_down_to(limit);
    tdi_unlock(TDI_LOCK_HOST_POOL);
}

void tdi_host_trim(int64_t limit)
{
    tdi_lock(TDI_LOCK_HOST_POOL);
    evict_down_to(limit);
    peak_bytes = live_bytes + cached_bytes;
    tdi_unlock(TDI_LOCK_HOST_POOL);
}

int64_t tdi_host_cached(void)
{
    tdi_lock(TDI_LOCK_HOST_POOL);
    const int64_t bytes = cached_bytes;
    tdi_unlock(TDI_LOCK_HOST_POOL);
    return bytes;
}
