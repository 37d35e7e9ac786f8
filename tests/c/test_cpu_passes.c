/* Random passes give the pixels of pass_model.h, whatever the strides, window and thread count, and
 * write nothing outside the destination. */
#include "pass_model.h"

enum {
    ROUNDS = 2500,
    LARGE_ROUNDS = 24,
    MOST_IMAGES = 3,
    MOST_RADIUS = 40,
    UNTOUCHED = 0xa5,
    MOST_CHECKED = 1500
};

static const td_dtype numbers[] = {TD_U8,  TD_U8,  TD_U8,  TD_U8, TD_F32, TD_U16,
                                   TD_I16, TD_F16, TD_I32, TD_I8, TD_F64};

/* How many of those, from the first, a heavy stage takes. */
enum {
    RESAMPLE_NUMBERS = 8,
    FILTER_NUMBERS = 9
};

typedef struct buffer {
    tdi_view view;
    char *memory;
    int64_t bytes;
} buffer;

typedef struct trial {
    tdi_pass pass;
    tdi_point_args args[TDI_MAX_POINTS];
    tdi_job jobs[MOST_IMAGES];
    buffer results[MOST_IMAGES];
    float taps[MOST_IMAGES][2][2 * MOST_RADIUS + 1];
} trial;

/* Packed or planar, with gaps and reversed axes at random. */
static buffer random_buffer(tdi_format format, int64_t images, int32_t width, int32_t height)
{
    buffer out = {.view = {.width = width, .height = height}, .bytes = td_dtype_size(format.dtype)};
    int64_t *strides[] = {&out.view.channel_stride, &out.view.pixel_stride, &out.view.row_stride,
                          &out.view.image_stride};
    const int64_t extents[] = {format.channels, width, height, images};
    static const int orders[][4] = {{0, 1, 2, 3}, {0, 1, 2, 3}, {1, 2, 0, 3}, {0, 2, 1, 3}};
    const int *order = RANDOM_OF(orders);
    int64_t start = 0;
    for (int i = 0; i < 4; i++) {
        const int axis = order[i];
        const int64_t stride = out.bytes + (random_int(0, 9) == 0 ? random_int(1, 8) : 0);
        const bool reversed = random_int(0, 7) == 0;
        *strides[axis] = extents[axis] == 1 && axis == 3 ? 0 : reversed ? -stride : stride;
        start += reversed ? (extents[axis] - 1) * stride : 0;
        out.bytes += (extents[axis] - 1) * stride;
    }
    out.memory = guarded(out.bytes);
    out.view.data = out.memory + start;
    return out;
}

static tdi_view random_source(tdi_format format, int64_t images, int32_t width, int32_t height)
{
    tdi_view view = random_buffer(format, images, width, height).view;
    for (int64_t i = 0; is_real(format.dtype) && i < images * height * width; i++) {
        char *at = tdi_view_at(&view, i / width / height, i % width, i / width % height);
        for (int c = 0; c < format.channels; c++) {
            const float single = random_real(-20, 280);
            const uint16_t half = tdi_float_to_half(single);
            const double wide = single / 3.0;
            const void *value = format.dtype == TD_F16 ? (const void *)&half : &single;
            memcpy(at + c * view.channel_stride, format.dtype == TD_F64 ? &wide : value,
                   (size_t)td_dtype_size(format.dtype));
        }
    }
    view.pixel_stride = random_int(0, 40) == 0 ? 0 : view.pixel_stride;
    return view;
}

/* Constants, or values that vary with the image, or with the pixel too. */
static tdi_operand random_operand(bool positional)
{
    static float values[1 << 19]; /* enough for the widest large pass */
    tdi_operand operand = {0};
    for (size_t i = 0; values[TDI_COUNT_OF(values) - 1] == 0; i++) {
        values[i] = random_real(0.1F, 3);
    }
    memcpy(operand.constants, values + random_int(0, 99), sizeof operand.constants);
    if (positional || random_int(0, 1)) {
        operand.view = (tdi_view){.data = (char *)(values + random_int(0, 99)),
                                  .image_stride = 20,
                                  .row_stride = positional ? 28 : 0,
                                  .pixel_stride = positional ? 12 : 0,
                                  .channel_stride = 4 * random_int(0, 1)};
    }
    return operand;
}

