/* Expressions. A float16 is held as its bits, and integer arithmetic wraps round. */
#include "kernel/emit/emit.h"

#include "base/half.h"

#include <inttypes.h>

const char *tdi_c_type(tdi_scalar type)
{
    static const char *const names[] = {
        [TD_U8] = "unsigned char",
        [TD_I8] = "signed char",
        [TD_U16] = "unsigned short",
        [TD_I16] = "short",
        [TD_U32] = "unsigned",
        [TD_I32] = "int",
        [TD_U64] = "unsigned long long",
        [TD_I64] = "long long",
        [TD_F16] = "unsigned short",
        [TD_F32] = "float",
        [TD_F64] = "double",
        [TD_BOOL] = "bool",
        [TDI_POINTER] = "tdk_address",
        [TDI_NOTHING] = "void",
    };
    return names[type];
}

/* printf would write the decimal point of the program's locale, so this writes only integers. */
static void write_real(tdi_text *out, double value, bool is_single)
{
    if (!isfinite(value)) {
        const uint32_t bits = tdi_float_bits((float)value);
        tdi_text_append(out, "(%s)TDK_BITS(unsigned, float, %#" PRIx32 "U)",
                        is_single ? "float" : "double", bits);
        return;
    }
    const char *sign = signbit(value) ? "-" : "";
    const char *suffix = is_single ? "F" : "";
    if (value == floor(value) && fabs(value) < 1e15) {
        tdi_text_append(out, "(%s%" PRId64 ".0%s)", sign, (int64_t)fabs(value), suffix);
        return;
    }
    int exponent = 0;
    const uint64_t mantissa = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    const int zeros = __builtin_ctzll(mantissa);
    tdi_text_append(out, "(%s0x%" PRIx64 "p%d%s)", sign, mantissa >> zeros, exponent - 53 + zeros,
                    suffix);
}

/* A name or a constant. */
static void write_value(tdi_writer *writer, tdi_id id)
{
    const tdi_instruction it = writer->code->items[id];
    tdi_text *out = &writer->text;
    if (it.op != TDI_OP_CONSTANT) {
        tdi_text_append(out, "v%d", id);
    } else if (it.type == TD_F16) {
        tdi_text_append(out, "(unsigned short)%d", tdi_float_to_half((float)it.real));
    } else if (tdi_is_float(it.type)) {
        write_real(out, it.real, it.type == TD_F32);
    } else if (it.type == TD_I32 && it.integer >= 0) {
        tdi_text_append(out, "%" PRId64, it.integer);
    } else {
        tdi_text_append(out, "(%s)%" PRIu64 "ULL", tdi_c_type(it.type), (uint64_t)it.integer);
    }
}

static const char *unsigned_type(tdi_scalar type)
{
    return tdi_c_type(tdi_scalar_size(type) == 8 ? TD_U64 : TD_U32);
}

bool tdi_has_own_function(const tdi_writer *writer, tdi_instruction it)
{
    return !writer->is_cuda && it.type != TD_F64 &&
           (it.op == TDI_OP_EXP || it.op == TDI_OP_LOG || it.op == TDI_OP_SIN ||
            it.op == TDI_OP_COS || it.op == TDI_OP_TANH);
}

/* With `computes`, a float16 operand is its value and not its bits. */
static void expand(tdi_writer *writer, const char *pattern, tdi_instruction it, bool computes)
{
    tdi_text *out = &writer->text;
    for (;; pattern += 2) {
        const int plain = (int)strcspn(pattern, "$");
        tdi_text_append(out, "%.*s", plain, pattern);
        pattern += plain;
        if (*pattern == '\0') {
            return;
        }
        const char letter = pattern[1];
        if (letter >= '0' && letter <= '3') {
            const tdi_id operand = it.operands[letter - '0'];
            const bool widens = computes && writer->code->items[operand].type == TD_F16;
            tdi_text_append(out, "%s", widens ? "tdi_half_to_float(" : "");
            write_value(writer, operand);
            tdi_text_append(out, "%s", widens ? ")" : "");
        } else if (letter == 'm' && tdi_has_own_function(writer, it)) {
            tdi_text_append(out, "tdk_");
        } else if (letter == 'i') {
            tdi_text_append(out, "%" PRId64, it.integer);
        } else {
            tdi_text_append(out, "%s",
                            letter == 't'
                                ? tdi_c_type(computes && it.type == TD_F16 ? TD_F32 : it.type)
                            : letter == 'u'   ? unsigned_type(it.type)
                            : letter == 'f'   ? (it.type == TD_F64 ? "" : "f")
                            : writer->is_cuda ? ""
                                              : "__builtin_");
        }
    }
}

void tdi_write_pattern(tdi_writer *writer, const char *pattern, tdi_instruction it)
{
    expand(writer, pattern, it, false);
}

