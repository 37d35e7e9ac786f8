/* Numbers for each image that a device holds, and the reductions that write them. */
#include "image/reduce.h"

#include "base/text.h"
#include "image/plan/chain.h"
#include "image/plan/lower.h"
#include "profile/span.h"

#include <inttypes.h>

static int64_t image_count(const tdi_call *call)
{
    return tdi_axis_extent(call->src, call->src_axes.image);
}

static td_status check_numbers(const char *name, const td_array *array, int64_t count,
                               bool may_be_one)
{
    TDI_TRY(tdi_array_require_strided(name, array));
    if (array->dtype != TD_F64 && array->dtype != TD_F32) {
        return tdi_fail(TD_INVALID, "%s must be float64 or float32, got %s", name,
                        td_dtype_name(array->dtype));
    }
    const int64_t length = array->ndim > 0 ? array->shape[0] : 1;
    if (tdi_array_count(array) != length || (length != count && !(may_be_one && length == 1))) {
        return tdi_fail(TD_INVALID,
                        "%s must have one entry for each of %" PRId64 " images, got shape %s", name,
                        count, tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    return TD_OK;
}

static td_status bind_numbers(tdi_call *call, const char *name, const td_array *array,
                              tdi_image_number *out)
{
    TDI_TRY(tdi_add_operand(call, name, array));
    *out = (tdi_image_number){.data = array->data,
                              .stride = tdi_array_count(array) > 1 ? array->strides[0] : 0,
                              .is_float32 = array->dtype == TD_F32};
    const tdi_view view = {.data = out->data, .image_stride = out->stride};
    return tdi_check_alignment(name, &view, array->dtype);
}

/* The reference that the call holds to the operand that it binds next. */
static td_array **next_temporary(tdi_call *call)
{
    return &call->temporaries[call->operand_count];
}

td_status tdi_bind_numbers(tdi_lowering *image, const char *name, const td_array *array,
                           tdi_image_number *out)
{
    tdi_call *call = image->call;
    TDI_TRY(check_numbers(name, array, image_count(call), true));
    if (array->device != call->src->device) {
        td_stream *stream = tdi_is_gpu(call->src->device) ? call->stream : NULL;
        TDI_TRY(td_array_clone(stream, call->src->device, array, next_temporary(call)));
        array = *next_temporary(call);
    }
    return bind_numbers(call, name, array, out);
}

td_status tdi_add_reduction(tdi_lowering *image, int32_t method, const char *name, td_array *levels,
                            tdi_image_number *out)
{
    tdi_call *call = image->call;
    const int64_t count = image_count(call);
    if (levels == NULL) {
        TDI_TRY(tdi_array_new_on(call->stream, TD_F64, 1, &count, next_temporary(call)));
        levels = *next_temporary(call);
    }
    TDI_TRY(check_numbers(name, levels, count, false));
    TDI_TRY(bind_numbers(call, name, levels, out));
    if (levels->read_only || (count > 1 && out->stride == 0)) {
        return tdi_fail(TD_INVALID, "%s receives the chosen levels, so it must be writable", name);
    }
    call->reduction = (tdi_pending_reduction){method, levels, *out};
    return TD_OK;
}

static td_status reduce(const tdi_call *call)
{
    const td_array *src = call->src;
    const tdi_reduction reduction = {.method = call->reduction.method,
                                     .levels = call->reduction.numbers,
                                     .image_count = image_count(call),
                                     .batch = tdi_batch_view(src, call->src_axes),
                                     .images = src->images};
    return tdi_runs_gpu_kernels(call->stream) ? tdi_gpu_reduce(&reduction, call->stream)
                                              : tdi_cpu_reduce(&reduction, call->stream);
}

td_status tdi_run_reduction(const tdi_call *call, const td_array *dst)
{
    const char *name = call->stages[0].name;
    const td_array *levels = call->reduction.levels;
    if (levels == NULL || image_count(call) == 0) {
        return TD_OK;
    }
    TDI_TRY(tdi_array_resolve(call->src));
    /* A destination that is refused must leave the levels as they are. */
    TDI_TRY(dst != NULL ? tdi_array_prepare_write(name, dst) : TD_OK);
    if (tdi_arrays_overlap(levels, call->src)) {
        return tdi_fail(TD_INVALID, "%s: the array for the chosen levels overlaps src", name);
    }
    TDI_TRY(tdi_array_prepare_write(name, levels));
    TDI_TRY(tdi_array_begin(call->src, call->stream));
    TDI_TRY(tdi_array_begin(levels, call->stream));
    TDI_TRY(TDI_SPAN(TDI_SPAN_OPERATOR, "threshold (histogram)", call->stream,
                     tdi_array_bytes(call->src), reduce(call)));
    TDI_TRY(tdi_array_end(call->src, call->stream));
    return tdi_array_end(levels, call->stream);
}
