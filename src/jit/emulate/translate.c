#include "jit/emulate/translate.h"

/* The range of the words around `index` that belong to one declaration's specifiers. */
static int specifiers_begin(const tdi_tokens *tokens, int index)
{
    while (index > 0 && !tdi_token_in(tokens, index - 1, "; { }")) {
        index--;
    }
    return index;
}

static int specifiers_end(const tdi_tokens *tokens, int index)
{
    while (index < tokens->count && !tdi_token_in(tokens, index, "( ; { } = [")) {
        index = tdi_skip_group(tokens, index);
    }
    return index;
}

/* Kernels are inline too, so that each is compiled only inside its loop. */
static void rewrite_inline(tdi_tokens *tokens, int index)
{
    const int begin = specifiers_begin(tokens, index);
    const int end = specifiers_end(tokens, index);
    const bool is_instantiation =
        tdi_token_in(tokens, begin, "template") && !tdi_token_in(tokens, begin + 1, "<");
    const bool is_inline =
        tdi_tokens_find(tokens, begin, end, "inline __inline__ __inline") < end ||
        tdi_tokens_find(tokens, begin, end, "__global__ __forceinline__") < index;
    tokens->items[index].replacement = is_instantiation || is_inline ? "" : "inline";
}

/* `extern __shared__ T name[];` becomes a pointer to the system thread's buffer. */
static td_status rewrite_dynamic_shared(tdi_translation *translation, int keyword)
{
    tdi_tokens *tokens = translation->tokens;
    const int end = tdi_tokens_find_outer(tokens, keyword, tokens->count, ";");
    tokens->items[keyword].replacement = "";
    for (int i = keyword; i < end; i = tdi_skip_group(tokens, i)) {
        if (!tokens->items[i].is_word || !tdi_tokens_match(tokens, i + 1, "[ ]")) {
            continue;
        }
        tdi_text text = {0};
        tdi_text_append(&text, "(*const %.*s)", tokens->items[i].length, tokens->items[i].text);
        tokens->items[i].replacement = tdi_keep_text(&translation->arena, &text);
        if (tokens->items[i].replacement == NULL) {
            return tdi_no_memory();
        }
        tokens->items[i + 1].replacement = "";
        tokens->items[i + 2].replacement = "";
        const int last = tdi_tokens_find_outer(tokens, i, end, ",") - 1;
        tokens->items[last].suffix = " = __tdi::dynamic_shared()";
    }
    return TD_OK;
}

/* A system thread runs one block at a time, so its own storage serves as shared memory. */
static td_status rewrite_shared(tdi_translation *translation, int index)
{
    tdi_tokens *tokens = translation->tokens;
    const int begin = specifiers_begin(tokens, index);
    const int end = specifiers_end(tokens, index);
    const int keyword = tdi_tokens_find(tokens, begin, end, "extern");
    tokens->items[index].replacement = "";
    /* C++ allows no specifier before alignas. */
    while (tdi_tokens_match(tokens, index + 1, "alignas (")) {
        index = tokens->items[index + 2].partner;
    }
    tokens->items[index].suffix = keyword < end ? " static thread_local " : " thread_local ";
    return keyword < end ? rewrite_dynamic_shared(translation, keyword) : TD_OK;
}

static td_status rewrite_keywords(tdi_translation *translation, const tdi_declaration *declaration)
{
    tdi_tokens *tokens = translation->tokens;
    for (int i = declaration->begin; i < declaration->end; i++) {
        if (tokens->items[i].text[0] != '_') {
            continue;
        }
        if (tdi_token_in(tokens, i, "__device__ __constant__ __managed__")) {
            tokens->items[i].replacement = "";
        } else if (tdi_token_in(tokens, i, "__global__ __forceinline__")) {
            rewrite_inline(tokens, i);
        } else if (tdi_token_in(tokens, i, "__shared__")) {
            TDI_TRY(rewrite_shared(translation, i));
        } else if (tdi_token_in(tokens, i, "__launch_bounds__")) {
            for (const int end = tdi_skip_group(tokens, i); i < end; i++) {
                tokens->items[i].replacement = "";
            }
            i--;
        }
    }
    return TD_OK;
}

/* On a GPU a function that ends without `return` gives some number. The host's optimiser would take
 * its end for unreachable. */
static void close_function(tdi_tokens *tokens, const tdi_declaration *function)
{
    if (function->parameters >= 0 && tdi_token_in(tokens, function->end - 1, "}") &&
        tdi_token_in(tokens, function->name - 1,
                     "bool char short int long unsigned float double")) {
        tokens->items[function->end - 1].replacement = "return 0; }";
    }
}

static td_status edit(tdi_translation *translation, bool vectorise, tdi_text *warnings)
{
    tdi_tokens *tokens = translation->tokens;
    const int marker = tdi_tokens_find(tokens, 0, tokens->count, TDI_PRELUDE_END);
    if (marker == tokens->count) {
        return tdi_fail(TD_COMPILE_FAILED, "the C++ compiler did not preprocess the source");
    }
    tokens->items[marker].replacement = "";
    translation->source_begin = marker + 1;
    TDI_TRY(tdi_refuse_gpu_features(translation));
    TDI_TRY(tdi_outline_read(tokens, 0, marker, &translation->arena, &translation->prelude));
    TDI_TRY(tdi_outline_read(tokens, marker + 1, tokens->count, &translation->arena,
                             &translation->source));
    for (const tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        TDI_TRY(rewrite_keywords(translation, d));
        close_function(tokens, d);
    }
    if (vectorise) {
        TDI_TRY(tdi_count_threads(translation));
    }
    TDI_TRY(tdi_keep_warps_in_step(translation, warnings));
    tdi_pause_spinning_loops(translation);
    TDI_TRY(tdi_export_names(translation));
    tdi_prune_prelude(translation);
    return translation->exports.failed ? tdi_no_memory() : TD_OK;
}

td_status tdi_translate(tdi_tokens *tokens, bool vectorise, tdi_text *out, tdi_text *warnings)
{
    tdi_translation translation = {.tokens = tokens};
    const td_status status = edit(&translation, vectorise, warnings);
    if (status == TD_OK) {
        tdi_tokens_write(tokens, out);
        tdi_text_append(out, "\n%s", translation.exports.data);
    }
    tdi_text_discard(&translation.exports);
    tdi_arena_free(&translation.arena);
    return status;
}
