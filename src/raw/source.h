/* A text and flags that were written for nvcc, as a source that NVRTC and the CPU's runner take. */
#ifndef TDI_RAW_SOURCE_H
#define TDI_RAW_SOURCE_H

#include "base/arena.h"
#include "jit/module.h"
#include "treadle/module.h"

/* source.c: the result lives in `arena`. */
td_status tdi_source_prepare(td_device *device, const char *text, const td_compile_options *options,
                             tdi_arena *arena, tdi_source *out);

/* flags.c: adds at most `count` options to `out`. One that has a value is "--long-name=value". */
td_status tdi_flags_translate(const char *const *flags, int count, tdi_arena *arena,
                              const char **out, int *out_count);

#define TDI_INCLUDE_OPTION "--include-path="
#define TDI_PRE_INCLUDE_OPTION "--pre-include="

/* includes.c: hashes every file on disk that the text and options could include. False if those
 * cannot be known, as when a macro names one. */
bool tdi_includes_hash(const tdi_source *source, tdi_hash *out);

/* The formatted text in `arena`, or NULL if memory ran out. */
const char *tdi_keep_format(tdi_arena *arena, const char *format, ...) TDI_PRINTF(2);

#endif
