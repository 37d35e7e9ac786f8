/* The host's C++ compiler, as a program to run. */
#ifndef TDI_JIT_EMULATE_COMPILER_H
#define TDI_JIT_EMULATE_COMPILER_H

#include "base/text.h"
#include "jit/emulate/folder.h"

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

/* Adds the compiler (CXX, else c++) to a cache key, without running it. */
td_status tdi_compiler_identify(tdi_hash *hash);

/* Runs the compiler with `arguments`, and frees them. What it prints is added to `log`, and is also
 * the message if it fails. */
td_status tdi_compiler_run(tdi_command *arguments, const tdi_path *folder, tdi_text *log);

#endif
