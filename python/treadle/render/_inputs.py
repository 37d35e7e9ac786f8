"""Checks a drawing call's arguments and copies them to the host. `what` names one in messages."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treadle._arrays.array import array
from treadle.render._scene import Doubles, Floats, Indices, Triple

_LARGEST = float(np.finfo(np.float32).max)


def _on_host(value: Any, what: str) -> NDArray[Any]:
    try:
        data = value.numpy() if isinstance(value, array) else np.asarray(value)
    except ValueError:
        raise ValueError(f"{what} has rows of different lengths") from None
    if data.dtype.kind not in "fiu":
        raise TypeError(f"{what} must hold numbers, got {value!r:.60}")
    return data


def _finite(value: Any, what: str) -> NDArray[Any]:
    data = _on_host(value, what)
    if not float(np.abs(data).max(initial=0)) <= _LARGEST:
        raise ValueError(f"{what} must be finite, but holds NaN or a value too large for float32")
    return data


def _rows(data: NDArray[Any], width: int, what: str) -> NDArray[Any]:
    flat = data.ndim == 1 and data.size % width == 0
    if not (flat or (data.ndim > 1 and data.shape[-1] == width)):
        raise ValueError(f"{what} must have shape (n, {width}) or ({width} * n,), got {data.shape}")
    return data.reshape(-1, width)


def numbers(value: Any, count: int, what: str) -> list[float]:
    data = _finite(value, what)
    if data.size != count:
        wanted = "one number" if count == 1 else f"{count} numbers"
        raise ValueError(f"{what} must be {wanted}, got shape {data.shape}")
    return [float(number) for number in data.flat]


def number(value: Any, what: str) -> float:
    return numbers(value, 1, what)[0]


def positive(value: Any, what: str) -> float:
    result = number(value, what)
    if result <= 0.0:
        raise ValueError(f"{what} must be positive, got {result}")
    return result


def length(value: Any, what: str) -> float:
    result = number(value, what)
    if result < 0.0:
        raise ValueError(f"{what} must not be negative, got {result}")
    return result


def triple(value: Any, what: str) -> Triple:
    x, y, z = numbers(value, 3, what)
    return x, y, z


def pose(pos: Any, rot: Any, call: str) -> tuple[float, ...]:
    position, rotation = numbers(pos, 3, f"{call}: pos"), numbers(rot, 4, f"{call}: rot")
    norm = math.hypot(*rotation)
    # As in kernels, the zero quaternion that `quat()` makes normalises to the identity.
    return (*position, *((part / norm for part in rotation) if norm else (0.0, 0.0, 0.0, 1.0)))


def poses(value: Any, what: str) -> Doubles:
    result = _rows(_finite(value, what), 7, what).astype(np.float64)
    result[~result[:, 3:].any(axis=1), 6] = 1.0
    result[:, 3:] /= np.linalg.norm(result[:, 3:], axis=1, keepdims=True)
    return result


def vectors(value: Any, what: str) -> Floats:
    return _rows(_finite(value, what), 3, what).astype(np.float32, order="C")


def radii(value: Any, count: int, what: str) -> Floats:
    data = _finite(value, what).ravel()
    if data.size not in (1, count):
        raise ValueError(f"{what} must be one number or {count}, one a point; got {data.size}")
    if (data < 0).any():
        raise ValueError(f"{what} must not be negative, got {data.min()}")
    return np.broadcast_to(data, count).astype(np.float32)


def colors(value: Any, count: int, what: str) -> Floats:
    result = vectors(value, what)
    if len(result) not in (1, count):
        choice = "" if count == 1 else f" or {count}, one a point"
        raise ValueError(f"{what} must be one RGB colour{choice}; got {len(result)}")
    return result


def indices(value: Any, width: int, count: int, what: str) -> Indices:
    data = _rows(_on_host(value, what), width, what)
    if data.size:
        if data.dtype.kind == "f" and (data != np.trunc(data)).any():
            raise ValueError(f"{what} must be whole numbers")
        for index in (data.min(), data.max()):
            if not 0 <= index < count:
                raise IndexError(f"{what} holds {index}, but there are {count} points")
    return data.astype(np.int32, order="C")


def axis(value: Any, what: str) -> int:
    for index, letter in enumerate("XYZ"):
        if str(value).upper() in (letter, str(index)):
            return index
    raise ValueError(f"{what} must be 'X', 'Y' or 'Z' (or 0, 1 or 2), got {value!r}")
