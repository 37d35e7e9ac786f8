"""Functions that kernels can call: users' `@func`s and the builtins, with their overloads."""

import copy
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar, cast

import numpy as np

from treadle import _values
from treadle._forking import cached_property
from treadle._lang.definition import Definition
from treadle._values import (
    FLOAT_TYPES,
    INT_TYPES,
    Composite,
    Float,
    ScalarType,
    Struct,
    as_type,
    float32,
    int32,
    is_literal,
    matches,
    type_name,
)
from treadle._values.composites import composite_type
from treadle._values.patterns import looseness
from treadle._values.scalars import NUMBERS

Body = Callable[..., Any]
TypeOf = Callable[[Any], Any]
_Typed = TypeVar("_Typed", bound=Body)

# In `Annotated[Any, T, REFERENCE]`: the caller's variable gets the parameter's final value.
REFERENCE = object()


class Overload:
    """One body of a Function. Nothing is read from it until needed, which keeps importing quick."""

    def __init__(self, body: Body, *, is_library: bool, primitive: str | None = None) -> None:
        self.body = body
        self.is_library = is_library
        self.primitive = primitive
        self.grad: Definition | None = None
        self.replay: Definition | None = None

    @cached_property
    def definition(self) -> Definition:
        return Definition(self.body)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return _parameter_types(self.definition)

    @cached_property
    def references(self) -> frozenset[str]:
        return frozenset(
            name
            for name, parameter in self.definition.signature.parameters.items()
            if REFERENCE in getattr(parameter.annotation, "__metadata__", ())
        )

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any] | None:
        """The arguments by name and in order, with defaults; None if they do not fit."""
        names = self.parameters
        if not kwargs and len(args) == len(names):
            return dict(zip(names, args, strict=True))
        try:
            bound = self.definition.signature.bind(*args, **kwargs)
        except TypeError:
            return None
        bound.apply_defaults()
        return dict(bound.arguments)

    def describe(self) -> str:
        """The parameter list, as users would write it."""
        written = []
        for name, parameter in self.definition.signature.parameters.items():
            default = parameter.default
            suffix = "" if default is parameter.empty else f" = {default!s}"
            written.append(f"{name}: {type_name(self.parameters[name])}{suffix}")
        return f"({', '.join(written)})"


def _parameter_types(definition: Definition) -> dict[str, Any]:
    types = {}
    for name, parameter in definition.signature.parameters.items():
        where = f"parameter {name} of {definition.name}"
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise TypeError(f"{where}: the number of arguments must be fixed")
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        try:
            types[name] = as_type(annotation)
        except TypeError as error:
            raise TypeError(f"{where}: {error}") from None
    return types


def _conversion_cost(pattern: Any, argument: Any, type_of: TypeOf) -> int | None:
    """0 if the argument fits as it is, more for a literal that must change, None for a misfit."""
    if not is_literal(argument):
        return 0 if pattern is Any or matches(pattern, type_of(argument)) else None
    default = _values.type_of(argument)
    if matches(pattern, default):
        return 0
    if default is float32:
        return 1 if pattern in FLOAT_TYPES else None
    if default is int32 and pattern in INT_TYPES:
        return 1
    if default is int32 and (pattern is Float or pattern in FLOAT_TYPES):
        return 2 if matches(pattern, float32) else 3
    return None


def _host_type(argument: Any) -> Any:
    try:
        return _values.type_of(argument)
    except TypeError:
        return None


def _from_sequence(pattern: Any, argument: Any) -> Any:
    """Outside kernels, a sequence of the right shape serves as a composite."""
    if not isinstance(argument, list | tuple | np.ndarray) or not hasattr(pattern, "_kind_"):
        return argument
    scalar = float32 if _values.is_generic(pattern._scalar_) else pattern._scalar_
    shape = np.shape(argument)
    if len(shape) != len(pattern._shape_) or (
        Any not in pattern._shape_ and shape != pattern._shape_
    ):
        return argument
    return composite_type(pattern._kind_, shape, scalar)(argument)


def _unchanged(argument: Any) -> Any:
    return argument


def _host_converter(overload: Overload, pattern: Any, argument: Any) -> Body:
    """What passing does to arguments of this one's class, outside kernels."""
    if is_literal(argument):
        if pattern is not int32 and pattern is not float32 and isinstance(pattern, ScalarType):
            return pattern
        if pattern is Float or pattern is float32 or isinstance(argument, float):
            return float
        return int if isinstance(argument, np.int64) else _unchanged
    if isinstance(argument, np.number):
        return cast(Body, _values.type_of(argument))
    is_copied = isinstance(argument, Composite | Struct) and not overload.is_library
    return copy.copy if is_copied else _unchanged


