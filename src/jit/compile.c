#include "jit/compile.h"

#include "base/arena.h"
#include "device/nvrtc.h"
#include "jit/underway.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct target {
    bool is_cubin;
    char option[48];
} target;

/* Machine code loads on any driver of NVRTC's major version, which PTX does not. So PTX is only for
 * a GPU that NVRTC does not know. */
static target choose_target(int arch)
{
    int known = tdi_nvrtc.archs[0];
    for (int i = 0; i < tdi_nvrtc.arch_count && tdi_nvrtc.archs[i] <= arch; i++) {
        known = tdi_nvrtc.archs[i];
    }
    target chosen = {.is_cubin = known / 10 == arch / 10};
    snprintf(chosen.option, sizeof chosen.option, "--gpu-architecture=%s_%d",
             chosen.is_cubin ? "sm" : "compute", known);
    return chosen;
}

static void append_log(tdi_nvrtc_program program, tdi_text *out)
{
    size_t size = 0;
    if (program == NULL || tdi_nvrtc.nvrtcGetProgramLogSize(program, &size) != 0) {
        return;
    }
    char *log = calloc(size + 1, 1);
    if (log == NULL) {
        out->failed = true;
        return;
    }
    tdi_nvrtc.nvrtcGetProgramLog(program, log);
    tdi_text_append(out, "%s", log);
    free(log);
}

static td_status report_failure(tdi_nvrtc_program program, int result, const tdi_source *source)
{
    tdi_text log = {0};
    append_log(program, &log);
    tdi_set_message("%s did not compile (%s):\n%s", source->main.name,
                    tdi_nvrtc.nvrtcGetErrorString(result), log.data != NULL ? log.data : "");
    tdi_text_discard(&log);
    if (source->error_log != NULL) {
        append_log(program, source->error_log);
    }
    return TD_COMPILE_FAILED;
}

/* The result is the image, its notes, and the image's size. */
static td_status take_image(tdi_nvrtc_program program, const tdi_source *source, bool is_cubin,
                            tdi_blob *out)
{
    tdi_text notes = {0};
    append_log(program, &notes);
    tdi_text_append(&notes, "%c", '\0');
    for (int i = 0; i < source->expression_count; i++) {
        const char *symbol = "";
        tdi_nvrtc.nvrtcGetLoweredName(program, source->expressions[i], &symbol);
        tdi_text_append(&notes, "%s%c", symbol, '\0');
    }
    size_t size = 0;
    (is_cubin ? tdi_nvrtc.nvrtcGetCUBINSize : tdi_nvrtc.nvrtcGetPTXSize)(program, &size);
    char *data = notes.failed ? NULL : malloc(size + notes.length + sizeof size);
    if (data != NULL) {
        (is_cubin ? tdi_nvrtc.nvrtcGetCUBIN : tdi_nvrtc.nvrtcGetPTX)(program, data);
        memcpy(data + size, notes.data, notes.length);
        memcpy(data + size + notes.length, &size, sizeof size);
        *out = (tdi_blob){data, size + notes.length + sizeof size};
    }
    tdi_text_discard(&notes);
    return data != NULL ? TD_OK : tdi_no_memory();
}

const char *tdi_image_notes(const tdi_blob *image)
{
    size_t size = 0;
    memcpy(&size, image->data + image->size - sizeof size, sizeof size);
    return image->data + size;
}

static td_status run_nvrtc(tdi_arena *arena, const tdi_source *source, const target *chosen,
                           tdi_blob *out)
{
    const size_t header_count = (size_t)source->header_count;
    const char **names = (const char **)tdi_arena_alloc(arena, header_count, sizeof *names);
    const char **texts = (const char **)tdi_arena_alloc(arena, header_count, sizeof *texts);
    const char **options =
        (const char **)tdi_arena_alloc(arena, (size_t)source->option_count + 2, sizeof *options);
    if (names == NULL || texts == NULL || options == NULL) {
        return tdi_no_memory();
    }
    for (int i = 0; i < source->header_count; i++) {
        names[i] = source->headers[i].name;
        texts[i] = source->headers[i].text;
    }
    int count = 0;
    options[count++] = chosen->option;
    /* From 12.9 NVRTC has a cache of its own, which ours makes redundant. */
    if (100 * tdi_nvrtc.major + tdi_nvrtc.minor >= 1209) {
        options[count++] = "--no-cache";
    }
    for (int i = 0; i < source->option_count; i++) {
        options[count++] = source->options[i];
    }

    tdi_nvrtc_program program = NULL;
    int result = tdi_nvrtc.nvrtcCreateProgram(&program, source->main.text, source->main.name,
                                              source->header_count, texts, names);
    for (int i = 0; result == 0 && i < source->expression_count; i++) {
        result = tdi_nvrtc.nvrtcAddNameExpression(program, source->expressions[i]);
    }
    if (result == 0) {
        result = tdi_nvrtc.nvrtcCompileProgram(program, count, options);
    }
    const td_status status = result == 0 ? take_image(program, source, chosen->is_cubin, out)
                                         : report_failure(program, result, source);
    if (program != NULL) {
        tdi_nvrtc.nvrtcDestroyProgram(&program);
    }
    return status;
}

td_status tdi_compile_for_gpu(const tdi_source *source, int arch, tdi_blob *out)
{
    const target chosen = choose_target(arch);
    const int version[] = {tdi_nvrtc.major, tdi_nvrtc.minor};
    tdi_hash key = tdi_hash_string(TDI_HASH_START, chosen.option);
    key = tdi_source_hash(tdi_hash_bytes(key, version, sizeof version), source);
    key = tdi_hash_bytes(key, &source->included_files, sizeof source->included_files);
    for (int i = 0; i < source->expression_count; i++) {
        key = tdi_hash_string(key, source->expressions[i]);
    }
    if (!source->skips_cache && tdi_cache_read(key, out)) {
        return TD_OK;
    }
    TDI_TRY(tdi_compilation_begin());
    tdi_arena arena = {0};
    const td_status status = run_nvrtc(&arena, source, &chosen, out);
    tdi_arena_free(&arena);
    if (status == TD_OK && !source->skips_cache) {
        tdi_cache_write(key, out);
    }
    tdi_compilation_end();
    return status;
}
