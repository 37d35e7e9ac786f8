/* The tape's ranges of memory, against a search of every span. */
#include "check.h"
#include "random.h"

#include "tape/ranges.h"

enum {
    SPANS = 64,
    ROUNDS = 20000
};

static uint32_t below(uint32_t limit)
{
    return (random_bits() >> 1) % limit;
}

static tdi_extent random_extent(void)
{
    const uintptr_t low = below(1000);
    return (tdi_extent){low, low + 1 + below(below(8) == 0 ? 200 : 12)};
}

static bool meets(const tdi_interval *span, const void *space, tdi_extent extent)
{
    return span->space == space && span->extent.low < extent.high && extent.low < span->extent.high;
}

static void test_neighbours_stay_apart(void)
{
    tdi_ranges ranges = {0};
    tdi_interval left = {.extent = {0, 8}};
    tdi_interval right = {.extent = {8, 16}};
    CHECK_OK(tdi_ranges_add(&ranges, &left));
    CHECK_OK(tdi_ranges_add(&ranges, &right));
    tdi_ranges_remove(&ranges, &right);
    CHECK(tdi_ranges_find(&ranges, NULL, right.extent) == NULL);
    CHECK(tdi_ranges_find(&ranges, NULL, (tdi_extent){4, 4}) == NULL);
    tdi_ranges_remove(&ranges, &left);
    CHECK(tdi_ranges_any(&ranges) == NULL);
}

/* A span is listed while it has a space. */
static void test_no_overlap_is_missed(void)
{
    static const char spaces[2];
    static tdi_interval spans[SPANS];
    tdi_ranges ranges = {0};
    tdi_interval *found = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        tdi_interval *span = &spans[below(SPANS)];
        if (span->space != NULL) {
            tdi_ranges_remove(&ranges, span);
        }
        *span = (tdi_interval){.space = &spaces[below(2)], .extent = random_extent()};
        CHECK_OK(tdi_ranges_add(&ranges, span));
        if (below(8) != 0) {
            continue;
        }
        const void *space = &spaces[below(2)];
        const tdi_extent written = random_extent();
        while ((found = tdi_ranges_find(&ranges, space, written)) != NULL) {
            CHECK(found->space == space);
            tdi_ranges_remove(&ranges, found);
            found->space = NULL;
        }
        for (int i = 0; i < SPANS; i++) {
            CHECK(!meets(&spans[i], space, written));
        }
    }
    while ((found = tdi_ranges_any(&ranges)) != NULL) {
        tdi_ranges_remove(&ranges, found);
        found->space = NULL;
    }
    for (int i = 0; i < SPANS; i++) {
        CHECK(spans[i].space == NULL);
    }
}

int main(void)
{
    test_neighbours_stay_apart();
    test_no_overlap_is_missed();
    return 0;
}
