/* The kernel builder, translations, launches, tapes and geometry when memory runs out. */
#include "array/array.h"
#include "geometry/grid.h"
#include "geometry/hierarchy.h"
#include "kernel/builder.h"
#include "launch/objects.h"
#include "no_memory.h"
#include "tape/era.h"
#include "tape/tape.h"

#define TERMS(...)                                                                                 \
    (tdi_terms)                                                                                    \
    {                                                                                              \
        (tdi_term *[]){__VA_ARGS__}, sizeof((tdi_term *[]){__VA_ARGS__}) / sizeof(void *)          \
    }

/* From format1/sample.inc. */
td_status gather_launch(td_stream *stream, int64_t rows, int64_t columns, double scale,
                        const float shift[2], int8_t divisor, const td_array *table,
                        const td_array *index, td_array *out, td_array *total);

static const char site[] = "a line";

/* sin(x) * x */
static td_status write_callee(tdi_builder *b, const tdi_type *real, tdi_function **out)
{
    tdi_term *x, *y;
    TDI_TRY(tdi_build_parameter(b, "x", real, &x));
    TDI_TRY(tdi_build_apply(b, "sin", TERMS(x), site, &y));
    TDI_TRY(tdi_build_apply(b, "mul", TERMS(y, x), site, &y));
    return tdi_build_function(b, TERMS(y), out);
}

/* Applies the callee to a[i] until it passes i, but at most len(a) times, and adds that to b[i]. */
static td_status write_loop(tdi_builder *b, const tdi_callee *callee, tdi_term *a, tdi_term *i,
                            tdi_term *value)
{
    tdi_term *zero, *one, *count, *turn, *passed;
    tdi_terms results;
    TDI_TRY(tdi_build_integer(b, 0, false, &zero));
    TDI_TRY(tdi_build_integer(b, 1, false, &one));
    TDI_TRY(tdi_build_extent(b, a, 0, &count));
    TDI_TRY(tdi_build_range(b, TERMS(zero, count, one), false, site, &turn));
    TDI_TRY(tdi_build_call(b, callee, TERMS(value), site, &results));
    TDI_TRY(tdi_build_assign(b, value, results.items[0]));
    TDI_TRY(tdi_build_apply(b, "gt", TERMS(value, i), site, &passed));
    TDI_TRY(tdi_build_if(b, passed));
    TDI_TRY(tdi_build_jump(b, TDI_BREAK));
    TDI_TRY(tdi_build_end(b));
    return tdi_build_end(b);
}

typedef enum body {
    PLAIN,    /* b[i] = f(a[i]) */
    LOOPING,  /* with write_loop for f */
    IN_PLACE, /* b[i] = f(b[i]), in a loop too, so that its gradient needs a log that grows */
    PRINTING,
    BODIES
} body;

static td_status write_kernel(tdi_builder *b, const tdi_callee *callee, body kind,
                              tdi_program **out)
{
    const tdi_type *real = callee->function->parameters->fields[0].type;
    const tdi_type *reals;
    tdi_term *input, *output, *i, *element, *value;
    tdi_terms results;
    TDI_TRY(tdi_array_type(real, 1, &reals));
    TDI_TRY(tdi_build_parameter(b, "a", reals, &input));
    TDI_TRY(tdi_build_parameter(b, "b", reals, &output));
    TDI_TRY(tdi_build_tid(b, 0, &i));
    TDI_TRY(tdi_build_index(b, kind == IN_PLACE ? output : input, i, site, &element));
    TDI_TRY(tdi_build_variable(b, real, &value));
    TDI_TRY(tdi_build_assign(b, value, element));
    TDI_TRY(kind == LOOPING ? write_loop(b, callee, input, i, value) : TD_OK);
    TDI_TRY(kind == IN_PLACE ? write_loop(b, callee, input, i, element) : TD_OK);
    TDI_TRY(kind == PRINTING ? tdi_build_print(b, "%d: %v\n", TERMS(i, value)) : TD_OK);
    TDI_TRY(tdi_build_call(b, callee, TERMS(value), site, &results));
    TDI_TRY(tdi_build_index(b, output, i, site, &element));
    TDI_TRY(tdi_build_assign(b, element, results.items[0]));
    return tdi_build_program(b, "wave", (tdi_math){true, true}, out);
}

