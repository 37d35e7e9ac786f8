#include "kernel/ir/passes.h"

#include <stdlib.h>

enum {
    MAX_SPECULATED = 8 /* instructions that cost less than a branch around them */
};

typedef struct marker {
    const tdi_code *code;
    bool *live;
    tdi_id *pending;
    tdi_id pending_count;
} marker;

static void mark(marker *m, tdi_id id)
{
    if (id != 0 && !m->live[id]) {
        m->live[id] = true;
        m->pending[m->pending_count++] = id;
    }
}

/* `writers` chains the instructions that set each variable or save to each set of slots. */
static void follow_pending(marker *m, const tdi_id *writers)
{
    while (m->pending_count > 0) {
        const tdi_id id = m->pending[--m->pending_count];
        const tdi_instruction it = m->code->items[id];
        for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
            mark(m, it.operands[k]);
        }
        mark(m, it.scope);
        mark(m, it.partner);
        mark(m, it.op == TDI_OP_ELSE ? (tdi_id)it.integer : writers[id]);
    }
}

bool *tdi_find_live(tdi_code *code, bool keeps_checks)
{
    marker m = {.code = code,
                .live = tdi_code_table(code, code, sizeof(bool)),
                .pending = tdi_code_table(code, code, sizeof(tdi_id))};
    tdi_id *writers = tdi_code_table(code, code, sizeof *writers);
    if (m.live != NULL && m.pending != NULL && writers != NULL && code->status == TD_OK) {
        for (tdi_id id = 1; id <= code->count; id++) {
            const tdi_instruction it = code->items[id];
            if (it.op == TDI_OP_SET || it.op == TDI_OP_SAVE) {
                writers[id] = writers[it.operands[0]];
                writers[it.operands[0]] = id;
            }
            if (tdi_has(it, TDI_EFFECT | (keeps_checks ? TDI_CHECK : 0))) {
                mark(&m, id);
            }
        }
        for (int i = 0; i < code->result_count; i++) {
            mark(&m, code->results[i]);
        }
        follow_pending(&m, writers);
    } else {
        free(m.live);
        m.live = NULL;
    }
    free(m.pending);
    free(writers);
    return m.live;
}

static bool is_cheap(tdi_instruction it)
{
    const bool is_division = it.op == TDI_OP_DIV || it.op == TDI_OP_MOD;
    const bool is_function = it.op >= TDI_OP_SQRT && it.op <= TDI_OP_ERFC;
    return tdi_has(it, TDI_PURE) && !is_division && !is_function;
}

static bool is_worth_a_branch(const tdi_code *code, const bool *live, tdi_id branch)
{
    const tdi_opcode condition = code->items[code->items[branch].operands[0]].op;
    int cost = condition == TDI_OP_REPLAYING || condition == TDI_OP_REVERSING ? MAX_SPECULATED : -1;
    const tdi_id end = tdi_end_of(code, branch);
    for (tdi_id id = branch; id < end && cost < MAX_SPECULATED; id++) {
        const tdi_instruction it = code->items[id];
        const bool is_branch = tdi_has(it, TDI_STRUCTURE) && it.op != TDI_OP_LOOP;
        if (live[id] && !is_branch && !tdi_has(it, TDI_EVERYWHERE)) {
            cost += is_cheap(it) ? 1 : MAX_SPECULATED + 1;
        }
    }
    return cost >= MAX_SPECULATED;
}

static tdi_id keep_live(tdi_copier *copier, tdi_id id)
{
    const bool *live = copier->context;
    const tdi_instruction it = copier->from->items[id];
    if ((!live[id] && !tdi_has(it, TDI_EVERYWHERE)) ||
        (it.op == TDI_OP_IF && !is_worth_a_branch(copier->from, live, id))) {
        return 0;
    }
    if (it.op == TDI_OP_CARRY && (it.operands[1] == id || it.operands[1] == it.operands[0])) {
        return tdi_mapped(copier, it.operands[0]);
    }
    return tdi_copy(copier, id);
}

static td_status prune(tdi_code *code, bool keeps_checks)
{
    bool *live = tdi_find_live(code, keeps_checks);
    const td_status status = tdi_rewrite(code, keep_live, live);
    free(live);
    return status;
}

td_status tdi_simplify(tdi_code *code, bool keeps_checks)
{
    TDI_TRY(tdi_remove_variables(code));
    TDI_TRY(prune(code, keeps_checks));
    /* What the first round folded has left more dead code. */
    return prune(code, keeps_checks);
}

int32_t *tdi_count_uses(tdi_code *code)
{
    int32_t *uses = tdi_code_table(code, code, sizeof *uses);
    for (tdi_id id = 1; uses != NULL && id <= code->count; id++) {
        for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
            uses[code->items[id].operands[k]]++;
        }
    }
    return uses;
}

static tdi_id drop_zero_product(tdi_copier *copier, tdi_id id)
{
    const tdi_instruction it = copier->from->items[id];
    for (int k = 0; it.op == TDI_OP_MUL && k < 2; k++) {
        const tdi_id factor = tdi_mapped(copier, it.operands[k]);
        if (tdi_equals(copier->to, factor, 0)) {
            return factor;
        }
    }
    if (it.op == TDI_OP_SUB && tdi_equals(copier->to, tdi_mapped(copier, it.operands[0]), 0)) {
        return tdi_unary(copier->to, TDI_OP_NEG, tdi_mapped(copier, it.operands[1]));
    }
    return tdi_copy(copier, id);
}

td_status tdi_drop_zero_products(tdi_code *code)
{
    TDI_TRY(tdi_rewrite(code, drop_zero_product, NULL));
    return tdi_simplify(code, true);
}

static tdi_id fuse_product(tdi_copier *copier, tdi_id id)
{
    const int32_t *uses = copier->context;
    const tdi_instruction sum = copier->from->items[id];
    const bool fuses = (sum.op == TDI_OP_ADD || sum.op == TDI_OP_SUB) &&
                       (sum.type == TD_F32 || sum.type == TD_F64);
    for (int k = 1; fuses && k >= 0; k--) {
        const tdi_instruction product = copier->from->items[sum.operands[k]];
        if (product.op == TDI_OP_MUL && uses[sum.operands[k]] == 1) {
            tdi_id parts[2] = {tdi_mapped(copier, product.operands[0]),
                               tdi_mapped(copier, sum.operands[1 - k])};
            if (sum.op == TDI_OP_SUB) {
                parts[1 - k] = tdi_unary(copier->to, TDI_OP_NEG, parts[1 - k]);
            }
            return tdi_ternary(copier->to, TDI_OP_FMA, parts[0],
                               tdi_mapped(copier, product.operands[1]), parts[1]);
        }
    }
    return tdi_copy(copier, id);
}

td_status tdi_fuse_products(tdi_code *code)
{
    int32_t *uses = tdi_count_uses(code);
    const td_status status = tdi_rewrite(code, fuse_product, uses);
    free(uses);
    return status;
}
