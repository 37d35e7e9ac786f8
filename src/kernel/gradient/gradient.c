/* What to log and what to keep checkpoints of is found by trial: a backward form is made in which
 * those values are MISSING, and the ones that its gradients depend on are then supplied. */
#include "kernel/gradient/gradient.h"

#include "kernel/accesses.h"
#include "kernel/specialise.h"

#include <stdlib.h>
#include <string.h>

typedef struct job {
    const tdi_program *program;
    const tdi_kernel_variant *variant;
    tdi_code forward;
    tdi_code backward;
    tdi_id *slots;
    bool *live; /* of the backward code */
    bool *logged;
    uint8_t *needs;
    tdi_gradient_plan plan;
} job;

static td_status refuse(const job *j, const char *site, const char *reason)
{
    return tdi_fail(TD_UNSUPPORTED, "the gradient of %s cannot be computed: %s\n%s",
                    j->program->name, reason, site != NULL ? site : "");
}

static td_status check_atomic(const job *j, tdi_instruction it, int activity)
{
    if (it.op == TDI_OP_ATOMIC_CAS) {
        return refuse(j, it.text, "atomic_cas on floats has none");
    }
    if ((activity & TDI_USEFUL) != 0) {
        return refuse(j, it.text,
                      "it uses the value that an atomic returns, which depends on the order of "
                      "the threads");
    }
    if ((it.op == TDI_OP_ATOMIC_MIN || it.op == TDI_OP_ATOMIC_MAX) &&
        (it.flags & TDI_COMMUTES) == 0) {
        return refuse(j, it.text,
                      "the launch also uses this array in another way, so the thread that gave "
                      "its extreme is not known. Do that in a launch of its own");
    }
    return TD_OK;
}

/* Refuses what cannot be right, and notes where the chain of gradients is cut. */
static td_status review_accesses(job *j)
{
    tdi_code *code = &j->forward;
    uint8_t *activity = tdi_find_activity(code);
    td_status status = code->status;
    for (tdi_id id = 1; status == TD_OK && id <= code->count; id++) {
        const tdi_instruction it = code->items[id];
        if (!tdi_has(it, TDI_ACCESS) || !tdi_is_float(it.type) || tdi_is_backward_only(code, id)) {
            continue;
        }
        bool is_grad = false;
        const int slot = tdi_slot_of(j->program, code, it.operands[0], &is_grad);
        if (tdi_has_gradient(code, it)) {
            status = it.op > TDI_OP_STORE ? check_atomic(j, it, activity[id]) : TD_OK;
        } else if (slot >= 0 && (j->variant->arrays[slot] & TDI_ARRAY_HAS_GRAD) == 0) {
            const bool loses = it.op != TDI_OP_LOAD && (activity[it.operands[1]] & TDI_VARIED) != 0;
            j->needs[slot] |= (loses ? TDI_LOSES_GRADIENT : 0) |
                              ((activity[id] & TDI_STORED) != 0 ? TDI_WANTS_GRADIENT : 0);
        }
    }
    free(activity);
    return status;
}

/* Makes the backward form anew, and finds what in it is live. */
static td_status reverse(job *j)
{
    tdi_code_free(&j->backward);
    if (j->plan.logs_in_loops) {
        const tdi_id is_whole = tdi_nullary(&j->backward, TDI_OP_LOG_IS_WHOLE, TD_BOOL, 0);
        tdi_emit(&j->backward, (tdi_instruction){.op = TDI_OP_ASSERT,
                                                 .type = TDI_NOTHING,
                                                 .operands = {is_whole},
                                                 .integer = TDI_FAULT_FULL_LOG,
                                                 .text = j->plan.logged_site});
    }
    TDI_TRY(tdi_reverse(&j->forward, &j->backward, j->slots, j->variant->is_cuda));
    free(j->live);
    j->live = tdi_find_live(&j->backward, false);
    return j->backward.status;
}

static td_status reverse_keeping_all(job *j)
{
    free(j->slots);
    j->slots = tdi_code_table(&j->forward, &j->forward, sizeof *j->slots);
    TDI_TRY(j->forward.status);
    for (tdi_id id = 1; id <= j->forward.count; id++) {
        j->slots[id] = j->forward.items[id].op == TDI_OP_CARRY ? -1 : 0;
    }
    return reverse(j);
}

static td_status find_logged(job *j, bool *logs)
{
    TDI_TRY(reverse_keeping_all(j));
    j->logged = tdi_code_table(&j->forward, &j->forward, sizeof *j->logged);
    TDI_TRY(j->forward.status);
    for (tdi_id id = 1; id <= j->backward.count; id++) {
        const tdi_instruction it = j->backward.items[id];
        if (it.op != TDI_OP_MISSING || !j->live[id]) {
            continue;
        }
        if (tdi_is_backward_only(&j->forward, (tdi_id)it.integer)) {
            return refuse(
                j, j->forward.items[it.integer].text,
                "a func_replay may run many times, so it cannot use an atomic or a query");
        }
        *logs = j->logged[it.integer] = true;
    }
    return TD_OK;
}

