/* Literals, constants, variables, and reading and assigning places. */
#include "kernel/front/terms.h"

#include "base/half.h"
#include "base/intern.h"

#include <stdio.h>

td_status tdi_new_term(tdi_builder *builder, tdi_term model, tdi_term **out)
{
    TDI_TRY(builder->code.status);
    tdi_term *term = tdi_arena_alloc(&builder->arena, 1, sizeof *term);
    if (term == NULL) {
        return tdi_no_memory();
    }
    *term = model;
    *out = term;
    return TD_OK;
}

td_status tdi_new_value(tdi_builder *builder, const tdi_type *type, tdi_id **leaves, tdi_term **out)
{
    *leaves = tdi_arena_alloc(&builder->arena, (size_t)type->leaf_count + 1, sizeof **leaves);
    if (*leaves == NULL) {
        return tdi_no_memory();
    }
    return tdi_new_term(builder,
                        (tdi_term){.form = TDI_FORM_VALUE, .type = type, .leaves = *leaves}, out);
}

td_status tdi_scalar_value(tdi_builder *builder, tdi_id id, tdi_term **out)
{
    const tdi_type *type = NULL;
    tdi_id *leaves = NULL;
    TDI_TRY(builder->code.status);
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, tdi_at(&builder->code, id).type, 1, 1, &type));
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    leaves[0] = id;
    return TD_OK;
}

const tdi_type *tdi_term_type(const tdi_term *term)
{
    return term->type;
}

bool tdi_term_is_element(const tdi_term *term)
{
    return term->form == TDI_FORM_ELEMENT;
}

tdi_phrase tdi_term_phrase(const tdi_term *term)
{
    tdi_phrase phrase;
    if (tdi_is_literal(term)) {
        snprintf(phrase.text, sizeof phrase.text,
                 term->form == TDI_FORM_REAL ? "the float %.9g" : "the integer %.0f", term->real);
    } else {
        snprintf(phrase.text, sizeof phrase.text, "%s", term->type->name);
    }
    return phrase;
}

td_status tdi_intern_site(const char *site, const char **out)
{
    *out = site != NULL ? tdi_intern(site) : NULL;
    return site != NULL && *out == NULL ? tdi_no_memory() : TD_OK;
}

td_status tdi_build_integer(tdi_builder *builder, uint64_t magnitude, bool is_negative,
                            tdi_term **out)
{
    tdi_term model = {.form = TDI_FORM_INTEGER,
                      .integer = is_negative ? -(tdi_wide)magnitude : magnitude,
                      .real = is_negative ? -(double)magnitude : (double)magnitude};
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, TD_I32, 1, 1, &model.type));
    return tdi_new_term(builder, model, out);
}

td_status tdi_build_real(tdi_builder *builder, double value, tdi_term **out)
{
    tdi_term model = {.form = TDI_FORM_REAL, .real = value};
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, TD_F32, 1, 1, &model.type));
    return tdi_new_term(builder, model, out);
}

static tdi_id constant_at(tdi_code *code, tdi_scalar scalar, const char *bytes)
{
    /* Every target is little-endian. */
    union {
        int64_t integer;
        double f64;
        float f32;
        uint16_t f16;
    } value = {0};
    memcpy(&value, bytes, (size_t)tdi_scalar_size(scalar));
    if (!tdi_is_float(scalar)) {
        return tdi_integer(code, scalar, value.integer);
    }
    return tdi_real(code, scalar,
                    scalar == TD_F64   ? value.f64
                    : scalar == TD_F32 ? value.f32
                                       : tdi_half_to_float(value.f16));
}

td_status tdi_build_constant(tdi_builder *builder, const tdi_type *type, const void *bytes,
                             tdi_term **out)
{
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    for (int i = 0; i < type->leaf_count; i++) {
        const tdi_leaf leaf = type->leaves[i];
        leaves[i] =
            bytes == NULL || leaf.scalar == TDI_POINTER
                ? tdi_integer(&builder->code, leaf.scalar, 0)
                : constant_at(&builder->code, leaf.scalar, (const char *)bytes + leaf.offset);
    }
    return builder->code.status;
}

td_status tdi_build_variable(tdi_builder *builder, const tdi_type *type, tdi_term **out)
{
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    for (int i = 0; i < type->leaf_count; i++) {
        leaves[i] = tdi_nullary(&builder->code, TDI_OP_VARIABLE, type->leaves[i].scalar, 0);
    }
    (*out)->form = TDI_FORM_VARIABLE;
    (*out)->is_place = true;
    return builder->code.status;
}

