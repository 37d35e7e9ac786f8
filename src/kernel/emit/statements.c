/* The statements of one thread. */
#include "kernel/emit/emit.h"

#include <stdlib.h>

enum {
    MAX_JOINED_CHECKS = 32,
    MAX_NATURAL_DEPTH = 3,
};

typedef struct body {
    tdi_writer *writer;
    const tdi_code *code;
    bool *outlives_scope; /* it is declared at the start of the iteration, or of the thread */
    bool *varies;         /* it depends on the thread's index */
    int depth;
} body;

#define WRITE(b, ...) tdi_text_append(&(b)->writer->text, __VA_ARGS__)

static void start_line(const body *b)
{
    WRITE(b, "%*s", 4 * (b->depth < 16 ? b->depth : 16), "");
}

static void write_line(const body *b, const char *pattern, tdi_instruction it)
{
    start_line(b);
    tdi_write_pattern(b->writer, pattern, it);
    WRITE(b, "\n");
}

/* What a loop carries is declared before it. */
static tdi_id declaring_scope(const tdi_code *code, tdi_id id)
{
    const tdi_instruction it = code->items[id];
    return it.op == TDI_OP_CARRY ? code->items[it.scope].scope : it.scope;
}

static void survey(body *b)
{
    const tdi_instruction *items = b->code->items;
    for (tdi_id id = 1; id <= b->code->count; id++) {
        b->varies[id] = items[id].op == TDI_OP_TID || tdi_has(items[id], TDI_EFFECT);
        for (int k = 0; k < TDI_MAX_OPERANDS; k++) {
            const tdi_id operand = items[id].operands[k];
            const tdi_id scope = declaring_scope(b->code, operand);
            const bool is_at_end = items[id].op == TDI_OP_CARRY && k == 1;
            const tdi_id position = is_at_end ? items[items[id].scope].partner : id;
            b->outlives_scope[operand] |= scope != 0 && position > items[scope].partner;
            b->varies[id] |= b->varies[operand];
        }
    }
}

static void declare_outliving(const body *b, tdi_id loop)
{
    const tdi_instruction *items = b->code->items;
    const tdi_id end = loop != 0 ? items[loop].partner : b->code->count + 1;
    for (tdi_id id = loop + 1; id < end; id++) {
        tdi_id home = b->outlives_scope[id] ? declaring_scope(b->code, id) : -1;
        while (home > 0 && items[home].op != TDI_OP_LOOP) {
            home = items[home].scope;
        }
        if (home == loop) {
            start_line(b);
            WRITE(b, "%s v%d = 0;\n", tdi_c_type(items[id].type), id);
        }
    }
}

static void start_definition(const body *b, tdi_id id)
{
    start_line(b);
    WRITE(b, "%s%sv%d = ", b->outlives_scope[id] ? "" : tdi_c_type(b->code->items[id].type),
          b->outlives_scope[id] ? "" : " ", id);
}

static void define(const body *b, tdi_id id, const char *pattern)
{
    start_definition(b, id);
    tdi_write_pattern(b->writer, pattern, b->code->items[id]);
    WRITE(b, ";\n");
}

/* The instruction with itself as operand 3, so that a pattern can name its value. */
static tdi_instruction with_self(const body *b, tdi_id id)
{
    tdi_instruction it = b->code->items[id];
    it.operands[3] = id;
    return it;
}

/* The check with itself as operand 3, and the number of a new site as its integer. */
static tdi_instruction with_site(const body *b, tdi_id id)
{
    tdi_instruction it = with_self(b, id);
    tdi_translation *translation = b->writer->translation;
    const tdi_fault_kind kind = it.op == TDI_OP_INDEX     ? TDI_FAULT_INDEX
                                : it.op == TDI_OP_DIVISOR ? TDI_FAULT_DIVISION
                                                          : (tdi_fault_kind)it.integer;
    it.integer = translation->site_count;
    translation->sites[translation->site_count++] =
        (tdi_site){kind, it.text != NULL ? it.text : ""};
    return it;
}

