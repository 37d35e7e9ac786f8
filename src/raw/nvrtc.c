/* Modules on a GPU. NVRTC gives a kernel's symbol and type only if it is asked for them by name
 * before it compiles. So it is asked about the kernels that the text seems to define, and any other
 * costs a compilation of its own when it is looked up. */
#include "device/device.h"
#include "device/driver.h"
#include "jit/compile.h"
#include "profile/span.h"
#include "raw/module.h"
#include "raw/source.h"

#include <stdlib.h>

static const char *next_note(const char *note)
{
    return note + strlen(note) + 1;
}

/* Writes two expressions: for the kernel's symbol, and for its signature. */
static bool ask_about(const char *name, tdi_arena *arena, const char **expressions)
{
    expressions[0] = tdi_keep_format(arena, "%s", name);
    expressions[1] = tdi_keep_format(
        arena, "tdi_signature<decltype(%s), tdi_layout_of<decltype(%s)>::tdi_type>", name, name);
    return expressions[0] != NULL && expressions[1] != NULL;
}

static td_status ask_about_all(td_module *module, tdi_source *source)
{
    size_t count = 0;
    for (const tdi_kernel_declaration *d = module->declarations; d != NULL; d = d->next) {
        count += 2;
    }
    const char **expressions =
        (const char **)tdi_arena_alloc(&module->arena, count + 1, sizeof(char *));
    if (expressions == NULL) {
        return tdi_no_memory();
    }
    source->expressions = expressions;
    for (const tdi_kernel_declaration *d = module->declarations; d != NULL; d = d->next) {
        if (!d->is_template) {
            if (!ask_about(d->name, &module->arena, expressions + source->expression_count)) {
                return tdi_no_memory();
            }
            source->expression_count += 2;
        }
    }
    return TD_OK;
}

/* Moves `*note` on by two. */
static td_status keep_answers(const char **note, tdi_arena *arena, tdi_kernel_declaration *out)
{
    *note = next_note(*note);
    out->symbol = tdi_keep_format(arena, "%s", *note);
    *note = next_note(*note);
    out->signature = tdi_keep_format(arena, "%s", *note);
    return out->symbol != NULL && out->signature != NULL ? TD_OK : tdi_no_memory();
}

static td_status load(td_module *module, td_device *gpu, const tdi_blob *image, bool has_answers,
                      tdi_text *log)
{
    const char *note = tdi_image_notes(image);
    tdi_text_append(log, "%s", note);
    for (tdi_kernel_declaration *d = module->declarations; has_answers && d != NULL; d = d->next) {
        if (!d->is_template) {
            TDI_TRY(keep_answers(&note, &module->arena, d));
        }
    }
    void *handle = NULL;
    TDI_TRY(TDI_CUDA(gpu, cuModuleLoadData, &handle, image->data));
    module->loaded = (tdi_module){gpu, handle};
    return TD_OK;
}

td_status tdi_gpu_module_build(td_module *module, td_device *gpu, tdi_text *log)
{
    tdi_source asking = module->source;
    TDI_TRY(ask_about_all(module, &asking));
    tdi_blob image = {0};
    /* A wrong guess fails too, so only a compilation with no questions judges the source. */
    const bool has_answers =
        asking.expression_count > 0 && tdi_compile_for_gpu(&asking, gpu->arch, &image) == TD_OK;
    if (!has_answers) {
        tdi_source plain = module->source;
        plain.error_log = log;
        TDI_TRY(tdi_compile_for_gpu(&plain, gpu->arch, &image));
    }
    const td_status status = load(module, gpu, &image, has_answers, log);
    free(image.data);
    return status;
}

static td_status no_such_kernel(const char *name)
{
    return tdi_fail(TD_INVALID, "the module has no kernel named '%s', or has several", name);
}

/* A name becomes part of an expression, so it must be nothing more than a name. */
static bool is_name(const char *name)
{
    for (const char *c = name; *c != '\0'; c++) {
        const bool is_letter = (*c | 32) >= 'a' && (*c | 32) <= 'z';
        if (!is_letter && (unsigned char)*c < 128 && strchr("0123456789_:<>,*- ", *c) == NULL) {
            return false;
        }
    }
    return name[0] != '\0';
}

/* The type must be that of the code that is loaded. */
static td_status require_same_includes(const tdi_source *source, const char *name)
{
    tdi_hash now = 0;
    tdi_includes_hash(source, &now);
    if (now != source->included_files) {
        return tdi_fail(TD_INVALID, "%s: an included file has changed; compile the module again",
                        name);
    }
    return TD_OK;
}

static td_status ask_later(const td_module *module, td_kernel *kernel, tdi_kernel_declaration *out)
{
    const char *expressions[2];
    if (!is_name(kernel->name)) {
        return no_such_kernel(kernel->name);
    }
    if (!ask_about(kernel->name, &kernel->arena, expressions)) {
        return tdi_no_memory();
    }
    TDI_TRY(require_same_includes(&module->source, kernel->name));
    tdi_source asking = module->source;
    asking.expressions = expressions;
    asking.expression_count = 2;
    tdi_blob image = {0};
    td_status status = TDI_COMPILING(kernel->name, kernel->device,
                                     tdi_compile_for_gpu(&asking, kernel->device->arch, &image));
    if (status == TD_OK) {
        const char *note = tdi_image_notes(&image);
        status = keep_answers(&note, &kernel->arena, out);
    }
    free(image.data);
    return status == TD_COMPILE_FAILED ? no_such_kernel(kernel->name) : status;
}

/* The signature ends with one literal "Lm<number>E" a parameter, as the prelude encodes it. */
static td_status read_layouts(const char *signature, tdi_arena *arena, tdi_kernel_type *out)
{
    static const char marker[] = "11tdi_layoutsIJ";
    const char *next = strstr(signature, marker);
    if (next == NULL) {
        return tdi_fail(TD_UNSUPPORTED, "NVRTC gave an unknown form of signature: %s", signature);
    }
    tdi_parameter_layout *layouts = tdi_arena_alloc(arena, strlen(next), sizeof *layouts);
    if (layouts == NULL) {
        return tdi_no_memory();
    }
    *out = (tdi_kernel_type){signature, layouts, 0};
    for (next += strlen(marker); strncmp(next, "Lm", 2) == 0;) {
        char *end = NULL;
        const unsigned long code = strtoul(next + 2, &end, 10);
        layouts[out->count++] = (tdi_parameter_layout){
            .size = (unsigned)(code >> 32), .alignment = (unsigned)code >> 1, .is_enum = code & 1};
        next = end + (*end == 'E');
    }
    return TD_OK;
}

td_status tdi_gpu_kernel_find(const td_module *module, td_kernel *kernel, tdi_kernel_type *out)
{
    const tdi_kernel_declaration *known = tdi_declarations_find(module->declarations, kernel->name);
    tdi_kernel_declaration asked = {0};
    if (known == NULL || known->symbol == NULL) {
        TDI_TRY(ask_later(module, kernel, &asked));
        known = &asked;
    }
    const int result = TDI_CUDA_RESULT(kernel->device, cuModuleGetFunction, &kernel->loaded.handle,
                                       module->loaded.handle, known->symbol);
    if (result == TDI_CU_NOT_FOUND) {
        return no_such_kernel(kernel->name);
    }
    TDI_TRY(tdi_driver_status(result, "cuModuleGetFunction"));
    return read_layouts(known->signature, &kernel->arena, out);
}
