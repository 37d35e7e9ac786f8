#include "jit/compiler.h"

#include "base/intern.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void tdi_command_add(tdi_command *command, const char *prefix, const char *rest)
{
    tdi_text_append(&command->words, "%s%s%c", prefix, rest, '\0');
    command->count++;
}

void tdi_command_add_words(tdi_command *command, const char *words)
{
    for (words += strspn(words, " "); *words != '\0'; words += strspn(words, " ")) {
        const int length = (int)strcspn(words, " ");
        tdi_text_append(&command->words, "%.*s%c", length, words, '\0');
        command->count++;
        words += length;
    }
}

void tdi_command_add_all(tdi_command *command, const tdi_command *other)
{
    command->words.failed |= other->words.failed;
    for (size_t at = 0; at < other->words.length; at += strlen(other->words.data + at) + 1) {
        tdi_command_add(command, other->words.data + at, "");
    }
}

typedef struct compiler {
    tdi_path program;
    const char *arguments; /* what follows the program in CC or CXX, as in "zig c++" */
    struct stat facts;
    bool is_spare;
} compiler;

static const char *_Atomic spare_compiler;

td_status tdi_compiler_set_spare(const char *path)
{
    spare_compiler = tdi_intern(path);
    return spare_compiler != NULL ? TD_OK : tdi_no_memory();
}

static bool try_program(const char *folder, int folder_length, const char *name, int name_length,
                        compiler *out)
{
    snprintf(out->program.text, sizeof out->program.text, "%.*s%s%.*s", folder_length, folder,
             folder_length > 0 ? "/" : "", name_length, name);
    out->arguments = name + name_length;
    return stat(out->program.text, &out->facts) == 0 && S_ISREG(out->facts.st_mode) &&
           access(out->program.text, X_OK) == 0;
}

static bool try_command(const char *name, compiler *out)
{
    const int length = (int)strcspn(name, " ");
    if (memchr(name, '/', (size_t)length) != NULL) {
        return try_program("", 0, name, (int)strlen(name), out) ||
               try_program("", 0, name, length, out);
    }
    const char *path = getenv("PATH");
    for (const char *folder = path != NULL ? path : "/usr/bin:/bin"; folder != NULL;) {
        const char *colon = strchr(folder, ':');
        const int folder_length = (int)strcspn(folder, ":");
        if (folder_length > 0 && try_program(folder, folder_length, name, length, out)) {
            return true;
        }
        folder = colon != NULL ? colon + 1 : NULL;
    }
    return false;
}

static bool try_spare(tdi_language language, compiler *out)
{
    const char *zig = spare_compiler;
    out->is_spare = zig != NULL && try_program("", 0, zig, (int)strlen(zig), out);
    /* By default it builds for this very processor, which the cache's keys do not tell from others,
     * hands a preprocessed file to the system's linker, and adds UBSan to unoptimised code. */
    out->arguments = language == TDI_C ? "cc -mcpu=baseline"
                                       : "c++ -mcpu=baseline -x c++ -fno-sanitize=undefined";
    return out->is_spare;
}

static const char *setting_or(const char *variable, const char *otherwise)
{
    const char *setting = getenv(variable);
    return setting != NULL && *setting != '\0' ? setting : otherwise;
}

static td_status find_compiler(tdi_language language, compiler *out)
{
    const bool is_c = language == TDI_C;
    const char *variable = is_c ? "CC" : "CXX";
    const char *chosen = setting_or(variable, NULL);
    const char *name = chosen != NULL ? chosen : is_c ? "cc" : "c++";
    out->is_spare = false;
    if (try_command(name, out) ||
        (chosen == NULL &&
         ((is_c && try_command(setting_or("CXX", "c++"), out)) || try_spare(language, out)))) {
        return TD_OK;
    }
    return tdi_fail(TD_UNSUPPORTED,
                    "%s on the CPU needs a %s compiler, and '%s' was not found. Name one in %s, or "
                    "leave that unset and run: pip install 'treadle[cc]'",
                    is_c ? "a kernel" : "CUDA C", is_c ? "C" : "C++", name, variable);
}

td_status tdi_compiler_identify(tdi_language language, tdi_hash *hash)
{
    compiler found;
    TDI_TRY(find_compiler(language, &found));
    char version[48];
    snprintf(version, sizeof version, "%lld %lld", (long long)found.facts.st_size,
             (long long)found.facts.st_mtime);
    *hash = tdi_hash_string(tdi_hash_string(*hash, found.program.text), found.arguments);
    *hash = tdi_hash_string(*hash, version);
    return TD_OK;
}

