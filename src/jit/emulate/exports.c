/* A description follows its definition, on the same line and in the same scope, so that every name
 * in it means what it meant there. */
#include "jit/emulate/translate.h"

static void spell_name(const tdi_tokens *tokens, const char *scope, int begin, int end,
                       tdi_text *out)
{
    tdi_text_append(out, "R\"name(%s", scope);
    tdi_tokens_spell(tokens, begin, end, out);
    tdi_text_append(out, ")name\"");
}

/* The parameter list without its default values. */
static void spell_parameters(const tdi_tokens *tokens, int bracket, tdi_text *out)
{
    const int closing = tokens->items[bracket].partner;
    for (int begin = bracket; begin < closing;) {
        const int equals = tdi_tokens_find_outer(tokens, begin + 1, closing, "=");
        tdi_tokens_spell(tokens, begin, equals, out);
        begin = equals;
        while (begin < closing && !tdi_token_in(tokens, begin, ",")) {
            begin = tdi_skip_group(tokens, begin);
        }
    }
    tdi_text_append(out, ")");
}

static void describe_kernel(const tdi_tokens *tokens, const tdi_declaration *kernel, tdi_text *out,
                            tdi_text *list)
{
    const int body = tdi_tokens_find_outer(tokens, kernel->parameters, kernel->end, "{");
    if (body == kernel->end && !tdi_token_in(tokens, kernel->begin, "template")) {
        return;
    }
    tdi_text_append(out,
                    " static tdi_emulated_kernel __tdi_kernel_%d = "
                    "__tdi::kernel_entry<void",
                    kernel->name);
    spell_parameters(tokens, kernel->parameters, out);
    tdi_text_append(out, ", ");
    tdi_tokens_spell(tokens, kernel->name, kernel->parameters, out);
    tdi_text_append(out, ", %d, %d>::describe(", (int)kernel->order, kernel->bound);
    spell_name(tokens, kernel->scope, kernel->name, kernel->parameters, out);
    const int bounds = tdi_tokens_find_outer(tokens, kernel->begin, body, "__launch_bounds__");
    if (bounds + 1 < body) {
        tdi_text_append(out, ", ");
        tdi_tokens_spell(tokens, bounds + 2, tokens->items[bounds + 1].partner, out);
    }
    tdi_text_append(out, ");");
    tdi_text_append(list, "&%s__tdi_kernel_%d, ", kernel->scope, kernel->name);
}

/* The name in the declarator that starts at `begin`, or -1 if it is inside brackets. */
static int variable_name(const tdi_tokens *tokens, int begin, int end)
{
    int name = -1;
    for (int i = begin; i < end && !tdi_token_in(tokens, i, "[ = ; , {");) {
        const int next = tdi_skip_group(tokens, i);
        if (!tdi_token_in(tokens, i, "__attribute__ alignas")) {
            const bool is_other = tdi_token_in(tokens, i - 1, "struct class union enum ::") ||
                                  tdi_token_in(tokens, i, "struct class union enum");
            name = tokens->items[i].is_word && !is_other ? i : -1;
        }
        i = next;
    }
    return name;
}

static void describe_globals(const tdi_tokens *tokens, const tdi_declaration *declaration,
                             tdi_text *out, tdi_text *list)
{
    for (int i = declaration->begin; i < declaration->end; i++) {
        const int name = variable_name(tokens, i, declaration->end);
        if (name >= 0) {
            tdi_text_append(out,
                            " static constexpr tdi_emulated_global __tdi_global_%d = "
                            "__tdi::describe_global(",
                            name);
            spell_name(tokens, declaration->scope, name, name + 1, out);
            tdi_text_append(out, ", %.*s);", tokens->items[name].length, tokens->items[name].text);
            tdi_text_append(list, "&%s__tdi_global_%d, ", declaration->scope, name);
        }
        while (i < declaration->end && !tdi_token_in(tokens, i, ",")) {
            i = tdi_skip_group(tokens, i);
        }
    }
}

static bool specifies(const tdi_tokens *tokens, const tdi_declaration *declaration,
                      const char *words)
{
    return tdi_tokens_find_outer(tokens, declaration->begin, declaration->end, words) <
           declaration->end;
}

static bool defines_globals(const tdi_tokens *tokens, const tdi_declaration *declaration)
{
    return declaration->parameters < 0 && tdi_token_in(tokens, declaration->end - 1, ";") &&
           specifies(tokens, declaration, "__device__ __constant__ __managed__") &&
           !specifies(tokens, declaration, "__shared__ typedef template") &&
           (!specifies(tokens, declaration, "extern") || specifies(tokens, declaration, "="));
}

td_status tdi_export_names(tdi_translation *translation)
{
    tdi_tokens *tokens = translation->tokens;
    tdi_text *kernels = &translation->exports;
    tdi_text globals = {0};
    bool failed = false;
    tdi_text_append(kernels, "static tdi_emulated_kernel *const __tdi_kernels[] = {");
    tdi_text_append(&globals, "static const tdi_emulated_global *const __tdi_globals[] = {");
    for (const tdi_declaration *d = translation->source.first; d != NULL; d = d->next) {
        tdi_text description = {0};
        if (d->parameters >= 0 && !d->is_template && specifies(tokens, d, "__global__")) {
            describe_kernel(tokens, d, &description, kernels);
        } else if (defines_globals(tokens, d)) {
            describe_globals(tokens, d, &description, &globals);
        } else {
            continue;
        }
        tokens->items[d->end - 1].suffix = tdi_keep_text(&translation->arena, &description);
        failed = failed || tokens->items[d->end - 1].suffix == NULL;
    }
    failed |= globals.failed;
    tdi_text_append(kernels,
                    "nullptr};\n%snullptr};\n"
                    "extern \"C\" __attribute__((visibility(\"default\"))) const "
                    "tdi_emulated_exports tdi_exports = {__tdi_kernels, __tdi_globals};\n",
                    failed ? "" : globals.data);
    tdi_text_discard(&globals);
    return failed ? tdi_no_memory() : TD_OK;
}
