#include "device/nvrtc.h"

#include "base/lock.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_WHEEL_FOLDERS = 16,
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 13
};

tdi_nvrtc_api tdi_nvrtc;

static char *wheel_folders[MAX_WHEEL_FOLDERS];
static int wheel_folder_count;

td_status tdi_add_wheel_folder(const char *folder)
{
    td_status status = TD_OK;
    tdi_lock(TDI_LOCK_DEVICES);
    if (wheel_folder_count < MAX_WHEEL_FOLDERS) {
        char *copy = strdup(folder);
        if (copy == NULL) {
            status = tdi_no_memory();
        } else {
            wheel_folders[wheel_folder_count++] = copy;
        }
    }
    tdi_unlock(TDI_LOCK_DEVICES);
    return status;
}

static const char *toolkit_folder(void)
{
    const char *toolkit = getenv("CUDA_HOME");
    return toolkit != NULL ? toolkit : "/usr/local/cuda";
}

static void try_headers(const char *parent, const char *child, tdi_nvrtc_api *api)
{
    char path[sizeof *api->header_folders + 16];
    snprintf(path, sizeof path, "%s/%s/cuda_fp16.h", parent, child);
    if (access(path, R_OK) == 0) {
        snprintf(api->header_folders[api->header_folder_count++], sizeof *api->header_folders,
                 "%s/%s", parent, child);
    }
}

static void find_headers(void *library, tdi_nvrtc_api *api)
{
    char origin[PATH_MAX] = "";
    dlinfo(library, RTLD_DI_ORIGIN, origin);
    try_headers(origin, "../include", api);
    try_headers(origin, "../../cuda_runtime/include", api);
    try_headers(toolkit_folder(), "include", api);
}

/* `folder` ends in a slash, or is empty to use the loader's own search. */
static bool open_in(const char *folder, int major)
{
#define SYMBOL(name, parameters) {#name, offsetof(tdi_nvrtc_api, name)},
    static const tdi_symbol symbols[] = {TDI_NVRTC_FUNCTIONS(SYMBOL)
                                             SYMBOL(nvrtcGetErrorString, ()){NULL, 0}};

    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%slibnvrtc.so.%d", folder, major);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    tdi_nvrtc_api api = {0};
    if (library == NULL || tdi_find_symbols(library, symbols, &api) != TD_OK ||
        api.nvrtcVersion(&api.major, &api.minor) != 0 ||
        api.nvrtcGetNumSupportedArchs(&api.arch_count) != 0 || api.arch_count < 1 ||
        api.arch_count > TDI_MAX_ARCHS || api.nvrtcGetSupportedArchs(api.archs) != 0) {
        return false;
    }
    /* NVRTC asks for this by name when it compiles, and a wheel's folder is on no search path. */
    snprintf(path, sizeof path, "%slibnvrtc-builtins.so.%d.%d", folder, api.major, api.minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
    find_headers(library, &api);
    tdi_nvrtc = api;
    return true;
}

static bool open_major(int major)
{
    char folder[PATH_MAX];
    for (int i = 0; i < wheel_folder_count; i++) {
        snprintf(folder, sizeof folder, "%s/%s/lib/", wheel_folders[i],
                 major == 12 ? "cuda_nvrtc" : "cu13");
        if (open_in(folder, major)) {
            return true;
        }
    }
    snprintf(folder, sizeof folder, "%s/lib64/", toolkit_folder());
    return open_in("", major) || open_in(folder, major);
}

td_status tdi_nvrtc_open(int driver_major)
{
    const int newest = driver_major < NEWEST_MAJOR ? driver_major : NEWEST_MAJOR;
    for (int major = newest; major >= OLDEST_MAJOR; major--) {
        if (open_major(major)) {
            return TD_OK;
        }
    }
    return tdi_fail(TD_NO_DEVICE,
                    "NVRTC (libnvrtc.so.%d), which compiles the kernels, was not found; install it "
                    "with: pip install 'treadle[cuda%d]'",
                    newest, newest);
}
