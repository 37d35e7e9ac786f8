/* A whole translation: the prelude, and the entry points of kernel/abi.h around the thread's work.
 */
#include "kernel/emit/emit.h"

#include "jit/builtin.h"

#include <stdlib.h>
#include <string.h>

enum {
    FUNCTION_COST = 20,
    BRIEF_COST = 160,
    MAX_INLINE_ATOMICS = 48,
};

static const char atomic_functions[] = "TDK_ATOMIC_FUNCTION(tdk_add_shared, earlier + value)\n"
                                       "TDK_ATOMIC_FUNCTION(tdk_exchange_shared, value)\n";

/* Writes an embedded file, unless it is there already, with the files that it includes. A quote or
 * a colon ends the name. */
static void paste(tdi_writer *writer, const char *name)
{
    static const char include[] = "\n#include \"";
    const size_t length = strcspn(name, "\":");
    for (int i = 0; i < tdi_embedded_file_count; i++) {
        const tdi_file *file = &tdi_embedded_files[i];
        if (strncmp(file->name, name, length) != 0 || file->name[length] != '\0' ||
            writer->is_pasted[i]) {
            continue;
        }
        writer->is_pasted[i] = true;
        const char *rest = file->text;
        for (const char *line; (line = strstr(rest, include)) != NULL;
             rest = strchr(line + 1, '\n')) {
            tdi_text_append(&writer->text, "%.*s\n", (int)(line - rest), rest);
            paste(writer, line + strlen(include));
        }
        tdi_text_append(&writer->text, "%s\n", rest);
    }
}

/* `start` and `end` enclose the thread's work; `leave` returns from the function. */
static td_status write_function(tdi_writer *writer, const tdi_code *code, const char *header,
                                const char *start, const char *leave)
{
    writer->code = code;
    tdi_text_append(&writer->text, "%s\n", header);
    tdi_write_preamble(writer);
    tdi_text_append(&writer->text, "    TDK_FAULT_STATE;\n    %s {\n", start);
    TDI_TRY(tdi_write_body(writer));
    tdi_text_append(&writer->text, "    }\n    %s\nfailed:\n    TDK_REPORT;\n    %s\n}\n\n", leave,
                    leave);
    return TD_OK;
}

static void estimate(const tdi_code *code, tdi_translation *out)
{
    for (tdi_id id = 1; id <= code->count; id++) {
        const tdi_instruction it = code->items[id];
        const bool is_function = it.op > TDI_OP_SQRT && it.op <= TDI_OP_ERFC;
        out->cost += tdi_has(it, TDI_EVERYWHERE) ? 0 : is_function ? FUNCTION_COST : 1;
        out->has_loops |= it.op == TDI_OP_LOOP || it.op == TDI_OP_NATIVE;
    }
}

static int count_shared_atomics(const tdi_code *code, tdi_id first, tdi_id end)
{
    int count = 0;
    for (tdi_id id = first; id < end; id++) {
        const tdi_instruction it = code->items[id];
        count += tdi_has(it, TDI_ACCESS) && it.op > TDI_OP_STORE && (it.flags & TDI_OWNED) == 0;
    }
    return count;
}

