/* What follows the prelude of either target. */
typedef char *tdk_address;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;

#define TDK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define TDK_FAULT_STATE                                                                            \
    int fault_site;                                                                                \
    long long fault_index, fault_extent

#define TDK_CHECK(condition, number, index, extent)                                                \
    if (TDK_UNLIKELY(!(condition))) {                                                              \
        fault_site = number, fault_index = index, fault_extent = extent;                           \
        goto failed;                                                                               \
    }

/* `position` starts as the index. A negative one counts from the end. */
#define TDK_CHECK_INDEX(Unsigned, position, site, index, extent)                                   \
    if (TDK_UNLIKELY((Unsigned)position >= (Unsigned)extent)) {                                    \
        position = (Unsigned)position + (Unsigned)extent;                                          \
        TDK_CHECK((Unsigned)position < (Unsigned)extent, site, index, extent)                      \
    }

#define TDK_REPORT                                                                                 \
    if (tdk_claims(&launch->fault->is_claimed)) {                                                  \
        launch->fault->site = fault_site;                                                          \
        launch->fault->index = fault_index;                                                        \
        launch->fault->extent = fault_extent;                                                      \
        launch->fault->origin = launch->origin;                                                    \
    }

#ifndef TDK_AT
#define TDK_AT(Type, address) *(Type *)(address)
#endif

#define TDK_UPDATE(earlier, Type, address, next)                                                   \
    earlier = TDK_AT(Type, address);                                                               \
    TDK_AT(Type, address) = (next)

TDI_INLINE void tdk_find_indices(const tdk_launch *launch, long long thread, int rank, int *tid)
{
    for (int k = rank - 1; k > 0; k--) {
        tid[k] = (int)(thread % launch->extents[k]);
        thread /= launch->extents[k];
    }
    tid[0] = (int)thread;
}

TDI_INLINE tdk_address tdk_find_object(const tdk_launch *launch, unsigned long long id, int kind)
{
    const tdk_object *object = &launch->objects[id % TDK_MAX_OBJECTS];
    const bool is_live = object->id == id && id / TDK_MAX_OBJECTS % TDK_OBJECT_KINDS == kind;
    return is_live ? (tdk_address)object->descriptor : 0;
}

/* How many iterations after a checkpoint the next one belongs, when `remaining` lead to the one to
 * undo and `spare` checkpoints are unused. Any answer from 1 up is correct; this one is cheapest.
 */
TDI_INLINE long long tdk_gap(long long remaining, int spare)
{
    if (spare == 0 || remaining <= spare) {
        return spare == 0 ? remaining + 1 : 1;
    }
    /* The lengths that t recomputations can undo, with and without this checkpoint. */
    float with = 1, without = 1;
    for (float t = 1; with * (spare + 1 + t) / t <= (float)remaining; t++) {
        with = with * (spare + 1 + t) / t;
        without = without * (spare + t) / t;
    }
    const long long latest = remaining + 1 - (long long)without;
    const long long gap = (long long)with < latest ? (long long)with : latest;
    return gap > 1 ? gap : 1;
}

/* These give the word of the chunks that is to be written or read next. */
TDI_INLINE long long tdk_claim(const tdk_launch *launch, long long word)
{
    if ((word + 1) % TDK_CHUNK_WORDS != 0) {
        return word;
    }
    /* A thread whose log has overflowed stays in chunk 1, and only counts. */
    const unsigned taken = tdk_count_up(launch->chunks);
    const long long chunk =
        taken < launch->spare_chunks ? TDK_FIRST_CHUNK + launch->threads + taken : 1;
    launch->chunks[word] = (unsigned)chunk;
    return chunk * TDK_CHUNK_WORDS;
}

TDI_INLINE long long tdk_follow(const tdk_launch *launch, long long word)
{
    return (word + 1) % TDK_CHUNK_WORDS != 0 ? word
                                             : (long long)launch->chunks[word] * TDK_CHUNK_WORDS;
}
