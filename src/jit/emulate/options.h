/* NVRTC's options, in the host compiler's terms. Those that only tune GPU code are ignored. */
#ifndef TDI_JIT_EMULATE_OPTIONS_H
#define TDI_JIT_EMULATE_OPTIONS_H

#include "jit/compiler.h"
#include "jit/module.h"

typedef struct tdi_host_options {
    /* -D, -U and --pre-include, as lines that follow the prelude, whose names they must not change.
     */
    tdi_text directives;
    tdi_command include_flags;
    const char *standard;
    bool contracts; /* a * b + c may round once */
    bool debugs;
    bool is_quiet;
} tdi_host_options;

/* The caller frees `out`, even after a failure. */
td_status tdi_host_options_read(const tdi_source *source, tdi_host_options *out);

void tdi_host_options_free(tdi_host_options *options);

#endif
