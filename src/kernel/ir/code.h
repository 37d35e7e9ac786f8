/* The IR: a list of typed scalar instructions, structured by IF and LOOP, with no jumps and no
 * calls.
 *
 * Emitting folds constants and reuses equal values. It never fails by itself: after a failure every
 * id is 0, and the status is checked once, at the end of a pass. */
#ifndef TDI_KERNEL_IR_CODE_H
#define TDI_KERNEL_IR_CODE_H

#include "base/text.h"
#include "kernel/ir/ops.h"
#include "kernel/types.h"

enum {
    TDI_MAX_INSTRUCTIONS = 1 << 21,
    TDI_MAX_NESTING = 201, /* one more than a user may write, for a launch's own guard */
    TDI_MAX_OPERANDS = 4,
};

/* An instruction's position, which also names its value. 0 is none. */
typedef int32_t tdi_id;

enum {
    TDI_NOT_NULL = 1,  /* an address among the arguments */
    TDI_EXACT = 2,     /* integer arithmetic that cannot overflow */
    TDI_UNCHECKED = 4, /* an INDEX */
    TDI_INVARIANT = 8, /* a load of memory that the launch does not write */
    TDI_VOLATILE = 16, /* an access whose value the backward form cannot read again */
    TDI_OWNED = 32,    /* an access of memory that no other thread touches */
    TDI_COMMUTES = 64, /* an atomic whose order among all accesses does not matter; a load whose
                          gradient is added by one */
    TDI_BLENDED = 128, /* a choice between floats that takes no branch */
};

typedef struct tdi_instruction {
    uint8_t op;
    tdi_scalar type; /* of the value; for a STORE, of what is stored */
    uint8_t flags;
    tdi_id operands[TDI_MAX_OPERANDS];
    tdi_id scope;   /* the IF, ELSE or LOOP that it is in */
    tdi_id partner; /* IF: its ELSE. ELSE and LOOP: their END. END: its IF or LOOP */
    union {
        int64_t integer; /* a constant is extended by the sign of its type */
        double real;
        const char *callee; /* interned: an embedded file, a colon and a function */
    };
    const char *text; /* interned: the user's line, or the format of a PRINT */
} tdi_instruction;

/* Starts as {0}. */
typedef struct tdi_code {
    tdi_instruction *items;
    tdi_id count; /* ids run from 1 to this */
    tdi_id capacity;
    tdi_id *reusable; /* a hash table with twice the capacity */
    tdi_id scope;
    int depth;
    td_status status;
    tdi_id *results;
    int result_count;
} tdi_code;

void tdi_code_free(tdi_code *code);

/* Frees `code`, and moves `successor` there. */
td_status tdi_code_replace(tdi_code *code, tdi_code *successor);

/* Zeroed room for an item for each id of `model`. If memory runs out, `code` fails. */
void *tdi_code_table(tdi_code *code, const tdi_code *model, size_t item_size);

tdi_id tdi_emit(tdi_code *code, tdi_instruction instruction);

/* A copy, since emitting moves the instructions. After a failure, an id that was found by counting
 * on from another may lie past the end. */
static inline tdi_instruction tdi_at(const tdi_code *code, tdi_id id)
{
    return id > 0 && id <= code->count ? code->items[id] : (tdi_instruction){0};
}

static inline bool tdi_has(tdi_instruction instruction, int traits)
{
    return (tdi_opcodes[instruction.op].traits & traits) != 0;
}

/* The END of an IF or a LOOP. */
static inline tdi_id tdi_end_of(const tdi_code *code, tdi_id opener)
{
    const tdi_instruction first = code->items[opener];
    return first.op == TDI_OP_IF ? code->items[first.partner].partner : first.partner;
}

static inline bool tdi_is_constant(const tdi_code *code, tdi_id id)
{
    return tdi_at(code, id).op == TDI_OP_CONSTANT;
}

/* Whether the value is that constant. */
bool tdi_equals(const tdi_code *code, tdi_id id, int value);

/* The value is converted to the type. */
tdi_id tdi_integer(tdi_code *code, tdi_scalar type, int64_t value);
tdi_id tdi_real(tdi_code *code, tdi_scalar type, double value);

/* An instruction with no operands. */
tdi_id tdi_nullary(tdi_code *code, tdi_opcode op, tdi_scalar type, int64_t integer);

/* One whose type follows from its operands. */
tdi_id tdi_ternary(tdi_code *code, tdi_opcode op, tdi_id a, tdi_id b, tdi_id c);

static inline tdi_id tdi_binary(tdi_code *code, tdi_opcode op, tdi_id a, tdi_id b)
{
    return tdi_ternary(code, op, a, b, 0);
}

static inline tdi_id tdi_unary(tdi_code *code, tdi_opcode op, tdi_id a)
{
    return tdi_ternary(code, op, a, 0, 0);
}

/* The second operand is a constant of the first one's type. */
static inline tdi_id tdi_with(tdi_code *code, tdi_opcode op, tdi_id a, int64_t b)
{
    return tdi_binary(code, op, a, tdi_integer(code, tdi_at(code, a).type, b));
}

static inline tdi_id tdi_select(tdi_code *code, tdi_id condition, tdi_id a, tdi_id b)
{
    return tdi_ternary(code, TDI_OP_SELECT, condition, a, b);
}

static inline tdi_id tdi_cast(tdi_code *code, tdi_scalar type, tdi_id a)
{
    return tdi_emit(code, (tdi_instruction){.op = TDI_OP_CAST, .type = type, .operands = {a}});
}

static inline tdi_id tdi_get(tdi_code *code, tdi_id variable)
{
    return tdi_unary(code, TDI_OP_GET, variable);
}

static inline void tdi_set(tdi_code *code, tdi_id variable, tdi_id value)
{
    tdi_binary(code, TDI_OP_SET, variable, value);
}

/* A new variable that is set to `value`. */
tdi_id tdi_variable(tdi_code *code, tdi_id value);

/* Closes the innermost scope, adding the ELSE if an IF has none. */
void tdi_end(tdi_code *code);

/* The first CARRY of a finished loop after `id`, or 0. */
tdi_id tdi_next_carry(const tdi_code *code, tdi_id loop, tdi_id id);

/* The address that a chain of steps starts from. */
tdi_id tdi_root(const tdi_code *code, tdi_id address);

/* The operation that an atomic other than EXCH and CAS applies. */
tdi_opcode tdi_atomic_operation(tdi_opcode atomic);

/* A simpler value that equals the instruction's, or 0. */
tdi_id tdi_fold(tdi_code *code, tdi_instruction instruction);

void tdi_code_dump(const tdi_code *code, tdi_text *out);

#endif
