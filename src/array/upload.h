/* Host arrays that a graph reads but a GPU cannot. Before a replay they are copied to the GPU. */
#ifndef TDI_ARRAY_UPLOAD_H
#define TDI_ARRAY_UPLOAD_H

#include "array/array.h"

/* A list, which starts as NULL. */
typedef struct tdi_upload tdi_upload;

/* Retains both arrays. */
td_status tdi_upload_add(tdi_upload **list, td_array *staged, const td_array *src);

td_status tdi_uploads_refresh(tdi_upload *list, td_stream *stream);

void tdi_uploads_free(tdi_upload *list);

#endif
