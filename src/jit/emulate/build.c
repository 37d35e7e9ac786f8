#include "jit/emulate/build.h"

#include "base/isa.h"
#include "base/sanitize.h"
#include "jit/builtin.h"
#include "jit/emulate/options.h"
#include "jit/emulate/translate.h"
#include "jit/standard_headers.h"

#include <stdlib.h>

typedef struct build {
    const tdi_source *source;
    const tdi_path *folder;
    tdi_host_options options;
    tdi_blob preprocessed;
    tdi_tokens tokens;
    tdi_text warnings;
} build;

static const char assert_include[] = "#include <jit/emulate/prelude/assert.cuh>\n";

static bool is_prelude(const tdi_file *file)
{
    return strncmp(file->name, "jit/emulate/", strlen("jit/emulate/")) == 0;
}

/* The compiler's messages give `name`, wherever the file really is. */
static void append_named(tdi_text *out, const tdi_file *file)
{
    tdi_text_append(out, "#line 1 \"");
    for (const char *c = file->name; *c != '\0'; c++) {
        const bool is_plain = (unsigned char)*c >= ' ' && strchr("\"\\?", *c) == NULL;
        tdi_text_append(out, is_plain ? "%c" : "\\%03o", (unsigned char)*c);
    }
    const bool has_byte_order_mark = strncmp(file->text, "\xef\xbb\xbf", 3) == 0;
    tdi_text_append(out, "\"\n%s\n", file->text + (has_byte_order_mark ? 3 : 0));
}

/* Empties `text`. */
static td_status write_text(const tdi_path *folder, const char *name, tdi_text *text)
{
    const td_status status =
        text->failed ? tdi_no_memory() : tdi_folder_write(folder, name, text->data, text->length);
    tdi_text_discard(text);
    return status;
}

static td_status write_sources(const build *b)
{
    const tdi_path system = tdi_folder_path(b->folder, "system");
    const tdi_path headers = tdi_folder_path(b->folder, "headers");
    for (size_t i = 0; i < TDI_COUNT_OF(tdi_standard_headers); i++) {
        /* assert is defined afresh at each inclusion, as NDEBUG may have changed. */
        const char *text = strstr(tdi_standard_headers[i], "assert") != NULL ? assert_include : "";
        TDI_TRY(tdi_folder_write(&system, tdi_standard_headers[i], text, strlen(text)));
    }
    for (int i = 0; i < tdi_embedded_file_count; i++) {
        const tdi_file *file = &tdi_embedded_files[i];
        if (is_prelude(file)) {
            TDI_TRY(tdi_folder_write(&system, file->name, file->text, strlen(file->text)));
        }
    }
    tdi_text text = {0};
    for (int i = 0; i < b->source->header_count; i++) {
        if (!is_prelude(&b->source->headers[i])) {
            append_named(&text, &b->source->headers[i]);
            TDI_TRY(write_text(&headers, b->source->headers[i].name, &text));
        }
    }
    tdi_text_append(&text, "#include <jit/emulate/prelude/prelude.cuh>\n" TDI_PRELUDE_END "\n%s%s",
                    b->options.directives.data, assert_include);
    append_named(&text, &b->source->main);
    return write_text(b->folder, "main/source.cu", &text);
}

static tdi_command start_command(const build *b)
{
    tdi_command command = {0};
    tdi_command_add(&command, b->options.standard, "");
    tdi_command_add_words(&command, "-fPIC -fno-exceptions -fno-rtti -fdiagnostics-color=never");
    tdi_command_add_words(&command, b->options.is_quiet ? "-w" : "");
    return command;
}

static td_status preprocess(build *b)
{
    TDI_TRY(write_sources(b));
    tdi_command command = start_command(b);
    tdi_command_add_words(&command, "-E -nostdinc -x c++");
    tdi_command_add(&command, tdi_folder_path(b->folder, "main/source.cu").text, "");
    tdi_command_add(&command, "-I", tdi_folder_path(b->folder, "headers").text);
    tdi_command_add_all(&command, &b->options.include_flags);
    tdi_command_add(&command, "-isystem", tdi_folder_path(b->folder, "system").text);
    tdi_command_add(&command, "-o", tdi_folder_path(b->folder, "cuda.ii").text);
    TDI_TRY(tdi_compiler_run(TDI_CXX, &command, b->folder, &b->warnings));
    TDI_TRY(tdi_folder_read(b->folder, "cuda.ii", &b->preprocessed));
    return tdi_tokens_read(b->preprocessed.data, &b->tokens);
}

/* Whether a line marker, `# 1 "path" 1`, enters a file that is not in the build's own folder. */
static bool reads_other_files(const build *b)
{
    const char *own = strrchr(b->folder->text, '/');
    for (const char *marker = strstr(b->preprocessed.data, "\n# 1 \""); marker != NULL;
         marker = strstr(marker + 1, "\n# 1 \"")) {
        const size_t length = strcspn(marker + 1, "\n") + 1;
        if (marker[strlen("\n# 1 \"")] != '<' && memmem(marker, length, "\" 1", 3) != NULL &&
            memmem(marker, length, own, strlen(own)) == NULL) {
            return true;
        }
    }
    return false;
}

static tdi_hash hash_tokens(tdi_hash hash, const tdi_tokens *tokens)
{
    for (int i = 0; i < tokens->count; i++) {
        const tdi_token *token = &tokens->items[i];
        /* With the next character, since `+ +` is not `++`. */
        hash = tdi_hash_bytes(hash, token->text, (size_t)token->length + 1);
        hash = tdi_hash_bytes(hash, &token->line, sizeof token->line);
    }
    return hash;
}

