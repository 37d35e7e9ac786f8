/* What the library's geometry queries are built on: C functions, their memory, and objects. */
#include "kernel/front/terms.h"

#include "base/intern.h"

#include <string.h>

enum {
    MAX_SCRATCH_WORDS = 4096
};

/* An array of one axis, with no gradient. */
static td_status array_at(tdi_builder *builder, const tdi_type *element, tdi_id address, int extent,
                          tdi_term **out)
{
    tdi_code *code = &builder->code;
    const tdi_type *type = NULL;
    tdi_id *leaves = NULL;
    TDI_TRY(tdi_array_type(element, 1, &type));
    TDI_TRY(tdi_new_value(builder, type, &leaves, out));
    for (int i = 0; i < type->leaf_count; i++) {
        leaves[i] = tdi_integer(code, type->leaves[i].scalar, i == TDI_LEAF_EXTENT ? extent : 0);
    }
    leaves[TDI_LEAF_DATA] = address;
    return code->status;
}

td_status tdi_build_scratch(tdi_builder *builder, int words, tdi_term **out)
{
    if (words < 1 || words > MAX_SCRATCH_WORDS) {
        return tdi_fail(TD_INVALID, "scratch has from 1 to %d words", MAX_SCRATCH_WORDS);
    }
    const tdi_type *word = NULL;
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, TD_I32, 1, 1, &word));
    const tdi_id address = tdi_nullary(&builder->code, TDI_OP_SCRATCH, TDI_POINTER, words);
    return array_at(builder, word, address, 0, out);
}

td_status tdi_build_object(tdi_builder *builder, tdi_term *id, int kind, const tdi_type *descriptor,
                           tdi_term **out)
{
    tdi_code *code = &builder->code;
    const tdi_type *id_type = NULL;
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_numeric_type(TDI_KIND_SCALAR, TD_U64, 1, 1, &id_type));
    TDI_TRY(tdi_leaves_as(builder, id, id_type, "an id", &leaves));
    const tdi_id address = tdi_emit(code, (tdi_instruction){.op = TDI_OP_OBJECT,
                                                            .type = TDI_POINTER,
                                                            .operands = {*leaves},
                                                            .integer = kind});
    const tdi_id exists = tdi_unary(code, TDI_OP_NOT, tdi_with(code, TDI_OP_EQ, address, 0));
    tdi_emit(code, (tdi_instruction){.op = TDI_OP_ASSERT,
                                     .type = TDI_NOTHING,
                                     .operands = {exists},
                                     .integer = TDI_FAULT_OBJECT});
    return array_at(builder, descriptor, address, 1, out);
}

td_status tdi_build_native(tdi_builder *builder, const char *callee, const tdi_type *result,
                           tdi_terms arguments, tdi_term **out)
{
    tdi_code *code = &builder->code;
    if (result->kind != TDI_KIND_SCALAR || strchr(callee, ':') == NULL) {
        return tdi_fail(TD_INVALID, "a native function is named FILE:NAME, and gives a scalar");
    }
    tdi_instruction call = {.op = TDI_OP_NATIVE, .type = result->scalar};
    call.callee = tdi_intern(callee);
    for (int i = 0; i < arguments.count; i++) {
        const tdi_type *type = arguments.items[i]->type;
        const tdi_id *leaves = NULL;
        TDI_TRY(tdi_leaves_of(builder, arguments.items[i], &leaves));
        for (int k = 0; k < (type->kind == TDI_KIND_ARRAY ? 1 : type->leaf_count); k++) {
            call.operands[0] =
                tdi_emit(code, (tdi_instruction){.op = TDI_OP_LIST,
                                                 .type = TDI_NOTHING,
                                                 .operands = {call.operands[0], leaves[k]}});
        }
    }
    return call.callee != NULL ? tdi_scalar_value(builder, tdi_emit(code, call), out)
                               : tdi_no_memory();
}
