"""NumPy's dtypes, and the library's codes for them."""

from typing import Any, TypeAlias

import numpy as np

Dtype: TypeAlias = np.dtype[Any]

# In the order of td_dtype.
NAMES = (
    "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float16", "float32",
    "float64", "bfloat16", "complex64", "complex128", "bool",
)  # fmt: skip


class _Codes(dict[object, int]):
    def __missing__(self, key: Any) -> int:
        dtype = np.dtype(key)
        if dtype.name not in NAMES or not dtype.isnative:
            raise TypeError(f"dtype must be one of {', '.join(NAMES)}, got {dtype}")
        self[key] = NAMES.index(dtype.name)
        return self[key]


class _Dtypes(dict[int, Dtype]):
    def __missing__(self, code: int) -> Dtype:
        try:
            self[code] = np.dtype(NAMES[code])
        except TypeError:
            raise TypeError(f"NumPy has no {NAMES[code]} until ml_dtypes is imported") from None
        return self[code]


CODES = _Codes()
DTYPES = _Dtypes()
