"""Vectors, matrices, quaternions and transforms in ordinary Python."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from treadle._values.arithmetic import divide, remainder
from treadle._values.scalars import (
    DEFAULT_TYPES,
    FLOAT_TYPES,
    NUMBERS,
    SCALAR_PATTERNS,
    Float,
    as_scalar,
)

_Value = TypeVar("_Value", bound="Composite")

_CLASSES: dict[tuple[Any, ...], Any] = {}  # by kind, shape and scalar
_PLAIN_SCALARS = {scalar: plain for plain, scalar in DEFAULT_TYPES.items()}


def flatten(parts: Any) -> list[Any]:
    """The numbers in nested sequences, arrays and composites."""
    numbers = []
    for part in parts:
        if isinstance(part, NUMBERS):
            numbers.append(part)
        elif isinstance(part, list | tuple | range):
            numbers += flatten(part)
        elif hasattr(part, "__array__"):
            numbers += np.asarray(part).ravel().tolist()
        else:
            raise TypeError(f"components must be numbers, got {type(part).__name__}")
    return numbers


def _as_key(key: Any) -> Any:
    """Keeps out NumPy's kinds of index other than integers and slices."""
    if type(key) is tuple:
        return tuple(map(_as_key, key))
    return key if type(key) is int or type(key) is slice else int(operator.index(key))


def _operator(
    operation: Callable[[Any, Any], Any], *, pairs: bool, scalars: bool
) -> Callable[[_Value, Any], _Value]:
    """A method that works by component, with a value of the same type or with a scalar."""

    def method(self: "Composite", other: Any) -> Any:
        if pairs and isinstance(other, Composite) and other._type_ is self._type_:
            return self._of(map(operation, self._numbers(), other._numbers()))
        if scalars and isinstance(other, NUMBERS):
            number = self._operand(other)
            return self._of(operation(x, number) for x in self._numbers())
        return NotImplemented

    return method


class Composite:
    """A fixed number of scalars of one type.

    It is made from nothing (zeros), from one scalar (which fills it), or from scalars, sequences,
    arrays and other composites that hold its components in order.
    """

    __slots__ = ("_data",)
    # NumPy's scalars leave operators to us, and its arrays do not.
    __array_priority__ = -1.0

    _kind_: ClassVar[Any]  # Vector, Matrix, Quaternion or Transform
    _shape_: ClassVar[tuple[Any, ...]]
    _scalar_: ClassVar[Any] = Any
    _type_: ClassVar[Any]  # the class itself, or for a user's subclass, the one that it extends
    _is_generic_: ClassVar[bool] = True
    _data: NDArray[Any]

    def __init_subclass__(cls, shape: tuple[Any, ...] | None = None, scalar: Any = Any) -> None:
        if shape is None:
            return
        if cls.__base__ is Composite:
            cls._kind_ = cls
        cls._shape_, cls._scalar_, cls._type_ = shape, scalar, cls
        cls._is_generic_ = Any in shape or scalar in SCALAR_PATTERNS
        _CLASSES[cls._kind_, shape, scalar] = cls

    def __init__(self, *components: Any) -> None:
        name = type(self).__name__
        if self._is_generic_:
            raise TypeError(f"{name} stands for many types, so it cannot make a value")
        numbers, size = flatten(components), math.prod(self._shape_)
        if not components or (len(components) == 1 and isinstance(components[0], NUMBERS)):
            data = self._pack(numbers or [0]).repeat(size)
        elif len(numbers) == size:
            data = self._pack(numbers)
        else:
            raise ValueError(f"{name} has {size} components, got {len(numbers)}")
        self._data = data.reshape(self._shape_)

    @classmethod
    def _pack(cls, numbers: Any) -> NDArray[Any]:
        return np.array(list(map(cls._scalar_._convert_, numbers)), cls._scalar_._numpy_)

    @classmethod
    def _wrap(cls, data: NDArray[Any]) -> Self:
        """A value that owns `data`, which has the right shape and dtype."""
        value = object.__new__(cls)
        value._data = data
        return value

    @classmethod
    def _of(cls, numbers: Any) -> Self:
        return cls._wrap(cls._pack(numbers).reshape(cls._shape_))

    def _numbers(self) -> list[Any]:
        return list(self._data.ravel().tolist())

    def _operand(self, number: Any) -> Any:
        if self._scalar_ not in FLOAT_TYPES and isinstance(number, float | np.floating):
            raise TypeError(f"{type(self).__name__} cannot be combined with the float {number}")
        return self._scalar_._convert_(number)

    @property
    def dtype(self) -> Any:
        """The type of the components."""
        return self._scalar_

    @property
    def shape(self) -> tuple[int, ...]:
        """(length,), or for a matrix (rows, columns)."""
        return self._shape_

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        """A component, or a copy of a row or of a slice."""
        part = self._data[_as_key(key)]
        if part.ndim == 0:
            return _PLAIN_SCALARS.get(self._scalar_, self._scalar_)(part)
        kind = Vector if part.ndim == 1 else Matrix
        return composite_type(kind, part.shape, self._scalar_)._wrap(part.copy())

    def __setitem__(self, key: Any, value: Any) -> None:
        key = _as_key(key)
        if isinstance(value, NUMBERS):
            self._data[key] = self._scalar_._convert_(value)
            return
        part, numbers = self._data[key], self._pack(flatten([value]))
        if numbers.size != part.size:
            raise ValueError(f"{numbers.size} components cannot replace {part.size}")
        self._data[key] = numbers.reshape(part.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._data, dtype) if copy else np.asarray(self._data, dtype)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Composite):
            return self._kind_ is other._kind_ and np.array_equal(self._data, other._data)
        if isinstance(other, list | tuple):
            return len(other) == len(self) and all(map(operator.eq, self, other))
        return NotImplemented

    __add__ = _operator(operator.add, pairs=True, scalars=True)
    __radd__ = _operator(operator.add, pairs=False, scalars=True)
    __sub__ = _operator(operator.sub, pairs=True, scalars=True)
    __rsub__ = _operator(lambda x, number: number - x, pairs=False, scalars=True)
    __mod__ = _operator(remainder, pairs=True, scalars=True)
    __rmul__ = _operator(operator.mul, pairs=False, scalars=True)
    __truediv__ = _operator(divide, pairs=False, scalars=True)
    __rtruediv__ = _operator(lambda x, number: divide(number, x), pairs=False, scalars=True)

    def __mul__(self, other: Any) -> Any:
        return self @ other if isinstance(other, Composite) else self.__rmul__(other)

    def __matmul__(self, other: Any) -> Any:
        from treadle._library.products import product  # which is written with these classes

        return product(self, other) if isinstance(other, Composite) else NotImplemented

    def __neg__(self) -> Self:
        return self._of(-x for x in self._numbers())

    def __copy__(self) -> Self:
        return self._wrap(self._data.copy())

    __pos__ = __copy__

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._kind_, self._scalar_, self._data)

    def __str__(self) -> str:
        return str(self._data.tolist())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"


