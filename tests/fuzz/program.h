/* Kernels that are built from a fuzzer's bytes. Many steps are ill typed, and must be refused. */
#ifndef TREADLE_TESTS_FUZZ_PROGRAM_H
#define TREADLE_TESTS_FUZZ_PROGRAM_H

#include "../c/failing_heap.h"
#include "input.h"
#include "kernel/builder.h"

enum {
    MAX_STEPS = 100,
    MAX_CALLEE_STEPS = 12,
    MAX_TERMS = 128,
    MAX_BLOCKS = 6,
    MAX_LISTED = 4
};

typedef struct author {
    input *in;
    tdi_builder *builder;
    const tdi_callee *callee;   /* or NULL */
    tdi_term *terms[MAX_TERMS]; /* those in scope; there is always one */
    int term_count;
    int block_starts[MAX_BLOCKS];
    int depth;
} author;

static const char site[] = "  File \"fuzz.py\", line 1\n    a[i] = \"%s\\\n    ^";

static inline const tdi_type *numeric(tdi_kind kind, int scalar, int rows, int columns)
{
    const tdi_type *type = NULL;
    if (!succeeds(tdi_numeric_type(kind, scalar, rows, columns, &type))) {
        CHECK_OK(tdi_numeric_type(TDI_KIND_SCALAR, TD_F32, 1, 1, &type));
    }
    return type;
}

/* Types are never freed, so there are few to choose from. */
static inline const tdi_type *take_type(input *in, int depth)
{
    const int choice = take_between(in, 0, depth > 0 ? 11 : 7);
    if (choice < 4) {
        return numeric(TDI_KIND_SCALAR, choice < 3 ? TD_F32 : TD_I32, 1, 1);
    }
    if (choice < 8) {
        const int scalar = choice % 2 ? TD_F32 : take_between(in, 0, TD_BOOL);
        const int shape = choice < 5 ? 0 : take_byte(in);
        return numeric((tdi_kind)(shape % 5), scalar, shape / 5 % 4, 2);
    }
    const tdi_type *inner = take_type(in, depth - 1);
    const tdi_type *type = inner;
    if (choice < 11) {
        succeeds(tdi_array_type(inner, choice < 10 ? 1 : take_between(in, 0, 5), &type));
    } else {
        const tdi_field fields[] = {{.name = "x", .type = numeric(TDI_KIND_SCALAR, TD_U8, 1, 1)},
                                    {.name = "p", .type = inner}};
        CHECK_OK(tdi_struct_type("pair", fields, take_between(in, 0, 2), &type));
    }
    return type;
}

static inline void keep(author *a, tdi_term *term)
{
    if (a->term_count < MAX_TERMS) {
        a->terms[a->term_count++] = term;
    }
}

typedef bool (*term_test)(const tdi_term *term, const tdi_type *type);

static inline bool has_type(const tdi_term *term, const tdi_type *type)
{
    return type == NULL || tdi_term_type(term) == type;
}

static inline bool has_axes(const tdi_term *term, const tdi_type *unused)
{
    (void)unused;
    return tdi_term_type(term)->rank > 0;
}

static inline bool is_element(const tdi_term *term, const tdi_type *unused)
{
    (void)unused;
    return tdi_term_is_element(term);
}

/* Usually a term that passes the test. Small bytes are recent terms. */
static inline tdi_term *take_passing(author *a, term_test test, const tdi_type *type)
{
    const int byte = take_byte(a->in);
    tdi_term *term = NULL;
    for (int i = 0; i < a->term_count; i++) {
        term = a->terms[a->term_count - 1 - (byte + i) % a->term_count];
        if (byte >= 240 || test(term, type)) {
            break;
        }
    }
    return term;
}

static inline tdi_term *take_term(author *a, const tdi_type *type)
{
    return take_passing(a, has_type, type);
}

static inline tdi_term *take_index(author *a)
{
    return take_term(a, numeric(TDI_KIND_SCALAR, TD_I32, 1, 1));
}

/* The rest are usually of the first one's type. */
static inline tdi_terms take_like(author *a, tdi_term *first, int count, tdi_term **room)
{
    room[0] = first;
    for (int i = 1; i < count; i++) {
        room[i] = take_term(a, tdi_term_type(first));
    }
    return (tdi_terms){room, count};
}

static inline td_status add_operation(author *a, tdi_term **out)
{
    static const char *const derived[] = {"where", "ne",    "gt",           "ge",  "floordiv",
                                          "isnan", "isinf", "isfinite",     "add", "mul",
                                          "sub",   "lt",    "stop_gradient"};
    tdi_term *room[MAX_LISTED];
    const int choice = take_byte(a->in);
    const tdi_opcode_facts *facts =
        &tdi_opcodes[TDI_OP_NEG + choice / 2 % (TDI_OP_BITS - TDI_OP_NEG)];
    const char *name = choice % 2 ? facts->name : derived[choice / 2 % TDI_COUNT_OF(derived)];
    const int count = choice % 2 ? facts->operands : strchr("is", *name) && name[1] != 'u' ? 1 : 2;
    if (strcmp(name, "where") == 0) {
        room[0] = take_term(a, NULL);
        take_like(a, take_term(a, NULL), 2, room + 1);
        return tdi_build_apply(a->builder, name, (tdi_terms){room, 3}, site, out);
    }
    return tdi_build_apply(a->builder, name, take_like(a, take_term(a, NULL), count, room), site,
                           out);
}

