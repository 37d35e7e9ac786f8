#include "launch/exported_code.h"

#include "base/intern.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

/* Users' programs hold code for kernel/abi.h as it was in format 1. Changing that header takes a
 * new format, and a conversion of each launch for the old one. tests/c/test_exported.c runs a
 * sample. */
_Static_assert(sizeof(tdk_launch) == 128 && sizeof(tdk_array) == 112 && sizeof(tdk_fault) == 32,
               "exported kernels depend on this layout");
_Static_assert(sizeof(td_exported_kernel) == 64 && sizeof(td_exported_code) == 56 &&
                   sizeof(td_exported_parameter) == 32 && sizeof(td_exported_site) == 16,
               "exported kernels depend on this layout");

static const td_exported_code *choose(const td_exported_kernel *kernel, const tdi_program *program,
                                      const tdi_kernel_variant *variant)
{
    bool is_plain = true;
    for (int i = 0; i < program->array_count; i++) {
        is_plain &= variant->arrays[i] == TDI_ARRAY_DENSE;
    }
    for (int i = 0; i < kernel->code_count; i++) {
        const td_exported_code *code = &kernel->codes[i];
        if ((code->cuda != NULL) == variant->is_cuda && (is_plain || code->takes_any_arrays) &&
            (code->is_huge || !variant->is_huge)) {
            return code;
        }
    }
    return NULL;
}

/* It copies all text, since a plugin that holds a kernel may be unloaded. */
static td_status translation_of(const td_exported_code *code, tdi_translation *out)
{
    *out = (tdi_translation){.source = code->cuda != NULL ? strdup(code->cuda) : NULL,
                             .sites = calloc((size_t)code->site_count + 1, sizeof *out->sites),
                             .site_count = code->site_count,
                             .cost = code->cost,
                             .shared_atomics = code->shared_atomics,
                             .has_loops = code->has_loops,
                             .has_run = code->run != NULL,
                             .is_brief = code->is_brief};
    bool is_whole = out->sites != NULL && (out->source != NULL || code->cuda == NULL);
    for (int i = 0; is_whole && i < code->site_count; i++) {
        const td_status failure = code->sites[i].failure;
        out->sites[i].kind = failure == TD_BAD_INDEX      ? TDI_FAULT_INDEX
                             : failure == TD_ZERO_DIVISOR ? TDI_FAULT_DIVISION
                                                          : TDI_FAULT_ASSERTION;
        out->sites[i].text = tdi_intern(code->sites[i].text);
        is_whole = out->sites[i].text != NULL;
    }
    if (!is_whole) {
        tdi_translation_free(out);
        return tdi_no_memory();
    }
    return TD_OK;
}

td_status tdi_load_exported(const td_exported_kernel *kernel, const tdi_program *program,
                            const tdi_kernel_variant *variant, td_device *device,
                            tdi_compiled **out)
{
    const td_exported_code *code = choose(kernel, program, variant);
    if (code == NULL) {
        return tdi_fail(TD_UNSUPPORTED, "kernel '%s' was exported with no code for this launch",
                        program->name);
    }
    tdi_translation translation;
    TDI_TRY(translation_of(code, &translation));
    if (variant->is_cuda) {
        return tdi_compile_translation(program, &translation, device, out);
    }
    tdi_compiled *linked = malloc(sizeof *linked);
    if (linked == NULL) {
        tdi_translation_free(&translation);
        return tdi_no_memory();
    }
    *linked = (tdi_compiled){.name = program->name,
                             .translation = translation,
                             .threads = (tdk_threads_fn)code->threads,
                             .run = (tdk_run_fn)code->run};
    *out = linked;
    return TD_OK;
}
