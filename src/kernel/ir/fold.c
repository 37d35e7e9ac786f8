/* Constant folding and identities. Floats keep their NaNs; only the sign of a zero may change. */
#include "kernel/ir/code.h"

#include <math.h>

static tdi_id fold_floats(tdi_code *code, tdi_instruction it, double a, double b)
{
    switch (it.op) {
    case TDI_OP_NEG:
        return tdi_real(code, it.type, -a);
    case TDI_OP_ADD:
        return tdi_real(code, it.type, a + b);
    case TDI_OP_SUB:
        return tdi_real(code, it.type, a - b);
    case TDI_OP_MUL:
        return tdi_real(code, it.type, a * b);
    case TDI_OP_DIV:
        return tdi_real(code, it.type, a / b);
    case TDI_OP_SQRT:
        return tdi_real(code, it.type, sqrt(a));
    case TDI_OP_CAST:
        return tdi_real(code, it.type, a);
    case TDI_OP_EQ:
        return tdi_integer(code, TD_BOOL, a == b);
    case TDI_OP_LT:
        return tdi_integer(code, TD_BOOL, a < b);
    case TDI_OP_LE:
        return tdi_integer(code, TD_BOOL, a <= b);
    default:
        return 0;
    }
}

static tdi_id fold_integers(tdi_code *code, tdi_instruction it, tdi_scalar type, uint64_t a,
                            uint64_t b)
{
    const bool is_less = type == TD_U64 ? a < b : (int64_t)a < (int64_t)b;
    const bool divides_plainly = (int64_t)a >= 0 && (int64_t)b > 0;
    uint64_t value = 0;
    switch (it.op) {
    case TDI_OP_NEG:
        value = -a;
        break;
    case TDI_OP_NOT:
        value = type == TD_BOOL ? !a : ~a;
        break;
    case TDI_OP_ADD:
        value = a + b;
        break;
    case TDI_OP_SUB:
        value = a - b;
        break;
    case TDI_OP_MUL:
        value = a * b;
        break;
    case TDI_OP_DIV:
    case TDI_OP_MOD:
        if (!divides_plainly) {
            return 0;
        }
        value = it.op == TDI_OP_DIV ? a / b : a % b;
        break;
    case TDI_OP_MIN:
    case TDI_OP_MAX:
        value = is_less == (it.op == TDI_OP_MIN) ? a : b;
        break;
    case TDI_OP_AND:
        value = a & b;
        break;
    case TDI_OP_OR:
        value = a | b;
        break;
    case TDI_OP_XOR:
        value = a ^ b;
        break;
    case TDI_OP_EQ:
        value = a == b;
        break;
    case TDI_OP_LT:
    case TDI_OP_LE:
        value = is_less || (it.op == TDI_OP_LE && a == b);
        break;
    case TDI_OP_INDEX:
        return a < b ? it.operands[0] : 0;
    case TDI_OP_DIVISOR:
        return a != 0 ? it.operands[0] : 0;
    case TDI_OP_CAST:
        if (type == TD_U64 && tdi_is_float(it.type)) {
            return tdi_real(code, it.type, (double)a);
        }
        value = a;
        break;
    default:
        return 0;
    }
    return tdi_integer(code, it.type, (int64_t)value);
}

static tdi_id fold_constants(tdi_code *code, tdi_instruction it)
{
    const tdi_instruction a = tdi_at(code, it.operands[0]);
    const tdi_instruction b = tdi_at(code, it.operands[1]);
    if (a.op != TDI_OP_CONSTANT || (it.operands[1] != 0 && b.op != TDI_OP_CONSTANT)) {
        return 0;
    }
    return tdi_is_float(a.type)
               ? fold_floats(code, it, a.real, b.real)
               : fold_integers(code, it, a.type, (uint64_t)a.integer, (uint64_t)b.integer);
}

/* For an operation that commutes: `neutral` leaves the other operand. */
static tdi_id drop_neutral(const tdi_code *code, tdi_id a, tdi_id b, int neutral)
{
    return tdi_equals(code, b, neutral) ? a : tdi_equals(code, a, neutral) ? b : 0;
}

