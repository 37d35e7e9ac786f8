/* The stand-in driver's memory. Each block remembers the work that last used it. */
#include "internal.h"

enum {
    ALIGNMENT = 256,
    PINNED = MAX_GPUS
};

typedef struct block {
    struct block *next;
    char *data;
    size_t bytes;
    int gpu; /* or PINNED */
    work written;
    int64_t read[MAX_STREAMS]; /* the number of each stream's latest work that read it */
} block;

static block *blocks;
static size_t bytes_in_use[MAX_GPUS + 1];

static block **find_link(const void *address)
{
    block **link = &blocks;
    while (*link != NULL && (uintptr_t)address - (uintptr_t)(*link)->data >= (*link)->bytes) {
        link = &(*link)->next;
    }
    return link;
}

/* Whether the bytes lie within one block, or are pageable host memory. */
static bool use(const void *address, size_t bytes, work now, bool writes)
{
    block *found = *find_link(address);
    if (found == NULL) {
        return true;
    }
    stand_in.races += !is_ordered(found->written, now);
    for (int stream = 0; writes && stream < MAX_STREAMS; stream++) {
        stand_in.races += !is_ordered((work){stream, found->read[stream]}, now);
    }
    if (writes) {
        found->written = now;
    } else {
        found->read[now.stream] = now.number;
    }
    return (size_t)((const char *)address - found->data) + bytes <= found->bytes;
}

static int allocate(void **out, size_t bytes, int gpu, work now)
{
    if (bytes == 0) {
        return INVALID_VALUE;
    }
    if (stand_in.refuses_memory != NULL && stand_in.refuses_memory()) {
        return TDI_CU_OUT_OF_MEMORY;
    }
    block *fresh = malloc(sizeof *fresh);
    if (fresh == NULL || bytes_in_use[gpu] + bytes > (size_t)memory_per_gpu() ||
        posix_memalign(out, ALIGNMENT, bytes) != 0) {
        free(fresh);
        return TDI_CU_OUT_OF_MEMORY;
    }
    *fresh = (block){.next = blocks, .data = *out, .bytes = bytes, .gpu = gpu, .written = now};
    blocks = fresh;
    bytes_in_use[gpu] += bytes;
    stand_in.allocations++;
    return 0;
}

static int release(void *address, work now)
{
    block **link = find_link(address);
    block *found = *link;
    if (found == NULL || found->data != address) {
        return INVALID_VALUE;
    }
    use(address, found->bytes, now, true);
    *link = found->next;
    bytes_in_use[found->gpu] -= found->bytes;
    stand_in.allocations--;
    free(found->data);
    free(found);
    return 0;
}

int cuMemAlloc(void **out, size_t bytes)
{
    REQUIRE_CONTEXT();
    return allocate(out, bytes, current_gpu(), (work){0});
}

int cuMemGetInfo(size_t *spare, size_t *total)
{
    REQUIRE_CONTEXT();
    *total = (size_t)memory_per_gpu();
    *spare = *total - bytes_in_use[current_gpu()];
    return 0;
}

int cuMemHostAlloc(void **out, size_t bytes, unsigned flags)
{
    REQUIRE_CONTEXT();
    return flags == TDI_CU_HOST_PORTABLE ? allocate(out, bytes, PINNED, (work){0}) : INVALID_VALUE;
}

int cuMemAllocFromPoolAsync(void **out, size_t bytes, void *pool, void *stream)
{
    REQUIRE_CONTEXT();
    return allocate(out, bytes, (int)((size_t *)pool - bytes_in_use), queue_work(stream));
}

int cuMemFree(void *address)
{
    REQUIRE_CONTEXT();
    return release(address, queue_work(NULL));
}

int cuMemFreeHost(void *address)
{
    return cuMemFree(address);
}

int cuMemFreeAsync(void *address, void *stream)
{
    REQUIRE_CONTEXT();
    return release(address, queue_work(stream));
}

/* A pool is its GPU's count of bytes, and caches nothing. */
int cuMemPoolCreate(void **pool, const tdi_cu_pool_props *properties)
{
    REQUIRE_CONTEXT();
    *pool = &bytes_in_use[properties->location_id];
    return stand_in_setting("STAND_IN_POOLS", 1) != 0 ? 0 : INVALID_VALUE;
}

int cuMemPoolSetAttribute(void *pool, int attribute, void *value)
{
    return pool && value && attribute == TDI_CU_POOL_RELEASE_THRESHOLD ? 0 : INVALID_VALUE;
}

int cuMemPoolGetAttribute(void *pool, int attribute, void *value)
{
    TAKE_TURN();
    *(uint64_t *)value = *(size_t *)pool;
    return attribute == TDI_CU_POOL_RESERVED ? 0 : INVALID_VALUE;
}

int cuMemPoolTrimTo(void *pool, size_t bytes)
{
    (void)bytes;
    return pool != NULL ? 0 : INVALID_VALUE;
}

int memory_type_of(const void *address)
{
    TAKE_TURN();
    const block *found = *find_link(address);
    if (found == NULL) {
        return 0;
    }
    return found->gpu == PINNED ? TDI_CU_MEMORY_HOST : TDI_CU_MEMORY_DEVICE;
}

int cuPointerGetAttribute(void *value, int attribute, const void *address)
{
    TAKE_TURN();
    const block *found = *find_link(address);
    if (found != NULL && attribute == TDI_CU_POINTER_MEMORY_TYPE) {
        *(int *)value = memory_type_of(address);
        return 0;
    }
    if (found == NULL || attribute != TDI_CU_POINTER_ORDINAL) {
        return INVALID_VALUE;
    }
    *(int *)value = found->gpu == PINNED ? 0 : found->gpu;
    return 0;
}

int cuMemcpyAsync(void *dst, const void *src, size_t bytes, void *stream)
{
    REQUIRE_CONTEXT();
    const work now = queue_work(stream);
    if (!use(src, bytes, now, false) || !use(dst, bytes, now, true)) {
        return INVALID_VALUE;
    }
    memcpy(dst, src, bytes);
    return 0;
}

int cuMemsetD8Async(void *dst, unsigned char value, size_t bytes, void *stream)
{
    REQUIRE_CONTEXT();
    if (!use(dst, bytes, queue_work(stream), true)) {
        return INVALID_VALUE;
    }
    memset(dst, value, bytes);
    return 0;
}
