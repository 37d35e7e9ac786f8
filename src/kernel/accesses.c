#include "kernel/accesses.h"

#include "kernel/abi.h"
#include "kernel/ir/passes.h"

#include <stdlib.h>

enum {
    MAX_STEPS = TDI_MAX_RANK + 2,
    EVERY_AXIS = (1 << MAX_STEPS) - 1,
};

int tdi_slot_of(const tdi_program *program, const tdi_code *code, tdi_id address, bool *is_grad)
{
    const tdi_instruction root = tdi_at(code, tdi_root(code, address));
    *is_grad = false;
    for (int i = 0; root.op == TDI_OP_ARGUMENT && i < program->array_count; i++) {
        const int64_t offset = root.integer - program->arrays[i].offset;
        if (offset == offsetof(tdk_array, data) || offset == offsetof(tdk_array, grad)) {
            *is_grad = offset != offsetof(tdk_array, data);
            return i;
        }
    }
    return -1;
}

bool tdi_is_backward_only(const tdi_code *code, tdi_id id)
{
    for (id = code->items[id].scope; id != 0; id = code->items[id].scope) {
        const tdi_opcode condition = code->items[code->items[id].operands[0]].op;
        if (condition == TDI_OP_REPLAYING || condition == TDI_OP_REVERSING) {
            return true;
        }
    }
    return false;
}

static void note_indices(const tdi_code *code, tdi_id address, tdi_usage *usage)
{
    /* The chain starts at the last axis, so the bits move up as it is followed. */
    int axes[TDI_MAX_RANK] = {0};
    for (; code->items[address].op == TDI_OP_STEP; address = code->items[address].operands[0]) {
        tdi_instruction index = code->items[code->items[address].operands[1]];
        index = index.op == TDI_OP_INDEX ? code->items[index.operands[0]] : index;
        for (int k = 0; k < TDI_MAX_RANK; k++) {
            axes[k] = axes[k] << 1 | (index.op == TDI_OP_TID && index.integer == k);
        }
    }
    for (int k = 0; k < TDI_MAX_RANK; k++) {
        usage->other_axes[k] |= ~axes[k] & EVERY_AXIS;
    }
}

static void note_escapes(const tdi_code *code, tdi_instruction it, tdi_usages *usages)
{
    const bool follows = it.op == TDI_OP_STEP || it.op == TDI_OP_EQ;
    for (int k = 0; !follows && k < TDI_MAX_OPERANDS; k++) {
        const bool is_address = tdi_has(it, TDI_ACCESS) && k != 1;
        bool is_grad = false;
        if (!is_address && code->items[it.operands[k]].type == TDI_POINTER) {
            const int slot = tdi_slot_of(usages->program, code, it.operands[k], &is_grad);
            if (slot >= 0) {
                usages->slots[slot].escapes = true;
            }
        }
    }
}

td_status tdi_find_usages(const tdi_program *program, tdi_code *code, tdi_usages *out)
{
    int32_t *uses = tdi_count_uses(code);
    *out = (tdi_usages){.program = program,
                        .slots = calloc((size_t)program->array_count + 1, sizeof *out->slots)};
    if (uses == NULL || out->slots == NULL) {
        free(uses);
        return tdi_no_memory();
    }
    uint32_t indirect_kinds = 0;
    bool reads_descriptors = false;
    /* An object's array matters only if it is written, or has a gradient that is added to. */
    bool may_meet = false;
    for (tdi_id id = 1; id <= code->count; id++) {
        const tdi_instruction it = code->items[id];
        note_escapes(code, it, out);
        if (it.op < TDI_OP_LOAD || it.op > TDI_OP_ATOMIC_CAS) {
            continue;
        }
        const uint32_t kinds = 1U << (it.op - TDI_OP_LOAD) | (uses[id] > 0 ? TDI_LOADED : 0);
        bool is_grad = false;
        const int slot = tdi_slot_of(program, code, it.operands[0], &is_grad);
        const bool is_described = code->items[tdi_root(code, it.operands[0])].op == TDI_OP_OBJECT;
        const bool loads_address = it.op == TDI_OP_LOAD && it.type == TDI_POINTER;
        *(is_described ? &reads_descriptors : &out->loads_addresses) |= loads_address;
        may_meet |= slot < 0 && !is_described && (it.op != TDI_OP_LOAD || tdi_is_float(it.type));
        if (slot >= 0) {
            *(is_grad ? &out->slots[slot].grad_kinds : &out->slots[slot].kinds) |= kinds;
            note_indices(code, it.operands[0], &out->slots[slot]);
        } else if (it.op == TDI_OP_LOAD || !tdi_is_backward_only(code, id)) {
            indirect_kinds |= kinds;
            out->indirect_site = it.op != TDI_OP_LOAD ? it.text : out->indirect_site;
        }
    }
    out->loads_addresses |= reads_descriptors && may_meet;
    out->writes_indirectly = indirect_kinds > TDI_LOADED;
    for (int i = 0; i < program->array_count; i++) {
        out->slots[i].kinds |= out->slots[i].escapes ? indirect_kinds : 0;
    }
    free(uses);
    return TD_OK;
}

