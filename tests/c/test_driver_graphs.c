/* Graphs on a GPU: what they keep, and their order against streams. */
#include "device/device.h"
#include "driver.h"

static td_array *new_bytes(td_device *device, int64_t count)
{
    td_array *array = NULL;
    CHECK_OK(td_array_new(device, TD_U8, 1, &count, &array));
    CHECK_OK(td_array_fill(NULL, array, "\0"));
    return array;
}

static td_graph *end_capture(void)
{
    td_graph *graph = NULL;
    CHECK_OK(td_capture_end(&graph));
    return graph;
}

static void test_work_runs_only_when_replayed(void)
{
    td_array *image = ramp(gpu(0), SHAPE(2, 3));
    td_array *copy = NULL;
    td_array *flipped = NULL;
    const int launches = driver()->launches;
    CHECK_OK(td_capture_begin(gpu(0)));
    CHECK_OK(td_array_clone(NULL, gpu(0), image, &copy));
    CHECK_OK(td_flip(NULL, &flipped, image, TD_OPTS(td_flip_opts, .flip_code = 1)));
    CHECK_OK(td_array_fill(NULL, image, "\7"));
    td_graph *graph = end_capture();
    CHECK(driver()->launches == launches && HOLDS(image, uint8_t, 0, 1, 2, 3, 4, 5));
    CHECK_OK(td_graph_launch(graph, NULL));
    CHECK(driver()->launches == launches + 1 && HOLDS(copy, uint8_t, 0, 1, 2, 3, 4, 5));
    CHECK_OK(td_graph_launch(graph, NULL));
    td_graph_free(graph);
    CHECK(HOLDS(copy, uint8_t, 7, 7, 7, 7, 7, 7));
    RELEASE(image, copy, flipped);
}

static void test_temporaries_outlast_the_last_replay(void)
{
    td_stream *side = new_stream(gpu(0));
    td_stream *replaying = new_stream(gpu(0));
    td_array *floats = NULL;
    CHECK_OK(td_array_new(gpu(0), TD_F32, SHAPE(4), &floats));
    const int64_t before = pool_used(gpu(0));
    CHECK_OK(td_capture_begin(gpu(0)));
    CHECK_OK(td_array_fill(side, floats, &(float){1.5F}));
    td_graph *graph = end_capture();
    CHECK_OK(td_graph_launch(graph, replaying));
    CHECK(driver()->follows(td_stream_handle(replaying), td_stream_handle(side)));
    td_graph_free(graph);
    CHECK(pool_used(gpu(0)) > before && driver()->graphs == 1);
    CHECK_OK(td_stream_synchronize(replaying));
    CHECK(pool_used(gpu(0)) == before && driver()->graphs == 0);
    RELEASE(floats);
    td_stream_release(side);
    td_stream_release(replaying);
}

static void test_many_arrays_change_streams_with_one_wait(void)
{
    td_stream *other = new_stream(gpu(0));
    td_array *last = new_bytes(gpu(0), 2);
    CHECK_OK(td_capture_begin(gpu(0)));
    for (int i = 0; i < 500; i++) {
        td_array *temporary = new_bytes(gpu(0), 2);
        CHECK_OK(td_array_copy(NULL, last, temporary));
        RELEASE(temporary);
    }
    td_graph *graph = end_capture();
    const int waits = driver()->waits;
    CHECK_OK(td_graph_launch(graph, NULL));
    CHECK(driver()->waits == waits);
    CHECK_OK(td_graph_launch(graph, other));
    CHECK(driver()->waits == waits + 1);
    CHECK_OK(td_array_fill(NULL, last, "\3"));
    CHECK_OK(td_graph_launch(graph, other));
    CHECK(HOLDS(last, uint8_t, 0, 0));
    td_graph_free(graph);
    RELEASE(last);
    td_stream_release(other);
}

