#include "raw/declarations.h"

#include "jit/emulate/outline.h"

#include <stdlib.h>

static size_t line_length(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0' && text[length] != '\n') {
        length += text[length] == '\\' && text[length + 1] != '\0' ? 2 : 1;
    }
    return length;
}

static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] != '\0' && text[length] != '\n' && text[length] != '"') {
        length += text[length] == '\\' && text[length + 1] != '\0' ? 2 : 1;
    }
    return length + (text[length] == '"');
}

static void blank_comments_and_directives(char *text)
{
    while (*text != '\0') {
        size_t blanks = 0;
        if (*text == '#' || strncmp(text, "//", 2) == 0) {
            blanks = line_length(text);
        } else if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text + 2, "*/");
            blanks = end != NULL ? (size_t)(end - text) + 2 : strlen(text);
        }
        memset(text, ' ', blanks);
        text += blanks > 0 ? blanks : *text == '"' ? string_length(text) : 1;
    }
}

static const char *spell(const tdi_tokens *tokens, const char *prefix, int begin, int end,
                         tdi_arena *arena)
{
    tdi_text text = {0};
    tdi_text_append(&text, "%s", prefix);
    tdi_tokens_spell(tokens, begin, end, &text);
    return tdi_keep_text(arena, &text);
}

static const char *parameter_name(const tdi_tokens *tokens, int begin, int end, tdi_arena *arena)
{
    const int name = tdi_tokens_find_outer(tokens, begin, end, "= [") - 1;
    const bool is_named =
        name > begin && tokens->items[name].is_word &&
        !tdi_token_in(tokens, name - 1, "const struct ::") &&
        !tdi_token_in(tokens, name, "bool char short int long float double const __restrict__");
    const bool follows_const_pointer =
        name > begin && tdi_tokens_match(tokens, name - 2, "* const");
    return is_named || follows_const_pointer ? spell(tokens, "", name, name + 1, arena) : "";
}

static bool read_parameters(const tdi_tokens *tokens, int bracket, tdi_arena *arena,
                            tdi_kernel_declaration *out)
{
    const int closing = tokens->items[bracket].partner;
    out->parameter_names =
        (const char **)tdi_arena_alloc(arena, (size_t)(closing - bracket) + 1, sizeof(char *));
    for (int begin = bracket + 1; out->parameter_names != NULL && begin < closing;) {
        int end = begin;
        while (end < closing && !tdi_token_in(tokens, end, ",")) {
            end = tdi_skip_group(tokens, end);
        }
        const char *name = parameter_name(tokens, begin, end < closing ? end : closing, arena);
        if (name == NULL) {
            return false;
        }
        out->parameter_names[out->parameter_count++] = name;
        begin = end + 1;
    }
    return out->parameter_names != NULL;
}

static bool defines_kernel(const tdi_tokens *tokens, const tdi_declaration *d)
{
    return d->parameters >= 0 && tdi_token_in(tokens, d->end - 1, "}") &&
           tdi_tokens_find(tokens, d->begin, d->parameters, "__global__") < d->parameters;
}

static td_status list_kernels(const tdi_tokens *tokens, tdi_arena *arena,
                              tdi_kernel_declaration **first)
{
    tdi_outline outline;
    TDI_TRY(tdi_outline_read(tokens, 0, tokens->count, arena, &outline));
    for (const tdi_declaration *d = outline.first; d != NULL; d = d->next) {
        if (!defines_kernel(tokens, d)) {
            continue;
        }
        tdi_kernel_declaration *kernel = tdi_arena_alloc(arena, 1, sizeof *kernel);
        const char *name = spell(tokens, d->scope, d->name, d->parameters, arena);
        if (kernel == NULL || name == NULL ||
            !read_parameters(tokens, d->parameters, arena, kernel)) {
            return tdi_no_memory();
        }
        if (tdi_declarations_find(*first, name) == NULL) {
            kernel->name = name;
            kernel->is_template = d->is_template;
            kernel->next = *first;
            *first = kernel;
        }
    }
    return TD_OK;
}

td_status tdi_declarations_read(const char *source, tdi_arena *arena, tdi_kernel_declaration **out)
{
    char *text = strdup(source);
    if (text == NULL) {
        return tdi_no_memory();
    }
    blank_comments_and_directives(text);
    tdi_tokens tokens = {0};
    td_status status = tdi_tokens_read(text, &tokens);
    *out = NULL;
    if (status == TD_OK) {
        status = list_kernels(&tokens, arena, out);
    }
    free(tokens.items);
    free(text);
    return status;
}

const tdi_kernel_declaration *tdi_declarations_find(const tdi_kernel_declaration *first,
                                                    const char *name)
{
    for (const tdi_kernel_declaration *d = first; d != NULL; d = d->next) {
        const size_t length = strlen(d->name);
        if (strncmp(name, d->name, length) == 0 &&
            (name[length] == '\0' || (d->is_template && name[length] == '<'))) {
            return d;
        }
    }
    return NULL;
}
