#include "kernel/ir/code.h"

#include "base/half.h"

#include <stdlib.h>
#include <string.h>

#define FACTS(op, name, operands, traits, pattern) {name, operands, traits, pattern},
const tdi_opcode_facts tdi_opcodes[TDI_OP_COUNT] = {TDI_OPS(FACTS)};

void tdi_code_free(tdi_code *code)
{
    free(code->items);
    free(code->reusable);
    free(code->results);
    *code = (tdi_code){0};
}

td_status tdi_code_replace(tdi_code *code, tdi_code *successor)
{
    tdi_code_free(code);
    *code = *successor;
    *successor = (tdi_code){0};
    return code->status;
}

void *tdi_code_table(tdi_code *code, const tdi_code *model, size_t item_size)
{
    void *table = calloc((size_t)model->count + 2, item_size);
    if (table == NULL) {
        code->status = tdi_no_memory();
    }
    return table;
}

static bool is_reusable(tdi_instruction instruction)
{
    return tdi_has(instruction, TDI_PURE | TDI_CHECK) || (instruction.flags & TDI_INVARIANT) != 0;
}

static bool are_equal(const tdi_instruction *a, const tdi_instruction *b)
{
    return a->op == b->op && a->type == b->type && a->flags == b->flags &&
           a->integer == b->integer && memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

/* The entry that holds an equal instruction, or the empty one where it belongs. */
static tdi_id *find_entry(const tdi_code *code, const tdi_instruction *instruction)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15U;
    uint64_t hash = (uint64_t)instruction->integer;
    hash = (hash ^ hash >> 32) * multiplier + instruction->op * 32U + instruction->type;
    for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
        hash = (hash + (uint64_t)instruction->operands[k]) * multiplier;
    }
    const size_t mask = 2 * (size_t)code->capacity - 1;
    size_t at = (size_t)(hash >> 32) & mask;
    while (code->reusable[at] != 0 && !are_equal(&code->items[code->reusable[at]], instruction)) {
        at = (at + 1) & mask;
    }
    return &code->reusable[at];
}

static td_status grow(tdi_code *code)
{
    if (code->capacity >= TDI_MAX_INSTRUCTIONS) {
        return tdi_fail(TD_INVALID,
                        "the kernel is too large: with its calls inlined it has over %d "
                        "instructions. Use run-time loops in place of repeated calls",
                        TDI_MAX_INSTRUCTIONS);
    }
    const tdi_id capacity = code->capacity > 0 ? 2 * code->capacity : 64;
    tdi_id *table = calloc(2 * (size_t)capacity, sizeof *table);
    tdi_instruction *items =
        table != NULL ? realloc(code->items, (size_t)capacity * sizeof *items) : NULL;
    if (items == NULL) {
        free(table);
        return tdi_no_memory();
    }
    free(code->reusable);
    code->items = items;
    code->reusable = table;
    code->capacity = capacity;
    items[0] = (tdi_instruction){0};
    for (tdi_id id = 1; id <= code->count; id++) {
        if (is_reusable(items[id])) {
            *find_entry(code, &items[id]) = id;
        }
    }
    return TD_OK;
}

/* Links an IF, ELSE, LOOP or END with its partners. */
static void enter_or_leave(tdi_code *code, tdi_id id)
{
    tdi_instruction *marker = &code->items[id];
    if (marker->op == TDI_OP_IF || marker->op == TDI_OP_LOOP) {
        code->scope = id;
        if (++code->depth > TDI_MAX_NESTING) {
            code->status = tdi_fail(TD_INVALID,
                                    "with calls inlined, loops and branches nest more than %d deep",
                                    TDI_MAX_NESTING - 1);
        }
        return;
    }
    tdi_instruction *open = &code->items[code->scope];
    open->partner = id;
    marker->scope = open->scope;
    if (marker->op == TDI_OP_ELSE) {
        marker->integer = code->scope;
        code->scope = id;
    } else {
        marker->partner = open->op == TDI_OP_ELSE ? (tdi_id)open->integer : code->scope;
        code->scope = open->scope;
        code->depth--;
    }
}

