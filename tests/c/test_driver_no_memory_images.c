/* Arrays, image operators, fusion and graphs when memory runs out. */
#include "array/dlpack.h"
#include "device/memory.h"
#include "image/adjoint/record.h"
#include "no_memory.h"

enum {
    STAGE_KINDS = 28
};

static td_array *converted(td_dtype dtype, td_array *bytes)
{
    td_array *host = clone_to(td_cpu(), bytes);
    td_array *numbers = NULL;
    CHECK_OK(
        td_convertto(NULL, &numbers, host, TD_OPTS(td_convertto_opts, .dtype = dtype, .scale = 1)));
    td_array *result = clone_to(td_array_device(bytes), numbers);
    RELEASE(bytes, host, numbers);
    return result;
}

static td_array *two_images(td_device *device, int channels, bool is_ragged)
{
    if (!is_ragged) {
        return ramp(device, SHAPE(2, 6, 8, channels));
    }
    td_array *images[] = {ramp(device, SHAPE(6, 8, channels)),
                          ramp(device, SHAPE(12, 4, channels))};
    td_array *batch = NULL;
    CHECK_OK(td_array_ragged(images, 2, &batch));
    release_all(images, 2);
    return batch;
}

static tdi_hash use_arrays(td_device *device, int variant)
{
    td_array *host = ramp(td_cpu(), SHAPE(4, 6, 3));
    td_array *a, *pinned, *large, *clone, *mirror, *flat, *labelled, *row, *wrapped;
    td_stream *stream;
    td_event *event;
    MAKE(stream, td_stream_new(device, &stream));
    MAKE(event, td_event_new(device, variant, &event));
    MAKE(a, td_array_new(device, TD_U8, SHAPE(4, 6, 3), &a));
    MAKE(large, td_array_new(device, TD_U8, SHAPE(1 << 18), &large));
    MAKE(pinned, td_array_new_pinned(TD_U8, SHAPE(4, 6, 3), &pinned));
    WRITE(a, td_array_fill(stream, a, "x"));
    WRITE(a, td_array_copy(NULL, a, host));
    MAKE(mirror, td_array_view(a, TD_U8, SHAPE(4, 6, 3), LIST(18, -3, 1), 15, &mirror));
    WRITE(a, td_array_copy(stream, a, mirror));
    WRITE(pinned, td_array_copy(stream, pinned, mirror));
    WRITE(a, td_array_copy(stream, mirror, host));
    MAKE(clone, td_array_clone(NULL, td_cpu(), mirror, &clone));
    MAKE(flat, td_array_reshape(a, SHAPE(-1), &flat));
    MAKE(labelled, td_array_with_layout(a, "HWC", &labelled));
    MAKE(row, td_array_item(mirror, 1, &row));
    WRITE(a, td_array_fill(NULL, row, "y"));
    void *unpooled;
    MAKE(unpooled, tdi_unpooled_alloc(device, 16, &unpooled));
    tdi_unpooled_free(device, unpooled);
    ATTEMPT(td_array_share(a, stream), true);
    ATTEMPT(td_event_record(event, stream), true);
    int releases = 0;
    const td_buffer *buffer = TD_OPTS(td_buffer, .device = device, .data = bytes_of(a),
                                      .release = count_call, .owner = &releases);
    MAKE(wrapped, td_array_wrap(buffer, &wrapped));
    WRITE(a, td_array_fill(stream, wrapped, "z"));
    CHECK(releases == 0);
    const tdi_hash result = hash_array(hash_array(hash_array(0, a), pinned), clone);
    ATTEMPT((RELEASE(host, a, pinned, large, clone, mirror, flat, labelled, row, wrapped),
             td_device_synchronize(device)),
            false);
    CHECK(releases == 1);
    td_event_free(event);
    td_stream_release(stream);
    return result + (td_pool_trim(td_cpu()) != TD_OK);
}

static tdi_hash exchange_and_batch(td_device *device, int variant)
{
    td_array *images[] = {ramp(device, SHAPE(2, 3, 1 + variant)), NULL};
    td_array *batch, *clone, *item;
    DLManagedTensorVersioned *tensor;
    char *text;
    MAKE(tensor, td_array_to_dlpack(images[0], &tensor));
    MAKE(images[1], td_array_from_dlpack(tensor, &images[1]));
    MAKE(batch, td_array_ragged(images, 2, &batch));
    MAKE(clone, td_array_clone(NULL, device, batch, &clone));
    MAKE(item, td_array_item(clone, 1, &item));
    MAKE(text, td_describe(&text));
    td_text_free(text);
    const tdi_hash result = hash_array(0, clone);
    RELEASE(images[0], images[1], batch, clone, item);
    return result;
}

typedef struct operands {
    td_array *colour;
    td_array *grey;
    td_array *weights; /* 3 by 3 */
    td_array *map;
    td_array *one;
    td_array *pair;
    td_array *triple;
    td_array *boxes;
    td_array *scores;
} operands;

