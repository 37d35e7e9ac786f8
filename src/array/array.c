/* Making arrays, their lifetime, and their order on streams. */
#include "array/array.h"

#include "array/graph.h"
#include "array/ragged.h"
#include "base/text.h"
#include "device/capture.h"
#include "device/device.h"
#include "device/retire.h"

#include <stdlib.h>

_Thread_local td_status (*tdi_before_write)(const td_array *array);
td_status (*_Atomic tdi_save_before_write)(const td_array *array);

td_status tdi_array_declare(td_device *device, td_dtype dtype, int ndim, const int64_t *shape,
                            td_array **out)
{
    TDI_TRY(tdi_check_shape(dtype, ndim, shape));
    td_array *array = malloc(sizeof *array);
    if (array == NULL) {
        return tdi_no_memory();
    }
    *array = (td_array){.references = 1, .device = device, .dtype = dtype, .ndim = ndim};
    int64_t stride = td_dtype_size(dtype);
    for (int axis = ndim - 1; axis >= 0; axis--) {
        array->shape[axis] = shape[axis];
        array->strides[axis] = stride;
        stride *= shape[axis] > 0 ? shape[axis] : 1;
    }
    *out = array;
    return TD_OK;
}

static int64_t dense_bytes(const td_array *array)
{
    return tdi_array_count(array) * td_dtype_size(array->dtype);
}

td_status tdi_array_allocate(td_array *array, td_stream *stream)
{
    if (array->images != NULL) {
        TDI_TRY(tdi_ragged_allocate(array, stream));
    } else {
        TDI_TRY(tdi_storage_new(stream, dense_bytes(array), &array->storage));
        array->data = array->storage->data;
    }
    return tdi_graph_note_use(array->storage, stream);
}

td_status tdi_array_declare_like(td_device *device, const td_array *model, td_array **out)
{
    if (model->images != NULL) {
        return tdi_ragged_declare_like(device, model, out);
    }
    TDI_TRY(tdi_array_declare(device, model->dtype, model->ndim, model->shape, out));
    memcpy((*out)->layout, model->layout, sizeof model->layout);
    return TD_OK;
}

td_status tdi_array_new_on(td_stream *stream, td_dtype dtype, int ndim, const int64_t *shape,
                           td_array **out)
{
    td_array *array = NULL;
    TDI_TRY(tdi_array_declare(stream->device, dtype, ndim, shape, &array));
    return tdi_array_deliver(tdi_array_allocate(array, stream), array, out);
}

td_status td_array_new(td_device *device, td_dtype dtype, int ndim, const int64_t *shape,
                       td_array **out)
{
    TDI_REQUIRE(out);
    if (device == NULL) {
        TDI_TRY(td_get_device(&device));
    }
    return tdi_array_new_on(&device->default_stream, dtype, ndim, shape, out);
}

td_status td_array_new_pinned(td_dtype dtype, int ndim, const int64_t *shape, td_array **out)
{
    TDI_REQUIRE(out);
    if (td_gpu_count() == 0) {
        return td_array_new(td_cpu(), dtype, ndim, shape, out);
    }
    td_array *array = NULL;
    TDI_TRY(tdi_array_declare(td_cpu(), dtype, ndim, shape, &array));
    const td_status status = tdi_storage_new_pinned(dense_bytes(array), &array->storage);
    array->data = status == TD_OK ? array->storage->data : NULL;
    return tdi_array_deliver(status, array, out);
}