static tdi_id fold_logic(const tdi_code *code, tdi_id a, tdi_id b, bool decisive)
{
    return tdi_equals(code, a, decisive) || a == b ? a
           : tdi_equals(code, b, decisive)         ? b
                                                   : drop_neutral(code, a, b, !decisive);
}

static tdi_id fold_select(tdi_code *code, tdi_instruction it)
{
    const tdi_id condition = it.operands[0];
    const tdi_id a = it.operands[1];
    const tdi_id b = it.operands[2];
    if (tdi_is_constant(code, condition) || a == b) {
        return tdi_equals(code, condition, 0) ? b : a;
    }
    if (it.type != TD_BOOL || !(tdi_is_constant(code, a) || tdi_is_constant(code, b))) {
        return 0;
    }
    if (tdi_equals(code, a, 1) || tdi_equals(code, b, 0)) {
        return tdi_equals(code, a, 1) ? tdi_binary(code, TDI_OP_OR, condition, b)
                                      : tdi_binary(code, TDI_OP_AND, condition, a);
    }
    return tdi_select(code, tdi_unary(code, TDI_OP_NOT, condition), b, a);
}

/* Steps never lead to or from a null address. */
static tdi_id fold_null_test(tdi_code *code, tdi_id address, tdi_id null)
{
    const tdi_id root = tdi_root(code, address);
    if ((tdi_at(code, root).flags & TDI_NOT_NULL) != 0) {
        return tdi_integer(code, TD_BOOL, false);
    }
    return root != address ? tdi_binary(code, TDI_OP_EQ, root, null) : 0;
}

static tdi_id fold_identity(tdi_code *code, tdi_instruction it)
{
    const tdi_id a = it.operands[0];
    const tdi_id b = it.operands[1];
    const tdi_instruction first = tdi_at(code, a);
    switch (it.op) {
    case TDI_OP_ADD:
        return drop_neutral(code, a, b, 0);
    case TDI_OP_SUB:
        return tdi_equals(code, b, 0) ? a : 0;
    case TDI_OP_MUL:
        return drop_neutral(code, a, b, 1);
    case TDI_OP_DIV:
        return tdi_equals(code, b, 1) ? a : 0;
    case TDI_OP_POW:
        return tdi_equals(code, b, 2) ? tdi_binary(code, TDI_OP_MUL, a, a) : 0;
    case TDI_OP_SCALE:
        if (tdi_is_constant(code, b) && isfinite(tdi_at(code, b).real)) {
            return tdi_binary(code, TDI_OP_MUL, a, b);
        }
        return tdi_equals(code, a, 0) ? a : tdi_equals(code, a, 1) ? b : 0;
    case TDI_OP_NEG:
    case TDI_OP_NOT:
        return first.op == it.op ? first.operands[0] : 0;
    case TDI_OP_AND:
    case TDI_OP_OR:
        return it.type == TD_BOOL ? fold_logic(code, a, b, it.op == TDI_OP_OR) : 0;
    case TDI_OP_EQ:
        return first.type == TDI_POINTER ? fold_null_test(code, a, b) : 0;
    case TDI_OP_SELECT:
        return fold_select(code, it);
    case TDI_OP_CAST:
    case TDI_OP_BITS:
        return first.type == it.type ? a : 0;
    case TDI_OP_PASSIVE:
        return first.op == TDI_OP_CONSTANT || !tdi_is_float(it.type) ? a : 0;
    case TDI_OP_STEP:
        return first.op == TDI_OP_CONSTANT ? a : 0;
    default:
        return 0;
    }
}

tdi_id tdi_fold(tdi_code *code, tdi_instruction instruction)
{
    if (!tdi_has(instruction, TDI_PURE | TDI_CHECK) || instruction.operands[0] == 0) {
        return 0;
    }
    const tdi_id constant = fold_constants(code, instruction);
    return constant != 0 ? constant : fold_identity(code, instruction);
}