static td_status finish_backward(job *j)
{
    bool has_loops = false;
    for (tdi_id id = 1; id <= j->forward.count; id++) {
        has_loops = has_loops || j->slots[id] != 0;
        j->slots[id] = j->slots[id] > 0 && j->live[j->slots[id]] ? -1 : 0;
    }
    TDI_TRY(has_loops ? reverse(j) : TD_OK);
    for (tdi_id id = 1; id <= j->backward.count; id++) {
        const tdi_instruction it = j->backward.items[id];
        if (it.op == TDI_OP_MISSING && j->live[id]) {
            return refuse(j, j->forward.items[it.integer].text,
                          "a value was neither kept nor logged, which is a bug in Treadle");
        }
        j->plan.has_work |= j->live[id] && tdi_has(it, TDI_EFFECT);
    }
    return tdi_drop_gradients(&j->backward, false);
}

static td_status find_needs(job *j)
{
    tdi_usages before = {0};
    tdi_usages after = {0};
    td_status status = tdi_find_usages(j->program, &j->forward, &before);
    if (status == TD_OK) {
        status = tdi_find_usages(j->program, &j->backward, &after);
    }
    const uint32_t overwrites = ~(uint32_t)(TDI_LOADED | TDI_ADDED);
    for (int i = 0; status == TD_OK && i < j->program->array_count; i++) {
        const bool has_grad = (j->variant->arrays[i] & TDI_ARRAY_HAS_GRAD) != 0;
        const bool consumes = (after.slots[i].grad_kinds & overwrites) != 0 ||
                              (has_grad && before.slots[i].escapes && before.writes_indirectly);
        j->needs[i] |= ((after.slots[i].kinds & TDI_LOADED) != 0 ? TDI_NEEDS_VALUES : 0) |
                       (consumes ? TDI_CONSUMES_GRAD : 0);
    }
    free(before.slots);
    free(after.slots);
    return status;
}

static tdi_id mirror_tid(tdi_copier *copier, tdi_id id)
{
    tdi_code *to = copier->to;
    const tdi_instruction it = copier->from->items[id];
    const tdi_id copy = tdi_copy(copier, id);
    if (it.op != TDI_OP_TID) {
        return copy;
    }

    const tdi_id extent = tdi_nullary(to, TDI_OP_EXTENT, TD_I32, it.integer);
    return tdi_binary(to, TDI_OP_SUB, tdi_with(to, TDI_OP_SUB, extent, 1), copy);
}

/* Threads that store to one element race. Where the CPU runs them in order the last one wins, so
 * that one must come first here, and take the gradient. */
static td_status undo_threads_in_reverse(tdi_code *code)
{
    bool may_race = false;
    for (tdi_id id = 1; id <= code->count; id++) {
        may_race |=
            code->items[id].op == TDI_OP_ATOMIC_EXCH && !(code->items[id].flags & TDI_OWNED);
    }
    if (!may_race) {
        return TD_OK;
    }
    tdi_code to = {0};
    tdi_copier copier = {.from = code, .to = &to, .rewrite = mirror_tid};
    if (tdi_copier_start(&copier)) {
        for (tdi_id id = 1; id <= code->count; id++) {
            copier.map[id] = code->items[id].op == TDI_OP_TID ? mirror_tid(&copier, id) : 0;
        }
        tdi_copy_range(&copier, 1, code->count + 1);
    }
    free(copier.map);
    return tdi_code_replace(code, &to);
}

static td_status differentiate(job *j, tdi_code *out)
{
    const tdi_kernel_variant *variant = j->variant;
    const char *hidden_write = NULL;
    TDI_TRY(tdi_specialise(j->program, variant, &j->forward, &hidden_write));
    if (hidden_write != NULL) {
        return refuse(j, hidden_write,
                      "it writes to an array that it found inside another array, which the tape "
                      "cannot follow. Pass that array as an argument");
    }
    TDI_TRY(review_accesses(j));
    bool logs = false;
    TDI_TRY(find_logged(j, &logs));
    const bool records = variant->direction == TDI_RECORDING;
    TDI_TRY(logs ? tdi_add_log(&j->forward, j->logged, variant->rank, records, &j->plan) : TD_OK);
    if (records) {
        TDI_TRY(tdi_code_replace(out, &j->forward));
        return tdi_drop_gradients(out, variant->checks);
    }
    TDI_TRY(logs ? reverse_keeping_all(j) : TD_OK);
    TDI_TRY(finish_backward(j));
    TDI_TRY(find_needs(j));
    TDI_TRY(tdi_code_replace(out, &j->backward));
    return variant->is_cuda ? TD_OK : undo_threads_in_reverse(out);
}

td_status tdi_differentiate(const tdi_program *program, const tdi_kernel_variant *variant,
                            tdi_code *out, tdi_gradient_plan *plan, uint8_t *needs)
{
    job j = {.program = program,
             .variant = variant,
             .needs = calloc((size_t)program->array_count + 1, 1)};
    const td_status status = j.needs != NULL ? differentiate(&j, out) : tdi_no_memory();
    if (status == TD_OK) {
        *plan = j.plan;
    }
    if (status == TD_OK && needs != NULL) {
        memcpy(needs, j.needs, (size_t)program->array_count);
    }
    tdi_code_free(&j.forward);
    tdi_code_free(&j.backward);
    free(j.slots);
    free(j.live);
    free(j.logged);
    free(j.needs);
    return status;
}
