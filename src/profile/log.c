#include "profile/log.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *first, const void *second)
{
    const tdi_log_row *a = first;
    const tdi_log_row *b = second;
    if (a->kind != b->kind) {
        return (int)a->kind - (int)b->kind;
    }
    return a->device != b->device ? td_device_ordinal(a->device) - td_device_ordinal(b->device)
                                  : strcmp(a->name, b->name);
}

/* A list doubles whenever its count is a power of two. NULL leaves it as it was. */
static void *with_room(void *list, int64_t count, size_t size)
{
    return (count & (count - 1)) != 0 ? list
                                      : realloc(list, (size_t)(count > 0 ? 2 * count : 1) * size);
}

int64_t tdi_log_find_row(tdi_log *log, tdi_span_kind kind, const char *name, td_device *device)
{
    const tdi_log_row key = {.name = name, .kind = kind, .device = device, .index = log->row_count};
    tdi_log_row *const *known = (tdi_log_row *const *)tfind(&key, &log->row_tree, compare);
    if (known != NULL) {
        return (*known)->index;
    }
    void *rows = with_room((void *)log->rows, log->row_count, sizeof *log->rows);
    if (rows == NULL) {
        return -1;
    }
    log->rows = (tdi_log_row **)rows;
    const size_t name_bytes = strlen(name) + 1;
    tdi_log_row *row = malloc(sizeof *row + name_bytes);
    if (row == NULL) {
        return -1;
    }
    *row = key;
    row->name = memcpy(row + 1, name, name_bytes);
    if (tsearch(row, &log->row_tree, compare) == NULL) {
        free(row);
        return -1;
    }
    log->rows[log->row_count] = row;
    return log->row_count++;
}

void tdi_log_add(tdi_log *log, const tdi_log_event *event)
{
    if (event->row < 0) {
        log->lost++;
        return;
    }
    tdi_log_row *row = log->rows[event->row];
    row->calls++;
    row->time += event->duration;
    if (row->bytes < 0 || event->bytes < 0 ||
        __builtin_add_overflow(row->bytes, event->bytes, &row->bytes)) {
        row->bytes = TDI_UNKNOWN_BYTES;
    }
    tdi_log_event *events = log->event_count < log->event_limit
                                ? with_room(log->events, log->event_count, sizeof *event)
                                : NULL;
    if (events == NULL) {
        log->dropped++;
        return;
    }
    log->events = events;
    events[log->event_count++] = *event;
}

void tdi_log_free(tdi_log *log)
{
    tdestroy(log->row_tree, free);
    free((void *)log->rows);
    free(log->events);
    *log = (tdi_log){0};
}