/* Gives an errno value. */
static int spawn(char **words, char **variables, const char *log, pid_t *child)
{
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    if (error != 0) {
        return error;
    }
    if (posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) != 0 ||
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                         0600) != 0 ||
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO) != 0) {
        error = ENOMEM;
    } else {
        error = posix_spawn(child, words[0], &files, NULL, words, variables);
    }
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static size_t count_variables(void)
{
    size_t count = 0;
    while (environ != NULL && environ[count] != NULL) {
        count++;
    }
    return count;
}

static td_status run(const tdi_command *command, const tdi_path *folder, int *outcome)
{
    const size_t variable_count = count_variables();
    char *word = command->words.failed ? NULL : command->words.data;
    /* The words, then the environment, each ended by NULL. */
    char **words = (char **)calloc((size_t)command->count + variable_count + 2, sizeof *words);
    if (word == NULL || command->count < 1 || words == NULL) {
        free((void *)words);
        return tdi_no_memory();
    }
    for (int i = 0; i < command->count; i++, word += strlen(word) + 1) {
        words[i] = word;
    }
    char **variables = words + command->count + 1;
    for (size_t i = 0, kept = 0; i < variable_count; i++) {
        /* A sanitizer that this process preloads would fail the compiler for its leaks. */
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) {
            variables[kept++] = environ[i];
        }
    }
    pid_t child = 0;
    const tdi_path log = tdi_folder_path(folder, "log");
    const int error = spawn(words, variables, log.text, &child);
    free((void *)words);
    if (error != 0) {
        return tdi_fail(TD_UNSUPPORTED, "cannot start the compiler %s: %s", command->words.data,
                        strerror(error));
    }
    /* If the program ignores SIGCHLD the outcome is lost, and a failure shows as a missing file. */
    while (waitpid(child, outcome, 0) < 0 && errno == EINTR) {
    }
    return TD_OK;
}

/* The folder is gone by the time that anybody reads the log. */
static void shorten_paths(char *log, const tdi_path *folder)
{
    const size_t length = strlen(folder->text);
    char *kept = log;
    while (*log != '\0') {
        if (strncmp(log, folder->text, length) == 0 && log[length] == '/') {
            log += length + 1;
        } else {
            *kept++ = *log++;
        }
    }
    *kept = '\0';
}

td_status tdi_compiler_run(tdi_language language, tdi_command *arguments, const tdi_path *folder,
                           tdi_text *log)
{
    compiler found;
    tdi_command command = {0};
    tdi_blob output = {0};
    int outcome = 0;
    td_status status = find_compiler(language, &found);
    if (status != TD_OK) {
        goto done;
    }
    tdi_command_add(&command, found.program.text, "");
    tdi_command_add_words(&command, found.arguments);
    tdi_command_add_all(&command, arguments);
    status = run(&command, folder, &outcome);
    if (status == TD_OK) {
        status = tdi_folder_read(folder, "log", &output);
    }
    if (status != TD_OK) {
        goto done;
    }
    shorten_paths(output.data, folder);
    tdi_text_append(log, "%s", output.data);
    if (outcome != 0) {
        status = output.size > 0 ? tdi_fail(TD_COMPILE_FAILED, "%s", output.data)
                                 : tdi_fail(TD_COMPILE_FAILED, "%s failed, and printed nothing",
                                            found.program.text);
    }
done:
    free(output.data);
    tdi_text_discard(&command.words);
    tdi_text_discard(&arguments->words);
    return status;
}

td_status tdi_compiler_build(tdi_language language, tdi_command *arguments, const tdi_path *folder,
                             tdi_text *log, tdi_blob *out)
{
    tdi_command_add(arguments, "-o", tdi_folder_path(folder, "built.so").text);
    /* The C library and the sanitizers come from this process: linking to them takes longer than
     * compiling a small kernel. */
    tdi_command_add_words(arguments, "-pipe -shared -nostdlib -Wl,-Bsymbolic");
    /* For libgcc, zig would spend seconds on a library with its own versions of libm's functions.
     */
    compiler found;
    if (find_compiler(language, &found) == TD_OK && !found.is_spare) {
        tdi_command_add_words(arguments, "-lgcc");
    }
    TDI_TRY(tdi_compiler_run(language, arguments, folder, log));
    return tdi_folder_read(folder, "built.so", out);
}
