/* From an operator's arguments to a call with a result, which then runs or is recorded. */
#include "image/plan/apply.h"

#include "array/ragged.h"
#include "base/text.h"
#include "image/plan/fuse.h"
#include "image/plan/lower.h"
#include "image/plan/options.h"

#include <inttypes.h>

/* A destination with no layout is read as the operator would have made it. */
static td_status read_dst(const tdi_op *op, tdi_call *call, const td_array *dst)
{
    const td_array *src = call->src;
    const char *layout = dst->layout;
    if (layout[0] == '\0' && dst->ndim == src->ndim) {
        layout = src->layout;
        if (op->changes_layout && call->src_axes.channel >= 0) {
            if (memcmp(dst->shape, src->shape, sizeof dst->shape) == 0) {
                return tdi_fail(TD_INVALID, "dst has the shape of src and no layout; give it one");
            }
            const char *other = tdi_axes_are_planar(call->src_axes) ? "NHWC" : "NCHW";
            layout = call->src_axes.image >= 0 ? other : other + 1;
        }
    }
    TDI_TRY(tdi_image_axes("dst", dst, layout, &call->dst_axes));
    if (dst->device != src->device) {
        return tdi_fail(TD_INVALID, "dst is on %s but src is on %s", dst->device->alias,
                        src->device->alias);
    }
    const int64_t count = tdi_axis_extent(src, call->src_axes.image);
    if (tdi_axis_extent(dst, call->dst_axes.image) != count) {
        return tdi_fail(TD_INVALID, "dst must hold %" PRId64 " images, as src does, got shape %s",
                        count, tdi_tuple_phrase(dst->shape, dst->ndim).text);
    }
    return tdi_check_dtype(op, "dst", dst->dtype);
}

static td_status check_fit(const tdi_op *op, const tdi_lowering *image)
{
    const td_array *dst = image->dst;
    const int64_t channels = tdi_axis_extent(dst, image->call->dst_axes.channel);
    const bool size_fits =
        op->fills_corner ? image->dst_width >= image->width && image->dst_height >= image->height
                         : image->dst_width == image->width && image->dst_height == image->height;
    if (!size_fits || channels != image->format.channels || dst->dtype != image->format.dtype) {
        return tdi_fail(
            TD_INVALID,
            "dst must be %s%dx%d (width x height) with %d channels of %s, got %dx%d with "
            "%" PRId64 " of %s",
            op->fills_corner ? "at least " : "", image->width, image->height,
            image->format.channels, td_dtype_name(image->format.dtype), image->dst_width,
            image->dst_height, channels, td_dtype_name(dst->dtype));
    }
    return TD_OK;
}

static td_status lower_image(const tdi_op *op, const void *options, tdi_lowering *image)
{
    const tdi_call *call = image->call;
    const tdi_view from = tdi_image_view(call->src, call->src_axes, image->index);
    image->width = from.width;
    image->height = from.height;
    image->format.dtype = call->src->dtype;
    image->format.channels = (int32_t)tdi_axis_extent(call->src, call->src_axes.channel);
    image->next_stage = 0;
    if (image->dst == NULL) {
        return op->lower(image, options);
    }
    const tdi_view to = tdi_image_view(image->dst, call->dst_axes, image->index);
    image->dst_width = to.width;
    image->dst_height = to.height;
    TDI_TRY(op->lower(image, options));
    return check_fit(op, image);
}

/* Leaves `image` describing the last image's result. */
static td_status lower_images(const tdi_op *op, const char *options, tdi_lowering *image)
{
    tdi_call *call = image->call;
    tdi_opts_header header;
    memcpy(&header, options, sizeof header);
    image->is_per_image = header.count > 0 || td_array_is_ragged(call->src) ||
                          (tdi_has_ragged_option(op, options) &&
                           tdi_axis_extent(call->src, call->src_axes.image) > 0);
    const bool may_differ = image->is_per_image ||
                            (image->dst != NULL && td_array_is_ragged(image->dst)) ||
                            (op->is_random && tdi_axis_extent(call->src, call->src_axes.image) > 0);
    image->count = may_differ ? tdi_axis_extent(call->src, call->src_axes.image) : 1;
    for (image->index = 0; image->index < image->count; image->index++) {
        const size_t offset = header.count > 0 ? (size_t)image->index * op->opts_size : 0;
        const td_status status = lower_image(op, options + offset, image);
        if (status != TD_OK) {
            return image->count == 1
                       ? status
                       : tdi_fail(status, "%s (image %" PRId64 ")", td_last_error(), image->index);
        }
    }
    for (int i = 0; i < call->stage_count; i++) {
        call->stages[i].name = op->name;
    }
    return TD_OK;
}

