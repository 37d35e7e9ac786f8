/* Starting and finishing a function, and calls, which are all inlined. */
#include "kernel/front/terms.h"

#include "base/intern.h"
#include "kernel/ir/passes.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Below a kernel's limit, so that calls which double at each level are refused quickly. */
    MAX_CALLEE_INSTRUCTIONS = TDI_MAX_INSTRUCTIONS / 16
};

td_status tdi_builder_new(tdi_builder **out)
{
    tdi_builder *builder = calloc(1, sizeof *builder);
    if (builder == NULL) {
        return tdi_no_memory();
    }
    builder->running = tdi_variable(&builder->code, tdi_integer(&builder->code, TD_BOOL, true));
    builder->has_returned = tdi_nullary(&builder->code, TDI_OP_VARIABLE, TD_BOOL, 0);
    *out = builder;
    return TD_OK;
}

void tdi_builder_free(tdi_builder *builder)
{
    if (builder != NULL) {
        tdi_code_free(&builder->code);
        tdi_arena_free(&builder->arena);
        free(builder);
    }
}

void tdi_function_free(tdi_function *function)
{
    if (function != NULL) {
        tdi_code_free(&function->code);
        free(function);
    }
}

td_status tdi_build_parameter(tdi_builder *builder, const char *name, const tdi_type *type,
                              tdi_term **out)
{
    if (builder->parameter_count == TDI_MAX_PARAMETERS) {
        return tdi_fail(TD_INVALID, "a function has at most %d parameters", TDI_MAX_PARAMETERS);
    }
    const char *kept = tdi_intern(name);
    if (kept == NULL) {
        return tdi_no_memory();
    }
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    builder->parameters[builder->parameter_count++] = (tdi_field){.name = kept, .type = type};
    for (int i = 0; i < type->leaf_count; i++) {
        leaves[i] = tdi_nullary(&builder->code, TDI_OP_ARGUMENT, type->leaves[i].scalar,
                                builder->argument_leaves++);
    }
    return builder->code.status;
}

static td_status gather_results(tdi_builder *builder, tdi_terms results, const tdi_type **type)
{
    tdi_code *code = &builder->code;
    tdi_field *fields = tdi_arena_alloc(&builder->arena, (size_t)results.count + 1, sizeof *fields);
    if (fields == NULL) {
        return tdi_no_memory();
    }
    for (int i = 0; i < results.count; i++) {
        fields[i] = (tdi_field){.name = "", .type = results.items[i]->type};
    }
    TDI_TRY(tdi_struct_type("the result", fields, results.count, type));
    free(code->results);
    code->result_count = 0;
    code->results = calloc((size_t)(*type)->leaf_count + 1, sizeof *code->results);
    if (code->results == NULL) {
        return tdi_no_memory();
    }
    for (int i = 0; i < results.count; i++) {
        const tdi_id *leaves = NULL;
        TDI_TRY(tdi_leaves_of(builder, results.items[i], &leaves));
        for (int k = 0; k < fields[i].type->leaf_count; k++) {
            code->results[code->result_count++] = leaves[k];
        }
    }
    return TD_OK;
}

td_status tdi_build_function(tdi_builder *builder, tdi_terms results, tdi_function **out)
{
    if (builder->depth > 0) {
        return tdi_fail(TD_INVALID, "a branch or loop has no end");
    }
    tdi_close_guard(builder);
    tdi_function made = {0};
    TDI_TRY(tdi_struct_type("the parameter list", builder->parameters, builder->parameter_count,
                            &made.parameters));
    TDI_TRY(gather_results(builder, results, &made.results));
    made.tid_count = builder->tid_count;
    /* The builder's terms name instructions that are about to move. */
    made.code = builder->code;
    builder->code = (tdi_code){.status = TD_INVALID};
    td_status status = tdi_simplify(&made.code, true);
    tdi_function *function = status == TD_OK ? malloc(sizeof *function) : NULL;
    if (function == NULL) {
        tdi_code_free(&made.code);
        return status == TD_OK ? tdi_no_memory() : status;
    }
    *function = made;
    *out = function;
    return TD_OK;
}

