#include "jit/cache.h"

#include "base/intern.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ENTRY_PATH_MAX = PATH_MAX + 64,
    MAX_ENTRY_BYTES = 1 << 30
};

static char folder[PATH_MAX];
static const char *_Atomic moved_folder;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static void choose_folder(void)
{
    const char *chosen = setting("TREADLE_CACHE_DIR");
    const char *caches = setting("XDG_CACHE_HOME");
    const char *home = setting("HOME");
    if (chosen != NULL) {
        snprintf(folder, sizeof folder, "%s", chosen);
    } else if (caches != NULL) {
        snprintf(folder, sizeof folder, "%s/treadle/" TD_VERSION, caches);
    } else if (home != NULL) {
        snprintf(folder, sizeof folder, "%s/.cache/treadle/" TD_VERSION, home);
    } else {
        snprintf(folder, sizeof folder, "/tmp/treadle-%ju", (uintmax_t)geteuid());
    }
}

const char *tdi_cache_folder(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_folder);
    const char *moved = moved_folder;
    return moved != NULL ? moved : folder;
}

td_status tdi_cache_move(const char *path)
{
    if (path != NULL && (path[0] != '/' || strlen(path) >= PATH_MAX)) {
        return tdi_fail(TD_INVALID, "the cache needs an absolute path under %d bytes, got '%s'",
                        PATH_MAX, path);
    }
    moved_folder = path != NULL ? tdi_intern(path) : NULL;
    return path == NULL || moved_folder != NULL ? TD_OK : tdi_no_memory();
}

static void entry_path(char *path, tdi_hash key, const char *suffix)
{
    snprintf(path, ENTRY_PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 "%s", tdi_cache_folder(),
             (uint64_t)(key >> 64), (uint64_t)key, suffix);
}

/* An entry is its bytes, then their hash continued from the key. */
static tdi_hash checksum(tdi_hash key, const tdi_blob *blob)
{
    return tdi_hash_bytes(key, blob->data, blob->size);
}

/* Entries are run as code, so only a file that nobody else could have written counts. */
static bool is_trusted(const struct stat *file)
{
    return S_ISREG(file->st_mode) && file->st_uid == geteuid() &&
           (file->st_mode & (S_IWGRP | S_IWOTH)) == 0 && file->st_size > (off_t)sizeof(tdi_hash) &&
           file->st_size < MAX_ENTRY_BYTES;
}

bool tdi_cache_read(tdi_hash key, tdi_blob *out)
{
    char path[ENTRY_PATH_MAX];
    entry_path(path, key, "");
    /* Opening a named pipe would otherwise wait for ever. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    FILE *file = fdopen(descriptor, "rb");
    if (file == NULL) {
        close(descriptor);
        return false;
    }
    struct stat facts;
    tdi_blob blob = {0};
    if (fstat(fileno(file), &facts) == 0 && is_trusted(&facts)) {
        blob.size = (size_t)facts.st_size - sizeof(tdi_hash);
        blob.data = malloc(blob.size);
    }
    tdi_hash stored = 0;
    const bool sound = blob.data != NULL && fread(blob.data, blob.size, 1, file) == 1 &&
                       fread(&stored, sizeof stored, 1, file) == 1 &&
                       stored == checksum(key, &blob);
    fclose(file);
    if (!sound) {
        free(blob.data);
        return false;
    }
    *out = blob;
    return true;
}

static void make_folder(void)
{
    char path[ENTRY_PATH_MAX];
    snprintf(path, sizeof path, "%s/", tdi_cache_folder());
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

void tdi_cache_write(tdi_hash key, const tdi_blob *blob)
{
    char draft[ENTRY_PATH_MAX];
    char path[ENTRY_PATH_MAX];
    entry_path(draft, key, ".XXXXXX");
    entry_path(path, key, "");
    make_folder();
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) {
        return;
    }
    const tdi_hash sum = checksum(key, blob);
    const bool written = write(file, blob->data, blob->size) == (ssize_t)blob->size &&
                         write(file, &sum, sizeof sum) == (ssize_t)sizeof sum;
    if (close(file) != 0 || !written || rename(draft, path) != 0) {
        unlink(draft);
    }
}