static td_status build(body kind, tdi_program **out)
{
    const tdi_type *real = NULL;
    tdi_builder *builders[2] = {0};
    tdi_function *function = NULL;
    td_status status = tdi_numeric_type(TDI_KIND_SCALAR, TD_F32, 1, 1, &real);
    status = status == TD_OK ? tdi_builder_new(&builders[0]) : status;
    status = status == TD_OK ? write_callee(builders[0], real, &function) : status;
    status = status == TD_OK ? tdi_builder_new(&builders[1]) : status;
    if (status == TD_OK) {
        status = write_kernel(builders[1], &(tdi_callee){.function = function}, kind, out);
    }
    tdi_builder_free(builders[0]);
    tdi_builder_free(builders[1]);
    tdi_function_free(function);
    return status;
}

static tdi_program *programs[BODIES];

static tdi_hash build_and_dump(td_device *device, int kind)
{
    (void)device;
    char *text;
    tdi_program_release(programs[kind]);
    MAKE(programs[kind], build(kind, &programs[kind]));
    MAKE(text, tdi_program_dump(programs[kind], &text));
    tdi_hash result = tdi_hash_string(0, text);
    free(text);
    MAKE(text, tdi_program_inline(programs[kind], &text));
    result = tdi_hash_string(result, text != NULL ? text : "");
    free(text);
    return result;
}

static tdi_hash translate(td_device *device, int variant)
{
    (void)device;
    const tdi_direction direction = variant % 3;
    const uint8_t flag = TDI_ARRAY_DENSE | (direction != TDI_FORWARD ? TDI_ARRAY_HAS_GRAD : 0);
    const tdi_kernel_variant wanted = {.direction = direction,
                                       .is_cuda = variant % 4 == 1,
                                       .checks = true,
                                       .rank = 1,
                                       .arrays = (const uint8_t[]){flag, flag}};
    tdi_translation made = {0};
    ATTEMPT(tdi_program_translate(programs[variant / 3], &wanted, &made), made.source == NULL);
    /* Its end is the kernel's own. */
    const tdi_hash result =
        tdi_hash_bytes(strlen(made.source), strchr(made.source, 0) - 1000, 1000);
    tdi_translation_free(&made);
    return result;
}

static td_array *numbers(td_device *device, td_dtype dtype, int ndim, const int64_t *shape)
{
    td_array *host = NULL;
    CHECK_OK(td_array_new(td_cpu(), dtype, ndim, shape, &host));
    for (int i = 0; i < tdi_array_count(host); i++) {
        const float real = (float)(i * i % 7);
        const int32_t whole = i % 3;
        memcpy(host->data + 4L * i, dtype == TD_F32 ? (const void *)&real : &whole, 4);
    }
    td_array *array = clone_to(device, host);
    td_array_release(host);
    return array;
}

static tdi_kernel_call call_of(tdi_launcher *launcher, const tdi_bound_array *arrays)
{
    static const char arguments[128];
    return (tdi_kernel_call){.launcher = launcher,
                             .stream = td_default_stream(arrays->data->device),
                             .rank = 1,
                             .extents = {(int32_t)arrays->data->shape[0]},
                             .block_size = 32,
                             .checks = true,
                             .arguments = arguments,
                             .arrays = arrays};
}

static td_status capture_launch(const tdi_kernel_call *call, td_graph **out)
{
    TDI_TRY(td_capture_begin(call->stream->device));
    const td_status status = tdi_call_run(call);
    if (status != TD_OK) {
        td_capture_cancel();
        return status;
    }
    return td_capture_end(out);
}

