/* Chains of image operators on the CPU. Each runs twice: call by call, and then fused, which must
 * give the same bits, or on a tape. */
#include "image/adjoint/record.h"
#include "image/plan/apply.h"
#include "options.h"

enum {
    MAX_CALLS = 4,
    MAX_WORK = 1 << 18 /* elements times the taps of a window */
};

#define OPERATOR_ADDRESS(name) &tdi_op_##name,
static const tdi_op *const operators[] = {TDI_OPERATORS(OPERATOR_ADDRESS)};

typedef struct chain {
    tdi_tape *tape; /* or NULL */
    tdi_bound_array latest;
    uint32_t successes; /* a bit for each call */
    bool is_random;
} chain;

/* Stops a valid call that would be slow. Its checks and its lowering have run by now. */
static td_status refuse_large(void *unused, const tdi_call *call, const td_array *result)
{
    (void)unused;
    const double elements = (double)tdi_array_count(result);
    double work = 0;
    for (int i = 0; i < call->stage_count; i++) {
        const tdi_stage *stage = &call->stages[i];
        for (int64_t k = 0; k < stage->args_count; k++) {
            const tdi_stage_args *args = &stage->args[k];
            const tdi_window *window = &args->heavy.window;
            const bool has_window = stage->kind == TDI_STAGE_HEAVY &&
                                    stage->heavy >= TDI_HEAVY_SEPARABLE &&
                                    stage->heavy != TDI_HEAVY_SAMPLE;
            work = fmax(work, (double)args->region.x.length * args->region.y.length);
            if (has_window) {
                work = fmax(work, (elements + 8) * (window->radius_x + 1) * (window->radius_y + 1));
            }
        }
    }
    return elements > MAX_ELEMENTS || work > MAX_WORK ? tdi_fail(TD_UNSUPPORTED, "too slow")
                                                      : TD_OK;
}

static td_status apply(const tdi_op *op, td_array **dst, const td_array *src, const options *o)
{
    static const tdi_inspector inspector = {refuse_large, NULL};
    return tdi_apply_inspected(op, NULL, dst, src, o->structs, &inspector);
}

/* Repeats a call into an array of the caller's, which a failure must leave as it was. */
static void write_into(input *in, const tdi_op *op, td_array *src, const options *o,
                       td_array **result)
{
    const batch like = take_batch_like(in, *result != NULL ? *result : src);
    td_array *dst = one_in(in, 4) ? td_array_retain(src) : make_batch(in, &like);
    const uint64_t before = hash_of(dst);
    if (succeeds(apply(op, &dst, src, o))) {
        td_array_release(*result);
        *result = dst;
    } else {
        CHECK(hash_of(dst) == before);
        td_array_release(dst);
    }
}

/* Replaces a result by the same on the tape, unless that is refused. */
static void record(const chain *c, const tdi_op *op, const options *o, tdi_bound_array *result)
{
    const tdi_taped_call call = {.op = op, .options = o->structs, .src = c->latest};
    tdi_bound_array taped = {0};
    if (succeeds(tdi_tape_apply(c->tape, &call, &taped))) {
        td_array_release(result->data);
        *result = taped;
    }
}

static bool add_call(input *in, chain *c)
{
    const tdi_op *op = TAKE_FROM(in, operators);
    options o = take_options(in, op, c->latest.data);
    tdi_bound_array result = {0};
    const td_status status = apply(op, &result.data, c->latest.data, &o);
    CHECK(succeeds(status) == (result.data != NULL));
    if (c->tape != NULL && status == TD_OK) {
        record(c, op, &o, &result);
    }
    if (one_in(in, 4) && c->tape == NULL) {
        write_into(in, op, c->latest.data, &o, &result.data);
    }
    free_options(&o);
    c->is_random |= op->is_random;
    if (result.data != NULL) {
        RELEASE(c->latest.data, c->latest.grad);
        c->latest = result;
    }
    return result.data != NULL;
}

static chain run_chain(input in, tdi_tape *tape)
{
    batch source = take_batch(&in);
    source.dtype = tape != NULL ? TD_F32 : source.dtype;
    chain c = {.tape = tape, .latest.data = make_batch(&in, &source)};
    c.latest.grad = tape != NULL ? clone_to(td_cpu(), c.latest.data) : NULL;
    for (int i = 0, count = take_between(&in, 1, MAX_CALLS); i < count; i++) {
        c.successes |= (uint32_t)add_call(&in, &c) << i;
    }
    return c;
}

static void differentiate(input in)
{
    tdi_tape *tape = NULL;
    CHECK_OK(tdi_tape_new(&tape));
    CHECK_OK(tdi_tape_begin(tape));
    const chain c = run_chain(in, tape);
    CHECK_OK(tdi_tape_end(tape));
    succeeds(tdi_tape_backward(tape, &(tdi_sweep_options){0}));
    tdi_tape_free(tape);
    RELEASE(c.latest.data, c.latest.grad);
}

static void compare_with_fused(input in, bool is_explained)
{
    const chain plain = run_chain(in, NULL);
    char *text = NULL;
    if (is_explained) {
        CHECK_OK(td_explain_begin());
    } else {
        td_fuse_begin();
    }
    const chain fused = run_chain(in, NULL);
    CHECK_OK(is_explained ? td_explain_end(&text) : td_fuse_end());
    td_text_free(text);
    CHECK(plain.is_random || plain.successes == fused.successes);
    CHECK(plain.is_random || hash_of(plain.latest.data) == hash_of(fused.latest.data));
    RELEASE(plain.latest.data, fused.latest.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input in = {data, size};
    CHECK_OK(td_set_num_threads(1));
    const int mode = take_between(&in, 0, 7);
    if (mode == 7) {
        differentiate(in);
    } else {
        compare_with_fused(in, mode == 6);
    }
    CHECK(pool_used(td_cpu()) == 0);
    return 0;
}
