/* A grid-stride loop jumps through memory, unless all threads take each round of it together. For
 * that the kernel is called once a round, so it must hold only the loop and, before it, numbers
 * worked out from its arguments. Whether a round left anything for the next is seen as it runs:
 * see prelude/rows.cuh. */
#include "jit/emulate/translate.h"

#define ARITHMETIC_TYPES TDI_WIDE_INTEGERS " bool char signed short float double"

enum {
    MAX_DEFINITION_DEPTH = 3
};

typedef struct stride_loop {
    const tdi_tokens *tokens;
    const tdi_declaration *kernel;
    int body;    /* the kernel's brace */
    int keyword; /* `for` */
    int counter; /* its three mentions in the loop's head */
    int test;
    int step;
} stride_loop;

/* Where the parameter or variable of this name is declared before the loop, else -1. */
static int declaration_of(const stride_loop *loop, int name)
{
    const int end = name < loop->keyword ? name : loop->keyword;
    const int found = tdi_tokens_find_same(loop->tokens, loop->kernel->parameters, end, name);
    return found < end ? found : -1;
}

/* Whether `name` is a variable that precedes the loop, or a parameter that is a plain number. */
static bool is_number(const stride_loop *loop, int name)
{
    const int declared = declaration_of(loop, name);
    if (declared > loop->body) {
        return tdi_token_in(loop->tokens, declared + 1, "=");
    }
    int type = declared;
    while (tdi_token_in(loop->tokens, type - 1, ARITHMETIC_TYPES)) {
        type--;
    }
    return type < declared && tdi_token_in(loop->tokens, type - 1, "( ,") &&
           tdi_token_in(loop->tokens, declared + 1, ", )");
}

/* Not `++` or `--`, nor the `*` in a cast to a pointer. */
static bool is_operator(const tdi_tokens *tokens, int index)
{
    return tdi_token_in(tokens, index, "+ - * / % ( )") &&
           !tdi_tokens_match(tokens, index, "+ +") && !tdi_tokens_match(tokens, index, "- -") &&
           !(tdi_token_in(tokens, index, "*") && tdi_token_in(tokens, index + 1, ") const"));
}

/* Whether an expression is arithmetic on values that the kernel holds, with no call or load. */
static bool is_arithmetic(const stride_loop *loop, int begin, int end)
{
    const tdi_tokens *tokens = loop->tokens;
    for (int i = begin; i < end; i++) {
        const bool is_literal = tokens->items[i].text[0] >= '0' && tokens->items[i].text[0] <= '9';
        if (tdi_token_in(tokens, i, "threadIdx blockIdx blockDim gridDim") &&
            tdi_token_in(tokens, i + 2, "x y z")) {
            i += 2;
        } else if (!is_literal && !is_operator(tokens, i) &&
                   !tdi_token_in(tokens, i, ARITHMETIC_TYPES) &&
                   !(tokens->items[i].is_word && is_number(loop, i))) {
            return false;
        }
    }
    return true;
}

static void list_name(const stride_loop *loop, int name, tdi_text *names)
{
    const tdi_token *token = &loop->tokens->items[name];
    tdi_text_append(names, "%s%.*s", names->length > 0 ? ", " : "", token->length, token->text);
}

/* False unless every parameter is a plain type and a name. */
static bool list_parameters(const stride_loop *loop, tdi_text *names)
{
    const tdi_tokens *tokens = loop->tokens;
    for (int begin = loop->kernel->parameters + 1; begin < loop->body;) {
        const int name = tdi_tokens_find(tokens, begin, loop->body, ", )") - 1;
        const int type = tdi_token_in(tokens, begin, "const") ? begin + 1 : begin;
        if (name <= type || !tokens->items[name].is_word ||
            tdi_token_in(tokens, name, ARITHMETIC_TYPES " __restrict__ __restrict") ||
            tdi_tokens_find(tokens, begin, name, "= ( [ < & :: struct class union enum") < name) {
            return false;
        }
        list_name(loop, name, names);
        begin = name + 2;
    }
    return true;
}

/* False unless all that precedes the loop is like `const int a = arithmetic, b = arithmetic;`. */
static bool list_variables(const stride_loop *loop, tdi_text *names)
{
    const tdi_tokens *tokens = loop->tokens;
    for (int i = loop->body + 1; i < loop->keyword;) {
        const int begin = i;
        while (tdi_token_in(tokens, i, ARITHMETIC_TYPES)) {
            i++;
        }
        const int end = tdi_tokens_find(tokens, i, loop->keyword, ", ;");
        if ((i == begin && !tdi_token_in(tokens, i - 1, ",")) || end == loop->keyword ||
            !tdi_token_in(tokens, i + 1, "=") || declaration_of(loop, i) >= 0 ||
            !is_arithmetic(loop, i + 2, end)) {
            return false;
        }
        list_name(loop, i, names);
        i = end + 1;
    }
    return true;
}

/* The first token of the value of an integer variable that stands alone at `begin`; else `begin`.
 */
static int look_through(const stride_loop *loop, int begin)
{
    const tdi_tokens *tokens = loop->tokens;
    const int declared = tdi_token_in(tokens, begin + 1, "; )") ? declaration_of(loop, begin) : -1;
    if (declared < loop->body) {
        return begin;
    }
    int type = declared;
    while (!tdi_token_in(tokens, type - 1, "{ ;")) {
        type--;
    }
    const int first_name = tdi_tokens_find(tokens, type, loop->keyword, "=") - 1;
    return tdi_is_wide_integer(tokens, first_name, "{ ;") ? declared + 2 : begin;
}