/* Whether it is made of thread indices and natural numbers, as 3 * i + 1 is. */
static bool is_natural(const tdi_code *code, tdi_id id, int depth)
{
    const tdi_instruction it = code->items[id];
    if (it.op == TDI_OP_ADD || it.op == TDI_OP_MUL) {
        return depth > 0 && is_natural(code, it.operands[0], depth - 1) &&
               is_natural(code, it.operands[1], depth - 1);
    }
    return it.op == TDI_OP_TID || (it.op == TDI_OP_CONSTANT && it.integer >= 0);
}

/* On a GPU, where wrapping is never free, a natural index that overflows is a fault. */
static bool may_be_negative(const body *b, tdi_id index)
{
    const tdi_id position = b->code->items[index].operands[0];
    return b->writer->is_cuda ? !is_natural(b->code, position, MAX_NATURAL_DEPTH)
                              : b->code->items[position].op != TDI_OP_TID;
}

static void write_check(const body *b, tdi_id id)
{
    const tdi_opcode op = b->code->items[id].op;
    if (op != TDI_OP_ASSERT) {
        define(b, id, "$0");
    }
    write_line(b,
               op != TDI_OP_INDEX       ? "TDK_CHECK($0, $i, 0, 0);"
               : may_be_negative(b, id) ? "TDK_CHECK_INDEX($u, $3, $i, $0, $1);"
                                        : "TDK_CHECK($0 < $1, $i, $0, $1);",
               with_site(b, id));
}

/* One branch for the neighbouring checks from `first` on. Gives the last instruction written. */
static tdi_id write_index_checks(body *b, tdi_id first)
{
    const tdi_instruction *items = b->code->items;
    tdi_id checks[MAX_JOINED_CHECKS];
    tdi_id last = first;
    int count = 0;
    for (tdi_id id = first; id <= b->code->count && count < MAX_JOINED_CHECKS; id++) {
        if (items[id].op == TDI_OP_INDEX) {
            checks[count++] = last = id;
            define(b, id, may_be_negative(b, id) ? "TDK_WRAP($u, $0, $1)" : "$0");
        } else if (!tdi_has(items[id], TDI_EVERYWHERE)) {
            break;
        }
    }
    start_line(b);
    WRITE(b, "if (TDK_UNLIKELY(0");
    for (int i = 0; i < count; i++) {
        tdi_write_pattern(b->writer, " | (($u)$3 >= ($u)$1)", with_self(b, checks[i]));
    }
    WRITE(b, ")) {\n");
    b->depth++;
    for (int i = 0; i < count; i++) {
        /* Another test than the one above, or its parts would be kept for this cold path. */
        write_line(b,
                   i + 1 == count                  ? "TDK_CHECK(0, $i, $0, $1);"
                   : may_be_negative(b, checks[i]) ? "TDK_CHECK($0 < $1 && $0 >= -$1, $i, $0, $1);"
                                                   : "TDK_CHECK($0 < $1 && $0 >= 0, $i, $0, $1);",
                   with_site(b, checks[i]));
    }
    b->depth--;
    write_line(b, "}", items[first]);
    return last;
}

