/* Adding a pass to a graph. */
#include "base/status.h"
#include "device/capture.h"
#include "image/tables.h"

#include <stdlib.h>
#include <string.h>

/* A pass with its own copy of all that it points to. After the jobs come the points' arguments, the
 * frames and the tables. */
typedef struct recorded_pass {
    tdi_pass pass;
    tdi_job jobs[];
} recorded_pass;

static size_t args_count(const tdi_pass *pass, const tdi_point *point)
{
    return point->is_per_image ? (size_t)pass->image_count : point->args != NULL;
}

static size_t point_bytes(const tdi_pass *pass)
{
    size_t count = 0;
    for (int i = 0; i < pass->point_count; i++) {
        count += args_count(pass, &pass->points[i]);
    }
    return count * sizeof(tdi_point_args);
}

/* Returns the end of what it took from `room`. */
static void *move_point_args(tdi_point_args *room, tdi_pass *pass)
{
    for (tdi_point *point = pass->points; point < pass->points + pass->point_count; point++) {
        const size_t count = args_count(pass, point);
        if (count > 0) {
            point->args = memcpy(room, point->args, count * sizeof *room);
            room += count;
        }
    }
    return room;
}

static td_status run(void *recorded)
{
    return tdi_cpu_run(&((const recorded_pass *)recorded)->pass);
}

td_status tdi_cpu_record(const tdi_pass *pass, td_stream *stream)
{
    const size_t job_bytes = (size_t)pass->job_count * sizeof(tdi_job);
    const size_t frame_bytes =
        pass->frames != NULL ? (size_t)pass->job_count * sizeof(tdi_frame) : 0;
    recorded_pass *copy = malloc(sizeof *copy + job_bytes + point_bytes(pass) + frame_bytes +
                                 (size_t)tdi_table_bytes(pass));
    if (copy == NULL) {
        return tdi_no_memory();
    }
    copy->pass = *pass;
    copy->pass.jobs = memcpy(copy->jobs, pass->jobs, job_bytes);
    char *room = move_point_args((tdi_point_args *)(copy->jobs + pass->job_count), &copy->pass);
    if (pass->frames != NULL) {
        copy->pass.frames = memcpy(room, pass->frames, frame_bytes);
        room += frame_bytes;
    }
    for (int64_t i = 0; i < pass->job_count; i++) {
        room += tdi_move_tables(pass->heavy, &copy->jobs[i], room, room);
    }
    return tdi_capture_call(stream, run, free, copy);
}
