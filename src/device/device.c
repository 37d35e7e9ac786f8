#include "device/device.h"

#include "base/lock.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/driver.h"
#include "device/nvrtc.h"
#include "device/retire.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MAX_GPUS = 64,
    OLDEST_ARCH = 70
};

static td_device cpu = {.ordinal = -1, .alias = "cpu", .default_stream = {.device = &cpu}};
static td_device gpus[MAX_GPUS];
static atomic_int gpu_count;
static atomic_bool gpus_searched;
static char why_no_gpu[512];
static td_device *_Atomic default_device;
static _Thread_local td_device *current_device;

__attribute__((constructor)) static void describe_cpu(void)
{
    struct utsname system = {0};
    uname(&system);
    snprintf(cpu.name, sizeof cpu.name, "%s", system.machine);
    cpu.memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    cpu.pool_limit = cpu.memory / 2;
}

static td_status get_attribute(const td_device *gpu, int attribute, int *value)
{
    return tdi_driver_status(tdi_driver.cuDeviceGetAttribute(value, attribute, gpu->handle),
                             "cuDeviceGetAttribute");
}

static td_status describe_gpu(td_device *gpu, int ordinal)
{
    size_t memory = 0;
    int major = 0;
    int minor = 0;
    int has_pool = 0;
    TDI_TRY(tdi_driver_status(tdi_driver.cuDeviceGet(&gpu->handle, ordinal), "cuDeviceGet"));
    TDI_TRY(tdi_driver_status(tdi_driver.cuDeviceGetName(gpu->name, sizeof gpu->name, gpu->handle),
                              "cuDeviceGetName"));
    TDI_TRY(
        tdi_driver_status(tdi_driver.cuDeviceTotalMem(&memory, gpu->handle), "cuDeviceTotalMem"));
    TDI_TRY(get_attribute(gpu, TDI_CU_DEVICE_ARCH_MAJOR, &major));
    TDI_TRY(get_attribute(gpu, TDI_CU_DEVICE_ARCH_MINOR, &minor));
    TDI_TRY(get_attribute(gpu, TDI_CU_DEVICE_HAS_POOLS, &has_pool));
    TDI_TRY(get_attribute(gpu, TDI_CU_DEVICE_MULTIPROCESSORS, &gpu->multiprocessors));
    gpu->ordinal = ordinal;
    gpu->arch = 10 * major + minor;
    gpu->memory = (int64_t)memory;
    gpu->pool_limit = gpu->memory / 2;
    gpu->has_pool = has_pool != 0;
    gpu->default_stream.device = gpu;
    snprintf(gpu->alias, sizeof gpu->alias, "cuda:%d", ordinal);
    return TD_OK;
}

static td_status check_arch(const td_device *gpu)
{
    if (gpu->arch < OLDEST_ARCH) {
        return tdi_fail(TD_NO_DEVICE,
                        "%s (%s) is sm_%d, and Treadle needs sm_%d or later; CUDA_VISIBLE_DEVICES "
                        "can hide it",
                        gpu->alias, gpu->name, gpu->arch, OLDEST_ARCH);
    }
    if (gpu->arch < tdi_nvrtc.archs[0]) {
        return tdi_fail(TD_NO_DEVICE,
                        "%s (%s) is sm_%d, which NVRTC %d.%d no longer supports; replace it with: "
                        "pip install 'treadle[cuda12]'",
                        gpu->alias, gpu->name, gpu->arch, tdi_nvrtc.major, tdi_nvrtc.minor);
    }
    return TD_OK;
}

static td_status load_gpus(void)
{
    TDI_TRY(tdi_driver_open());
    int count = 0;
    TDI_TRY(tdi_driver_status(tdi_driver.cuDeviceGetCount(&count), "cuDeviceGetCount"));
    if (count < 1) {
        return tdi_fail(TD_NO_DEVICE, "the NVIDIA driver found no GPU");
    }
    count = count < MAX_GPUS ? count : MAX_GPUS;
    int major = tdi_driver.version / 1000;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        TDI_TRY(describe_gpu(&gpus[ordinal], ordinal));
        /* CUDA 13 compiles for nothing older. */
        major = gpus[ordinal].arch < 75 ? 12 : major;
    }
    TDI_TRY(tdi_nvrtc_open(major));
    for (int ordinal = 0; ordinal < count; ordinal++) {
        TDI_TRY(check_arch(&gpus[ordinal]));
    }
    gpu_count = count;
    return TD_OK;
}