static tdi_launcher *launcher_of(int kind)
{
    static tdi_launcher *launchers[BODIES];
    if (launchers[kind] == NULL) {
        MAKE(launchers[kind], tdi_launcher_new(programs[kind], &launchers[kind]));
    }
    return launchers[kind];
}

static tdi_hash launch(td_device *device, int kind)
{
    const tdi_bound_array arrays[] = {{.data = numbers(device, TD_F32, SHAPE(5))},
                                      {.data = numbers(device, TD_F32, SHAPE(5))}};
    const tdi_kernel_call call = call_of(launcher_of(kind), arrays);
    td_graph *graph;
    WRITE(arrays[1].data, tdi_call_run(&call));
    MAKE(graph, capture_launch(&call, &graph));
    WRITE(arrays[1].data, td_graph_launch(graph, NULL));
    td_graph_free(graph);
    const tdi_hash result = hash_array(0, arrays[1].data);
    RELEASE(arrays[0].data, arrays[1].data);
    return result;
}

/* A launch and then a copy over its input, which the tape must save. */
static td_status record_and_sweep(const tdi_kernel_call *call, tdi_tape *tape)
{
    const tdi_bound_array *a = call->arrays;
    TDI_TRY(tdi_tape_begin(tape));
    TDI_TRY(tdi_tape_launch(tape, call));
    TDI_TRY(td_array_copy(NULL, a[0].data, a[1].data));
    TDI_TRY(tdi_tape_write(tape, &a[0], &a[1]));
    TDI_TRY(tdi_tape_end(tape));
    return tdi_tape_backward(tape, &(tdi_sweep_options){0});
}

/* Steps that have run cannot be undone, so each attempt starts afresh. */
static td_status try_gradient(td_device *device, tdi_launcher *launcher, int kind, tdi_hash *out)
{
    heap.is_armed = false;
    tdi_bound_array arrays[2];
    for (int i = 0; i < 2; i++) {
        arrays[i] = (tdi_bound_array){numbers(device, TD_F32, SHAPE(5)),
                                      numbers(device, TD_F32, SHAPE(5)), kind == LOOPING};
    }
    const tdi_kernel_call call = call_of(launcher, arrays);
    tdi_tape *tape = NULL;
    heap.is_armed = true;
    td_status status = tdi_tape_new(&tape);
    status = status == TD_OK ? record_and_sweep(&call, tape) : status;
    tdi_tape_free(tape);
    heap.is_armed = false;
    *out = hash_array(hash_array(0, arrays[0].grad), arrays[1].grad);
    RELEASE(arrays[0].data, arrays[0].grad, arrays[1].data, arrays[1].grad);
    return status;
}

static tdi_hash differentiate(td_device *device, int kind)
{
    tdi_hash result = 0;
    tdi_launcher *launcher = launcher_of(kind);
    ATTEMPT(try_gradient(device, launcher, kind, &result), true);
    return result;
}

/* A gradient passes through an array that has none, which earns a warning. */
static tdi_hash cut_gradient(td_device *device, int variant)
{
    (void)variant;
    const tdi_bound_array with = {.data = numbers(device, TD_F32, SHAPE(5)),
                                  .grad = numbers(device, TD_F32, SHAPE(5))};
    const tdi_bound_array without = {.data = numbers(device, TD_F32, SHAPE(5))};
    tdi_tape *tape;
    MAKE(tape, tdi_tape_new(&tape));
    ATTEMPT(tdi_tape_callback(tape, 1), true);
    ATTEMPT(tdi_tape_write(tape, &without, &with), true);
    ATTEMPT(tdi_tape_write(tape, &with, &without), true);
    const char *warning = tdi_tape_next_warning(tape);
    CHECK(warning != NULL && tdi_tape_next_warning(tape) == NULL);
    const tdi_hash result = tdi_hash_string(0, warning);
    tdi_tape_free(tape);
    RELEASE(with.data, with.grad, without.data);
    return result;
}

