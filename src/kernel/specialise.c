#include "kernel/specialise.h"

#include "kernel/abi.h"
#include "kernel/accesses.h"
#include "kernel/ir/passes.h"

typedef struct setting {
    const tdi_program *program;
    const tdi_kernel_variant *variant;
} setting;

/* The gradient that a user's function reads or adds to may not exist. */
static tdi_id guard_access(tdi_copier *copier, tdi_id id)
{
    tdi_code *to = copier->to;
    const tdi_instruction it = tdi_remapped(copier, id);
    const tdi_id exists = tdi_unary(to, TDI_OP_NOT, tdi_with(to, TDI_OP_EQ, it.operands[0], 0));
    tdi_unary(to, TDI_OP_IF, exists);
    const tdi_id value = tdi_emit(to, it);
    tdi_end(to);
    return tdi_select(to, exists, value, tdi_integer(to, it.type, 0));
}

static tdi_id apply_variant(tdi_copier *copier, tdi_id id)
{
    const setting *s = copier->context;
    tdi_instruction it = copier->from->items[id];
    if (it.op == TDI_OP_TID && it.integer >= s->variant->rank) {
        return tdi_integer(copier->to, it.type, 0);
    }
    if (it.op == TDI_OP_ARGUMENT && it.type == TDI_POINTER) {
        bool is_grad = false;
        const int slot = tdi_slot_of(s->program, copier->from, id, &is_grad);
        if (is_grad && (s->variant->arrays[slot] & TDI_ARRAY_HAS_GRAD) == 0) {
            return tdi_integer(copier->to, TDI_POINTER, 0);
        }
        /* None has no elements, so its address is never used. */
        it.flags = TDI_NOT_NULL;
        return tdi_emit(copier->to, it);
    }
    if (it.op == TDI_OP_INDEX && !s->variant->checks) {
        it = tdi_remapped(copier, id);
        it.flags = TDI_UNCHECKED;
        return tdi_emit(copier->to, it);
    }
    if (tdi_has(it, TDI_ACCESS) && tdi_is_backward_only(copier->from, id)) {
        return guard_access(copier, id);
    }
    return tdi_copy(copier, id);
}

td_status tdi_specialise(const tdi_program *program, const tdi_kernel_variant *variant,
                         tdi_code *out, const char **hidden_write)
{
    setting s = {program, variant};
    TDI_TRY(tdi_rewrite_into(out, &program->function->code, apply_variant, &s));
    TDI_TRY(variant->direction == TDI_FORWARD ? tdi_drop_gradients(out, variant->checks)
                                              : tdi_simplify(out, variant->checks));
    return tdi_classify_accesses(program, variant, out, hidden_write);
}

static tdi_id drop_gradient(tdi_copier *copier, tdi_id id)
{
    tdi_instruction it = copier->from->items[id];
    if (it.op == TDI_OP_REPLAYING || it.op == TDI_OP_REVERSING) {
        return tdi_integer(copier->to, TD_BOOL, false);
    }
    if (it.op == TDI_OP_PASSIVE || it.op == TDI_OP_STAND_IN || it.op == TDI_OP_CUSTOM) {
        return tdi_mapped(copier, it.operands[0]);
    }
    if (tdi_has(it, TDI_ACCESS)) {
        it = tdi_remapped(copier, id);
        it.operands[2] = 0;
        return tdi_emit(copier->to, it);
    }
    return tdi_copy(copier, id);
}

td_status tdi_drop_gradients(tdi_code *code, bool keeps_checks)
{
    TDI_TRY(tdi_rewrite(code, drop_gradient, NULL));
    return tdi_simplify(code, keeps_checks);
}

static tdi_id fix_stride(tdi_copier *copier, tdi_id id)
{
    const setting *s = copier->context;
    const tdi_instruction it = copier->from->items[id];
    for (int i = 0; it.op == TDI_OP_ARGUMENT && i < s->program->array_count; i++) {
        const tdi_array_slot *slot = &s->program->arrays[i];
        const int64_t offset = it.integer - slot->offset - (int)offsetof(tdk_array, axes);
        const int flags = s->variant->arrays[i];
        const int64_t axis = offset / (int)sizeof(tdk_axis);
        const int64_t field = offset % (int)sizeof(tdk_axis);
        if ((flags & TDI_ARRAY_DENSE) == 0 || offset < 0 || axis >= slot->type->rank ||
            field == offsetof(tdk_axis, extent)) {
            continue;
        }
        if (axis + 1 < slot->type->rank) {
            /* The low half, so that a GPU multiplies by it in one instruction. */
            return tdi_nullary(copier->to, TDI_OP_ARGUMENT, TD_I32, it.integer);
        }
        const bool exists =
            field == offsetof(tdk_axis, stride) || (flags & TDI_ARRAY_HAS_GRAD) != 0;
        return tdi_integer(copier->to, it.type, exists ? slot->type->element->size : 0);
    }
    return tdi_copy(copier, id);
}

td_status tdi_fix_strides(const tdi_program *program, const tdi_kernel_variant *variant,
                          tdi_code *code)
{
    setting s = {program, variant};
    return tdi_rewrite(code, fix_stride, &s);
}
