/* A profile's use of the driver. In the stand-in, each piece of work takes a millisecond. */
#include "device/device.h"
#include "driver.h"
#include "profile/profile.h"

static td_array *new_bytes(td_device *device)
{
    td_array *array = NULL;
    CHECK_OK(td_array_new(device, TD_U8, SHAPE(16), &array));
    return array;
}

static void test_nothing_waits_until_the_end(void)
{
    td_array *array = new_bytes(gpu(0));
    td_stream *side = new_stream(gpu(0));
    CHECK(tdi_profile_start(100));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(td_array_fill(side, array, "\0"));
    }
    bool done = true;
    CHECK_OK(tdi_stream_query(side, &done));
    CHECK(!done);
    RELEASE(array);
    td_stream_release(side);
    tdi_log log = tdi_profile_stop();
    CHECK(log.row_count == 1 && log.rows[0]->calls == 3 && log.rows[0]->bytes == 48);
    CHECK(log.events[0].stream == 1 && log.events[0].duration == 1000000 && log.lost == 0);
    tdi_log_free(&log);
}

static void test_events_are_reused_and_freed(void)
{
    td_array *array = new_bytes(gpu(0));
    const int events = driver()->events;
    const int streams = driver()->streams;
    CHECK(tdi_profile_start(0));
    for (int i = 0; i < 20000; i++) {
        CHECK_OK(td_array_fill(NULL, array, "\0"));
    }
    CHECK(driver()->events <= events + 2 * 4096 + 1);
    tdi_log log = tdi_profile_stop();
    CHECK(log.rows[0]->calls == 20000 && log.dropped == 20000 && log.events == NULL);
    CHECK(driver()->events == events && driver()->streams == streams);
    tdi_log_free(&log);
    RELEASE(array);
}

static td_status fill_around_a_compilation(td_array *array)
{
    CHECK_OK(td_array_fill(NULL, array, "\0"));
    /* This fill stands for the time that the compiler takes. */
    CHECK_OK(TDI_COMPILING("code", gpu(0), td_array_fill(NULL, array, "\0")));
    return td_array_fill(NULL, array, "\0");
}

static void test_compiling_is_taken_out(void)
{
    td_array *array = new_bytes(gpu(0));
    CHECK(tdi_profile_start(100));
    CHECK_OK(TDI_SPAN(TDI_SPAN_GEOMETRY, "build", td_default_stream(gpu(0)), 0,
                      fill_around_a_compilation(array)));
    tdi_log log = tdi_profile_stop();
    CHECK(log.row_count == 2 && log.rows[0]->calls == 1 && log.rows[0]->time == 2000000);
    CHECK(log.rows[1]->kind == TDI_SPAN_COMPILE && log.rows[1]->calls == 1);
    tdi_log_free(&log);
    RELEASE(array);
}

static void test_work_may_outlast_its_profile(void)
{
    const int events = driver()->events;
    CHECK(tdi_profile_start(100));
    tdi_span_begin(TDI_SPAN_KERNEL, "late", td_default_stream(gpu(0)), 0);
    tdi_log log = tdi_profile_stop();
    tdi_log_free(&log);
    CHECK(tdi_profile_start(100));
    CHECK_OK(tdi_span_end(TD_OK));
    log = tdi_profile_stop();
    CHECK(log.row_count == 0 && log.event_count == 0 && driver()->events == events);
    tdi_log_free(&log);
}

static void test_a_failed_gpu_loses_its_events(void)
{
    td_array *array = new_bytes(gpu(0));
    CHECK(tdi_profile_start(100));
    CHECK_OK(td_array_fill(NULL, array, "\0"));
    driver()->sticky_error = 700;
    CHECK(td_array_fill(NULL, array, "\0") != TD_OK);
    tdi_log log = tdi_profile_stop();
    driver()->sticky_error = 0;
    CHECK(log.lost == 1 && log.event_count == 0);
    tdi_log_free(&log);
    RELEASE(array);
}

int main(void)
{
    test_nothing_waits_until_the_end();
    test_events_are_reused_and_freed();
    test_compiling_is_taken_out();
    test_work_may_outlast_its_profile();
    test_a_failed_gpu_loses_its_events();
    return 0;
}
