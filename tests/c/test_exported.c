/* A file that was exported in format 1 runs with this library, as the ones in users' programs must.
 * With TREADLE_KERNELS=cuda it runs the CUDA in that file. */
#include "check.h"

#include "treadle/treadle.h"

/* From format1/sample.inc, which the build compiles by itself. */
td_status gather_launch(td_stream *stream, int64_t rows, int64_t columns, double scale,
                        const float shift[2], int8_t divisor, const td_array *table,
                        const td_array *index, td_array *out, td_array *total);

enum {
    ROWS = 300,
    COLUMNS = 70,
    ENTRIES = 5,
};

static const float shift[] = {0.5F, -1};
static float table_values[ENTRIES][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}};
static int32_t index_values[ROWS][COLUMNS];
static float out_values[ROWS][COLUMNS][2];

typedef struct arrays {
    td_array *table;
    td_array *index;
    td_array *out;
    td_array *total;
} arrays;

static td_array *wrap(void *data, td_dtype dtype, int ndim, const int64_t *shape)
{
    const td_buffer buffer = {
        .struct_size = sizeof buffer, .data = data, .dtype = dtype, .ndim = ndim, .shape = shape};
    td_array *host = NULL;
    CHECK_OK(td_array_wrap(&buffer, &host));
    return host;
}

static td_array *upload(void *data, td_dtype dtype, int ndim, const int64_t *shape)
{
    td_array *host = wrap(data, dtype, ndim, shape);
    td_array *copy = NULL;
    CHECK_OK(td_array_clone(NULL, NULL, host, &copy));
    td_array_release(host);
    return copy;
}

static void download(void *data, const td_array *array)
{
    td_array *host = wrap(data, td_array_dtype(array), td_array_ndim(array), td_array_shape(array));
    CHECK_OK(td_array_copy(NULL, host, array));
    td_array_release(host);
}

static td_status gather(arrays a, int64_t rows, int8_t divisor)
{
    const td_status status =
        gather_launch(NULL, rows, COLUMNS, 2, shift, divisor, a.table, a.index, a.out, a.total);
    return status != TD_OK ? status : td_device_synchronize(td_array_device(a.total));
}

static void check_result(arrays a, bool is_reversed, int launches)
{
    int32_t total = 0;
    download(out_values, a.out);
    download(&total, a.total);
    CHECK(total == launches * 4 * ROWS * COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS * 2; i++) {
        const int row = i / 2 / COLUMNS;
        const int column = i / 2 % COLUMNS;
        const int entry =
            is_reversed ? ENTRIES - 1 - index_values[row][column] : index_values[row][column];
        CHECK(out_values[row][column][i % 2] == table_values[entry][i % 2] * 2 + shift[i % 2]);
    }
}

static void test_dense_and_strided_arrays(arrays a)
{
    CHECK_OK(gather(a, ROWS, 3));
    check_result(a, false, 1);
    CHECK_OK(td_array_view(a.table, TD_F32, 2, (int64_t[]){ENTRIES, 2}, (int64_t[]){-8, 4},
                           8 * (ENTRIES - 1), &a.table));
    CHECK_OK(gather(a, ROWS, 3));
    check_result(a, true, 2);
    td_array_release(a.table);
}

static void test_graph(arrays a)
{
    td_graph *graph = NULL;
    CHECK_OK(td_capture_begin(td_array_device(a.out)));
    CHECK_OK(gather_launch(NULL, ROWS, COLUMNS, 2, shift, 3, a.table, a.index, a.out, a.total));
    CHECK_OK(td_capture_end(&graph));
    CHECK_OK(td_graph_launch(graph, NULL));
    check_result(a, false, 3);
    td_graph_free(graph);
}

static void test_refusals(arrays a)
{
    CHECK_FAILS(gather(a, -1, 3), TD_INVALID, "an extent must be");
    CHECK_FAILS(gather(a, 1LL << 31, 3), TD_INVALID, "got 2147483648");
    CHECK_FAILS(gather((arrays){a.out, a.index, a.out, a.total}, ROWS, 3), TD_WRONG_TYPE,
                "argument 'table': array[vec2f] is needed, got float32 of shape (300, 70, 2)");
    CHECK_FAILS(gather((arrays){a.table, a.table, a.out, a.total}, ROWS, 3), TD_WRONG_TYPE,
                "argument 'index'");
    CHECK_FAILS(gather_launch(NULL, 1, 1, 2, NULL, 3, a.table, a.index, a.out, a.total), TD_INVALID,
                "argument 'shift' is NULL");
    CHECK_FAILS(td_exported_launch(&(td_exported_kernel){.format = 2}, NULL, (int64_t[]){1},
                                   (const void *[]){NULL}),
                TD_UNSUPPORTED, "format 2");
    CHECK_OK(gather(a, 0, 3));
    check_result(a, false, 3);
}

static void test_faults(arrays a)
{
    CHECK_FAILS(gather(a, ROWS + 1, 3), TD_BAD_INDEX, "index 300 is out of bounds for extent 300");
    CHECK(
        strstr(td_last_error(), "File \"sample.py\", line 17, in gather\n    out[i, j] = table["));
    CHECK_FAILS(gather(a, ROWS, 0), TD_ZERO_DIVISOR, "line 18");
    CHECK_FAILS(gather((arrays){NULL, a.index, a.out, a.total}, 1, 3), TD_BAD_INDEX, "extent 0");
}

int main(void)
{
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        index_values[i / COLUMNS][i % COLUMNS] = i * 7 / 3 % ENTRIES;
    }
    const arrays a = {upload(table_values, TD_F32, 2, (int64_t[]){ENTRIES, 2}),
                      upload(index_values, TD_I32, 2, (int64_t[]){ROWS, COLUMNS}),
                      upload(out_values, TD_F32, 3, (int64_t[]){ROWS, COLUMNS, 2}),
                      upload(&(int32_t){0}, TD_I32, 1, (int64_t[]){1})};
    test_dense_and_strided_arrays(a);
    test_graph(a);
    test_refusals(a);
    test_faults(a);
    td_array_release(a.table);
    td_array_release(a.index);
    td_array_release(a.out);
    td_array_release(a.total);
    return 0;
}
