/* The report behind td.init() and `treadle info`. */
#include "base/isa.h"
#include "base/text.h"
#include "device/device.h"
#include "device/driver.h"
#include "device/nvrtc.h"
#include "jit/cache.h"

static double gibibytes(int64_t bytes)
{
    return (double)bytes / (1 << 30);
}

static void describe_versions(tdi_text *text)
{
    if (tdi_nvrtc.major > 0) {
        tdi_text_append(text, "   CUDA Toolkit %d.%d, ", tdi_nvrtc.major, tdi_nvrtc.minor);
    } else {
        tdi_text_append(text, "   CUDA Toolkit not loaded, ");
    }
    if (tdi_driver.version > 0) {
        tdi_text_append(text, "Driver %d.%d\n", tdi_driver.version / 1000,
                        tdi_driver.version % 1000 / 10);
    } else {
        tdi_text_append(text, "Driver not found\n");
    }
}

static void describe_device(tdi_text *text, const td_device *device)
{
    tdi_text_append(text, "     \"%s\"%*s: \"%s\" (%.0f GiB, ", device->alias,
                    9 - (int)strlen(device->alias), "", device->name, gibibytes(device->memory));
    if (tdi_is_gpu(device)) {
        tdi_text_append(text, "sm_%d, ", device->arch);
    } else {
        tdi_text_append(text, "%s, %d threads, ", tdi_isa_name(tdi_host_isa()),
                        td_get_num_threads());
    }
    if (tdi_is_gpu(device) && !device->has_pool) {
        tdi_text_append(text, "mempool not supported)\n");
    } else {
        tdi_text_append(text, "mempool enabled, up to %.0f GiB)\n", gibibytes(device->pool_limit));
    }
}

static td_device *gpu(int ordinal)
{
    td_device *device = NULL;
    td_gpu(ordinal, &device);
    return device;
}

static void describe_peers(tdi_text *text, int count)
{
    int links = 0;
    for (int pair = 0; pair < count * count; pair++) {
        links += td_device_can_access(gpu(pair / count), gpu(pair % count));
    }
    tdi_text_append(text, "   CUDA peer access:\n");
    if (count < 2) {
        tdi_text_append(text, "     Not applicable (fewer than two GPUs)\n");
    } else if (links == count * count) {
        tdi_text_append(text, "     Supported fully (all-directional)\n");
    } else if (links == count) {
        tdi_text_append(text, "     Not supported\n");
    } else {
        for (int pair = 0; pair < count * count; pair++) {
            td_device *device = gpu(pair / count);
            td_device *peer = gpu(pair % count);
            if (device != peer && td_device_can_access(device, peer)) {
                tdi_text_append(text, "     \"%s\" can access \"%s\"\n", device->alias,
                                peer->alias);
            }
        }
    }
}

td_status td_describe(char **text)
{
    TDI_REQUIRE(text);
    const int count = td_gpu_count();
    tdi_text report = {0};
    tdi_text_append(&report, "Treadle " TD_VERSION " initialized:\n");
    describe_versions(&report);
    tdi_text_append(&report, "   Devices:\n");
    describe_device(&report, td_cpu());
    for (int ordinal = 0; ordinal < count; ordinal++) {
        describe_device(&report, gpu(ordinal));
    }
    if (gpu(0) == NULL) {
        tdi_text_append(&report, "     (%s)\n", td_last_error());
    }
    describe_peers(&report, count);
    tdi_text_append(&report, "   Kernel cache:\n     %s\n", tdi_cache_folder());
    return tdi_text_finish(&report, text);
}