static void test_host_memory(void)
{
    td_stream *stream = new_stream(gpu(0));
    td_array *host = new_bytes(td_cpu(), 2);
    td_array *device = new_bytes(gpu(0), 2);
    td_array *pinned = NULL;
    void *data = NULL;
    CHECK_OK(td_array_new_pinned(TD_U8, SHAPE(2), &pinned));
    CHECK_OK(td_capture_begin(gpu(0)));
    CHECK_OK(td_array_copy(NULL, device, host));
    CHECK_FAILS(td_array_copy(NULL, host, device), TD_INVALID, "contiguous pinned");
    CHECK_OK(td_array_copy(NULL, pinned, device));
    CHECK_FAILS(td_array_data(pinned, &data), TD_INVALID, "during a graph capture");
    CHECK_FAILS(td_array_copy(NULL, host, pinned), TD_INVALID, "during a graph capture");
    td_graph *graph = end_capture();
    for (uint8_t round = 0; round < 3; round++) {
        bytes_of(host)[1] = round;
        CHECK_OK(td_graph_launch(graph, stream));
        CHECK(HOLDS(pinned, uint8_t, 0, round));
    }
    /* An unchanged source is not sent again, so nothing waits. */
    CHECK_OK(td_array_fill(stream, device, "\11"));
    CHECK_OK(td_graph_launch(graph, stream));
    bool done = true;
    CHECK(tdi_stream_query(stream, &done) == TD_OK && !done && HOLDS(pinned, uint8_t, 0, 2));
    td_graph_free(graph);
    RELEASE(host, device, pinned);
    td_stream_release(stream);
}

static void test_copies_between_devices_are_refused(void)
{
    td_array *arrays[] = {new_bytes(gpu(0), 2), new_bytes(gpu(1), 2), new_bytes(td_cpu(), 2)};
    CHECK_OK(td_capture_begin(gpu(0)));
    CHECK_FAILS(td_array_copy(NULL, arrays[0], arrays[1]), TD_INVALID, "between GPUs");
    CHECK_FAILS(td_array_copy(NULL, arrays[1], arrays[0]), TD_INVALID, "between GPUs");
    CHECK_OK(td_array_fill(NULL, arrays[1], "\5"));
    CHECK(HOLDS(arrays[1], uint8_t, 5, 5));
    td_graph *empty = end_capture();
    CHECK_OK(td_graph_launch(empty, NULL));
    CHECK_FAILS(td_graph_launch(empty, td_default_stream(gpu(1))), TD_INVALID, "is on cuda:1");
    td_graph_free(empty);
    CHECK_OK(td_capture_begin(td_cpu()));
    CHECK_FAILS(td_array_copy(NULL, arrays[0], arrays[2]), TD_INVALID, "to or from a GPU");
    td_capture_cancel();
    release_all(arrays, 3);
}

static void test_cancelling_keeps_nothing(void)
{
    CHECK_OK(td_device_synchronize(gpu(0)));
    const int64_t before = pool_used(gpu(0));
    CHECK_OK(td_capture_begin(gpu(0)));
    RELEASE(new_bytes(gpu(0), 64));
    CHECK(pool_used(gpu(0)) > before);
    td_capture_cancel();
    CHECK(pool_used(gpu(0)) == before && driver()->graphs == 0 && td_capture_device() == NULL);
}

static void test_priority(void)
{
    td_stream *stream = NULL;
    CHECK_OK(tdi_stream_new(gpu(0), false, -1, &stream));
    CHECK(driver()->stream_priority == -1);
    td_stream_release(stream);
}

static void run_all(void)
{
    test_temporaries_outlast_the_last_replay();
    test_work_runs_only_when_replayed();
    test_many_arrays_change_streams_with_one_wait();
    test_host_memory();
    test_copies_between_devices_are_refused();
    test_cancelling_keeps_nothing();
    test_priority();
    CHECK_OK(td_device_synchronize(gpu(0)));
    CHECK(driver()->races == 0 && driver()->allocations == 0 && driver()->streams == 0);
}

int main(void)
{
    in_child(run_all, (char[]){"STAND_IN_GPUS=2"});
    return 0;
}
