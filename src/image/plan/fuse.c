#include "image/plan/fuse.h"

#include "image/plan/chain.h"

#include <stdlib.h>

/* Past this many live results they are computed, which bounds every search and recursion here. */
enum {
    MAX_PENDING = 256
};

typedef struct recording {
    int depth;
    tdi_account *account; /* while explaining */
    tdi_account account_storage;
    int count;
    td_array *pending[MAX_PENDING]; /* a reference to each deferred result, oldest first */
} recording;

/* The call that will compute a deferred array. It holds references to all that the call reads. */
typedef struct node {
    tdi_deferred deferred;
    tdi_call call;
    const recording *owner; /* NULL once that has ended without computing it */
    int readers;            /* nodes whose source is this one's result */
    bool was_fused;         /* it has already run once, as part of a later call's chain */
} node;

static _Thread_local recording current;

static node *node_of(const td_array *array)
{
    return (node *)array->deferred;
}

static void release_inputs(node *self)
{
    tdi_call *call = &self->call;
    if (call->src != NULL && node_of(call->src) != NULL) {
        node_of(call->src)->readers--;
    }
    td_array_release((td_array *)call->src);
    for (int i = 0; i < call->operand_count; i++) {
        td_array_release((td_array *)call->operands[i]);
    }
    td_stream_release(call->stream);
    tdi_arena_free(&call->arena);
    *call = (tdi_call){0};
}

static void discard_node(tdi_deferred *deferred)
{
    release_inputs((node *)deferred);
    free(deferred);
}

/* Forgets results that are computed or that nobody wants. Going backwards frees whole chains. */
static void prune(void)
{
    for (int i = current.count - 1; i >= 0; i--) {
        td_array *array = current.pending[i];
        if (array->deferred == NULL || array->references == 1) {
            current.pending[i] = NULL;
            td_array_release(array);
        }
    }
    int kept = 0;
    for (int i = 0; i < current.count; i++) {
        if (current.pending[i] != NULL) {
            current.pending[kept++] = current.pending[i];
        }
    }
    current.count = kept;
}

static td_status compute(td_array *array, const char *reason);

/* Why the source of `reader`, which `producer` makes, must be stored; or NULL if they can fuse. */
static const char *reason_to_store(const node *producer, const tdi_call *reader)
{
    if (producer->readers > 1 || producer->was_fused) {
        return "is read by more than one operator";
    }
    return producer->call.stream != reader->stream ? "is read on another stream" : NULL;
}

/* Runs `last` and the deferred calls that lead to it, as one chain. */
static td_status run_chain(const tdi_call *last, td_array *dst, bool is_new, const char *reason)
{
    int count = 1;
    for (const tdi_call *call = last; node_of(call->src) != NULL;) {
        const node *producer = node_of(call->src);
        const char *why = reason_to_store(producer, call);
        if (why != NULL) {
            TDI_TRY(compute((td_array *)call->src, why));
        } else {
            call = &producer->call;
            count++;
        }
    }
    const tdi_call *calls[MAX_PENDING + 1];
    calls[count - 1] = last;
    for (int i = count - 1; i > 0; i--) {
        node *producer = node_of(calls[i]->src);
        producer->was_fused = true;
        calls[i - 1] = &producer->call;
    }
    const tdi_chain chain = {calls, count, dst, is_new, reason};
    return tdi_run_chain(&chain, current.account);
}

static td_status compute(td_array *array, const char *reason)
{
    node *self = node_of(array);
    TDI_TRY(run_chain(&self->call, array, true, reason));
    array->deferred = NULL;
    discard_node(&self->deferred);
    return TD_OK;
}

static td_status check_owner(const td_array *array)
{
    const node *self = node_of(array);
    if (self != NULL && self->owner == NULL) {
        return tdi_fail(TD_INVALID, "the array was never computed, as its fused function failed");
    }
    if (self != NULL && self->owner != &current) {
        return tdi_fail(TD_INVALID,
                        "the array belongs to a fused function that is still running on "
                        "another thread");
    }
    return TD_OK;
}

static td_status compute_on_demand(td_array *array)
{
    TDI_TRY(check_owner(array));
    prune();
    const td_status status = compute(array, "is needed in memory by other code");
    prune();
    return status;
}

