/* What the parts of the builder share. */
#ifndef TDI_KERNEL_FRONT_TERMS_H
#define TDI_KERNEL_FRONT_TERMS_H

#include "base/arena.h"
#include "kernel/builder.h"
#include "kernel/function.h"

__extension__ typedef __int128 tdi_wide;

typedef enum tdi_form {
    TDI_FORM_INTEGER,
    TDI_FORM_REAL,
    TDI_FORM_VALUE,
    TDI_FORM_VARIABLE,
    TDI_FORM_ELEMENT, /* in memory */
    TDI_FORM_CHOICE,  /* a part of a value or a variable, chosen at run time */
} tdi_form;

struct tdi_term {
    tdi_form form;
    const tdi_type *type;
    bool is_place;
    tdi_wide integer;
    double real;
    const tdi_id *leaves; /* of a value or a variable */

    tdi_id address; /* of an element, with its gradient's and a further offset for both */
    tdi_id grad;
    int32_t offset;
    const char *site;

    /* A choice is the leaves of `whole` from first + index * step, for an index below `count`. */
    tdi_term *whole;
    tdi_id index;
    int first;
    int step;
    int count;
};

/* The leaves of an array. */
enum {
    TDI_LEAF_DATA,
    TDI_LEAF_GRAD,
    TDI_LEAF_STRIDE,
    TDI_LEAF_GRAD_STRIDE,
    TDI_LEAF_EXTENT,
    TDI_LEAVES_PER_AXIS = 3,
};

typedef enum tdi_block_kind {
    TDI_BLOCK_FUNCTION,
    TDI_BLOCK_IF,
    TDI_BLOCK_ELSE,
    TDI_BLOCK_LOOP,
} tdi_block_kind;

typedef struct tdi_block {
    tdi_block_kind kind;
    bool is_guarded; /* its remaining statements are inside an IF on `running` */
    bool has_jump;
    bool has_return;
    tdi_id goes_on; /* a loop's variable */
} tdi_block;

struct tdi_builder {
    tdi_code code;
    tdi_arena arena;
    tdi_field parameters[TDI_MAX_PARAMETERS];
    int parameter_count;
    int argument_leaves;
    int tid_count;
    tdi_block blocks[TDI_MAX_NESTING];
    int depth;
    tdi_id running; /* a variable: false from a jump until the place that it leads to */
    tdi_id has_returned;
};

static inline bool tdi_is_literal(const tdi_term *term)
{
    return term->form == TDI_FORM_INTEGER || term->form == TDI_FORM_REAL;
}

td_status tdi_new_term(tdi_builder *builder, tdi_term model, tdi_term **out);

/* A value whose leaves the caller fills. */
td_status tdi_new_value(tdi_builder *builder, const tdi_type *type, tdi_id **leaves,
                        tdi_term **out);

td_status tdi_scalar_value(tdi_builder *builder, tdi_id id, tdi_term **out);

/* Reads the term. */
td_status tdi_leaves_of(tdi_builder *builder, tdi_term *term, const tdi_id **out);

/* Whether a literal can be of that type with no cast. */
bool tdi_literal_fits(const tdi_term *literal, tdi_scalar scalar);

/* Reads a term that must have the type. `what` starts the message if it has not. */
td_status tdi_leaves_as(tdi_builder *builder, tdi_term *term, const tdi_type *type,
                        const char *what, const tdi_id **out);

/* Reads a scalar, and casts it. */
td_status tdi_convert(tdi_builder *builder, tdi_term *term, tdi_scalar scalar, tdi_id *out);

/* Reads any term. A scalar is cast, and kept in `room`. */
td_status tdi_operand_leaves(tdi_builder *builder, tdi_term *term, tdi_scalar scalar, tdi_id *room,
                             const tdi_id **out);

/* "float32", or "the literal 2.5". */
tdi_phrase tdi_term_phrase(const tdi_term *term);

td_status tdi_intern_site(const char *site, const char **out);

/* Ends the test that a jump has put around the rest of the innermost block. */
void tdi_close_guard(tdi_builder *builder);

/* A value that faults if it is zero. */
tdi_id tdi_divisor(tdi_code *code, tdi_id value, const char *interned_site);

#endif
