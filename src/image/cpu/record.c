/* Adding a pass to a graph. */
#include "base/status.h"
#include "device/capture.h"
#include "image/tables.h"

#include <stdlib.h>
#include <string.h>

/* A pass with its own copy of all that it points to. The tables follow the jobs. */
typedef struct recorded_pass {
    tdi_pass pass;
    tdi_point_args point_args[TDI_MAX_POINTS];
    tdi_job jobs[];
} recorded_pass;

static td_status run(void *recorded)
{
    return tdi_cpu_run(&((const recorded_pass *)recorded)->pass);
}

td_status tdi_cpu_record(const tdi_pass *pass, td_stream *stream)
{
    const size_t job_bytes = (size_t)pass->job_count * sizeof(tdi_job);
    recorded_pass *copy = malloc(sizeof *copy + job_bytes + (size_t)tdi_table_bytes(pass));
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
    char *room = (char *)(copy->jobs + pass->job_count);
    for (int64_t i = 0; i < pass->job_count; i++) {
        room += tdi_move_tables(pass->heavy, &copy->jobs[i], room, room);
    }
    return tdi_capture_call(stream, run, free, copy);
}
