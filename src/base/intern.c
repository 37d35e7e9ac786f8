#include "base/intern.h"

#include "base/lock.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static void *strings;

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *tdi_intern(const char *text)
{
    char *copy = strdup(text);
    tdi_lock(TDI_LOCK_STRINGS);
    char *const *node = copy != NULL ? (char *const *)tsearch(copy, &strings, compare) : NULL;
    const char *kept = node != NULL ? *node : NULL;
    tdi_unlock(TDI_LOCK_STRINGS);
    if (kept != copy) {
        free(copy);
    }
    return kept;
}
