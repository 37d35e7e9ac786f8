#include "kernel/ir/code.h"

#include <inttypes.h>

static void dump_operand(const tdi_code *code, tdi_id id, tdi_text *out)
{
    const tdi_instruction it = tdi_at(code, id);
    if (it.op != TDI_OP_CONSTANT) {
        tdi_text_append(out, id != 0 ? " %%%d" : " _", id);
    } else if (tdi_is_float(it.type)) {
        tdi_text_append(out, " %g", it.real);
    } else {
        tdi_text_append(out, " %" PRId64, it.integer);
    }
}

void tdi_code_dump(const tdi_code *code, tdi_text *out)
{
    int depth = 0;
    for (tdi_id id = 1; id <= code->count; id++) {
        const tdi_instruction it = code->items[id];
        if (it.op == TDI_OP_CONSTANT) {
            continue;
        }
        depth -= it.op == TDI_OP_ELSE || it.op == TDI_OP_END;
        tdi_text_append(out, "%*s", 2 * depth, "");
        if (it.op != TDI_OP_IF && it.op != TDI_OP_STORE && it.type != TDI_NOTHING) {
            tdi_text_append(out, "%%%d: %s = ", id,
                            it.type == TDI_POINTER ? "address" : td_dtype_name((td_dtype)it.type));
        }
        tdi_text_append(out, "%s", it.op == TDI_OP_NATIVE ? it.callee : tdi_opcodes[it.op].name);
        for (int k = 0; k < tdi_opcodes[it.op].operands; k++) {
            dump_operand(code, it.operands[k], out);
        }
        if (tdi_has(it, TDI_EVERYWHERE) || (tdi_has(it, TDI_ACCESS) && it.integer != 0)) {
            tdi_text_append(out, " @%" PRId64, it.integer);
        }
        tdi_text_append(out, "\n");
        depth += tdi_has(it, TDI_STRUCTURE) && it.op != TDI_OP_END;
    }
}
