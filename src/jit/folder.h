/* A private temporary folder, and whole files in it. */
#ifndef TDI_JIT_FOLDER_H
#define TDI_JIT_FOLDER_H

#include "base/status.h"
#include "jit/cache.h"

typedef struct tdi_path {
    char text[1024];
} tdi_path;

/* Makes a folder in TMPDIR, else /tmp. Its path is absolute. Until it is removed, it counts as a
 * compilation that is under way. */
td_status tdi_folder_new(tdi_path *out);

/* Removes the folder with all that is in it. */
void tdi_folder_remove(const tdi_path *folder);

/* The path of a file with a short name of the library's own. */
tdi_path tdi_folder_path(const tdi_path *folder, const char *name);

/* Writes a file, and makes the folders that lead to it. `name` may not leave `folder`. */
td_status tdi_folder_write(const tdi_path *folder, const char *name, const void *data, size_t size);

/* The caller frees `out->data`, which ends with a zero that `out->size` does not count. */
td_status tdi_folder_read(const tdi_path *folder, const char *name, tdi_blob *out);

#endif
