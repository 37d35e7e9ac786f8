#include "kernel/program.h"

#include "base/intern.h"
#include "kernel/accesses.h"
#include "kernel/emit/emit.h"
#include "kernel/gradient/gradient.h"
#include "kernel/specialise.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct counted_program {
    tdi_program program;
    atomic_int references;
    tdi_array_slot slots[];
} counted_program;

tdi_program *tdi_program_retain(tdi_program *program)
{
    ((counted_program *)program)->references++;
    return program;
}

void tdi_program_release(tdi_program *program)
{
    if (program != NULL && --((counted_program *)program)->references == 0) {
        tdi_function_free(program->function);
        free(program);
    }
}

static td_status add_slots(counted_program *made, const tdi_type *type, const char *path,
                           int32_t offset)
{
    if (type->kind == TDI_KIND_ARRAY) {
        const char *name = tdi_intern(path);
        made->slots[made->program.array_count++] =
            (tdi_array_slot){.name = name, .type = type, .offset = offset};
        return name != NULL ? TD_OK : tdi_no_memory();
    }
    for (int i = 0; i < type->field_count; i++) {
        const tdi_field *field = &type->fields[i];
        tdi_phrase longer;
        snprintf(longer.text, sizeof longer.text, "%s%s%s", path, *path ? "." : "", field->name);
        TDI_TRY(add_slots(made, field->type, longer.text, offset + field->offset));
    }
    return TD_OK;
}

static tdi_id place_argument(tdi_copier *copier, tdi_id id)
{
    const tdi_type *parameters = copier->context;
    const tdi_instruction it = copier->from->items[id];
    return it.op == TDI_OP_ARGUMENT
               ? tdi_nullary(copier->to, it.op, it.type, parameters->leaves[it.integer].offset)
               : tdi_copy(copier, id);
}

static td_status find_effects(counted_program *made)
{
    tdi_program *program = &made->program;
    tdi_code forward = {0};
    tdi_usages usages = {0};
    td_status status = tdi_rewrite_into(&forward, &program->function->code, tdi_copy, NULL);
    for (tdi_id id = 1; id <= forward.count; id++) {
        const tdi_instruction it = forward.items[id];
        program->prints |= it.op == TDI_OP_PRINT;
        if (it.op == TDI_OP_OBJECT && program->ids != TDI_ANY_IDS) {
            const bool is_argument = forward.items[it.operands[0]].op == TDI_OP_ARGUMENT;
            program->ids = is_argument ? TDI_ARGUMENT_IDS : TDI_ANY_IDS;
        }
    }
    if (status == TD_OK) {
        status = tdi_drop_gradients(&forward, true);
    }
    if (status == TD_OK) {
        status = tdi_find_usages(program, &forward, &usages);
    }
    for (int i = 0; status == TD_OK && i < program->array_count; i++) {
        const uint32_t stores = 1U << (TDI_OP_STORE - TDI_OP_LOAD);
        made->slots[i].is_read = (usages.slots[i].kinds & ~stores) != 0;
        made->slots[i].is_written = usages.slots[i].kinds > TDI_LOADED;
    }
    free(usages.slots);
    tdi_code_free(&forward);
    return status;
}

static td_status start(const char *name, const tdi_type *parameters, counted_program **out)
{
    /* An array has five leaves or more. */
    const size_t most_slots = (size_t)parameters->leaf_count / 5;
    counted_program *made = calloc(1, sizeof *made + most_slots * sizeof *made->slots);
    if (made == NULL) {
        return tdi_no_memory();
    }
    made->references = 1;
    made->program =
        (tdi_program){.name = tdi_intern(name), .parameters = parameters, .arrays = made->slots};
    const td_status status =
        made->program.name != NULL ? add_slots(made, parameters, "", 0) : tdi_no_memory();
    if (status != TD_OK) {
        free(made);
        return status;
    }
    *out = made;
    return TD_OK;
}

static td_status prepare(counted_program *made, tdi_math math)
{
    tdi_function *function = made->program.function;
    made->program.rank = function->tid_count > 1 ? function->tid_count : 1;
    TDI_TRY(tdi_rewrite(&function->code, place_argument, (void *)function->parameters));
    TDI_TRY(math.drops_zeros ? tdi_drop_zero_products(&function->code) : TD_OK);
    TDI_TRY(math.fuses ? tdi_fuse_products(&function->code) : TD_OK);
    TDI_TRY(tdi_simplify(&function->code, true));
    return find_effects(made);
}

td_status tdi_program_new(const char *name, tdi_function *function, tdi_math math,
                          tdi_program **out)
{
    counted_program *made = NULL;
    td_status status = start(name, function->parameters, &made);
    if (status != TD_OK) {
        tdi_function_free(function);
        return status;
    }
    made->program.function = function;
    status = prepare(made, math);
    if (status != TD_OK) {
        tdi_program_release(&made->program);
        return status;
    }
    *out = &made->program;
    return TD_OK;
}

td_status tdi_program_declare(const char *name, const tdi_type *parameters, int rank, bool prints,
                              const tdi_array_slot *uses, tdi_program **out)
{
    counted_program *made = NULL;
    TDI_TRY(start(name, parameters, &made));
    made->program.rank = rank;
    made->program.prints = prints;
    for (int i = 0; i < made->program.array_count; i++) {
        made->slots[i].is_read = uses[i].is_read;
        made->slots[i].is_written = uses[i].is_written;
    }
    *out = &made->program;
    return TD_OK;
}

td_status tdi_program_plan(const tdi_program *program, const tdi_kernel_variant *variant,
                           tdi_gradient_plan *plan, uint8_t *needs)
{
    tdi_kernel_variant backward = *variant;
    backward.direction = TDI_BACKWARD;
    tdi_code code = {0};
    const td_status status = tdi_differentiate(program, &backward, &code, plan, needs);
    tdi_code_free(&code);
    return status;
}

td_status tdi_program_translate(const tdi_program *program, const tdi_kernel_variant *variant,
                                tdi_translation *out)
{
    tdi_code code = {0};
    tdi_gradient_plan plan;
    const char *hidden_write = NULL;
    td_status status = variant->direction == TDI_FORWARD
                           ? tdi_specialise(program, variant, &code, &hidden_write)
                           : tdi_differentiate(program, variant, &code, &plan, NULL);
    if (status == TD_OK) {
        status = tdi_fix_strides(program, variant, &code);
    }
    if (status == TD_OK) {
        status = tdi_emit_source(program, variant, &code, out);
    }
    tdi_code_free(&code);
    return status;
}

td_status tdi_program_dump(const tdi_program *program, char **out)
{
    tdi_text text = {0};
    tdi_code_dump(&program->function->code, &text);
    return tdi_text_finish(&text, out);
}
