/* print and printf. A user's format is checked and rewritten, never handed to C as it came. */
#include "kernel/front/terms.h"

#include "base/intern.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_VALUES = 32 /* of one printf on a GPU */
};

typedef struct printer {
    tdi_code *code;
    tdi_text format;
    int values;
} printer;

static void flush(printer *p)
{
    const char *format = p->format.length > 0 ? tdi_intern(p->format.data) : "";
    if (format == NULL || p->format.failed) {
        p->code->status = tdi_no_memory();
    } else if (*format != '\0') {
        tdi_emit(p->code,
                 (tdi_instruction){.op = TDI_OP_PRINT, .type = TDI_NOTHING, .text = format});
    }
    tdi_text_discard(&p->format);
    p->values = 0;
}

/* `options` are the flags, width and precision. */
static void add_value(printer *p, const char *options, int length, char conversion, tdi_id value)
{
    if (p->values++ == MAX_VALUES) {
        flush(p);
        p->values = 1;
    }
    const tdi_scalar given = tdi_at(p->code, value).type;
    tdi_scalar type = tdi_is_float(given) ? TD_F64 : conversion == 'c' ? TD_I32 : TD_I64;
    if (strchr("uoxX", conversion) != NULL || (given == TD_U64 && conversion != 'c')) {
        type = TD_U64;
        value = tdi_scalar_size(given) < 8 ? tdi_cast(p->code, TD_U32, value) : value;
        conversion = strchr("di", conversion) != NULL ? 'u' : conversion;
    }
    tdi_text_append(&p->format, "%%%.*s%s%c", length, options,
                    type == TD_I64 || type == TD_U64 ? "ll" : "", conversion);
    tdi_unary(p->code, TDI_OP_PRINT_VALUE, tdi_cast(p->code, type, value));
}

static void add_truth(printer *p, tdi_id value)
{
    flush(p);
    tdi_unary(p->code, TDI_OP_IF, value);
    tdi_text_append(&p->format, "True");
    flush(p);
    tdi_nullary(p->code, TDI_OP_ELSE, TDI_NOTHING, 0);
    tdi_text_append(&p->format, "False");
    flush(p);
    tdi_end(p->code);
}

static td_status add_term(tdi_builder *builder, printer *p, tdi_term *term)
{
    const tdi_type *type = term->type;
    const tdi_id *leaves = NULL;
    if (type->scalar == TDI_NOTHING) {
        return tdi_fail(TD_WRONG_TYPE, "print takes numbers, vectors and matrices, got %s",
                        type->name);
    }
    TDI_TRY(tdi_leaves_of(builder, term, &leaves));
    for (int i = 0; i < type->leaf_count; i++) {
        const bool starts_row = type->kind == TDI_KIND_MATRIX && i % type->shape[1] == 0;
        tdi_text_append(&p->format, "%s", i == 0 ? "" : starts_row ? "\n" : " ");
        if (type->scalar == TD_BOOL) {
            add_truth(p, leaves[i]);
        } else {
            add_value(p, "", 0, tdi_is_float(type->scalar) ? 'g' : 'd', leaves[i]);
        }
    }
    return TD_OK;
}

/* Reads the conversion after a percent sign, and moves `*format` to its last character. */
static td_status add_conversion(tdi_builder *builder, printer *p, const char **format,
                                tdi_term *term)
{
    const char *options = *format + 1;
    const char *end = options + strspn(options, "-+ #0");
    end += strspn(end, "0123456789");
    end += *end == '.' ? 1 + strspn(end + 1, "0123456789") : 0;
    *format = end + strspn(end, "hlz");
    const char conversion = **format;
    if (conversion == 'v') {
        return add_term(builder, p, term);
    }
    const bool is_real = tdi_is_float(term->type->scalar);
    if (term->type->kind != TDI_KIND_SCALAR || conversion == '\0' || end - options > 8 ||
        strchr(is_real ? "aAeEfFgG" : "cdiouxX", conversion) == NULL) {
        return tdi_fail(TD_WRONG_TYPE, "printf: %%%.*s cannot print %s",
                        (int)(*format - options) + 1, options, tdi_term_phrase(term).text);
    }
    const tdi_id *leaves = NULL;
    TDI_TRY(tdi_leaves_of(builder, term, &leaves));
    add_value(p, options, (int)(end - options), conversion, leaves[0]);
    return TD_OK;
}

static td_status add_all(tdi_builder *builder, printer *p, const char *format, tdi_terms values)
{
    int used = 0;
    for (; *format != '\0'; format++) {
        if (*format != '%') {
            tdi_text_append(&p->format, "%c", *format);
        } else if (format[1] == '%') {
            tdi_text_append(&p->format, "%%%c", *++format);
        } else if (used == values.count) {
            return tdi_fail(TD_INVALID, "printf: the format needs more values than the %d given",
                            used);
        } else {
            TDI_TRY(add_conversion(builder, p, &format, values.items[used++]));
        }
    }
    if (used < values.count) {
        return tdi_fail(TD_INVALID, "printf: the format uses %d of the %d values", used,
                        values.count);
    }
    flush(p);
    return builder->code.status;
}

td_status tdi_build_print(tdi_builder *builder, const char *format, tdi_terms values)
{
    printer p = {.code = &builder->code};
    const td_status status = add_all(builder, &p, format, values);
    tdi_text_discard(&p.format);
    return status;
}
