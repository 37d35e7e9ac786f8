/* A form of the kernel for a run of neighbouring threads on the CPU, that a compiler can vectorise.
 *
 * An integer that is affine in the last thread index is monotonic over the run. So if an index is
 * in range at both ends, or a comparison gives the same there, that holds throughout. A prologue
 * tests the ends, and the loop that follows has no such checks, and fewer branches. */
#include "kernel/emit/emit.h"
#include "kernel/ir/passes.h"

#include <stdlib.h>

enum {
    MAX_INSTRUCTIONS = 2000, /* past this, compiling a second form costs more than it gains */
    MIN_PERIOD = 32,         /* a smaller constant divisor leaves runs too short */
};

typedef enum kind {
    VARYING,
    UNIFORM, /* computed in the prologue */
    AFFINE,
} kind;

typedef struct facts {
    kind kind;
    bool is_wanted; /* an index or a comparison depends on it */
    tdi_id ends[2]; /* of an affine value: int64 values at the first and the last thread */
    tdi_id alias;   /* the operand that it is assumed to equal */
    tdi_id shift;   /* of a remainder: what is subtracted */
    tdi_id sum;     /* of an addition to one address: a variable */
} facts;

typedef struct run {
    facts *facts;
    int axis;
} run;

static bool is_index_type(tdi_scalar type)
{
    return type == TD_I32 || type == TD_I64;
}

static void assume(tdi_code *to, tdi_id condition)
{
    if (!tdi_equals(to, condition, 1)) {
        tdi_emit(to, (tdi_instruction){
                         .op = TDI_OP_ASSUME, .type = TDI_NOTHING, .operands = {condition}});
    }
}

static void assume_equal(tdi_code *to, tdi_id a, tdi_id b)
{
    assume(to, a == b ? tdi_integer(to, TD_BOOL, true) : tdi_binary(to, TDI_OP_EQ, a, b));
}

/* Then neither the value nor the next operation on it can overflow. */
static tdi_id assume_small(tdi_code *to, tdi_id value)
{
    assume_equal(to, value, tdi_cast(to, TD_I64, tdi_cast(to, TD_I32, value)));
    return value;
}

static void assume_within(tdi_code *to, tdi_id index, tdi_id extent)
{
    const tdi_id position = tdi_cast(to, TD_U64, index);
    assume(to, tdi_binary(to, TDI_OP_LT, position, tdi_cast(to, TD_U64, extent)));
}

static tdi_id end_of(tdi_copier *copier, tdi_id id, int end)
{
    const facts *f = &((run *)copier->context)->facts[id];
    if (id == 0 || f->kind == AFFINE) {
        return f->ends[end];
    }
    const tdi_id value = tdi_cast(copier->to, TD_I64, tdi_mapped(copier, id));
    return copier->from->items[id].type == TD_I64 ? assume_small(copier->to, value) : value;
}

static tdi_id at_end(tdi_copier *copier, tdi_opcode op, tdi_id a, tdi_id b, int end)
{
    const tdi_id first = end_of(copier, a, end);
    return tdi_binary(copier->to, op, first, end_of(copier, b, end));
}

/* The value of a monotonic operation, assumed to be the same at both ends. */
static tdi_id steady(tdi_copier *copier, tdi_opcode op, tdi_id a, tdi_id b)
{
    const tdi_id value = at_end(copier, op, a, b, 0);
    assume_equal(copier->to, value, at_end(copier, op, a, b, 1));
    return value;
}

static void follow_operand(tdi_copier *copier, facts *f, tdi_id operand)
{
    const facts *followed = &((run *)copier->context)->facts[operand];
    *f = (facts){.kind = AFFINE, .ends = {followed->ends[0], followed->ends[1]}, .alias = operand};
}

static tdi_id analyse_division(tdi_copier *copier, tdi_instruction it, facts *f)
{
    tdi_code *to = copier->to;
    const tdi_instruction divisor = copier->from->items[it.operands[1]];
    if (divisor.op == TDI_OP_CONSTANT && divisor.integer < MIN_PERIOD) {
        return 0;
    }
    const tdi_id quotient = steady(copier, TDI_OP_DIV, it.operands[0], it.operands[1]);
    if (it.op == TDI_OP_DIV) {
        f->kind = UNIFORM;
        return tdi_cast(to, it.type, quotient);
    }
    const tdi_id shift = tdi_binary(to, TDI_OP_MUL, quotient, end_of(copier, it.operands[1], 0));
    f->kind = AFFINE;
    f->shift = tdi_cast(to, it.type, shift);
    for (int end = 0; end < 2; end++) {
        f->ends[end] = tdi_binary(to, TDI_OP_SUB, end_of(copier, it.operands[0], end), shift);
    }
    return 0;
}

