/* Undoing a loop, last iteration first.
 *
 * Each iteration is recomputed from the values that the loop carried into it. Where the gradient
 * needs none of them, as in a sum, that costs nothing more. Otherwise they come from a fixed number
 * of checkpoints, placed by the binomial rule (Griewank, 1992): with s of them, C(s + t, t)
 * iterations are each recomputed at most t times. */
#include "kernel/gradient/sweep.h"

/* A GPU reserves a thread's private memory for every thread that could be resident. */
enum {
    GPU_CHECKPOINT_BYTES = 1024,
    CPU_CHECKPOINT_BYTES = 32768,
    MIN_CHECKPOINTS = 8,
    MAX_CHECKPOINTS = 1024,
};

typedef struct loop {
    tdi_sweep *sweep;
    const tdi_code *from;
    tdi_code *to;
    tdi_id id;
    tdi_id end;
    int checkpoints;
    tdi_id positions; /* slots: the iteration that each checkpoint precedes */
    tdi_id top;       /* a variable: the latest checkpoint */
} loop;

#define FOR_EACH_CARRY(l, carry)                                                                   \
    for (tdi_id carry = (l)->id; ((carry) = tdi_next_carry((l)->from, (l)->id, carry)) != 0;)

static tdi_id carried_operand(const loop *l, tdi_id carry, int k)
{
    return tdi_mapped(&l->sweep->replay, l->from->items[carry].operands[k]);
}

/* While a loop is undone, the variable that holds a kept value follows its SLOTS. */
static tdi_id state_of(const loop *l, tdi_id carry)
{
    return l->sweep->slots[carry] + 1;
}

static void replay_iteration(const loop *l, tdi_id iteration)
{
    tdi_copier *replay = &l->sweep->replay;
    replay->map[l->id] = tdi_cast(l->to, l->from->items[l->id].type, iteration);
    FOR_EACH_CARRY(l, carry)
    {
        replay->map[carry] =
            l->sweep->slots[carry] != 0
                ? tdi_get(l->to, state_of(l, carry))
                : tdi_nullary(l->to, TDI_OP_MISSING, l->from->items[carry].type, carry);
    }
    tdi_copy_range(replay, l->id + 1, l->end);
}

static void save_checkpoint(const loop *l, tdi_id iteration)
{
    const tdi_id top = tdi_get(l->to, l->top);
    tdi_ternary(l->to, TDI_OP_SAVE, l->positions, top, iteration);
    FOR_EACH_CARRY(l, carry)
    {
        if (l->sweep->slots[carry] != 0) {
            tdi_ternary(l->to, TDI_OP_SAVE, l->sweep->slots[carry], top,
                        tdi_get(l->to, state_of(l, carry)));
        }
    }
}

static void start_checkpoints(loop *l)
{
    int bytes = 0;
    FOR_EACH_CARRY(l, carry)
    {
        bytes += l->sweep->slots[carry] != 0 ? tdi_scalar_size(l->from->items[carry].type) : 0;
    }
    if (bytes == 0) {
        return;
    }
    const int room = (l->sweep->is_cuda ? GPU_CHECKPOINT_BYTES : CPU_CHECKPOINT_BYTES) /
                     (bytes + (int)sizeof(int64_t));
    l->checkpoints = room < MIN_CHECKPOINTS   ? MIN_CHECKPOINTS
                     : room > MAX_CHECKPOINTS ? MAX_CHECKPOINTS
                                              : room;
    FOR_EACH_CARRY(l, carry)
    {
        if (l->sweep->slots[carry] != 0) {
            const tdi_id first = carried_operand(l, carry, 0);
            l->sweep->slots[carry] =
                tdi_nullary(l->to, TDI_OP_SLOTS, l->from->items[carry].type, l->checkpoints);
            tdi_variable(l->to, first);
        }
    }
    l->positions = tdi_nullary(l->to, TDI_OP_SLOTS, TD_I64, l->checkpoints);
    l->top = tdi_variable(l->to, tdi_integer(l->to, TD_I32, 0));
    save_checkpoint(l, tdi_integer(l->to, TD_I64, 0));
}

/* The iteration before which the next checkpoint belongs, on the way from `start` to `target`. */
static tdi_id next_checkpoint(const loop *l, tdi_id start, tdi_id target)
{
    tdi_code *to = l->to;
    const tdi_id last = tdi_integer(to, TD_I32, l->checkpoints - 1);
    const tdi_id spare = tdi_binary(to, TDI_OP_SUB, last, tdi_get(to, l->top));
    const tdi_id gap = tdi_binary(to, TDI_OP_GAP, tdi_binary(to, TDI_OP_SUB, target, start), spare);
    return tdi_binary(to, TDI_OP_ADD, start, gap);
}

