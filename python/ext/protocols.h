/* The names and tables that Python's array protocols fix. */
#ifndef TDPY_PROTOCOLS_H
#define TDPY_PROTOCOLS_H

#include "binding.h"

#include "array/dlpack.h"

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "shapes are shared with Py_buffer");

#define TDPY_CAPSULE "dltensor_versioned"
#define TDPY_LEGACY_CAPSULE "dltensor"

/* The buffer protocol's format for a dtype, or NULL if it has none. */
static inline const char *tdpy_buffer_format(td_dtype dtype)
{
    static const char *const formats[] = {
        [TD_U8] = "B",  [TD_I8] = "b",   [TD_U16] = "H",   [TD_I16] = "h",  [TD_U32] = "I",
        [TD_I32] = "i", [TD_U64] = "L",  [TD_I64] = "l",   [TD_F16] = "e",  [TD_F32] = "f",
        [TD_F64] = "d", [TD_C64] = "Zf", [TD_C128] = "Zd", [TD_BOOL] = "?",
    };
    return formats[dtype];
}

/* DLPack's table of C functions, which a type publishes as __dlpack_c_exchange_api__. Each returns
 * 0, or -1 with an exception set. */
typedef struct tdpy_exchange_api {
    uint32_t major;
    uint32_t minor;
    const void *older_api;
    const void *allocate;
    int (*export_tensor)(void *object, struct DLManagedTensorVersioned **out);
    const void *import_tensor;
    const void *peek_tensor;
    int (*current_stream)(int32_t device_type, int32_t ordinal, void **handle);
} tdpy_exchange_api;

#define TDPY_EXCHANGE_CAPSULE "dlpack_exchange_api"

#endif
