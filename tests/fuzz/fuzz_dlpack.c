/* Importing DLPack tensors, and then viewing, copying and exporting them. */
#include "../c/support.h"
#include "array/array.h"
#include "array/dlpack.h"
#include "input.h"

enum {
    MAX_BYTES = 1 << 14,
    MAX_AXES = TD_MAX_NDIM + 1
};

typedef struct producer {
    DLManagedTensorVersioned versioned;
    DLManagedTensor legacy;
    int64_t shape[MAX_AXES];
    int64_t strides[MAX_AXES];
    char *memory; /* exactly the bytes that the tensor spans; NULL if they are too many to touch */
    int deletions;
} producer;

static void delete_versioned(DLManagedTensorVersioned *tensor)
{
    ((producer *)tensor->manager_ctx)->deletions++;
}

static void delete_legacy(DLManagedTensor *tensor)
{
    ((producer *)tensor->manager_ctx)->deletions++;
}

static int take_axes(input *in, int least_extent, int64_t *shape, int64_t *strides)
{
    const int ndim = one_in(in, 8) ? take_between(in, -1, MAX_AXES) : take_between(in, 0, 3);
    for (int axis = 0; axis < ndim; axis++) {
        shape[axis] = take_integer(in, least_extent, 5);
        strides[axis] = take_integer(in, -12, 24);
    }
    return ndim;
}

/* Doubles are exact for any tensor that is small enough, and cannot overflow. */
static void give_memory(input *in, producer *p, DLTensor *tensor)
{
    const int item_size = tensor->dtype.bits / 8;
    double low = 0;
    double high = 1;
    double count = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        const double extent = fmax((double)p->shape[axis], 1);
        const double reach = (extent - 1) * (tensor->strides ? (double)p->strides[axis] : count);
        *(reach < 0 ? &low : &high) += reach;
        count *= extent;
    }
    if (high - low > MAX_BYTES || count > MAX_BYTES || one_in(in, 16)) {
        tensor->data = one_in(in, 4) ? NULL : p;
        tensor->byte_offset = (uint64_t)take_integer(in, 0, 16);
        return;
    }
    const size_t offset = (size_t)take_between(in, 0, 17);
    const size_t bytes = offset + (size_t)(high - low) * (size_t)item_size;
    p->memory = malloc(bytes);
    CHECK(p->memory != NULL);
    for (size_t i = 0; i < bytes; i++) {
        p->memory[i] = (char)(i % 251);
    }
    tensor->data = p->memory;
    tensor->byte_offset = offset + (size_t)-low * (size_t)item_size;
}

static DLTensor take_tensor(input *in, producer *p)
{
    static const uint8_t bits[] = {32, 16, 64, 8, 128, 0, 1, 255};
    /* No GPU is named, as this memory is the host's. */
    static const int32_t devices[] = {kDLCPU, kDLCPU, kDLCPU, kDLCUDAHost, 0, -1, 4, INT32_MAX};
    DLTensor tensor = {0};
    tensor.dtype.code = (uint8_t)take_between(in, 0, 7);
    tensor.dtype.bits = TAKE_FROM(in, bits);
    tensor.dtype.lanes = (uint16_t)take_integer(in, 1, 1);
    tensor.device.device_type = TAKE_FROM(in, devices);
    tensor.device.device_id = (int32_t)take_integer(in, 0, 0);
    tensor.ndim = take_axes(in, 0, p->shape, p->strides);
    tensor.shape = one_in(in, 32) ? NULL : p->shape;
    tensor.strides = one_in(in, 4) ? NULL : p->strides;
    give_memory(in, p, &tensor);
    return tensor;
}

static td_array *import(input *in, producer *p)
{
    const DLTensor tensor = take_tensor(in, p);
    p->legacy = (DLManagedTensor){tensor, p, delete_legacy};
    p->versioned = (DLManagedTensorVersioned){
        .version.major = 1, .manager_ctx = p, .deleter = delete_versioned, .dl_tensor = tensor};
    p->versioned.version.major += one_in(in, 32);
    p->versioned.flags = (uint64_t)take_between(in, 0, 2);
    td_array *array = NULL;
    const td_status status = one_in(in, 2) ? tdi_array_from_legacy_dlpack(&p->legacy, &array)
                                           : td_array_from_dlpack(&p->versioned, &array);
    CHECK(succeeds(status) == (array != NULL));
    return array;
}

/* NULL if it is refused. */
static td_array *take_view(input *in, const td_array *base)
{
    int64_t shape[MAX_AXES];
    int64_t strides[MAX_AXES];
    td_array *view = NULL;
    DLManagedTensorVersioned *exported = NULL;
    const int kind = take_between(in, 0, 4);
    if (kind == 0) {
        if (succeeds(td_array_to_dlpack(base, &exported))) {
            CHECK_OK(td_array_from_dlpack(exported, &view));
            CHECK(has_shape(view, base->ndim, base->shape) && view->dtype == base->dtype);
        }
    } else if (kind == 1) {
        succeeds(td_array_item(base, take_integer(in, 0, 5), &view));
    } else if (kind == 2) {
        const int ndim = take_axes(in, -1, shape, strides);
        succeeds(td_array_reshape(base, ndim, shape, &view));
    } else {
        const int ndim = take_axes(in, 0, shape, strides);
        const td_dtype dtype = one_in(in, 2) ? (td_dtype)take_between(in, 0, 15) : base->dtype;
        succeeds(td_array_view(base, dtype, ndim, shape, kind == 3 ? strides : NULL,
                               take_integer(in, -32, 32), &view));
    }
    return view;
}

/* A clone must hold each element as its strides place it. */
static void check_elements(const td_array *array)
{
    td_array *clone = clone_to(td_cpu(), array);
    const int size = td_dtype_size(array->dtype);
    for (int64_t i = 0, count = tdi_array_count(array); i < count; i++) {
        int64_t offset = 0;
        int64_t rest = i;
        for (int axis = array->ndim - 1; axis >= 0; axis--) {
            offset += rest % array->shape[axis] * array->strides[axis];
            rest /= array->shape[axis];
        }
        CHECK(memcmp(clone->data + i * size, array->data + offset, (size_t)size) == 0);
    }
    td_array_release(clone);
}

static void touch(input *in, td_array *view, td_array *base)
{
    static const char value[16] = "any element";
    check_elements(view);
    if (one_in(in, 2)) {
        succeeds(td_array_copy(NULL, view, base));
    } else {
        succeeds(td_array_fill(NULL, view, value));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input in = {data, size};
    producer p = {0};
    td_array *array = import(&in, &p);
    const int owed = array != NULL;
    for (int step = 0; array != NULL && step < 4; step++) {
        td_array *view = take_view(&in, array);
        if (view != NULL) {
            if (p.memory != NULL && tdi_array_count(view) <= MAX_BYTES) {
                touch(&in, view, array);
            }
            td_array_release(array);
            array = view;
        }
        CHECK(p.deletions == 0);
    }
    td_array_release(array);
    CHECK(p.deletions == owed);
    free(p.memory);
    return 0;
}