static tdi_id open_loop(tdi_code *to, tdi_id count)
{
    return tdi_unary(to, TDI_OP_LOOP, count);
}

/* Brings the kept values to where they were before iteration `target`. */
static void advance_to(const loop *l, tdi_id target)
{
    tdi_code *to = l->to;
    const tdi_id top = tdi_get(to, l->top);
    const tdi_id start = tdi_binary(to, TDI_OP_RESTORE, l->positions, top);
    FOR_EACH_CARRY(l, carry)
    {
        if (l->sweep->slots[carry] != 0) {
            tdi_set(to, state_of(l, carry),
                    tdi_binary(to, TDI_OP_RESTORE, l->sweep->slots[carry], top));
        }
    }
    const tdi_id due = tdi_variable(to, next_checkpoint(l, start, target));

    const tdi_id step = open_loop(to, tdi_binary(to, TDI_OP_SUB, target, start));
    const tdi_id iteration = tdi_binary(to, TDI_OP_ADD, start, step);
    replay_iteration(l, iteration);
    FOR_EACH_CARRY(l, carry)
    {
        if (l->sweep->slots[carry] != 0) {
            tdi_set(to, state_of(l, carry), carried_operand(l, carry, 1));
        }
    }
    const tdi_id following = tdi_with(to, TDI_OP_ADD, iteration, 1);
    tdi_unary(to, TDI_OP_IF, tdi_binary(to, TDI_OP_EQ, following, tdi_get(to, due)));
    tdi_set(to, l->top, tdi_with(to, TDI_OP_ADD, tdi_get(to, l->top), 1));
    save_checkpoint(l, following);
    tdi_set(to, due, next_checkpoint(l, following, target));
    tdi_end(to);
    tdi_end(to);

    const tdi_id latest = tdi_get(to, l->top);
    const tdi_id is_spent =
        tdi_binary(to, TDI_OP_EQ, tdi_binary(to, TDI_OP_RESTORE, l->positions, latest), target);
    tdi_set(to, l->top, tdi_binary(to, TDI_OP_SUB, latest, tdi_cast(to, TD_I32, is_spent)));
}

/* Adjoints that the next iteration left for the carried values pass to this one's results. */
static void start_adjoints(const loop *l)
{
    tdi_sweep *sweep = l->sweep;
    tdi_code *to = l->to;
    const tdi_id first_read = to->count + 1;
    FOR_EACH_CARRY(l, carry)
    {
        if (tdi_is_active(sweep, carry)) {
            tdi_get(to, sweep->adjoints[carry]);
        }
    }
    for (tdi_id id = l->id + 1; id < l->end; id++) {
        if (tdi_is_active(sweep, id)) {
            const tdi_id adjoint = tdi_adjoint_of(sweep, id);
            tdi_set(to, adjoint, tdi_integer(to, l->from->items[id].type, 0));
        }
    }
    tdi_id read = first_read;
    FOR_EACH_CARRY(l, carry)
    {
        if (tdi_is_active(sweep, carry)) {
            tdi_add_adjoint(sweep, l->from->items[carry].operands[1], read++);
        }
    }
}

void tdi_reverse_loop(tdi_sweep *sweep, tdi_id id)
{
    const tdi_code *from = sweep->replay.from;
    tdi_code *to = sweep->replay.to;
    loop l = {.sweep = sweep, .from = from, .to = to, .id = id, .end = tdi_end_of(from, id)};
    tdi_id count = sweep->trips[id] != 0 ? tdi_get(to, sweep->trips[id])
                                         : tdi_mapped(&sweep->replay, from->items[id].operands[0]);
    if (count == 0) {
        return; /* it never ends */
    }
    sweep->is_unrolled[id] = true;
    FOR_EACH_CARRY(&l, carry)
    {
        if (tdi_is_active(sweep, carry)) {
            tdi_adjoint_of(sweep, carry);
        }
    }
    start_checkpoints(&l);
    count = l.checkpoints > 0 ? tdi_cast(to, TD_I64, count) : count;
    const tdi_id last = tdi_with(to, TDI_OP_SUB, count, 1);
    const tdi_id iteration = tdi_binary(to, TDI_OP_SUB, last, open_loop(to, count));
    if (l.checkpoints > 0) {
        advance_to(&l, iteration);
    }
    replay_iteration(&l, iteration);
    start_adjoints(&l);
    tdi_reverse_range(sweep, id + 1, l.end);
    tdi_end(to);
    FOR_EACH_CARRY(&l, carry)
    {
        if (tdi_is_active(sweep, carry)) {
            tdi_add_adjoint(sweep, from->items[carry].operands[0],
                            tdi_get(to, sweep->adjoints[carry]));
        }
    }
}
