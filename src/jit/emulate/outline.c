#include "jit/emulate/outline.h"

enum {
    MAX_NESTING = 256
};

const char *tdi_keep_text(tdi_arena *arena, tdi_text *text)
{
    char *kept = text->failed ? NULL : tdi_arena_alloc(arena, text->length + 1, 1);
    if (kept != NULL && text->length > 0) {
        memcpy(kept, text->data, text->length);
    }
    tdi_text_discard(text);
    return kept;
}

int tdi_skip_group(const tdi_tokens *tokens, int index)
{
    if (tdi_token_in(tokens, index, "__attribute__ __launch_bounds__ alignas decltype") &&
        tdi_token_in(tokens, index + 1, "(")) {
        return tokens->items[index + 1].partner + 1;
    }
    if (tdi_token_in(tokens, index, "<") && !tdi_token_in(tokens, index - 1, "operator <")) {
        int depth = 0;
        for (int i = index; i < tokens->count && !tdi_token_in(tokens, i, "; { )");
             i = tokens->items[i].partner + 1) {
            depth += tdi_token_in(tokens, i, "<") - tdi_token_in(tokens, i, ">");
            if (depth == 0) {
                return i + 1;
            }
        }
    }
    return tokens->items[index].partner + 1;
}

/* Finds the name and parameters, if the declaration is a function's. */
static void read_head(const tdi_tokens *tokens, tdi_declaration *declaration)
{
    int name = -1;
    for (int i = declaration->begin; i < declaration->end && !tdi_token_in(tokens, i, "= {");) {
        const int next = tdi_skip_group(tokens, i);
        if (tdi_token_in(tokens, i, "operator")) {
            declaration->name = i;
            declaration->parameters = tdi_tokens_find(tokens, i, declaration->end - 1, "(");
            return;
        }
        if (tdi_token_in(tokens, i, "(")) {
            if (name >= 0 && !tdi_token_in(tokens, i + 1, "* &")) {
                declaration->name = name;
                declaration->parameters = i;
            }
            return;
        }
        if (tokens->items[i].is_word && next == i + 1 && !tdi_token_in(tokens, i - 1, "::")) {
            name = i;
        }
        i = next;
    }
}

static int declaration_end(const tdi_tokens *tokens, int begin, int limit)
{
    for (int i = begin; i < limit; i++) {
        i = tdi_tokens_find_outer(tokens, i, limit, "; {");
        if (i == limit) {
            break;
        }
        i = tokens->items[i].partner;
        if (tdi_token_in(tokens, i, ";") || !tdi_token_in(tokens, i + 1, ", ;")) {
            return i < limit ? i + 1 : limit;
        }
    }
    return limit;
}

/* The brace of the namespace or linkage block that starts at `begin`, else -1. */
static int block_opening(const tdi_tokens *tokens, int begin, int end)
{
    if (tdi_token_in(tokens, begin, "namespace") ||
        tdi_tokens_match(tokens, begin, "inline namespace")) {
        const int brace = tdi_tokens_find_outer(tokens, begin, end, "; {");
        return brace < end && tdi_token_in(tokens, brace, "{") ? brace : -1;
    }
    const bool is_linkage = tdi_tokens_match(tokens, begin, "extern \"C\" {") ||
                            tdi_tokens_match(tokens, begin, "extern \"C++\" {");
    return is_linkage ? begin + 2 : -1;
}

static const char *inner_scope(const tdi_tokens *tokens, int begin, int brace, const char *scope,
                               tdi_arena *arena)
{
    const int name = tdi_tokens_find(tokens, begin, brace, "namespace") + 1;
    if (name >= brace) {
        return scope;
    }
    tdi_text text = {0};
    tdi_text_append(&text, "%s", scope);
    tdi_tokens_spell(tokens, name, brace, &text);
    tdi_text_append(&text, "::");
    return tdi_keep_text(arena, &text);
}

static td_status read_scope(const tdi_tokens *tokens, int begin, int end, const char *scope,
                            int depth, tdi_arena *arena, tdi_outline *outline)
{
    if (depth > MAX_NESTING) {
        return tdi_fail(TD_COMPILE_FAILED, "%s: namespaces are nested too deeply",
                        tdi_token_place(&tokens->items[begin - 1]).text);
    }
    while (begin < end) {
        const int brace = block_opening(tokens, begin, end);
        if (brace >= 0) {
            const int closing = tokens->items[brace].partner;
            const char *inner = inner_scope(tokens, begin, brace, scope, arena);
            if (inner == NULL) {
                return tdi_no_memory();
            }
            TDI_TRY(read_scope(tokens, brace + 1, closing, inner, depth + 1, arena, outline));
            begin = closing + 1;
            continue;
        }
        tdi_declaration *declaration = tdi_arena_alloc(arena, 1, sizeof *declaration);
        if (declaration == NULL) {
            return tdi_no_memory();
        }
        *declaration = (tdi_declaration){
            .previous = outline->last,
            .scope = scope,
            .begin = begin,
            .end = declaration_end(tokens, begin, end),
            .parameters = -1,
            .bound = -1,
            .is_template = tdi_tokens_match(tokens, begin, "template <") &&
                           !tdi_token_in(tokens, begin + 2, ">"),
        };
        read_head(tokens, declaration);
        *(outline->last != NULL ? &outline->last->next : &outline->first) = declaration;
        outline->last = declaration;
        begin = declaration->end;
    }
    return TD_OK;
}

td_status tdi_outline_read(const tdi_tokens *tokens, int begin, int end, tdi_arena *arena,
                           tdi_outline *out)
{
    *out = (tdi_outline){0};
    return read_scope(tokens, begin, end, "", 0, arena, out);
}
