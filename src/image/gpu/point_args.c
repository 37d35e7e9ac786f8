#include "image/gpu/point_args.h"

#include "base/status.h"
#include "device/memory.h"

static int64_t table_bytes(const tdi_pass *pass)
{
    return pass->image_count * (int64_t)sizeof(tdi_point_args);
}

td_status tdi_send_point_args(const tdi_pass *pass, td_stream *stream, tdi_point_args *slots)
{
    for (int i = 0; i < pass->point_count; i++) {
        slots[i].each = NULL;
    }
    for (int i = 0; i < pass->point_count; i++) {
        const tdi_point *point = &pass->points[i];
        if (point->is_per_image) {
            void *table = NULL;
            TDI_TRY(tdi_alloc(stream, table_bytes(pass), &table));
            slots[i].each = table;
            TDI_TRY(tdi_copy_bytes_now(stream, table, point->args, table_bytes(pass)));
        } else if (point->args != NULL) {
            slots[i] = *point->args;
        }
    }
    return TD_OK;
}

void tdi_free_point_args(const tdi_pass *pass, td_stream *stream, const tdi_point_args *slots)
{
    for (int i = 0; i < pass->point_count; i++) {
        if (pass->points[i].is_per_image && slots[i].each != NULL) {
            tdi_free(stream, (void *)slots[i].each, table_bytes(pass));
        }
    }
}
