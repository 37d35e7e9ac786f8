/* `int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n)` defeats a vectoriser twice: the sum
 * may wrap, and the test makes every store conditional. These edits change no result. */
#include "jit/emulate/translate.h"

static const char narrow_index[] = " (unsigned)__tdi::global_x";
static const char wide_index[] = " (size_t)__tdi::wide_global_x";

static const struct {
    const char *tokens;
    int length;
    const char *replacement;
} spellings[] = {
    {"blockIdx . x * blockDim . x + threadIdx . x", 11, narrow_index},
    {"blockDim . x * blockIdx . x + threadIdx . x", 11, narrow_index},
    {"threadIdx . x + blockIdx . x * blockDim . x", 11, narrow_index},
    {"threadIdx . x + blockDim . x * blockIdx . x", 11, narrow_index},
    {"( blockIdx . x * blockDim . x ) + threadIdx . x", 13, narrow_index},
    {"( blockDim . x * blockIdx . x ) + threadIdx . x", 13, narrow_index},
    {"threadIdx . x + ( blockIdx . x * blockDim . x )", 13, narrow_index},
    {"threadIdx . x + ( blockDim . x * blockIdx . x )", 13, narrow_index},
    {"( size_t ) blockIdx . x * blockDim . x + threadIdx . x", 14, wide_index},
};

int tdi_thread_index_end(const tdi_tokens *tokens, int begin)
{
    for (size_t s = 0; s < TDI_COUNT_OF(spellings); s++) {
        if (tdi_tokens_match(tokens, begin, spellings[s].tokens)) {
            return begin + spellings[s].length;
        }
    }
    return -1;
}

/* Gives the end of the index that starts at `begin`, or -1 if none does. */
static int replace_index(tdi_tokens *tokens, int begin)
{
    if (!tdi_token_in(tokens, begin - 1, "= ( [ , return")) {
        return -1;
    }
    for (size_t s = 0; s < TDI_COUNT_OF(spellings); s++) {
        const int end = begin + spellings[s].length;
        if (tdi_tokens_match(tokens, begin, spellings[s].tokens) &&
            tdi_token_in(tokens, end, "; , ) ] + -")) {
            for (int i = begin; i < end; i++) {
                tokens->items[i].replacement = i == begin ? spellings[s].replacement : "";
            }
            return end;
        }
    }
    return -1;
}

bool tdi_is_wide_integer(const tdi_tokens *tokens, int name, const char *starts)
{
    int type = name;
    while (tdi_token_in(tokens, type - 1, TDI_WIDE_INTEGERS)) {
        type--;
    }
    return type < name && tdi_token_in(tokens, type - 1, starts);
}

/* Which of the kernel's parameters the token `name` is, if it is a plain integer; else -1. */
static int integer_parameter(const tdi_tokens *tokens, const tdi_declaration *kernel, int name)
{
    const int closing = tokens->items[kernel->parameters].partner;
    int number = 0;
    for (int i = kernel->parameters + 1; i < closing; i = tdi_skip_group(tokens, i)) {
        number += tdi_token_in(tokens, i, ",");
        if (tdi_tokens_equal(&tokens->items[i], &tokens->items[name])) {
            return tdi_is_wide_integer(tokens, i, "( ,") && tdi_token_in(tokens, i + 1, ", )")
                       ? number
                       : -1;
        }
    }
    return -1;
}

/* Lets threads that are in bounds skip `variable < n` or `variable >= n`, where that is the first
 * mention of both since they were set, and no loop can come back to it. */
static void skip_bounds_test(tdi_tokens *tokens, tdi_declaration *kernel, int variable)
{
    const int body = tokens->items[kernel->parameters].partner;
    const int use = tdi_tokens_find_same(tokens, variable + 1, kernel->end, variable);
    const bool is_below = tdi_token_in(tokens, use + 1, "<");
    const int bound = use + (is_below ? 2 : 3);
    const bool stands_alone =
        (tdi_tokens_match(tokens, use - 2, "if (") || tdi_tokens_match(tokens, use - 2, "& &") ||
         tdi_tokens_match(tokens, use - 2, "| |")) &&
        (tdi_token_in(tokens, bound + 1, ")") || tdi_tokens_match(tokens, bound + 1, "& &") ||
         tdi_tokens_match(tokens, bound + 1, "| |"));
    if (bound >= kernel->end || !stands_alone ||
        !(is_below || tdi_tokens_match(tokens, use + 1, "> =")) ||
        tdi_tokens_find_same(tokens, body, bound, bound) < bound ||
        tdi_tokens_find(tokens, body, use, "for while do }") < use ||
        tdi_tokens_find(tokens, body, kernel->end, "goto") < kernel->end ||
        tdi_tokens_find(tokens, body + 2, use, "{") < use) {
        return;
    }
    kernel->bound = integer_parameter(tokens, kernel, bound);
    if (kernel->bound >= 0) {
        tokens->items[use - 1].suffix =
            is_below ? "(__tdi::in_bounds || " : "(!__tdi::in_bounds && ";
        tokens->items[bound].suffix = ")";
    }
}

static bool is_plain_kernel(const tdi_tokens *tokens, const tdi_declaration *declaration)
{
    return declaration->parameters >= 0 && !declaration->is_template &&
           tdi_tokens_find(tokens, declaration->begin, declaration->parameters, "__global__") <
               declaration->parameters;
}

/* Whether a word lets a thread meet others, show when it ran, or see its place in its block. */
static bool needs_blocks(const tdi_tokens *tokens, int index)
{
    const tdi_token *word = &tokens->items[index];
    if (tdi_token_in(tokens, index, "threadIdx blockIdx")) {
        return word->replacement == NULL && !tdi_token_in(tokens, index + 2, "y z");
    }
    return tdi_token_contains(word, "_sync") || tdi_token_contains(word, "atomic") ||
           tdi_token_contains(word, "__threadfence") ||
           tdi_token_in(tokens, index, "__shared__ __activemask __ldcv volatile printf");
}

td_status tdi_count_threads(tdi_translation *translation)
{
    tdi_tokens *tokens = translation->tokens;
    for (int i = translation->source_begin; i < tokens->count; i++) {
        /* The source may have variables of its own by these names. */
        if (tdi_token_in(tokens, i, "threadIdx blockIdx blockDim gridDim") &&
            !tdi_token_in(tokens, i + 1, ".")) {
            return TD_OK;
        }
    }
    for (tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        const bool has_barrier =
            tdi_tokens_find(tokens, d->begin, d->end, "__syncthreads") < d->end;
        d->order = has_barrier ? TDI_ORDER_PLAIN : TDI_ORDER_COUNTED;
        for (int i = d->begin; i < d->end; i++) {
            const int end = replace_index(tokens, i);
            if (end < 0) {
                continue;
            }
            if (d->bound < 0 && is_plain_kernel(tokens, d) && tdi_token_in(tokens, i - 1, "=") &&
                tdi_token_in(tokens, end, "; ,") && tdi_is_wide_integer(tokens, i - 2, "{ ;")) {
                skip_bounds_test(tokens, d, i - 2);
            }
            i = end;
        }
    }
    for (tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        /* An explicit instantiation has no body of its own, but it names the template. */
        if (is_plain_kernel(tokens, d) && !tdi_may_reach(translation, d, needs_blocks)) {
            d->order = TDI_ORDER_ROWS;
            TDI_TRY(tdi_split_rounds(translation, d));
        }
    }
    return TD_OK;
}