td_status tdi_build_tid(tdi_builder *builder, int axis, tdi_term **out)
{
    if (axis < 0 || axis >= TDI_MAX_RANK) {
        return tdi_fail(TD_INVALID, "tid() gives from 1 to %d indices", TDI_MAX_RANK);
    }
    builder->tid_count = axis < builder->tid_count ? builder->tid_count : axis + 1;
    return tdi_scalar_value(builder, tdi_nullary(&builder->code, TDI_OP_TID, TD_I32, axis), out);
}

bool tdi_literal_fits(const tdi_term *literal, tdi_scalar scalar)
{
    if (literal->form == TDI_FORM_REAL || !tdi_is_integer(scalar)) {
        return tdi_is_float(scalar);
    }
    const tdi_wide limit = (tdi_wide)1 << (8 * tdi_scalar_size(scalar) - tdi_is_signed(scalar));
    return literal->integer < limit && literal->integer >= (tdi_is_signed(scalar) ? -limit : 0);
}

td_status tdi_convert(tdi_builder *builder, tdi_term *term, tdi_scalar scalar, tdi_id *out)
{
    tdi_code *code = &builder->code;
    if (term->type->kind != TDI_KIND_SCALAR) {
        return tdi_fail(TD_WRONG_TYPE, "a scalar is needed, got %s", term->type->name);
    }
    if (tdi_is_literal(term)) {
        *out = term->form == TDI_FORM_INTEGER && tdi_is_integer(scalar)
                   ? tdi_integer(code, scalar, (int64_t)term->integer)
                   : tdi_real(code, scalar, term->real);
        return code->status;
    }
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_of(builder, term, &leaves));
    *out = tdi_cast(code, scalar, leaves[0]);
    return code->status;
}

td_status tdi_operand_leaves(tdi_builder *builder, tdi_term *term, tdi_scalar scalar, tdi_id *room,
                             const tdi_id **out)
{
    *out = room;
    return term->type->kind == TDI_KIND_SCALAR ? tdi_convert(builder, term, scalar, room)
                                               : tdi_leaves_of(builder, term, out);
}

td_status tdi_leaves_as(tdi_builder *builder, tdi_term *term, const tdi_type *type,
                        const char *what, const tdi_id **out)
{
    if (tdi_is_literal(term) && type->kind == TDI_KIND_SCALAR &&
        tdi_literal_fits(term, type->scalar)) {
        tdi_id *leaves = NULL;
        tdi_term *value = NULL;
        TDI_TRY(tdi_new_value(builder, type, &leaves, &value));
        *out = leaves;
        return tdi_convert(builder, term, type->scalar, leaves);
    }
    if (tdi_is_literal(term) || term->type != type) {
        const bool can_cast =
            type->scalar != TDI_NOTHING && term->type->scalar != TDI_NOTHING &&
            (term->type->rank == 0 ||
             (term->type->rank == type->rank && term->type->leaf_count == type->leaf_count));
        return tdi_fail(TD_WRONG_TYPE, "%s must be %s, got %s%s%s%s", what, type->name,
                        tdi_term_phrase(term).text, can_cast ? ". Cast it with " : "",
                        can_cast ? type->name : "", can_cast ? "(...)" : "");
    }
    return tdi_leaves_of(builder, term, out);
}

static tdi_instruction access_of(const tdi_term *element, tdi_opcode op, int leaf, tdi_id value)
{
    return (tdi_instruction){.op = op,
                             .type = element->type->leaves[leaf].scalar,
                             .operands = {element->address, value, element->grad},
                             .integer = element->offset + element->type->leaves[leaf].offset,
                             .text = element->site};
}

static td_status read_choice(tdi_builder *builder, const tdi_term *choice, tdi_id *leaves)
{
    tdi_code *code = &builder->code;
    const tdi_id *all = NULL;
    TDI_TRY(tdi_leaves_of(builder, choice->whole, &all));
    for (int n = 0; n < choice->count; n++) {
        const tdi_id is_chosen = tdi_with(code, TDI_OP_EQ, choice->index, n);
        for (int i = 0; i < choice->type->leaf_count; i++) {
            const tdi_id leaf = all[choice->first + n * choice->step + i];
            leaves[i] = n == 0 ? leaf : tdi_select(code, is_chosen, leaf, leaves[i]);
        }
    }
    return code->status;
}

td_status tdi_build_read(tdi_builder *builder, tdi_term *term, tdi_term **out)
{
    if (term->form == TDI_FORM_VALUE || tdi_is_literal(term)) {
        *out = term;
        return TD_OK;
    }
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_new_value(builder, term->type, &leaves, out));
    if (term->form == TDI_FORM_CHOICE) {
        return read_choice(builder, term, leaves);
    }
    for (int i = 0; i < term->type->leaf_count; i++) {
        leaves[i] = term->form == TDI_FORM_VARIABLE
                        ? tdi_get(&builder->code, term->leaves[i])
                        : tdi_emit(&builder->code, access_of(term, TDI_OP_LOAD, i, 0));
    }
    return builder->code.status;
}