def _unpickle(kind: Any, scalar: Any, data: NDArray[Any]) -> Any:
    return composite_type(kind, data.shape, scalar)(data)


class _Component:
    def __init__(self, index: int) -> None:
        self.index = index

    def _index_in(self, value: Composite) -> int:
        if self.index >= len(value):
            raise AttributeError(f"{type(value).__name__} has no component {'xyzw'[self.index]}")
        return self.index

    def __get__(self, value: Composite | None, owner: type) -> Any:
        return self if value is None else value[self._index_in(value)]

    def __set__(self, value: Composite, number: Any) -> None:
        value[self._index_in(value)] = number


class Vector(Composite, shape=(Any,)):
    """In an annotation: any vector. Its first four components are also `x`, `y`, `z` and `w`."""

    __slots__ = ()
    x = _Component(0)
    y = _Component(1)
    z = _Component(2)
    w = _Component(3)


class Matrix(Composite, shape=(Any, Any)):
    """In an annotation: any matrix. Components are listed by row, and `m[i]` is a row."""

    __slots__ = ()


class Quaternion(Composite, shape=(4,), scalar=Float):
    """In an annotation: any quaternion. The order is x, y, z, w."""

    __slots__ = ()
    x = _Component(0)
    y = _Component(1)
    z = _Component(2)
    w = _Component(3)

    def __init__(self, *components: Any, **named: Any) -> None:
        if named:
            rest = "xyzw"[len(flatten(components)) :]
            components += tuple(named.pop(name, 0) for name in rest)
        if named:
            raise TypeError(f"{type(self).__name__} got an unexpected keyword {next(iter(named))}")
        super().__init__(*components)


class Transform(Composite, shape=(7,), scalar=Float):
    """In an annotation: any transform, which is a position `p` and a rotation `q`.

    Outside kernels, one that is made from nothing is the identity.
    """

    __slots__ = ()

    def __init__(self, *components: Any, p: Any = None, q: Any = None) -> None:
        parts = [part for part in (*components, p, q) if part is not None]
        if len(components) == 2 and len(parts) == 2:
            p, q = components
        elif len(components) == 1 and p is None and (q is not None or np.size(parts[0]) == 3):
            p = components[0]
        elif components:
            super().__init__(*parts)
            return
        super().__init__(0, 0, 0, 0, 0, 0, 1)
        if p is not None:
            self.p = p
        if q is not None:
            self.q = q

    @property
    def p(self) -> Any:
        """A copy of the position."""
        return self[:3]

    @p.setter
    def p(self, position: Any) -> None:
        self[:3] = position

    @property
    def q(self) -> Any:
        """A copy of the rotation."""
        return composite_type(Quaternion, (4,), self._scalar_)._wrap(self._data[3:].copy())

    @q.setter
    def q(self, rotation: Any) -> None:
        self[3:] = rotation


def composite_type(kind: Any, shape: tuple[Any, ...], dtype: Any) -> Any:
    """The one class of this kind, shape and scalar type."""
    if (known := _CLASSES.get((kind, shape, dtype))) is not None:
        return known
    scalar = as_scalar(dtype)
    shape = tuple(extent if extent is Any else operator.index(extent) for extent in shape)
    name = kind.__name__.lower()
    if len(shape) != len(kind._shape_) or any(n is not Any and n < 1 for n in shape):
        raise ValueError(f"a {name} cannot have the shape {shape}")
    if math.prod(n for n in shape if n is not Any) >= 2**31:
        raise ValueError(f"a {name} has fewer than 2**31 components, got the shape {shape}")
    if kind._scalar_ is Float and scalar not in FLOAT_TYPES:
        if scalar not in (Any, Float):
            raise TypeError(f"a {name} holds floats, not {scalar.__name__}")
        return kind
    if (kind, shape, scalar) not in _CLASSES:
        extents = "x".join("Any" if extent is Any else str(extent) for extent in shape)
        name = f"{name}({extents}, {scalar.__name__})"
        type(name, (kind,), {"__slots__": (), "__module__": __name__}, shape=shape, scalar=scalar)
    return _CLASSES[kind, shape, scalar]
