"""What annotations mean, which type a value has, and which types a generic annotation accepts."""

from dataclasses import dataclass
from typing import Annotated, Any, get_origin

from treadle._values.composites import Composite
from treadle._values.scalars import NUMBERS, SCALAR_PATTERNS, Scalar, as_scalar, scalar_type_of


@dataclass(frozen=True, repr=False)
class ArrayType:
    """What an array annotation means. `dtype` may be a pattern, and `ndim` may be Any."""

    dtype: Any
    ndim: Any

    def __repr__(self) -> str:
        axes = "" if self.ndim in (1, Any) else f"{self.ndim}d"
        return f"array{axes}[{type_name(self.dtype)}]"


class Numeric:
    """In an annotation: any number, vector, matrix, quaternion or transform."""


def is_composite(type_: Any) -> bool:
    return isinstance(type_, type) and issubclass(type_, Composite)


def is_struct(type_: Any) -> bool:
    return isinstance(type_, type) and isinstance(getattr(type_, "_fields_", None), dict)


def as_type(annotation: Any) -> Any:
    """The canonical class, ArrayType or pattern for anything that users write as a type."""
    if isinstance(annotation, ArrayType):
        return ArrayType(as_type(annotation.dtype), annotation.ndim)
    if get_origin(annotation) is Annotated:
        written = annotation.__origin__
        return as_type(annotation.__metadata__[0] if written is Any else written)
    if annotation is Numeric or annotation is Composite or is_struct(annotation):
        return annotation
    if is_composite(annotation):
        return annotation._type_
    if hasattr(annotation, "_annotation_"):
        # The bare class `array` stands for any array.
        return ArrayType(Any, Any) if isinstance(annotation, type) else annotation._annotation_()
    try:
        return as_scalar(annotation)
    except TypeError:
        raise TypeError(f"{annotation!r} is not a type of the kernel language") from None


def type_of(value: Any) -> Any:
    """The type of a host value; for a literal, its default type. TypeError if it has none."""
    if isinstance(value, Composite):
        return value._type_
    if isinstance(value, NUMBERS):
        return scalar_type_of(value)
    if is_struct(type(value)):
        return type(value)
    if hasattr(type(value), "_annotation_"):
        return value._annotation_()
    raise TypeError(f"a {type(value).__name__} is not a value of the kernel language")


def type_name(type_: Any) -> str:
    return type_.__name__.removesuffix("_") if isinstance(type_, type) else repr(type_)


def looseness(pattern: Any) -> int:
    """0 for a concrete type, and more for a pattern than for any narrower one."""
    if isinstance(pattern, ArrayType):
        return looseness(pattern.dtype) + (pattern.ndim is Any)
    if pattern is Any:
        return 8
    if pattern is Numeric or pattern is Composite:
        return 7 if pattern is Numeric else 6
    if is_composite(pattern):
        return min(looseness(pattern._scalar_), 3) + int(pattern._shape_.count(Any))
    return 2 if pattern is Scalar else int(pattern in SCALAR_PATTERNS)


def is_generic(type_: Any) -> bool:
    return looseness(type_) > 0


def matches(pattern: Any, type_: Any) -> bool:
    """Whether `type_` is `pattern` or one of the types that it stands for."""
    if pattern is Any or pattern is type_:
        return True
    if isinstance(pattern, ArrayType):
        return (
            isinstance(type_, ArrayType)
            and pattern.ndim in (Any, type_.ndim)
            and matches(pattern.dtype, type_.dtype)
        )
    if pattern is Numeric:
        return is_composite(type_) or matches(Scalar, type_)
    if pattern is Composite:
        return is_composite(type_)
    if is_composite(pattern):
        return (
            is_composite(type_)
            and type_._kind_ is pattern._kind_
            and all(n in (Any, m) for n, m in zip(pattern._shape_, type_._shape_, strict=True))
            and matches(pattern._scalar_, type_._scalar_)
        )
    return type_ in SCALAR_PATTERNS.get(pattern, ())
