/* What a function may run, judged by names alone, and so erring towards too much. */
#include "jit/emulate/translate.h"
#include "jit/emulate/words.h"

/* Classes, variables, operators and what a range's loop calls can be used without being named. */
static bool may_be_used(const tdi_tokens *tokens, const tdi_declaration *declaration,
                        const tdi_words *mentioned)
{
    return declaration->parameters != declaration->name + 1 ||
           tdi_token_in(tokens, declaration->name, "operator begin end get") ||
           tdi_words_have(mentioned, &tokens->items[declaration->name]);
}

bool tdi_may_reach(tdi_translation *translation, const tdi_declaration *function,
                   bool (*is_sought)(const tdi_tokens *tokens, int index))
{
    const tdi_tokens *tokens = translation->tokens;
    tdi_words mentioned = {0};
    for (tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        d->is_reached = false;
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (tdi_declaration *d = translation->source.last; d != NULL; d = d->previous) {
            if (d->is_reached || (d != function && !may_be_used(tokens, d, &mentioned))) {
                continue;
            }
            for (int i = d->begin; i < d->end; i++) {
                if (tokens->items[i].is_word && is_sought(tokens, i)) {
                    return true;
                }
            }
            tdi_words_add(&mentioned, tokens, d->begin, d->end);
            d->is_reached = grew = true;
        }
    }
    return false;
}
