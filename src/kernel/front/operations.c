/* The typing of operators and primitives. */
#include "kernel/front/terms.h"

#include <math.h>
#include <string.h>

typedef struct operation operation;
typedef tdi_id (*lowering)(tdi_code *code, const operation *how, tdi_id a, tdi_id b);

struct operation {
    const char *name;
    tdi_opcode op; /* whose traits it has */
    int operands;
    lowering lower;
    const char *site;
};

tdi_id tdi_divisor(tdi_code *code, tdi_id value, const char *interned_site)
{
    return tdi_emit(code, (tdi_instruction){.op = TDI_OP_DIVISOR,
                                            .type = tdi_at(code, value).type,
                                            .operands = {value},
                                            .text = interned_site});
}

static tdi_id lower_plainly(tdi_code *code, const operation *how, tdi_id a, tdi_id b)
{
    const tdi_scalar type = tdi_at(code, a).type;
    if ((how->op == TDI_OP_DIV || how->op == TDI_OP_MOD) && tdi_is_integer(type)) {
        b = tdi_divisor(code, b, how->site);
    } else if (how->op == TDI_OP_SHL || how->op == TDI_OP_SHR) {
        /* Processors disagree on a shift by the width or more. */
        b = tdi_with(code, TDI_OP_AND, b, tdi_scalar_size(type) == 8 ? 63 : 31);
    }
    return tdi_binary(code, how->op, a, b);
}

static tdi_id lower_swapped(tdi_code *code, const operation *how, tdi_id a, tdi_id b)
{
    return tdi_binary(code, how->op, b, a);
}

static tdi_id lower_unequal(tdi_code *code, const operation *how, tdi_id a, tdi_id b)
{
    return tdi_unary(code, TDI_OP_NOT, tdi_binary(code, how->op, a, b));
}

static tdi_id lower_floor_division(tdi_code *code, const operation *how, tdi_id a, tdi_id b)
{
    const tdi_scalar type = tdi_at(code, a).type;
    const tdi_id quotient = lower_plainly(code, how, a, b);
    if (!tdi_is_signed(type)) {
        return tdi_is_float(type) ? tdi_unary(code, TDI_OP_FLOOR, quotient) : quotient;
    }
    const tdi_id rest = tdi_binary(code, TDI_OP_MOD, a, tdi_divisor(code, b, how->site));
    const tdi_id was_raised =
        tdi_select(code, tdi_with(code, TDI_OP_LT, b, 0),
                   tdi_binary(code, TDI_OP_LT, tdi_integer(code, type, 0), rest),
                   tdi_with(code, TDI_OP_LT, rest, 0));
    return tdi_binary(code, TDI_OP_SUB, quotient, tdi_cast(code, type, was_raised));
}

static tdi_id lower_is_nan(tdi_code *code, const operation *how, tdi_id a, tdi_id unused)
{
    (void)unused;
    return lower_unequal(code, how, a, a);
}

/* Compares the magnitude with infinity. */
static tdi_id lower_is_huge(tdi_code *code, const operation *how, tdi_id a, tdi_id unused)
{
    (void)unused;
    const tdi_scalar type = tdi_at(code, a).type == TD_F64 ? TD_F64 : TD_F32;
    const tdi_id magnitude = tdi_unary(code, TDI_OP_ABS, tdi_cast(code, type, a));
    return tdi_binary(code, how->op, magnitude, tdi_real(code, type, INFINITY));
}

static bool find_operation(const char *name, operation *out)
{
    static const operation derived[] = {
        {"ne", TDI_OP_EQ, 2, lower_unequal, NULL},
        {"gt", TDI_OP_LT, 2, lower_swapped, NULL},
        {"ge", TDI_OP_LE, 2, lower_swapped, NULL},
        {"floordiv", TDI_OP_DIV, 2, lower_floor_division, NULL},
        {"isnan", TDI_OP_EQ, 1, lower_is_nan, NULL},
        {"isinf", TDI_OP_EQ, 1, lower_is_huge, NULL},
        {"isfinite", TDI_OP_LT, 1, lower_is_huge, NULL},
    };
    for (tdi_opcode op = 0; op < TDI_OP_COUNT; op++) {
        const tdi_opcode_facts *facts = &tdi_opcodes[op];
        if ((facts->traits & TDI_PURE) != 0 && (facts->traits & (TDI_FLOATS | TDI_INTEGERS)) != 0 &&
            strcmp(facts->name, name) == 0) {
            *out = (operation){facts->name, op, facts->operands, lower_plainly, NULL};
            return true;
        }
    }
    for (size_t i = 0; i < TDI_COUNT_OF(derived); i++) {
        if (strcmp(derived[i].name, name) == 0) {
            *out = derived[i];
            return true;
        }
    }
    return false;
}

/* The operand whose type the result takes. */
static tdi_term *leader_of(tdi_term *a, tdi_term *b)
{
    if (tdi_is_literal(a)) {
        return tdi_is_literal(b) && b->form == TDI_FORM_INTEGER ? a : b;
    }
    return a->type->kind == TDI_KIND_SCALAR && b->type->kind != TDI_KIND_SCALAR ? b : a;
}

