/* Fields, components, rows, elements and views. */
#include "kernel/front/terms.h"

#include <string.h>

/* The part that starts at a known leaf. */
static td_status part_at(tdi_builder *builder, const tdi_term *whole, const tdi_type *type,
                         int leaf, tdi_term **out)
{
    tdi_term part = *whole;
    part.type = type;
    if (whole->form == TDI_FORM_ELEMENT) {
        part.offset += type->leaf_count > 0 ? whole->type->leaves[leaf].offset : 0;
    } else if (whole->form == TDI_FORM_CHOICE) {
        part.first += leaf;
    } else {
        part.leaves += leaf;
    }
    return tdi_new_term(builder, part, out);
}

td_status tdi_build_member(tdi_builder *builder, tdi_term *whole, const char *name, tdi_term **out)
{
    const tdi_type *type = whole->type;
    for (int i = 0; i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return part_at(builder, whole, type->fields[i].type, type->fields[i].first_leaf, out);
        }
    }
    const char *letters = type->kind == TDI_KIND_TRANSFORM ? "pq" : type->rank == 1 ? "xyzw" : "";
    const int position = (int)strcspn(letters, name);
    if (strlen(name) != 1 || letters[position] == '\0' || position >= type->shape[0]) {
        return tdi_fail(TD_WRONG_TYPE, "%s has no attribute '%s'", type->name, name);
    }
    const bool is_transform = type->kind == TDI_KIND_TRANSFORM;
    const tdi_kind kind = !is_transform   ? TDI_KIND_SCALAR
                          : position == 0 ? TDI_KIND_VECTOR
                                          : TDI_KIND_QUATERNION;
    const tdi_type *part = NULL;
    TDI_TRY(tdi_numeric_type(kind, type->scalar, 3, 1, &part));
    return part_at(builder, whole, part, is_transform ? 3 * position : position, out);
}

static td_status checked_index(tdi_builder *builder, tdi_term *index, tdi_id extent,
                               const char *site, tdi_id *out)
{
    tdi_code *code = &builder->code;
    const tdi_scalar given = index->type->scalar;
    if (index->type->kind != TDI_KIND_SCALAR || !tdi_is_integer(given)) {
        return tdi_fail(TD_WRONG_TYPE, "an index must be an integer, got %s%s",
                        tdi_term_phrase(index).text,
                        index->type->kind == TDI_KIND_SCALAR ? ". Cast it with int(...)" : "");
    }
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_of(builder, index, &leaves));
    const tdi_scalar type = given == TD_I32 || given < TD_U32 ? TD_I32 : TD_I64;
    /* A huge unsigned index must not count from the end. */
    const tdi_id value =
        given == TD_U64 ? tdi_with(code, TDI_OP_MIN, leaves[0], INT64_MAX) : leaves[0];
    const tdi_id position = tdi_cast(code, type, value);
    *out = tdi_emit(code, (tdi_instruction){.op = TDI_OP_INDEX,
                                            .type = type,
                                            .operands = {position, tdi_cast(code, type, extent)},
                                            .text = site});
    return code->status;
}

static td_status index_array(tdi_builder *builder, tdi_term *array, tdi_term *index,
                             const char *site, tdi_term **out)
{
    tdi_code *code = &builder->code;
    const tdi_id *leaves = NULL;
    tdi_id position = 0;
    TDI_TRY(tdi_leaves_of(builder, array, &leaves));
    TDI_TRY(checked_index(builder, index, leaves[TDI_LEAF_EXTENT], site, &position));
    const tdi_id data =
        tdi_ternary(code, TDI_OP_STEP, leaves[TDI_LEAF_DATA], position, leaves[TDI_LEAF_STRIDE]);
    const tdi_id grad = tdi_ternary(code, TDI_OP_STEP, leaves[TDI_LEAF_GRAD], position,
                                    leaves[TDI_LEAF_GRAD_STRIDE]);
    if (array->type->rank == 1) {
        const tdi_term element = {.form = TDI_FORM_ELEMENT,
                                  .type = array->type->element,
                                  .is_place = true,
                                  .address = data,
                                  .grad = grad,
                                  .site = site};
        return tdi_new_term(builder, element, out);
    }
    const tdi_type *type = NULL;
    tdi_id *view = NULL;
    TDI_TRY(tdi_array_type(array->type->element, array->type->rank - 1, &type));
    TDI_TRY(tdi_new_value(builder, type, &view, out));
    memcpy(view, leaves + TDI_LEAVES_PER_AXIS, (size_t)type->leaf_count * sizeof *view);
    view[TDI_LEAF_DATA] = data;
    view[TDI_LEAF_GRAD] = grad;
    return TD_OK;
}

