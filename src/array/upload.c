#include "array/upload.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

/* An upload waits for the stream. For a source this small, seeing that it is unchanged is cheaper.
 */
enum {
    MOST_REMEMBERED_BYTES = 64 * 1024
};

struct tdi_upload {
    tdi_upload *next;
    td_array *staged;
    td_array *src;
    const char *span; /* the bytes that `src` spans, or NULL if they are too many to remember */
    size_t span_bytes;
    bool was_sent;
    char sent[];
};

td_status tdi_upload_add(tdi_upload **list, td_array *staged, const td_array *src)
{
    const tdi_extent extent = tdi_array_extent(src);
    const bool is_small = extent.high - extent.low <= MOST_REMEMBERED_BYTES;
    const size_t span_bytes = is_small ? extent.high - extent.low : 0;
    tdi_upload *upload = calloc(1, sizeof *upload + span_bytes);
    if (upload == NULL) {
        return tdi_no_memory();
    }
    upload->next = *list;
    upload->staged = td_array_retain(staged);
    upload->src = td_array_retain(src);
    upload->span = is_small ? src->data - ((uintptr_t)src->data - extent.low) : NULL;
    upload->span_bytes = span_bytes;
    *list = upload;
    return TD_OK;
}

static td_status refresh(tdi_upload *upload, td_stream *stream)
{
    TDI_TRY(td_array_wait(upload->src, NULL));
    if (upload->was_sent && memcmp(upload->sent, upload->span, upload->span_bytes) == 0) {
        return TD_OK;
    }
    upload->was_sent = false;
    TDI_TRY(td_array_copy(stream, upload->staged, upload->src));
    if (upload->span != NULL) {
        memcpy(upload->sent, upload->span, upload->span_bytes);
        upload->was_sent = true;
    }
    return TD_OK;
}

td_status tdi_uploads_refresh(tdi_upload *list, td_stream *stream)
{
    for (tdi_upload *upload = list; upload != NULL; upload = upload->next) {
        TDI_TRY(refresh(upload, stream));
    }
    return TD_OK;
}

void tdi_uploads_free(tdi_upload *list)
{
    while (list != NULL) {
        tdi_upload *done = list;
        list = done->next;
        td_array_release(done->staged);
        td_array_release(done->src);
        free(done);
    }
}