/* Fails, with the reason, if no GPU is usable. */
static td_status require_gpus(void)
{
    if (!gpus_searched) {
        tdi_lock(TDI_LOCK_DEVICES);
        if (!gpus_searched && load_gpus() != TD_OK) {
            snprintf(why_no_gpu, sizeof why_no_gpu, "%s", td_last_error());
        }
        gpus_searched = true;
        tdi_unlock(TDI_LOCK_DEVICES);
    }
    if (gpu_count == 0) {
        return tdi_fail(TD_NO_DEVICE, "no GPU is usable: %s", why_no_gpu);
    }
    return tdi_driver_check_fork();
}

td_device *td_cpu(void)
{
    return &cpu;
}

int td_gpu_count(void)
{
    return require_gpus() == TD_OK ? gpu_count : 0;
}

td_status td_gpu(int ordinal, td_device **out)
{
    TDI_REQUIRE(out);
    TDI_TRY(require_gpus());
    if (ordinal < 0 || ordinal >= gpu_count) {
        return tdi_fail(TD_NO_DEVICE, "there is no cuda:%d; the last GPU is cuda:%d", ordinal,
                        gpu_count - 1);
    }
    *out = &gpus[ordinal];
    return TD_OK;
}

td_status tdi_device_of_pointer(const void *pointer, td_device **out)
{
    TDI_TRY(require_gpus());
    int ordinal = -1;
    if (tdi_driver.cuPointerGetAttribute(&ordinal, TDI_CU_POINTER_ORDINAL, pointer) != 0 ||
        ordinal < 0) {
        return tdi_fail(TD_INVALID, "%p is not the address of CUDA memory", pointer);
    }
    return td_gpu(ordinal, out);
}

/* As td_device_find, where "cuda" is GPU 0. */
static td_status parse_alias(const char *alias, td_device **out)
{
    if (strcmp(alias, "cpu") == 0) {
        *out = &cpu;
        return TD_OK;
    }
    if (strcmp(alias, "cuda") == 0) {
        return td_gpu(0, out);
    }
    if (strncmp(alias, "cuda:", 5) == 0 && isdigit((unsigned char)alias[5])) {
        char *end = NULL;
        const long ordinal = strtol(alias + 5, &end, 10);
        if (*end == '\0' && ordinal <= INT32_MAX) {
            return td_gpu((int)ordinal, out);
        }
    }
    return tdi_fail(TD_INVALID, "device must be 'cpu', 'cuda' or 'cuda:N', got '%s'", alias);
}

td_status td_device_find(const char *alias, td_device **out)
{
    TDI_REQUIRE(alias);
    TDI_REQUIRE(out);
    td_device *current = NULL;
    if (strcmp(alias, "cuda") == 0 && td_get_device(&current) == TD_OK && tdi_is_gpu(current)) {
        *out = current;
        return TD_OK;
    }
    return parse_alias(alias, out);
}

td_status td_get_device(td_device **out)
{
    TDI_REQUIRE(out);
    if (current_device != NULL || default_device != NULL) {
        *out = current_device != NULL ? current_device : default_device;
        return TD_OK;
    }
    const char *setting = getenv("TREADLE_DEVICE");
    if (setting == NULL || setting[0] == '\0') {
        *out = td_gpu_count() > 0 ? &gpus[0] : &cpu;
        return TD_OK;
    }
    const td_status status = parse_alias(setting, out);
    return status == TD_OK ? TD_OK : tdi_fail(status, "TREADLE_DEVICE: %s", td_last_error());
}

void td_set_device(td_device *device)
{
    current_device = device;
}

void tdi_set_default_device(td_device *device)
{
    default_device = device;
}

const char *td_device_alias(const td_device *device)
{
    return device->alias;
}

const char *td_device_name(const td_device *device)
{
    return device->name;
}

int td_device_ordinal(const td_device *device)
{
    return device->ordinal;
}

int td_device_arch(const td_device *device)
{
    return device->arch;
}

int64_t td_device_memory(const td_device *device)
{
    return device->memory;
}

bool td_device_can_access(td_device *device, td_device *peer)
{
    int can_access = 0;
    return device == peer ||
           (tdi_is_gpu(device) && tdi_is_gpu(peer) && tdi_driver_check_fork() == TD_OK &&
            tdi_driver.cuDeviceCanAccessPeer(&can_access, device->handle, peer->handle) == 0 &&
            can_access != 0);
}

td_status tdi_device_drain(td_device *device)
{
    if (device->context == NULL) {
        return TD_OK;
    }
    TDI_TRY(TDI_CUDA(device, cuCtxSynchronize, ));
    tdi_retire_all_finished();
    return TD_OK;
}

td_status td_device_synchronize(td_device *device)
{
    TDI_REQUIRE(device);
    TDI_TRY(tdi_refuse_in_capture("waiting for the device", device));
    TDI_TRY(tdi_device_drain(device));
    return tdi_take_fault(device);
}
