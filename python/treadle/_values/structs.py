"""`@struct`: classes whose instances have C's layout."""

import inspect
import sys
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

import numpy as np

from treadle._values.composites import Composite
from treadle._values.patterns import ArrayType, as_type, is_generic, type_name
from treadle._values.scalars import FLOAT_TYPES, INT_TYPES, NUMBERS

Referents: TypeAlias = dict[tuple[object, ...], tuple[Any, Any]]
"""The arrays that packed structs point to, each with its gradient, by `_referent_key`."""

_Instance = TypeVar("_Instance")

# Instances are made field by field, recursively, so these bound the stack and the time.
MAX_DEPTH = 64
MAX_BYTES = 1 << 20

# tdk_axis, of src/kernel/abi.h.
_AXIS = np.dtype([("stride", "i8"), ("grad_stride", "i8"), ("extent", "i4")], align=True)


class Struct:
    """The base of the classes that `struct` makes.

    Arguments set fields, by position or by name; the rest are zero, or None for an array. A class
    under `@struct` may name it as its base, which shows type checkers this constructor.
    """

    _fields_: ClassVar[dict[str, Any]]
    _offsets_: ClassVar[dict[str, int]]
    _size_: ClassVar[int]
    _depth_: ClassVar[int]
    _alignment_: ClassVar[int]
    _record_: ClassVar[np.dtype[np.void]]
    _holds_arrays_: ClassVar[bool]

    def __init_subclass__(cls) -> None:
        if cls.__base__ is not Struct:
            raise TypeError(f"{cls.__name__} cannot inherit from a struct; nest it as a field")

    def __init__(self, *values: Any, **named: Any) -> None:
        if len(values) == 1 and type(values[0]) is type(self):
            values = tuple(getattr(values[0], name) for name in self._fields_)
        given = dict(zip(self._fields_, values, strict=False))
        if len(given) < len(values) or given.keys() & named:
            raise TypeError(f"{type(self).__name__} takes one value each for {self._names_()}")
        for name, kind in self._fields_.items():
            vars(self)[name] = None if isinstance(kind, ArrayType) else _zero(kind)
        for name, value in (given | named).items():
            setattr(self, name, value)

    @classmethod
    def _names_(cls) -> str:
        return ", ".join(cls._fields_)

    def __setattr__(self, name: str, value: Any) -> None:
        owner = type(self).__name__
        if name not in self._fields_:
            if isinstance(getattr(type(self), name, None), property):
                return super().__setattr__(name, value)
            raise AttributeError(f"{owner} has no field {name!r}; it has {self._names_()}")
        kind = self._fields_[name]
        try:
            vars(self)[name] = _convert(kind, value)
        except (TypeError, ValueError, OverflowError) as error:
            family = OverflowError if isinstance(error, OverflowError) else TypeError
            raise family(f"{owner}.{name} is {type_name(kind)}: {error}") from None
        return None

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a field of {type(self).__name__} cannot be deleted")

    @classmethod
    def numpy_dtype(cls) -> np.dtype[np.void]:
        """The structured dtype with this layout. An array field shows its addresses and axes."""
        return cls._record_

    def _pack_(self, referents: Referents | None = None) -> bytes:
        """The bytes that a kernel reads. `referents` gains the arrays that they point to."""
        record = np.zeros((), self._record_)
        record[()] = self._as_tuple_({} if referents is None else referents)
        return record.tobytes()

    def _as_tuple_(self, referents: Referents) -> tuple[Any, ...]:
        parts = []
        for name, kind in self._fields_.items():
            value = getattr(self, name)
            if isinstance(kind, ArrayType):
                value = _describe(kind, value, referents)
            elif isinstance(value, Struct):
                value = value._as_tuple_(referents)
            parts.append(value._data if isinstance(value, Composite) else value)
        return tuple(parts)

    @classmethod
    def _from_record_(cls, record: Any, referents: Referents) -> Self:
        result = cls()
        for name, kind in cls._fields_.items():
            part = record[name]
            if isinstance(kind, ArrayType):
                key = _referent_key(kind, part["data"], part["grad"], part["axes"].tolist())
                if part["data"] and key not in referents:
                    raise ValueError(
                        f"{cls.__name__}.{name} points to an array that was not stored from "
                        "Python; numpy() shows its address"
                    )
                part = referents[key][0] if key in referents else None
            elif issubclass(kind, Struct):
                part = kind._from_record_(part, referents)
            setattr(result, name, part)
        return result

    def __copy__(self) -> Self:
        return type(self)(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields_)
        return f"{type(self).__name__}({fields})"


def _zero(kind: Any) -> Any:
    # On the host, a transform made from nothing is the identity.
    return kind(0) if issubclass(kind, Composite) else kind()


