/* Building the functions of a kernel, with their types checked.
 *
 * A term is a literal, a value, or a place that holds one: a variable, an element of an array, or a
 * part of either. A literal takes the type that its use asks for. Messages have no position, which
 * the caller knows. A `site` is as in tdi_site, or NULL for the site of the function's call. */
#ifndef TDI_KERNEL_BUILDER_H
#define TDI_KERNEL_BUILDER_H

#include "kernel/function.h"

typedef struct tdi_builder tdi_builder;

/* It lives as long as its builder. */
typedef struct tdi_term tdi_term;

/* A list of terms. */
typedef struct tdi_terms {
    tdi_term *const *items;
    int count;
} tdi_terms;

td_status tdi_builder_new(tdi_builder **out);
void tdi_builder_free(tdi_builder *builder);

/* Ends the function, which gives what `results` then hold. The builder can only be freed. */
td_status tdi_build_function(tdi_builder *builder, tdi_terms results, tdi_function **out);

/* The same for a kernel. */
td_status tdi_build_program(tdi_builder *builder, const char *name, tdi_math math,
                            tdi_program **out);

/* Of a literal, int32 or float32. */
const tdi_type *tdi_term_type(const tdi_term *term);

bool tdi_term_is_element(const tdi_term *term);

/* Terms */

td_status tdi_build_parameter(tdi_builder *builder, const char *name, const tdi_type *type,
                              tdi_term **out);
td_status tdi_build_integer(tdi_builder *builder, uint64_t magnitude, bool is_negative,
                            tdi_term **out);
td_status tdi_build_real(tdi_builder *builder, double value, tdi_term **out);

/* `bytes` are as in memory; NULL is zeros. */
td_status tdi_build_constant(tdi_builder *builder, const tdi_type *type, const void *bytes,
                             tdi_term **out);

/* It is zero until it is assigned, and belongs to the whole function. */
td_status tdi_build_variable(tdi_builder *builder, const tdi_type *type, tdi_term **out);
td_status tdi_build_tid(tdi_builder *builder, int axis, tdi_term **out);

/* What a place holds now. */
td_status tdi_build_read(tdi_builder *builder, tdi_term *term, tdi_term **out);
td_status tdi_build_assign(tdi_builder *builder, tdi_term *place, tdi_term *value);

/* Parts; that of a place is a place. */

/* A field, x, y, z, w, p or q. */
td_status tdi_build_member(tdi_builder *builder, tdi_term *whole, const char *name, tdi_term **out);

/* An entry of the first axis of an array, a matrix or a vector. */
td_status tdi_build_index(tdi_builder *builder, tdi_term *whole, tdi_term *index, const char *site,
                          tdi_term **out);
td_status tdi_build_extent(tdi_builder *builder, tdi_term *array, int axis, tdi_term **out);

/* Operations */

/* A primitive of ir/ops.h by its name, or ne, gt, ge, floordiv, isnan, isinf, isfinite or where.
 * `bits` takes a second operand, for its type. */
td_status tdi_build_apply(tdi_builder *builder, const char *name, tdi_terms operands,
                          const char *site, tdi_term **out);

/* A cast, or a value made of its components: none for zeros, one for all, or each in turn. */
td_status tdi_build_construct(tdi_builder *builder, const tdi_type *type, tdi_terms parts,
                              tdi_term **out);

/* An atomic by its name, with the element and then its operands. It gives the earlier value. */
td_status tdi_build_atomic(tdi_builder *builder, const char *name, tdi_terms operands,
                           const char *site, tdi_term **out);

/* As printf, with no %s; %v prints any number, vector or matrix. */
td_status tdi_build_print(tdi_builder *builder, const char *format, tdi_terms values);
td_status tdi_build_assert(tdi_builder *builder, tdi_term *condition, const char *site);

/* For the library's own code */

/* Calls FILE:NAME, a C function of an embedded file. It gets each scalar of the arguments, but of
 * an array only the address. It passes no gradient, and the backward form takes its result from the
 * log. */
td_status tdi_build_native(tdi_builder *builder, const char *callee, const tdi_type *result,
                           tdi_terms arguments, tdi_term **out);

/* An array with no elements, whose address is of that many words for such functions. */
td_status tdi_build_scratch(tdi_builder *builder, int words, tdi_term **out);

/* An array of the one descriptor that has this id and kind. With none, it faults. */
td_status tdi_build_object(tdi_builder *builder, tdi_term *id, int kind, const tdi_type *descriptor,
                           tdi_term **out);

/* Control */

typedef enum tdi_jump {
    TDI_BREAK,
    TDI_CONTINUE,
    TDI_RETURN,
} tdi_jump;

td_status tdi_build_if(tdi_builder *builder, tdi_term *condition);
td_status tdi_build_else(tdi_builder *builder);

/* A loop that only a jump ends. */
td_status tdi_build_loop(tdi_builder *builder);

/* A loop over range(start, stop, step). */
td_status tdi_build_range(tdi_builder *builder, tdi_terms bounds, bool is_reversed,
                          const char *site, tdi_term **index);
td_status tdi_build_end(tdi_builder *builder);
td_status tdi_build_jump(tdi_builder *builder, tdi_jump jump);

/* Calls */

typedef struct tdi_callee {
    const tdi_function *function;
    /* Or NULL. It takes the arguments and an adjoint for each result, and gives an adjoint for each
     * argument. */
    const tdi_function *gradient;
    /* Or NULL. It gives the results when the backward form recomputes them. */
    const tdi_function *replay;
} tdi_callee;

td_status tdi_build_call(tdi_builder *builder, const tdi_callee *callee, tdi_terms arguments,
                         const char *site, tdi_terms *results);

/* Zeros of the value's type, except that each array is the gradient of the value's. */
td_status tdi_build_adjoint(tdi_builder *builder, tdi_term *value, tdi_term **out);

#endif
