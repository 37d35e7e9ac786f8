"""`@kernel`: functions that are compiled at their first launch, for each set of argument types."""

import ast
import functools
import inspect
import sys
import time
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from treadle import _core, _runtime, config
from treadle._errors import InvalidError
from treadle._forking import cached_property, late_import
from treadle._lang.arguments import infer_type
from treadle._lang.definition import Definition
from treadle._lang.errors import KernelError
from treadle._lang.module import Module, check_options, module_of
from treadle._values import ArrayType, as_type, is_generic, matches, type_name


class Kernel:
    """A function for `launch`. Nothing in it is checked until then, so it blocks no other.

    Attributes:
        func: The Python function.
        key: Its name.
        module: The kernels with which it shares its options.
    """

    def __init__(
        self,
        func: Callable[..., Any],
        key: str | None = None,
        module: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._definition = Definition(func)
        self.func = func
        self.key = key or func.__name__
        self.__name__, self.__doc__, self.__module__ = func.__name__, func.__doc__, func.__module__
        # Every kernel is compiled on its own, as "unique" asks.
        self.module: Module = module_of(func.__module__ if module in (None, "unique") else module)
        self._options = dict(options or {})
        self._overloads: dict[tuple[Any, ...], Kernel] = {}
        self._launcher: _core.Launcher | None = None  # which `launch` reads first
        self.module.kernels[self] = None

    def __repr__(self) -> str:
        return f"<kernel {self.module.name}.{self.key}>"

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError(f"a kernel is not called: use launch({self.key}, dim, inputs)")

    @cached_property
    def _types(self) -> dict[str, Any]:
        """The type or pattern of each parameter."""
        types = {}
        for name, parameter in self._definition.signature.parameters.items():
            try:
                if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                    raise TypeError("a kernel has a fixed number of parameters")
                if parameter.annotation is parameter.empty:
                    raise TypeError("it needs a type annotation")
                types[name] = as_type(parameter.annotation)
            except TypeError as error:
                raise self._parameter_error(name, error) from None
        return types

    def _parameter_error(self, name: str, error: Exception) -> Exception:
        nodes = ast.walk(self._definition.tree.args)
        node = next(node for node in nodes if isinstance(node, ast.arg) and node.arg == name)
        return KernelError(f"parameter '{name}': {error}\n{self._definition.place(node)}")

    @cached_property
    def _generic_parameters(self) -> list[tuple[int, str, Any]]:
        return [(i, *item) for i, item in enumerate(self._types.items()) if is_generic(item[1])]

    @property
    def _is_generic(self) -> bool:
        """Whether the types of some parameters come from the arguments."""
        return bool(self._generic_parameters)

    def _forget(self) -> None:
        self._launcher = None

    def _translate(self, options: Mapping[str, Any]) -> _core.Program:
        with late_import():  # only programs with kernels pay for it
            from treadle._lang.translate import build_program

        return build_program(
            self._definition,
            list(self._types.values()),
            max_unroll=options["max_unroll"],
            fuse_fp=bool(options["fuse_fp"]),
            fast_math=bool(options["fast_math"]),
            debug=(options["mode"] or config.mode) == "debug",
        )

    def _build(self) -> _core.Launcher:
        if (launcher := self._launcher) is not None:
            return launcher
        started = time.monotonic_ns()
        _runtime.apply_cache_setting()
        options = self.module.options | self._options
        check_options(options)
        program = self._translate(options)
        _core.note_compiled(f"{self.key} (from Python)", started)
        milliseconds = (time.monotonic_ns() - started) / 1e6
        report = functools.partial(self.module.report_load, self.key, milliseconds)
        layout = tuple(_layout(self._types, ""))
        self._launcher = _core.Launcher(program, layout, options["enable_backward"], report)
        return self._launcher

    def _specialise(self, types: tuple[Any, ...]) -> "Kernel":
        """The kernel whose generic parameters have these types."""
        if (known := self._overloads.get(types)) is not None:
            return known
        concrete = dict(self._types)
        for (_, name, pattern), chosen in zip(self._generic_parameters, types, strict=True):
            if is_generic(chosen) or not matches(pattern, chosen):
                raise InvalidError(
                    f"kernel '{self.key}': argument '{name}': a concrete {type_name(pattern)} is "
                    f"needed, got {type_name(chosen)}"
                )
            concrete[name] = chosen
        kernel = Kernel(self.func, self.key, self.module, self._options)
        kernel._definition, kernel._types = self._definition, concrete
        return self._overloads.setdefault(types, kernel)

    def _for_arguments(self, arguments: Sequence[Any]) -> "Kernel":
        if len(arguments) != len(self._types):
            raise InvalidError(
                f"kernel '{self.key}' takes {len(self._types)} arguments, got {len(arguments)}"
            )
        types = []
        for index, name, pattern in self._generic_parameters:
            try:
                types.append(infer_type(arguments[index], pattern))
            except TypeError as error:
                raise InvalidError(f"kernel '{self.key}': argument '{name}': {error}") from None
        return self._specialise(tuple(types))

    def _load(self, ordinal: int) -> None:
        """Compiles the form for dense arrays, and for as many extents as `tid` is unpacked into."""
        if self._is_generic:
            return
        launcher, rank = self._build(), 1
        for node in ast.walk(self._definition.tree):
            match node:
                case ast.Assign(
                    [ast.Tuple(names)], ast.Call(ast.Attribute(_, "tid") | ast.Name("tid"))
                ):
                    rank = max(rank, len(names))
        launcher.load(ordinal, rank, config.check_bounds)


def _layout(types: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str, type]]:
    """The name, label and class of each parameter, and after a struct, of its fields."""
    for name, kind in types.items():
        yield sys.intern(name), prefix + name, kind.dtype if isinstance(kind, ArrayType) else kind
        yield from _layout(getattr(kind, "_fields_", {}), f"{prefix}{name}.")


