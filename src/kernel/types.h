/* The types of the kernel language. Equal types have one address, and live as long as the process.
 */
#ifndef TDI_KERNEL_TYPES_H
#define TDI_KERNEL_TYPES_H

#include "treadle/array.h"

enum {
    TDI_MAX_RANK = 4,      /* axes of a kernel's array, or of a launch */
    TDI_MAX_LEAVES = 4096, /* scalars in one value */
};

/* A scalar's type: a td_dtype other than bfloat16 and the complex ones, or one of these. */
typedef uint8_t tdi_scalar;
enum {
    TDI_POINTER = TD_BOOL + 1,
    TDI_NOTHING,
};

typedef enum tdi_kind {
    TDI_KIND_SCALAR,
    TDI_KIND_VECTOR,
    TDI_KIND_MATRIX,
    TDI_KIND_QUATERNION,
    TDI_KIND_TRANSFORM,
    TDI_KIND_STRUCT,
    TDI_KIND_ARRAY, /* laid out as a tdk_array with `rank` axes */
} tdi_kind;

typedef struct tdi_type tdi_type;

/* One of the scalars that a value consists of. */
typedef struct tdi_leaf {
    tdi_scalar scalar;
    int32_t offset; /* bytes */
} tdi_leaf;

typedef struct tdi_field {
    const char *name;
    const tdi_type *type;
    int32_t offset; /* bytes, by C's rules */
    int32_t first_leaf;
} tdi_field;

struct tdi_type {
    const char *name; /* as users write it */
    tdi_kind kind;
    tdi_scalar scalar;       /* of the components; TDI_NOTHING for a struct or an array */
    int rank;                /* axes: 0 for a scalar or a struct, 2 for a matrix */
    int32_t shape[2];        /* of a vector, matrix, quaternion or transform */
    const tdi_type *element; /* of an array */
    const tdi_field *fields;
    int field_count;
    const tdi_leaf *leaves;
    int leaf_count;
    int32_t size;
    int32_t alignment;
};

/* A scalar, vector, matrix, quaternion or transform. Extents that the kind lacks or fixes are
 * ignored. */
td_status tdi_numeric_type(tdi_kind kind, int scalar, int rows, int columns, const tdi_type **out);

td_status tdi_array_type(const tdi_type *element, int rank, const tdi_type **out);

/* Reads only the name and the type of each field. */
td_status tdi_struct_type(const char *name, const tdi_field *fields, int count,
                          const tdi_type **out);

static inline bool tdi_is_float(tdi_scalar scalar)
{
    return scalar == TD_F16 || scalar == TD_F32 || scalar == TD_F64;
}

static inline bool tdi_is_integer(tdi_scalar scalar)
{
    return scalar <= TD_I64;
}

static inline bool tdi_is_signed(tdi_scalar scalar)
{
    return scalar == TD_I8 || scalar == TD_I16 || scalar == TD_I32 || scalar == TD_I64;
}

static inline int tdi_scalar_size(tdi_scalar scalar)
{
    return scalar == TDI_POINTER ? 8 : td_dtype_size((td_dtype)scalar);
}

#endif
