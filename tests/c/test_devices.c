/* Devices, pools, streams and events. */
#include "support.h"

enum {
    MEBIBYTE = 1 << 20
};

static void expect_cpu_by_default(void)
{
    td_device *device = NULL;
    CHECK(td_get_device(&device) == TD_OK && device == td_cpu());
}

static void expect_bad_default(void)
{
    td_array *array = NULL;
    CHECK_FAILS(td_array_new(NULL, TD_U8, SHAPE(1), &array), TD_INVALID, "TREADLE_DEVICE");
}

static void test_names(td_device *device)
{
    td_device *found = NULL;
    CHECK(td_device_find(td_device_alias(device), &found) == TD_OK && found == device);
    CHECK_FAILS(td_device_find("cuda:x", &found), TD_INVALID, "cuda:N");
    CHECK(td_gpu(td_gpu_count(), &found) == TD_NO_DEVICE && found == device);
    CHECK(td_device_memory(device) > 0 && td_device_can_access(device, device));

    td_set_device(device);
    CHECK(td_get_device(&found) == TD_OK && found == device);
    td_set_device(NULL);

    char *report = NULL;
    CHECK_OK(td_describe(&report));
    CHECK(strstr(report, td_device_name(device)) && strstr(report, TD_VERSION));
    td_text_free(report);
}

static int64_t pool_cached(td_device *device)
{
    int64_t used = 0;
    int64_t cached = 0;
    CHECK_OK(td_device_synchronize(device));
    CHECK_OK(td_pool_usage(device, &used, &cached));
    return cached;
}

static void test_pool_is_bounded(td_device *device)
{
    enum {
        LARGEST = 64 * MEBIBYTE
    };
    const int64_t limit = td_pool_limit(device);
    CHECK(limit == td_device_memory(device) / 2);
    for (int64_t i = 1; i < 500; i++) {
        td_array *array = NULL;
        const int64_t bytes = i * 7919 * 1021 % LARGEST;
        CHECK_OK(td_array_new(device, TD_U8, SHAPE(bytes), &array));
        CHECK(pool_used(device) >= bytes);
        td_array_release(array);
    }
    CHECK(pool_cached(device) <= 2 * LARGEST);
    CHECK_OK(td_pool_set_limit(device, LARGEST / 2));
    CHECK(pool_cached(device) <= LARGEST / 2);
    CHECK_OK(td_pool_trim(device));
    CHECK(pool_cached(device) == 0);
    CHECK_FAILS(td_pool_set_limit(device, -1), TD_INVALID, "negative");
    CHECK_OK(td_pool_set_limit(device, limit));
}

static void test_arrays_order_their_streams(td_device *device)
{
    td_stream *streams[2] = {NULL, NULL};
    td_array *arrays[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++) {
        CHECK_OK(td_stream_new(device, &streams[i]));
        CHECK(td_stream_device(streams[i]) == device);
        CHECK_OK(td_array_new(device, TD_U8, SHAPE(16 * MEBIBYTE), &arrays[i]));
    }
    for (uint8_t value = 0; value < 10; value++) {
        CHECK_OK(td_array_fill(streams[0], arrays[0], &value));
        CHECK_OK(td_array_copy(streams[1], arrays[1], arrays[0]));
    }
    CHECK_OK(td_array_fill(streams[0], arrays[0], "x"));
    td_stream_release(streams[0]);
    td_stream_release(streams[1]);
    td_array *pinned = NULL;
    CHECK_OK(td_array_new_pinned(TD_U8, SHAPE(16 * MEBIBYTE), &pinned));
    CHECK_OK(td_array_copy(NULL, pinned, arrays[1]));
    const uint8_t *bytes = bytes_of(pinned);
    CHECK(bytes[0] == 9 && memcmp(bytes, bytes + 1, 16 * MEBIBYTE - 1) == 0);
    RELEASE(arrays[0], arrays[1], pinned);
}

static void test_events(td_device *device)
{
    td_event *events[3] = {NULL, NULL, NULL};
    for (int i = 0; i < 3; i++) {
        CHECK_OK(td_event_new(device, i < 2, &events[i]));
    }
    double milliseconds = -1;
    CHECK_FAILS(td_event_elapsed(events[0], events[1], &milliseconds), TD_INVALID, "recorded");
    for (int i = 0; i < 3; i++) {
        CHECK_OK(td_event_record(events[i], NULL));
    }
    CHECK_FAILS(td_event_elapsed(events[0], events[2], &milliseconds), TD_INVALID, "timing");
    CHECK(td_event_elapsed(events[0], events[1], &milliseconds) == TD_OK && milliseconds >= 0);
    bool done = false;
    CHECK_OK(td_event_synchronize(events[2]));
    CHECK(td_event_query(events[2], &done) == TD_OK && done);
    for (int i = 0; i < 3; i++) {
        td_event_free(events[i]);
    }
}

int main(void)
{
    in_child(expect_cpu_by_default, "TREADLE_DEVICE=cpu");
    in_child(expect_bad_default, "TREADLE_DEVICE=abacus");
    on_each_device(test_names);
    on_each_device(test_pool_is_bounded);
    on_each_device(test_arrays_order_their_streams);
    on_each_device(test_events);
    return 0;
}
