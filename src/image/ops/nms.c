#include "array/array.h"
#include "base/text.h"
#include "device/capture.h"
#include "image/opaque.h"
#include "image/plan/chain.h"
#include "image/plan/fuse.h"
#include "image/plan/options.h"
#include "profile/span.h"

#include <float.h>

enum {
    MAX_BOXES = 1 << 24
};

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_NUMBERS, td_nms_opts, scores,
              "One for each box, of shape (N, M) or (N, M, 1), on the device of src."),
    TDI_REALS(td_nms_opts, score_threshold, 1, -FLT_MAX, FLT_MAX,
              "A box with a lower score, or NaN, is dropped.", .flags = TDI_OPTIONAL,
              .fallback = FLT_EPSILON),
    TDI_REALS(td_nms_opts, iou_threshold, 1, 0, 1,
              "A box is dropped if its intersection over union with a better one is greater.",
              .flags = TDI_OPTIONAL, .fallback = 1),
    TDI_INTS(td_nms_opts, greedy, 1, 0, 1,
             "If true, only kept boxes suppress others. If false, as in CV-CUDA, dropped ones do "
             "too, and of equal scores the larger box is the better.",
             .flags = TDI_OPTIONAL | TDI_KEYWORD_ONLY, .fallback = 1),
    {0},
};

static const tdi_nms_type types[] = {[TD_I16] = TDI_NMS_I16,
                                     [TD_I32] = TDI_NMS_I32,
                                     [TD_F16] = TDI_NMS_F16,
                                     [TD_F32] = TDI_NMS_F32,
                                     [TD_F64] = TDI_NMS_F64};

