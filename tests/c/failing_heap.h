/* A heap that refuses allocations on demand. treadle_wrap_heap, in CMakeLists.txt, sends them here.
 */
#ifndef TREADLE_TESTS_FAILING_HEAP_H
#define TREADLE_TESTS_FAILING_HEAP_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

static struct {
    bool is_armed;   /* only the calls under test can fail */
    bool is_rising;  /* each call gets no allocation, then one, and so on until it succeeds */
    int64_t granted; /* how many more succeed */
    int64_t refused;
    int64_t live; /* blocks */
} heap;

static bool refuses(void)
{
    if (!heap.is_armed) {
        return false;
    }
    const bool fails = heap.is_rising ? heap.granted <= 0 : heap.granted == 0;
    heap.granted--;
    heap.refused += fails;
    errno = fails ? ENOMEM : errno;
    return fails;
}

static void *counted(void *block)
{
    heap.live += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters, result)                                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return result;                                                                             \
    }

WRAP(void *, malloc, (size_t size), refuses() ? NULL : counted(__real_malloc(size)))
WRAP(void *, calloc, (size_t count, size_t size),
     refuses() ? NULL : counted(__real_calloc(count, size)))
WRAP(void *, realloc, (void *old, size_t size),
     refuses() ? NULL : (heap.live += old == NULL, __real_realloc(old, size)))
WRAP(void *, aligned_alloc, (size_t alignment, size_t size),
     refuses() ? NULL : counted(__real_aligned_alloc(alignment, size)))
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size),
     refuses() ? ENOMEM : (heap.live++, __real_posix_memalign(out, alignment, size)))
WRAP(char *, strdup, (const char *text), refuses() ? NULL : counted(__real_strdup(text)))
WRAP(void *, tsearch, (const void *key, void **root, int (*order)(const void *, const void *)),
     refuses() ? NULL : __real_tsearch(key, root, order))
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     refuses() ? MAP_FAILED : __real_mmap(at, size, access, flags, file, offset))

void __real_free(void *block);
void __wrap_free(void *block)
{
    heap.live -= block != NULL;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

#endif