static bool suits(const tdi_term *term, const tdi_type *type)
{
    if (tdi_is_literal(term)) {
        return tdi_literal_fits(term, type->scalar);
    }
    return term->type == type ||
           (term->type->kind == TDI_KIND_SCALAR && term->type->scalar == type->scalar);
}

/* A type in which scalars of two types can be compared. */
static tdi_scalar common_scalar(const tdi_term *a, const tdi_term *b)
{
    const tdi_scalar x = a->type->scalar;
    const tdi_scalar y = b->type->scalar;
    if (tdi_is_float(x) || tdi_is_float(y)) {
        const bool both = tdi_is_float(x) && tdi_is_float(y);
        return both && x != TD_F64 && y != TD_F64 ? TD_F32 : TD_F64;
    }
    const bool is_huge = a->integer > INT64_MAX || b->integer > INT64_MAX;
    return x == TD_U64 || y == TD_U64 || is_huge ? TD_F64 : TD_I64;
}

/* The operation as programs write it. */
static const char *spelling(const char *name)
{
    static const char *const symbols[][2] = {
        {"add", "+"}, {"sub", "-"}, {"mul", "*"},  {"div", "/"},  {"floordiv", "//"},
        {"mod", "%"}, {"neg", "-"}, {"pow", "**"}, {"shl", "<<"}, {"shr", ">>"},
        {"and", "&"}, {"or", "|"},  {"xor", "^"},  {"not", "~"},  {"eq", "=="},
        {"ne", "!="}, {"lt", "<"},  {"le", "<="},  {"gt", ">"},   {"ge", ">="},
    };
    for (size_t i = 0; i < TDI_COUNT_OF(symbols); i++) {
        if (strcmp(symbols[i][0], name) == 0) {
            return symbols[i][1];
        }
    }
    return name;
}

/* What to do about operands that do not suit an operation whose result would have `type`. */
static const char *advice(int traits, const tdi_term *a, const tdi_term *b, const tdi_type *type)
{
    if (a->type->kind == TDI_KIND_ARRAY || b->type->kind == TDI_KIND_ARRAY) {
        return ". Take one element of an array, as in a[i]";
    }
    if (a->type->scalar == TDI_NOTHING || b->type->scalar == TDI_NOTHING) {
        return ". Take one field of a struct";
    }
    if ((traits & TDI_TEST) != 0) {
        return ". Compare components or lengths";
    }
    if ((traits & (tdi_is_float(type->scalar) ? TDI_FLOATS : TDI_INTEGERS)) == 0) {
        return (traits & TDI_FLOATS) != 0 ? ". It needs floats: cast, as in float(i)"
                                          : ". It needs integers: cast, as in int(x)";
    }
    const tdi_term *literal = tdi_is_literal(a) ? a : b;
    if (literal->form == TDI_FORM_INTEGER && tdi_is_integer(type->scalar) &&
        !tdi_literal_fits(literal, type->scalar)) {
        return ". The integer does not fit that type: cast one of them";
    }
    const bool agree = tdi_is_literal(literal) ? tdi_literal_fits(literal, type->scalar)
                                               : a->type->scalar == b->type->scalar;
    if (!agree || type->scalar == TD_BOOL) {
        return ". Types never convert by themselves: cast, as in float(i)";
    }
    return a->type->rank == 0 || b->type->rank == 0
               ? ". Give the scalar the same shape, as in vec3(s)"
               : ". They must have one shape";
}

static td_status check_operands(const operation *how, const tdi_term *a, const tdi_term *b,
                                const tdi_type *type, tdi_scalar *scalar)
{
    const int traits = tdi_opcodes[how->op].traits;
    const int family = tdi_is_float(type->scalar)     ? TDI_FLOATS
                       : tdi_is_integer(type->scalar) ? TDI_INTEGERS
                       : type->scalar == TD_BOOL      ? TDI_BOOLS
                                                      : 0;
    const bool are_scalars = a->type->kind == TDI_KIND_SCALAR && b->type->kind == TDI_KIND_SCALAR;
    const bool is_equality = how->op == TDI_OP_EQ && how->operands == 2;
    const bool spreads = a->type != b->type && !are_scalars;
    const bool is_shift = how->op == TDI_OP_SHL || how->op == TDI_OP_SHR;
    bool is_valid =
        (traits & family) != 0 && suits(a, type) &&
        (suits(b, type) || (is_shift && are_scalars && tdi_is_integer(b->type->scalar)));
    *scalar = type->scalar;
    if ((traits & TDI_TEST) != 0) {
        *scalar = is_valid || !are_scalars ? *scalar : common_scalar(a, b);
        is_valid = are_scalars || (is_valid && is_equality && !spreads);
    } else if (how->op == TDI_OP_ADD || how->op == TDI_OP_SUB) {
        is_valid = is_valid && !spreads;
    }
    if (is_valid) {
        return TD_OK;
    }
    const char *hint = advice(traits, a, b, type);
    if (how->operands == 1) {
        return tdi_fail(TD_WRONG_TYPE, "`%s` cannot take %s%s", spelling(how->name),
                        tdi_term_phrase(a).text, hint);
    }
    return tdi_fail(TD_WRONG_TYPE, "`%s` cannot take %s and %s%s", spelling(how->name),
                    tdi_term_phrase(a).text, tdi_term_phrase(b).text, hint);
}