/* Reads an array that has the leading axes of `src`, and then perhaps one of `width`. */
static td_status view_of(const char *name, const td_array *array, const td_array *src,
                         int64_t width, tdi_view *out)
{
    const int axes = src->ndim - 1;
    TDI_TRY(tdi_array_require_strided(name, array));
    if (array->device != src->device) {
        return tdi_fail(TD_INVALID, "%s is on %s but src is on %s", name, array->device->alias,
                        src->device->alias);
    }
    if ((array->ndim != axes && (array->ndim != axes + 1 || array->shape[axes] != width)) ||
        memcmp(array->shape, src->shape, (size_t)axes * sizeof *src->shape) != 0) {
        return tdi_fail(TD_INVALID, "%s must have shape %s, an entry for each box, got %s", name,
                        tdi_tuple_phrase(src->shape, axes).text,
                        tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    *out = (tdi_view){.data = array->data,
                      .image_stride = axes == 2 ? array->strides[0] : 0,
                      .pixel_stride = array->strides[axes - 1],
                      .channel_stride = width > 1 ? array->strides[axes] : 0,
                      .width = (int32_t)array->shape[axes - 1],
                      .height = 1};
    return tdi_view_is_aligned(out, (uint64_t)td_dtype_size(array->dtype))
               ? TD_OK
               : tdi_fail(TD_INVALID, "the address and strides of %s must be multiples of %d", name,
                          td_dtype_size(array->dtype));
}

static td_status make_job(const td_array *src, const td_nms_opts *opts, tdi_nms_job *job)
{
    if (src->ndim < 2 || src->ndim > 3 || src->shape[src->ndim - 1] != 4 ||
        src->shape[src->ndim - 2] > MAX_BOXES) {
        return tdi_fail(TD_INVALID,
                        "src must have shape (N, M, 4) or (M, 4), with M at most %d, got %s",
                        MAX_BOXES, tdi_tuple_phrase(src->shape, src->ndim).text);
    }
    const int64_t image_count = src->ndim == 3 ? src->shape[0] : 1;
    TDI_TRY(tdi_check_options(&tdi_op_nms, opts, image_count, false));
    TDI_TRY(tdi_check_dtype(&tdi_op_nms, "src", src->dtype));
    TDI_TRY(tdi_check_dtype(&tdi_op_nms, "scores", opts->scores->dtype));
    *job = (tdi_nms_job){.image_count = image_count,
                         .box_type = types[src->dtype],
                         .score_type = types[opts->scores->dtype],
                         .score_threshold = (float)opts->score_threshold,
                         .iou_threshold = (float)opts->iou_threshold,
                         .is_greedy = opts->greedy != 0};
    TDI_TRY(view_of("src", src, src, 4, &job->boxes));
    return view_of("scores", opts->scores, src, 1, &job->scores);
}

static td_status check_dst(const td_array *dst, const td_array *src, const td_array *scores)
{
    if (dst->dtype != TD_U8 && dst->dtype != TD_BOOL) {
        return tdi_fail(TD_INVALID, "dst must be uint8 or bool, got %s", td_dtype_name(dst->dtype));
    }
    return tdi_arrays_overlap(dst, src) || tdi_arrays_overlap(dst, scores)
               ? tdi_fail(TD_INVALID, "dst must not overlap src or scores")
               : TD_OK;
}

static td_status queue(tdi_nms_job *job, td_stream *stream)
{
    if (tdi_runs_gpu_kernels(stream)) {
        return tdi_gpu_nms(job, stream);
    }
    return tdi_is_capturing(stream) ? tdi_capture_call_with(stream, tdi_cpu_nms, job, sizeof *job)
                                    : tdi_cpu_nms(job);
}

static td_status suppress(td_stream *stream, td_array **dst, const td_array *src,
                          const td_nms_opts *opts)
{
    tdi_nms_job job = {0};
    TDI_TRY(make_job(src, opts, &job));
    if (*dst == NULL) {
        TDI_TRY(tdi_array_new_on(stream, TD_U8, src->ndim - 1, src->shape, dst));
    }
    TDI_TRY(view_of("dst", *dst, src, 1, &job.keep));
    if (tdi_array_count(src) == 0) {
        return TD_OK;
    }
    TDI_TRY(check_dst(*dst, src, opts->scores));
    TDI_TRY(tdi_array_prepare_write("the mask", *dst));
    const td_array *const arrays[] = {src, opts->scores, *dst};
    for (size_t i = 0; i < TDI_COUNT_OF(arrays); i++) {
        TDI_TRY(tdi_array_begin(arrays[i], stream));
    }
    TDI_TRY(TDI_SPAN(TDI_SPAN_OPERATOR, "nms", stream,
                     tdi_array_bytes(src) + tdi_array_bytes(opts->scores) + tdi_array_bytes(*dst),
                     queue(&job, stream)));
    for (size_t i = 0; i < TDI_COUNT_OF(arrays); i++) {
        TDI_TRY(tdi_array_end(arrays[i], stream));
    }
    tdi_note_opaque("nms", src->device);
    return TD_OK;
}

static td_status apply(td_stream *stream, td_array **dst, const td_array *src, const void *options)
{
    TDI_TRY(tdi_stream_for("nms", src->device, stream, &stream));
    td_array *mask = *dst;
    const td_status status = suppress(stream, &mask, src, options);
    if (status != TD_OK) {
        tdi_set_message("nms: %s", td_last_error());
    }
    return *dst == NULL ? tdi_array_deliver(status, mask, dst) : status;
}

const tdi_op tdi_op_nms = {
    .name = "nms",
    .doc = "Drops boxes that overlap better ones. src holds (x, y, width, height) boxes, of shape "
           "(N, M, 4) or (M, 4), and the result is a uint8 mask of those kept, of shape (N, M) or "
           "(M,). Of equal scores, the lower index is the better.",
    .promise = "The rule in NumPy's float32: exact. That is cv2.dnn.NMSBoxes, except that a score "
               "at the threshold passes and a box with no area overlaps nothing.",
    .params = params,
    .opts_size = sizeof(td_nms_opts),
    .dtypes = TDI_DTYPE(TD_I16) | TDI_DTYPE(TD_I32) | TDI_FLOATS | TDI_DTYPE(TD_F64),
    .apply = apply,
};

td_status td_nms(td_stream *stream, td_array **dst, const td_array *src, const td_nms_opts *opts)
{
    return tdi_apply(&tdi_op_nms, stream, dst, src, opts);
}
