/* Recomputing and undoing straight code and branches. */
#include "kernel/gradient/sweep.h"

#include <stdlib.h>

tdi_id tdi_adjoint_of(tdi_sweep *sweep, tdi_id id)
{
    if (sweep->adjoints[id] == 0) {
        sweep->adjoints[id] =
            tdi_nullary(sweep->replay.to, TDI_OP_VARIABLE, sweep->replay.from->items[id].type, 0);
    }
    return sweep->adjoints[id];
}

void tdi_add_adjoint(tdi_sweep *sweep, tdi_id id, tdi_id amount)
{
    tdi_code *to = sweep->replay.to;
    if (amount != 0 && tdi_is_active(sweep, id)) {
        const tdi_id sum = tdi_adjoint_of(sweep, id);
        tdi_set(to, sum, tdi_binary(to, TDI_OP_ADD, tdi_get(to, sum), amount));
    }
}

static tdi_id replay_loop(tdi_sweep *sweep, tdi_id id)
{
    tdi_code *to = sweep->replay.to;
    const tdi_instruction loop = sweep->replay.from->items[id];
    sweep->trips[id] = loop.operands[1] != 0 ? tdi_variable(to, tdi_integer(to, loop.type, 0)) : 0;
    return tdi_copy(&sweep->replay, id);
}

static tdi_id replay(tdi_copier *copier, tdi_id id)
{
    tdi_sweep *sweep = copier->context;
    tdi_code *to = copier->to;
    const tdi_instruction it = copier->from->items[id];
    switch (it.op) {
    case TDI_OP_REPLAYING:
    case TDI_OP_REVERSING:
        return tdi_integer(to, TD_BOOL, it.op == TDI_OP_REPLAYING);
    case TDI_OP_STAND_IN:
        return tdi_mapped(copier, it.operands[1]);
    case TDI_OP_CUSTOM:
    case TDI_OP_PASSIVE:
        return tdi_mapped(copier, it.operands[0]);
    case TDI_OP_ADJOINT:
        return tdi_is_active(sweep, it.operands[0])
                   ? tdi_get(to, tdi_adjoint_of(sweep, it.operands[0]))
                   : tdi_integer(to, it.type, 0);
    case TDI_OP_ADD_ADJOINT:
        tdi_add_adjoint(sweep, it.operands[0], tdi_mapped(copier, it.operands[1]));
        return 0;
    case TDI_OP_LOOP:
        return replay_loop(sweep, id);
    case TDI_OP_CARRY:
        return sweep->is_unrolled[it.scope] ? copier->map[id] : tdi_copy(copier, id);
    case TDI_OP_END:
        if (sweep->trips[it.partner] != 0) {
            tdi_set(to, sweep->trips[it.partner],
                    tdi_with(to, TDI_OP_ADD, copier->map[it.partner], 1));
        }
        return tdi_copy(copier, id);
    default:
        break;
    }
    if ((it.flags & TDI_VOLATILE) != 0 || (tdi_has(it, TDI_EFFECT) && !sweep->runs_effects)) {
        return it.op > TDI_OP_STORE && !tdi_has(it, TDI_ACCESS)
                   ? 0
                   : tdi_nullary(to, TDI_OP_MISSING, it.type, id);
    }
    return tdi_copy(copier, id);
}

/* The same access of the gradient's memory. */
static tdi_id access_gradient(tdi_code *to, tdi_instruction access, tdi_opcode op, tdi_id value)
{
    const bool commutes = op == TDI_OP_ATOMIC_ADD && (access.flags & TDI_COMMUTES) != 0;
    return tdi_emit(
        to, (tdi_instruction){.op = op,
                              .type = access.type,
                              .flags = (access.flags & TDI_OWNED) | (commutes ? TDI_COMMUTES : 0),
                              .operands = {access.operands[2], value},
                              .integer = access.integer});
}

/* What overwrote an element takes its gradient, and leaves none for the earlier value. */
static void take_gradient(tdi_sweep *sweep, tdi_instruction access, tdi_id value)
{
    tdi_code *to = sweep->replay.to;
    const tdi_opcode op = tdi_is_active(sweep, value) ? TDI_OP_ATOMIC_EXCH : TDI_OP_STORE;
    tdi_add_adjoint(sweep, value, access_gradient(to, access, op, tdi_integer(to, access.type, 0)));
}

static void reverse_extreme(tdi_sweep *sweep, tdi_instruction access, tdi_id value)
{
    tdi_code *to = sweep->replay.to;
    const tdi_id winner = tdi_emit(to, (tdi_instruction){.op = TDI_OP_LOAD,
                                                         .type = access.type,
                                                         .flags = TDI_INVARIANT,
                                                         .operands = {access.operands[0]},
                                                         .integer = access.integer});
    tdi_unary(to, TDI_OP_IF, tdi_binary(to, TDI_OP_EQ, winner, access.operands[1]));
    take_gradient(sweep, access, value);
    tdi_end(to);
}