/* A capture goes on after the failure, and its replay must still be noticed. */
static tdi_hash enter_era(td_device *device, int variant)
{
    (void)variant;
    td_stream *stream = td_default_stream(device);
    tdi_era *era;
    td_graph *graph = NULL;
    ATTEMPT(td_capture_begin(device), td_capture_device() == NULL);
    MAKE(era, tdi_era_enter(stream, &era));
    CHECK_OK(td_capture_end(&graph));
    CHECK_FAILS(tdi_era_require(era, stream, "a step"), TD_INVALID, "has not run");
    CHECK_OK(td_graph_launch(graph, NULL));
    CHECK_OK(tdi_era_require(era, stream, "a step"));
    td_graph_free(graph);
    tdi_era_release(era);
    return 0;
}

static tdi_hash launch_exported(td_device *device, int variant)
{
    (void)variant;
    td_array *table = numbers(device, TD_F32, SHAPE(3, 2));
    td_array *index = numbers(device, TD_I32, SHAPE(2, 2));
    td_array *out = numbers(device, TD_F32, SHAPE(2, 2, 2));
    td_array *total = numbers(device, TD_I32, SHAPE(1));
    WRITE(out, gather_launch(NULL, 2, 2, 2, (const float[]){1, 2}, 1, table, index, out, total));
    const tdi_hash result = hash_array(hash_array(0, out), total);
    RELEASE(table, index, out, total);
    return result;
}

static tdi_hash build_geometry(td_device *device, int is_mesh)
{
    td_stream *stream = td_default_stream(device);
    td_array *points = numbers(device, TD_F32, SHAPE(40, 3));
    td_array *indices = numbers(device, TD_I32, SHAPE(60));
    const tdi_tree_source source = {points, is_mesh ? indices : points};
    const tdi_grid grid = {numbers(device, TD_I32, SHAPE(40)), numbers(device, TD_I32, SHAPE(5)),
                           numbers(device, TD_I32, SHAPE(2, 2, 2))};
    td_array *tree;
    tdi_object *object;
    MAKE(tree, tdi_tree_new(stream, source, is_mesh, &tree));
    WRITE(tree, (is_mesh ? tdi_tree_refit : tdi_tree_rebuild)(stream, source, tree));
    /* A GPU builds it in place with several kernels, and may stop between two. */
    const tdi_hash unbuilt = hash_array(0, grid.order);
    ATTEMPT(tdi_grid_build(stream, &grid, points, 1),
            device != td_cpu() || hash_array(0, grid.order) == unbuilt);
    MAKE(object, tdi_object_new(device, 1, &object));
    ATTEMPT(tdi_object_describe(object, stream, "a tree", 7, &tree, 1), true);
    tdi_object_release(object);
    const tdi_hash result = hash_array(0, grid.order);
    RELEASE(points, indices, tree, grid.order, grid.row_starts, grid.cell_starts);
    return result;
}

static void fail_with_compiled(scenario run, body kind)
{
    if (!fails_while_compiling()) {
        heap.granted = -1;
        run(td_cpu(), (int)kind);
    }
    fail_in_turn(run, td_cpu(), (int)kind);
    fail_in_turn(run, gpu(0), (int)kind);
}

int main(void)
{
    CHECK_OK(td_set_num_threads(1));
    for (int kind = 0; kind < BODIES; kind++) {
        fail_in_turn(build_and_dump, td_cpu(), kind);
    }
    for (int variant = 0; variant < 3 * PRINTING; variant++) {
        fail_in_turn(translate, td_cpu(), variant);
    }
    fail_on_each_device(cut_gradient, 1);
    fail_on_each_device(enter_era, 1);
    fail_on_each_device(launch_exported, 1);
    fail_with_compiled(launch, PLAIN);
    fail_in_turn(differentiate, gpu(0), LOOPING);
    fail_with_compiled(differentiate, IN_PLACE);
    fail_on_each_device(build_geometry, 1);
    /* A GPU's mesh awaits a verdict on its indices, which the stand-in's kernels never write. */
    fail_in_turn(build_geometry, td_cpu(), true);
    return 0;
}
