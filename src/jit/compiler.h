/* The host's C or C++ compiler, as a program to run. */
#ifndef TDI_JIT_COMPILER_H
#define TDI_JIT_COMPILER_H

#include "base/text.h"
#include "jit/folder.h"

/* Words, each ended by a zero. Starts as {0}; like its text, it is checked only when used. */
typedef struct tdi_command {
    tdi_text words;
    int count;
} tdi_command;

/* Adds one word, whatever is in it: `prefix` and `rest` joined. */
void tdi_command_add(tdi_command *command, const char *prefix, const char *rest);

/* Adds each of the words that spaces separate. */
void tdi_command_add_words(tdi_command *command, const char *words);

void tdi_command_add_all(tdi_command *command, const tdi_command *other);

typedef enum tdi_language {
    TDI_C,   /* CC, else cc, else the C++ compiler: so the arguments must include -x c */
    TDI_CXX, /* CXX, else c++ */
} tdi_language;

/* Names the zig program of the `cc` extra, which serves where no compiler is set or installed. */
td_status tdi_compiler_set_spare(const char *path);

/* Adds the compiler to a cache key, without running it. */
td_status tdi_compiler_identify(tdi_language language, tdi_hash *hash);

/* Runs the compiler with `arguments`, and frees them. What it prints is added to `log`, and is also
 * the message if it fails. */
td_status tdi_compiler_run(tdi_language language, tdi_command *arguments, const tdi_path *folder,
                           tdi_text *log);

/* The same, to make a shared library. The caller frees `out->data`. */
td_status tdi_compiler_build(tdi_language language, tdi_command *arguments, const tdi_path *folder,
                             tdi_text *log, tdi_blob *out);

#endif
