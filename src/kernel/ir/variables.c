#include "kernel/ir/passes.h"

#include <stdlib.h>

typedef struct binding {
    tdi_id variable;
    tdi_id value;
} binding;

/* The trail holds, for each open scope, the variables that it sets. At an IF or a LOOP their
 * entries get the earlier value, and at an ELSE they exchange it for that of the first arm. */
typedef struct state {
    tdi_id *values; /* of each variable; 0 is zero */
    tdi_id *listed; /* the scope for which each was last put on the trail */
    binding *trail;
    int length;
    int capacity;
    int firsts[TDI_MAX_NESTING + 1];
    int depth;
} state;

static tdi_id value_of(tdi_copier *copier, tdi_id variable)
{
    const state *s = copier->context;
    const tdi_id value = s->values[variable];
    return value != 0 ? value : tdi_integer(copier->to, copier->from->items[variable].type, 0);
}

static void push(tdi_copier *copier, tdi_id variable)
{
    state *s = copier->context;
    if (s->length == s->capacity) {
        binding *grown = realloc(s->trail, (2 * (size_t)s->capacity + 64) * sizeof *grown);
        if (grown == NULL) {
            copier->to->status = tdi_no_memory();
            return;
        }
        s->trail = grown;
        s->capacity = 2 * s->capacity + 64;
    }
    s->trail[s->length++] = (binding){variable, value_of(copier, variable)};
}

static int open_scope(tdi_copier *copier, tdi_id opener)
{
    state *s = copier->context;
    const int first = s->firsts[s->depth++] = s->length;
    const tdi_id end = tdi_end_of(copier->from, opener);
    for (tdi_id id = opener + 1; id < end; id++) {
        const tdi_instruction it = copier->from->items[id];
        if (it.op == TDI_OP_SET && s->listed[it.operands[0]] != opener) {
            s->listed[it.operands[0]] = opener;
            push(copier, it.operands[0]);
        }
    }
    return first;
}

static tdi_id open_loop(tdi_copier *copier, tdi_id id)
{
    state *s = copier->context;
    tdi_code *to = copier->to;
    const int first = open_scope(copier, id);
    const tdi_id loop = tdi_copy(copier, id);
    for (int i = first; i < s->length; i++) {
        binding *entry = &s->trail[i];
        entry->value = s->values[entry->variable] = tdi_unary(to, TDI_OP_CARRY, entry->value);
    }
    const tdi_id condition = copier->from->items[id].operands[1];
    if (tdi_at(copier->from, condition).op == TDI_OP_VARIABLE && to->status == TD_OK) {
        const tdi_id value = value_of(copier, condition);
        to->items[loop].operands[1] = tdi_equals(to, value, 1) ? 0 : value;
    }
    return loop;
}

static tdi_id close_scope(tdi_copier *copier, tdi_id id)
{
    state *s = copier->context;
    tdi_code *to = copier->to;
    const tdi_instruction opener = copier->from->items[copier->from->items[id].partner];
    const int first = s->firsts[--s->depth];
    const tdi_id end = tdi_copy(copier, id);
    for (int i = first; i < s->length && to->status == TD_OK; i++) {
        const binding entry = s->trail[i];
        const tdi_id latest = s->values[entry.variable];
        if (opener.op == TDI_OP_LOOP) {
            to->items[entry.value].operands[1] = latest != 0 ? latest : entry.value;
            s->values[entry.variable] = entry.value;
        } else {
            const tdi_id other = value_of(copier, entry.variable);
            s->values[entry.variable] =
                tdi_select(to, tdi_mapped(copier, opener.operands[0]), entry.value, other);
        }
    }
    s->length = first;
    return end;
}

static tdi_id replace_variable(tdi_copier *copier, tdi_id id)
{
    state *s = copier->context;
    const tdi_instruction it = copier->from->items[id];
    switch (it.op) {
    case TDI_OP_VARIABLE:
        return 0;
    case TDI_OP_GET:
        return value_of(copier, it.operands[0]);
    case TDI_OP_SET:
        s->values[it.operands[0]] = tdi_mapped(copier, it.operands[1]);
        return 0;
    case TDI_OP_IF:
        open_scope(copier, id);
        return tdi_copy(copier, id);
    case TDI_OP_ELSE:
        for (int i = s->firsts[s->depth - 1]; i < s->length; i++) {
            const tdi_id earlier = s->trail[i].value;
            s->trail[i].value = value_of(copier, s->trail[i].variable);
            s->values[s->trail[i].variable] = earlier;
        }
        return tdi_copy(copier, id);
    case TDI_OP_LOOP:
        return open_loop(copier, id);
    case TDI_OP_END:
        return close_scope(copier, id);
    default:
        return tdi_copy(copier, id);
    }
}

td_status tdi_remove_variables(tdi_code *code)
{
    state s = {.values = tdi_code_table(code, code, sizeof(tdi_id)),
               .listed = tdi_code_table(code, code, sizeof(tdi_id))};
    const td_status status = tdi_rewrite(code, replace_variable, &s);
    free(s.values);
    free(s.listed);
    free(s.trail);
    return status;
}
