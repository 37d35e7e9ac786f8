/* Choices that the CPU should make without a branch.
 *
 * Outside vector loops gcc turns each choice between floats into a branch, and one that depends on
 * the data, as in `if distance < radius: total += ...`, is often mispredicted. */
#include "kernel/emit/emit.h"

#include <stdlib.h>

enum {
    FROM_FLOATS = 1,
    BRANCHED_ON = 2, /* the prediction is needed anyway */
};

td_status tdi_mark_blends(tdi_code *code)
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