class Function:
    """A function that kernels can call. Calling it from Python runs its body as Python.

    Attributes:
        name: That of the Python function.
    """

    def __init__(self, *overloads: Overload) -> None:
        body = overloads[-1].body
        self.name = self.__name__ = body.__name__
        self.__qualname__ = body.__qualname__
        self.__module__ = body.__module__
        self.__doc__ = body.__doc__
        self.__wrapped__ = body
        self._defined = list(overloads)
        # By the addresses of the arguments' classes, since float64 equals NumPy's, a literal.
        self._host_calls: dict[tuple[int, ...], tuple[Body, list[Body], tuple[type, ...]]] = {}

    @cached_property
    def _overloads(self) -> list[Overload]:
        """In order of definition, less those that a later one with the same types replaced."""
        return list({tuple(each.parameters.values()): each for each in self._defined}.values())

    def _resolve(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], type_of: TypeOf
    ) -> tuple[Overload, dict[str, Any]]:
        """The overload that suits a call best, and its arguments by name.

        `type_of` gives the type of an argument that is no literal, or None if it is no value. It is
        not asked about defaults.
        """
        fitting = []
        for overload in self._overloads:
            if (arguments := overload.bind(args, kwargs)) is None:
                continue
            costs = [
                _conversion_cost(pattern, arguments[name], type_of)
                for position, (name, pattern) in enumerate(overload.parameters.items())
                if position < len(args) or name in kwargs
            ]
            if None not in costs:
                fitting.append((sum(filter(None, costs)), overload, arguments))
        if not fitting:
            raise TypeError(self._describe_misfit(args, kwargs, type_of))
        if len(fitting) > 1:
            fitting.sort(key=lambda fit: (fit[0], sum(map(looseness, fit[1].parameters.values()))))
        return fitting[0][1:]

    def _describe_misfit(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], type_of: TypeOf
    ) -> str:
        def describe(argument: Any) -> str:
            found = _values.type_of(argument) if is_literal(argument) else type_of(argument)
            return type_name(type(argument) if found is None else found)

        given = [*map(describe, args), *(f"{key}={describe(x)}" for key, x in kwargs.items())]
        candidates = "".join(f"\n  {self.name}{each.describe()}" for each in self._overloads)
        return f"{self.name} cannot be called with ({', '.join(given)}). It takes:{candidates}"

    def _resolve_on_host(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[Overload, dict[str, Any]]:
        try:
            return self._resolve(args, kwargs, _host_type)
        except TypeError:
            for overload in self._overloads:
                if (arguments := overload.bind(args, kwargs)) is None:
                    continue
                patterns = overload.parameters
                converted = {key: _from_sequence(patterns[key], x) for key, x in arguments.items()}
                if all(
                    _conversion_cost(patterns[key], x, _host_type) is not None
                    for key, x in converted.items()
                ):
                    return overload, converted
            raise

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        classes = tuple(map(type, args))
        key = tuple(map(id, classes))
        if not kwargs and (known := self._host_calls.get(key)):
            return known[0](*map(operator.call, known[1], args))
        overload, arguments = self._resolve_on_host(args, kwargs)
        converters = [
            _host_converter(overload, overload.parameters[name], x) for name, x in arguments.items()
        ]
        if len(args) == len(arguments) and all(isinstance(x, (*NUMBERS, Composite)) for x in args):
            self._host_calls[key] = overload.body, converters, classes  # which must stay alive
        converted = map(operator.call, converters, arguments.values())
        return overload.body(**dict(zip(arguments, converted, strict=True)))

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<treadle function {self.name}>"


class Builtin(Function):
    """A function of the library."""

    def overload(self, body: Body) -> Self:
        """Adds a body."""
        self._defined.append(Overload(body, is_library=True))
        vars(self).pop("_overloads", None)
        self._host_calls.clear()
        return self


def builtin(body: Body) -> Builtin:
    """A function of the library, written in the kernel language."""
    return Builtin(Overload(body, is_library=True))


def typed_builtin(body: _Typed) -> _Typed:
    """A builtin with one body, whose signature static tools see without a stub."""
    return cast(_Typed, builtin(body))


def primitive(name: str) -> Callable[[Body], Builtin]:
    """A function that the compiler supplies. Its body serves Python only."""
    return lambda body: Builtin(Overload(body, is_library=True, primitive=name))


def func(body: Body) -> Function:
    """Makes a function callable from kernels.

    Functions of one name in one scope are overloads, chosen by the types of the arguments.
    """
    overload = Overload(body, is_library=False)
    overload.definition = Definition(body)  # now, while its source and its scope are as written
    earlier = sys._getframe(1).f_locals.get(body.__name__)
    if isinstance(earlier, Function) and not earlier._defined[0].is_library:
        return Function(*earlier._defined, overload)
    return Function(overload)


def _overload_served_by(function: Function, definition: Definition, role: str) -> Overload:
    if not isinstance(function, Function) or function._defined[0].is_library:
        raise TypeError(f"{role} needs a function made with @func, got {function!r}")
    types = list(_parameter_types(definition).values())
    has_adjoints = role == "func_grad"
    fitting = [
        overload
        for overload in function._overloads
        if types[: len(overload.parameters) if has_adjoints else None]
        == list(overload.parameters.values())
    ]
    if not fitting:
        wanted = " or ".join(overload.describe() for overload in function._overloads)
        rest = ", then one adjoint for each result" if has_adjoints else ""
        raise TypeError(f"{definition.name} must take {function.name}'s parameters {wanted}{rest}")
    # Of several, prefer the longest that leaves room for an adjoint.
    return max(fitting, key=lambda each: (len(each.parameters) < len(types), len(each.parameters)))


def func_grad(function: Function) -> Callable[[Body], Body]:
    """Replaces the derivative of `function`.

    The decorated function takes its arguments and then one adjoint for each result, and adds into
    `adjoint[argument]`.
    """

    def attach(body: Body) -> Body:
        definition = Definition(body)
        _overload_served_by(function, definition, "func_grad").grad = definition
        return body

    return attach


def func_replay(function: Function) -> Callable[[Body], Body]:
    """The decorated function stands in for `function` when a backward pass recomputes values."""

    def attach(body: Body) -> Body:
        definition = Definition(body)
        _overload_served_by(function, definition, "func_replay").replay = definition
        return body

    return attach
