#include "device/driver.h"

#include "base/lock.h"
#include "base/status.h"
#include "device/device.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

enum {
    OLDEST_DRIVER = 12000,
    RESULT_FORKED = -1
};

tdi_driver_api tdi_driver;

static bool forked;
static _Thread_local bool pushed_context;
static _Thread_local int entry_result;

static void note_fork(void)
{
    forked = true;
}

static td_status find_functions(void *library)
{
#define SYMBOL(name, parameters, suffix) {#name suffix, offsetof(tdi_driver_api, name)},
    static const tdi_symbol symbols[] = {TDI_DRIVER_FUNCTIONS(SYMBOL){NULL, 0}};
    return tdi_find_symbols(library, symbols, &tdi_driver);
}

td_status tdi_driver_open(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        return tdi_fail(TD_NO_DEVICE, "the NVIDIA driver is not installed (%s)", dlerror());
    }
    int (*get_version)(int *) = NULL;
    static const tdi_symbol version_symbol[] = {{"cuDriverGetVersion", 0}, {NULL, 0}};
    TDI_TRY(tdi_find_symbols(library, version_symbol, (void *)&get_version));
    get_version(&tdi_driver.version);
    if (tdi_driver.version < OLDEST_DRIVER) {
        return tdi_fail(TD_NO_DEVICE,
                        "the NVIDIA driver supports CUDA %d.%d, and Treadle needs 12.0: install "
                        "driver 525 or later",
                        tdi_driver.version / 1000, tdi_driver.version % 1000 / 10);
    }
    TDI_TRY(find_functions(library));
    pthread_atfork(NULL, NULL, note_fork);
    return tdi_driver_status(tdi_driver.cuInit(0), "cuInit");
}

td_status tdi_driver_check_fork(void)
{
    return tdi_driver_status(forked ? RESULT_FORKED : 0, "fork");
}

static bool spoils_context(int result)
{
    return result == 226 || result == 700 || result == 702 || result == 710 ||
           (result >= 714 && result <= 719) || result == 721 || result == 810 || result == 911;
}

td_status tdi_driver_status(int result, const char *call)
{
    if (result == 0) {
        return TD_OK;
    }
    if (result == RESULT_FORKED) {
        return tdi_fail(TD_NO_DEVICE,
                        "CUDA cannot be used in a process that was forked after a GPU "
                        "was first used; start it with the 'spawn' method instead");
    }
    const char *text = NULL;
    tdi_driver.cuGetErrorString(result, &text);
    return tdi_fail(result == TDI_CU_OUT_OF_MEMORY ? TD_NO_MEMORY : TD_DEVICE_FAILED,
                    "%s: %s (CUDA error %d)%s", call, text != NULL ? text : "unknown error", result,
                    spoils_context(result)
                        ? "; earlier GPU work may be the cause, and this process "
                          "can no longer use that GPU"
                        : "");
}

/* A context takes hundreds of megabytes, so a GPU gets one only when it is first used. */
static int retain_context(td_device *device)
{
    int result = 0;
    tdi_lock(TDI_LOCK_DEVICES);
    if (device->context == NULL) {
        void *context = NULL;
        result = tdi_driver.cuDevicePrimaryCtxRetain(&context, device->handle);
        device->context = result == 0 ? context : NULL;
    }
    tdi_unlock(TDI_LOCK_DEVICES);
    return result;
}

bool tdi_context_enter(td_device *device)
{
    int result = forked ? RESULT_FORKED : 0;
    if (result == 0 && device->context == NULL) {
        result = retain_context(device);
    }
    void *current = NULL;
    if (result == 0) {
        result = tdi_driver.cuCtxGetCurrent(&current);
    }
    pushed_context = false;
    if (result == 0 && current != device->context) {
        result = tdi_driver.cuCtxPushCurrent(device->context);
        pushed_context = result == 0;
    }
    entry_result = result;
    return result == 0;
}

int tdi_context_leave(int result)
{
    if (pushed_context) {
        void *context = NULL;
        tdi_driver.cuCtxPopCurrent(&context);
    }
    return entry_result != 0 ? entry_result : result;
}

td_status tdi_context_handle(td_device *device, void **out)
{
    *out = NULL;
    return tdi_is_gpu(device) ? TDI_CUDA(device, cuCtxGetCurrent, out) : TD_OK;
}

td_status tdi_context_push(td_device *device)
{
    void *context = NULL;
    TDI_TRY(tdi_context_handle(device, &context));
    return tdi_driver_status(context != NULL ? tdi_driver.cuCtxPushCurrent(context) : 0,
                             "cuCtxPushCurrent");
}

td_status tdi_context_pop(td_device *device)
{
    void *context = NULL;
    return tdi_driver_status(tdi_is_gpu(device) ? tdi_driver.cuCtxPopCurrent(&context) : 0,
                             "cuCtxPopCurrent");
}