/* $u is the unsigned type in which arithmetic wraps. NULL leaves the table's pattern. */
static const char *integer_pattern(const tdi_code *code, tdi_instruction it)
{
    const tdi_instruction divisor = code->items[it.operands[1]];
    /* The smallest number over -1 would trap. */
    const bool may_overflow =
        tdi_is_signed(it.type) && (divisor.op != TDI_OP_CONSTANT || divisor.integer == -1);
    switch (it.op) {
    case TDI_OP_NEG:
        return "($t)(0 - ($u)$0)";
    case TDI_OP_ADD:
        return "($t)(($u)$0 + ($u)$1)";
    case TDI_OP_SUB:
        return "($t)(($u)$0 - ($u)$1)";
    case TDI_OP_MUL:
        return "($t)(($u)$0 * ($u)$1)";
    case TDI_OP_SHL:
        return "($t)(($u)$0 << $1)";
    case TDI_OP_ABS:
        return "$0 > 0 ? $0 : ($t)(0 - ($u)$0)";
    case TDI_OP_MIN:
        return "$0 < $1 ? $0 : $1";
    case TDI_OP_MAX:
        return "$0 > $1 ? $0 : $1";
    case TDI_OP_DIV:
        return may_overflow ? "$1 == -1 ? ($t)(0 - ($u)$0) : $0 / $1" : NULL;
    case TDI_OP_MOD:
        return may_overflow ? "$1 == -1 ? 0 : $0 % $1" : "$0 % $1";
    case TDI_OP_CAST:
        /* C leaves a negative float undefined as an unsigned number. */
        return it.type != TD_I32 && it.type != TD_U64 &&
                       tdi_is_float(code->items[it.operands[0]].type)
                   ? "($t)(long long)$0"
                   : NULL;
    default:
        return NULL;
    }
}

static bool has_narrow_factors(const tdi_code *code, tdi_instruction step)
{
    const tdi_instruction stride = code->items[step.operands[2]];
    return code->items[step.operands[1]].type == TD_I32 &&
           (stride.type == TD_I32 || stride.op == TDI_OP_CONSTANT);
}

static void write_list(tdi_writer *writer, tdi_id list)
{
    const tdi_id *parts = writer->code->items[list].operands;
    if (parts[0] != 0) {
        write_list(writer, parts[0]);
        tdi_text_append(&writer->text, ", ");
    }
    if (list != 0) {
        write_value(writer, parts[1]);
    }
}

static void write_blend(tdi_writer *writer, tdi_instruction it)
{
    const tdi_instruction test = writer->code->items[it.operands[0]];
    if (it.op != TDI_OP_SELECT) {
        tdi_text_append(&writer->text, "tdk_%s", tdi_opcodes[it.op].name);
        expand(writer, "$f($0, $1)", it, false);
    } else if (tdi_has(test, TDI_TEST) && test.scope == it.scope &&
               writer->code->items[test.operands[0]].type == it.type) {
        /* The comparison makes the mask itself. */
        tdi_text_append(&writer->text, "TDK_BLEND_IF(%s, ", tdi_opcodes[test.op].name);
        expand(writer, "$0, $1, ", test, false);
        expand(writer, "$f, $0, $1, $2)", it, false);
    } else {
        expand(writer, "tdk_blend$f($0, $1, $2)", it, false);
    }
}

void tdi_write_expression(tdi_writer *writer, tdi_instruction it)
{
    if ((it.flags & TDI_BLENDED) != 0) {
        write_blend(writer, it);
        return;
    }
    if (it.op == TDI_OP_NATIVE) {
        tdi_text_append(&writer->text, "%s(", strchr(it.callee, ':') + 1);
        write_list(writer, it.operands[0]);
        tdi_text_append(&writer->text, ")");
        return;
    }
    if (it.op == TDI_OP_BITS) {
        tdi_text_append(&writer->text, "TDK_BITS(%s, ",
                        tdi_c_type(writer->code->items[it.operands[0]].type));
        expand(writer, "$t, $0)", it, false);
        return;
    }
    const char *pattern = it.op == TDI_OP_NOT && it.type == TD_BOOL ? "!$0" : NULL;
    if (it.op == TDI_OP_STEP && writer->is_cuda && has_narrow_factors(writer->code, it)) {
        pattern = "tdk_step($0, $1, $2)";
    }
    if (tdi_is_integer(it.type) && (it.flags & TDI_EXACT) == 0) {
        pattern = integer_pattern(writer->code, it);
    }
    const bool computes =
        tdi_has(it, TDI_PURE) && !tdi_has(it, TDI_EVERYWHERE) && it.op != TDI_OP_SELECT;
    const bool narrows = computes && it.type == TD_F16;
    tdi_text_append(&writer->text, "%s", narrows ? "tdi_float_to_half(" : "");
    expand(writer, pattern != NULL ? pattern : tdi_opcodes[it.op].pattern, it, computes);
    tdi_text_append(&writer->text, "%s", narrows ? ")" : "");
}
