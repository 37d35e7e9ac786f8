"""Element types, axis labels and rectangles."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from treadle._arrays.dtypes import Dtype


def _vectors(scalar: Dtype) -> list[Dtype]:
    return [np.dtype((scalar, (length,))) for length in (2, 3, 4)]


class Type:
    """NumPy dtypes under CV-CUDA's names. `_3U8` is a vector of three uint8."""

    U8 = np.dtype("uint8")
    S8 = np.dtype("int8")
    U16 = np.dtype("uint16")
    S16 = np.dtype("int16")
    U32 = np.dtype("uint32")
    S32 = np.dtype("int32")
    U64 = np.dtype("uint64")
    S64 = np.dtype("int64")
    F16 = np.dtype("float16")
    F32 = np.dtype("float32")
    F64 = np.dtype("float64")
    C64 = np.dtype("complex64")
    C128 = np.dtype("complex128")
    _2U8, _3U8, _4U8 = _vectors(U8)
    _2S8, _3S8, _4S8 = _vectors(S8)
    _2U16, _3U16, _4U16 = _vectors(U16)
    _2S16, _3S16, _4S16 = _vectors(S16)
    _2U32, _3U32, _4U32 = _vectors(U32)
    _2S32, _3S32, _4S32 = _vectors(S32)
    _2U64, _3U64, _4U64 = _vectors(U64)
    _2S64, _3S64, _4S64 = _vectors(S64)
    _2F16, _3F16, _4F16 = _vectors(F16)
    _2F32, _3F32, _4F32 = _vectors(F32)
    _2F64, _3F64, _4F64 = _vectors(F64)
    _2C64, _3C64, _4C64 = _vectors(C64)
    _2C128, _3C128, _4C128 = _vectors(C128)


class TensorLayout(str):
    """One letter for each axis of a Tensor. A plain string serves wherever one is needed."""

    __slots__ = ()

    W: ClassVar["TensorLayout"]
    WC: ClassVar["TensorLayout"]
    CW: ClassVar["TensorLayout"]
    NW: ClassVar["TensorLayout"]
    NWC: ClassVar["TensorLayout"]
    NCW: ClassVar["TensorLayout"]
    HW: ClassVar["TensorLayout"]
    NHW: ClassVar["TensorLayout"]
    CHW: ClassVar["TensorLayout"]
    NCHW: ClassVar["TensorLayout"]
    HWC: ClassVar["TensorLayout"]
    NHWC: ClassVar["TensorLayout"]
    DHW: ClassVar["TensorLayout"]
    NDHW: ClassVar["TensorLayout"]
    CDHW: ClassVar["TensorLayout"]
    DHWC: ClassVar["TensorLayout"]
    NCDHW: ClassVar["TensorLayout"]
    NDHWC: ClassVar["TensorLayout"]
    FHW: ClassVar["TensorLayout"]
    FHWC: ClassVar["TensorLayout"]
    FCHW: ClassVar["TensorLayout"]
    CFHW: ClassVar["TensorLayout"]
    NFHW: ClassVar["TensorLayout"]
    NFHWC: ClassVar["TensorLayout"]
    NFCHW: ClassVar["TensorLayout"]
    NCFHW: ClassVar["TensorLayout"]
    FDHW: ClassVar["TensorLayout"]
    FDHWC: ClassVar["TensorLayout"]
    FCDHW: ClassVar["TensorLayout"]
    CFDHW: ClassVar["TensorLayout"]
    NFDHW: ClassVar["TensorLayout"]
    NFDHWC: ClassVar["TensorLayout"]
    NFCDHW: ClassVar["TensorLayout"]
    NCFDHW: ClassVar["TensorLayout"]


for _name in TensorLayout.__annotations__:
    setattr(TensorLayout, _name, TensorLayout(_name))


@dataclass(slots=True)
class RectI:
    """`width` by `height` pixels, of which the top left one is at `x`, `y`."""

    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0