td_status tdi_leaves_of(tdi_builder *builder, tdi_term *term, const tdi_id **out)
{
    if (tdi_is_literal(term)) {
        return tdi_leaves_as(builder, term, term->type, "a literal with no other type", out);
    }
    TDI_TRY(tdi_build_read(builder, term, &term));
    *out = term->leaves;
    return TD_OK;
}

static td_status write_choice(tdi_builder *builder, const tdi_term *choice, const tdi_id *leaves)
{
    tdi_code *code = &builder->code;
    const tdi_id *before = NULL;
    tdi_id *after = NULL;
    tdi_term *changed = NULL;
    TDI_TRY(tdi_leaves_of(builder, choice->whole, &before));
    TDI_TRY(tdi_new_value(builder, choice->whole->type, &after, &changed));
    memcpy(after, before, (size_t)changed->type->leaf_count * sizeof *after);
    for (int n = 0; n < choice->count; n++) {
        const tdi_id is_chosen = tdi_with(code, TDI_OP_EQ, choice->index, n);
        for (int i = 0; i < choice->type->leaf_count; i++) {
            tdi_id *leaf = &after[choice->first + n * choice->step + i];
            *leaf = tdi_select(code, is_chosen, leaves[i], *leaf);
        }
    }
    return tdi_build_assign(builder, choice->whole, changed);
}

td_status tdi_build_assign(tdi_builder *builder, tdi_term *place, tdi_term *value)
{
    if (!place->is_place && place->type->kind == TDI_KIND_ARRAY) {
        return tdi_fail(TD_INVALID, "a row cannot be assigned; give one index for each dimension");
    }
    if (!place->is_place) {
        return tdi_fail(TD_INVALID,
                        "this %s is a constant or a result; copy it to a variable to change it",
                        place->type->name);
    }
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_as(builder, value, place->type, "the assigned value", &leaves));
    if (place->form == TDI_FORM_CHOICE) {
        return write_choice(builder, place, leaves);
    }
    for (int i = 0; i < place->type->leaf_count; i++) {
        if (place->form == TDI_FORM_VARIABLE) {
            tdi_set(&builder->code, place->leaves[i], leaves[i]);
        } else {
            tdi_emit(&builder->code, access_of(place, TDI_OP_STORE, i, leaves[i]));
        }
    }
    return builder->code.status;
}

td_status tdi_build_atomic(tdi_builder *builder, const char *name, tdi_terms operands,
                           const char *site, tdi_term **out)
{
    tdi_opcode op = TDI_OP_ATOMIC_ADD;
    while (op <= TDI_OP_ATOMIC_CAS && strcmp(tdi_opcodes[op].name, name) != 0) {
        op++;
    }
    if (op > TDI_OP_ATOMIC_CAS || operands.count != (op == TDI_OP_ATOMIC_CAS ? 3 : 2) ||
        operands.items[0]->form != TDI_FORM_ELEMENT) {
        return tdi_fail(TD_INVALID,
                        "%s needs an array, an index for each dimension, and its values", name);
    }
    tdi_term element = *operands.items[0];
    const tdi_type *type = element.type;
    const bool takes_floats = (tdi_opcodes[op].traits & TDI_FLOATS) != 0;
    if (!(tdi_is_integer(type->scalar) || (takes_floats && tdi_is_float(type->scalar))) ||
        (op == TDI_OP_ATOMIC_CAS && type->kind != TDI_KIND_SCALAR)) {
        return tdi_fail(TD_WRONG_TYPE, "%s does not work on an array of %s", name, type->name);
    }
    const tdi_id *expected = NULL;
    const tdi_id *values = NULL;
    tdi_id *earlier = NULL;
    TDI_TRY(tdi_intern_site(site, &element.site));
    TDI_TRY(tdi_leaves_as(builder, operands.items[1], type, "the value", &expected));
    TDI_TRY(tdi_leaves_as(builder, operands.items[operands.count - 1], type, "the value", &values));
    TDI_TRY(tdi_new_value(builder, type, &earlier, out));
    for (int i = 0; i < type->leaf_count; i++) {
        tdi_instruction atomic = access_of(&element, op, i, values[i]);
        atomic.operands[3] = op == TDI_OP_ATOMIC_CAS ? expected[i] : 0;
        earlier[i] = tdi_emit(&builder->code, atomic);
    }
    return builder->code.status;
}