/* Each operand is uniform or affine, and one is affine. Gives the value if it is uniform. */
static tdi_id analyse_affine(tdi_copier *copier, tdi_instruction it, facts *f)
{
    const facts *all = ((run *)copier->context)->facts;
    tdi_code *to = copier->to;
    const tdi_id a = it.operands[0];
    const tdi_id b = it.operands[1];
    const bool has_one = all[a].kind != AFFINE || all[b].kind != AFFINE;
    const tdi_id moving = all[a].kind == AFFINE ? a : b;
    const tdi_id fixed = moving == a ? b : a;
    if (tdi_has(it, TDI_TEST)) {
        if (it.op == TDI_OP_EQ) {
            steady(copier, TDI_OP_LT, a, b);
        }
        const tdi_id value = steady(copier, it.op == TDI_OP_EQ ? TDI_OP_LE : it.op, a, b);
        f->kind = UNIFORM;
        return it.op == TDI_OP_EQ ? at_end(copier, it.op, a, b, 0) : value;
    }
    if (it.op == TDI_OP_DIV || it.op == TDI_OP_MOD) {
        return has_one && moving == a ? analyse_division(copier, it, f) : 0;
    }
    for (int end = 0; end < 2; end++) {
        if (it.op == TDI_OP_CAST) {
            f->ends[end] = end_of(copier, a, end);
        } else if (it.op == TDI_OP_ADD || it.op == TDI_OP_SUB || it.op == TDI_OP_NEG ||
                   (it.op == TDI_OP_MUL && has_one)) {
            f->ends[end] = assume_small(to, at_end(copier, it.op, a, b, end));
        } else if (it.op == TDI_OP_SELECT) {
            const tdi_id first = end_of(copier, b, end);
            const tdi_id second = end_of(copier, it.operands[2], end);
            f->ends[end] = tdi_select(to, tdi_mapped(copier, a), first, second);
        } else if (it.op == TDI_OP_INDEX && has_one && moving == a) {
            const tdi_id index = end_of(copier, a, end);
            assume_within(to, index, end_of(copier, b, end));
            follow_operand(copier, f, a);
        } else if ((it.op == TDI_OP_MIN || it.op == TDI_OP_MAX) && has_one) {
            /* Away from the edges, a clamp does nothing. */
            assume(to, it.op == TDI_OP_MIN ? at_end(copier, TDI_OP_LE, moving, fixed, end)
                                           : at_end(copier, TDI_OP_LE, fixed, moving, end));
            follow_operand(copier, f, moving);
        } else {
            return 0;
        }
    }
    f->kind = AFFINE;
    return 0;
}

static bool is_reached_by_all(const tdi_code *code, const facts *all, tdi_id id)
{
    for (id = code->items[id].scope; id != 0; id = code->items[id].scope) {
        const tdi_instruction scope = code->items[id];
        if (all[scope.op == TDI_OP_ELSE ? (tdi_id)scope.integer : id].kind != UNIFORM) {
            return false;
        }
    }
    return true;
}

/* Its operands are uniform. Gives 0 if it must stay in the loop. */
static tdi_id hoist(tdi_copier *copier, tdi_id id)
{
    const run *r = copier->context;
    tdi_code *to = copier->to;
    tdi_instruction it = tdi_remapped(copier, id);
    if (it.op == TDI_OP_DIVISOR) {
        assume(to, tdi_unary(to, TDI_OP_NOT, tdi_with(to, TDI_OP_EQ, it.operands[0], 0)));
        return it.operands[0];
    }
    if (it.op == TDI_OP_INDEX) {
        it.flags = TDI_UNCHECKED;
        const tdi_id index = tdi_emit(to, it);
        assume_within(to, index, it.operands[1]);
        return index;
    }
    const bool is_steady_load =
        (it.flags & TDI_INVARIANT) != 0 && is_reached_by_all(copier->from, r->facts, id);
    return tdi_has(it, TDI_PURE) || it.op == TDI_OP_IF || is_steady_load ? tdi_emit(to, it) : 0;
}

static tdi_id write_prologue(tdi_copier *copier, tdi_id id)
{
    const run *r = copier->context;
    const tdi_instruction it = copier->from->items[id];
    facts *f = &r->facts[id];
    if (tdi_has(it, TDI_EVERYWHERE) || it.op == TDI_OP_ELSE || it.op == TDI_OP_END) {
        return tdi_copy(copier, id);
    }
    int kinds = 0;
    for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
        kinds |= 1 << (it.operands[k] != 0 ? r->facts[it.operands[k]].kind : UNIFORM);
    }
    if (it.op == TDI_OP_ATOMIC_ADD && (it.flags & TDI_COMMUTES) != 0 &&
        r->facts[it.operands[0]].kind == UNIFORM) {
        f->sum = tdi_nullary(copier->to, TDI_OP_VARIABLE, it.type, 0);
    }
    if (kinds == 1 << UNIFORM) {
        const tdi_id value = hoist(copier, id);
        f->kind = value != 0 ? UNIFORM : VARYING;
        return value;
    }
    return f->is_wanted && (kinds & 1 << VARYING) == 0 ? analyse_affine(copier, it, f) : 0;
}