static td_status apply_stage(int kind, const operands *o, td_array **dst)
{
    static const td_bounding_box box = {1, {1, 1, 3, 3}, 1, {9, 9, 9, 255}, {5, 5, 5, 99}};
    static const td_blur_box blur = {0, {1, 1, 4, 4}, 3};
#define STAGE(name, src, ...)                                                                      \
    if (kind-- == 0) {                                                                             \
        return td_##name(NULL, dst, o->src, TD_OPTS(td_##name##_opts, __VA_ARGS__));               \
    }
    STAGE(flip, colour, .flip_code = 1)
    STAGE(cvtcolor, colour, .code = TD_COLOR_BGR2HSV)
    STAGE(cvtcolor, grey, .code = TD_COLOR_YUV2RGB_NV12)
    STAGE(cvtcolor, colour, .code = TD_COLOR_RGB2YUV_I420)
    STAGE(gamma_contrast, colour, .gamma = {1, 2, 3, 4})
    STAGE(normalize, colour, .base = o->one, .scale = o->one, .globalscale = 2)
    STAGE(composite, colour, .background = o->colour, .fgmask = o->grey, .outchannels = 4)
    STAGE(threshold, grey, .maxval = 9, .type = TD_THRESHOLD_OTSU)
    STAGE(resize, colour, .size = {5, 9}, .interp = TD_INTERP_CUBIC)
    STAGE(resize, colour, .size = {3, 5}, .interp = TD_INTERP_AREA)
    STAGE(pillowresize, colour, .size = {3, 4}, .interp = TD_INTERP_LANCZOS)
    STAGE(letterbox, colour, .size = {9, 9}, .interp = TD_INTERP_LINEAR)
    STAGE(copymakeborder, colour, .border_mode = TD_BORDER_REFLECT, .top = 2, .right = 1)
    STAGE(gaussian, colour, .kernel_size = {5, 3})
    STAGE(averageblur, colour, .kernel_size = {3, 3})
    STAGE(conv2d, colour, .kernel = o->weights)
    STAGE(laplacian, colour, .ksize = 3, .scale = 1)
    STAGE(adaptivethreshold, grey, .max_value = 9, .adaptive_method = 1,
          .threshold_type = TD_THRESHOLD_BINARY, .block_size = 3)
    STAGE(bilateral_filter, colour, .diameter = 3, .sigma_color = 9, .sigma_space = 2)
    STAGE(rotate, colour, .angle_deg = 30, .interpolation = TD_INTERP_LINEAR)
    STAGE(remap, colour, .map = o->map)
    STAGE(morphology, colour, .type = TD_MORPHOLOGY_OPEN, .mask_size = {3, 3}, .iteration = 1)
    STAGE(median_blur, colour, .ksize = {3, 3})
    STAGE(median_blur, colour, .ksize = {7, 7})
    STAGE(bndbox, colour, .bboxes = &box, .bbox_count = 1)
    STAGE(boxblur, colour, .bboxes = &blur, .bbox_count = 1)
    STAGE(erase, colour, .anchor = o->pair, .erasing = o->triple, .values = o->one,
          .image_index = o->one)
    CHECK(kind == 0);
    return td_nms(NULL, dst, o->boxes, TD_OPTS(td_nms_opts, .scores = o->scores));
}

static tdi_hash run_stage(td_device *device, int variant)
{
    const int kind = variant / 2;
    static operands by_device[2][2];
    operands *o = &by_device[device == td_cpu()][variant % 2];
    if (o->colour == NULL) {
        *o = (operands){two_images(device, 3, variant % 2),
                        two_images(device, 1, variant % 2),
                        converted(TD_F32, ramp(device, SHAPE(3, 3))),
                        converted(TD_F32, ramp(device, SHAPE(1, 2, 2))),
                        converted(TD_F32, ramp(device, SHAPE(1, 1))),
                        converted(TD_I32, ramp(device, SHAPE(1, 2))),
                        converted(TD_I32, ramp(device, SHAPE(1, 3))),
                        converted(TD_F32, ramp(device, SHAPE(5, 4))),
                        converted(TD_F32, ramp(device, SHAPE(5, 1)))};
    }
    td_array *made;
    MAKE(made, apply_stage(kind, o, &made));
    const tdi_hash first = hash_array(0, made);
    for (int i = 0; i < 2; i++) {
        td_array *part = NULL;
        CHECK_OK(td_array_item(made, i, &part));
        CHECK_OK(td_array_fill(NULL, part, "\7"));
        td_array_release(part);
    }
    WRITE(made, apply_stage(kind, o, &made));
    const tdi_hash result = hash_array(first, made);
    td_array_release(made);
    return result;
}

/* Two passes, of which the first has two stages. */
static td_status run_chain(td_array **dst, const td_array *src)
{
    td_array *small = NULL;
    td_array *flipped = NULL;
    td_status status = td_resize(NULL, &small, src, TD_OPTS(td_resize_opts, .size = {5, 4}));
    if (status == TD_OK) {
        status = td_flip(NULL, &flipped, small, TD_OPTS(td_flip_opts, .flip_code = 1));
    }
    if (status == TD_OK) {
        status = td_gaussian(NULL, dst, flipped, TD_OPTS(td_gaussian_opts, .sigma = {1}));
    }
    RELEASE(small, flipped);
    return status;
}

