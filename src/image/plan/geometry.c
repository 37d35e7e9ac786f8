/* Folding crops and flips into views, and shrinking each pass to the pixels that are read. */
#include "image/plan/segment.h"

enum {
    ROW_ALIGNMENT = 16
};

/* The part `inner` of what `outer` selects. */
static tdi_range narrow_range(tdi_range outer, tdi_range inner)
{
    const int32_t skipped =
        outer.is_flipped ? outer.length - inner.start - inner.length : inner.start;
    return (tdi_range){outer.start + skipped, inner.length, outer.is_flipped != inner.is_flipped};
}

static tdi_region narrow(tdi_region outer, tdi_region inner)
{
    return (tdi_region){narrow_range(outer.x, inner.x), narrow_range(outer.y, inner.y)};
}

static tdi_region whole(int32_t width, int32_t height)
{
    return (tdi_region){{.length = width}, {.length = height}};
}

static tdi_region from_corner(tdi_region region)
{
    region.x.start = 0;
    region.y.start = 0;
    return region;
}

/* The same pixels, in the order in which they are stored. */
static tdi_region unflipped(tdi_region region)
{
    region.x.is_flipped = false;
    region.y.is_flipped = false;
    return region;
}

static int64_t first_index(tdi_range range)
{
    return range.is_flipped ? range.start + range.length - 1 : range.start;
}

/* A view that has no memory yet keeps an offset in place of its address. */
static tdi_view select_region(tdi_view view, tdi_region region)
{
    const int64_t offset =
        first_index(region.x) * view.pixel_stride + first_index(region.y) * view.row_stride;
    view.data = (char *)((uintptr_t)view.data + (uintptr_t)offset);
    view.width = region.x.length;
    view.height = region.y.length;
    view.pixel_stride *= region.x.is_flipped && view.width > 1 ? -1 : 1;
    view.row_stride *= region.y.is_flipped ? -1 : 1;
    return view;
}

static tdi_view intermediate_view(tdi_format format, tdi_region region)
{
    const int64_t pixel = tdi_format_bytes(format);
    return (tdi_view){.row_stride =
                          tdi_ceil_div(pixel * region.x.length, ROW_ALIGNMENT) * ROW_ALIGNMENT,
                      .pixel_stride = pixel,
                      .channel_stride = td_dtype_size(format.dtype),
                      .width = region.x.length,
                      .height = region.y.length};
}

static tdi_range between(int32_t first, int32_t last, int32_t size)
{
    first = tdi_clamp(first, 0, size - 1);
    return (tdi_range){.start = first, .length = tdi_clamp(last, 0, size - 1) - first + 1};
}

/* Every method reads within three pixels of what its outputs cover. */
static tdi_range resample_reach(tdi_axis *axis, tdi_range wanted)
{
    const tdi_range reach =
        between((int32_t)(wanted.start * axis->scale) - 3,
                (int32_t)((wanted.start + wanted.length) * axis->scale) + 3, axis->source);
    axis->origin = reach.start;
    return reach;
}

static tdi_range antialias_reach(tdi_axis *axis, int32_t filter, tdi_range wanted)
{
    const tdi_footprint last = tdi_footprint_of(axis, filter, wanted.start + wanted.length - 1);
    axis->origin = tdi_footprint_of(axis, filter, wanted.start).first;
    return between(axis->origin, last.first + last.count - 1, axis->source);
}

/* A filter takes the edges of this range for the image's. That changes nothing, as it crosses only
 * those that are the image's, and the range holds all that the border rule then finds. */
static tdi_range filter_reach(int32_t *start, int32_t length, int32_t radius, int32_t border,
                              int32_t size)
{
    const int32_t first = *start - radius;
    const int32_t last = *start + length - 1 + radius;
    const bool wraps = border == TDI_BORDER_WRAP && (first < 0 || last >= size);
    const tdi_range reach = wraps ? between(0, size - 1, size) : between(first, last, size);
    *start -= reach.start;
    return reach;
}

