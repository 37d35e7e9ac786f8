/* Turns preprocessed CUDA C into C++, by the few edits that macros cannot make. */
#ifndef TDI_JIT_EMULATE_TRANSLATE_H
#define TDI_JIT_EMULATE_TRANSLATE_H

#include "jit/emulate/outline.h"

/* The word between the prelude and the user's text. */
#define TDI_PRELUDE_END "__tdi_end_of_prelude"

/* Appends C++ to `out`, and lines about doubtful code to `warnings`. With `vectorise`, it spends
 * compile time on loops that can be vectorised. */
td_status tdi_translate(tdi_tokens *tokens, bool vectorise, tdi_text *out, tdi_text *warnings);

/* What the steps of a translation share. */
typedef struct tdi_translation {
    tdi_tokens *tokens;
    int source_begin; /* the user's first token */
    tdi_outline prelude;
    tdi_outline source;
    tdi_arena arena;
    tdi_text exports; /* what follows the source */
} tdi_translation;

/* Refuses what only a GPU can run. */
td_status tdi_refuse_gpu_features(const tdi_translation *translation);

/* Lets the compiler vectorise over the usual ways to spell and to test a thread's place in the
 * grid. */
td_status tdi_count_threads(tdi_translation *translation);

/* The end of `blockIdx.x * blockDim.x + threadIdx.x`, if some spelling starts at `begin`; else -1.
 */
int tdi_thread_index_end(const tdi_tokens *tokens, int begin);

#define TDI_WIDE_INTEGERS "const int unsigned long size_t uint int32_t uint32_t int64_t uint64_t"

/* Whether `name` follows a type of at least 32 bits, which follows one of `starts`. */
bool tdi_is_wide_integer(const tdi_tokens *tokens, int name, const char *starts);

/* Lets a kernel that can run in rows take its grid-stride loop a round at a time, if it has one. */
td_status tdi_split_rounds(tdi_translation *translation, tdi_declaration *kernel);

/* Whether a word that `is_sought` is in `function`, or in any of the source that it may use. */
bool tdi_may_reach(tdi_translation *translation, const tdi_declaration *function,
                   bool (*is_sought)(const tdi_tokens *tokens, int index));

/* Keeps a warp's lanes in step around stores to volatile memory, and warns of them. */
td_status tdi_keep_warps_in_step(tdi_translation *translation, tdi_text *warnings);

/* The name that the declaration around the `volatile` at `index` introduces, else -1. */
int tdi_volatile_name(const tdi_tokens *tokens, int index, int end);

/* Makes loops that poll an atomic or a volatile variable give way to the rest of their block. */
void tdi_pause_spinning_loops(tdi_translation *translation);

/* Describes each kernel and global variable after its definition, and lists them in `exports`. */
td_status tdi_export_names(tdi_translation *translation);

/* Drops the prelude's functions that the source cannot reach: they are most of a small build. */
void tdi_prune_prelude(tdi_translation *translation);

#endif
