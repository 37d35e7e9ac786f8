/* The kernels that a source text seems to define. No macro is expanded and no file included, so the
 * list is a guess: it saves compilations and improves messages, and nothing more. */
#ifndef TDI_RAW_DECLARATIONS_H
#define TDI_RAW_DECLARATIONS_H

#include "base/arena.h"
#include "treadle/base.h"

typedef struct tdi_kernel_declaration {
    struct tdi_kernel_declaration *next;
    const char *name; /* with its namespaces */
    bool is_template;
    const char **parameter_names;
    int parameter_count;
    /* What NVRTC said of it, or NULL. */
    const char *symbol;
    const char *signature;
} tdi_kernel_declaration;

/* Lists each name once. The list lives in `arena`. */
td_status tdi_declarations_read(const char *source, tdi_arena *arena, tdi_kernel_declaration **out);

/* The one called `name`, or the template of which that is an instance, or NULL. */
const tdi_kernel_declaration *tdi_declarations_find(const tdi_kernel_declaration *first,
                                                    const char *name);

#endif
