/* The declarations at namespace scope, found from brackets and keywords alone. What is not valid
 * C++ gives a wrong outline, and then the compiler reports it. */
#ifndef TDI_JIT_EMULATE_OUTLINE_H
#define TDI_JIT_EMULATE_OUTLINE_H

#include "base/arena.h"
#include "jit/emulate/abi.h"
#include "jit/emulate/tokens.h"

typedef struct tdi_declaration {
    struct tdi_declaration *previous;
    struct tdi_declaration *next;
    const char *scope; /* "" or "outer::inner::" */
    int begin;
    int end;
    int parameters; /* the bracket that opens a function's parameters, else -1 */
    int name;       /* the first token of a function's name */
    int bound;      /* the parameter that a kernel tests its thread's index against, else -1 */
    tdi_thread_order order;
    bool is_template;
    bool is_reached; /* by the latest tdi_may_reach */
} tdi_declaration;

typedef struct tdi_outline {
    tdi_declaration *first;
    tdi_declaration *last;
} tdi_outline;

/* Outlines the tokens from `begin` to before `end`. The result lives in `arena`. */
td_status tdi_outline_read(const tdi_tokens *tokens, int begin, int end, tdi_arena *arena,
                           tdi_outline *out);

/* The token after this one, or after the attribute, brackets or template arguments it starts. */
int tdi_skip_group(const tdi_tokens *tokens, int index);

/* Moves `text` into `arena`. NULL if memory ran out. */
const char *tdi_keep_text(tdi_arena *arena, tdi_text *text);

#endif
