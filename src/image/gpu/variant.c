#include "image/gpu/variant.h"

#include "image/function.h"

#include <stdlib.h>

static tdi_side side_of(const tdi_pass *pass, bool is_source)
{
    const tdi_format format = is_source ? pass->src : pass->dst;
    const int64_t item = td_dtype_size(format.dtype);
    bool packed = true;
    bool planar = true;
    bool mirrors = false;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_view *view = is_source ? &pass->jobs[i].src : &pass->jobs[i].dst;
        const int64_t step = llabs(view->pixel_stride);
        packed = packed && step == item * format.channels && view->channel_stride == item;
        planar = planar && step == item;
        mirrors = mirrors || view->pixel_stride < 0;
    }
    if (!packed && !planar) {
        return (tdi_side){TDI_STRIDED, false};
    }
    return (tdi_side){packed ? TDI_PACKED : TDI_PLANAR, mirrors};
}

static tdi_side subsampled_side_of(const tdi_pass *pass)
{
    tdi_side side = {TDI_PACKED, false};
    for (int64_t i = 0; i < pass->job_count; i++) {
        if (!tdi_yuv_is_dense(pass->src_coding.packing, &pass->jobs[i].src)) {
            side.layout = TDI_STRIDED;
        }
        side.mirrors |= pass->jobs[i].picture.step_x < 0;
    }
    return side;
}

/* A copy needs only the size of its elements, so one kernel serves all types of that size. */
static td_dtype copied_as(td_dtype dtype)
{
    static const td_dtype of_size[] = {[1] = TD_U8, [2] = TD_U16, [4] = TD_I32, [8] = TD_U64};
    return of_size[td_dtype_size(dtype)];
}

tdi_variant tdi_variant_of(const tdi_pass *pass)
{
    tdi_variant variant = {.format = pass->src,
                           .src =
                               tdi_decodes(pass) ? subsampled_side_of(pass) : side_of(pass, true),
                           .src_coding = pass->src_coding,
                           .dst = side_of(pass, false),
                           .per_image = pass->job_count > 1,
                           .head_count = pass->head_count,
                           .point_count = pass->point_count};
    if (pass->frames != NULL) {
        variant.has_frames = true;
        for (int64_t i = 0; i < pass->job_count; i++) {
            variant.dst.mirrors |=
                variant.dst.layout != TDI_STRIDED && pass->frames[i].dst.pixel_stride < 0;
        }
        variant.frames_are_constant = pass->fill.border == TDI_BORDER_CONSTANT;
        variant.unpadded_count = variant.frames_are_constant ? pass->unpadded_count : 0;
    }
    if (pass->heavy == TDI_HEAVY_NONE && pass->point_count == 0) {
        variant.format.dtype = copied_as(pass->src.dtype);
    }
    for (int i = 0; i < pass->point_count; i++) {
        const tdi_point *point = &pass->points[i];
        variant.points[i] =
            (tdi_point_variant){point->kind, point->variant, point->to, point->is_per_image};
    }
    return variant;
}

/* Writes the type of the pixels after `count` point stages. */
static void write_pixel(tdi_text *source, const tdi_variant *variant, int count)
{
    static const char *const types[] = {
        [TD_U8] = "uint8_t",  [TD_I8] = "int8_t",   [TD_U16] = "uint16_t",
        [TD_I16] = "int16_t", [TD_I32] = "int32_t", [TD_U64] = "word_pair",
        [TD_F16] = "float16", [TD_F32] = "float",   [TD_F64] = "double"};
    const tdi_format format = count > 0 ? variant->points[count - 1].to : variant->format;
    tdi_text_append(source, "pixel<%s, %d>", types[format.dtype], format.channels);
}

static void define_pixel(tdi_text *source, const char *name, const tdi_variant *variant, int count)
{
    tdi_text_append(source, "#define %s ", name);
    write_pixel(source, variant, count);
    tdi_text_append(source, "\n");
}