td_status tdi_build_index(tdi_builder *builder, tdi_term *whole, tdi_term *index, const char *site,
                          tdi_term **out)
{
    tdi_code *code = &builder->code;
    const tdi_type *type = whole->type;
    TDI_TRY(tdi_intern_site(site, &site));
    if (type->kind == TDI_KIND_ARRAY) {
        return index_array(builder, whole, index, site, out);
    }
    if (type->rank == 0) {
        return tdi_fail(TD_WRONG_TYPE, "there are too many indices: %s cannot be indexed",
                        type->name);
    }
    const int count = type->shape[0];
    const tdi_type *part = NULL;
    TDI_TRY(tdi_numeric_type(type->rank == 2 ? TDI_KIND_VECTOR : TDI_KIND_SCALAR, type->scalar,
                             type->shape[1], 1, &part));
    if (index->form == TDI_FORM_INTEGER) {
        if (index->integer < -count || index->integer >= count) {
            return tdi_fail(TD_INVALID, "index %.0f is out of range for %s", index->real,
                            type->name);
        }
        return part_at(builder, whole, part,
                       (int)(index->integer + count) % count * part->leaf_count, out);
    }
    tdi_id position = 0;
    TDI_TRY(checked_index(builder, index, tdi_integer(code, TD_I32, count), site, &position));
    tdi_term chosen = {.form = TDI_FORM_CHOICE,
                       .is_place = whole->is_place,
                       .whole = whole,
                       .index = position,
                       .step = part->leaf_count,
                       .count = count};
    if (whole->form == TDI_FORM_ELEMENT) {
        const tdi_id stride = tdi_integer(code, TD_I64, part->size);
        chosen = *whole;
        chosen.address = tdi_ternary(code, TDI_OP_STEP, whole->address, position, stride);
        chosen.grad = tdi_ternary(code, TDI_OP_STEP, whole->grad, position, stride);
    }
    chosen.type = part;
    return tdi_new_term(builder, chosen, out);
}

td_status tdi_build_extent(tdi_builder *builder, tdi_term *array, int axis, tdi_term **out)
{
    if (array->type->kind != TDI_KIND_ARRAY || axis < 0 || axis >= array->type->rank) {
        return tdi_fail(TD_INVALID, "%s has no axis %d", array->type->name, axis);
    }
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_of(builder, array, &leaves));
    return tdi_scalar_value(builder, leaves[TDI_LEAF_EXTENT + TDI_LEAVES_PER_AXIS * axis], out);
}

/* `leaves` start as the value's. */
static void turn_into_adjoint(tdi_code *code, const tdi_type *type, tdi_id *leaves)
{
    if (type->kind == TDI_KIND_ARRAY) {
        leaves[TDI_LEAF_DATA] = leaves[TDI_LEAF_GRAD];
        leaves[TDI_LEAF_GRAD] = tdi_integer(code, TDI_POINTER, 0);
        for (int at = 0; at < TDI_LEAVES_PER_AXIS * type->rank; at += TDI_LEAVES_PER_AXIS) {
            leaves[at + TDI_LEAF_STRIDE] = leaves[at + TDI_LEAF_GRAD_STRIDE];
        }
    } else if (type->kind == TDI_KIND_STRUCT) {
        for (int i = 0; i < type->field_count; i++) {
            turn_into_adjoint(code, type->fields[i].type, leaves + type->fields[i].first_leaf);
        }
    } else {
        for (int i = 0; i < type->leaf_count; i++) {
            leaves[i] = tdi_integer(code, type->scalar, 0);
        }
    }
}

td_status tdi_build_adjoint(tdi_builder *builder, tdi_term *value, tdi_term **out)
{
    const tdi_id *given = NULL;
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_of(builder, value, &given));
    TDI_TRY(tdi_new_value(builder, value->type, &leaves, out));
    memcpy(leaves, given, (size_t)value->type->leaf_count * sizeof *leaves);
    turn_into_adjoint(&builder->code, value->type, leaves);
    return builder->code.status;
}
