/* Copies and fills with any strides, and DLPack. */
#include "array/dlpack.h"
#include "support.h"

enum {
    BUFFER_BYTES = 4096,
    RANDOM_COPIES = 300
};

typedef struct placement {
    int64_t strides[3];
    int64_t offset;
} placement;

static int next_random(int bound)
{
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (int)((state >> 16) % (uint32_t)bound);
}

/* The axes in a rotated order, each padded and reversed at random. */
static placement random_placement(const int64_t *shape, int element_size)
{
    placement place = {.offset = next_random(24)};
    int64_t step = element_size;
    for (int i = 0, first = next_random(3); i < 3; i++) {
        const int axis = (first + 2 * i) % 3;
        const bool reversed = next_random(4) == 0;
        place.strides[axis] = reversed ? -step : step;
        place.offset += reversed ? step * (shape[axis] - 1) : 0;
        step *= shape[axis] + next_random(2);
    }
    return place;
}

static int64_t locate(const placement *place, const int64_t *shape, int64_t element)
{
    int64_t offset = place->offset;
    for (int axis = 0; axis < 3; element /= shape[axis++]) {
        offset += element % shape[axis] * place->strides[axis];
    }
    return offset;
}

/* Within one buffer the two views usually overlap. */
static void check_random_copy(td_array *to_buffer, const td_array *from_buffer)
{
    const td_dtype dtype = (const td_dtype[]){TD_U8, TD_F16, TD_I32, TD_C128}[next_random(4)];
    const int size = td_dtype_size(dtype);
    const int64_t shape[] = {1 + next_random(5), 1 + next_random(5), 1 + next_random(5)};
    const placement to = random_placement(shape, size);
    const placement from = random_placement(shape, size);
    td_array *before = clone_to(td_cpu(), from_buffer);
    td_array *wanted = clone_to(td_cpu(), to_buffer);
    for (int64_t i = 0; i < shape[0] * shape[1] * shape[2]; i++) {
        memcpy(bytes_of(wanted) + locate(&to, shape, i), bytes_of(before) + locate(&from, shape, i),
               (size_t)size);
    }
    td_array *dst = NULL;
    td_array *src = NULL;
    CHECK_OK(td_array_view(to_buffer, dtype, 3, shape, to.strides, to.offset, &dst));
    CHECK_OK(td_array_view(from_buffer, dtype, 3, shape, from.strides, from.offset, &src));
    CHECK_OK(td_array_copy(NULL, dst, src));
    CHECK(are_equal(to_buffer, wanted));
    RELEASE(before, wanted, dst, src);
}

static void test_random_copies(td_device *device)
{
    for (int i = 0; i < RANDOM_COPIES; i++) {
        td_array *buffers[] = {ramp(device, SHAPE(BUFFER_BYTES)),
                               ramp(td_cpu(), SHAPE(BUFFER_BYTES))};
        check_random_copy(buffers[i % 2], buffers[i / 2 % 2]);
        RELEASE(buffers[0], buffers[1]);
    }
}

static void test_copy_spread_over_threads(td_device *device)
{
    enum {
        ROWS = 1500,
        COLUMNS = 1777
    };
    td_array *base = ramp(device, SHAPE(ROWS, COLUMNS));
    td_array *transposed = NULL;
    CHECK_OK(td_array_view(base, TD_U8, SHAPE(COLUMNS, ROWS), LIST(1, COLUMNS), 0, &transposed));
    td_array *host = clone_to(td_cpu(), transposed);
    const uint8_t *bytes = bytes_of(host);
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        CHECK(bytes[i] == (i % ROWS * COLUMNS + i / ROWS) % 251);
    }
    RELEASE(base, transposed, host);
}

static void test_fill_and_refusals(td_device *device)
{
    td_array *base = ramp(device, SHAPE(8));
    td_array *pairs = NULL;
    td_array *repeated = NULL;
    CHECK_OK(td_array_view(base, TD_U16, SHAPE(2), LIST(4), 2, &pairs));
    CHECK_OK(td_array_view(base, TD_U8, SHAPE(8), LIST(0), 0, &repeated));
    CHECK_OK(td_array_fill(NULL, pairs, (const uint8_t[]){90, 91}));
    CHECK_FAILS(td_array_copy(NULL, base, pairs), TD_INVALID, "uint16");
    CHECK_FAILS(td_array_copy(NULL, repeated, base), TD_INVALID, "stride 0");
    CHECK(HOLDS(base, uint8_t, 0, 1, 90, 91, 4, 5, 90, 91));
    RELEASE(base, pairs, repeated);
}

static void test_dlpack_round_trip(td_device *device)
{
    td_array *base = ramp(device, SHAPE(24));
    td_array *view = NULL;
    CHECK_OK(td_array_view(base, TD_I16, SHAPE(3, 2), LIST(2, 12), 4, &view));
    DLManagedTensorVersioned *tensor = NULL;
    CHECK_OK(td_array_to_dlpack(view, &tensor));
    const DLTensor *facts = &tensor->dl_tensor;
    CHECK(tensor->version.major == 1 && facts->dtype.code == kDLInt && facts->dtype.bits == 16);
    CHECK(facts->device.device_type == (device == td_cpu() ? kDLCPU : kDLCUDA));
    CHECK(facts->strides[0] == 1 && facts->strides[1] == 6);

    td_array *back = NULL;
    CHECK_OK(td_array_from_dlpack(tensor, &back));
    CHECK(bytes_of(back) == bytes_of(view) && are_equal(back, view));
    RELEASE(base, view, back);
}

static void count_deletion(DLManagedTensorVersioned *tensor)
{
    count_call(tensor->manager_ctx);
}

static void test_dlpack_from_an_older_producer(void)
{
    uint8_t memory[] = {9, 1, 2, 3, 4};
    int deletions = 0;
    DLManagedTensorVersioned tensor = {.version = {2, 0},
                                       .manager_ctx = &deletions,
                                       .deleter = count_deletion,
                                       .flags = DLPACK_FLAG_BITMASK_READ_ONLY,
                                       .dl_tensor = {.data = memory,
                                                     .device = {kDLCPU, 0},
                                                     .ndim = 2,
                                                     .dtype = {kDLUInt, 8, 4},
                                                     .shape = (int64_t[]){2, 2},
                                                     .byte_offset = 1}};
    td_array *array = NULL;
    CHECK_FAILS(td_array_from_dlpack(&tensor, &array), TD_UNSUPPORTED, "version");
    tensor.version.major = 1;
    CHECK_FAILS(td_array_from_dlpack(&tensor, &array), TD_UNSUPPORTED, "lanes");
    tensor.dl_tensor.dtype.lanes = 1;
    tensor.dl_tensor.byte_offset = UINT64_MAX;
    CHECK_FAILS(td_array_from_dlpack(&tensor, &array), TD_INVALID, "byte_offset");
    tensor.dl_tensor.byte_offset = 1;
    CHECK_OK(td_array_from_dlpack(&tensor, &array));
    CHECK(td_array_is_read_only(array) && HOLDS(array, uint8_t, 1, 2, 3, 4) && deletions == 0);
    td_array_release(array);
    CHECK(deletions == 1);
}

int main(void)
{
    on_each_device(test_random_copies);
    on_each_device(test_copy_spread_over_threads);
    on_each_device(test_fill_and_refusals);
    on_each_device(test_dlpack_round_trip);
    test_dlpack_from_an_older_producer();
    return 0;
}