static tdi_format add_point(trial *t, tdi_format from, tdi_point_kind kind, td_dtype dtype)
{
    tdi_point_args *args = &t->args[t->pass.point_count];
    tdi_point point = {.kind = kind, .from = from, .to = {dtype, from.channels}, .args = args};
    const bool has_grey = from.channels >= 3 && (from.dtype == TD_U8 || from.dtype == TD_U16 ||
                                                 from.dtype == TD_F16 || from.dtype == TD_F32);
    if (kind == TDI_POINT_CONVERT) {
        point.variant = random_int(0, 2) == 0 ? TDI_CONVERT_WIDE : 0;
        args->convert = (tdi_convert_args){random_real(-1, 4) / 3.0, random_real(-9, 9) / 3.0};
    } else if (kind == TDI_POINT_NORMALIZE) {
        const bool positional = t->pass.heavy == TDI_HEAVY_NONE && random_int(0, 1);
        point.variant = positional ? TDI_NORMALIZE_POSITIONAL : 0;
        args->normalize.base = random_operand(positional);
        args->normalize.scale = random_operand(positional);
        args->normalize.global_scale = random_real(0, 2);
        args->normalize.global_shift = random_real(0, 2);
        args->normalize.epsilon = 0.01F;
        args->normalize.scale_is_stddev = random_int(0, 1);
    } else if (kind == TDI_POINT_GREY && has_grey) {
        point.variant = 2 * (uint32_t)random_int(0, 1);
        point.to = (tdi_format){from.dtype, 1};
    } else {
        point.kind = TDI_POINT_SHUFFLE;
        point.to = (tdi_format){from.dtype, random_int(1, 4)};
        for (int c = 0; c < point.to.channels; c++) {
            const int source = random_int(c == 3 ? -1 : 0, from.channels - 1);
            point.variant |= (uint32_t)(source < 0 ? TDI_SHUFFLE_OPAQUE : source) << (4 * c);
        }
    }
    t->pass.points[t->pass.point_count++] = point;
    return point.to;
}

static tdi_format add_points(trial *t, tdi_format format)
{
    for (int left = random_int(0, 1) * random_int(1, 3); left > 0; left--) {
        const tdi_point_kind kind = (tdi_point_kind)random_int(0, TDI_POINT_NORMALIZE);
        format = add_point(t, format, kind, RANDOM_OF(numbers));
    }
    return format;
}

/* A bilateral filter gets no points, which would magnify its distance from the model. */
static void choose_stages(trial *t, tdi_heavy_kind heavy)
{
    static const int choices[] = {[TDI_HEAVY_NONE] = TDI_COUNT_OF(numbers),
                                  [TDI_HEAVY_RESAMPLE] = RESAMPLE_NUMBERS,
                                  [TDI_HEAVY_SEPARABLE] = FILTER_NUMBERS,
                                  [TDI_HEAVY_BILATERAL] = FILTER_NUMBERS};
    tdi_pass *pass = &t->pass;
    const td_dtype dtype = numbers[random_int(0, choices[heavy] - 1)];
    pass->heavy = heavy;
    pass->src = (tdi_format){dtype, random_int(1, 4)};
    pass->inner = pass->src;
    if (heavy == TDI_HEAVY_RESAMPLE || heavy == TDI_HEAVY_SEPARABLE) {
        pass->inner = add_points(t, pass->src);
        if (pass->inner.dtype != dtype) {
            pass->inner = add_point(t, pass->inner, TDI_POINT_CONVERT, dtype);
        }
    }
    pass->head_count = pass->point_count;
    pass->dst = heavy == TDI_HEAVY_BILATERAL ? pass->inner : add_points(t, pass->inner);
}

/* Picks the part of an axis of `length` that the job computes. */
static void choose_window(int32_t length, int32_t *start, int32_t *size)
{
    *start = random_int(0, 1) * random_int(0, length - 1);
    *size = random_int(0, 1) ? length - *start : random_int(1, length - *start);
}

/* Gives the length of the part of the source that the window needs. */
static int32_t choose_axis(tdi_resample_args *args, tdi_axis *axis, int32_t length, int32_t *start,
                           int32_t *size)
{
    axis->source = length;
    axis->target = random_int(1, args->method == TDI_RESAMPLE_AREA ? length : 2 * length + 3);
    if (args->method == TDI_RESAMPLE_BOX ||
        (args->method == TDI_RESAMPLE_AREA && random_int(0, 2) > 0) ||
        (args->method == TDI_RESAMPLE_LINEAR && random_int(0, 1))) {
        const int32_t side = random_int(0, 2) > 0 ? 2 : random_int(1, 11);
        axis->target = length / side + 1;
        axis->source = axis->target * side;
    }
    axis->scale = 1 / ((double)axis->target / axis->source);
    choose_window(axis->target, start, size);
    const taps first = taps_of(args, axis, *start);
    const taps last = taps_of(args, axis, *start + *size - 1);
    axis->origin = tap_index(axis, &first, 0);
    return tap_index(axis, &last, last.span.count - 1) + 1;
}

static const float *choose_taps(float *out, int radius, td_dtype dtype)
{
    int16_t weights[MOST_RADIUS + 1];
    random_byte_taps(weights, radius);
    for (int k = 0; k <= radius; k++) {
        out[radius + k] =
            dtype == TD_U8 ? (float)weights[k] / 256 : random_real(0, 1) / (float)(radius + 1);
        out[radius - k] = out[radius + k];
    }
    return out;
}