tdi_id tdi_emit(tdi_code *code, tdi_instruction instruction)
{
    const tdi_id simpler = code->status == TD_OK ? tdi_fold(code, instruction) : 0;
    if (simpler == 0 && code->status == TD_OK && code->count + 1 >= code->capacity) {
        code->status = grow(code);
    }
    if (simpler != 0 || code->status != TD_OK) {
        return simpler;
    }
    const tdi_id id = code->count + 1;
    if (is_reusable(instruction)) {
        tdi_id *entry = find_entry(code, &instruction);
        /* A scope is open until it has a partner. */
        if (*entry != 0 && code->items[code->items[*entry].scope].partner == 0) {
            return *entry;
        }
        *entry = id;
    }
    instruction.scope = tdi_has(instruction, TDI_EVERYWHERE) ? 0 : code->scope;
    instruction.partner = 0;
    code->items[++code->count] = instruction;
    if (tdi_has(instruction, TDI_STRUCTURE)) {
        enter_or_leave(code, id);
    }
    return id;
}

bool tdi_equals(const tdi_code *code, tdi_id id, int value)
{
    const tdi_instruction it = tdi_at(code, id);
    return it.op == TDI_OP_CONSTANT &&
           (tdi_is_float(it.type) ? it.real == value : it.integer == value);
}

tdi_id tdi_integer(tdi_code *code, tdi_scalar type, int64_t value)
{
    if (tdi_is_float(type)) {
        return tdi_real(code, type, (double)value);
    }
    const int spare = tdi_is_integer(type) ? 64 - 8 * tdi_scalar_size(type) : 0;
    const uint64_t high = (uint64_t)value << spare;
    const int64_t wrapped = tdi_is_signed(type) ? (int64_t)high >> spare : (int64_t)(high >> spare);
    return tdi_nullary(code, TDI_OP_CONSTANT, type, type == TD_BOOL ? value != 0 : wrapped);
}

tdi_id tdi_real(tdi_code *code, tdi_scalar type, double value)
{
    if (!tdi_is_float(type)) {
        const int64_t whole = type == TD_BOOL               ? value != 0
                              : fabs(value) < 0x1p63        ? (int64_t)value
                              : value > 0 && value < 0x1p64 ? (int64_t)(uint64_t)value
                                                            : INT64_MIN;
        return tdi_integer(code, type, whole);
    }
    const double rounded = type == TD_F64   ? value
                           : type == TD_F32 ? (float)value
                                            : tdi_half_to_float(tdi_float_to_half((float)value));
    return tdi_emit(code, (tdi_instruction){.op = TDI_OP_CONSTANT, .type = type, .real = rounded});
}

tdi_id tdi_nullary(tdi_code *code, tdi_opcode op, tdi_scalar type, int64_t integer)
{
    return tdi_emit(code, (tdi_instruction){.op = op, .type = type, .integer = integer});
}

tdi_id tdi_ternary(tdi_code *code, tdi_opcode op, tdi_id a, tdi_id b, tdi_id c)
{
    tdi_instruction it = {.op = op, .operands = {a, b, c}};
    it.type = tdi_has(it, TDI_TEST) ? TD_BOOL : tdi_at(code, op == TDI_OP_SELECT ? b : a).type;
    return tdi_emit(code, it);
}

tdi_id tdi_variable(tdi_code *code, tdi_id value)
{
    const tdi_id variable = tdi_nullary(code, TDI_OP_VARIABLE, tdi_at(code, value).type, 0);
    tdi_set(code, variable, value);
    return variable;
}

void tdi_end(tdi_code *code)
{
    if (tdi_at(code, code->scope).op == TDI_OP_IF) {
        tdi_nullary(code, TDI_OP_ELSE, TDI_NOTHING, 0);
    }
    tdi_nullary(code, TDI_OP_END, TDI_NOTHING, 0);
}

tdi_id tdi_next_carry(const tdi_code *code, tdi_id loop, tdi_id id)
{
    while (++id < code->items[loop].partner) {
        if (code->items[id].op == TDI_OP_CARRY && code->items[id].scope == loop) {
            return id;
        }
    }
    return 0;
}

tdi_id tdi_root(const tdi_code *code, tdi_id address)
{
    while (tdi_at(code, address).op == TDI_OP_STEP) {
        address = code->items[address].operands[0];
    }
    return address;
}

tdi_opcode tdi_atomic_operation(tdi_opcode atomic)
{
    static const tdi_opcode operations[] = {TDI_OP_ADD, TDI_OP_MIN, TDI_OP_MAX,
                                            TDI_OP_AND, TDI_OP_OR,  TDI_OP_XOR};
    return operations[atomic - TDI_OP_ATOMIC_ADD];
}