static td_status apply(tdi_builder *builder, const operation *how, tdi_term *a, tdi_term *b,
                       tdi_term **out)
{
    tdi_code *code = &builder->code;
    const tdi_type *type = leader_of(a, b)->type;
    tdi_scalar scalar = 0;
    TDI_TRY(check_operands(how, a, b, type, &scalar));
    tdi_id room[2];
    const tdi_id *left = NULL;
    const tdi_id *right = NULL;
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_operand_leaves(builder, a, scalar, &room[0], &left));
    if (how->operands == 2) {
        TDI_TRY(tdi_operand_leaves(builder, b, scalar, &room[1], &right));
    }
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    for (int i = 0; i < type->leaf_count; i++) {
        leaves[i] = how->lower(code, how, left[a->type->rank > 0 ? i : 0],
                               right != NULL ? right[b->type->rank > 0 ? i : 0] : 0);
    }
    if ((tdi_opcodes[how->op].traits & TDI_TEST) == 0) {
        return code->status;
    }
    for (int i = 1; i < type->leaf_count; i++) {
        const tdi_opcode join = how->lower == lower_unequal ? TDI_OP_OR : TDI_OP_AND;
        leaves[0] = tdi_binary(code, join, leaves[0], leaves[i]);
    }
    return tdi_scalar_value(builder, leaves[0], out);
}

static td_status choose(tdi_builder *builder, tdi_term *const operands[3], tdi_term **out)
{
    const tdi_type *type = leader_of(operands[1], operands[2])->type;
    tdi_term *flag = NULL;
    const tdi_type *boolean = NULL;
    const tdi_id *a = NULL;
    const tdi_id *b = NULL;
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, TD_BOOL, 1, 1, &boolean));
    TDI_TRY(tdi_build_construct(builder, boolean, (tdi_terms){operands, 1}, &flag));
    TDI_TRY(tdi_leaves_as(builder, operands[1], type, "each choice", &a));
    TDI_TRY(tdi_leaves_as(builder, operands[2], type, "each choice", &b));
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    for (int i = 0; i < type->leaf_count; i++) {
        leaves[i] = tdi_select(&builder->code, flag->leaves[0], a[i], b[i]);
    }
    return builder->code.status;
}

static td_status reinterpret(tdi_builder *builder, tdi_term *value, const tdi_type *type,
                             tdi_term **out)
{
    const tdi_scalar from = value->type->scalar;
    const tdi_scalar to = type->scalar;
    /* A float16 is held in a float, so it has no bits of its own. */
    if (value->type->kind != TDI_KIND_SCALAR || type->kind != TDI_KIND_SCALAR ||
        tdi_scalar_size(from) != tdi_scalar_size(to) || from == TD_F16 || to == TD_F16 ||
        from == TD_BOOL || to == TD_BOOL) {
        return tdi_fail(TD_WRONG_TYPE,
                        "cast keeps the bits of a number, so it needs an integer, float32 or "
                        "float64 of the new type's size, got %s. To convert, write float(i)",
                        tdi_term_phrase(value).text);
    }
    tdi_id room = 0;
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_operand_leaves(builder, value, from, &room, &leaves));
    const tdi_instruction bits = {.op = TDI_OP_BITS, .type = to, .operands = {leaves[0]}};
    return tdi_scalar_value(builder, tdi_emit(&builder->code, bits), out);
}

td_status tdi_build_apply(tdi_builder *builder, const char *name, tdi_terms operands,
                          const char *site, tdi_term **out)
{
    if (strcmp(name, "where") == 0 && operands.count == 3) {
        return choose(builder, operands.items, out);
    }
    if (strcmp(name, "bits") == 0 && operands.count == 2) {
        return reinterpret(builder, operands.items[0], operands.items[1]->type, out);
    }
    if (strcmp(name, "block_size") == 0 && operands.count == 0) {
        const tdi_id size = tdi_nullary(&builder->code, TDI_OP_BLOCK_SIZE, TD_I32, 0);
        return tdi_scalar_value(builder, size, out);
    }
    operation how;
    if (!find_operation(name, &how) || operands.count != how.operands) {
        return tdi_fail(TD_INVALID, "no primitive '%s' takes %d operands", name, operands.count);
    }
    TDI_TRY(tdi_intern_site(site, &how.site));
    return apply(builder, &how, operands.items[0], operands.items[operands.count - 1], out);
}
