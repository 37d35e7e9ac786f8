#include "base/status.h"
#include "treadle/array.h"

static const struct {
    const char *name;
    int size;
} dtypes[] = {
    [TD_U8] = {"uint8", 1},      [TD_I8] = {"int8", 1},          [TD_U16] = {"uint16", 2},
    [TD_I16] = {"int16", 2},     [TD_U32] = {"uint32", 4},       [TD_I32] = {"int32", 4},
    [TD_U64] = {"uint64", 8},    [TD_I64] = {"int64", 8},        [TD_F16] = {"float16", 2},
    [TD_F32] = {"float32", 4},   [TD_F64] = {"float64", 8},      [TD_BF16] = {"bfloat16", 2},
    [TD_C64] = {"complex64", 8}, [TD_C128] = {"complex128", 16}, [TD_BOOL] = {"bool", 1},
};

int td_dtype_size(td_dtype dtype)
{
    return (size_t)dtype < TDI_COUNT_OF(dtypes) ? dtypes[dtype].size : 0;
}

const char *td_dtype_name(td_dtype dtype)
{
    return (size_t)dtype < TDI_COUNT_OF(dtypes) ? dtypes[dtype].name : "an unknown dtype";
}
