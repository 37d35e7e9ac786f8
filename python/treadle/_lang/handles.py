"""The compiler's types for Python's classes, and back."""

from typing import Any

from treadle import _core
from treadle._values import (
    SCALAR_TYPES,
    ArrayType,
    Composite,
    Matrix,
    Quaternion,
    ScalarType,
    Transform,
    Vector,
    bool_,
    is_generic,
    type_name,
)
from treadle._values.composites import composite_type

# In the order of tdi_kind.
_KINDS: tuple[Any, ...] = (ScalarType, Vector, Matrix, Quaternion, Transform)
_SCALARS = {scalar._code_: scalar for scalar in (*SCALAR_TYPES, bool_)}


class Handles:
    """Each kernel has its own, as two struct classes may be one type to the compiler."""

    def __init__(self) -> None:
        self._handles: dict[Any, object] = {}
        self._classes: dict[object, Any] = {}

    def of(self, type_: Any) -> object:
        if (handle := self._handles.get(type_)) is None:
            handle = self._handles[type_] = self._declare(type_)
            self._classes[handle] = type_
        return handle

    def _declare(self, type_: Any) -> object:
        if is_generic(type_):
            raise TypeError(f"a concrete type is needed, got {type_name(type_)}")
        if isinstance(type_, ArrayType):
            return _core.array_type(self.of(type_.dtype), type_.ndim)
        if isinstance(type_, ScalarType):
            return _core.numeric_type(0, type_._code_)
        if issubclass(type_, Composite):
            kind = _KINDS.index(type_._kind_)
            return _core.numeric_type(kind, type_._scalar_._code_, *type_._shape_)
        fields = [(name, self.of(field)) for name, field in type_._fields_.items()]
        return _core.struct_type(type_.__name__, fields)

    def class_of(self, handle: object) -> Any:
        if (known := self._classes.get(handle)) is None:
            kind, code, rank, shape, element = _core.describe_type(handle)
            if element is not None:
                known = ArrayType(self.class_of(element), rank)
            elif rank == 0:
                known = _SCALARS[code]
            else:
                known = composite_type(_KINDS[kind], shape[:rank], _SCALARS[code])
            self._classes[handle] = known
        return known
