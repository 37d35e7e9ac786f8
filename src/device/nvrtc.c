#include "device/nvrtc.h"

#include "device/wheels.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

tdi_nvrtc_api tdi_nvrtc;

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
    try_headers(tdi_toolkit_folder(), "include", api);
}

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

td_status tdi_nvrtc_open(int driver_major)
{
    int major = driver_major;
    if (tdi_find_library("cuda_nvrtc", &major, open_in)) {
        return TD_OK;
    }
    return tdi_fail(TD_NO_DEVICE,
                    "NVRTC (libnvrtc.so.%d), which compiles the kernels, was not found; install it "
                    "with: pip install 'treadle[cuda%d]'",
                    major, major);
}
