#include "raw/signature.h"

#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_DEPTH = 64,
    NAME_BYTES = 96
};

typedef struct type {
    td_parameter facts;
    bool is_const;
    char name[NAME_BYTES];
} type;

typedef struct parser {
    const char *next;
    int depth;
    type *seen; /* what a substitution may stand for, in order */
    size_t seen_count;
    size_t capacity;
} parser;

typedef struct number_type {
    const char *code;
    const char *name;
    td_dtype dtype;
    const char *vector; /* the name of its vector types, less the count */
} number_type;

static const number_type builtins[] = {
    {"b", "bool", TD_BOOL, NULL},
    {"c", "char", (char)-1 < 0 ? TD_I8 : TD_U8, NULL},
    {"a", "signed char", TD_I8, "char"},
    {"h", "unsigned char", TD_U8, "uchar"},
    {"s", "short", TD_I16, "short"},
    {"t", "unsigned short", TD_U16, "ushort"},
    {"i", "int", TD_I32, "int"},
    {"j", "unsigned int", TD_U32, "uint"},
    {"l", "long", TD_I64, "long"},
    {"m", "unsigned long", TD_U64, "ulong"},
    {"x", "long long", TD_I64, "longlong"},
    {"y", "unsigned long long", TD_U64, "ulonglong"},
    {"f", "float", TD_F32, "float"},
    {"d", "double", TD_F64, "double"},
    {"w", "wchar_t", TD_I32, NULL},
    {"Ds", "char16_t", TD_U16, NULL},
    {"Di", "char32_t", TD_U32, NULL},
};

/* The builtin types that no dtype describes. */
static const char *const opaque_builtins[][2] = {
    {"v", "void"}, {"e", "long double"}, {"n", "__int128"}, {"o", "unsigned __int128"}};

static const struct {
    const char *name;
    td_parameter_kind kind;
    td_dtype dtype;
    int lanes;
} known_classes[] = {
    {"__half", TD_PARAMETER_NUMBER, TD_F16, 1},
    {"__half2", TD_PARAMETER_STRUCT, TD_F16, 2},
    {"__nv_bfloat16", TD_PARAMETER_NUMBER, TD_BF16, 1},
    {"__nv_bfloat162", TD_PARAMETER_STRUCT, TD_BF16, 2},
    {"pycuda::complex<float>", TD_PARAMETER_NUMBER, TD_C64, 1},
    {"pycuda::complex<double>", TD_PARAMETER_NUMBER, TD_C128, 1},
    {"dim3", TD_PARAMETER_STRUCT, TD_U32, 3},
};

static bool read_type(parser *p, type *out);

/* A name that is too long is cut short. */
TDI_PRINTF(2) static void extend(type *target, const char *format, ...)
{
    const size_t length = strlen(target->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(target->name + length, sizeof target->name - length, format, arguments);
    va_end(arguments);
}

static bool take(parser *p, const char *code)
{
    const bool matches = strncmp(p->next, code, strlen(code)) == 0;
    p->next += matches ? strlen(code) : 0;
    return matches;
}

static bool remember(parser *p, const type *found)
{
    if (p->seen_count == p->capacity) {
        return false;
    }
    p->seen[p->seen_count++] = *found;
    return true;
}

static bool read_number(parser *p, size_t base, size_t *out)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *start = p->next;
    const char *digit = NULL;
    for (*out = 0; *out < INT32_MAX && (digit = memchr(digits, *p->next, base)) != NULL;
         p->next++) {
        *out = *out * base + (size_t)(digit - digits);
    }
    return p->next != start && *out < INT32_MAX;
}

static void set_numbers(type *out, td_parameter_kind kind, td_dtype dtype, int lanes)
{
    out->facts = (td_parameter){.kind = kind, .dtype = dtype, .lanes = lanes};
}

static void recognise_class(type *out)
{
    set_numbers(out, TD_PARAMETER_STRUCT, TD_U8, 0);
    for (size_t i = 0; i < TDI_COUNT_OF(known_classes); i++) {
        if (strcmp(out->name, known_classes[i].name) == 0) {
            set_numbers(out, known_classes[i].kind, known_classes[i].dtype, known_classes[i].lanes);
        }
    }
    for (size_t i = 0; i < TDI_COUNT_OF(builtins); i++) {
        const char *stem = builtins[i].vector;
        if (stem != NULL && strncmp(out->name, stem, strlen(stem)) == 0) {
            const char *count = out->name + strlen(stem);
            if (count[0] >= '1' && count[0] <= '4' && count[1] == '\0') {
                set_numbers(out, TD_PARAMETER_STRUCT, builtins[i].dtype, count[0] - '0');
            }
        }
    }
}

static bool read_identifier(parser *p, type *out)
{
    size_t length = 0;
    if (!read_number(p, 10, &length) || strnlen(p->next, length) < length) {
        return false;
    }
    extend(out, "%s%.*s", out->name[0] != '\0' ? "::" : "", (int)length, p->next);
    p->next += length;
    recognise_class(out);
    return remember(p, out);
}

static bool read_literal(parser *p, type *out)
{
    type literal;
    if (!read_type(p, &literal)) {
        return false;
    }
    const char *sign = take(p, "n") ? "-" : "";
    const size_t length = strspn(p->next, "0123456789abcdef");
    extend(out, "%s%.*s", sign, (int)(length < NAME_BYTES ? length : NAME_BYTES), p->next);
    p->next += length;
    return take(p, "E");
}

