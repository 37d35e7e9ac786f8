#include "base/hash.h"
#include "jit/emulate/translate.h"

/* A set that may claim to hold more than it does, which only keeps a function for nothing. */
typedef struct word_set {
    uint8_t bits[8192];
} word_set;

static uint16_t word_hash(const tdi_token *word)
{
    const tdi_hash hash = tdi_hash_bytes(TDI_HASH_START, word->text, (size_t)word->length);
    return (uint16_t)(hash ^ hash >> 88);
}

static void add_words(word_set *set, const tdi_tokens *tokens, int begin, int end)
{
    for (int i = begin; i < end; i++) {
        if (tokens->items[i].is_word) {
            const uint16_t hash = word_hash(&tokens->items[i]);
            set->bits[hash / 8] |= 1U << hash % 8;
        }
    }
}

static bool has_word(const word_set *set, const tdi_token *word)
{
    const uint16_t hash = word_hash(word);
    return set->bits[hash / 8] >> hash % 8 & 1;
}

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
    word_set used = {0};
    add_words(&used, tokens, translation->source_begin, tokens->count);
    /* A function is declared before those that call it, so one pass from the end finds them all. */
    for (const tdi_declaration *d = translation->prelude.last; d != NULL; d = d->previous) {
        const int name = optional_name(tokens, d);
        if (name < 0 || has_word(&used, &tokens->items[name])) {
            add_words(&used, tokens, d->begin, d->end);
            continue;
        }
        for (int i = d->begin; i < d->end; i++) {
            tokens->items[i].replacement = "";
        }
    }
}