def _launcher_for(
    kernel: object, inputs: tuple[Any, ...] | None, outputs: tuple[Any, ...] | None
) -> _core.Launcher:
    if not isinstance(kernel, Kernel):
        raise InvalidError(f"launch needs a function marked with @kernel, got {kernel!r}")
    if kernel._generic_parameters:
        kernel = kernel._for_arguments((inputs or ()) + (outputs or ()))
    return kernel._build()


@typing.overload
def kernel(
    f: Callable[..., Any], *, enable_backward: bool | None = None, module: Any = None
) -> Kernel: ...
@typing.overload
def kernel(
    f: None = None, *, enable_backward: bool | None = None, module: Any = None
) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    f: Callable[..., Any] | None = None,
    *,
    enable_backward: bool | None = None,
    module: Any = None,
) -> Any:
    """Makes a Kernel of a function whose parameters are all annotated.

    Args:
        enable_backward: Whether it has a gradient; by default, as its module's options say.
        module: The module whose options apply; by default, that of its file.
    """
    options = {} if enable_backward is None else {"enable_backward": enable_backward}
    make = functools.partial(Kernel, module=module, options=options)
    return make if f is None else make(f)


def overload(kernel: Any, arg_types: Mapping[str, Any] | Sequence[Any] | None = None) -> Kernel:
    """Declares types for a generic kernel, so that `load_module` compiles it for them.

    `overload(kernel, types)` takes all the types in order, or the generic ones by name, and gives
    the kernel for them. As a decorator it reads them from an empty function with the kernel's name,
    and gives the generic kernel back.
    """
    if inspect.isfunction(kernel) and arg_types is None:
        caller = sys._getframe(1)
        generic = (caller.f_globals | dict(caller.f_locals)).get(kernel.__name__)
        if not isinstance(generic, Kernel):
            raise InvalidError(f"overload: no kernel is called '{kernel.__name__}'")
        parameters = Definition(kernel).signature.parameters
        overload(generic, {name: parameter.annotation for name, parameter in parameters.items()})
        return generic
    if not isinstance(kernel, Kernel) or not kernel._is_generic or arg_types is None:
        raise InvalidError(f"overload needs a generic kernel and types for it, got {kernel!r}")
    declared = kernel._types
    if not isinstance(arg_types, Mapping):
        if len(arg_types) != len(declared):
            raise InvalidError(
                f"overload: '{kernel.key}' takes {len(declared)} types, got {len(arg_types)}"
            )
        arg_types = dict(zip(declared, arg_types, strict=True))
    chosen = {name: as_type(annotation) for name, annotation in arg_types.items()}
    for name, kind in chosen.items():
        if name not in declared or not matches(declared[name], kind):
            raise InvalidError(
                f"overload: '{kernel.key}' has no parameter '{name}' that takes {type_name(kind)}"
            )
    return kernel._specialise(
        tuple(chosen.get(name, pattern) for _, name, pattern in kernel._generic_parameters)
    )


_core.set_hook("launcher_for", _launcher_for)
