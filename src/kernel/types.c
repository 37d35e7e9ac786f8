#include "kernel/types.h"

#include "base/intern.h"
#include "base/lock.h"
#include "base/text.h"
#include "kernel/abi.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *known_types;

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Names are interned, and a numeric type's name says all about it. */
static int compare_types(const void *left, const void *right)
{
    const tdi_type *a = left;
    const tdi_type *b = right;
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind : a->field_count - b->field_count;
    order = order != 0 ? order : compare_addresses(a->name, b->name);
    order = order != 0 ? order : compare_addresses(a->element, b->element);
    for (int i = 0; order == 0 && i < a->field_count; i++) {
        order = compare_addresses(a->fields[i].name, b->fields[i].name);
        order = order != 0 ? order : compare_addresses(a->fields[i].type, b->fields[i].type);
    }
    return order;
}

/* A type with its fields and leaves after it, in one block. */
typedef struct draft {
    tdi_type *type;
    tdi_field *fields;
    tdi_leaf *leaves;
} draft;

static td_status start(tdi_type model, const char *name, draft *out)
{
    tdi_type *type = calloc(1, sizeof *type + (size_t)model.field_count * sizeof(tdi_field) +
                                   (size_t)model.leaf_count * sizeof(tdi_leaf));
    model.name = tdi_intern(name);
    if (type == NULL || model.name == NULL) {
        free(type);
        return tdi_no_memory();
    }
    tdi_field *fields = (tdi_field *)(type + 1);
    *out = (draft){type, fields, (tdi_leaf *)(fields + model.field_count)};
    *type = model;
    type->fields = out->fields;
    type->leaves = out->leaves;
    return TD_OK;
}

static td_status publish(tdi_type *type, const tdi_type **out)
{
    tdi_lock(TDI_LOCK_TYPES);
    tdi_type *const *node = (tdi_type *const *)tsearch(type, &known_types, compare_types);
    const tdi_type *kept = node != NULL ? *node : NULL;
    tdi_unlock(TDI_LOCK_TYPES);
    if (kept != type) {
        free(type);
    }
    if (kept == NULL) {
        return tdi_no_memory();
    }
    *out = kept;
    return TD_OK;
}

static tdi_phrase numeric_name(const tdi_type *type)
{
    static const char *const suffixes[] = {"ub", "b", "us", "s", "ui", "i",
                                           "ul", "l", "h",  "f", "d"};
    const char *scalar = td_dtype_name((td_dtype)type->scalar);
    const char *suffix = type->scalar <= TD_F64 ? suffixes[type->scalar] : NULL;
    const int rows = type->shape[0];
    const bool is_small = suffix != NULL && rows >= 2 && rows <= 4;
    tdi_phrase name;
    if (type->kind == TDI_KIND_SCALAR) {
        snprintf(name.text, sizeof name.text, "%s", scalar);
    } else if (type->kind == TDI_KIND_VECTOR && is_small) {
        snprintf(name.text, sizeof name.text, "vec%d%s", rows, suffix);
    } else if (type->kind == TDI_KIND_VECTOR) {
        snprintf(name.text, sizeof name.text, "vector(%d, %s)", rows, scalar);
    } else if (type->kind != TDI_KIND_MATRIX) {
        snprintf(name.text, sizeof name.text, "%s%s", rows == 4 ? "quat" : "transform", suffix);
    } else if (is_small && rows == type->shape[1] && tdi_is_float(type->scalar)) {
        snprintf(name.text, sizeof name.text, "mat%d%d%s", rows, rows, suffix);
    } else {
        snprintf(name.text, sizeof name.text, "matrix((%d, %d), %s)", rows, type->shape[1], scalar);
    }
    return name;
}