/* The part of the heavy stage's input that the job reads. The job is rebased onto that part. */
static tdi_region heavy_reach(tdi_heavy_kind kind, tdi_job *job, tdi_region input,
                              tdi_region wanted)
{
    if (kind == TDI_HEAVY_ANTIALIAS) {
        tdi_antialias_args *args = &job->heavy.antialias;
        return (tdi_region){antialias_reach(&args->x, args->filter, wanted.x),
                            antialias_reach(&args->y, args->filter, wanted.y)};
    }
    if (kind == TDI_HEAVY_SAMPLE || kind == TDI_HEAVY_ENCODE) {
        return whole(input.x.length, input.y.length);
    }
    if (kind == TDI_HEAVY_RESAMPLE) {
        return (tdi_region){resample_reach(&job->heavy.resample.x, wanted.x),
                            resample_reach(&job->heavy.resample.y, wanted.y)};
    }
    const tdi_window window = job->heavy.window;
    const tdi_region reach = {
        filter_reach(&job->x, wanted.x.length, window.radius_x, window.border, input.x.length),
        filter_reach(&job->y, wanted.y.length, window.radius_y, window.border, input.y.length)};
    if (kind == TDI_HEAVY_BILATERAL && job->heavy.bilateral.guide.data != NULL) {
        job->heavy.bilateral.guide = select_region(job->heavy.bilateral.guide, reach);
    }
    return reach;
}

/* All of what segment `index` reads, before any of it is left out. */
static tdi_region whole_input(const tdi_segment *segments, int index, int64_t image, tdi_view src)
{
    if (index == 0) {
        return whole(src.width, src.height);
    }
    const tdi_segment *before = &segments[index - 1];
    const tdi_stage *last = before->stages[before->stage_count - 1];
    return unflipped(from_corner(tdi_stage_args_of(last, image)->region));
}

/* Plans all but the job's source view. `wanted` is the part of the segment's result that `dst`
 * holds. Returns the part of `input` that the job reads. */
static tdi_region plan_job(const tdi_segment *segment, int64_t image, tdi_region input,
                           tdi_region wanted, tdi_view dst, bool shrinks_input)
{
    tdi_job *job = &segment->jobs[image];
    tdi_region output = {0};
    tdi_region *latest = &input;
    for (int i = 0; i < segment->stage_count && segment->stages[i] != segment->pad; i++) {
        const tdi_stage *stage = segment->stages[i];
        const tdi_stage_args *args = tdi_stage_args_of(stage, image);
        if (stage->kind == TDI_STAGE_INDEX) {
            *latest = narrow(*latest, args->region);
        } else if (stage->kind == TDI_STAGE_DECODE) {
            input = args->region;
            job->picture = (tdi_picture){.width = input.x.length, .height = input.y.length};
        } else if (stage->kind == TDI_STAGE_HEAVY) {
            job->heavy = args->heavy;
            output = args->region;
            latest = &output;
        }
    }
    *latest = narrow(*latest, wanted);
    if (latest == &input) {
        job->dst = select_region(dst, from_corner(wanted));
        return input;
    }
    job->dst = select_region(dst, from_corner(output));
    job->x = output.x.start;
    job->y = output.y.start;
    return shrinks_input ? narrow(input, heavy_reach(segment->pass.heavy, job, input, output))
                         : input;
}

/* The part of `range` that lies on an axis of `size` pixels. It may be empty. */
static tdi_range inside(tdi_range range, int32_t size)
{
    const int32_t start = tdi_clamp(range.start, 0, size);
    return (tdi_range){.start = start,
                       .length = tdi_clamp(range.start + range.length, 0, size) - start};
}

/* Plans all but the frame's source view. `*wanted` and `*dst` come as the segment's, and leave as
 * those of its job. Returns all of the image that is padded. */
static tdi_region plan_frame(const tdi_segment *segment, int64_t image, tdi_region input,
                             tdi_region *wanted, tdi_view *dst)
{
    int i = 0;
    for (; segment->stages[i] != segment->pad; i++) {
        input = tdi_stage_args_of(segment->stages[i], image)->region;
    }
    tdi_region canvas = tdi_stage_args_of(segment->pad, image)->region;
    for (i++; i < segment->stage_count; i++) {
        if (segment->stages[i]->kind == TDI_STAGE_INDEX) {
            canvas = narrow(canvas, tdi_stage_args_of(segment->stages[i], image)->region);
        }
    }
    canvas = narrow(canvas, *wanted);
    tdi_frame *frame = &segment->frames[image];
    *frame = (tdi_frame){
        .dst = select_region(*dst, from_corner(canvas)), .x = canvas.x.start, .y = canvas.y.start};
    *wanted = (tdi_region){inside(canvas.x, input.x.length), inside(canvas.y, input.y.length)};
    if (wanted->x.length == 0 || wanted->y.length == 0) {
        *wanted = whole(1, 1);
    } else {
        frame->left = wanted->x.start - frame->x;
        frame->top = wanted->y.start - frame->y;
        frame->right = frame->left + wanted->x.length;
        frame->bottom = frame->top + wanted->y.length;
    }
    *dst = select_region(frame->dst, (tdi_region){{frame->left, wanted->x.length, false},
                                                  {frame->top, wanted->y.length, false}});
    return whole(input.x.length, input.y.length);
}