static td_status run_fused(td_array **dst, const td_array *src, char **account)
{
    td_array *result = NULL;
    if (account != NULL) {
        TDI_TRY(td_explain_begin());
    } else {
        td_fuse_begin();
    }
    const td_status recorded = run_chain(&result, src);
    const td_status ended = account != NULL ? td_explain_end(account) : td_fuse_end();
    if (recorded == TD_OK && ended == TD_OK) {
        *dst = result;
        return TD_OK;
    }
    if (account != NULL) {
        td_text_free(*account);
        *account = NULL;
    }
    td_array_release(result);
    return recorded != TD_OK ? recorded : ended;
}

static tdi_hash fuse(td_device *device, int variant)
{
    td_array *src = two_images(device, 3, variant);
    td_array *fused, *explained;
    char *account = NULL;
    MAKE(fused, run_fused(&fused, src, NULL));
    MAKE(explained, run_fused(&explained, src, &account));
    WRITE(fused, td_flip(NULL, &fused, fused, TD_OPTS(td_flip_opts, .flip_code = 1)));
    const tdi_hash result = hash_array(hash_array(tdi_hash_string(0, account), fused), explained);
    td_text_free(account);
    RELEASE(src, fused, explained);
    return result;
}

static td_status capture(td_array *dst, td_array *src, td_array *spare, td_array *host,
                         td_graph **out)
{
    const td_threshold_opts *otsu =
        TD_OPTS(td_threshold_opts, .maxval = 9, .type = TD_THRESHOLD_OTSU);
    static const td_blur_box box = {0, {1, 1, 4, 4}, 3};
    const td_boxblur_opts *blur = TD_OPTS(td_boxblur_opts, .bboxes = &box, .bbox_count = 1);
    TDI_TRY(td_capture_begin(td_array_device(src)));
    td_status status = td_array_fill(NULL, spare, "x");
    status = status == TD_OK ? run_chain(&dst, src) : status;
    status = status == TD_OK ? td_array_copy(NULL, spare, host) : status;
    status = status == TD_OK ? td_threshold(NULL, &spare, src, otsu) : status;
    status = status == TD_OK ? td_boxblur(NULL, &spare, spare, blur) : status;
    if (status != TD_OK) {
        td_capture_cancel();
        return status;
    }
    return td_capture_end(out);
}

static tdi_hash replay(td_device *device, int variant)
{
    td_array *src = two_images(device, 1 + variant, false);
    td_array *spare = two_images(device, 1 + variant, false);
    td_array *dst = ramp(device, SHAPE(2, 4, 5, 1 + variant));
    td_array *host = two_images(td_cpu(), 1 + variant, false);
    td_graph *graph;
    MAKE(graph, capture(dst, src, spare, host, &graph));
    WRITE(dst, td_graph_launch(graph, NULL));
    td_graph_free(graph);
    const tdi_hash result = hash_array(hash_array(0, dst), spare);
    RELEASE(src, spare, dst, host);
    return result;
}

static tdi_hash differentiate(td_device *device, int variant)
{
    const tdi_taped_call calls[] = {
        {.op = &tdi_op_resize, .options = TD_OPTS(td_resize_opts, .size = {5, 4}, .interp = 1)},
        {.op = &tdi_op_cvtcolor, .options = TD_OPTS(td_cvtcolor_opts, .code = TD_COLOR_BGR2GRAY)},
        {.op = &tdi_op_laplacian, .options = TD_OPTS(td_laplacian_opts, .ksize = 3, .scale = 1)},
        {.op = &tdi_op_rotate, .options = TD_OPTS(td_rotate_opts, .interpolation = 1)}};
    tdi_taped_call call = calls[variant];
    call.src.data = converted(TD_F32, ramp(device, SHAPE(4, 6, 3)));
    call.src.grad = clone_to(device, call.src.data);
    tdi_bound_array dst = {0};
    tdi_tape *tape;
    MAKE(tape, tdi_tape_new(&tape));
    ATTEMPT(tdi_tape_begin(tape), tdi_tape_current() == NULL);
    ATTEMPT(tdi_tape_apply(tape, &call, &dst), dst.data == NULL && dst.grad == NULL);
    ATTEMPT(tdi_tape_end(tape), true);
    WRITE(dst.grad, td_array_fill(NULL, dst.grad, &(float){1}));
    WRITE(call.src.grad, tdi_tape_backward(tape, &(tdi_sweep_options){0}));
    tdi_tape_free(tape);
    const tdi_hash result = hash_array(0, call.src.grad);
    RELEASE(call.src.data, call.src.grad, dst.data, dst.grad);
    return result;
}

int main(void)
{
    fail_on_each_device(use_arrays, 1);
    fail_on_each_device(exchange_and_batch, 1);
    fail_on_each_device(run_stage, 2 * STAGE_KINDS);
    fail_on_each_device(fuse, 2);
    fail_on_each_device(replay, 1);
    fail_on_each_device(differentiate, 4);
    CHECK(driver()->races == 0);
    return 0;
}
