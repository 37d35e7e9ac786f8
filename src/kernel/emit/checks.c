/* Moving index checks together, for a GPU. Loads overlap only between branches, so a branch for
 * each check would make a thread wait for its loads one by one. */
#include "kernel/emit/emit.h"
#include "kernel/ir/passes.h"

#include <stdlib.h>

enum {
    REACH = 256 /* instructions, over which a check may move */
};

static bool is_checked_index(tdi_instruction it)
{
    return it.op == TDI_OP_INDEX && (it.flags & TDI_UNCHECKED) == 0;
}

static bool is_known(const tdi_copier *copier, tdi_id id, tdi_id first)
{
    return id < first || tdi_has(copier->from->items[id], TDI_EVERYWHERE);
}

/* Copies what a value is computed from, and then the value. */
static void copy_early(tdi_copier *copier, tdi_id id, tdi_id first)
{
    if (!is_known(copier, id, first) && copier->map[id] == 0) {
        for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
            copy_early(copier, copier->from->items[id].operands[k], first);
        }
        copier->map[id] = tdi_copy(copier, id);
    }
}

static tdi_id gather_checks(tdi_copier *copier, tdi_id first)
{
    const tdi_code *from = copier->from;
    if (copier->map[first] != 0 || !is_checked_index(from->items[first])) {
        return copier->map[first] != 0 ? copier->map[first] : tdi_copy(copier, first);
    }
    bool is_ready[REACH] = {0};
    tdi_id checks[REACH];
    int count = 0;
    for (tdi_id id = first; id <= from->count && id - first < REACH; id++) {
        const tdi_instruction it = from->items[id];
        if (tdi_has(it, TDI_STRUCTURE) || it.op == TDI_OP_PRINT || it.op == TDI_OP_ASSERT) {
            break;
        }
        bool has_operands = true;
        for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
            const tdi_id operand = it.operands[k];
            has_operands &= is_known(copier, operand, first) || is_ready[operand - first];
        }
        is_ready[id - first] = copier->map[id] != 0 || (has_operands && tdi_has(it, TDI_PURE));
        if (has_operands && is_checked_index(it) && copier->map[id] == 0) {
            copy_early(copier, it.operands[0], first);
            copy_early(copier, it.operands[1], first);
            checks[count++] = id;
        }
    }
    for (int i = 0; i < count; i++) {
        copier->map[checks[i]] = tdi_copy(copier, checks[i]);
    }
    return copier->map[first];
}

td_status tdi_gather_checks(tdi_code *code)
{
    return tdi_rewrite(code, gather_checks, NULL);
}
