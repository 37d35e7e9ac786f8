/* A set of words that may claim to hold more than it does. */
#ifndef TDI_JIT_EMULATE_WORDS_H
#define TDI_JIT_EMULATE_WORDS_H

#include "base/hash.h"
#include "jit/emulate/tokens.h"

typedef struct tdi_words {
    uint8_t bits[8192];
} tdi_words;

static inline uint16_t tdi_word_hash(const tdi_token *word)
{
    const tdi_hash hash = tdi_hash_bytes(TDI_HASH_START, word->text, (size_t)word->length);
    return (uint16_t)(hash ^ hash >> 88);
}

static inline void tdi_words_add(tdi_words *set, const tdi_tokens *tokens, int begin, int end)
{
    for (int i = begin; i < end; i++) {
        if (tokens->items[i].is_word) {
            const uint16_t hash = tdi_word_hash(&tokens->items[i]);
            set->bits[hash / 8] |= 1U << hash % 8;
        }
    }
}

static inline bool tdi_words_have(const tdi_words *set, const tdi_token *word)
{
    const uint16_t hash = tdi_word_hash(word);
    return set->bits[hash / 8] >> hash % 8 & 1;
}

#endif
