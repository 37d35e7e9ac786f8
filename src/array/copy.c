/* Copies between any two arrays, and fills. */
#include "array/graph.h"
#include "array/ragged.h"
#include "array/strided_copy.h"
#include "base/text.h"
#include "device/capture.h"
#include "device/device.h"
#include "device/memory.h"
#include "profile/span.h"

/* The stream for the part of a copy that runs on `device`. */
static td_stream *stream_on(td_device *device, td_stream *preferred)
{
    return preferred->device == device ? preferred : &device->default_stream;
}

static bool is_unpinned_host(const td_array *array)
{
    return !tdi_is_gpu(array->device) && !td_array_is_pinned(array);
}

static void begin_copy_span(td_stream *stream, const td_array *dst, const td_array *src)
{
    const bool is_local = dst->device == src->device;
    const char *name = is_local                   ? "copy"
                       : !tdi_is_gpu(src->device) ? "copy from host"
                       : !tdi_is_gpu(dst->device) ? "copy to host"
                                                  : "copy between GPUs";
    tdi_span_begin(TDI_SPAN_MEMORY, name, stream,
                   tdi_array_bytes(dst) + (is_local ? tdi_array_bytes(src) : 0));
}

static td_status queue_copy(td_stream *stream, const td_array *dst, const td_array *src)
{
    return dst->device == src->device
               ? tdi_strided_copy(stream, dst, src->data, src->strides)
               : tdi_copy_bytes(stream, dst->data, src->data,
                                tdi_array_count(dst) * td_dtype_size(dst->dtype));
}

/* One step: the arrays are on one device and apart, or are both dense. */
static td_status copy_directly(td_stream *stream, const td_array *dst, const td_array *src)
{
    const bool is_local = dst->device == src->device;
    if (is_local) {
        stream = stream_on(dst->device, stream);
    }
    TDI_TRY(tdi_array_begin(src, stream));
    TDI_TRY(tdi_array_begin(dst, stream));
    TDI_TRY(TDI_SPAN_AFTER(begin_copy_span(stream, dst, src), queue_copy(stream, dst, src)));
    TDI_TRY(tdi_array_end(src, stream));
    TDI_TRY(tdi_array_end(dst, stream));
    /* Another library may have pinned the memory, and then the driver would not wait. */
    const bool must_wait = !is_local && (is_unpinned_host(dst) || is_unpinned_host(src));
    return must_wait ? td_stream_synchronize(stream) : TD_OK;
}

static td_status new_like(td_stream *stream, const td_array *model, td_array **out)
{
    return tdi_array_new_on(stream_on(model->device, stream), model->dtype, model->ndim,
                            model->shape, out);
}

/* Only dense blocks cross between devices, so either side may need a dense stand-in. */
static td_status copy_through_buffers(td_stream *stream, td_array *dst, const td_array *src)
{
    const bool is_local = dst->device == src->device;
    td_array *gathered = NULL;
    td_array *landed = NULL;
    td_status status = TD_OK;
    if (is_local ? tdi_arrays_overlap(dst, src) : !tdi_array_is_dense(src)) {
        status = new_like(stream, src, &gathered);
        if (status == TD_OK) {
            status = copy_directly(stream, gathered, src);
        }
        src = gathered;
    }
    if (status == TD_OK && !is_local && !tdi_array_is_dense(dst)) {
        status = new_like(stream, dst, &landed);
        if (status == TD_OK) {
            status = copy_directly(stream, landed, src);
        }
        src = landed;
    }
    if (status == TD_OK) {
        status = copy_directly(stream, dst, src);
    }
    td_array_release(gathered);
    td_array_release(landed);
    return status;
}

static bool is_one_pinned_block(const td_array *array)
{
    return td_array_is_pinned(array) && tdi_array_is_dense(array);
}

/* A graph holds the work of one device, and cannot wait for it. */
static td_status check_crossing(const td_array *dst, const td_array *src)
{
    if (tdi_is_gpu(dst->device) && tdi_is_gpu(src->device)) {
        TDI_TRY(tdi_refuse_in_capture("a copy between GPUs", dst->device));
        return tdi_refuse_in_capture("a copy between GPUs", src->device);
    }
    TDI_TRY(tdi_refuse_in_capture("a copy to or from a GPU", td_cpu()));
    if (tdi_is_gpu(src->device) && !is_one_pinned_block(dst)) {
        return tdi_refuse_in_capture(
            "reading an array back, other than into a contiguous pinned one,", src->device);
    }
    return TD_OK;
}

static td_status record_upload(td_stream *stream, td_array *dst, const td_array *src)
{
    td_array *staged = NULL;
    TDI_TRY(new_like(stream, dst, &staged));
    td_status status = tdi_graph_add_upload(staged, src);
    if (status == TD_OK) {
        status = copy_directly(stream, dst, staged);
    }
    td_array_release(staged);
    return status;
}

