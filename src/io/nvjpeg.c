#include "io/nvjpeg.h"

#include "base/lock.h"
#include "device/driver.h"
#include "device/wheels.h"

#include <limits.h>
#include <stdio.h>

tdi_nvjpeg_api tdi_nvjpeg;

static bool open_in(const char *folder, int major)
{
#define SYMBOL(name, parameters) {#name, offsetof(tdi_nvjpeg_api, name)},
    static const tdi_symbol symbols[] = {TDI_NVJPEG_FUNCTIONS(SYMBOL){NULL, 0}};

    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%slibnvjpeg.so.%d", folder, major);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return library != NULL && tdi_find_symbols(library, symbols, &tdi_nvjpeg) == TD_OK;
}

td_status tdi_nvjpeg_open(void)
{
    static bool is_open;
    int major = tdi_driver.version / 1000;
    tdi_lock(TDI_LOCK_DEVICES);
    const bool is_found = is_open = is_open || tdi_find_library("nvjpeg", &major, open_in);
    tdi_unlock(TDI_LOCK_DEVICES);
    return is_found
               ? TD_OK
               : tdi_fail(TD_UNSUPPORTED,
                          "nvJPEG (libnvjpeg.so.%d) was not found; install it with: pip install "
                          "'treadle[cuda%d]'",
                          major, major);
}
