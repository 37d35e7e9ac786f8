/* Preprocessed C++ as a list of tokens that can be edited and written out again. */
#ifndef TDI_JIT_EMULATE_TOKENS_H
#define TDI_JIT_EMULATE_TOKENS_H

#include "base/text.h"

#include <string.h>

/* A word, a literal, `::`, or one character of punctuation. */
typedef struct tdi_token {
    const char *text;
    int length;
    int line;
    const char *file; /* as the preprocessor spelled it, up to a quote */
    int partner;      /* the bracket that closes this one; else the token's own index */
    bool is_word;
    const char *replacement; /* written instead of the text, unless NULL */
    const char *suffix;      /* written after it, unless NULL */
} tdi_token;

typedef struct tdi_tokens {
    const char *text;
    tdi_token *items;
    int count;
} tdi_tokens;

/* Borrows `text`, and blanks its CUDA pragmas. The caller frees `out->items`. */
td_status tdi_tokens_read(char *text, tdi_tokens *out);

/* Appends the text with its edits. Every token stays on its line. */
void tdi_tokens_write(const tdi_tokens *tokens, tdi_text *out);

/* Whether token `index` exists and is one of `choices`, which spaces separate. */
bool tdi_token_in(const tdi_tokens *tokens, int index, const char *choices);

/* The first token from `begin` to before `end` that is one of `choices`, else `end`. */
int tdi_tokens_find(const tdi_tokens *tokens, int begin, int end, const char *choices);

/* The same, without looking inside brackets. */
int tdi_tokens_find_outer(const tdi_tokens *tokens, int begin, int end, const char *choices);

/* The first token from `begin` to before `end` that is spelled as token `model` is, and follows no
 * dot; else `end`. */
int tdi_tokens_find_same(const tdi_tokens *tokens, int begin, int end, int model);

static inline bool tdi_tokens_equal(const tdi_token *a, const tdi_token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, (size_t)a->length) == 0;
}

static inline bool tdi_token_contains(const tdi_token *token, const char *part)
{
    return memmem(token->text, (size_t)token->length, part, strlen(part)) != NULL;
}

/* Whether the tokens from `index` on are those of `sequence`, which spaces separate. */
bool tdi_tokens_match(const tdi_tokens *tokens, int index, const char *sequence);

/* Appends the tokens from `begin` to before `end` on one line, without their edits. */
void tdi_tokens_spell(const tdi_tokens *tokens, int begin, int end, tdi_text *out);

/* "file:line". */
tdi_phrase tdi_token_place(const tdi_token *token);

#endif
