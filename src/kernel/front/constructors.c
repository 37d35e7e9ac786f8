/* Casts, and values made of their components. */
#include "kernel/front/terms.h"

#include <string.h>

/* An array counts as true unless it is None. */
static td_status test_array(tdi_builder *builder, tdi_term *array, tdi_term **out)
{
    tdi_code *code = &builder->code;
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_of(builder, array, &leaves));
    const tdi_id is_empty = tdi_with(code, TDI_OP_EQ, leaves[TDI_LEAF_EXTENT], 0);
    return tdi_scalar_value(builder, tdi_unary(code, TDI_OP_NOT, is_empty), out);
}

static td_status fill_struct(tdi_builder *builder, const tdi_type *type, tdi_terms parts,
                             tdi_id *leaves)
{
    if (parts.count != type->field_count) {
        return tdi_fail(TD_WRONG_TYPE, "%s takes no arguments or its %d fields, got %d", type->name,
                        type->field_count, parts.count);
    }
    for (int i = 0; i < parts.count; i++) {
        const tdi_field *field = &type->fields[i];
        const tdi_id *given = NULL;
        TDI_TRY(tdi_leaves_as(builder, parts.items[i], field->type, field->name, &given));
        memcpy(leaves + field->first_leaf, given, (size_t)field->type->leaf_count * sizeof *given);
    }
    return TD_OK;
}

static td_status check_components(const tdi_type *type, tdi_terms parts)
{
    int count = 0;
    for (int i = 0; i < parts.count && count <= TDI_MAX_LEAVES; i++) {
        const tdi_type *part = parts.items[i]->type;
        if (type->kind == TDI_KIND_MATRIX && part->kind == TDI_KIND_VECTOR) {
            return tdi_fail(TD_WRONG_TYPE,
                            "vectors could be the rows or the columns of a %s: use "
                            "matrix_from_rows or matrix_from_cols",
                            type->name);
        }
        if (type->kind == TDI_KIND_TRANSFORM && part->kind == TDI_KIND_QUATERNION && count != 3) {
            return tdi_fail(TD_WRONG_TYPE, "%s takes the position, then the rotation", type->name);
        }
        if (part->scalar == TDI_NOTHING ||
            (part->kind == TDI_KIND_MATRIX &&
             (part->shape[0] != type->shape[0] || part->shape[1] != type->shape[1]))) {
            return tdi_fail(TD_WRONG_TYPE, "%s cannot be made from %s", type->name, part->name);
        }
        count += part->leaf_count;
    }
    if (count != 1 && count != type->leaf_count) {
        return tdi_fail(TD_WRONG_TYPE, "%s has %d component%s, got %d", type->name,
                        type->leaf_count, type->leaf_count == 1 ? "" : "s", count);
    }
    return TD_OK;
}

td_status tdi_build_construct(tdi_builder *builder, const tdi_type *type, tdi_terms parts,
                              tdi_term **out)
{
    if (parts.count == 0) {
        return tdi_build_constant(builder, type, NULL, out);
    }
    if (parts.count == 1 && parts.items[0]->type->kind == TDI_KIND_ARRAY &&
        type->kind == TDI_KIND_SCALAR && type->scalar == TD_BOOL) {
        return test_array(builder, parts.items[0], out);
    }
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    if (type->scalar == TDI_NOTHING) {
        return fill_struct(builder, type, parts, leaves);
    }
    TDI_TRY(check_components(type, parts));
    int filled = 0;
    for (int i = 0; i < parts.count; i++) {
        tdi_id room = 0;
        const tdi_id *given = NULL;
        TDI_TRY(tdi_operand_leaves(builder, parts.items[i], type->scalar, &room, &given));
        for (int k = 0; k < parts.items[i]->type->leaf_count; k++) {
            leaves[filled++] = tdi_cast(&builder->code, type->scalar, given[k]);
        }
    }
    while (filled < type->leaf_count) {
        leaves[filled++] = leaves[0];
    }
    return builder->code.status;
}