td_status tdi_numeric_type(tdi_kind kind, int scalar, int rows, int columns, const tdi_type **out)
{
    if ((unsigned)kind > TDI_KIND_TRANSFORM || scalar < 0 ||
        (scalar > TD_F64 && scalar != TD_BOOL)) {
        return tdi_fail(TD_WRONG_TYPE, "kernels have bool, integers, float16, float32 and float64");
    }
    if (kind >= TDI_KIND_QUATERNION && !tdi_is_float((tdi_scalar)scalar)) {
        return tdi_fail(TD_WRONG_TYPE, "quaternions and transforms are made of floats");
    }
    const int lengths[] = {1, rows, rows, 4, 7};
    rows = lengths[kind];
    columns = kind == TDI_KIND_MATRIX ? columns : 1;
    if (rows < 1 || columns < 1 || (int64_t)rows * columns > TDI_MAX_LEAVES) {
        return tdi_fail(TD_INVALID, "a vector or matrix in a kernel has from 1 to %d components",
                        TDI_MAX_LEAVES);
    }
    const int size = tdi_scalar_size((tdi_scalar)scalar);
    const tdi_type model = {.kind = kind,
                            .scalar = (tdi_scalar)scalar,
                            .rank = kind == TDI_KIND_MATRIX ? 2 : kind != TDI_KIND_SCALAR,
                            .shape = {rows, columns},
                            .leaf_count = rows * columns,
                            .size = rows * columns * size,
                            .alignment = size};
    draft made;
    TDI_TRY(start(model, numeric_name(&model).text, &made));
    for (int i = 0; i < model.leaf_count; i++) {
        made.leaves[i] = (tdi_leaf){model.scalar, i * size};
    }
    return publish(made.type, out);
}

td_status tdi_array_type(const tdi_type *element, int rank, const tdi_type **out)
{
    if (rank < 1 || rank > TDI_MAX_RANK) {
        return tdi_fail(TD_INVALID, "a kernel's array has from 1 to %d dimensions, got %d",
                        TDI_MAX_RANK, rank);
    }
    if (element->kind == TDI_KIND_ARRAY) {
        return tdi_fail(TD_WRONG_TYPE, "an array cannot hold arrays, except as fields of a struct");
    }
    static const char *const prefixes[] = {"array", "array2d", "array3d", "array4d"};
    tdi_phrase name;
    snprintf(name.text, sizeof name.text, "%s[%s]", prefixes[rank - 1], element->name);
    const tdi_type model = {.kind = TDI_KIND_ARRAY,
                            .scalar = TDI_NOTHING,
                            .rank = rank,
                            .element = element,
                            .leaf_count = 2 + 3 * rank,
                            .size = (int32_t)(offsetof(tdk_array, axes) + rank * sizeof(tdk_axis)),
                            .alignment = _Alignof(tdk_array)};
    draft made;
    TDI_TRY(start(model, name.text, &made));
    for (int i = 0; i < model.leaf_count; i++) {
        made.leaves[i] = (tdi_leaf){i < 2 ? TDI_POINTER : i % 3 == 1 ? TD_I32 : TD_I64, 8 * i};
    }
    return publish(made.type, out);
}

static int32_t round_up(int32_t value, int32_t step)
{
    return (value + step - 1) / step * step;
}

td_status tdi_struct_type(const char *name, const tdi_field *fields, int count,
                          const tdi_type **out)
{
    tdi_type model = {
        .kind = TDI_KIND_STRUCT, .scalar = TDI_NOTHING, .field_count = count, .alignment = 1};
    for (int i = 0; i < count; i++) {
        model.leaf_count += fields[i].type->leaf_count;
        if (model.leaf_count > TDI_MAX_LEAVES) {
            return tdi_fail(TD_INVALID, "%s holds more than %d scalars", name, TDI_MAX_LEAVES);
        }
    }
    draft made;
    TDI_TRY(start(model, name, &made));
    int32_t offset = 0;
    for (int i = 0, leaf = 0; i < count; i++) {
        const tdi_type *part = fields[i].type;
        offset = round_up(offset, part->alignment);
        made.fields[i] = (tdi_field){tdi_intern(fields[i].name), part, offset, leaf};
        if (made.fields[i].name == NULL) {
            free(made.type);
            return tdi_no_memory();
        }
        for (int k = 0; k < part->leaf_count; k++) {
            made.leaves[leaf++] =
                (tdi_leaf){part->leaves[k].scalar, offset + part->leaves[k].offset};
        }
        offset += part->size;
        if (part->alignment > made.type->alignment) {
            made.type->alignment = part->alignment;
        }
    }
    made.type->size = round_up(offset, made.type->alignment);
    return publish(made.type, out);
}