static td_status adopt_buffer(td_array *array, const td_buffer *buffer)
{
    if (buffer->strides != NULL) {
        TDI_TRY(tdi_check_strides(array->ndim, array->shape, buffer->strides));
        memcpy(array->strides, buffer->strides, (size_t)array->ndim * sizeof(int64_t));
    }
    if (buffer->data == NULL && tdi_array_count(array) > 0) {
        return tdi_fail(TD_INVALID, "a buffer of shape %s has a NULL address",
                        tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    array->data = buffer->data;
    const tdi_extent span = tdi_array_extent(array);
    if (span.low > span.high || (span.low == 0 && span.high > 0)) {
        return tdi_fail(TD_INVALID, "a buffer at %p with strides %s leaves the address space",
                        buffer->data, tdi_tuple_phrase(array->strides, array->ndim).text);
    }
    array->read_only = buffer->read_only;
    return tdi_storage_wrap(array->device, buffer->release, buffer->owner, &array->storage);
}

td_status td_array_wrap(const td_buffer *buffer, td_array **out)
{
    TDI_REQUIRE(buffer);
    TDI_REQUIRE(out);
    if (buffer->struct_size != sizeof *buffer) {
        return tdi_fail(TD_INVALID, "td_array_wrap: struct_size must be sizeof(td_buffer)");
    }
    td_device *device = buffer->device != NULL ? buffer->device : td_cpu();
    td_array *array = NULL;
    TDI_TRY(tdi_array_declare(device, buffer->dtype, buffer->ndim, buffer->shape, &array));
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow atomic reference counts. */
    return tdi_array_deliver(adopt_buffer(array, buffer), array, out);
}

td_array *td_array_retain(const td_array *array)
{
    td_array *shared = (td_array *)array;
    shared->references++;
    return shared;
}

void td_array_release(td_array *array)
{
    if (array == NULL || --array->references > 0) {
        return;
    }
    if (array->deferred != NULL) {
        array->deferred->discard(array->deferred);
    }
    for (int64_t i = 0; array->image_storages != NULL && i < array->shape[0]; i++) {
        tdi_storage_release(array->image_storages[i]);
    }
    tdi_storage_release(array->storage);
    free((void *)array->image_storages);
    free(array->images);
    free(array);
}

td_device *td_array_device(const td_array *array)
{
    return array->device;
}

td_dtype td_array_dtype(const td_array *array)
{
    return array->dtype;
}

int td_array_ndim(const td_array *array)
{
    return array->ndim;
}

const int64_t *td_array_shape(const td_array *array)
{
    return array->shape;
}

const int64_t *td_array_strides(const td_array *array)
{
    return array->strides;
}

const char *td_array_layout(const td_array *array)
{
    return array->layout;
}

bool td_array_is_ragged(const td_array *array)
{
    return array->images != NULL;
}

bool td_array_is_read_only(const td_array *array)
{
    return array->read_only;
}

bool td_array_is_pinned(const td_array *array)
{
    return array->storage != NULL && array->storage->kind == TDI_STORAGE_PINNED;
}

td_status tdi_array_require_strided(const char *what, const td_array *array)
{
    if (array->images != NULL) {
        return tdi_fail(TD_INVALID, "%s: a ragged batch has no single shape; take its images",
                        what);
    }
    return tdi_array_resolve(array);
}

static td_status finish_readers(const td_array *array)
{
    return tdi_before_write != NULL && !array->read_only ? tdi_before_write(array) : TD_OK;
}

td_status tdi_array_prepare_write(const char *what, const td_array *array)
{
    if (array->read_only) {
        return tdi_fail(TD_INVALID, "%s: dst is read-only", what);
    }
    for (int axis = 0; array->images == NULL && axis < array->ndim; axis++) {
        if (array->strides[axis] == 0 && array->shape[axis] > 1 && tdi_array_count(array) > 0) {
            return tdi_fail(TD_INVALID, "%s: dst repeats its elements along axis %d (stride 0)",
                            what, axis);
        }
    }
    TDI_TRY(tdi_array_resolve(array));
    TDI_TRY(tdi_graph_note_write(array));
    td_status (*const save)(const td_array *) = tdi_save_before_write;
    TDI_TRY(save != NULL ? save(array) : TD_OK);
    return finish_readers(array);
}

td_status tdi_array_visit_storages(const td_array *array, td_stream *stream,
                                   td_status (*visit)(tdi_storage *, td_stream *))
{
    for (int64_t i = 0; array->image_storages != NULL && i < array->shape[0]; i++) {
        TDI_TRY(visit(array->image_storages[i], stream));
    }
    return array->storage != NULL ? visit(array->storage, stream) : TD_OK;
}

/* Recorded work is put in order when it is replayed. */
static td_status begin_use(tdi_storage *storage, td_stream *stream)
{
    if (tdi_is_capturing(stream)) {
        return tdi_graph_note_use(storage, stream);
    }
    TDI_TRY(tdi_graph_refuse_pending(storage));
    return tdi_storage_begin(storage, stream);
}

td_status tdi_array_begin(const td_array *array, td_stream *stream)
{
    return tdi_array_visit_storages(array, stream, begin_use);
}

td_status tdi_array_end(const td_array *array, td_stream *stream)
{
    if (!tdi_is_gpu(stream->device) || tdi_is_capturing(stream)) {
        return TD_OK;
    }
    /* Here the GPU has just been given work, so the time is not missed. */
    tdi_retire_oldest();
    return tdi_array_visit_storages(array, stream, tdi_storage_end);
}

static td_status wait_to_read(tdi_storage *storage, td_stream *stream)
{
    TDI_TRY(tdi_graph_refuse_pending(storage));
    return tdi_storage_wait(storage, stream);
}

td_status td_array_wait(const td_array *array, td_stream *stream)
{
    TDI_REQUIRE(array);
    TDI_TRY(tdi_array_resolve(array));
    return tdi_array_visit_storages(array, stream != NULL ? stream : td_default_stream(td_cpu()),
                                    wait_to_read);
}

td_status td_array_share(const td_array *array, td_stream *stream)
{
    TDI_REQUIRE(array);
    TDI_TRY(tdi_array_resolve(array));
    return tdi_array_visit_storages(array, stream != NULL ? stream : &array->device->default_stream,
                                    tdi_storage_share);
}

td_status tdi_array_address(const td_array *array, void **out)
{
    if (!tdi_is_capturing(&array->device->default_stream)) {
        return td_array_data(array, out);
    }
    TDI_TRY(tdi_array_require_strided("data", array));
    TDI_TRY(finish_readers(array));
    *out = array->data;
    return TD_OK;
}

td_status td_array_data(const td_array *array, void **out)
{
    TDI_REQUIRE(array);
    TDI_REQUIRE(out);
    TDI_TRY(tdi_array_require_strided("data", array));
    TDI_TRY(finish_readers(array));
    if (!tdi_is_gpu(array->device)) {
        TDI_TRY(td_array_wait(array, NULL));
    }
    *out = array->data;
    return TD_OK;
}
