/* The transposes of stages that are weighted sums of pixels. */
#ifndef TDI_IMAGE_ADJOINT_PIXEL_LINEAR_H
#define TDI_IMAGE_ADJOINT_PIXEL_LINEAR_H

#include "image/adjoint/pixel/pass.h"

typedef struct tdi_tap_list {
    const tdi_tap *first;
    const tdi_tap *end;
} tdi_tap_list;

TDI_INLINE tdi_tap_list tdi_taps_fed_by(const tdi_adjoint_pass *pass, tdi_transposed_axis axis,
                                        int32_t index)
{
    const int64_t *starts = (const int64_t *)tdi_adjoint_table(pass, axis.starts);
    const tdi_tap *taps = (const tdi_tap *)tdi_adjoint_table(pass, axis.taps);
    const tdi_tap_list list = {taps + starts[index], taps + starts[index + 1]};
    return list;
}

TDI_INLINE void tdi_gather_adjoint(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job,
                                   tdi_place input)
{
    const tdi_tap_list across = tdi_taps_fed_by(pass, job->args.axes[0], input.x);
    const tdi_tap_list down = tdi_taps_fed_by(pass, job->args.axes[1], input.y);
    tdi_channels sum = {{0}};
    for (const tdi_tap *row = down.first; row < down.end; row++) {
        for (const tdi_tap *column = across.first; column < across.end; column++) {
            const tdi_place result = {input.image, column->index, row->index};
            const tdi_channels flow = tdi_load_channels(&pass->flow, result, pass->result_channels);
            for (int c = 0; c < TDI_MAX_CHANNELS; c++) {
                sum.v[c] += row->weight * column->weight * flow.v[c];
            }
        }
    }
    tdi_add_channels(&job->target, input, pass->input_channels, 1, sum);
}

TDI_INLINE void tdi_stencil_adjoint_at(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job,
                                       tdi_place result)
{
    tdi_stencil_args args = job->args.stencil.args;
    if (job->args.stencil.table != 0) {
        args.table = (const float *)tdi_adjoint_table(pass, job->args.stencil.table);
    }
    const tdi_channels flow = tdi_load_channels(&pass->flow, result, pass->result_channels);
    const int32_t left = result.x - args.footprint.anchor_x;
    const int32_t top = result.y - args.footprint.anchor_y;
    for (int32_t j = 0; j < args.footprint.height; j++) {
        const int32_t y = tdi_border_index(top + j, job->height, args.window.border);
        for (int32_t i = 0; y >= 0 && i < args.footprint.width; i++) {
            const tdi_place input = {result.image,
                                     tdi_border_index(left + i, job->width, args.window.border), y};
            if (input.x >= 0) {
                tdi_add_channels(&job->target, input, pass->input_channels,
                                 tdi_stencil_weight(&args, result.image, i, j), flow);
            }
        }
    }
}

#endif
