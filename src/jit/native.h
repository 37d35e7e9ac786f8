/* Generated C, compiled for this processor. */
#ifndef TDI_JIT_NATIVE_H
#define TDI_JIT_NATIVE_H

#include "jit/library.h"

/* Compiles `source`, or finds it in the disk cache, and loads it. It must define `entry`.
 * Unless it `vectorises`, the slowest optimisations are left out. */
td_status tdi_native_build(const char *source, bool vectorises, const char *entry,
                           tdi_library *out);

#endif
