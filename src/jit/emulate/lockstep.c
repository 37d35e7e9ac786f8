/* Old reductions store to volatile shared memory and trust the warp to run in step. Each such
 * statement becomes: all lanes read, all lanes store, all lanes go on. */
#include "jit/emulate/translate.h"

int tdi_volatile_name(const tdi_tokens *tokens, int index, int end)
{
    const int name = tdi_tokens_find(tokens, index, end, "= ; , ) [ (") - 1;
    return tokens->items[name].is_word && name != index ? name : -1;
}

/* The `=` of a statement at `index` such as `name[i] += value;`, else -1. */
static int find_store(const tdi_tokens *tokens, int index, const tdi_token *name)
{
    if (!tdi_tokens_equal(&tokens->items[index], name) ||
        !tdi_token_in(tokens, index - 1, "; { } ) else") || !tdi_token_in(tokens, index + 1, "[")) {
        return -1;
    }
    int next = index + 1;
    while (tdi_token_in(tokens, next, "[")) {
        next = tokens->items[next].partner + 1;
    }
    next += tdi_token_in(tokens, next, "+ - * / & | ^");
    return tdi_token_in(tokens, next, "=") && !tdi_token_in(tokens, next + 1, "= {") ? next : -1;
}

static td_status bracket_store(tdi_translation *translation, int equals, int end)
{
    tdi_tokens *tokens = translation->tokens;
    const int semicolon = tdi_tokens_find_outer(tokens, equals, end, "; , )");
    if (!tdi_token_in(tokens, semicolon, ";")) {
        return TD_OK;
    }
    tdi_text text = {0};
    tdi_text_append(&text, " __tdi::in_step(%d, ", equals);
    tokens->items[equals].suffix = tdi_keep_text(&translation->arena, &text);
    tdi_text_append(&text, "), __tdi::in_step(%d, 0);", semicolon);
    tokens->items[semicolon].replacement = tdi_keep_text(&translation->arena, &text);
    const bool kept = tokens->items[equals].suffix && tokens->items[semicolon].replacement;
    return kept ? TD_OK : tdi_no_memory();
}

static td_status bracket_stores(tdi_translation *translation, int keyword, int end)
{
    const int name = tdi_volatile_name(translation->tokens, keyword, end);
    for (int i = keyword; name >= 0 && i < end; i++) {
        const int equals = find_store(translation->tokens, i, &translation->tokens->items[name]);
        if (equals >= 0) {
            TDI_TRY(bracket_store(translation, equals, end));
        }
    }
    return TD_OK;
}

static bool mentions(const tdi_tokens *tokens, int begin, int end, const char *words)
{
    return tdi_tokens_find(tokens, begin, end, words) < end;
}

td_status tdi_keep_warps_in_step(tdi_translation *translation, tdi_text *warnings)
{
    const tdi_tokens *tokens = translation->tokens;
    if (!mentions(tokens, translation->source_begin, tokens->count, "__shared__")) {
        return TD_OK;
    }
    /* A thread that paused while holding a lock would leave the others spinning. */
    const bool may_lock =
        mentions(tokens, translation->source_begin, tokens->count, "atomicCAS atomicExch");
    for (const tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        bool warned = false;
        for (int i = d->begin; i < d->end; i++) {
            if (!tdi_token_in(tokens, i, "volatile") || tdi_token_in(tokens, i + 1, "(") ||
                mentions(tokens, d->begin, d->end, "__syncwarp")) {
                continue;
            }
            if (!warned) {
                tdi_text_append(warnings,
                                "%s: warning: volatile memory with no __syncwarp looks like "
                                "warp-synchronous code. The CPU keeps a warp in step only around "
                                "plain stores to it; add __syncwarp() between the steps\n",
                                tdi_token_place(&tokens->items[i]).text);
                warned = true;
            }
            if (!may_lock) {
                TDI_TRY(bracket_stores(translation, i, d->end));
            }
        }
    }
    return TD_OK;
}
