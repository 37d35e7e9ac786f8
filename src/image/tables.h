/* The tables in host memory that a job points to. What keeps a job, or sends it to a GPU, must take
 * them along. */
#ifndef TDI_IMAGE_TABLES_H
#define TDI_IMAGE_TABLES_H

#include "image/pass.h"

/* Of all the pass's jobs. */
int64_t tdi_table_bytes(const tdi_pass *pass);

/* Copies the job's tables to `room`, and points the job at where `room` will be read: `address`.
 * Returns their bytes. */
int64_t tdi_move_tables(tdi_heavy_kind kind, tdi_job *job, char *room, const char *address);

#endif
