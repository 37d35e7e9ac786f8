"""CUDA's vector types as dtypes, such as `float4`, and their makers, such as `make_float4`."""

from collections.abc import Callable

import numpy as np

from treadle._arrays.dtypes import Dtype
from treadle.cuda.tools import register_dtype

_MEMBERS = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "longlong": "i8", "ulonglong": "u8", "long": "i8", "ulong": "u8", "float": "f4", "double": "f8",
}  # fmt: skip

_DTYPES = {
    f"{name}{count}": np.dtype([(axis, member) for axis in "xyzw"[:count]])
    for name, member in _MEMBERS.items()
    for count in (1, 2, 3, 4)
}


def _maker(name: str, dtype: Dtype) -> Callable[..., np.void]:
    count = int(name[-1])

    def make(*values: float) -> np.void:
        """One vector, from a value for each member."""
        if len(values) != count:
            raise TypeError(f"make_{name} takes {count} values, got {len(values)}")
        vector: np.void = np.array([values], dtype)[0]
        return vector

    return make


for _name, _dtype in _DTYPES.items():
    register_dtype(_dtype, _name)

globals().update(_DTYPES, **{f"make_{name}": _maker(name, t) for name, t in _DTYPES.items()})
__all__ = [*_DTYPES, *(f"make_{name}" for name in _DTYPES)]
