#include "image/gpu/tiling.h"

static const tdi_builtin sample_kernel = {"td_sample", "image/gpu/sample.cu",
                                          tdi_specialise_image_kernel};

/* The tallest tile whose box of taps fits in shared memory, judging by the first matrix. */
static int32_t most_sample_rows(const tdi_pass *pass, int32_t width)
{
    const tdi_sample_args *args = &pass->jobs[0].heavy.sample;
    const float *m = args->matrix;
    const double scale = args->mapping == TDI_MAPPING_PERSPECTIVE ? 1.0 / fabsf(m[8]) : 1;
    const int32_t cell_bytes = 4 * (pass->inner.dtype == TD_U8 ? 1 : pass->inner.channels);
    for (int32_t rows = 32; rows >= 8; rows /= 2) {
        const double across =
            scale * (fabsf(m[0]) * (float)width + fabsf(m[1]) * (float)rows) + args->taps + 7;
        const double down =
            scale * (fabsf(m[3]) * (float)width + fabsf(m[4]) * (float)rows) + args->taps;
        if (across * down * cell_bytes <= TDI_SAMPLE_BOX_BYTES) {
            return rows;
        }
    }
    return 16;
}

void tdi_schedule_sample(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    const tdi_sample_args *args = &pass->jobs[0].heavy.sample;
    const bool has_small_cells = pass->inner.dtype == TD_U8 || pass->inner.channels == 1;
    use_block_tiles(schedule, &sample_kernel, has_small_cells ? 2 : 1, BLOCK_WARPS);
    schedule->variant.method = args->taps;
    schedule->variant.mapping = args->mapping;
    schedule->tile_rows =
        choose_rows(pass, schedule->tile_width, 8, most_sample_rows(pass, schedule->tile_width),
                    8 * (int64_t)multiprocessors);
}
