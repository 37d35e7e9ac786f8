/* The adjoint of the sample stage: a scatter to the source, and the derivative by the coordinates,
 * which goes on to the matrix or the map. */
#ifndef TDI_IMAGE_ADJOINT_PIXEL_SAMPLE_H
#define TDI_IMAGE_ADJOINT_PIXEL_SAMPLE_H

#include "image/adjoint/pixel/pass.h"

/* One image's matrix, from the result to the source, and some pixels' part of its gradient. */
typedef struct tdi_matrix_sums {
    float matrix[9];
    double grad[9];
} tdi_matrix_sums;

TDI_INLINE float tdi_tap_weight(float fraction, int tap, int32_t taps)
{
    const float linear = tap == 0 ? 1 - fraction : fraction;
    return taps == 1 ? 1.0F : taps == 2 ? linear : tdi_cubic_weight(fraction, tap);
}

/* The derivative of that weight by the fraction. */
TDI_INLINE float tdi_tap_slope(float fraction, int tap, int32_t taps)
{
    if (taps < 4) {
        return taps == 1 ? 0.0F : tap == 0 ? -1.0F : 1.0F;
    }
    const float own = tap < 2 ? fraction : 1 - fraction;
    const float by_own =
        tap == 0 || tap == 3 ? -0.75F * (1 - own) * (1 - 3 * own) : (3.75F * own - 4.5F) * own;
    return tap < 2 ? by_own : -by_own;
}

/* The flow's dot product with the pixel at `tap`, which has a negative index beyond the border. */
TDI_INLINE float tdi_flow_along_pixel(const tdi_adjoint_pass *pass, const tdi_sample_args *args,
                                      tdi_place tap, tdi_channels flow)
{
    const bool is_inside = tap.x >= 0 && tap.y >= 0;
    const tdi_channels pixel =
        tdi_load_channels(&pass->values, tap, is_inside ? pass->input_channels : 0);
    float sum = 0;
    for (int c = 0; c < TDI_MAX_CHANNELS; c++) {
        sum += flow.v[c] != 0 ? flow.v[c] * (is_inside ? pixel.v[c] : args->border_value[c]) : 0.0F;
    }
    return sum;
}

/* Scatters the flow around `at`, and returns the gradient by `at` if the pass has the values. */
TDI_INLINE tdi_coordinates tdi_scatter_sample(const tdi_adjoint_pass *pass,
                                              const tdi_adjoint_job *job, int64_t image,
                                              tdi_coordinates at, tdi_channels flow)
{
    const tdi_sample_args *args = &job->args.sample;
    const tdi_view target = job->target;
    const int32_t taps = args->taps;
    const int32_t border = args->border;
    const tdi_bounds columns = tdi_sample_bounds(target.width, border);
    const tdi_bounds rows = tdi_sample_bounds(target.height, border);
    const tdi_axis_taps across = tdi_sample_footprint(at.x, columns, taps);
    const tdi_axis_taps down = tdi_sample_footprint(at.y, rows, taps);
    tdi_coordinates grad = {0, 0};
    for (int j = 0; j < taps; j++) {
        const int32_t y = tdi_border_index(down.first + j, target.height, border);
        const float row_weight = tdi_tap_weight(down.fraction, j, taps);
        for (int i = 0; i < taps; i++) {
            const tdi_place tap = {image, tdi_border_index(across.first + i, target.width, border),
                                   y};
            const float column_weight = tdi_tap_weight(across.fraction, i, taps);
            if (target.data && tap.x >= 0 && tap.y >= 0) {
                tdi_add_channels(&target, tap, pass->input_channels, row_weight * column_weight,
                                 flow);
            }
            if (pass->values.data && taps > 1) {
                const float along = tdi_flow_along_pixel(pass, args, tap, flow);
                grad.x += tdi_tap_slope(across.fraction, i, taps) * row_weight * along;
                grad.y += tdi_tap_slope(down.fraction, j, taps) * column_weight * along;
            }
        }
    }
    grad.x = at.x > columns.low && at.x < columns.high ? grad.x : 0.0F;
    grad.y = at.y > rows.low && at.y < rows.high ? grad.y : 0.0F;
    return grad;
}

