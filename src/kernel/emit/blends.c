/* Choices that the CPU should make without a branch.
 *
 * Outside vector loops gcc turns each choice between floats into a branch, and one that depends on
 * the data, as in `if distance < radius: total += ...`, is often mispredicted. */
#include "kernel/emit/emit.h"
#include "kernel/ir/passes.h"

#include <stdlib.h>

enum {
    FROM_FLOATS = 1,
    BRANCHED_ON = 2, /* the prediction is needed anyway */
};

static td_status mark(tdi_code *code)
{
    uint8_t *conditions = tdi_code_table(code, code, sizeof *conditions);
    for (tdi_id id = 1; conditions != NULL && id <= code->count; id++) {
        tdi_instruction *it = &code->items[id];
        const tdi_id a = it->operands[0];
        if (it->op == TDI_OP_IF) {
            conditions[a] |= BRANCHED_ON;
        } else if (tdi_has(*it, TDI_TEST) && tdi_is_float(code->items[a].type)) {
            conditions[id] = FROM_FLOATS;
        } else if (it->type == TD_BOOL && tdi_has(*it, TDI_BOOLS)) {
            conditions[id] = (conditions[a] | conditions[it->operands[1]]) & FROM_FLOATS;
        } else if (it->type == TD_F32 || it->type == TD_F64) {
            const bool blends = it->op == TDI_OP_MIN || it->op == TDI_OP_MAX ||
                                it->op == TDI_OP_SCALE ||
                                (it->op == TDI_OP_SELECT && conditions[a] == FROM_FLOATS);
            it->flags |= blends ? TDI_BLENDED : 0;
        }
    }
    free(conditions);
    return code->status;
}

/* A loop's conditional sum becomes the sum of a conditional term, so that each iteration waits for
 * one operation of the last and not two. Adding -0 changes no bit. */
static tdi_id blend_the_term(tdi_copier *copier, tdi_id id)
{
    const tdi_instruction *items = copier->from->items;
    const tdi_instruction choice = items[id];
    const tdi_instruction sum = items[choice.operands[1]];
    const tdi_id total = choice.operands[2];
    const bool is_product = sum.op == TDI_OP_FMA && sum.operands[2] == total;
    if (choice.op != TDI_OP_SELECT || (choice.flags & TDI_BLENDED) == 0 ||
        items[total].op != TDI_OP_CARRY || sum.scope != choice.scope ||
        !(is_product || (sum.op == TDI_OP_ADD && sum.operands[0] == total))) {
        return tdi_copy(copier, id);
    }
    tdi_instruction always = tdi_remapped(copier, choice.operands[1]);
    for (int k = is_product ? 0 : 1; k < 2; k++) {
        tdi_instruction term = tdi_remapped(copier, id);
        term.operands[1] = always.operands[k];
        term.operands[2] = tdi_real(copier->to, choice.type, k == 1 ? -0.0 : 0.0);
        always.operands[k] = tdi_emit(copier->to, term);
    }
    return tdi_emit(copier->to, always);
}

td_status tdi_mark_blends(tdi_code *code)
{
    TDI_TRY(mark(code));
    return tdi_rewrite(code, blend_the_term, NULL);
}