static bool vectorises(const build *b)
{
    return !TDI_SANITIZED && !b->options.debugs && !b->source->builds_quickly;
}

static void add_code_flags(const build *b, tdi_command *command)
{
    const bool is_clang = strstr(b->preprocessed.data, "__tdi_compiler_is_clang") != NULL;
    /* Hidden types would hide tdi_signature too. */
    tdi_command_add_words(command, "-fvisibility=protected -fno-strict-aliasing -fno-math-errno "
                                   "-fno-trapping-math -fno-threadsafe-statics -Wno-narrowing "
                                   "-fno-sized-deallocation -Wno-register -Wno-psabi");
    /* gcc would quote whichever file on disk has the source's name. */
    tdi_command_add_words(command, is_clang ? "-Wno-unused-command-line-argument"
                                            : "-fno-diagnostics-show-caret -fno-gnu-unique");
    tdi_command_add_words(command, "-fstack-clash-protection");
    tdi_command_add(command, "-ffp-contract=", b->options.contracts ? "fast" : "off");
    tdi_command_add_words(command, tdi_host_isa() == TDI_ISA_AVX2 ? "-mavx2 -mfma" : "");
    tdi_command_add_words(command, vectorises(b) ? "-O3" : b->options.debugs ? "-O0 -g" : "-O0");
    if (vectorises(b) && !is_clang) {
        /* `x < width && y < height` must stay two branches for gcc to lift them out of the loop. */
        tdi_command_add_words(command, "--param=logical-op-non-short-circuit=0");
        /* A short vector loop is otherwise bound by its own branch. */
        tdi_command_add_words(command, "-funroll-loops --param=max-unroll-times=2");
    }
    if (TDI_THREADS_SANITIZED) {
        /* TSan keeps one list of calls for a thread, which its fibers would overflow. */
        tdi_command_add_words(command,
                              "-g1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0");
    }
    if (TDI_SANITIZED) {
        tdi_command_add_words(command, "-g1 -fsanitize=address,undefined -fno-sanitize=vptr "
                                       "-fno-sanitize-recover=all");
        tdi_command_add_words(command, is_clang ? "-fno-sanitize=function" : "");
    }
}

static td_status compile(build *b, tdi_blob *out)
{
    tdi_text text = {0};
    TDI_TRY(tdi_translate(&b->tokens, vectorises(b), &text, &b->warnings));
    TDI_TRY(write_text(b->folder, "host.ii", &text));
    tdi_command command = start_command(b);
    add_code_flags(b, &command);
    tdi_command_add(&command, tdi_folder_path(b->folder, "host.ii").text, "");
    return tdi_compiler_build(TDI_CXX, &command, b->folder, &b->warnings, out);
}

/* Frees the object. */
static td_status join_result(const build *b, tdi_blob object, tdi_blob *out)
{
    const size_t warning_size = b->warnings.length + 1;
    char *data = b->warnings.failed ? NULL : malloc(warning_size + object.size);
    if (data != NULL) {
        memcpy(data, b->warnings.data, warning_size);
        memcpy(data + warning_size, object.data, object.size);
        *out = (tdi_blob){data, warning_size + object.size};
    }
    free(object.data);
    return data != NULL ? TD_OK : tdi_no_memory();
}

static td_status build_and_store(build *b, tdi_hash key, tdi_blob *out)
{
    TDI_TRY(tdi_host_options_read(b->source, &b->options));
    TDI_TRY(preprocess(b));
    /* Files on disk may change, so such a source is known only by what it expands to. */
    if (!b->source->skips_cache && reads_other_files(b)) {
        key = hash_tokens(key, &b->tokens);
        if (tdi_cache_read(key, out)) {
            return TD_OK;
        }
    }
    tdi_blob object = {0};
    TDI_TRY(compile(b, &object));
    TDI_TRY(join_result(b, object, out));
    if (!b->source->skips_cache) {
        tdi_cache_write(key, out);
    }
    return TD_OK;
}

static td_status make_key(const tdi_source *source, tdi_hash *out)
{
    const char settings[] = {TDI_SANITIZED, TDI_THREADS_SANITIZED, (char)tdi_host_isa(),
                             source->builds_quickly};
    tdi_hash key = tdi_hash_string(TDI_HASH_START, "cpu " TD_VERSION);
    key = tdi_hash_string(key, td_device_name(td_cpu()));
    key = tdi_source_hash(tdi_hash_bytes(key, settings, sizeof settings), source);
    for (int i = 0; i < tdi_embedded_file_count; i++) {
        if (is_prelude(&tdi_embedded_files[i])) {
            key = tdi_hash_string(key, tdi_embedded_files[i].text);
        }
    }
    *out = key;
    return tdi_compiler_identify(TDI_CXX, out);
}

td_status tdi_compile_for_cpu(const tdi_source *source, const tdi_path *folder, tdi_blob *out)
{
    tdi_hash key = 0;
    TDI_TRY(make_key(source, &key));
    if (!source->skips_cache && tdi_cache_read(key, out)) {
        return TD_OK;
    }
    build b = {.source = source, .folder = folder};
    const td_status status = build_and_store(&b, key, out);
    if (status == TD_COMPILE_FAILED && source->error_log != NULL && b.warnings.length > 0) {
        tdi_text_append(source->error_log, "%s", b.warnings.data);
    }
    tdi_host_options_free(&b.options);
    free(b.preprocessed.data);
    free(b.tokens.items);
    tdi_text_discard(&b.warnings);
    return status;
}
