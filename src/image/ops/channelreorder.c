#include "image/plan/lower.h"

#define ORDER(spelling, text, more_flags)                                                          \
    {.name = (spelling),                                                                           \
     .doc = (text),                                                                                \
     .type = TDI_PARAM_INT,                                                                        \
     .flags = TDI_PER_IMAGE | TDI_SYNONYM | (more_flags),                                          \
     .offset = offsetof(td_channelreorder_opts, order),                                            \
     .length = TDI_MAX_CHANNELS,                                                                   \
     .low = INT32_MIN,                                                                             \
     .high = TDI_MAX_CHANNELS - 1,                                                                 \
     .fallback = TD_ORDER_END,                                                                     \
     .spread = TDI_SPREAD_UP_TO}

static const tdi_param params[] = {
    ORDER("order",
          "The channel of src that each channel takes; a negative one gives zeros. Fewer than four "
          "may be given.",
          0),
    ORDER("orders", "Another name for order.", TDI_KEYWORD_ONLY),
    {.name = "format",
     .doc = "Gives the result's channel count, which is otherwise that of src, or of a shorter "
            "order. It must have the type of src.",
     .type = TDI_PARAM_FORMAT,
     .flags = TDI_OPTIONAL | TDI_KEYWORD_ONLY | TDI_OUTPUT,
     .offset = offsetof(td_channelreorder_opts, channels),
     .high = TDI_MAX_CHANNELS},
    {0},
};

static int32_t result_channels(const tdi_lowering *image, int32_t asked, int32_t listed)
{
    if (image->index > 0) {
        return tdi_first_image_point(image)->to.channels;
    }
    if (image->dst != NULL) {
        return (int32_t)tdi_axis_extent(image->dst, image->call->dst_axes.channel);
    }
    return asked > 0 ? asked : tdi_clamp(listed, 1, image->format.channels);
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_channelreorder_opts *opts = options;
    int32_t listed = 0;
    while (listed < TDI_MAX_CHANNELS && opts->order[listed] != TD_ORDER_END) {
        listed++;
    }
    const tdi_format to = {image->format.dtype, result_channels(image, opts->channels, listed)};
    if (listed < to.channels) {
        return tdi_fail(TD_INVALID, "order must have an entry for each of %d channels, got %d",
                        to.channels, listed);
    }
    tdi_point_args args = {.reorder = {0}};
    for (int c = 0; c < to.channels; c++) {
        const int32_t source = opts->order[c];
        if (source >= image->format.channels) {
            return tdi_fail(TD_INVALID, "order must be under %d, the channels of src, got %d",
                            image->format.channels, source);
        }
        args.reorder.sources |= (uint32_t)(source < 0 ? TDI_SHUFFLE_OPAQUE : source) << 4 * c;
    }
    return tdi_add_image_point(image, TDI_POINT_REORDER, 0, to, &args);
}

const tdi_op tdi_op_channelreorder = {
    .name = "channelreorder",
    .doc = "Picks, repeats or clears channels.",
    .promise = "Indexing the channels in NumPy: exact.",
    .params = params,
    .opts_size = sizeof(td_channelreorder_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};

td_status td_channelreorder(td_stream *stream, td_array **dst, const td_array *src,
                            const td_channelreorder_opts *opts)
{
    return tdi_apply(&tdi_op_channelreorder, stream, dst, src, opts);
}
