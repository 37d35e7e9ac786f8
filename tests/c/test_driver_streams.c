/* The order of work between streams, and how long borrowed memory is kept. */
#include "driver.h"

#include <pthread.h>

static td_stream *ours;
static td_stream *theirs;

static bool follows(const td_stream *stream, const td_stream *other)
{
    return driver()->follows(td_stream_handle(stream), td_stream_handle(other));
}

/* Queues work that shares no array with any other. */
static void keep_busy(td_stream *stream)
{
    td_array *scratch = NULL;
    CHECK_OK(td_array_new(gpu(0), TD_U8, SHAPE(1), &scratch));
    CHECK_OK(td_array_fill(stream, scratch, "x"));
    td_array_release(scratch);
}

static td_array *borrow(const td_array *memory, int *releases)
{
    const td_buffer buffer = {.struct_size = sizeof buffer,
                              .device = gpu(0),
                              .data = bytes_of(memory),
                              .ndim = td_array_ndim(memory),
                              .shape = td_array_shape(memory),
                              .release = count_call,
                              .owner = releases};
    td_array *array = NULL;
    CHECK_OK(td_array_wrap(&buffer, &array));
    return array;
}

static void test_explicit_waits(void)
{
    td_event *event = NULL;
    bool done = true;
    CHECK_OK(td_event_new(gpu(0), false, &event));
    keep_busy(theirs);
    CHECK_OK(td_event_record(event, theirs));
    CHECK(!follows(ours, theirs) && td_event_query(event, &done) == TD_OK && !done);
    CHECK(td_stream_wait_event(ours, event) == TD_OK && follows(ours, theirs));
    keep_busy(ours);
    CHECK(!follows(theirs, ours));
    CHECK(td_stream_wait_stream(theirs, ours) == TD_OK && follows(theirs, ours));
    CHECK_OK(td_stream_synchronize(ours));
    CHECK(td_event_query(event, &done) == TD_OK && done);
    td_event_free(event);
}

static void test_operators_follow_their_arrays(void)
{
    td_array *arrays[] = {ramp(gpu(0), SHAPE(2, 3)), ramp(gpu(0), SHAPE(2, 3)),
                          ramp(gpu(0), SHAPE(2, 3)), ramp(gpu(0), SHAPE(2, 3))};
    CHECK_OK(flip_into(theirs, arrays[1], arrays[0]));
    CHECK_OK(flip_into(ours, arrays[3], arrays[2]));
    CHECK(!follows(ours, theirs) && !follows(theirs, ours));

    td_array *ragged = NULL;
    td_array *result = NULL;
    CHECK_OK(td_array_ragged((td_array *[]){arrays[3], arrays[1]}, 2, &ragged));
    const int launches = driver()->launches;
    CHECK_OK(td_resize(ours, &result, ragged, TD_OPTS(td_resize_opts, .size = {5, 5})));
    CHECK(follows(ours, theirs) && driver()->launches == launches + 1);
    CHECK_OK(flip_into(theirs, arrays[1], arrays[0]));
    CHECK(follows(theirs, ours));
    RELEASE(arrays[0], arrays[1], arrays[2], arrays[3], ragged, result);
}

static void test_sharing_orders_both_ways(void)
{
    td_array *src = ramp(gpu(0), SHAPE(2, 3));
    td_array *dst = ramp(gpu(0), SHAPE(2, 3));
    CHECK_OK(td_array_share(src, theirs));
    keep_busy(theirs);
    CHECK_OK(flip_into(ours, dst, src));
    CHECK(follows(ours, theirs) && follows(theirs, ours));
    RELEASE(src, dst);
}

static void test_owner_outlives_queued_work(void)
{
    int releases = 0;
    td_array *memory = ramp(gpu(0), SHAPE(2, 3));
    td_array *borrowed = borrow(memory, &releases);
    td_array *result = NULL;
    td_fuse_begin();
    CHECK_OK(td_flip(ours, &result, borrowed, TD_OPTS(td_flip_opts, .flip_code = 0)));
    td_array_release(borrowed);
    CHECK_OK(td_fuse_end());
    CHECK_OK(td_stream_synchronize(theirs));
    CHECK(releases == 0);
    CHECK_OK(td_stream_synchronize(ours));
    CHECK(releases == 1);
    RELEASE(memory, result);
}

static void test_pinned_copies_wait_only_when_read(void)
{
    td_array *src = ramp(gpu(0), SHAPE(3));
    td_array *pinned = NULL;
    CHECK_OK(td_array_new_pinned(TD_U8, SHAPE(3), &pinned));
    CHECK_OK(td_array_copy(ours, pinned, src));
    CHECK(td_array_is_pinned(pinned) && !follows(theirs, ours));
    CHECK(bytes_of(pinned)[2] == 2 && follows(theirs, ours));
    CHECK_OK(td_array_copy(ours, src, pinned));
    RELEASE(src, pinned);
}

static void test_wrapped_stream_lives_while_arrays_need_it(void)
{
    int releases = 0;
    td_stream *wrapped = NULL;
    td_array *array = ramp(gpu(0), SHAPE(3));
    CHECK_OK(td_stream_wrap(gpu(0), td_stream_handle(theirs), count_call, &releases, &wrapped));
    CHECK_OK(td_array_fill(wrapped, array, "x"));
    td_stream_release(wrapped);
    CHECK(releases == 0);
    td_array_release(array);
    CHECK(releases == 1);
}

static void *use_gpu(void *array)
{
    CHECK_OK(flip_into(NULL, array, array));
    td_array_release(array);
    return NULL;
}

static void test_any_thread_has_the_context(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_gpu, ramp(gpu(0), SHAPE(2, 3))) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    void (*const tests[])(void) = {test_explicit_waits,
                                   test_operators_follow_their_arrays,
                                   test_sharing_orders_both_ways,
                                   test_owner_outlives_queued_work,
                                   test_pinned_copies_wait_only_when_read,
                                   test_wrapped_stream_lives_while_arrays_need_it,
                                   test_any_thread_has_the_context};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        ours = new_stream(gpu(0));
        theirs = new_stream(gpu(0));
        tests[i]();
        td_stream_release(ours);
        td_stream_release(theirs);
        CHECK_OK(td_device_synchronize(gpu(0)));
        CHECK(driver()->races == 0 && driver()->allocations == 0 && driver()->streams == 0);
    }
    /* The default stream keeps one. */
    CHECK(driver()->events <= 1);
    return 0;
}