static void write_atomic(const body *b, tdi_id id)
{
    const tdi_instruction it = b->code->items[id];
    const bool is_owned = (it.flags & TDI_OWNED) != 0;
    const bool is_word = tdi_scalar_size(it.type) >= 4;
    const bool is_native =
        (b->writer->is_cuda || (b->writer->calls_atomics && it.type == TD_F32)) && !is_owned &&
        is_word && it.op != TDI_OP_ATOMIC_CAS &&
        (tdi_is_integer(it.type) || it.op == TDI_OP_ATOMIC_ADD || it.op == TDI_OP_ATOMIC_EXCH);
    if (is_native && b->writer->is_cuda && it.op == TDI_OP_ATOMIC_ADD && tdi_is_float(it.type) &&
        (it.flags & TDI_COMMUTES) != 0 && !b->varies[it.operands[0]]) {
        write_line(b, "tdk_add_for_warp(($t *)($0 + $i), $1);", it);
        return;
    }
    if (is_native) {
        start_definition(b, id);
        WRITE(b, "tdk_%s", tdi_opcodes[it.op].name);
        tdi_write_pattern(b->writer, "(($t *)($0 + $i), $1);\n", it);
        return;
    }
    define(b, id, "0");
    start_line(b);
    WRITE(b, "%s(v%d, ", is_owned ? "TDK_UPDATE" : "TDK_UPDATE_ATOMICALLY", id);
    tdi_write_pattern(b->writer, "$t, $0 + $i, ", it);
    if (it.op == TDI_OP_ATOMIC_EXCH || it.op == TDI_OP_ATOMIC_CAS) {
        tdi_instruction choice = it;
        choice.operands[0] = id;
        tdi_write_pattern(b->writer, it.op == TDI_OP_ATOMIC_EXCH ? "$1" : "$0 == $3 ? $1 : $0",
                          choice);
    } else {
        tdi_write_expression(b->writer, (tdi_instruction){.op = tdi_atomic_operation(it.op),
                                                          .type = it.type,
                                                          .operands = {id, it.operands[1]}});
    }
    WRITE(b, ");\n");
}

static void write_print(const body *b, tdi_id id)
{
    const tdi_instruction *items = b->code->items;
    start_line(b);
    WRITE(b, "printf(\"");
    for (const unsigned char *c = (const unsigned char *)items[id].text; *c != '\0'; c++) {
        const bool is_plain = *c >= ' ' && *c < 127 && *c != '"' && *c != '\\' && *c != '?';
        WRITE(b, is_plain ? "%c" : "\\%03o", *c);
    }
    WRITE(b, "\"");
    tdi_id first = id;
    while (first > 1 && items[first - 1].op != TDI_OP_PRINT) {
        first--;
    }
    for (; first < id; first++) {
        if (items[first].op == TDI_OP_PRINT_VALUE) {
            tdi_write_pattern(b->writer, ", $0", items[first]);
        }
    }
    WRITE(b, ");\n");
}

/* Whether no thread of a run can see what another does. */
static bool are_independent(const tdi_code *code, tdi_id loop)
{
    for (tdi_id id = loop; id < code->items[loop].partner; id++) {
        const tdi_instruction it = code->items[id];
        if (tdi_has(it, TDI_ACCESS) && it.op != TDI_OP_STORE &&
            (it.flags & (TDI_OWNED | TDI_INVARIANT)) == 0) {
            return false;
        }
    }
    return true;
}

static void open_loop(body *b, tdi_id loop)
{
    const tdi_instruction it = with_self(b, loop);
    for (tdi_id id = loop; (id = tdi_next_carry(b->code, loop, id)) != 0;) {
        define(b, id, "$0");
    }
    if (b->writer->is_run && are_independent(b->code, loop)) {
        write_line(b, "TDK_INDEPENDENT", it);
    }
    static const char *const headers[] = {
        "for ($t $3 = 0;; $3++) {",
        "for ($t $3 = 0; $3 < $0; $3++) {",
        "for ($t $3 = 0; $1; $3++) {",
        "for ($t $3 = 0; $1 && $3 < $0; $3++) {",
    };
    write_line(b, headers[(it.operands[0] != 0) + 2 * (it.operands[1] != 0)], it);
    b->depth++;
    declare_outliving(b, loop);
}

/* One carried value may become another, so all are read before any is set. */
static void carry_over(const body *b, tdi_id loop)
{
    for (int round = 0; round < 2; round++) {
        for (tdi_id id = loop; (id = tdi_next_carry(b->code, loop, id)) != 0;) {
            write_line(b, round == 0 ? "$t next_$3 = $1;" : "$3 = next_$3;", with_self(b, id));
        }
    }
}

