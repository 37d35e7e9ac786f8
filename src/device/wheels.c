#include "device/wheels.h"

#include "base/lock.h"
#include "base/status.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WHEEL_FOLDERS = 16,
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 13
};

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

const char *tdi_toolkit_folder(void)
{
    const char *toolkit = getenv("CUDA_HOME");
    return toolkit != NULL ? toolkit : "/usr/local/cuda";
}

static bool open_major(const char *package, int major, tdi_open_fn open_in)
{
    char folder[PATH_MAX];
    for (int i = 0; i < wheel_folder_count; i++) {
        snprintf(folder, sizeof folder, "%s/%s/lib/", wheel_folders[i],
                 major == 12 ? package : "cu13");
        if (open_in(folder, major)) {
            return true;
        }
    }
    snprintf(folder, sizeof folder, "%s/lib64/", tdi_toolkit_folder());
    return open_in("", major) || open_in(folder, major);
}

bool tdi_find_library(const char *package, int *major, tdi_open_fn open_in)
{
    *major = *major < NEWEST_MAJOR ? *major : NEWEST_MAJOR;
    for (int tried = *major; tried >= OLDEST_MAJOR; tried--) {
        if (open_major(package, tried, open_in)) {
            return true;
        }
    }
    return false;
}