/* Reads template arguments up to their end. Those of a pack are listed in line. */
static bool read_arguments(parser *p, type *out)
{
    extend(out, "<");
    const char *separator = "";
    for (size_t open = 1; open > 0;) {
        if (take(p, "E")) {
            open--;
        } else if (take(p, "J")) {
            open++;
        } else {
            type argument = {0};
            if (!(take(p, "L") ? read_literal(p, &argument) : read_type(p, &argument))) {
                return false;
            }
            extend(out, "%s%s", separator, argument.name);
            separator = ", ";
        }
    }
    extend(out, ">");
    recognise_class(out);
    return remember(p, out);
}

static bool read_substitution(parser *p, type *out)
{
    size_t index = 0;
    if (*p->next != '_') {
        if (!read_number(p, 36, &index)) {
            return false;
        }
        index++;
    }
    if (!take(p, "_") || index >= p->seen_count) {
        return false;
    }
    *out = p->seen[index];
    return true;
}

/* One part of a name, with its template arguments. */
static bool read_component(parser *p, type *out)
{
    if (take(p, "St")) {
        extend(out, "std");
    }
    const bool is_read = take(p, "S") ? read_substitution(p, out) : read_identifier(p, out);
    return is_read && (!take(p, "I") || read_arguments(p, out));
}

static bool read_nested_name(parser *p, type *out)
{
    do {
        if (!read_component(p, out)) {
            return false;
        }
    } while (!take(p, "E"));
    return true;
}

static bool read_qualified(parser *p, type *out)
{
    take(p, "r");
    take(p, "V");
    const bool is_const = take(p, "K");
    type inner;
    if (!read_type(p, &inner)) {
        return false;
    }
    *out = inner;
    if (is_const) {
        out->is_const = true;
        out->name[0] = '\0';
        extend(out, inner.facts.kind == TD_PARAMETER_POINTER ? "%sconst" : "const %s", inner.name);
    }
    return remember(p, out);
}

/* A reference is passed as an address too. */
static bool read_pointer(parser *p, const char *sign, type *out)
{
    if (!read_type(p, out)) {
        return false;
    }
    const bool is_indirect = out->facts.kind == TD_PARAMETER_POINTER;
    extend(out, "%s%s", is_indirect && !out->is_const ? "" : " ", sign);
    set_numbers(out, TD_PARAMETER_POINTER, is_indirect ? TD_U64 : out->facts.dtype,
                is_indirect ? 1 : out->facts.lanes);
    out->facts.points_to_const = out->is_const;
    out->is_const = false;
    return remember(p, out);
}

/* An array is only ever pointed to, so it is described by its elements. */
static bool read_array(parser *p, type *out)
{
    size_t extent = 0;
    if (!read_number(p, 10, &extent) || !take(p, "_") || !read_type(p, out)) {
        return false;
    }
    char inner[NAME_BYTES] = "";
    char *bracket = strchr(out->name, '[');
    if (bracket != NULL) {
        snprintf(inner, sizeof inner, "%s", bracket);
        *bracket = '\0';
    }
    extend(out, "[%zu]%s", extent, inner);
    return remember(p, out);
}

static bool read_function(parser *p, type *out)
{
    take(p, "Y");
    while (!take(p, "E")) {
        if (!read_type(p, out)) {
            return false;
        }
    }
    *out = (type){.facts.kind = TD_PARAMETER_STRUCT, .name = "function"};
    return remember(p, out);
}

static bool read_builtin(parser *p, type *out)
{
    for (size_t i = 0; i < TDI_COUNT_OF(builtins); i++) {
        if (take(p, builtins[i].code)) {
            set_numbers(out, TD_PARAMETER_NUMBER, builtins[i].dtype, 1);
            extend(out, "%s", builtins[i].name);
            return true;
        }
    }
    for (size_t i = 0; i < TDI_COUNT_OF(opaque_builtins); i++) {
        if (take(p, opaque_builtins[i][0])) {
            extend(out, "%s", opaque_builtins[i][1]);
            return true;
        }
    }
    return false;
}

static bool read_by_code(parser *p, type *out)
{
    if (*p->next == 'r' || *p->next == 'V' || *p->next == 'K') {
        return read_qualified(p, out);
    }
    if (take(p, "P")) {
        return read_pointer(p, "*", out);
    }
    if (take(p, "R")) {
        return read_pointer(p, "&", out);
    }
    if (take(p, "A")) {
        return read_array(p, out);
    }
    if (take(p, "F")) {
        return read_function(p, out);
    }
    if (take(p, "N")) {
        return read_nested_name(p, out);
    }
    return read_builtin(p, out) || read_component(p, out);
}

static bool read_type(parser *p, type *out)
{
    *out = (type){.facts.kind = TD_PARAMETER_STRUCT};
    const bool is_read = ++p->depth <= MAX_DEPTH && read_by_code(p, out);
    p->depth--;
    return is_read;
}

static bool read_parameters(parser *p, tdi_arena *arena, td_parameter *parameters, int count)
{
    const type template_name = {.facts.kind = TD_PARAMETER_STRUCT};
    if (!take(p, "_Z13tdi_signatureIF") || !remember(p, &template_name)) {
        return false;
    }
    take(p, "Y");
    if (!take(p, count == 0 ? "vv" : "v")) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        type *found = tdi_arena_alloc(arena, 1, sizeof *found);
        if (found == NULL || *p->next == 'v' || !read_type(p, found)) {
            return false;
        }
        parameters[i] = found->facts;
        parameters[i].type = found->name;
    }
    return take(p, "E");
}

bool tdi_signature_read(const char *symbol, tdi_arena *arena, td_parameter *parameters, int count)
{
    tdi_arena scratch = {0};
    /* Whatever is remembered takes at least one character. */
    parser p = {.next = symbol, .capacity = strlen(symbol) + 1};
    p.seen = tdi_arena_alloc(&scratch, p.capacity, sizeof *p.seen);
    const bool is_read = p.seen != NULL && read_parameters(&p, arena, parameters, count);
    tdi_arena_free(&scratch);
    return is_read;
}
