/* The log of values that the backward form cannot recompute. kernel/abi.h has its layout. */
#include "kernel/abi.h"
#include "kernel/gradient/gradient.h"

#include <stdlib.h>

typedef struct logger {
    const bool *logged;
    bool writes;
    tdi_gradient_plan *plan;
    tdi_id thread;
    tdi_id cursor; /* a variable: the next word of the chunks */
} logger;

static bool is_in_loop(const tdi_code *code, tdi_id id)
{
    do {
        id = code->items[id].scope;
    } while (id != 0 && code->items[id].op != TDI_OP_LOOP);
    return id != 0;
}

static tdi_id next_address(tdi_code *to, logger *log, bool in_loop)
{
    const tdi_id word_size = tdi_integer(to, TD_I64, sizeof(uint32_t));
    if (in_loop) {
        log->plan->logs_in_loops = true;
        const tdi_id word =
            tdi_unary(to, log->writes ? TDI_OP_CLAIM : TDI_OP_FOLLOW, tdi_get(to, log->cursor));
        tdi_set(to, log->cursor, tdi_with(to, TDI_OP_ADD, word, 1));
        return tdi_ternary(to, TDI_OP_STEP, tdi_nullary(to, TDI_OP_CHUNKS, TDI_POINTER, 0), word,
                           word_size);
    }
    const tdi_id row = tdi_with(to, TDI_OP_MUL, tdi_nullary(to, TDI_OP_THREADS, TD_I64, 0),
                                log->plan->logged_words++);
    const tdi_id start = tdi_ternary(
        to, TDI_OP_STEP, tdi_nullary(to, TDI_OP_LOG_WORDS, TDI_POINTER, 0), row, word_size);
    return tdi_ternary(to, TDI_OP_STEP, start, log->thread, word_size);
}

/* Stores `word`, or loads one. */
static tdi_id move_word(tdi_code *to, logger *log, bool in_loop, tdi_id word)
{
    const tdi_id address = next_address(to, log, in_loop);
    return tdi_emit(to, (tdi_instruction){.op = log->writes ? TDI_OP_STORE : TDI_OP_LOAD,
                                          .type = TD_U32,
                                          .flags = log->writes ? TDI_OWNED : TDI_INVARIANT,
                                          .operands = {address, log->writes ? word : 0}});
}

static tdi_id reinterpret(tdi_code *to, tdi_scalar type, tdi_id value)
{
    return tdi_emit(to, (tdi_instruction){.op = TDI_OP_BITS, .type = type, .operands = {value}});
}

static tdi_id log_value(tdi_copier *copier, tdi_id id)
{
    logger *log = copier->context;
    tdi_code *to = copier->to;
    const tdi_id value = tdi_copy(copier, id);
    if (!log->logged[id]) {
        return value;
    }
    const tdi_instruction it = copier->from->items[id];
    const bool in_loop = is_in_loop(copier->from, id);
    const bool is_wide = tdi_scalar_size(it.type) == 8;
    const tdi_scalar whole = is_wide ? TD_U64 : TD_U32;
    /* The type whose bits are logged. */
    const tdi_scalar exact = !tdi_is_float(it.type) ? whole : is_wide ? TD_F64 : TD_F32;
    log->plan->logged_site = log->plan->logged_site != NULL ? log->plan->logged_site : it.text;

    const tdi_id bits = reinterpret(to, whole, tdi_cast(to, exact, value));
    tdi_id recalled = move_word(to, log, in_loop, tdi_cast(to, TD_U32, bits));
    if (is_wide) {
        const tdi_id high =
            move_word(to, log, in_loop, tdi_cast(to, TD_U32, tdi_with(to, TDI_OP_SHR, bits, 32)));
        const tdi_id raised = tdi_with(to, TDI_OP_SHL, tdi_cast(to, TD_U64, high), 32);
        recalled = tdi_binary(to, TDI_OP_OR, raised, tdi_cast(to, TD_U64, recalled));
    }
    return log->writes ? value
                       : tdi_binary(to, TDI_OP_STAND_IN, value,
                                    tdi_cast(to, it.type, reinterpret(to, exact, recalled)));
}

static tdi_id thread_number(tdi_code *to, int rank)
{
    tdi_id thread = tdi_cast(to, TD_I64, tdi_nullary(to, TDI_OP_TID, TD_I32, 0));
    for (int k = 1; k < rank; k++) {
        const tdi_id extent = tdi_cast(to, TD_I64, tdi_nullary(to, TDI_OP_EXTENT, TD_I32, k));
        const tdi_id index = tdi_cast(to, TD_I64, tdi_nullary(to, TDI_OP_TID, TD_I32, k));
        thread = tdi_binary(to, TDI_OP_ADD, tdi_binary(to, TDI_OP_MUL, thread, extent), index);
    }
    return thread;
}

td_status tdi_add_log(tdi_code *code, const bool *logged, int rank, bool writes,
                      tdi_gradient_plan *plan)
{
    tdi_code to = {0};
    logger log = {
        .logged = logged, .writes = writes, .plan = plan, .thread = thread_number(&to, rank)};
    const tdi_id chunk = tdi_with(&to, TDI_OP_ADD, log.thread, TDK_FIRST_CHUNK);
    log.cursor = tdi_variable(&to, tdi_with(&to, TDI_OP_MUL, chunk, TDK_CHUNK_WORDS));
    tdi_rewrite_into(&to, code, log_value, &log);
    TDI_TRY(tdi_code_replace(code, &to));
    /* Dead loads stay, as their gradients are not dead. */
    return tdi_remove_variables(code);
}