td_status tdi_build_program(tdi_builder *builder, const char *name, tdi_math math,
                            tdi_program **out)
{
    tdi_function *function = NULL;
    TDI_TRY(tdi_build_function(builder, (tdi_terms){0}, &function));
    return tdi_program_new(name, function, math, out);
}

typedef struct call {
    tdi_builder *builder;
    const char *site;
    const tdi_id *arguments;
} call;

static tdi_id inline_instruction(tdi_copier *copier, tdi_id id)
{
    const call *c = copier->context;
    tdi_instruction it = copier->from->items[id];
    if (it.op == TDI_OP_ARGUMENT) {
        return c->arguments[it.integer];
    }
    if (it.text != NULL || !(tdi_has(it, TDI_CHECK | TDI_ACCESS) || it.op == TDI_OP_NATIVE)) {
        return tdi_copy(copier, id);
    }
    it = tdi_remapped(copier, id);
    it.text = c->site;
    return tdi_emit(copier->to, it);
}

static void inline_function(call c, const tdi_function *function, const tdi_id *arguments,
                            tdi_id *results)
{
    c.arguments = arguments;
    tdi_copier copier = {.from = &function->code,
                         .to = &c.builder->code,
                         .rewrite = inline_instruction,
                         .context = &c};
    if (tdi_copier_start(&copier)) {
        tdi_copy_range(&copier, 1, function->code.count + 1);
        for (int i = 0; i < function->code.result_count; i++) {
            results[i] = tdi_mapped(&copier, function->code.results[i]);
        }
    }
    free(copier.map);
}

/* `arguments` has room for the results after it, and `scratch` for the arguments. */
static void call_with_gradient(call c, const tdi_callee *callee, tdi_id *arguments, tdi_id *scratch,
                               tdi_id *results)
{
    tdi_code *code = &c.builder->code;
    const tdi_type *parameters = callee->function->parameters;
    for (int i = 0; i < parameters->leaf_count; i++) {
        /* The second address of an array is its gradient's. */
        const bool is_grad = parameters->leaves[i].scalar == TDI_POINTER && i > 0 &&
                             parameters->leaves[i - 1].scalar == TDI_POINTER;
        scratch[i] = is_grad ? tdi_integer(code, TDI_POINTER, 0)
                             : tdi_unary(code, TDI_OP_PASSIVE, arguments[i]);
    }
    inline_function(c, callee->function, scratch, results);
    const int count = callee->function->results->leaf_count;
    for (int i = 0; i < count; i++) {
        results[i] = tdi_unary(code, TDI_OP_CUSTOM, results[i]);
    }
    tdi_unary(code, TDI_OP_IF, tdi_nullary(code, TDI_OP_REVERSING, TD_BOOL, 0));
    for (int i = 0; i < count; i++) {
        arguments[parameters->leaf_count + i] = tdi_unary(code, TDI_OP_ADJOINT, results[i]);
    }
    inline_function(c, callee->gradient, arguments, scratch);
    for (int i = 0; i < parameters->leaf_count; i++) {
        if (tdi_is_float(parameters->leaves[i].scalar)) {
            tdi_binary(code, TDI_OP_ADD_ADJOINT, arguments[i], scratch[i]);
        }
    }
    tdi_end(code);
}

static void add_replay(call c, const tdi_function *replay, const tdi_id *arguments, tdi_id *scratch,
                       tdi_id *results)
{
    tdi_code *code = &c.builder->code;
    tdi_unary(code, TDI_OP_IF, tdi_nullary(code, TDI_OP_REPLAYING, TD_BOOL, 0));
    inline_function(c, replay, arguments, scratch);
    tdi_end(code);
    for (int i = 0; i < replay->results->leaf_count; i++) {
        results[i] = tdi_binary(code, TDI_OP_STAND_IN, results[i], scratch[i]);
    }
}