static inline td_status add_leaf(author *a, tdi_term **out)
{
    input *in = a->in;
    switch (take_between(in, 0, 5)) {
    case 0:
        return tdi_build_real(a->builder, take_real(in, 0, 4), out);
    case 1: {
        const int64_t value = take_integer(in, -2, 5);
        const bool is_negative = value < 0 && !one_in(in, 8);
        return tdi_build_integer(a->builder, is_negative ? 0 - (uint64_t)value : (uint64_t)value,
                                 is_negative, out);
    }
    case 2:
        return tdi_build_tid(a->builder, take_between(in, 0, TDI_MAX_RANK), out);
    case 3: {
        const tdi_type *type = take_type(in, 1);
        return tdi_build_constant(a->builder, type,
                                  in->left >= (size_t)type->size ? in->next : NULL, out);
    }
    case 4: {
        const int axis = take_between(in, 0, 2);
        return tdi_build_extent(a->builder, take_passing(a, has_axes, NULL), axis, out);
    }
    default:
        return tdi_build_variable(a->builder, take_type(in, 1), out);
    }
}

/* What the geometry queries are made of. */
static inline td_status add_native(author *a, tdi_term **out)
{
    tdi_term *room[MAX_LISTED];
    const tdi_type *type = take_type(a->in, 0);
    switch (take_between(a->in, 0, 2)) {
    case 0:
        return tdi_build_scratch(a->builder, (int)take_integer(a->in, 0, 8), out);
    case 1:
        return tdi_build_object(a->builder, take_term(a, numeric(TDI_KIND_SCALAR, TD_U64, 1, 1)), 1,
                                type, out);
    default:
        return tdi_build_native(a->builder, "geometry/grid_query.cuh:any", type,
                                take_like(a, take_term(a, NULL), 2, room), out);
    }
}

static inline td_status add_call(author *a)
{
    tdi_term *room[2 * MAX_LISTED];
    const tdi_type *parameters = a->callee->function->parameters;
    for (int i = 0; i < parameters->field_count; i++) {
        room[i] = take_term(a, parameters->fields[i].type);
    }
    tdi_terms results = {0};
    TDI_TRY(tdi_build_call(a->builder, a->callee, (tdi_terms){room, parameters->field_count}, site,
                           &results));
    for (int i = 0; i < results.count; i++) {
        keep(a, results.items[i]);
    }
    return TD_OK;
}

static inline td_status add_print(author *a)
{
    static const char *const formats[] = {"%v %v\n", "%d%%%x", "\"%-8.3f\\%g", "%c%llu", "%s", "%"};
    tdi_term *room[MAX_LISTED];
    const char *format = TAKE_FROM(a->in, formats);
    return tdi_build_print(a->builder, format, take_like(a, take_term(a, NULL), 2, room));
}

static inline td_status open_block(author *a, tdi_term **index)
{
    const int kind = take_between(a->in, 0, 4);
    if (a->depth == MAX_BLOCKS) {
        return TD_OK;
    }
    if (kind < 2) {
        TDI_TRY(tdi_build_if(a->builder, take_term(a, NULL)));
    } else if (kind == 2) {
        TDI_TRY(tdi_build_loop(a->builder));
    } else {
        tdi_term *bounds[3];
        take_like(a, take_index(a), 3, bounds);
        if (kind == 3) {
            TDI_TRY(tdi_build_integer(a->builder, 0, false, &bounds[0]));
            TDI_TRY(tdi_build_integer(a->builder, 1, false, &bounds[2]));
        }
        TDI_TRY(tdi_build_range(a->builder, (tdi_terms){bounds, 3}, one_in(a->in, 4), site, index));
    }
    a->block_starts[a->depth++] = a->term_count;
    return TD_OK;
}

/* As in Python's front end, only variables carry values out of a block. */
static inline td_status close_block(author *a, bool has_else)
{
    TDI_TRY(has_else ? tdi_build_else(a->builder) : tdi_build_end(a->builder));
    a->term_count = a->block_starts[a->depth - 1];
    a->depth -= !has_else;
    return TD_OK;
}

