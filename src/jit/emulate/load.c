#include "jit/emulate/build.h"
#include "jit/emulate/emulate.h"
#include "jit/emulate/fault.h"
#include "jit/emulate/sanitize.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct tdi_emulated_module {
    void *library;
    const tdi_emulated_exports *exports;
    int file; /* kept open under ASan, else -1 */
    char warnings[];
};

/* Modules name no library, so they see only those that are loaded for the whole process. */
static void publish_libm(void)
{
    dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL);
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

static td_status open_library(const tdi_path *folder, tdi_emulated_module *module)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, publish_libm);
    tdi_path path = tdi_folder_path(folder, "module.so");
    module->file = TDI_SANITIZED ? hold_open(&path) : -1;
    if (module->file >= 0) {
        snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", (int)getpid(), module->file);
    }
    module->library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    module->exports = module->library != NULL ? dlsym(module->library, "tdi_exports") : NULL;
    if (module->exports != NULL) {
        return TD_OK;
    }
    const char *reason = dlerror();
    const char *undefined = reason != NULL ? strstr(reason, "undefined symbol") : NULL;
    if (undefined != NULL) {
        return tdi_fail(TD_COMPILE_FAILED, "%s", undefined);
    }
    return tdi_fail(TD_COMPILE_FAILED,
                    "cannot load the compiled module: %s. If that folder may "
                    "not hold programs, set TMPDIR to one that may",
                    reason);
}

static td_status load(const tdi_blob *built, const tdi_path *folder, tdi_emulated_module **out)
{
    const size_t warning_size = strlen(built->data) + 1;
    TDI_TRY(tdi_folder_write(folder, "module.so", built->data + warning_size,
                             built->size - warning_size));
    tdi_emulated_module *module = malloc(sizeof *module + warning_size);
    if (module == NULL) {
        return tdi_no_memory();
    }
    memcpy(module->warnings, built->data, warning_size);
    const td_status status = open_library(folder, module);
    if (status != TD_OK) {
        tdi_emulated_free(module);
        return status;
    }
    tdi_faults_catch();
    *out = module;
    return TD_OK;
}

td_status tdi_emulated_build(const tdi_source *source, tdi_emulated_module **out)
{
    tdi_path folder;
    TDI_TRY(tdi_folder_new(&folder));
    tdi_blob built = {0};
    td_status status = tdi_compile_for_cpu(source, &folder, &built);
    if (status == TD_OK) {
        status = load(&built, &folder, out);
    }
    free(built.data);
    tdi_folder_remove(&folder);
    return status;
}

void tdi_emulated_free(tdi_emulated_module *module)
{
    if (module->library != NULL) {
        dlclose(module->library);
    }
    if (module->file >= 0) {
        close(module->file);
    }
    free(module);
}

const char *tdi_emulated_warnings(const tdi_emulated_module *module)
{
    return module->warnings;
}

static bool equal_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || *a == '\0') {
            return *a == *b;
        }
    }
}

td_status tdi_emulated_find_kernel(const tdi_emulated_module *module, const char *name,
                                   tdi_emulated_kernel **out)
{
    tdi_emulated_kernel *found = NULL;
    for (tdi_emulated_kernel *const *kernel = module->exports->kernels; *kernel != NULL; kernel++) {
        if (equal_but_for_spaces((*kernel)->name, name)) {
            if (found != NULL) {
                return tdi_fail(TD_INVALID, "the module has several kernels named '%s'", name);
            }
            found = *kernel;
        }
    }
    if (found == NULL) {
        return tdi_fail(TD_INVALID, "the module has no kernel named '%s'", name);
    }
    *out = found;
    return TD_OK;
}

td_status tdi_emulated_find_global(const tdi_emulated_module *module, const char *name,
                                   void **address, size_t *size)
{
    for (const tdi_emulated_global *const *global = module->exports->globals; *global != NULL;
         global++) {
        if (strcmp((*global)->name, name) != 0) {
            continue;
        }
        /* Its memory is read-only, and a copy into it would end the process. */
        if ((*global)->is_const) {
            return tdi_fail(TD_UNSUPPORTED, "'%s' is const, so the CPU gives no address for it",
                            name);
        }
        *address = (void *)(*global)->address;
        *size = (*global)->size;
        return TD_OK;
    }
    return tdi_fail(TD_INVALID, "the module has no __device__ or __constant__ variable named '%s'",
                    name);
}

const char *tdi_emulated_signature(const tdi_emulated_kernel *kernel)
{
    void *address = NULL;
    memcpy((void *)&address, (const void *)&kernel->signature, sizeof address);
    Dl_info symbol;
    return dladdr(address, &symbol) != 0 && symbol.dli_saddr == address ? symbol.dli_sname : NULL;
}
