#include "jit/folder.h"

#include "jit/underway.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_FOLDER_LENGTH = 512
};

td_status tdi_folder_new(tdi_path *out)
{
    const char *parent = getenv("TMPDIR");
    if (parent == NULL || parent[0] != '/' || strlen(parent) > MAX_FOLDER_LENGTH) {
        parent = "/tmp";
    }
    snprintf(out->text, sizeof out->text, "%s/treadle-XXXXXX", parent);
    TDI_TRY(tdi_compilation_begin());
    if (mkdtemp(out->text) == NULL) {
        tdi_compilation_end();
        return tdi_fail(TD_COMPILE_FAILED, "cannot make a folder in %s: %s. Set TMPDIR to another",
                        parent, strerror(errno));
    }
    return TD_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void tdi_folder_remove(const tdi_path *folder)
{
    nftw(folder->text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    tdi_compilation_end();
}

static bool join(const tdi_path *folder, const char *name, tdi_path *out)
{
    const int length = snprintf(out->text, sizeof out->text, "%s/%s", folder->text, name);
    return length >= 0 && (size_t)length < sizeof out->text;
}

tdi_path tdi_folder_path(const tdi_path *folder, const char *name)
{
    tdi_path path;
    return join(folder, name, &path) ? path : (tdi_path){""};
}

td_status tdi_folder_write(const tdi_path *folder, const char *name, const void *data, size_t size)
{
    tdi_path path;
    const size_t start = strlen(folder->text);
    if (!join(folder, name, &path) || name[0] == '/' || strstr(path.text + start, "/../") != NULL) {
        return tdi_fail(TD_INVALID,
                        "a header's name must be a short relative path without '..', "
                        "got '%s'",
                        name);
    }
    for (char *slash = path.text + start; slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path.text, "wbe");
    const bool written = file != NULL && fwrite(data, 1, size, file) == size;
    if ((file != NULL && fclose(file) != 0) || !written) {
        return tdi_fail(TD_COMPILE_FAILED, "cannot write %s: %s", path.text, strerror(errno));
    }
    return TD_OK;
}

td_status tdi_folder_read(const tdi_path *folder, const char *name, tdi_blob *out)
{
    const tdi_path path = tdi_folder_path(folder, name);
    FILE *file = fopen(path.text, "rbe");
    if (file == NULL) {
        return tdi_fail(TD_COMPILE_FAILED, "cannot read %s: %s", path.text, strerror(errno));
    }
    struct stat facts;
    const size_t size = fstat(fileno(file), &facts) == 0 ? (size_t)facts.st_size : 0;
    char *data = calloc(size + 1, 1);
    const bool complete = data != NULL && fread(data, 1, size, file) == size;
    fclose(file);
    if (data == NULL) {
        return tdi_no_memory();
    }
    if (!complete) {
        free(data);
        return tdi_fail(TD_COMPILE_FAILED, "cannot read %s", path.text);
    }
    *out = (tdi_blob){data, size};
    return TD_OK;
}