static td_status write_all(tdi_writer *writer, const tdi_program *program,
                           const tdi_kernel_variant *variant, const tdi_code *code,
                           const tdi_code *run)
{
    tdi_translation *out = writer->translation;
    out->sites = calloc((size_t)code->count + (size_t)run->count + 1, sizeof *out->sites);
    writer->is_pasted = calloc((size_t)tdi_embedded_file_count, sizeof(bool));
    if (out->sites == NULL || writer->is_pasted == NULL) {
        return tdi_no_memory();
    }
    estimate(code, out);
    out->shared_atomics = count_shared_atomics(code, 1, code->count + 1);
    for (tdi_id id = 1; id <= run->count; id++) {
        if (run->items[id].op == TDI_OP_LOOP) {
            out->shared_atomics = count_shared_atomics(run, id, run->items[id].partner);
        }
    }
    writer->calls_atomics = run->count == 0 && out->shared_atomics > MAX_INLINE_ATOMICS;
    out->has_run = run->count > 0;
    out->is_brief = !out->has_loops && out->cost <= BRIEF_COST && !variant->is_huge;
    tdi_text_append(&writer->text, "#define TDK_IS_BRIEF %d\n", out->is_brief);
    tdi_text_append(&writer->text,
                    "#define TDK_RANK %d\n#define TDK_IS_HUGE %d\n#define TDK_ARGUMENT_WORDS %d\n",
                    variant->rank, variant->is_huge,
                    program->parameters->size > 0 ? (program->parameters->size + 7) / 8 : 1);
    paste(writer, "kernel/abi.h");
    if (variant->is_cuda) {
        paste(writer, "kernel/prelude/cuda_values.cuh");
    }
    paste(writer, variant->is_cuda ? "kernel/prelude/cuda.cuh" : "kernel/prelude/c.cuh");
    paste(writer, "kernel/prelude/common.cuh");
    if (writer->calls_atomics && !variant->is_cuda) {
        tdi_text_append(&writer->text, "%s", atomic_functions);
    }
    bool has_halves = false;
    int function_calls = 0;
    for (tdi_id id = 1; id <= code->count; id++) {
        has_halves |= code->items[id].type == TD_F16;
        function_calls += tdi_has_own_function(writer, code->items[id]);
        if (code->items[id].op == TDI_OP_NATIVE) {
            paste(writer, code->items[id].callee);
        }
    }
    if (function_calls > 0) {
        tdi_text_append(&writer->text, "#define TDK_FUNCTION_CALLS %d\n", function_calls);
        paste(writer, "kernel/prelude/functions.cuh");
    }
    if (has_halves) {
        paste(writer, "base/half.h");
    }
    TDI_TRY(write_function(writer, code, "TDK_BEGIN_THREADS", "TDK_FOR_EACH_THREAD", "return;"));
    writer->is_run = true;
    return run->count > 0 ? write_function(writer, run, "TDK_BEGIN_RUN", "", "return 1;") : TD_OK;
}

td_status tdi_emit_source(const tdi_program *program, const tdi_kernel_variant *variant,
                          tdi_code *code, tdi_translation *out)
{
    tdi_translation made = {0};
    tdi_writer writer = {.is_cuda = variant->is_cuda, .translation = &made};
    tdi_code run = {0};
    const bool keeps_checks = variant->checks && variant->direction != TDI_BACKWARD;
    td_status status = variant->is_cuda ? tdi_gather_checks(code)
                                        : tdi_make_run(code, variant->rank, keeps_checks, &run);
    if (status == TD_OK && !variant->is_cuda) {
        status = tdi_mark_blends(code);
    }
    if (status == TD_OK) {
        status = write_all(&writer, program, variant, code, &run);
    }
    if (status == TD_OK) {
        status = tdi_text_finish(&writer.text, &made.source);
    }
    tdi_text_discard(&writer.text);
    free(writer.is_pasted);
    tdi_code_free(&run);
    if (status != TD_OK) {
        tdi_translation_free(&made);
        return status;
    }
    *out = made;
    return TD_OK;
}

td_status tdi_export_prelude(char **out)
{
    tdi_writer writer = {.is_pasted = calloc((size_t)tdi_embedded_file_count, sizeof(bool))};
    if (writer.is_pasted == NULL) {
        return tdi_no_memory();
    }
    paste(&writer, "kernel/prelude/exported.cuh");
    tdi_text_append(&writer.text, "%s", atomic_functions);
    free(writer.is_pasted);
    return tdi_text_finish(&writer.text, out);
}

void tdi_translation_free(tdi_translation *translation)
{
    free(translation->source);
    free(translation->sites);
    *translation = (tdi_translation){0};
}
