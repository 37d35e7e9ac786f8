#include "array/dlpack.h"

#include "array/array.h"
#include "base/text.h"
#include "device/capture.h"

#include <inttypes.h>
#include <stdlib.h>

static const uint8_t type_codes[] = {
    [TD_U8] = kDLUInt,     [TD_I8] = kDLInt,       [TD_U16] = kDLUInt,  [TD_I16] = kDLInt,
    [TD_U32] = kDLUInt,    [TD_I32] = kDLInt,      [TD_U64] = kDLUInt,  [TD_I64] = kDLInt,
    [TD_F16] = kDLFloat,   [TD_F32] = kDLFloat,    [TD_F64] = kDLFloat, [TD_BF16] = kDLBfloat,
    [TD_C64] = kDLComplex, [TD_C128] = kDLComplex, [TD_BOOL] = kDLBool,
};

static td_status read_dtype(const DLTensor *tensor, td_dtype *out)
{
    for (td_dtype dtype = 0; dtype < TDI_COUNT_OF(type_codes); dtype++) {
        if (tensor->dtype.lanes == 1 && tensor->dtype.code == type_codes[dtype] &&
            tensor->dtype.bits == 8 * td_dtype_size(dtype)) {
            *out = dtype;
            return TD_OK;
        }
    }
    return tdi_fail(TD_UNSUPPORTED,
                    "DLPack: type code %d with %d bits and %d lanes is not supported",
                    tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes);
}

static td_status read_device(const DLTensor *tensor, td_device **out)
{
    switch (tensor->device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
        *out = td_cpu();
        return TD_OK;
    case kDLCUDA:
    case kDLCUDAManaged:
        return td_gpu(tensor->device.device_id, out);
    default:
        return tdi_fail(TD_UNSUPPORTED, "DLPack: device type %d is neither the CPU nor CUDA",
                        tensor->device.device_type);
    }
}

/* `buffer` comes with its owner. */
static td_status import_tensor(const DLTensor *tensor, td_buffer buffer, td_array **out)
{
    TDI_TRY(read_dtype(tensor, &buffer.dtype));
    TDI_TRY(read_device(tensor, &buffer.device));
    TDI_TRY(tdi_check_shape(buffer.dtype, tensor->ndim, tensor->shape));
    int64_t strides[TD_MAX_NDIM] = {0};
    if (tensor->strides != NULL) {
        TDI_TRY(tdi_check_strides(tensor->ndim, tensor->shape, tensor->strides));
        for (int axis = 0; axis < tensor->ndim; axis++) {
            strides[axis] = tensor->strides[axis] * td_dtype_size(buffer.dtype);
        }
        buffer.strides = strides;
    }
    if (tensor->byte_offset > PTRDIFF_MAX ||
        tensor->byte_offset > UINTPTR_MAX - (uintptr_t)tensor->data) {
        return tdi_fail(TD_INVALID, "DLPack: byte_offset %" PRIu64 " is too large for any memory",
                        tensor->byte_offset);
    }
    buffer.struct_size = sizeof buffer;
    buffer.data = tensor->data != NULL ? (char *)tensor->data + tensor->byte_offset : NULL;
    buffer.ndim = tensor->ndim;
    buffer.shape = tensor->shape;
    return td_array_wrap(&buffer, out);
}

static void call_deleter(void *owner)
{
    DLManagedTensorVersioned *tensor = owner;
    if (tensor->deleter != NULL) {
        tensor->deleter(tensor);
    }
}

static void call_legacy_deleter(void *owner)
{
    DLManagedTensor *tensor = owner;
    if (tensor->deleter != NULL) {
        tensor->deleter(tensor);
    }
}

td_status td_array_from_dlpack(DLManagedTensorVersioned *tensor, td_array **out)
{
    TDI_REQUIRE(tensor);
    if (tensor->version.major != DLPACK_MAJOR_VERSION) {
        return tdi_fail(TD_UNSUPPORTED, "DLPack: the tensor has version %u, and Treadle reads 1.x",
                        tensor->version.major);
    }
    const td_buffer buffer = {.read_only = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0,
                              .release = call_deleter,
                              .owner = tensor};
    return import_tensor(&tensor->dl_tensor, buffer, out);
}

td_status tdi_array_from_legacy_dlpack(DLManagedTensor *tensor, td_array **out)
{
    const td_buffer buffer = {.release = call_legacy_deleter, .owner = tensor};
    return import_tensor(&tensor->dl_tensor, buffer, out);
}

/* One allocation serves whichever of the two forms was asked for. */
typedef struct shared_tensor {
    DLManagedTensorVersioned versioned;
    DLManagedTensor legacy;
    td_array *array;
    int64_t shape[TD_MAX_NDIM];
    int64_t strides[TD_MAX_NDIM];
} shared_tensor;

static void free_export(shared_tensor *exported)
{
    td_array_release(exported->array);
    free(exported);
}

static void delete_versioned(DLManagedTensorVersioned *tensor)
{
    free_export(tensor->manager_ctx);
}

static void delete_legacy(DLManagedTensor *tensor)
{
    free_export(tensor->manager_ctx);
}

static td_status export_array(const td_array *array, shared_tensor **out)
{
    void *data = NULL;
    TDI_TRY(tdi_refuse_in_capture("lending an array to another library", array->device));
    TDI_TRY(td_array_data(array, &data));
    const int size = td_dtype_size(array->dtype);
    for (int axis = 0; axis < array->ndim; axis++) {
        if (array->shape[axis] > 1 && array->strides[axis] % size != 0) {
            return tdi_fail(TD_INVALID, "DLPack: strides %s are not whole elements of %s",
                            tdi_tuple_phrase(array->strides, array->ndim).text,
                            td_dtype_name(array->dtype));
        }
    }
    shared_tensor *exported = calloc(1, sizeof *exported);
    if (exported == NULL) {
        return tdi_no_memory();
    }
    for (int axis = 0; axis < array->ndim; axis++) {
        exported->shape[axis] = array->shape[axis];
        exported->strides[axis] = array->strides[axis] / size;
    }
    const bool on_gpu = tdi_is_gpu(array->device);
    const DLTensor tensor = {
        .data = tdi_array_count(array) > 0 ? data : NULL,
        .device = {on_gpu ? kDLCUDA : kDLCPU, on_gpu ? array->device->ordinal : 0},
        .ndim = array->ndim,
        .dtype = {type_codes[array->dtype], (uint8_t)(8 * size), 1},
        .shape = exported->shape,
        .strides = exported->strides};
    exported->array = td_array_retain(array);
    exported->legacy = (DLManagedTensor){tensor, exported, delete_legacy};
    exported->versioned =
        (DLManagedTensorVersioned){.version = {DLPACK_MAJOR_VERSION, 0},
                                   .manager_ctx = exported,
                                   .deleter = delete_versioned,
                                   .flags = array->read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                                   .dl_tensor = tensor};
    *out = exported;
    return TD_OK;
}

td_status td_array_to_dlpack(const td_array *array, DLManagedTensorVersioned **out)
{
    TDI_REQUIRE(array);
    TDI_REQUIRE(out);
    shared_tensor *exported = NULL;
    TDI_TRY(export_array(array, &exported));
    *out = &exported->versioned;
    return TD_OK;
}

td_status tdi_array_to_legacy_dlpack(const td_array *array, DLManagedTensor **out)
{
    if (array->read_only) {
        return tdi_fail(TD_INVALID, "DLPack: a read-only array needs a consumer of version 1.0");
    }
    shared_tensor *exported = NULL;
    TDI_TRY(export_array(array, &exported));
    *out = &exported->legacy;
    return TD_OK;
}