static tdi_id write_body(tdi_copier *copier, tdi_id id)
{
    const run *r = copier->context;
    const facts *f = &r->facts[id];
    tdi_code *to = copier->to;
    if (tdi_has(copier->from->items[id], TDI_EVERYWHERE | TDI_STRUCTURE)) {
        return tdi_copy(copier, id);
    }
    if (f->kind == UNIFORM || f->alias != 0) {
        return tdi_mapped(copier, f->alias != 0 ? f->alias : id);
    }
    tdi_instruction it = tdi_remapped(copier, id);
    if (f->sum != 0) {
        tdi_set(to, f->sum, tdi_binary(to, TDI_OP_ADD, tdi_get(to, f->sum), it.operands[1]));
        return 0;
    }
    if (f->shift != 0) {
        it.op = TDI_OP_SUB;
        it.operands[1] = f->shift;
    }
    it.flags |= f->kind == AFFINE ? TDI_EXACT : 0;
    return tdi_emit(to, it);
}

/* Gives whether a run is worth having. */
static bool survey(const tdi_code *code, run *r)
{
    bool is_simple = code->count <= MAX_INSTRUCTIONS;
    for (tdi_id id = code->count; is_simple && id > 0; id--) {
        const tdi_instruction it = code->items[id];
        facts *f = &r->facts[id];
        is_simple = it.op != TDI_OP_LOOP && it.op != TDI_OP_PRINT && it.op != TDI_OP_NATIVE;
        f->kind = tdi_has(it, TDI_EVERYWHERE) ? UNIFORM : VARYING;
        f->is_wanted = (f->is_wanted && is_index_type(it.type)) || it.op == TDI_OP_INDEX ||
                       (tdi_has(it, TDI_TEST) && is_index_type(code->items[it.operands[0]].type));
        for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
            r->facts[it.operands[k]].is_wanted |= f->is_wanted || it.op == TDI_OP_STEP;
        }
    }
    return is_simple;
}

static void write_run(tdi_copier *copier, run *r)
{
    const tdi_code *from = copier->from;
    tdi_code *to = copier->to;
    const tdi_id length = tdi_nullary(to, TDI_OP_RUN_LENGTH, TD_I32, 0);
    const tdi_id first = tdi_nullary(to, TDI_OP_TID, TD_I32, r->axis);
    tdi_id lane = 0;
    for (tdi_id id = 1; id <= from->count; id++) {
        if (from->items[id].op == TDI_OP_TID && from->items[id].integer == r->axis) {
            const tdi_id last =
                tdi_binary(to, TDI_OP_ADD, first, tdi_with(to, TDI_OP_SUB, length, 1));
            lane = id;
            r->facts[id].kind = AFFINE;
            r->facts[id].ends[0] = tdi_cast(to, TD_I64, first);
            r->facts[id].ends[1] = tdi_cast(to, TD_I64, last);
        }
    }
    tdi_copy_range(copier, 1, from->count + 1);

    const tdi_id counter = tdi_unary(to, TDI_OP_LOOP, length);
    if (lane != 0) {
        copier->map[lane] = tdi_emit(to, (tdi_instruction){.op = TDI_OP_ADD,
                                                           .type = TD_I32,
                                                           .flags = TDI_EXACT,
                                                           .operands = {first, counter}});
    }
    copier->rewrite = write_body;
    tdi_copy_range(copier, 1, from->count + 1);
    tdi_end(to);

    for (tdi_id id = 1; id <= from->count; id++) {
        if (r->facts[id].sum != 0) {
            /* The address is only valid if a thread came here. */
            tdi_instruction add = tdi_remapped(copier, id);
            add.operands[1] = tdi_get(to, r->facts[id].sum);
            tdi_unary(to, TDI_OP_IF,
                      tdi_unary(to, TDI_OP_NOT, tdi_with(to, TDI_OP_EQ, add.operands[1], 0)));
            tdi_emit(to, add);
            tdi_end(to);
        }
    }
}

td_status tdi_make_run(const tdi_code *code, int rank, bool keeps_checks, tdi_code *out)
{
    run r = {.facts = tdi_code_table(out, code, sizeof(facts)), .axis = rank - 1};
    tdi_copier copier = {.from = code, .to = out, .rewrite = write_prologue, .context = &r};
    if (r.facts != NULL && survey(code, &r) && tdi_copier_start(&copier)) {
        write_run(&copier, &r);
    }
    free(r.facts);
    free(copier.map);
    return out->count > 0 ? tdi_simplify(out, keeps_checks) : out->status;
}