/* A copy runs on a GPU if either side is one; between two, on whichever has the stream. */
static td_status choose_stream(td_device *to, td_device *from, td_stream *stream, td_stream **out)
{
    const bool at_source =
        !tdi_is_gpu(to) || (stream != NULL && tdi_is_gpu(from) && stream->device == from);
    return tdi_stream_for("copy", at_source ? from : to, stream, out);
}

td_status td_array_copy(td_stream *stream, td_array *dst, const td_array *src)
{
    TDI_REQUIRE(dst);
    TDI_REQUIRE(src);
    TDI_TRY(tdi_array_require_strided("copy", src));
    TDI_TRY(tdi_array_require_strided("copy", dst));
    if (dst->dtype != src->dtype || dst->ndim != src->ndim ||
        memcmp(dst->shape, src->shape, (size_t)dst->ndim * sizeof(int64_t)) != 0) {
        return tdi_fail(TD_INVALID, "copy: dst must match src, %s of shape %s, got %s of shape %s",
                        td_dtype_name(src->dtype), tdi_tuple_phrase(src->shape, src->ndim).text,
                        td_dtype_name(dst->dtype), tdi_tuple_phrase(dst->shape, dst->ndim).text);
    }
    TDI_TRY(choose_stream(dst->device, src->device, stream, &stream));
    const bool crosses = dst->device != src->device;
    TDI_TRY(crosses ? check_crossing(dst, src) : TD_OK);
    TDI_TRY(tdi_array_prepare_write("copy", dst));
    if (tdi_array_count(dst) == 0) {
        return TD_OK;
    }
    if (crosses && tdi_is_capturing(stream) && tdi_is_gpu(dst->device) &&
        !is_one_pinned_block(src)) {
        return record_upload(stream, dst, src);
    }
    return copy_through_buffers(stream, dst, src);
}

static td_status copy_images(td_stream *stream, td_array *dst, const td_array *src)
{
    td_status status = TD_OK;
    for (int64_t i = 0; status == TD_OK && i < src->shape[0]; i++) {
        td_array *to = NULL;
        td_array *from = NULL;
        status = td_array_item(dst, i, &to);
        if (status == TD_OK) {
            status = td_array_item(src, i, &from);
        }
        if (status == TD_OK) {
            status = td_array_copy(stream, to, from);
        }
        td_array_release(to);
        td_array_release(from);
    }
    return status;
}

td_status td_array_clone(td_stream *stream, td_device *device, const td_array *src, td_array **out)
{
    TDI_REQUIRE(src);
    TDI_REQUIRE(out);
    if (device == NULL) {
        TDI_TRY(td_get_device(&device));
    }
    TDI_TRY(choose_stream(device, src->device, stream, &stream));
    td_array *clone = NULL;
    TDI_TRY(tdi_array_declare_like(device, src, &clone));
    td_status status = tdi_array_allocate(clone, stream_on(device, stream));
    if (status == TD_OK) {
        status = (src->images != NULL ? copy_images : td_array_copy)(stream, clone, src);
    }
    return tdi_array_deliver(status, clone, out);
}

static td_status fill_elements(td_stream *stream, td_array *dst, const uint8_t *value)
{
    const int size = td_dtype_size(dst->dtype);
    if (tdi_array_is_dense(dst) && memcmp(value, value + 1, (size_t)size - 1) == 0) {
        return tdi_set_bytes(stream, dst->data, value[0], tdi_array_count(dst) * size);
    }
    void *element = NULL;
    TDI_TRY(tdi_alloc(stream, size, &element));
    td_status status = tdi_copy_bytes_now(stream, element, value, size);
    if (status == TD_OK) {
        status = tdi_strided_copy(stream, dst, element, (const int64_t[TD_MAX_NDIM]){0});
    }
    tdi_free(stream, element, size);
    return status;
}

td_status td_array_fill(td_stream *stream, td_array *dst, const void *value)
{
    TDI_REQUIRE(dst);
    TDI_REQUIRE(value);
    TDI_TRY(tdi_array_require_strided("fill", dst));
    TDI_TRY(tdi_stream_for("fill", dst->device, stream, &stream));
    TDI_TRY(tdi_array_prepare_write("fill", dst));
    if (tdi_array_count(dst) == 0) {
        return TD_OK;
    }
    uint8_t element[16] = {0};
    memcpy(element, value, (size_t)td_dtype_size(dst->dtype));
    TDI_TRY(tdi_array_begin(dst, stream));
    TDI_TRY(TDI_SPAN(TDI_SPAN_MEMORY, "fill", stream, tdi_array_bytes(dst),
                     fill_elements(stream, dst, element)));
    return tdi_array_end(dst, stream);
}
