/* Making arrays, wrapping memory, views and ragged batches. */
#include "support.h"

static void test_new_arrays_are_dense(td_device *device)
{
    td_array *array = NULL;
    CHECK_OK(td_array_new(device, TD_F32, SHAPE(2, 3, 5), &array));
    CHECK(has_shape(array, SHAPE(2, 3, 5)) && td_array_dtype(array) == TD_F32);
    CHECK(memcmp(td_array_strides(array), LIST(60, 20, 4), sizeof LIST(60, 20, 4)) == 0);
    CHECK(td_array_device(array) == device && td_array_layout(array)[0] == '\0');
    CHECK(!td_array_is_ragged(array) && !td_array_is_read_only(array));

    td_array *scalar = NULL;
    td_array *empty = NULL;
    CHECK_OK(td_array_new(device, TD_I64, 0, NULL, &scalar));
    CHECK_OK(td_array_fill(NULL, scalar, &(int64_t){-7}));
    CHECK(HOLDS(scalar, int64_t, -7));
    CHECK_OK(td_array_new(device, TD_U8, SHAPE(4, 0), &empty));
    CHECK_OK(td_array_copy(NULL, empty, empty));
    RELEASE(array, scalar, empty, NULL);
}

static void test_bad_shapes_are_refused(td_device *device)
{
    td_array *array = NULL;
    CHECK(td_array_new(device, TD_U8, SHAPE(2, -1), &array) == TD_INVALID);
    CHECK(td_array_new(device, TD_U8, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1), &array) == TD_INVALID);
    CHECK(td_array_new(device, TD_F64, SHAPE(1LL << 40, 1LL << 40), &array) != TD_OK);
    CHECK(td_array_new(device, TD_U8, 2, NULL, &array) == TD_INVALID);
    CHECK_FAILS(td_array_new(device, TD_U8, SHAPE(1), NULL), TD_INVALID, "out");
    CHECK(array == NULL);
}

static void test_wrapped_memory_is_released_once(void)
{
    uint8_t memory[] = {0, 1, 2, 3, 4, 5};
    int releases = 0;
    td_buffer buffer = {.struct_size = sizeof buffer,
                        .data = &memory[5],
                        .ndim = 2,
                        .shape = LIST(2, 3),
                        .strides = LIST(-1, -2),
                        .read_only = true,
                        .release = count_call,
                        .owner = &releases};
    td_array *array = NULL;
    td_array *row = NULL;
    CHECK_OK(td_array_wrap(&buffer, &array));
    CHECK(bytes_of(array) == &memory[5] && HOLDS(array, uint8_t, 5, 3, 1, 4, 2, 0));
    CHECK_OK(td_array_item(array, 1, &row));
    td_array_release(array);
    CHECK_FAILS(td_array_fill(NULL, row, "x"), TD_INVALID, "read-only");
    CHECK(releases == 0 && HOLDS(row, uint8_t, 4, 2, 0));
    td_array_release(row);
    CHECK(releases == 1);

    buffer.data = NULL;
    CHECK_FAILS(td_array_wrap(&buffer, &array), TD_INVALID, "NULL");
    buffer.data = memory;
    buffer.strides = LIST(-((int64_t)1 << 55), -((int64_t)1 << 54));
    CHECK_FAILS(td_array_wrap(&buffer, &array), TD_INVALID, "address space");
    buffer.data = (void *)(UINTPTR_MAX - 2);
    buffer.strides = NULL;
    CHECK_FAILS(td_array_wrap(&buffer, &array), TD_INVALID, "address space");
    buffer.struct_size = 0;
    CHECK_FAILS(td_array_wrap(&buffer, &array), TD_INVALID, "struct_size");
    CHECK(releases == 1);
}

static void test_views(td_device *device)
{
    td_array *base = ramp(device, SHAPE(2, 3));
    td_array *transposed = NULL;
    td_array *column = NULL;
    td_array *refused = NULL;
    CHECK_OK(td_array_view(base, TD_U8, SHAPE(3, 2), LIST(1, 3), 0, &transposed));
    CHECK(HOLDS(transposed, uint8_t, 0, 3, 1, 4, 2, 5));
    CHECK_OK(td_array_reshape(base, SHAPE(-1, 1), &column));
    CHECK(has_shape(column, SHAPE(6, 1)) && bytes_of(column) == bytes_of(base));

    CHECK_FAILS(td_array_view(base, TD_U8, SHAPE(6), NULL, 1, &refused), TD_INVALID, "outside");
    CHECK_FAILS(td_array_view(base, TD_U8, SHAPE(2), LIST(-1), 0, &refused), TD_INVALID, "outside");
    CHECK_FAILS(td_array_view(base, TD_U32, SHAPE(2), NULL, 0, &refused), TD_INVALID, "outside");
    CHECK_FAILS(td_array_reshape(transposed, SHAPE(6), &refused), TD_INVALID, "copy");
    CHECK_FAILS(td_array_reshape(base, SHAPE(4, -1), &refused), TD_INVALID, "reshape");
    CHECK_FAILS(td_array_item(base, 2, &refused), TD_INVALID, "index");
    CHECK_FAILS(td_array_with_layout(base, "HWC", &refused), TD_INVALID, "layout");
    CHECK(refused == NULL);
    RELEASE(base, transposed, column);
}

static void test_ragged_batches(td_device *device)
{
    td_array *images[] = {ramp(device, SHAPE(2, 5, 3)), ramp(device, SHAPE(4, 1, 3)),
                          ramp(device, SHAPE(4, 1, 1))};
    td_array *batch = NULL;
    CHECK(td_array_ragged(images, 3, &batch) == TD_INVALID);
    CHECK_OK(td_array_ragged(images, 2, &batch));
    CHECK(td_array_is_ragged(batch) && has_shape(batch, SHAPE(2, 4, 5, 3)));
    void *data = NULL;
    CHECK_FAILS(td_array_data(batch, &data), TD_INVALID, "ragged");

    td_array *clone = clone_to(td_cpu(), batch);
    td_array *shared = NULL;
    td_array *copied = NULL;
    CHECK_OK(td_array_item(batch, 1, &shared));
    CHECK_OK(td_array_item(clone, 1, &copied));
    CHECK(bytes_of(shared) == bytes_of(images[1]) && are_equal(copied, images[1]));
    RELEASE(images[0], images[1], images[2], batch, clone, shared, copied);
}

int main(void)
{
    CHECK(strcmp(td_version(), TD_VERSION) == 0);
    CHECK(td_dtype_size(TD_C128) == 16 && strcmp(td_dtype_name(TD_F16), "float16") == 0);
    on_each_device(test_new_arrays_are_dense);
    on_each_device(test_bad_shapes_are_refused);
    test_wrapped_memory_is_released_once();
    on_each_device(test_views);
    on_each_device(test_ragged_batches);
    return 0;
}
