#include "image/tables.h"

enum {
    MAX_TABLES = 2
};

typedef struct table {
    const float **values; /* the job's own pointer */
    int64_t bytes;
} table;

static table taps_of(const float **values, int32_t radius)
{
    return (table){values, (2 * (int64_t)radius + 1) * (int64_t)sizeof(float)};
}

static int find_tables(tdi_heavy_kind kind, tdi_heavy_args *args, table tables[MAX_TABLES])
{
    if (kind == TDI_HEAVY_SEPARABLE) {
        tables[0] = taps_of(&args->separable.taps_x, args->window.radius_x);
        tables[1] = taps_of(&args->separable.taps_y, args->window.radius_y);
        return 2;
    }
    if (kind == TDI_HEAVY_BELL_THRESHOLD) {
        tables[0] = taps_of(&args->bell_threshold.taps, args->window.radius_x);
        return 1;
    }
    if (kind == TDI_HEAVY_STENCIL && args->stencil.table != NULL) {
        const tdi_patch footprint = args->stencil.footprint;
        tables[0] = (table){&args->stencil.table,
                            (int64_t)sizeof(float) * footprint.width * footprint.height};
        return 1;
    }
    return 0;
}

int64_t tdi_table_bytes(const tdi_pass *pass)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        tdi_heavy_args args = pass->jobs[i].heavy;
        table tables[MAX_TABLES];
        const int count = find_tables(pass->heavy, &args, tables);
        for (int k = 0; k < count; k++) {
            bytes += tables[k].bytes;
        }
    }
    return bytes;
}

int64_t tdi_move_tables(tdi_heavy_kind kind, tdi_job *job, char *room, const char *address)
{
    table tables[MAX_TABLES];
    const int count = find_tables(kind, &job->heavy, tables);
    int64_t used = 0;
    for (int k = 0; k < count; k++) {
        memcpy(room + used, *tables[k].values, (size_t)tables[k].bytes);
        *tables[k].values = (const float *)(address + used);
        used += tables[k].bytes;
    }
    return used;
}
