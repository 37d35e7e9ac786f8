#include "jit/emulate/tokens.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool in_word(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '$' || (unsigned char)c >= 128;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t quoted_length(const char *text)
{
    size_t length = 1;
    while (text[length] != '\0' && text[length] != '\n' && text[length] != text[0]) {
        length += text[length] == '\\' && text[length + 1] != '\0' ? 2 : 1;
    }
    return length + (text[length] == text[0]);
}

/* `text` is at the quote of R"tag(...)tag". */
static size_t raw_string_length(const char *text)
{
    const size_t tag = strcspn(text + 1, "(\n");
    for (const char *end = strchr(text, ')'); end != NULL; end = strchr(end + 1, ')')) {
        if (strncmp(end + 1, text + 1, tag) == 0 && end[tag + 1] == '"') {
            return (size_t)(end - text) + tag + 2;
        }
    }
    return strlen(text);
}

static size_t token_length(const char *text)
{
    if (*text == '"' || *text == '\'') {
        return quoted_length(text);
    }
    if (!in_word(*text)) {
        return starts_with(text, "::") ? 2 : 1;
    }
    size_t length = 1;
    while (in_word(text[length]) ||
           (is_digit(*text) && (text[length] == '.' || text[length] == '\''))) {
        length++;
    }
    const bool is_raw = text[length] == '"' && text[length - 1] == 'R' && length <= 3;
    return is_raw ? length + raw_string_length(text + length) : length;
}

/* Follows a line marker. Host compilers either ignore CUDA's pragmas or read them differently. */
static size_t read_directive(char *text, tdi_token *place)
{
    const size_t length = strcspn(text, "\n");
    const char *quote = memchr(text, '"', length);
    if (text[1] == ' ' && is_digit(text[2]) && quote != NULL) {
        place->line = (int)strtol(text + 2, NULL, 10) - 1;
        place->file = quote + 1;
    } else if (starts_with(text, "#pragma unroll") || starts_with(text, "#pragma nv_")) {
        memset(text, ' ', length);
    }
    return length;
}

/* While a bracket is open, its `partner` links to the one around it. */
static void pair_brackets(tdi_tokens *tokens)
{
    int open = -1;
    for (int i = 0; i < tokens->count; i++) {
        const char c = tokens->items[i].text[0];
        tokens->items[i].partner = i;
        if (c == '(' || c == '[' || c == '{') {
            tokens->items[i].partner = open;
            open = i;
        } else if ((c == ')' || c == ']' || c == '}') && open >= 0) {
            const int outer = tokens->items[open].partner;
            tokens->items[open].partner = i;
            open = outer;
        }
    }
    while (open >= 0) {
        const int outer = tokens->items[open].partner;
        tokens->items[open].partner = tokens->count - 1;
        open = outer;
    }
}

td_status tdi_tokens_read(char *text, tdi_tokens *out)
{
    if (strlen(text) > INT_MAX / 2) {
        return tdi_fail(TD_INVALID, "the preprocessed source is larger than 1 GiB");
    }
    tdi_tokens tokens = {.text = text};
    static const char no_file[] = "\"\"";
    tdi_token token = {.file = no_file + 1, .line = 1};
    size_t capacity = 0;
    for (char *next = text; *next != '\0';) {
        size_t length = 1;
        if (*next == '#' && (next == text || next[-1] == '\n')) {
            length = read_directive(next, &token);
        } else if ((unsigned char)*next > ' ') {
            if ((size_t)tokens.count == capacity) {
                capacity = 2 * capacity + 32768;
                tdi_token *grown = realloc(tokens.items, capacity * sizeof *grown);
                if (grown == NULL) {
                    free(tokens.items);
                    return tdi_no_memory();
                }
                tokens.items = grown;
            }
            length = token_length(next);
            token.text = next;
            token.length = (int)length;
            token.is_word = in_word(*next) && !is_digit(*next) && in_word(next[length - 1]);
            tokens.items[tokens.count++] = token;
        }
        for (const char *end = next + length; next < end; next++) {
            token.line += *next == '\n' && token.line < INT_MAX;
        }
    }
    pair_brackets(&tokens);
    *out = tokens;
    return TD_OK;
}

void tdi_tokens_write(const tdi_tokens *tokens, tdi_text *out)
{
    const char *written = tokens->text;
    for (int i = 0; i < tokens->count; i++) {
        const tdi_token *token = &tokens->items[i];
        if (token->replacement == NULL && token->suffix == NULL) {
            continue;
        }
        const char *end = token->text + token->length;
        const int kept = (int)((token->replacement != NULL ? token->text : end) - written);
        const char *replacement = token->replacement != NULL ? token->replacement : "";
        const char *suffix = token->suffix != NULL ? token->suffix : "";
        if (kept > 0 || *replacement != '\0' || *suffix != '\0') {
            tdi_text_append(out, "%.*s%s%s", kept, written, replacement, suffix);
        }
        written = end;
    }
    tdi_text_append(out, "%s", written);
}

/* Compares a token with the first word of a list, and moves the list on to the next. */
static bool take_word(const tdi_token *token, const char **list)
{
    const char *word = *list;
    int length = 0;
    while (word[length] > ' ') {
        length++;
    }
    *list += length + (word[length] == ' ');
    return token->length == length && memcmp(token->text, word, (size_t)length) == 0;
}

bool tdi_token_in(const tdi_tokens *tokens, int index, const char *choices)
{
    while (index >= 0 && index < tokens->count && *choices != '\0') {
        if (take_word(&tokens->items[index], &choices)) {
            return true;
        }
    }
    return false;
}

bool tdi_tokens_match(const tdi_tokens *tokens, int index, const char *sequence)
{
    for (; *sequence != '\0'; index++) {
        if (index < 0 || index >= tokens->count || !take_word(&tokens->items[index], &sequence)) {
            return false;
        }
    }
    return true;
}

int tdi_tokens_find(const tdi_tokens *tokens, int begin, int end, const char *choices)
{
    while (begin < end && !tdi_token_in(tokens, begin, choices)) {
        begin++;
    }
    return begin < end ? begin : end;
}

int tdi_tokens_find_outer(const tdi_tokens *tokens, int begin, int end, const char *choices)
{
    while (begin < end && !tdi_token_in(tokens, begin, choices)) {
        begin = tokens->items[begin].partner + 1;
    }
    return begin < end ? begin : end;
}

int tdi_tokens_find_same(const tdi_tokens *tokens, int begin, int end, int model)
{
    while (begin < end && (!tdi_tokens_equal(&tokens->items[begin], &tokens->items[model]) ||
                           tdi_token_in(tokens, begin - 1, "."))) {
        begin++;
    }
    return begin;
}

void tdi_tokens_spell(const tdi_tokens *tokens, int begin, int end, tdi_text *out)
{
    for (int i = begin; i < end; i++) {
        const tdi_token *token = &tokens->items[i];
        const bool spaced = i > begin && token[-1].text + token[-1].length != token->text;
        tdi_text_append(out, "%s%.*s", spaced ? " " : "", token->length, token->text);
    }
}

tdi_phrase tdi_token_place(const tdi_token *token)
{
    tdi_phrase place;
    const int length = (int)quoted_length(token->file - 1) - 2;
    snprintf(place.text, sizeof place.text, "%.*s:%d", length, token->file, token->line);
    return place;
}
