#include "jit/library.h"

#include "base/lock.h"
#include "base/sanitize.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* What is built names no library, so it sees only those that are loaded for the whole process. */
static void publish_libm(void)
{
    dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL);
}

/* The lock keeps a fork from copying the loader's lists while they change. */
static void *load(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tdi_lock(TDI_LOCK_LOADER);
    pthread_once(&once, publish_libm);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    tdi_unlock(TDI_LOCK_LOADER);
    return handle;
}

/* A sanitizer's report reads line numbers from the file, after its folder has gone. Half of the
 * descriptors are left for the program. */
static int hold_open(const tdi_path *path)
{
    const int file = open(path->text, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && file > sysconf(_SC_OPEN_MAX) / 2) {
        close(file);
        return -1;
    }
    return file;
}

static void explain_failure(void)
{
    const char *reason = dlerror();
    const char *undefined = reason != NULL ? strstr(reason, "undefined symbol") : NULL;
    if (undefined != NULL) {
        tdi_set_message("%s", undefined);
    } else {
        tdi_set_message("cannot load the compiled module: %s. If that folder may not hold "
                        "programs, set TMPDIR to one that may",
                        reason != NULL ? reason : "it lacks its entry point");
    }
}

td_status tdi_library_open(const tdi_blob *object, const tdi_path *folder, const char *entry,
                           tdi_library *out)
{
    TDI_TRY(tdi_folder_write(folder, "module.so", object->data, object->size));
    tdi_path path = tdi_folder_path(folder, "module.so");
    tdi_library library = {.file = TDI_SANITIZED ? hold_open(&path) : -1};
    if (library.file >= 0) {
        snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", (int)getpid(), library.file);
    }
    library.handle = load(path.text);
    library.entry = library.handle != NULL ? dlsym(library.handle, entry) : NULL;
    if (library.entry == NULL) {
        explain_failure();
        tdi_library_close(&library);
        return TD_COMPILE_FAILED;
    }
    *out = library;
    return TD_OK;
}

void tdi_library_close(const tdi_library *library)
{
    if (library->handle != NULL) {
        tdi_lock(TDI_LOCK_LOADER);
        dlclose(library->handle);
        tdi_unlock(TDI_LOCK_LOADER);
    }
    if (library->file >= 0) {
        close(library->file);
    }
}
