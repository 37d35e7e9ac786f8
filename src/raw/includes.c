/* NVRTC does not say which files it read. So every file that a directive could mean is hashed,
 * whatever conditions or comments are around the directive. */
#include "device/nvrtc.h"
#include "raw/source.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_FILES = 512,
    MAX_DEPTH = 32
};

typedef struct search {
    const char *const *options;
    int option_count;
    tdi_hash hash;
    struct {
        dev_t device;
        ino_t inode;
    } visited[MAX_FILES];
    int visited_count;
    int depth;
} search;

static bool visit_text(search *s, const char *path, const char *text);

static bool was_visited(const search *s, const struct stat *facts)
{
    for (int i = 0; i < s->visited_count; i++) {
        if (s->visited[i].device == facts->st_dev && s->visited[i].inode == facts->st_ino) {
            return true;
        }
    }
    return false;
}

static char *read_text(const char *path, size_t size)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return NULL;
    }
    char *text = calloc(size + 1, 1);
    if (text != NULL && fread(text, 1, size, file) != size) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

static bool visit_file(search *s, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || was_visited(s, &facts)) {
        return true;
    }
    if (s->visited_count == MAX_FILES || s->depth == MAX_DEPTH) {
        return false;
    }
    s->visited[s->visited_count].device = facts.st_dev;
    s->visited[s->visited_count++].inode = facts.st_ino;
    char *text = read_text(path, (size_t)facts.st_size);
    if (text == NULL) {
        return false;
    }
    s->hash = tdi_hash_string(tdi_hash_string(s->hash, path), text);
    s->depth++;
    const bool is_known = visit_text(s, path, text);
    s->depth--;
    free(text);
    return is_known;
}

static const char *value_of(const char *option, const char *name)
{
    return strncmp(option, name, strlen(name)) == 0 ? option + strlen(name) : NULL;
}

/* NVIDIA's own headers are many, and change only with NVRTC. */
static bool is_nvidias(const char *folder)
{
    for (int i = 0; i < tdi_nvrtc.header_folder_count; i++) {
        if (value_of(folder, tdi_nvrtc.header_folders[i]) != NULL) {
            return true;
        }
    }
    return false;
}

static bool visit_name(search *s, const char *includer, const char *name, int length)
{
    char path[PATH_MAX];
    const char *slash = name[0] == '/' ? NULL : strrchr(includer, '/');
    snprintf(path, sizeof path, "%.*s%.*s", slash != NULL ? (int)(slash - includer) + 1 : 0,
             includer, length, name);
    bool is_known = visit_file(s, path);
    for (int i = 0; is_known && i < s->option_count; i++) {
        const char *folder = value_of(s->options[i], TDI_INCLUDE_OPTION);
        if (folder != NULL && !is_nvidias(folder)) {
            snprintf(path, sizeof path, "%s/%.*s", folder, length, name);
            is_known = visit_file(s, path);
        }
    }
    return is_known;
}

static bool follows_hash_sign(const char *text, const char *word)
{
    while (word > text && (word[-1] == ' ' || word[-1] == '\t')) {
        word--;
    }
    return word > text && word[-1] == '#';
}

/* The word is also found in __has_include. */
static bool visit_text(search *s, const char *path, const char *text)
{
    for (const char *word = strstr(text, "include"); word != NULL;
         word = strstr(word + 1, "include")) {
        const char *opening = word + strlen("include");
        opening += strspn(opening, " \t(");
        if (*opening == '"' || *opening == '<') {
            if (!visit_name(s, path, opening + 1, (int)strcspn(opening + 1, "\">\n"))) {
                return false;
            }
        } else if (follows_hash_sign(text, word)) {
            return false;
        }
    }
    return true;
}

bool tdi_includes_hash(const tdi_source *source, tdi_hash *out)
{
    search s = {
        .options = source->options, .option_count = source->option_count, .hash = TDI_HASH_START};
    bool is_known = visit_text(&s, source->main.name, source->main.text);
    for (int i = 0; is_known && i < s.option_count; i++) {
        const char *name = value_of(s.options[i], TDI_PRE_INCLUDE_OPTION);
        is_known = name == NULL || visit_name(&s, "", name, (int)strlen(name));
    }
    *out = s.hash;
    return is_known;
}