static void choose_filter(trial *t, int index)
{
    tdi_heavy_args *args = &t->jobs[index].heavy;
    const td_dtype dtype = t->pass.inner.dtype;
    args->window.radius_x = random_int(0, random_int(0, 19) == 0 ? MOST_RADIUS : 5);
    args->window.radius_y = random_int(0, random_int(0, 19) == 0 ? MOST_RADIUS : 5);
    args->window.border = random_int(TDI_BORDER_CONSTANT, TDI_BORDER_REFLECT101);
    if (t->pass.heavy == TDI_HEAVY_SEPARABLE) {
        args->separable.taps_x = choose_taps(t->taps[index][0], args->window.radius_x, dtype);
        args->separable.taps_y = choose_taps(t->taps[index][1], args->window.radius_y, dtype);
    } else {
        const float range = is_real(dtype) ? 256 : exp2f(8.0F * (float)td_dtype_size(dtype));
        args->window.radius_y = args->window.radius_x;
        args->bilateral.color_scale = random_real(0, 10) / range;
        args->bilateral.space_scale = random_real(0, 0.3F);
    }
}

static void choose_job(trial *t, int index, int64_t images)
{
    /* Mostly small; sometimes wide enough for several tiles, or large enough for several threads.
     */
    static const int32_t limits[][2] = {{3, 3},   {20, 20}, {20, 20},  {90, 12},
                                        {90, 12}, {6, 90},  {9000, 4}, {300, 200}};
    const int32_t *limit = RANDOM_OF(limits);
    tdi_job *job = &t->jobs[index];
    int32_t source[2] = {random_int(1, limit[0]), random_int(1, limit[1])};
    int32_t size[2] = {source[0], source[1]};
    if (t->pass.heavy == TDI_HEAVY_RESAMPLE) {
        tdi_resample_args *args = &job->heavy.resample;
        args->method = random_int(0, t->pass.inner.dtype == TD_U8 ? TDI_RESAMPLE_BOX
                                                                  : TDI_RESAMPLE_AREA_GROWING);
        source[0] = choose_axis(args, &args->x, source[0], &job->x, &size[0]);
        source[1] = choose_axis(args, &args->y, source[1], &job->y, &size[1]);
    } else if (t->pass.heavy != TDI_HEAVY_NONE) {
        choose_filter(t, index);
        choose_window(source[0], &job->x, &size[0]);
        choose_window(source[1], &job->y, &size[1]);
    }
    job->src = random_source(t->pass.src, images, source[0], source[1]);
    t->results[index] = random_buffer(t->pass.dst, images, size[0], size[1]);
    memset(t->results[index].memory, UNTOUCHED, (size_t)t->results[index].bytes);
    job->dst = t->results[index].view;
}

/* How far a bilateral filter in float may be from the model: a rounding, or 1e-5 of the range. */
static double bilateral_tolerance(td_dtype dtype)
{
    switch (dtype) {
    case TD_F16:
        return 0.25;
    case TD_F32:
        return 300 * 1e-5;
    case TD_I32:
        return 0x1p32 * 1e-5;
    default:
        return 1;
    }
}

static void check_pixels(const model *m)
{
    const tdi_pass *pass = m->pass;
    const tdi_view *dst = &m->job->dst;
    const int32_t count = dst->width * dst->height;
    const int32_t checked = MOST_CHECKED / (pass->heavy >= TDI_HEAVY_SEPARABLE ? 10 : 1);
    for (int32_t i = 0; i < count; i += random_int(1, 1 + count / checked)) {
        const pixel expected = expected_pixel(m, i % dst->width, i / dst->width);
        const pixel actual = read_pixel(dst, pass->dst, m->image, i % dst->width, i / dst->width);
        for (int c = 0; c < pass->dst.channels; c++) {
            CHECK(same_number(actual.at[c], expected.at[c]) ||
                  (pass->heavy == TDI_HEAVY_BILATERAL &&
                   fabs(actual.at[c] - expected.at[c]) <= bilateral_tolerance(pass->dst.dtype)));
        }
    }
}

/* A window inside the job's, into other strides on one thread, has exactly the same pixels. */
static void check_inner_window(const model *m)
{
    tdi_pass pass = *m->pass;
    tdi_job job = *m->job;
    int32_t left = 0;
    int32_t top = 0;
    choose_window(job.dst.width, &left, &job.dst.width);
    choose_window(job.dst.height, &top, &job.dst.height);
    job.x += left;
    job.y += top;
    job.dst = random_buffer(pass.dst, m->image + 1, job.dst.width, job.dst.height).view;
    pass.image_count = m->image + 1;
    pass.job_count = 1;
    pass.jobs = &job;
    CHECK_OK(td_set_num_threads(1));
    CHECK_OK(tdi_cpu_run(&pass));
    for (int32_t y = 0; y < job.dst.height; y++) {
        for (int32_t x = 0; x < job.dst.width; x++) {
            const pixel part = read_pixel(&job.dst, pass.dst, m->image, x, y);
            const pixel whole = read_pixel(&m->job->dst, pass.dst, m->image, left + x, top + y);
            for (int c = 0; c < pass.dst.channels; c++) {
                CHECK(same_number(part.at[c], whole.at[c]));
            }
        }
    }
}