static void write_structure(body *b, tdi_id id)
{
    const tdi_instruction it = b->code->items[id];
    if (it.op == TDI_OP_LOOP) {
        open_loop(b, id);
    } else if (it.op == TDI_OP_IF) {
        write_line(b, "if ($0) {", it);
        b->depth++;
    } else if (it.op == TDI_OP_END) {
        if (b->code->items[it.partner].op == TDI_OP_LOOP) {
            carry_over(b, it.partner);
        }
        b->depth--;
        write_line(b, "}", it);
    } else if (it.partner > id + 1) {
        b->depth--;
        write_line(b, "} else {", it);
        b->depth++;
    }
}

static void write_instruction(body *b, tdi_id id)
{
    const tdi_instruction it = b->code->items[id];
    if (it.op == TDI_OP_LIST || it.op == TDI_OP_CARRY || it.op == TDI_OP_PRINT_VALUE ||
        tdi_has(it, TDI_EVERYWHERE)) {
        return;
    }
    if (tdi_has(it, TDI_STRUCTURE)) {
        write_structure(b, id);
    } else if (tdi_has(it, TDI_CHECK) && (it.flags & TDI_UNCHECKED) == 0) {
        write_check(b, id);
    } else if (it.op == TDI_OP_ASSUME) {
        write_line(b, "TDK_ASSUME($0);", it);
    } else if (it.op == TDI_OP_LOAD) {
        const bool is_cached =
            b->writer->is_cuda && (it.flags & TDI_INVARIANT) != 0 && it.type <= TD_F64;
        const char *load = b->writer->is_cuda ? "*($t *)($0 + $i)" : "TDK_AT($t, $0 + $i)";
        define(b, id, is_cached ? "__ldg(($t *)($0 + $i))" : load);
    } else if (it.op == TDI_OP_STORE) {
        write_line(b, b->writer->is_cuda ? "*($t *)($0 + $i) = $1;" : "TDK_AT($t, $0 + $i) = $1;",
                   it);
    } else if (it.op == TDI_OP_SAVE) {
        write_line(b, "$0[$1] = $2;", it);
    } else if (tdi_has(it, TDI_ACCESS)) {
        write_atomic(b, id);
    } else if (it.op == TDI_OP_PRINT) {
        write_print(b, id);
    } else {
        start_definition(b, id);
        tdi_write_expression(b->writer, it);
        WRITE(b, ";\n");
    }
}

void tdi_write_preamble(tdi_writer *writer)
{
    const body b = {.writer = writer, .code = writer->code, .depth = 1};
    for (tdi_id id = 1; id <= b.code->count; id++) {
        const tdi_instruction it = with_self(&b, id);
        if (it.op == TDI_OP_SLOTS) {
            write_line(&b, "$t $3[$i];", it);
        } else if (it.op == TDI_OP_SCRATCH) {
            write_line(&b, "char $3[4 * $i] __attribute__((aligned(16)));", it);
        } else if (tdi_has(it, TDI_EVERYWHERE) && it.op != TDI_OP_CONSTANT && it.op != TDI_OP_TID) {
            tdi_write_pattern(writer, "    const $t $3 = ", it);
            tdi_write_expression(writer, it);
            WRITE(&b, ";\n");
        }
    }
}

td_status tdi_write_body(tdi_writer *writer)
{
    const size_t count = (size_t)writer->code->count + 1;
    bool *tables = calloc(2, count);
    if (tables == NULL) {
        return tdi_no_memory();
    }
    body b = {.writer = writer,
              .code = writer->code,
              .outlives_scope = tables,
              .varies = tables + count,
              .depth = 2};
    survey(&b);
    for (tdi_id id = 1; id <= b.code->count; id++) {
        if (b.code->items[id].op == TDI_OP_TID) {
            define(&b, id, tdi_opcodes[TDI_OP_TID].pattern);
        }
    }
    declare_outliving(&b, 0);
    for (tdi_id id = 1; id <= b.code->count; id++) {
        const tdi_instruction it = b.code->items[id];
        if (writer->is_cuda && it.op == TDI_OP_INDEX && (it.flags & TDI_UNCHECKED) == 0) {
            id = write_index_checks(&b, id);
        } else {
            write_instruction(&b, id);
        }
    }
    free(tables);
    return TD_OK;
}
