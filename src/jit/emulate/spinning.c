/* A loop that polls memory may be waiting for a thread of its own block, which runs only if this
 * one gives way. Each such loop calls `pause` before its test. */
#include "jit/emulate/translate.h"

static bool mentions_volatile(const tdi_tokens *tokens, const tdi_declaration *declaration,
                              int begin, int end)
{
    for (int i = declaration->begin; i < declaration->end; i++) {
        const int name = tdi_token_in(tokens, i, "volatile")
                             ? tdi_volatile_name(tokens, i, declaration->end)
                             : -1;
        if (name >= 0 && tdi_tokens_find_same(tokens, begin, end, name) < end) {
            return true;
        }
    }
    return false;
}

static bool polls(const tdi_translation *translation, const tdi_declaration *function, int begin,
                  int end)
{
    const tdi_tokens *tokens = translation->tokens;
    for (int i = begin; i < end; i++) {
        if (tokens->items[i].is_word && (tdi_token_contains(&tokens->items[i], "atomic") ||
                                         tdi_token_in(tokens, i, "volatile __ldcv"))) {
            return true;
        }
    }
    for (const tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        if ((d == function || d->parameters < 0) && mentions_volatile(tokens, d, begin, end)) {
            return true;
        }
    }
    return false;
}

/* A test such as `int old = load()` cannot follow a comma. */
static bool may_declare(const tdi_tokens *tokens, int begin, int end)
{
    const int mark = tdi_tokens_find_outer(tokens, begin, end, "= {");
    return mark < end && mark > begin + 1 && tokens->items[mark - 1].is_word &&
           !tdi_token_in(tokens, mark + 1, "=");
}

/* The first token of the body of `do { } while`, if that is what `keyword` ends; else `keyword`. */
static int loop_begin(const tdi_tokens *tokens, const tdi_declaration *function, int keyword)
{
    for (int i = function->begin; i < keyword; i++) {
        if (tdi_tokens_match(tokens, i, "do {") && tokens->items[i + 1].partner == keyword - 1) {
            return i;
        }
    }
    return keyword;
}

static void pause_loop(tdi_translation *translation, const tdi_declaration *function, int keyword)
{
    tdi_tokens *tokens = translation->tokens;
    const int closing = tokens->items[keyword + 1].partner;
    const bool is_for = tdi_token_in(tokens, keyword, "for");
    const int before_test =
        is_for ? tdi_tokens_find_outer(tokens, keyword + 2, closing, ";") : keyword + 1;
    const int test_end = tdi_tokens_find_outer(tokens, before_test + 1, closing, ";");
    if (before_test == closing || (is_for && test_end == closing) ||
        may_declare(tokens, before_test + 1, test_end)) {
        return;
    }
    const bool has_test = test_end > before_test + 1;
    /* A `for` loop with a test of its own mostly counts, whatever its body does. */
    int end = test_end;
    if (!is_for || !has_test) {
        end = tdi_tokens_find_outer(tokens, closing + 1, function->end - 1, "; {");
        end = tokens->items[end].partner;
    }
    if (polls(translation, function, loop_begin(tokens, function, keyword), end)) {
        tokens->items[before_test].suffix =
            has_test ? " __tdi::spinning::pause(), " : " __tdi::spinning::pause(), true";
    }
}

void tdi_pause_spinning_loops(tdi_translation *translation)
{
    const tdi_tokens *tokens = translation->tokens;
    for (const tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        for (int i = d->begin; i + 1 < d->end; i++) {
            if (tdi_token_in(tokens, i, "for while") && tdi_token_in(tokens, i + 1, "(")) {
                pause_loop(translation, d, i);
            }
        }
    }
}
