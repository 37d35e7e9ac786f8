#include "kernel/accesses.h"
#include "kernel/gradient/gradient.h"

#include <stdlib.h>

/* A bit for each operand that a gradient passes to. */
static int smooth_operands(const tdi_code *code, tdi_instruction it)
{
    int mask = 0;
    for (int k = 0; tdi_has(it, TDI_SMOOTH) && tdi_is_float(it.type) && k < TDI_MAX_OPERANDS; k++) {
        mask |= (it.operands[k] != 0 && tdi_is_float(code->items[it.operands[k]].type)) << k;
    }
    return it.op == TDI_OP_STAND_IN ? mask & 1 : mask;
}

static bool add_bits(uint8_t *target, int bits)
{
    const bool changes = (bits & ~*target) != 0;
    *target |= bits;
    return changes;
}

static void seed(const tdi_code *code, tdi_id id, uint8_t *activity)
{
    const tdi_instruction it = code->items[id];
    if (it.op == TDI_OP_CUSTOM && tdi_is_float(it.type)) {
        activity[id] |= TDI_VARIED;
    } else if (it.op == TDI_OP_ADD_ADJOINT) {
        activity[it.operands[0]] |= TDI_USEFUL | TDI_STORED;
    } else if (tdi_has(it, TDI_ACCESS) && tdi_is_float(it.type) &&
               !tdi_is_backward_only(code, id)) {
        const bool has_gradient = tdi_has_gradient(code, it);
        activity[id] |= has_gradient ? TDI_VARIED : 0;
        activity[it.operands[1]] |= TDI_STORED | (has_gradient ? TDI_USEFUL : 0);
    }
}

uint8_t *tdi_find_activity(tdi_code *code)
{
    uint8_t *activity = tdi_code_table(code, code, sizeof *activity);
    for (tdi_id id = 1; activity != NULL && id <= code->count; id++) {
        seed(code, id, activity);
    }
    /* Only what loops carry takes further rounds. */
    for (bool changed = activity != NULL; changed;) {
        changed = false;
        for (tdi_id up = 1, down = code->count; down > 0; up++, down--) {
            const int rising = smooth_operands(code, code->items[up]);
            const int falling = smooth_operands(code, code->items[down]);
            for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
                if ((rising >> k & 1) != 0) {
                    changed |=
                        add_bits(&activity[up], activity[code->items[up].operands[k]] & TDI_VARIED);
                }
                if ((falling >> k & 1) != 0) {
                    changed |= add_bits(&activity[code->items[down].operands[k]],
                                        activity[down] & ~TDI_VARIED);
                }
            }
        }
    }
    return activity;
}