static void define_stages(tdi_text *source, const char *name, const tdi_variant *variant, int begin,
                          int end)
{
    static const char *const stages[] = {
        [TDI_POINT_SHUFFLE] = "shuffle_stage",     [TDI_POINT_GREY] = "grey_stage",
        [TDI_POINT_CONVERT] = "convert_stage",     [TDI_POINT_NORMALIZE] = "normalize_stage",
        [TDI_POINT_COLOR] = "color_stage",         [TDI_POINT_GAMMA] = "gamma_stage",
        [TDI_POINT_TWIST] = "twist_stage",         [TDI_POINT_REORDER] = "reorder_stage",
        [TDI_POINT_THRESHOLD] = "threshold_stage", [TDI_POINT_COMPOSITE] = "composite_stage",
        [TDI_POINT_FUNCTION] = "function_stage",
    };
    tdi_text_append(source, "#define %s stage_chain<%d", name, begin);
    for (int i = begin; i < end; i++) {
        const bool is_per_image = variant->points[i].is_per_image;
        tdi_text_append(source, ", %s%s<", is_per_image ? "per_image<" : "",
                        stages[variant->points[i].kind]);
        write_pixel(source, variant, i);
        tdi_text_append(source, ", ");
        write_pixel(source, variant, i + 1);
        tdi_text_append(source, ", %#x>%s", variant->points[i].variant, is_per_image ? ">" : "");
    }
    tdi_text_append(source, ">\n");
}

static void define_functions(tdi_text *source, const tdi_variant *variant)
{
    for (int i = 0; i < variant->point_count; i++) {
        if (variant->points[i].kind == TDI_POINT_FUNCTION) {
            tdi_write_pixel_function(source, variant->points[i].variant);
        }
    }
}

void tdi_specialise_image_kernel(tdi_text *source, const void *variant)
{
    const tdi_variant *self = variant;
    define_functions(source, self);
    define_pixel(source, "SRC_PIXEL", self, 0);
    define_pixel(source, "INNER_PIXEL", self, self->head_count);
    define_pixel(source, "DST_PIXEL", self, self->point_count);
    define_stages(source, "HEAD_STAGES", self, 0, self->head_count);
    define_stages(source, "TAIL_STAGES", self, self->head_count, self->point_count);
    define_pixel(source, "FILL_PIXEL", self, self->unpadded_count);
    define_stages(source, "FILL_STAGES", self, self->unpadded_count, self->point_count);
    const struct {
        const char *name;
        int32_t value;
    } numbers[] = {
        {"POINT_SLOTS", tdi_max(self->point_count, 1)},
        {"SRC_LAYOUT", self->src.layout},
        {"SRC_MIRRORS", self->src.mirrors},
        {"DST_LAYOUT", self->dst.layout},
        {"DST_MIRRORS", self->dst.mirrors},
        {"PER_IMAGE", self->per_image},
        {"SRC_PACKING", self->src_coding.packing},
        {"SRC_BLUE", self->src_coding.blue},
        {"SRC_MATRIX", self->src_coding.matrix},
        {"SRC_IS_FULL_RANGE", self->src_coding.is_full_range},
        {"DST_PACKING", self->dst_coding.packing},
        {"DST_BLUE", self->dst_coding.blue},
        {"DST_MATRIX", self->dst_coding.matrix},
        {"DST_IS_FULL_RANGE", self->dst_coding.is_full_range},
        {"HAS_FRAMES", self->has_frames},
        {"FRAMES_ARE_CONSTANT", self->frames_are_constant},
        {"LANE_PIXELS", self->lane_pixels},
        {"HAS_TEAMS", self->has_teams},
        {"BLOCK_WARPS", self->block_warps},
        {"POINT_STRETCHES", self->stretches},
        {"METHOD", self->method},
        {"MAPPING", self->mapping},
        {"RADIUS", self->radius},
        {"WINDOW_WIDTH", self->window[0]},
        {"WINDOW_HEIGHT", self->window[1]},
        {"IS_STAGED", self->is_staged},

    };
    for (size_t i = 0; i < TDI_COUNT_OF(numbers); i++) {
        tdi_text_append(source, "#define %s %d\n", numbers[i].name, numbers[i].value);
    }
}
