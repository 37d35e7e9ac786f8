/* Branches, loops and jumps. The IR has no jumps: one clears a flag, and the statements that it
 * would skip are put under a test of that flag. */
#include "kernel/front/terms.h"

static tdi_block *innermost(tdi_builder *builder)
{
    return &builder->blocks[builder->depth];
}

static tdi_id truth(tdi_builder *builder, bool value)
{
    return tdi_integer(&builder->code, TD_BOOL, value);
}

void tdi_close_guard(tdi_builder *builder)
{
    if (innermost(builder)->is_guarded) {
        tdi_end(&builder->code);
        innermost(builder)->is_guarded = false;
    }
}

/* Guards follow one another, so that many early returns do not nest. */
static void guard_the_rest(tdi_builder *builder)
{
    tdi_close_guard(builder);
    tdi_unary(&builder->code, TDI_OP_IF, tdi_get(&builder->code, builder->running));
    innermost(builder)->is_guarded = true;
}

static td_status push_block(tdi_builder *builder, tdi_block block)
{
    if (builder->depth + 1 == TDI_MAX_NESTING) {
        return tdi_fail(TD_INVALID, "loops and branches nest more than %d deep, counting each elif",
                        TDI_MAX_NESTING - 1);
    }
    builder->blocks[++builder->depth] = block;
    return TD_OK;
}

static td_status condition_of(tdi_builder *builder, tdi_term *term, tdi_id *out)
{
    const tdi_type *boolean = NULL;
    if (term->type->kind != TDI_KIND_SCALAR && term->type->kind != TDI_KIND_ARRAY) {
        return tdi_fail(TD_WRONG_TYPE, "a condition must be a scalar, got %s", term->type->name);
    }
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, TD_BOOL, 1, 1, &boolean));
    tdi_term *truth = NULL;
    TDI_TRY(tdi_build_construct(builder, boolean, (tdi_terms){&term, 1}, &truth));
    return tdi_convert(builder, truth, TD_BOOL, out);
}

td_status tdi_build_assert(tdi_builder *builder, tdi_term *condition, const char *site)
{
    tdi_instruction check = {
        .op = TDI_OP_ASSERT, .type = TDI_NOTHING, .integer = TDI_FAULT_ASSERTION};
    TDI_TRY(condition_of(builder, condition, &check.operands[0]));
    TDI_TRY(tdi_intern_site(site, &check.text));
    tdi_emit(&builder->code, check);
    return builder->code.status;
}

td_status tdi_build_if(tdi_builder *builder, tdi_term *condition)
{
    tdi_id holds = 0;
    TDI_TRY(condition_of(builder, condition, &holds));
    TDI_TRY(push_block(builder, (tdi_block){.kind = TDI_BLOCK_IF}));
    tdi_unary(&builder->code, TDI_OP_IF, holds);
    return builder->code.status;
}

td_status tdi_build_else(tdi_builder *builder)
{
    if (innermost(builder)->kind != TDI_BLOCK_IF) {
        return tdi_fail(TD_INVALID, "else has no if");
    }
    tdi_close_guard(builder);
    innermost(builder)->kind = TDI_BLOCK_ELSE;
    tdi_nullary(&builder->code, TDI_OP_ELSE, TDI_NOTHING, 0);
    return builder->code.status;
}

static td_status open_loop(tdi_builder *builder, tdi_id count, tdi_id *counter)
{
    tdi_code *code = &builder->code;
    const tdi_id goes_on = tdi_variable(code, truth(builder, true));
    TDI_TRY(push_block(builder, (tdi_block){.kind = TDI_BLOCK_LOOP, .goes_on = goes_on}));
    *counter = tdi_emit(code, (tdi_instruction){.op = TDI_OP_LOOP,
                                                .type = count ? tdi_at(code, count).type : TD_I64,
                                                .operands = {count, goes_on}});
    /* Both are so already, but now the compiler knows. */
    tdi_set(code, builder->running, truth(builder, true));
    tdi_set(code, goes_on, truth(builder, true));
    return code->status;
}

td_status tdi_build_loop(tdi_builder *builder)
{
    tdi_id counter = 0;
    return open_loop(builder, 0, &counter);
}

