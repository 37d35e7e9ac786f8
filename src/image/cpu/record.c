/* Adding a pass to a graph. */
#include "base/status.h"
#include "device/capture.h"
#include "image/pass.h"

#include <stdlib.h>
#include <string.h>

/* A pass with its own copy of all that it points to. The taps follow the jobs. */
typedef struct recorded_pass {
    tdi_pass pass;
    tdi_point_args point_args[TDI_MAX_POINTS];
    tdi_job jobs[];
} recorded_pass;

static size_t tap_count(int32_t radius)
{
    return 2 * (size_t)radius + 1;
}

static float *move_taps(float *room, const float **taps, int32_t radius)
{
    *taps = memcpy(room, *taps, tap_count(radius) * sizeof *room);
    return room + tap_count(radius);
}

static td_status run(void *recorded)
{
    return tdi_cpu_run(&((const recorded_pass *)recorded)->pass);
}

td_status tdi_cpu_record(const tdi_pass *pass, td_stream *stream)
{
    const size_t job_bytes = (size_t)pass->job_count * sizeof(tdi_job);
    const int64_t jobs_with_taps = pass->heavy == TDI_HEAVY_SEPARABLE ? pass->job_count : 0;
    size_t taps = 0;
    for (int64_t i = 0; i < jobs_with_taps; i++) {
        const tdi_window *window = &pass->jobs[i].heavy.window;
        taps += tap_count(window->radius_x) + tap_count(window->radius_y);
    }
    recorded_pass *copy = malloc(sizeof *copy + job_bytes + taps * sizeof(float));
    if (copy == NULL) {
        return tdi_no_memory();
    }
    copy->pass = *pass;
    copy->pass.jobs = memcpy(copy->jobs, pass->jobs, job_bytes);
    for (int i = 0; i < pass->point_count; i++) {
        if (pass->points[i].args != NULL) {
            copy->point_args[i] = *pass->points[i].args;
            copy->pass.points[i].args = &copy->point_args[i];
        }
    }
    float *room = (float *)(copy->jobs + pass->job_count);
    for (int64_t i = 0; i < jobs_with_taps; i++) {
        tdi_separable_args *args = &copy->jobs[i].heavy.separable;
        room = move_taps(room, &args->taps_x, args->window.radius_x);
        room = move_taps(room, &args->taps_y, args->window.radius_y);
    }
    return tdi_capture_call(stream, run, free, copy);
}