TDI_INLINE void tdi_scatter_to_map(const tdi_view *map_grad, const tdi_map *map, tdi_place result,
                                   tdi_coordinates grad)
{
    const tdi_channels pair = {{grad.x * map->gain[0], grad.y * map->gain[1]}};
    const int32_t taps = map->taps;
    const tdi_axis_taps across = tdi_map_footprint(map, 0, result.x, taps);
    const tdi_axis_taps down = tdi_map_footprint(map, 1, result.y, taps);
    for (int j = 0; j < taps; j++) {
        for (int i = 0; i < taps; i++) {
            const tdi_place tap = {result.image,
                                   tdi_clamp(across.first + i, 0, map->view.width - 1),
                                   tdi_clamp(down.first + j, 0, map->view.height - 1)};
            const float weight =
                tdi_tap_weight(across.fraction, i, taps) * tdi_tap_weight(down.fraction, j, taps);
            tdi_add_channels(map_grad, tap, 2, weight, pair);
        }
    }
}

TDI_INLINE void tdi_add_to_matrix_sums(tdi_matrix_sums *sums, int32_t mapping, tdi_place result,
                                       tdi_coordinates at, tdi_coordinates grad)
{
    const float point[3] = {(float)result.x, (float)result.y, 1};
    float by_row[3] = {grad.x, grad.y, 0};
    if (mapping == TDI_MAPPING_PERSPECTIVE && (grad.x != 0 || grad.y != 0)) {
        const float reciprocal = 1.0F / tdi_linear_form(sums->matrix + 6, point[0], point[1]);
        by_row[0] *= reciprocal;
        by_row[1] *= reciprocal;
        by_row[2] = -(grad.x != 0 ? by_row[0] * at.x : 0) - (grad.y != 0 ? by_row[1] * at.y : 0);
    }
    for (int k = 0; k < 9; k++) {
        sums->grad[k] += by_row[k / 3] * point[k % 3];
    }
}

TDI_INLINE tdi_matrix_sums tdi_start_matrix_sums(const tdi_adjoint_job *job, int64_t image)
{
    tdi_matrix_sums sums = {{0}, {0}};
    tdi_sample_matrix(&job->args.sample, job->args.sample.mapping, image, sums.matrix);
    return sums;
}

TDI_INLINE void tdi_sample_adjoint_at(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job,
                                      tdi_place result, tdi_matrix_sums *sums)
{
    const tdi_sample_args *args = &job->args.sample;
    const int32_t mapping = args->mapping;
    const tdi_channels flow = tdi_load_channels(&pass->flow, result, pass->result_channels);
    const tdi_coordinates at =
        tdi_sample_coordinates(args, mapping, sums->matrix, result.image, result.x, result.y);
    if (mapping == TDI_MAPPING_CLIPPED &&
        !tdi_is_covered(at, job->target.width, job->target.height)) {
        if (pass->operand_grad.data) {
            tdi_add_channels(&pass->operand_grad, result, pass->result_channels, 1, flow);
        }
        return;
    }
    const tdi_coordinates grad = tdi_scatter_sample(pass, job, result.image, at, flow);
    if (pass->values.data && mapping == TDI_MAPPING_MAP) {
        tdi_scatter_to_map(&pass->operand_grad, &args->from.map, result, grad);
    } else if (pass->values.data) {
        tdi_add_to_matrix_sums(sums, mapping, result, at, grad);
    }
}

TDI_INLINE bool tdi_wants_matrix_grad(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job)
{
    return pass->operand_grad.data && job->args.sample.mapping <= TDI_MAPPING_PERSPECTIVE;
}

/* Adds the sums to the gradient of the matrix as it was given. If the stage used its inverse B,
 * then that gradient is -B^T sums B^T. */
TDI_INLINE void tdi_finish_matrix_sums(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job,
                                       int64_t image, const tdi_matrix_sums *sums)
{
    const int32_t mapping = job->args.sample.mapping;
    const tdi_matrix_view *matrices = &job->args.sample.from.matrices;
    double given[9];
    double inverse[9];
    tdi_read_matrix(matrices, mapping, image, given);
    tdi_invert_matrix(given, mapping, inverse);
    for (int k = 0; k < (mapping == TDI_MAPPING_PERSPECTIVE ? 9 : 6); k++) {
        double through_inverse = 0;
        for (int s = 0; s < 9; s++) {
            const double factor = inverse[s / 3 * 3 + k / 3] * inverse[k % 3 * 3 + s % 3];
            through_inverse -= sums->grad[s] != 0 ? factor * sums->grad[s] : 0;
        }
        const double term = matrices->is_forward ? through_inverse : sums->grad[k];
        char *at = tdi_view_at(&pass->operand_grad, image, k % 3, k / 3);
        if (matrices->is_double) {
            TDI_ADD_TO((double *)at, term);
        } else {
            TDI_ADD_TO((float *)at, (float)term);
        }
    }
}

#endif
