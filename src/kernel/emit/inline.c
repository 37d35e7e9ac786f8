/* A kernel of one element, as statements for the inside of another kernel. */
#include "kernel/accesses.h"
#include "kernel/emit/emit.h"
#include "kernel/ir/passes.h"
#include "kernel/specialise.h"

static tdi_id take_one_element(tdi_copier *copier, tdi_id id)
{
    const tdi_program *program = copier->context;
    const tdi_instruction it = copier->from->items[id];
    const bool is_tid = copier->from->items[it.operands[0]].op == TDI_OP_TID;
    if (it.op == TDI_OP_INDEX && is_tid) {
        return tdi_mapped(copier, it.operands[0]);
    }
    const tdi_instruction index = copier->from->items[it.operands[1]];
    if (it.op == TDI_OP_STEP && index.op == TDI_OP_INDEX &&
        copier->from->items[index.operands[0]].op == TDI_OP_TID) {
        bool is_grad = false;
        return tdi_nullary(copier->to, TDI_OP_ELEMENT, TDI_POINTER,
                           tdi_slot_of(program, copier->from, id, &is_grad));
    }
    return tdi_copy(copier, id);
}

static bool can_be_inlined(const tdi_code *code)
{
    for (tdi_id id = 1; id <= code->count; id++) {
        const tdi_instruction it = code->items[id];
        const bool is_access = it.op == TDI_OP_LOAD || it.op == TDI_OP_STORE;
        if (is_access ? code->items[it.operands[0]].op != TDI_OP_ELEMENT
                      : tdi_has(it, TDI_EFFECT | TDI_CHECK) || it.op == TDI_OP_TID) {
            return false;
        }
    }
    return true;
}

static td_status write_inline(const tdi_program *program, tdi_code *code, char **out)
{
    TDI_TRY(tdi_rewrite_into(code, &program->function->code, take_one_element, (void *)program));
    TDI_TRY(tdi_drop_gradients(code, true));
    if (!can_be_inlined(code)) {
        *out = NULL;
        return TD_OK;
    }
    tdi_writer writer = {.code = code, .is_cuda = true};
    tdi_text_append(&writer.text, "    typedef char *tdk_address;\n");
    tdi_write_preamble(&writer);
    const td_status status = tdi_write_body(&writer);
    writer.text.failed |= status != TD_OK;
    return tdi_text_finish(&writer.text, out);
}

td_status tdi_program_inline(const tdi_program *program, char **out)
{
    tdi_code code = {0};
    const td_status status = write_inline(program, &code, out);
    tdi_code_free(&code);
    return status;
}