static bool reads(const tdi_call *call, const td_array *array)
{
    bool found = call->src->deferred == NULL && tdi_arrays_overlap(call->src, array);
    for (int i = 0; i < call->operand_count; i++) {
        found = found || tdi_arrays_overlap(call->operands[i], array);
    }
    return found;
}

static td_status compute_readers(const td_array *array)
{
    prune();
    for (int i = 0; i < current.count; i++) {
        td_array *result = current.pending[i];
        if (result->deferred != NULL && reads(&node_of(result)->call, array)) {
            TDI_TRY(compute(result, "comes from an array that may be about to change"));
        }
    }
    return TD_OK;
}

/* Computes the results that something other than this recording holds. */
static td_status compute_held(const char *reason)
{
    prune();
    while (current.count > 0) {
        /* The newest is always held, or it would have been pruned. */
        int i = 0;
        while (i < current.count - 1 &&
               current.pending[i]->references == 1 + node_of(current.pending[i])->readers) {
            i++;
        }
        TDI_TRY(compute(current.pending[i], reason));
        prune();
    }
    return TD_OK;
}

static td_status defer(tdi_call *call, td_array *result)
{
    if (current.count == MAX_PENDING) {
        prune();
        if (current.count > MAX_PENDING / 2) {
            TDI_TRY(compute_held("is one of too many that are waiting"));
        }
    }
    node *self = malloc(sizeof *self);
    if (self == NULL) {
        return tdi_no_memory();
    }
    *self = (node){{compute_on_demand, discard_node}, *call, &current, 0, false};
    call->arena = (tdi_arena){0};
    td_stream_retain(call->stream);
    td_array_retain(call->src);
    for (int i = 0; i < call->operand_count; i++) {
        td_array_retain(call->operands[i]);
    }
    if (node_of(call->src) != NULL) {
        node_of(call->src)->readers++;
    }
    result->deferred = &self->deferred;
    current.pending[current.count++] = td_array_retain(result);
    return TD_OK;
}

td_status tdi_submit_new(tdi_call *call, td_array *result)
{
    TDI_TRY(check_owner(call->src));
    return current.depth > 0 ? defer(call, result) : run_chain(call, result, true, "");
}

td_status tdi_submit_into(const tdi_call *call, td_array *dst)
{
    TDI_TRY(check_owner(call->src));
    TDI_TRY(tdi_array_prepare_write(call->stages[0].name, dst));
    return run_chain(call, dst, false, "is written to a given array");
}

void tdi_note_opaque(const char *name, const td_device *device)
{
    if (current.account != NULL) {
        tdi_account_add_opaque(current.account, name, device);
    }
}

void td_fuse_begin(void)
{
    current.depth++;
    tdi_before_write = compute_readers;
}

static void abandon_pending(void)
{
    for (int i = current.count - 1; i >= 0; i--) {
        node *self = node_of(current.pending[i]);
        if (self != NULL) {
            release_inputs(self);
            self->owner = NULL;
        }
        td_array_release(current.pending[i]);
    }
    current.count = 0;
}

static td_status flush(void)
{
    const td_status status = compute_held("is returned or kept");
    abandon_pending();
    return status;
}

td_status td_fuse_end(void)
{
    if (current.depth == 0) {
        return tdi_fail(TD_INVALID, "td_fuse_end: this thread has not called td_fuse_begin");
    }
    if (--current.depth > 0) {
        return TD_OK;
    }
    tdi_before_write = NULL;
    return flush();
}

td_status td_explain_begin(void)
{
    if (current.account != NULL) {
        return tdi_fail(TD_INVALID, "explain: this thread is already explaining a function");
    }
    TDI_TRY(flush());
    td_fuse_begin();
    current.account_storage = (tdi_account){0};
    current.account = &current.account_storage;
    return TD_OK;
}

td_status td_explain_end(char **text)
{
    TDI_REQUIRE(text);
    if (current.account == NULL) {
        return tdi_fail(TD_INVALID, "td_explain_end: this thread has not called td_explain_begin");
    }
    const td_status status = flush();
    td_fuse_end();
    current.account = NULL;
    if (status != TD_OK) {
        tdi_text_discard(&current.account_storage.text);
        return status;
    }
    return tdi_account_finish(&current.account_storage, text);
}