static void check_gaps(const buffer *result, tdi_format format, int64_t images)
{
    const tdi_view *view = &result->view;
    for (int64_t i = 0; i < images * view->height * view->width; i++) {
        const int64_t row = i / view->width;
        char *at = tdi_view_at(view, row / view->height, i % view->width, row % view->height);
        for (int c = 0; c < format.channels; c++) {
            memset(at + c * view->channel_stride, UNTOUCHED, (size_t)td_dtype_size(format.dtype));
        }
    }
    for (int64_t i = 0; i < result->bytes; i++) {
        CHECK((uint8_t)result->memory[i] == UNTOUCHED);
    }
}

/* Results this large are written past the cache. */
static void test_large_pass(void)
{
    trial t = {.pass = {.image_count = 1, .job_count = 1}};
    t.pass.jobs = t.jobs;
    choose_stages(&t, TDI_HEAVY_NONE);
    tdi_job *job = &t.jobs[0];
    const int32_t width = random_int(0, 1) ? 4096 : random_int(4000, 90000);
    const int32_t height = (17 << 20) / (width * tdi_format_bytes(t.pass.dst));
    job->src = random_source(t.pass.src, 1, width, 1);
    job->src.row_stride = 0;
    job->src.height = height;
    job->dst = random_buffer(t.pass.dst, 1, width, height).view;
    CHECK_OK(td_set_num_threads(2));
    CHECK_OK(tdi_cpu_run(&t.pass));
    check_pixels(&(model){&t.pass, job, 0});
}

static void test_in_place(void)
{
    trial t = {.pass = {.image_count = 1, .job_count = 1}};
    tdi_pass *pass = &t.pass;
    pass->jobs = t.jobs;
    do {
        pass->point_count = 0;
        choose_stages(&t, TDI_HEAVY_NONE);
    } while (pass->dst.channels != pass->src.channels ||
             tdi_format_bytes(pass->dst) != tdi_format_bytes(pass->src));
    const buffer image = random_buffer(pass->src, 1, random_int(1, 900), random_int(1, 5));
    char *before = memcpy(guarded(image.bytes), image.memory, (size_t)image.bytes);
    t.jobs[0] = (tdi_job){.src = image.view, .dst = image.view};
    CHECK_OK(tdi_cpu_run(pass));
    t.jobs[0].src.data = before + (image.view.data - image.memory);
    check_pixels(&(model){pass, t.jobs, 0});
}

static void test_random_pass(tdi_heavy_kind heavy)
{
    trial t = {.pass.image_count = random_int(1, MOST_IMAGES)};
    tdi_pass *pass = &t.pass;
    pass->job_count = random_int(0, 1) ? pass->image_count : 1;
    pass->jobs = t.jobs;
    const int64_t images_in_job = pass->image_count / pass->job_count;
    choose_stages(&t, heavy);
    for (int i = 0; i < pass->job_count; i++) {
        choose_job(&t, i, images_in_job);
    }
    CHECK_OK(td_set_num_threads(random_int(1, 4)));
    CHECK_OK(tdi_cpu_run(pass));
    for (int64_t image = 0; image < pass->image_count; image++) {
        const model m = {pass, &pass->jobs[pass->job_count == 1 ? 0 : image], image};
        check_pixels(&m);
        if (heavy != TDI_HEAVY_NONE && image + 1 == pass->image_count) {
            check_inner_window(&m);
        }
    }
    for (int i = 0; i < pass->job_count; i++) {
        check_gaps(&t.results[i], pass->dst, images_in_job);
    }
}

int main(void)
{
    static const tdi_heavy_kind modelled[] = {TDI_HEAVY_NONE, TDI_HEAVY_RESAMPLE,
                                              TDI_HEAVY_SEPARABLE, TDI_HEAVY_BILATERAL};
    for (int round = 0; round < ROUNDS; round++) {
        test_random_pass(modelled[round % TDI_COUNT_OF(modelled)]);
        free_guarded();
    }
    for (int round = 0; round < ROUNDS / 10; round++) {
        test_in_place();
        free_guarded();
    }
    for (int round = 0; round < LARGE_ROUNDS; round++) {
        test_large_pass();
        free_guarded();
    }
    return 0;
}
