#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(tdi_text *text, size_t extra)
{
    const size_t needed = text->length + extra + 1;
    if (needed <= text->capacity) {
        return true;
    }
    char *grown = realloc(text->data, 2 * needed);
    if (grown == NULL) {
        return false;
    }
    text->data = grown;
    text->capacity = 2 * needed;
    return true;
}

void tdi_text_append(tdi_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int extra = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (text->failed || extra < 0 || !reserve(text, (size_t)extra)) {
        text->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)extra + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)extra;
}

td_status tdi_text_finish(tdi_text *text, char **out)
{
    if (text->failed || !reserve(text, 0)) {
        tdi_text_discard(text);
        return tdi_no_memory();
    }
    text->data[text->length] = '\0';
    *out = text->data;
    *text = (tdi_text){0};
    return TD_OK;
}

void tdi_text_discard(tdi_text *text)
{
    free(text->data);
    *text = (tdi_text){0};
}

void td_text_free(char *text)
{
    free(text);
}

static void extend(tdi_phrase *phrase, const char *separator, const char *word)
{
    const size_t length = strlen(phrase->text);
    snprintf(phrase->text + length, sizeof phrase->text - length, "%s%s", separator, word);
}

tdi_phrase tdi_tuple_phrase(const int64_t *values, int count)
{
    tdi_phrase phrase = {"("};
    for (int i = 0; i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, values[i]);
        extend(&phrase, i == 0 ? "" : ", ", number);
    }
    extend(&phrase, count == 1 ? "," : "", ")");
    return phrase;
}

void tdi_phrase_add_choice(tdi_phrase *phrase, const char *choice, int index, int count)
{
    const char *separator = index == count - 1 ? " or " : ", ";
    static const char more[] = ", ...";
    const size_t length = strlen(phrase->text);
    if (strstr(phrase->text, more) != NULL) {
        return;
    }
    if (length + strlen(separator) + strlen(choice) + sizeof more > sizeof phrase->text) {
        extend(phrase, "", more);
    } else {
        extend(phrase, index == 0 ? "" : separator, choice);
    }
}
