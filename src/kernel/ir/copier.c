#include "kernel/ir/copier.h"

#include <stdlib.h>

bool tdi_copier_start(tdi_copier *copier)
{
    copier->map = tdi_code_table(copier->to, copier->from, sizeof *copier->map);
    return copier->map != NULL;
}

tdi_id tdi_mapped(tdi_copier *copier, tdi_id id)
{
    if (id == 0 || copier->map[id] != 0) {
        return copier->map[id];
    }
    const tdi_instruction it = copier->from->items[id];
    if (tdi_has(it, TDI_EVERYWHERE)) {
        copier->map[id] = copier->rewrite(copier, id);
        return copier->map[id];
    }
    return tdi_integer(copier->to, it.type, 0);
}

tdi_instruction tdi_remapped(tdi_copier *copier, tdi_id id)
{
    tdi_instruction it = copier->from->items[id];
    for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
        /* What a loop has yet to compute is filled in at its end. */
        it.operands[k] = it.op == TDI_OP_CARRY && k == 1 ? 0
                         : it.operands[k] < id           ? tdi_mapped(copier, it.operands[k])
                                                         : 0;
    }
    return it;
}

static void close_loop(tdi_copier *copier, tdi_id loop)
{
    const tdi_instruction *items = copier->from->items;
    tdi_code *to = copier->to;
    const tdi_id copy = copier->map[loop];
    for (tdi_id id = loop + 1; id < items[loop].partner; id++) {
        const tdi_instruction carry = tdi_at(to, copier->map[id]);
        if (items[id].op == TDI_OP_CARRY && items[id].scope == loop && carry.op == TDI_OP_CARRY &&
            carry.scope == copy) {
            const tdi_id next = tdi_mapped(copier, items[id].operands[1]);
            to->items[copier->map[id]].operands[1] = next;
        }
    }
    if (items[loop].operands[1] > loop) {
        const tdi_id condition = tdi_mapped(copier, items[loop].operands[1]);
        to->items[copy].operands[1] = tdi_equals(to, condition, 1) ? 0 : condition;
    }
}

tdi_id tdi_copy(tdi_copier *copier, tdi_id id)
{
    const tdi_instruction it = copier->from->items[id];
    if (it.op == TDI_OP_END && copier->from->items[it.partner].op == TDI_OP_LOOP &&
        copier->to->status == TD_OK) {
        close_loop(copier, it.partner);
    }
    return tdi_emit(copier->to, tdi_remapped(copier, id));
}

static void forget(tdi_copier *copier, tdi_id first, tdi_id end)
{
    for (tdi_id id = first; id < end; id++) {
        if (!tdi_has(copier->from->items[id], TDI_EVERYWHERE)) {
            copier->map[id] = 0;
        }
    }
}

static void copy_branch(tdi_copier *copier, tdi_id id)
{
    const tdi_id otherwise = copier->from->items[id].partner;
    const tdi_id end = tdi_end_of(copier->from, id);
    const tdi_id condition = tdi_mapped(copier, copier->from->items[id].operands[0]);
    if (tdi_is_constant(copier->to, condition)) {
        const bool holds = !tdi_equals(copier->to, condition, 0);
        forget(copier, id, end);
        tdi_copy_range(copier, holds ? id + 1 : otherwise + 1, holds ? otherwise : end);
        return;
    }
    const bool branches = (copier->map[id] = copier->rewrite(copier, id)) != 0;
    tdi_copy_range(copier, id + 1, otherwise);
    if (branches) {
        copier->rewrite(copier, otherwise);
    }
    tdi_copy_range(copier, otherwise + 1, end);
    if (branches) {
        copier->rewrite(copier, end);
    }
}

void tdi_copy_range(tdi_copier *copier, tdi_id first, tdi_id end)
{
    for (tdi_id id = first; id < end && copier->to->status == TD_OK; id++) {
        const tdi_instruction it = copier->from->items[id];
        if (it.op == TDI_OP_IF) {
            copy_branch(copier, id);
            id = tdi_end_of(copier->from, id);
        } else if (!tdi_has(it, TDI_EVERYWHERE)) {
            copier->map[id] = copier->rewrite(copier, id);
        }
    }
}

td_status tdi_rewrite_into(tdi_code *to, const tdi_code *from, tdi_rewrite_fn rewrite,
                           void *context)
{
    TDI_TRY(from->status);
    tdi_copier copier = {.from = from, .to = to, .rewrite = rewrite, .context = context};
    to->results = calloc((size_t)from->result_count + 1, sizeof *to->results);
    if (to->results == NULL) {
        to->status = tdi_no_memory();
    } else if (tdi_copier_start(&copier)) {
        tdi_copy_range(&copier, 1, from->count + 1);
        for (; to->result_count < from->result_count; to->result_count++) {
            to->results[to->result_count] = tdi_mapped(&copier, from->results[to->result_count]);
        }
    }
    free(copier.map);
    return to->status;
}

td_status tdi_rewrite(tdi_code *code, tdi_rewrite_fn rewrite, void *context)
{
    TDI_TRY(code->status);
    tdi_code successor = {0};
    tdi_rewrite_into(&successor, code, rewrite, context);
    return tdi_code_replace(code, &successor);
}