static td_status check_stackable(const tdi_call *call)
{
    const tdi_stage *last = &call->stages[call->stage_count - 1];
    const tdi_region *first = &last->args[0].region;
    for (int64_t i = 1; i < last->args_count; i++) {
        const tdi_region *region = &last->args[i].region;
        if (region->x.length != first->x.length || region->y.length != first->y.length) {
            return tdi_fail(TD_INVALID,
                            "the images of a tensor must have one size, but image 0 is %dx%d and "
                            "image %" PRId64 " is %dx%d (width x height)",
                            first->x.length, first->y.length, i, region->x.length,
                            region->y.length);
        }
    }
    return TD_OK;
}

static td_status declare_result(const tdi_op *op, const tdi_lowering *image, td_array **out)
{
    tdi_call *call = image->call;
    const td_array *src = call->src;
    const tdi_format format = image->format;
    const bool needs_channels = format.channels > 1 || (op->stacks && td_array_is_ragged(src));
    if (needs_channels && call->dst_axes.channel < 0) {
        call->dst_axes.channel = (int8_t)(call->dst_axes.x + 1);
    }
    const tdi_axes axes = call->dst_axes;
    const int64_t count = tdi_axis_extent(src, call->src_axes.image);
    if (op->stacks) {
        TDI_TRY(check_stackable(call));
    } else if (td_array_is_ragged(src) ||
               (image->is_per_image && image->sets_size && axes.image >= 0)) {
        TDI_TRY(tdi_ragged_declare(src->device, format.dtype, axes, format.channels, count, out));
        for (int64_t i = 0; i < count; i++) {
            const tdi_region *region = &call->stages[call->stage_count - 1].args[i].region;
            tdi_ragged_set_size(*out, axes, i, region->x.length, region->y.length);
        }
        return TD_OK;
    }
    int64_t shape[4] = {0};
    const int ndim =
        tdi_image_shape(axes, count, image->width, image->height, format.channels, shape);
    TDI_TRY(tdi_array_declare(src->device, format.dtype, ndim, shape, out));
    if (src->layout[0] != '\0' || image->sets_layout) {
        memcpy((*out)->layout, tdi_axes_layout(axes), (size_t)ndim);
    }
    return TD_OK;
}

static td_status lower_call(const tdi_op *op, const void *options, tdi_lowering *image)
{
    tdi_call *call = image->call;
    const td_array *src = call->src;
    TDI_TRY(tdi_image_axes("src", src, src->layout, &call->src_axes));
    TDI_TRY(tdi_check_dtype(op, "src", src->dtype));
    TDI_TRY(tdi_check_options(op, options, tdi_axis_extent(src, call->src_axes.image),
                              image->dst != NULL));
    call->dst_axes = call->src_axes;
    if (image->dst != NULL) {
        TDI_TRY(read_dst(op, call, image->dst));
    }
    return lower_images(op, options, image);
}

/* With no image to give it a format, an empty ragged batch is its own result. */
static td_status apply_to_nothing(const tdi_op *op, td_array **dst, const td_array *src)
{
    if (*dst == NULL) {
        *dst = td_array_retain(src);
    } else if ((*dst)->ndim < 3 || (*dst)->shape[0] != 0) {
        return tdi_fail(TD_INVALID, "%s: dst must be an empty batch, as src is, got shape %s",
                        op->name, tdi_tuple_phrase((*dst)->shape, (*dst)->ndim).text);
    }
    return TD_OK;
}

td_status tdi_apply(const tdi_op *op, td_stream *stream, td_array **dst, const td_array *src,
                    const void *options)
{
    return tdi_apply_inspected(op, stream, dst, src, options, NULL);
}

td_status tdi_apply_inspected(const tdi_op *op, td_stream *stream, td_array **dst,
                              const td_array *src, const void *options,
                              const tdi_inspector *inspector)
{
    if (dst == NULL || src == NULL || options == NULL) {
        return tdi_fail(TD_INVALID, "%s: dst, src and opts must not be NULL", op->name);
    }
    if (op->apply != NULL) {
        return op->apply(stream, dst, src, options);
    }
    if (td_array_is_ragged(src) && src->shape[0] == 0) {
        return apply_to_nothing(op, dst, src);
    }
    tdi_call call = {.src = src};
    TDI_TRY(tdi_stream_for(op->name, src->device, stream, &call.stream));
    tdi_lowering image = {.call = &call, .dst = *dst};
    td_array *result = NULL;
    td_status status = lower_call(op, options, &image);
    if (status == TD_OK && *dst == NULL) {
        status = declare_result(op, &image, &result);
    }
    if (status == TD_OK && inspector != NULL) {
        status = inspector->inspect(inspector->context, &call, result != NULL ? result : *dst);
    }
    if (status != TD_OK) {
        tdi_set_message("%s: %s", op->name, td_last_error());
    } else {
        status = tdi_run_reduction(&call, *dst);
    }
    if (result != NULL) {
        status = status == TD_OK ? tdi_submit_new(&call, result) : status;
        status = tdi_array_deliver(status, result, dst);
    } else if (status == TD_OK) {
        status = tdi_submit_into(&call, *dst);
    }
    for (int i = 0; i < TDI_MAX_OPERANDS; i++) {
        td_array_release(call.temporaries[i]);
    }
    tdi_arena_free(&call.arena);
    return status;
}