static bool is_grid_width(const tdi_tokens *tokens, int begin)
{
    const bool is_bracketed = tdi_token_in(tokens, begin, "(");
    const bool is_cast = tdi_tokens_match(tokens, begin, "( size_t )");
    const int product = begin + (is_cast ? 3 : is_bracketed);
    return (tdi_tokens_match(tokens, product, "blockDim . x * gridDim . x") ||
            tdi_tokens_match(tokens, product, "gridDim . x * blockDim . x")) &&
           tdi_token_in(tokens, product + 7 + (is_bracketed && !is_cast), "; , )") &&
           (!is_bracketed || is_cast || tdi_token_in(tokens, product + 7, ")"));
}

static bool ends_kernel(const stride_loop *loop, int statement)
{
    const int last = loop->kernel->end - 2;
    const int end = tdi_tokens_find_outer(loop->tokens, statement, last + 1, "; {");
    return end <= last && loop->tokens->items[end].partner == last;
}

/* Whether arithmetic is the same all along a row of the grid. */
static bool is_uniform(const stride_loop *loop, int begin, int end, int depth)
{
    const tdi_tokens *tokens = loop->tokens;
    for (int i = begin; i < end; i++) {
        if (tdi_token_in(tokens, i, "threadIdx blockIdx") && tdi_token_in(tokens, i + 2, "x")) {
            return false;
        }
        const bool is_name = tokens->items[i].is_word && !tdi_token_in(tokens, i - 1, ".") &&
                             !tdi_token_in(tokens, i + 1, ".") &&
                             !tdi_token_in(tokens, i, ARITHMETIC_TYPES);
        const int declared = is_name ? declaration_of(loop, i) : -1;
        if (declared > loop->body &&
            (depth == MAX_DEFINITION_DEPTH ||
             !is_uniform(loop, declared + 2,
                         tdi_tokens_find(tokens, declared, loop->keyword, ", ;"), depth + 1))) {
            return false;
        }
    }
    return true;
}

/* Whether the loop is the last statement, and like `for (int i = thread; i < n; i += threads)`. */
static bool read_head(stride_loop *loop)
{
    const tdi_tokens *tokens = loop->tokens;
    const int closing = tokens->items[loop->keyword + 1].partner;
    const int counter = loop->counter = tdi_tokens_find(tokens, loop->keyword, closing, "=") - 1;
    const int test = loop->test = tdi_tokens_find(tokens, loop->keyword, closing, ";") + 1;
    const int step = loop->step = tdi_tokens_find(tokens, test, closing, ";") + 1;
    if (step + 3 >= closing || counter >= test || !ends_kernel(loop, closing + 1) ||
        !tdi_is_wide_integer(tokens, counter, "(") || declaration_of(loop, counter) >= 0 ||
        tdi_tokens_find(tokens, loop->keyword, closing, ",") < closing) {
        return false;
    }
    const int start = look_through(loop, counter + 2);
    return tdi_token_in(tokens, tdi_thread_index_end(tokens, start), "; ,") &&
           tdi_tokens_equal(&tokens->items[test], &tokens->items[counter]) &&
           tdi_token_in(tokens, test + 1, "<") && is_arithmetic(loop, test + 2, step - 1) &&
           is_uniform(loop, test + 2, step - 1, 0) &&
           tdi_tokens_equal(&tokens->items[step], &tokens->items[counter]) &&
           tdi_tokens_match(tokens, step + 1, "+ =") &&
           is_grid_width(tokens, look_through(loop, step + 3));
}

static td_status rewrite(tdi_translation *translation, const stride_loop *loop, const char *names)
{
    tdi_token *items = translation->tokens->items;
    const tdi_token *counter = &items[loop->counter];
    tdi_token *keyword = &items[loop->keyword];
    tdi_token *test = &items[loop->test];
    tdi_token *test_end = &items[loop->step - 1];
    tdi_text text = {0};
    tdi_text_append(&text, "const auto __tdi_unchanged = __tdi::rounds::watch(%s); for", names);
    keyword->replacement = tdi_keep_text(&translation->arena, &text);
    items[loop->counter + 1].suffix = " __tdi::in_bounds ? __tdi::element : __tdi::skipped + (";
    test[-1].replacement = "), __tdi_counter; (__tdi_counter = ";
    tdi_text_append(&text, ", __tdi::in_bounds) || (%.*s", counter->length, counter->text);
    test->suffix = tdi_keep_text(&translation->arena, &text);
    test[1].suffix = " __tdi::rounds::note_bound(";
    tdi_text_append(&text,
                    ") && !__tdi::is_probing); ({ if (__tdi::rounds::may_leave(__tdi_counter == "
                    "%.*s && __tdi_unchanged(%s))) return; }), ",
                    counter->length, counter->text, names);
    test_end->replacement = tdi_keep_text(&translation->arena, &text);
    return keyword->replacement && test->suffix && test_end->replacement ? TD_OK : tdi_no_memory();
}

td_status tdi_split_rounds(tdi_translation *translation, tdi_declaration *kernel)
{
    const tdi_tokens *tokens = translation->tokens;
    const int body = tokens->items[kernel->parameters].partner + 1;
    stride_loop loop = {.tokens = tokens,
                        .kernel = kernel,
                        .body = body,
                        .keyword = tdi_tokens_find(tokens, body, kernel->end, "for")};
    if (!tdi_token_in(tokens, body, "{") || loop.keyword + 1 >= kernel->end) {
        return TD_OK;
    }
    tdi_text names = {0};
    td_status status = TD_OK;
    if (list_parameters(&loop, &names) && list_variables(&loop, &names) && read_head(&loop)) {
        kernel->order = TDI_ORDER_ROUNDS;
        status = names.failed ? tdi_no_memory() : rewrite(translation, &loop, names.data);
    }
    tdi_text_discard(&names);
    return status;
}
