/* Makes the library's allocations fail in turn: the host's, and those of the stand-in driver. */
#ifndef TREADLE_TESTS_NO_MEMORY_H
#define TREADLE_TESTS_NO_MEMORY_H

#include "base/hash.h"
#include "base/status.h"
#include "driver.h"
#include "failing_heap.h"

enum {
    MAX_RESTARTS = 20 /* as each failure in a capture may add to its graph */
};

typedef struct attempts {
    int64_t granted; /* to the latest, if they are rising */
    int64_t live;    /* before the latest, as is the next */
    int64_t refused;
    int restarts;
} attempts;

static inline void arm(attempts *so_far)
{
    /* What a failed call has cached, the next does not allocate, so counting on would skip some. */
    const bool has_cached = heap.live > so_far->live && so_far->restarts < MAX_RESTARTS;
    so_far->restarts += has_cached;
    so_far->granted = has_cached ? 0 : so_far->granted + 1;
    so_far->live = heap.live;
    so_far->refused = heap.refused;
    heap.granted = heap.is_rising ? so_far->granted : heap.granted;
    heap.is_armed = true;
}

/* Repeats `call` until it succeeds. It may fail only for want of memory, and then `untouched` must
 * hold. */
#define ATTEMPT(call, untouched)                                                                   \
    for (attempts so_far = {.granted = -1, .live = heap.live};;) {                                 \
        arm(&so_far);                                                                              \
        const td_status attempted = (call);                                                        \
        heap.is_armed = false;                                                                     \
        if (attempted == TD_OK) {                                                                  \
            break;                                                                                 \
        }                                                                                          \
        CHECK(heap.refused > so_far.refused);                                                      \
        CHECK_FAILS(attempted, TD_NO_MEMORY, "memory");                                            \
        CHECK(untouched);                                                                          \
    }

/* For a call that sets `pointer`. */
#define MAKE(pointer, call)                                                                        \
    (pointer) = NULL;                                                                              \
    ATTEMPT(call, (pointer) == NULL)

/* For a call that writes the elements of `array`. */
#define WRITE(array, call)                                                                         \
    do {                                                                                           \
        const tdi_hash before = hash_array(0, array);                                              \
        ATTEMPT(call, hash_array(0, array) == before)                                              \
    } while (0)

static inline tdi_hash hash_array(tdi_hash hash, const td_array *array)
{
    td_array *part = NULL;
    if (!td_array_is_ragged(array)) {
        part = clone_to(td_cpu(), array);
        hash = tdi_hash_bytes(hash, bytes_of(part), (size_t)byte_count(part));
        td_array_release(part);
        return hash;
    }
    for (int64_t i = 0; i < td_array_shape(array)[0]; i++) {
        CHECK_OK(td_array_item(array, i, &part));
        hash = hash_array(hash, part);
        td_array_release(part);
    }
    return hash;
}

/* Each failure after the host's compiler has run makes it run again, which is too slow for CI. */
static inline bool fails_while_compiling(void)
{
    return getenv("TREADLE_FAIL_WHILE_COMPILING") != NULL;
}

/* Frees all that it makes, and gives a hash of its results. */
typedef tdi_hash (*scenario)(td_device *device, int variant);

static inline tdi_hash run_to_the_end(scenario run, td_device *device, int variant)
{
    const tdi_hash result = run(device, variant);
    CHECK_OK(td_device_synchronize(device));
    /* The stand-in's kernels compute nothing. */
    return device == td_cpu() ? result : 0;
}

/* In the first two runs memory stays short until the call returns, and the first meets what a
 * process allocates only once. Each later one loses one allocation, and must still end with the
 * same results and the same memory. */
static inline void fail_in_turn(scenario run, td_device *device, int variant)
{
    const int64_t refused_before = heap.refused;
    heap.is_rising = true;
    const tdi_hash first = run_to_the_end(run, device, variant);
    CHECK(run_to_the_end(run, device, variant) == first);
    heap.is_rising = false;
    heap.granted = -1;
    const tdi_hash wanted = run_to_the_end(run, device, variant);
    CHECK(first == wanted && heap.refused > refused_before);
    for (int turn = 0; heap.granted < 0; turn++) {
        const int64_t used = pool_used(device);
        int64_t growth = 1;
        /* A way around the failure may fill a cache, but only a leak grows twice. */
        for (int repeat = 0; repeat < 2 && growth > 0; repeat++) {
            const int64_t live = heap.live;
            heap.granted = turn;
            const bool is_same = run_to_the_end(run, device, variant) == wanted;
            growth = heap.live - live;
            if (!is_same || (repeat > 0 && growth > 0) || pool_used(device) != used) {
                fprintf(stderr, "variant %d on %s, without allocation %d: %s\n", variant,
                        td_device_alias(device), turn, is_same ? "a leak" : "another result");
                CHECK(false);
            }
        }
    }
}

static inline void fail_on_each_device(scenario run, int variants)
{
    CHECK_OK(td_set_num_threads(1));
    driver()->refuses_memory = refuses;
    for (int variant = 0; variant < variants; variant++) {
        fail_in_turn(run, td_cpu(), variant);
        fail_in_turn(run, gpu(0), variant);
    }
}

#endif
