/* The derivative of each primitive. */
#include "kernel/gradient/gradient.h"

#include <math.h>

/* Shorthand for the formulas, which all have `code` and `type` in scope. */
#define NUMBER(value) tdi_real(code, type, value)
#define CALL(op, a) tdi_unary(code, TDI_OP_##op, a)
#define APPLY(op, a, b) tdi_binary(code, TDI_OP_##op, a, b)
#define SQUARE(a) APPLY(MUL, a, a)
#define OVER(numerator, a) APPLY(DIV, NUMBER(numerator), a)

/* With respect to x, where r is the result. */
static tdi_id slope_of_function(tdi_code *code, tdi_opcode op, tdi_id x, tdi_id r)
{
    const tdi_scalar type = tdi_at(code, x).type;
    switch (op) {
    case TDI_OP_SQRT:
        return OVER(0.5, r);
    case TDI_OP_CBRT:
        return OVER(1.0 / 3.0, SQUARE(r));
    case TDI_OP_EXP:
        return r;
    case TDI_OP_LOG:
        return OVER(1, x);
    case TDI_OP_LOG2:
        return OVER(M_LOG2E, x);
    case TDI_OP_LOG10:
        return OVER(M_LOG10E, x);
    case TDI_OP_SIN:
        return CALL(COS, x);
    case TDI_OP_COS:
        return CALL(NEG, CALL(SIN, x));
    case TDI_OP_TAN:
        return APPLY(ADD, SQUARE(r), NUMBER(1));
    case TDI_OP_ASIN:
    case TDI_OP_ACOS: {
        const tdi_id below = APPLY(SUB, NUMBER(1), x);
        const tdi_id room = APPLY(MUL, below, APPLY(ADD, x, NUMBER(1)));
        const tdi_id root = CALL(SQRT, room);
        const tdi_id slope = OVER(op == TDI_OP_ASIN ? 1 : -1, root);
        const tdi_id zero = NUMBER(0);
        return tdi_select(code, APPLY(LE, room, zero), zero, slope);
    }
    case TDI_OP_ATAN:
        return OVER(1, APPLY(ADD, SQUARE(x), NUMBER(1)));
    case TDI_OP_SINH:
        return CALL(COSH, x);
    case TDI_OP_COSH:
        return CALL(SINH, x);
    case TDI_OP_TANH:
        return APPLY(SUB, NUMBER(1), SQUARE(r));
    default: /* erf and erfc */
        return APPLY(MUL, NUMBER(op == TDI_OP_ERF ? M_2_SQRTPI : -M_2_SQRTPI),
                     CALL(EXP, CALL(NEG, SQUARE(x))));
    }
}

/* With respect to operand k of a and b, or 0 if there is none. */
static tdi_id slope_of_operation(tdi_code *code, tdi_opcode op, tdi_id a, tdi_id b, tdi_id r, int k)
{
    const tdi_scalar type = tdi_at(code, a).type;
    switch (op) {
    case TDI_OP_MUL:
    case TDI_OP_FMA:
        return k == 0 ? b : k == 1 ? a : NUMBER(1);
    case TDI_OP_DIV:
        return k == 0 ? OVER(1, b) : CALL(NEG, APPLY(MUL, r, OVER(1, b)));
    case TDI_OP_MOD:
        return k == 0 ? NUMBER(1) : CALL(RINT, APPLY(DIV, APPLY(SUB, r, a), b));
    case TDI_OP_POW:
        return k == 0 ? APPLY(SCALE, b, APPLY(POW, a, APPLY(SUB, b, NUMBER(1))))
                      : APPLY(SCALE, r, CALL(LOG, a));
    case TDI_OP_ATAN2: {
        const tdi_id a_squared = SQUARE(a);
        const tdi_id inverse = OVER(1, APPLY(ADD, a_squared, SQUARE(b)));
        return APPLY(SCALE, k == 0 ? b : CALL(NEG, a), inverse);
    }
    case TDI_OP_COPYSIGN: {
        const tdi_id sign = APPLY(COPYSIGN, NUMBER(1), a);
        return k == 0 ? APPLY(MUL, sign, APPLY(COPYSIGN, NUMBER(1), b)) : 0;
    }
    default:
        return slope_of_function(code, op, a, r);
    }
}

tdi_id tdi_pull_back(tdi_code *code, tdi_instruction it, tdi_id value, int k, tdi_id adjoint)
{
    const tdi_scalar type = it.type;
    const tdi_id a = it.operands[0];
    const tdi_id b = it.operands[1];
    const tdi_id zero = NUMBER(0);
    switch (it.op) {
    case TDI_OP_ADD:
        return adjoint;
    case TDI_OP_STAND_IN:
        return k == 0 ? adjoint : 0;
    case TDI_OP_NEG:
    case TDI_OP_SUB:
        return it.op == TDI_OP_SUB && k == 0 ? adjoint : CALL(NEG, adjoint);
    case TDI_OP_CAST:
        return tdi_cast(code, tdi_at(code, a).type, adjoint);
    case TDI_OP_ABS: {
        const tdi_id negated = CALL(NEG, adjoint);
        return tdi_select(code, APPLY(LT, a, zero), negated, adjoint);
    }
    case TDI_OP_MIN:
    case TDI_OP_MAX: {
        const tdi_id takes_first = CALL(NOT, APPLY(EQ, value, b));
        return tdi_select(code, takes_first, k == 0 ? adjoint : zero, k == 0 ? zero : adjoint);
    }
    case TDI_OP_SELECT:
        return tdi_select(code, a, k == 1 ? adjoint : zero, k == 1 ? zero : adjoint);
    default: {
        const tdi_id slope = slope_of_operation(code, it.op, a, b, value, k);
        return slope != 0 ? APPLY(SCALE, adjoint, slope) : 0;
    }
    }
}
