/* The disk cache of compiled code. It only ever saves time: an entry that is missing, damaged or
 * cannot be written is not an error. */
#ifndef TDI_JIT_CACHE_H
#define TDI_JIT_CACHE_H

#include "base/hash.h"
#include "base/status.h"

/* Bytes from malloc. */
typedef struct tdi_blob {
    char *data;
    size_t size;
} tdi_blob;

/* TREADLE_CACHE_DIR, else treadle/VERSION in the user's cache folder. It may not exist yet. */
const char *tdi_cache_folder(void);

/* Uses another folder from now on; NULL is the usual one. */
td_status tdi_cache_move(const char *path);

/* Whether a sound entry was found. The caller frees `out->data`. */
bool tdi_cache_read(tdi_hash key, tdi_blob *out);

/* Readers see the whole entry or none of it. */
void tdi_cache_write(tdi_hash key, const tdi_blob *blob);

#endif
