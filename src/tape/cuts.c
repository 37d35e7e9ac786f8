#include "tape/cuts.h"

#include "base/intern.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct loss {
    tdi_interval span;
    td_array *array; /* held, or a new array might get its address */
    tdi_argument_name name;
} loss;

static loss *find(const tdi_cuts *cuts, const td_array *array)
{
    if (cuts->lost.root == NULL) {
        return NULL;
    }
    return (loss *)tdi_ranges_find(&cuts->lost, array->device, tdi_array_extent(array));
}

static bool contains(tdi_extent outer, tdi_extent inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

static void drop(tdi_cuts *cuts, loss *lost)
{
    tdi_ranges_remove(&cuts->lost, &lost->span);
    td_array_release(lost->array);
    free(lost);
}

td_status tdi_cuts_lose(tdi_cuts *cuts, const td_array *array, tdi_argument_name name)
{
    const tdi_extent extent = tdi_array_extent(array);
    const loss *known = find(cuts, array);
    if (extent.low == extent.high || (known != NULL && contains(known->span.extent, extent))) {
        return TD_OK;
    }
    /* The kernel that owns the names may be gone before the warning is due. */
    name = (tdi_argument_name){tdi_intern(name.operation), tdi_intern(name.argument)};
    loss *added = name.operation != NULL && name.argument != NULL ? malloc(sizeof *added) : NULL;
    if (added == NULL) {
        return tdi_no_memory();
    }
    *added = (loss){.span = {.space = array->device, .extent = extent}, .name = name};
    if (tdi_ranges_add(&cuts->lost, &added->span) != TD_OK) {
        free(added);
        return TD_NO_MEMORY;
    }
    added->array = td_array_retain(array);
    return TD_OK;
}

bool tdi_cuts_is_lost(const tdi_cuts *cuts, const td_array *array)
{
    return find(cuts, array) != NULL;
}

/* Takes over `warning`. A loop gives the same one at each turn. */
static td_status add_warning(tdi_cuts *cuts, char *warning)
{
    for (int i = 0; i < cuts->warning_count; i++) {
        if (strcmp(cuts->warnings[i], warning) == 0) {
            free(warning);
            return TD_OK;
        }
    }
    const size_t bytes = (size_t)(cuts->warning_count + 1) * sizeof(char *);
    char **warnings = (char **)realloc((void *)cuts->warnings, bytes);
    if (warnings == NULL) {
        free(warning);
        return tdi_no_memory();
    }
    warnings[cuts->warning_count++] = warning;
    cuts->warnings = warnings;
    return TD_OK;
}

td_status tdi_cuts_want(tdi_cuts *cuts, const td_array *array, tdi_argument_name name)
{
    const loss *lost = find(cuts, array);
    if (lost == NULL) {
        return TD_OK;
    }
    tdi_text text = {0};
    tdi_text_append(&text,
                    "the gradient is cut at an array that has none: it is written as argument '%s' "
                    "of %s, and read as argument '%s' of %s; make it with requires_grad=True",
                    lost->name.argument, lost->name.operation, name.argument, name.operation);
    char *warning = NULL;
    TDI_TRY(tdi_text_finish(&text, &warning));
    return add_warning(cuts, warning);
}

void tdi_cuts_heal(tdi_cuts *cuts, const td_array *array)
{
    loss *lost = NULL;
    while ((lost = find(cuts, array)) != NULL &&
           (tdi_array_is_dense(array) ? contains(tdi_array_extent(array), lost->span.extent)
                                      : tdi_compare_views(array, lost->array) == 0)) {
        drop(cuts, lost);
    }
}

const char *tdi_cuts_next_warning(tdi_cuts *cuts)
{
    const bool has_more = cuts->reported_count < cuts->warning_count;
    return has_more ? cuts->warnings[cuts->reported_count++] : NULL;
}

void tdi_cuts_clear(tdi_cuts *cuts)
{
    tdi_interval *span = NULL;
    while ((span = tdi_ranges_any(&cuts->lost)) != NULL) {
        drop(cuts, (loss *)span);
    }
    for (int i = 0; i < cuts->warning_count; i++) {
        free(cuts->warnings[i]);
    }
    free((void *)cuts->warnings);
    *cuts = (tdi_cuts){0};
}
