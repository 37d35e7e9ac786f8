#include "jit/emulate/build.h"
#include "jit/emulate/emulate.h"
#include "jit/emulate/fault.h"
#include "jit/library.h"

#include <dlfcn.h>
#include <stdlib.h>

struct tdi_emulated_module {
    tdi_library library;
    const tdi_emulated_exports *exports;
    char warnings[];
};

static td_status load(const tdi_blob *built, const tdi_path *folder, tdi_emulated_module **out)
{
    const size_t warning_size = strlen(built->data) + 1;
    tdi_emulated_module *module = malloc(sizeof *module + warning_size);
    if (module == NULL) {
        return tdi_no_memory();
    }
    memcpy(module->warnings, built->data, warning_size);
    const tdi_blob object = {built->data + warning_size, built->size - warning_size};
    const td_status status = tdi_library_open(&object, folder, "tdi_exports", &module->library);
    if (status != TD_OK) {
        free(module);
        return status;
    }
    module->exports = module->library.entry;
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
    tdi_library_close(&module->library);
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