static void reverse_access(tdi_sweep *sweep, tdi_id id)
{
    tdi_code *to = sweep->replay.to;
    const tdi_id value = sweep->replay.from->items[id].operands[1];
    const tdi_instruction access = tdi_remapped(&sweep->replay, id);
    /* Of an array that is chosen at run time, only then is it known whether it has a gradient. */
    tdi_unary(to, TDI_OP_IF,
              tdi_unary(to, TDI_OP_NOT, tdi_with(to, TDI_OP_EQ, access.operands[2], 0)));
    if (access.op == TDI_OP_LOAD) {
        if (sweep->adjoints[id] != 0) {
            access_gradient(to, access, TDI_OP_ATOMIC_ADD, tdi_get(to, sweep->adjoints[id]));
        }
    } else if (access.op == TDI_OP_ATOMIC_ADD) {
        tdi_add_adjoint(sweep, value, access_gradient(to, access, TDI_OP_LOAD, 0));
    } else if (access.op == TDI_OP_ATOMIC_MIN || access.op == TDI_OP_ATOMIC_MAX) {
        reverse_extreme(sweep, access, value);
    } else {
        take_gradient(sweep, access, value);
    }
    tdi_end(to);
}

static void reverse_operation(tdi_sweep *sweep, tdi_id id)
{
    tdi_code *to = sweep->replay.to;
    const tdi_instruction it = sweep->replay.from->items[id];
    const tdi_id adjoint = tdi_get(to, sweep->adjoints[id]);
    for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
        if (tdi_is_active(sweep, it.operands[k])) {
            const tdi_instruction replayed = tdi_remapped(&sweep->replay, id);
            const tdi_id value = tdi_mapped(&sweep->replay, id);
            tdi_add_adjoint(sweep, it.operands[k], tdi_pull_back(to, replayed, value, k, adjoint));
        }
    }
}

static void reverse_branch(tdi_sweep *sweep, tdi_id branch)
{
    const tdi_code *from = sweep->replay.from;
    tdi_code *to = sweep->replay.to;
    const tdi_instruction it = from->items[branch];
    const tdi_opcode condition = from->items[it.operands[0]].op;
    if (condition == TDI_OP_REVERSING) {
        sweep->runs_effects = true;
        tdi_copy_range(&sweep->replay, branch + 1, it.partner);
        sweep->runs_effects = false;
    } else if (condition != TDI_OP_REPLAYING) {
        tdi_unary(to, TDI_OP_IF, tdi_mapped(&sweep->replay, it.operands[0]));
        tdi_reverse_range(sweep, branch + 1, it.partner);
        tdi_nullary(to, TDI_OP_ELSE, TDI_NOTHING, 0);
        tdi_reverse_range(sweep, it.partner + 1, tdi_end_of(from, branch));
        tdi_end(to);
    }
}

void tdi_reverse_range(tdi_sweep *sweep, tdi_id first, tdi_id end)
{
    const tdi_code *from = sweep->replay.from;
    for (tdi_id id = end - 1; id >= first && sweep->replay.to->status == TD_OK; id--) {
        const tdi_instruction it = from->items[id];
        if (it.op == TDI_OP_END) {
            id = it.partner;
            (from->items[id].op == TDI_OP_LOOP ? tdi_reverse_loop : reverse_branch)(sweep, id);
        } else if (tdi_has(it, TDI_ACCESS)) {
            if (tdi_has_gradient(from, it)) {
                reverse_access(sweep, id);
            }
        } else if (sweep->adjoints[id] != 0 && it.op != TDI_OP_CARRY && it.op != TDI_OP_CUSTOM) {
            reverse_operation(sweep, id);
        }
    }
}

td_status tdi_reverse(tdi_code *from, tdi_code *to, tdi_id *slots, bool is_cuda)
{
    tdi_sweep sweep = {.replay = {.from = from, .to = to, .rewrite = replay, .context = &sweep},
                       .activity = tdi_find_activity(from),
                       .adjoints = tdi_code_table(from, from, sizeof(tdi_id)),
                       .trips = tdi_code_table(from, from, sizeof(tdi_id)),
                       .is_unrolled = tdi_code_table(from, from, sizeof(bool)),
                       .slots = slots,
                       .is_cuda = is_cuda};
    if (from->status == TD_OK && tdi_copier_start(&sweep.replay)) {
        /* Id 0 stands for a missing operand. */
        sweep.activity[0] = 0;
        tdi_copy_range(&sweep.replay, 1, from->count + 1);
        tdi_reverse_range(&sweep, 1, from->count + 1);
    }
    free(sweep.replay.map);
    free(sweep.activity);
    free(sweep.adjoints);
    free(sweep.trips);
    free(sweep.is_unrolled);
    return from->status != TD_OK ? from->status : to->status;
}