typedef struct classifier {
    tdi_usages usages;
    const tdi_kernel_variant *variant;
    int32_t *uses;
} classifier;

static uint8_t flags_of(const classifier *c, const tdi_code *code, tdi_id id)
{
    const tdi_instruction it = code->items[id];
    const uint8_t changing = tdi_is_backward_only(code, id) ? 0 : TDI_VOLATILE;
    bool is_grad = false;
    const int slot = tdi_slot_of(c->usages.program, code, it.operands[0], &is_grad);
    if (slot < 0 || (c->variant->arrays[slot] & TDI_ARRAY_ALIASED) != 0 ||
        (c->usages.loads_addresses && c->usages.writes_indirectly)) {
        return changing;
    }
    const tdi_usage *usage = &c->usages.slots[slot];
    const bool is_seen_whole = !usage->escapes && !c->usages.loads_addresses;
    bool is_owned = is_seen_whole;
    for (int k = 0; k < c->variant->rank; k++) {
        is_owned = is_owned && usage->other_axes[k] != EVERY_AXIS;
    }
    const bool is_alone = usage->kinds == 1U << (it.op - TDI_OP_LOAD);
    const bool commutes = is_seen_whole && is_alone && usage->grad_kinds == 0;
    return (it.op == TDI_OP_LOAD && is_alone && !is_grad ? TDI_INVARIANT : changing) |
           (is_owned ? TDI_OWNED : 0) | (commutes ? TDI_COMMUTES : 0);
}

static tdi_id split_atomic(tdi_code *to, tdi_instruction atomic)
{
    tdi_instruction access = atomic;
    access.op = TDI_OP_LOAD;
    access.flags &= ~TDI_COMMUTES;
    access.operands[1] = access.operands[3] = 0;
    const tdi_id earlier = tdi_emit(to, access);
    tdi_id value = atomic.operands[1];
    if (atomic.op == TDI_OP_ATOMIC_CAS) {
        value =
            tdi_select(to, tdi_binary(to, TDI_OP_EQ, earlier, atomic.operands[3]), value, earlier);
    } else if (atomic.op != TDI_OP_ATOMIC_EXCH) {
        value = tdi_binary(to, tdi_atomic_operation(atomic.op), earlier, value);
    }
    access.op = TDI_OP_STORE;
    access.operands[1] = value;
    tdi_emit(to, access);
    return earlier;
}

static tdi_id classify(tdi_copier *copier, tdi_id id)
{
    const classifier *c = copier->context;
    if (!tdi_has(copier->from->items[id], TDI_ACCESS)) {
        return tdi_copy(copier, id);
    }
    tdi_instruction it = tdi_remapped(copier, id);
    it.flags = flags_of(c, copier->from, id);
    /* A plain sum stays whole, as its gradient is simpler so. */
    const bool is_sum = it.op == TDI_OP_ATOMIC_ADD && c->uses[id] == 0;
    return it.op > TDI_OP_STORE && (it.flags & TDI_OWNED) != 0 && !is_sum
               ? split_atomic(copier->to, it)
               : tdi_emit(copier->to, it);
}

td_status tdi_classify_accesses(const tdi_program *program, const tdi_kernel_variant *variant,
                                tdi_code *code, const char **hidden_write)
{
    classifier c = {.variant = variant, .uses = tdi_count_uses(code)};
    td_status status = tdi_find_usages(program, code, &c.usages);
    if (status == TD_OK) {
        *hidden_write = c.usages.loads_addresses ? c.usages.indirect_site : NULL;
        status = tdi_rewrite(code, classify, &c);
    }
    free(c.uses);
    free(c.usages.slots);
    return status;
}
