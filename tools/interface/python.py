"""The record's lines for Python. They hold no annotations, so that those can improve."""

import enum
import inspect
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from treadle._lang.function import Function

from .names import Name, is_program, module_paths, ours, public_names, static_classes

_Parameter = inspect.Parameter
_NOT_PROTOCOLS = re.compile(
    r"__(new|\w*init\w*|slots|module|doc|(qual)?name|wrapped|repr|str|(get|set|del)(attr|state)"
    r"|array_priority)__"
)


class _Text(str):
    def __repr__(self) -> str:
        return str(self)


def _function_of(member: Any) -> Any:
    return getattr(member, "__func__", member)


def _written(value: Any) -> str:
    """As `repr`, but the same in every process and version of Python."""
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, type):
        return f"{value.__module__.partition('.')[0]}.{value.__name__}".removeprefix("builtins.")
    return str(value.__name__) if inspect.isroutine(value) else repr(value)


def _at_run_time(function: Any) -> list[_Parameter]:
    return [
        each.replace(annotation=each.empty)
        if each.default is each.empty
        else each.replace(annotation=each.empty, default=_Text(_written(each.default)))
        for each in inspect.signature(function).parameters.values()
    ]


def _as_declared(seen: Any) -> list[_Parameter]:
    parameters = []
    for each in seen.parameters:
        kind = getattr(_Parameter, each.kind.name.upper())
        has_default = each.default is not None and not each.kind.name.startswith("var")
        default = _Text(re.sub(r"^_\w+\.", "", str(each.default)))
        parameters.append(
            _Parameter(each.name, kind, default=default if has_default else _Parameter.empty)
        )
    return parameters


def _signatures(value: Any, seen: Any, is_method: bool) -> Iterator[str]:
    if isinstance(value, Function):
        for overload in value._overloads:
            yield overload.describe()
        return
    function = _function_of(value)
    if inspect.isfunction(inspect.unwrap(function)) and "<locals>" not in function.__qualname__:
        forms = [_at_run_time(function)]
    else:  # made in C or from a table, and declared in a stub
        forms = [_as_declared(each) for each in seen.overloads or [seen]]
    for parameters in forms:
        has_self = is_method and not isinstance(value, staticmethod)
        yield str(inspect.Signature(parameters[has_self:]))


def _class_lines(name: Name) -> Iterator[str]:
    cls = name.value
    yield f"{name.path} is the class {cls.__name__}"
    if issubclass(cls, enum.Enum):
        return
    makers = (vars(base).get(key) for base in ours(cls) for key in ("__init__", "__new__"))
    if maker := next(filter(inspect.isfunction, map(_function_of, makers)), None):
        declared = (each.members.get(maker.__name__) for each in static_classes(name.seen))
        overloads = getattr(next(filter(None, declared), None), "overloads", None) or ()
        for form in [*map(_as_declared, overloads)] or [_at_run_time(maker)]:
            yield name.path + str(inspect.Signature(form[1:]))
    for static in static_classes(name.seen):
        for key, seen in static.members.items():
            if key == "__call__":
                yield f"{name.path}.{key}{inspect.Signature(_as_declared(seen)[1:])}"
            elif key.startswith("__") and not _NOT_PROTOCOLS.fullmatch(key):
                yield f"{name.path}.{key} exists"


def _lines(name: Name) -> Iterator[str]:
    value, is_member = name.value, name.is_member
    is_attribute = name.seen is None or name.seen.is_attribute
    if isinstance(value, ModuleType):
        yield f"{name.path} is a module"
    elif isinstance(value, type):
        yield from _class_lines(name)
    elif isinstance(value, enum.Enum):
        yield f"{name.path} = {value.value if is_member else _written(value)}"
    elif not is_attribute or inspect.isfunction(_function_of(value)):
        for signature in _signatures(value, name.seen, is_member):
            yield name.path + signature
    elif value is None or isinstance(value, int | float | str):
        yield f"{name.path} = {value!r}"
    else:
        yield f"{name.path} exists"
        if isinstance(value, property) and value.fset:
            yield f"{name.path} can be set"


def lines() -> Iterator[str]:
    yield from (f"{path} is a module" for path in module_paths() if is_program(path))
    names = list(public_names())
    classes = [name for name in names if isinstance(name.value, type)]
    for name in names:
        yield from _lines(name)
    for name in classes:
        bases = [id(base) for base in name.value.__mro__[1:]]
        paths = [each.path for each in classes if id(each.value) in bases]
        paths += [b.__name__ for b in name.value.__mro__[1:-1] if b.__module__ == "builtins"]
        yield from (f"{name.path} derives from {path}" for path in paths)