/* Whether the fields of `whole` have the types of those of `first`, then those of `second`. */
static bool has_fields_of(const tdi_type *whole, const tdi_type *first, const tdi_type *second)
{
    const int split = first->field_count;
    bool agrees = whole->field_count == split + (second != NULL ? second->field_count : 0);
    for (int i = 0; agrees && i < whole->field_count; i++) {
        const tdi_field *field = i < split ? &first->fields[i] : &second->fields[i - split];
        agrees = whole->fields[i].type == field->type;
    }
    return agrees;
}

static td_status check_callee(const tdi_callee *callee, int argument_count)
{
    const tdi_type *parameters = callee->function->parameters;
    const tdi_type *results = callee->function->results;
    if (argument_count != parameters->field_count) {
        return tdi_fail(TD_WRONG_TYPE, "the function takes %d arguments, got %d",
                        parameters->field_count, argument_count);
    }
    if (callee->gradient != NULL &&
        !(has_fields_of(callee->gradient->parameters, parameters, results) &&
          has_fields_of(callee->gradient->results, parameters, NULL))) {
        return tdi_fail(TD_WRONG_TYPE, "its func_grad must take the function's arguments, and then "
                                       "an adjoint with the type of each result");
    }
    if (callee->replay != NULL && !(has_fields_of(callee->replay->parameters, parameters, NULL) &&
                                    has_fields_of(callee->replay->results, results, NULL))) {
        return tdi_fail(TD_WRONG_TYPE,
                        "its func_replay must have the function's parameter and result types");
    }
    return TD_OK;
}

td_status tdi_build_call(tdi_builder *builder, const tdi_callee *callee, tdi_terms arguments,
                         const char *site, tdi_terms *results)
{
    TDI_TRY(check_callee(callee, arguments.count));
    if (callee->function->code.count > MAX_CALLEE_INSTRUCTIONS) {
        return tdi_fail(TD_INVALID,
                        "this function is too large: with its calls inlined it has over %d "
                        "instructions. Use run-time loops in place of repeated calls",
                        MAX_CALLEE_INSTRUCTIONS);
    }
    const tdi_type *parameters = callee->function->parameters;
    const tdi_type *type = callee->function->results;
    const size_t room = (size_t)parameters->leaf_count + (size_t)type->leaf_count + 1;
    tdi_id *given = tdi_arena_alloc(&builder->arena, 3 * room, sizeof *given);
    tdi_term **terms =
        (tdi_term **)tdi_arena_alloc(&builder->arena, (size_t)type->field_count + 1, sizeof *terms);
    if (given == NULL || terms == NULL) {
        return tdi_no_memory();
    }
    for (int i = 0; i < arguments.count; i++) {
        const tdi_field *field = &parameters->fields[i];
        const tdi_id *leaves = NULL;
        TDI_TRY(tdi_leaves_as(builder, arguments.items[i], field->type, field->name, &leaves));
        memcpy(given + field->first_leaf, leaves, (size_t)field->type->leaf_count * sizeof *given);
    }
    call c = {.builder = builder};
    TDI_TRY(tdi_intern_site(site, &c.site));
    tdi_id *scratch = given + room;
    tdi_id *values = scratch + room;
    if (callee->gradient != NULL) {
        call_with_gradient(c, callee, given, scratch, values);
    } else {
        inline_function(c, callee->function, given, values);
    }
    if (callee->replay != NULL) {
        add_replay(c, callee->replay, given, scratch, values);
    }
    for (int i = 0; i < type->field_count; i++) {
        const tdi_term value = {.form = TDI_FORM_VALUE,
                                .type = type->fields[i].type,
                                .leaves = values + type->fields[i].first_leaf};
        TDI_TRY(tdi_new_term(builder, value, &terms[i]));
    }
    *results = (tdi_terms){terms, type->field_count};
    return builder->code.status;
}