/* `packed` is all of the subsampled picture, of which the job reads the part `read`. */
static void set_subsampled_source(const tdi_pass *pass, tdi_job *job, tdi_view packed,
                                  tdi_region read)
{
    if (tdi_is_422(pass->src_coding.packing) && packed.width != job->picture.width) {
        /* One channel of twice the width. */
        packed.channel_stride = packed.pixel_stride;
        packed.pixel_stride *= 2;
    }
    job->src = packed;
    job->src.width = read.x.length;
    job->src.height = read.y.length;
    job->picture.x = (int32_t)first_index(read.x);
    job->picture.y = (int32_t)first_index(read.y);
    job->picture.step_x = read.x.is_flipped ? -1 : 1;
    job->picture.step_y = read.y.is_flipped ? -1 : 1;
}

/* Whether the segment before this one may make only the pixels that this one reads. */
static bool may_shrink_input(const tdi_segment *segment)
{
    return !segment[-1].is_positional && segment[-1].pass.heavy != TDI_HEAVY_ENCODE &&
           !tdi_decodes(&segment->pass);
}

void tdi_plan_image(tdi_segment *segments, int count, int64_t image, tdi_view src, tdi_view dst)
{
    tdi_region wanted =
        whole_input(segments, segments[count - 1].stage_count > 0 ? count : count - 1, image, src);
    for (int index = count - 1; index >= 0; index--) {
        const tdi_segment *segment = &segments[index];
        tdi_job *job = &segment->jobs[image];
        const bool shrinks_input = index > 0 && may_shrink_input(segment);
        const tdi_region input = whole_input(segments, index, image, src);
        const tdi_region padded =
            segment->pad != NULL ? plan_frame(segment, image, input, &wanted, &dst) : wanted;
        /* A frame that repeats pixels may read any, so its job is planned as if it did too. */
        const bool repeats = segment->pass.fill.border != TDI_BORDER_CONSTANT;
        const tdi_region shown = wanted;
        const tdi_view shown_dst = dst;
        const tdi_region read =
            plan_job(segment, image, input, repeats ? padded : wanted, dst, shrinks_input);
        wanted = shrinks_input ? unflipped(read) : input;
        dst = index > 0 ? intermediate_view(segment[-1].pass.dst, wanted) : src;
        if (tdi_decodes(&segment->pass)) {
            set_subsampled_source(&segment->pass, job, dst, read);
        } else {
            job->src = select_region(dst, shrinks_input ? from_corner(read) : read);
        }
        if (repeats) {
            segment->frames[image].src = job->src;
            job->src = select_region(job->src, shown);
            job->dst = shown_dst;
        }
    }
}

int64_t tdi_intermediate_bytes(const tdi_segment *writer, int64_t index)
{
    const tdi_view *dst =
        writer->frames != NULL ? &writer->frames[index].dst : &writer->jobs[index].dst;
    return (dst->row_stride < 0 ? -dst->row_stride : dst->row_stride) * dst->height;
}

static void attach(tdi_view *view, char *memory, int64_t image_stride)
{
    view->data = memory + (uintptr_t)view->data;
    view->image_stride = image_stride;
}

void tdi_job_attach(const tdi_segment *writer, int64_t index, char *memory, int64_t image_stride)
{
    const tdi_segment *reader = writer + 1;
    attach(&writer->jobs[index].dst, memory, image_stride);
    attach(&reader->jobs[index].src, memory, image_stride);
    if (writer->frames != NULL) {
        attach(&writer->frames[index].dst, memory, image_stride);
    }
    if (reader->frames != NULL) {
        attach(&reader->frames[index].src, memory, image_stride);
    }
}
