/* A GPU kernel's fault reaches the next wait, once. The test writes what a kernel would. */
#include "driver.h"

#include "launch/code.h"
#include "launch/fault.h"

static void report_fault(void)
{
    static tdi_site sites[] = {{TDI_FAULT_DIVISION, "a / b"}, {TDI_FAULT_INDEX, "a[i]"}};
    static const tdi_compiled code = {.name = "k",
                                      .translation = {.sites = sites, .site_count = 2}};
    tdk_fault *fault = NULL;
    CHECK_OK(tdi_gpu_fault(gpu(0), &fault));
    CHECK(!fault->is_claimed);
    *fault = (tdk_fault){.is_claimed = 1, .site = 1, .origin = &code, .index = -9, .extent = 4};
}

int main(void)
{
    const char *message = "kernel 'k' on cuda:0: index -9 is out of bounds for extent 4\na[i]";
    td_stream *stream = new_stream(gpu(0));
    td_event *event = NULL;
    td_array *on_gpu = NULL;
    td_array *on_cpu = NULL;
    CHECK_OK(td_event_new(gpu(0), false, &event));
    CHECK_OK(td_array_new(gpu(0), TD_U8, SHAPE(4), &on_gpu));
    CHECK_OK(td_array_new(td_cpu(), TD_U8, SHAPE(4), &on_cpu));

    report_fault();
    /* Allocation trims the pool by itself, and would lose the fault. */
    CHECK_OK(td_pool_trim(gpu(0)));
    CHECK_OK(td_device_synchronize(td_cpu()));
    CHECK_FAILS(td_device_synchronize(gpu(0)), TD_BAD_INDEX, message);
    report_fault();
    CHECK_FAILS(td_stream_synchronize(stream), TD_BAD_INDEX, message);
    report_fault();
    CHECK_OK(td_event_record(event, stream));
    CHECK_FAILS(td_event_synchronize(event), TD_BAD_INDEX, message);
    report_fault();
    CHECK_FAILS(td_array_copy(stream, on_cpu, on_gpu), TD_BAD_INDEX, message);
    CHECK_OK(td_array_copy(stream, on_cpu, on_gpu));

    td_array_release(on_cpu);
    td_array_release(on_gpu);
    td_event_free(event);
    td_stream_release(stream);
    return 0;
}
