/* A kernel's parameter types, read from a mangled name. */
#ifndef TDI_RAW_SIGNATURE_H
#define TDI_RAW_SIGNATURE_H

#include "base/arena.h"
#include "treadle/module.h"

/* Reads the symbol of `tdi_signature<void(PARAMETERS), ...>` into all of each parameter but its
 * name, size and alignment. False, whatever the text, unless it spells exactly `count` types in the
 * part of the Itanium ABI that is known here. The types' names live in `arena`. */
bool tdi_signature_read(const char *symbol, tdi_arena *arena, td_parameter *parameters, int count);

#endif
