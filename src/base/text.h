/* Text that grows. Appending never fails by itself: check once, at the end. */
#ifndef TDI_BASE_TEXT_H
#define TDI_BASE_TEXT_H

#include "base/status.h"

/* Starts as {0}. */
typedef struct tdi_text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
} tdi_text;

void tdi_text_append(tdi_text *text, const char *format, ...) TDI_PRINTF(2);

/* Hands the string to the caller, who frees it, and empties `text` whatever the status. */
td_status tdi_text_finish(tdi_text *text, char **out);

void tdi_text_discard(tdi_text *text);

/* A short string that is returned by value, for use inside a message. */
typedef struct tdi_phrase {
    char text[256];
} tdi_phrase;

/* "(2, 3, 4)". */
tdi_phrase tdi_tuple_phrase(const int64_t *values, int count);

/* Adds entry `index` of `count` to a list such as "a, b or c". */
void tdi_phrase_add_choice(tdi_phrase *phrase, const char *choice, int index, int count);

#endif