static tdi_id count_steps(tdi_code *code, const tdi_id bounds[3], const char *site)
{
    const tdi_scalar type = tdi_at(code, bounds[0]).type;
    if (tdi_equals(code, bounds[0], 0) && tdi_equals(code, bounds[2], 1) && type == TD_I32) {
        return bounds[1];
    }
    /* The distance between two numbers fits the unsigned type of their size. */
    const tdi_scalar wide = tdi_scalar_size(type) == 8 ? TD_U64 : TD_U32;
    const tdi_id descends = tdi_with(code, TDI_OP_LT, bounds[2], 0);
    const tdi_id low = tdi_select(code, descends, bounds[1], bounds[0]);
    const tdi_id high = tdi_select(code, descends, bounds[0], bounds[1]);
    const tdi_id step = tdi_cast(code, wide, bounds[2]);
    const tdi_id stride = tdi_select(code, descends, tdi_unary(code, TDI_OP_NEG, step), step);
    const tdi_id top = tdi_cast(code, wide, high);
    tdi_id count = tdi_binary(code, TDI_OP_SUB, top, tdi_cast(code, wide, low));
    if (!tdi_equals(code, stride, 1)) {
        const tdi_id span = tdi_with(code, TDI_OP_SUB, count, 1);
        const tdi_id whole = tdi_binary(code, TDI_OP_DIV, span, tdi_divisor(code, stride, site));
        count = tdi_with(code, TDI_OP_ADD, whole, 1);
    }
    const tdi_id is_any = tdi_binary(code, TDI_OP_LT, low, high);
    return tdi_select(code, is_any, count, tdi_integer(code, wide, 0));
}

td_status tdi_build_range(tdi_builder *builder, tdi_terms bounds, bool is_reversed,
                          const char *site, tdi_term **index)
{
    tdi_code *code = &builder->code;
    if (bounds.count != 3) {
        return tdi_fail(TD_INVALID, "range takes from 1 to 3 arguments");
    }
    const tdi_type *type = bounds.items[0]->type;
    for (int i = 0; i < 3; i++) {
        const tdi_type *given = bounds.items[i]->type;
        if (given->kind != TDI_KIND_SCALAR || !tdi_is_integer(given->scalar)) {
            return tdi_fail(TD_WRONG_TYPE, "range takes integers, got %s. Cast it with int(...)",
                            tdi_term_phrase(bounds.items[i]).text);
        }
        type = tdi_is_literal(bounds.items[i]) ? type : given;
    }
    tdi_id values[3];
    for (int i = 0; i < 3; i++) {
        const tdi_id *leaves = NULL;
        TDI_TRY(tdi_leaves_as(builder, bounds.items[i], type, "each bound of a range", &leaves));
        values[i] = leaves[0];
    }
    TDI_TRY(tdi_intern_site(site, &site));
    const tdi_id count = count_steps(code, values, site);
    tdi_id counter = 0;
    TDI_TRY(open_loop(builder, count, &counter));
    if (is_reversed) {
        counter = tdi_binary(code, TDI_OP_SUB, tdi_with(code, TDI_OP_SUB, count, 1), counter);
    }
    const tdi_id moved =
        tdi_binary(code, TDI_OP_MUL, tdi_cast(code, type->scalar, counter), values[2]);
    return tdi_scalar_value(builder, tdi_binary(code, TDI_OP_ADD, values[0], moved), index);
}

td_status tdi_build_end(tdi_builder *builder)
{
    tdi_code *code = &builder->code;
    if (builder->depth == 0) {
        return tdi_fail(TD_INVALID, "there is no branch or loop to end");
    }
    tdi_close_guard(builder);
    tdi_block ended = builder->blocks[builder->depth--];
    tdi_end(code);
    if (ended.kind == TDI_BLOCK_LOOP) {
        ended.has_jump = ended.has_return;
        tdi_set(code, builder->running,
                ended.has_return ? tdi_unary(code, TDI_OP_NOT, tdi_get(code, builder->has_returned))
                                 : truth(builder, true));
    }
    innermost(builder)->has_jump |= ended.has_jump;
    innermost(builder)->has_return |= ended.has_return;
    if (ended.has_jump) {
        guard_the_rest(builder);
    }
    return code->status;
}

td_status tdi_build_jump(tdi_builder *builder, tdi_jump jump)
{
    tdi_code *code = &builder->code;
    bool has_target = false;
    for (int depth = builder->depth; depth > 0 && (!has_target || jump == TDI_RETURN); depth--) {
        if (builder->blocks[depth].kind == TDI_BLOCK_LOOP) {
            has_target = true;
            tdi_set(code, builder->blocks[depth].goes_on, truth(builder, jump == TDI_CONTINUE));
        }
    }
    if (!has_target && jump != TDI_RETURN) {
        return tdi_fail(TD_INVALID, "break and continue need a loop");
    }
    if (has_target && jump == TDI_RETURN) {
        tdi_set(code, builder->has_returned, truth(builder, true));
    }
    tdi_set(code, builder->running, truth(builder, false));
    innermost(builder)->has_jump = true;
    innermost(builder)->has_return |= jump == TDI_RETURN;
    guard_the_rest(builder);
    return code->status;
}
