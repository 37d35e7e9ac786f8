/* Loading what the host's compiler has built. */
#ifndef TDI_JIT_LIBRARY_H
#define TDI_JIT_LIBRARY_H

#include "jit/folder.h"

typedef struct tdi_library {
    void *handle; /* from dlopen */
    void *entry;
    int file; /* kept open under ASan, else -1 */
} tdi_library;

/* Loads a shared library, by way of a file in `folder`. It must export `entry`. */
td_status tdi_library_open(const tdi_blob *object, const tdi_path *folder, const char *entry,
                           tdi_library *out);

void tdi_library_close(const tdi_library *library);

#endif
