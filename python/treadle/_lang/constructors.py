"""Calls that make values: of a type, or of `vector` and its kin."""

from typing import Any

from treadle._core import Term
from treadle._lang.context import Context, has_terms, plain
from treadle._values import (
    Quaternion,
    Struct,
    Transform,
    Vector,
    float32,
    matches,
    type_name,
    type_of,
)
from treadle._values.makers import matrix_type, vector_type

_IDENTITY = (0, 0, 0, 0, 0, 0, 1)


def _keywords(type_: Any, given: dict[str, Any]) -> list[str]:
    if issubclass(type_, Struct):
        return [*type_._fields_]
    if issubclass(type_, Transform):
        return ["p", "q"]
    if issubclass(type_, Quaternion):
        return ["ijk", "real"] if "real" in given else ["x", "y", "z", "w"]
    return ["w", "v"] if getattr(type_, "_shape_", None) == (6,) else []


def construct(context: Context, type_: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    only = context.type_of(args[0]) if len(args) == 1 else None
    rest = _keywords(type_, kwargs)[len(args) :]
    if unknown := kwargs.keys() - rest:
        raise TypeError(f"{type_name(type_)} does not take the keyword '{min(unknown)}'")
    # What is left out is zero, except that a transform does not rotate.
    defaults = None
    if issubclass(type_, Struct):
        if only is type_:
            return args[0]
        defaults = context.construct(type_)
    elif issubclass(type_, Transform) and (kwargs or matches(Vector, only)):
        defaults = context.construct(type_, *_IDENTITY)
    if defaults is not None:
        kwargs = {name: context.builder.member(defaults, name) for name in rest} | kwargs
    if kwargs and (missing := [name for name in rest if name not in kwargs]):
        raise TypeError(f"{type_name(type_)} needs '{missing[0]}' as well")
    args = args + [kwargs[name] for name in rest if name in kwargs]
    parts = [part for arg in args for part in (arg if isinstance(arg, tuple) else [arg])]
    return context.construct(type_, *map(plain, parts))


def make(context: Context, maker: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """The host's version finds the type, from zeros in place of the Terms."""

    def model(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(model, value))
        return context.type_of(value)() if isinstance(value, Term) else value

    settings = {key: kwargs.pop(key) for key in ("length", "shape", "dtype") if key in kwargs}
    for key, setting in settings.items():
        if has_terms(setting):
            raise TypeError(f"{key} must be a constant")
    # The compiler refuses a size past its limit, which the host would spend memory on.
    if settings.get("length") is not None:
        context.unit.handles.of(vector_type(settings["length"], float32))
    if settings.get("shape") is not None:
        context.unit.handles.of(matrix_type(settings["shape"], float32))
    example = maker(*map(model, args), **{k: model(x) for k, x in kwargs.items()}, **settings)
    return construct(context, type_of(example), args, kwargs)