def _convert(kind: Any, value: Any) -> Any:
    """Values are copied, as they are in kernels."""
    if isinstance(kind, ArrayType):
        return None if value is None else as_array(kind, value)
    if issubclass(kind, Struct):
        if type(value) is not kind:
            raise TypeError(f"got {type(value).__name__}")
    elif issubclass(kind, Composite):
        if isinstance(value, NUMBERS):
            raise TypeError(f"got one number; write {type_name(kind)}({value})")
    elif not isinstance(value, NUMBERS):
        raise TypeError(f"got {type(value).__name__}")
    elif kind not in FLOAT_TYPES and isinstance(value, float | np.floating):
        raise TypeError(f"got the float {value}")
    elif kind in INT_TYPES and int(kind(value)) != int(value):
        raise OverflowError(f"{value} does not fit")
    return kind(value)


def as_array(kind: ArrayType, value: Any) -> Any:
    from treadle._arrays.array import array  # whose elements may be structs

    result = array._over(value)
    if (
        result is not value
        and issubclass(kind.dtype, Composite)
        and result.dtype is kind.dtype._scalar_
    ):
        result = result.view(kind.dtype)
    if result._annotation_() != kind:
        raise TypeError(f"got {result._annotation_()}")
    return result


def _referent_key(kind: ArrayType, data: int, grad: int, axes: list[Any]) -> tuple[object, ...]:
    return kind, data, grad, *axes


def _describe(kind: ArrayType, value: Any, referents: Referents) -> tuple[Any, ...]:
    """A tdk_array."""
    if value is None:
        return 0, 0, [(0, 0, 0)] * kind.ndim
    grad = value.grad
    grad_strides = (0,) * kind.ndim if grad is None else grad.strides
    axes = list(zip(value.strides, grad_strides, value.shape, strict=True))
    descriptor = (value.ptr, 0 if grad is None else grad.ptr, axes)
    referents[_referent_key(kind, *descriptor)] = (value, grad)
    return descriptor


def _numpy_type(kind: Any) -> Any:
    if isinstance(kind, ArrayType):
        return np.dtype([("data", "u8"), ("grad", "u8"), ("axes", _AXIS, (kind.ndim,))], align=True)
    if issubclass(kind, Struct):
        return kind._record_
    return (kind._scalar_._numpy_, kind._shape_) if issubclass(kind, Composite) else kind._numpy_


def _depth(kind: Any) -> int:
    return getattr(kind.dtype if isinstance(kind, ArrayType) else kind, "_depth_", 0)


def _field_type(cls: type, name: str, annotation: Any) -> Any:
    place = f"{cls.__name__}.{name}"
    try:
        kind = as_type(annotation)
    except TypeError as error:
        raise TypeError(f"{place}: {error}") from None
    if is_generic(kind):
        raise TypeError(f"{place}: a field needs a concrete type, got {type_name(kind)}")
    if isinstance(kind, ArrayType) and not 1 <= kind.ndim <= 4:
        raise TypeError(f"{place}: an array has 1 to 4 axes, got {kind.ndim}")
    if name in vars(cls):
        raise TypeError(f"{place}: a field cannot have a default, as every struct starts zeroed")
    if name in vars(Struct) or name in Struct.__annotations__:
        raise TypeError(f"{place}: structs use that name themselves")
    return kind


def struct(cls: type[_Instance]) -> type[_Instance]:
    """Makes a struct type from a class whose fields are annotated.

    A field is a scalar, a vector, a matrix, a quaternion, a transform, an array or a struct.
    """
    if not isinstance(cls, type):
        raise TypeError(f"struct decorates a class, got {cls!r}")
    if cls.__bases__ not in ((object,), (Struct,)):
        raise TypeError(f"the struct {cls.__name__} cannot inherit; nest a struct as a field")
    caller = sys._getframe(1)
    annotations = inspect.get_annotations(
        cls, globals=caller.f_globals, locals=caller.f_locals, eval_str=True
    )
    fields = {name: _field_type(cls, name, note) for name, note in annotations.items()}
    if not fields:
        raise TypeError(f"the struct {cls.__name__} needs an annotated field, such as `x: float`")
    depth = 1 + max(map(_depth, fields.values()))
    if depth > MAX_DEPTH:
        raise ValueError(f"{cls.__name__}: structs nest at most {MAX_DEPTH} deep")
    layout = [(name, np.dtype(_numpy_type(kind))) for name, kind in fields.items()]
    if sum(dtype.itemsize for _, dtype in layout) > MAX_BYTES:
        raise ValueError(f"{cls.__name__}: a struct's fields take at most {MAX_BYTES} bytes")
    record = np.dtype(layout, align=True)
    members = {k: v for k, v in vars(cls).items() if k not in ("__dict__", "__weakref__")}
    members.update(
        __qualname__=cls.__qualname__,
        _fields_=fields,
        _offsets_={name: offset for name, (_, offset, *_) in (record.fields or {}).items()},
        _size_=record.itemsize,
        _depth_=depth,
        _alignment_=record.alignment,
        _record_=record,
        _holds_arrays_=any(
            isinstance(kind, ArrayType) or getattr(kind, "_holds_arrays_", False)
            for kind in fields.values()
        ),
    )
    return cast(type[_Instance], type(cls.__name__, (Struct,), members))