static inline td_status add_step(author *a, tdi_term **out)
{
    static const char *const members[] = {"x", "y", "w", "p", "q", ""};
    tdi_builder *builder = a->builder;
    tdi_term *room[MAX_LISTED];
    const int step = take_between(a->in, 0, 23);
    const int detail = step < 12 ? 0 : take_byte(a->in);
    switch (step) {
    case 0:
    case 1:
    case 2:
        return add_operation(a, out);
    case 3:
    case 4:
        return add_leaf(a, out);
    case 5:
    case 6:
        room[0] = take_passing(a, has_axes, NULL);
        return tdi_build_index(builder, room[0], take_index(a), site, out);
    case 7:
    case 8:
        take_like(a, take_passing(a, step == 7 ? is_element : has_type, NULL), 2, room);
        return tdi_build_assign(builder, room[0], room[1]);
    case 9:
        room[0] = take_term(a, NULL);
        TDI_TRY(tdi_build_variable(builder, tdi_term_type(room[0]), out));
        return tdi_build_assign(builder, *out, room[0]);
    case 10:
        return tdi_build_read(builder, take_term(a, NULL), out);
    case 11:
        return open_block(a, out);
    case 12:
    case 13:
        return close_block(a, detail % 4 == 3);
    case 14:
        return tdi_build_jump(builder, (tdi_jump)(detail % 3));
    case 15:
        return tdi_build_member(builder, take_term(a, NULL), members[detail % 6], out);
    case 16:
    case 17: {
        const tdi_terms parts = take_like(a, take_term(a, NULL), (detail + 1) % 5, room);
        return tdi_build_construct(builder, take_type(a->in, 1), parts, out);
    }
    case 18: {
        const tdi_opcode op = TDI_OP_ATOMIC_ADD + detail % 12 % 8;
        const int count = op == TDI_OP_ATOMIC_CAS ? 3 : 2;
        return tdi_build_atomic(builder, tdi_opcodes[op].name,
                                take_like(a, take_passing(a, is_element, NULL), count, room), site,
                                out);
    }
    case 19:
        return detail % 2 ? add_print(a) : tdi_build_assert(builder, take_term(a, NULL), site);
    case 20:
        return detail % 2 ? add_native(a, out)
                          : tdi_build_adjoint(builder, take_term(a, NULL), out);
    default:
        return a->callee != NULL && step > 21 ? add_call(a) : add_operation(a, out);
    }
}

/* Leaves `a->builder` ready to finish. */
static inline void write_body(author *a, const tdi_type *const *parameters, int count, int steps)
{
    static const char *const names[2 * MAX_LISTED] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    tdi_term *term = NULL;
    CHECK_OK(tdi_builder_new(&a->builder));
    for (int i = 0; i < count; i++) {
        CHECK_OK(tdi_build_parameter(a->builder, names[i], parameters[i], &term));
        keep(a, term);
    }
    CHECK_OK(tdi_build_tid(a->builder, 0, &term));
    keep(a, term);
    for (int i = 0; i < steps && a->in->left > 0; i++) {
        term = NULL;
        if (succeeds(add_step(a, &term)) && term != NULL) {
            keep(a, term);
        }
    }
    while (a->depth > 0) {
        CHECK_OK(close_block(a, false));
    }
}

/* NULL if it is refused. */
static inline tdi_function *take_function(input *in, const tdi_type *const *parameters, int count,
                                          const tdi_type *const *results, int result_count)
{
    author a = {.in = in};
    write_body(&a, parameters, count, take_between(in, 0, MAX_CALLEE_STEPS));
    tdi_term *given[MAX_LISTED];
    for (int i = 0; i < result_count; i++) {
        given[i] = take_term(&a, results[i]);
    }
    tdi_function *function = NULL;
    succeeds(tdi_build_function(a.builder, (tdi_terms){given, result_count}, &function));
    tdi_builder_free(a.builder);
    return function;
}

/* A function of two arguments, whose result is like the first. */
static inline tdi_callee take_callee(input *in)
{
    const tdi_type *types[3];
    types[0] = types[2] = take_type(in, 1);
    types[1] = take_type(in, 1);
    tdi_callee callee = {.function = take_function(in, types, 2, types, 1)};
    callee.gradient = one_in(in, 2) ? take_function(in, types, 3, types, 2) : NULL;
    callee.replay = one_in(in, 3) ? take_function(in, types, 2, types, 1) : NULL;
    return callee;
}

/* From the optimiser on, the heap is armed. */
static inline tdi_program *take_program(input *in)
{
    const tdi_callee callee = one_in(in, 4) ? take_callee(in) : (tdi_callee){0};
    const tdi_type *parameters[MAX_LISTED];
    const int count = take_between(in, 2, MAX_LISTED);
    for (int i = 0; i < count; i++) {
        parameters[i] = take_type(in, 2);
        if (i < 2) {
            succeeds(tdi_array_type(parameters[i], 1, &parameters[i]));
        }
    }
    tdi_math math = {.fuses = one_in(in, 2)};
    math.drops_zeros = one_in(in, 2);
    author a = {.in = in, .callee = callee.function != NULL ? &callee : NULL};
    write_body(&a, parameters, count, MAX_STEPS);
    tdi_program *program = NULL;
    heap.is_armed = true;
    succeeds(tdi_build_program(a.builder, "fuzzed", math, &program));
    tdi_builder_free(a.builder);
    tdi_function_free((tdi_function *)callee.function);
    tdi_function_free((tdi_function *)callee.gradient);
    tdi_function_free((tdi_function *)callee.replay);
    return program;
}

#endif
