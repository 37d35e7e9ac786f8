#include "jit/emulate/translate.h"
#include "jit/emulate/words.h"

/* The name of a function or a using-declaration; -1 for what always stays. */
static int optional_name(const tdi_tokens *tokens, const tdi_declaration *declaration)
{
    if (tdi_tokens_match(tokens, declaration->begin, "using ::") &&
        declaration->end == declaration->begin + 4) {
        return declaration->begin + 2;
    }
    /* Edits and the compiler call these without their names being among the tokens. */
    const bool stays =
        declaration->parameters < 0 ||
        tdi_token_in(
            tokens, declaration->name,
            "operator in_step describe_global __cxa_atexit __cxa_thread_atexit __cxa_pure_virtual");
    return stays ? -1 : declaration->name;
}

void tdi_prune_prelude(tdi_translation *translation)
{
    tdi_tokens *tokens = translation->tokens;
    tdi_words used = {0};
    tdi_words_add(&used, tokens, translation->source_begin, tokens->count);
    /* A function is declared before those that call it, so one pass from the end finds them all. */
    for (const tdi_declaration *d = translation->prelude.last; d != NULL; d = d->previous) {
        const int name = optional_name(tokens, d);
        if (name < 0 || tdi_words_have(&used, &tokens->items[name])) {
            tdi_words_add(&used, tokens, d->begin, d->end);
            continue;
        }
        for (int i = d->begin; i < d->end; i++) {
            tokens->items[i].replacement = "";
        }
    }
}
