"""What is known while one function is translated.

An expression gives a Term, which the kernel computes, or any other object, which is known now:
a literal, a constant, a type, a function, a string or a tuple.

The translator is one object, whose methods are divided by job among a chain of classes:
Context, Parts, Expressions, Calls, Statements and Body.
"""

import ast
import collections
import enum
import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treadle import _core
from treadle._core import Term
from treadle._lang.definition import Definition
from treadle._lang.errors import KernelError
from treadle._lang.handles import Handles
from treadle._values import (
    Composite,
    ScalarType,
    Struct,
    bool_,
    int32,
    int64,
    is_literal,
    type_name,
    type_of,
    uint64,
)


@dataclass
class Unit:
    """What a kernel shares with the functions that it calls."""

    max_unroll: int
    debug: bool
    handles: Handles = field(default_factory=Handles)
    instances: dict[Any, Any] = field(default_factory=dict)
    open_calls: list[Definition] = field(default_factory=list)
    translations: int = 0  # of the user's functions


def is_number(value: Any) -> bool:
    """Whether it is a literal that takes its type from its use."""
    return type(value) is int or type(value) is float


def widest(number: Any) -> Any:
    """The default type of a literal, or one of 64 bits if it does not fit that."""
    if type(number) is float or -(2**31) <= number < 2**31:
        return type_of(number)
    return int64 if number < 2**63 else uint64


def as_bits(value: Any, type_: Any) -> Any:
    """Hashes mix int32 with constants such as 0x9E3779B9, which stand for their 32 bits."""
    wraps = type_ is int32 and type(value) is int and 2**31 <= value < 2**32
    return value - 2**32 if wraps else value


def plain(value: Any) -> Any:
    """Literals of other classes, such as enums and NumPy's defaults, as Python's own numbers."""
    if isinstance(value, enum.Enum) and isinstance(value.value, int):
        return value.value
    if isinstance(value, np.generic) and (is_literal(value) or isinstance(value, np.bool_)):
        return value.item()
    return value


def is_array(value: Any) -> bool:
    """Whether it is an array that Python holds."""
    return hasattr(type(value), "_annotation_") or isinstance(value, np.ndarray)


def has_terms(value: Any) -> bool:
    return any(map(has_terms, value)) if type(value) is tuple else isinstance(value, Term)


def is_value(value: Any) -> bool:
    return isinstance(value, Term | int | float | np.generic | Composite | Struct)


@functools.lru_cache(maxsize=1024)
def count_assignments(tree: ast.AST) -> collections.Counter[str]:
    """How many statements assign each name. An update or a loop counts as two."""
    counts: collections.Counter[str] = collections.Counter()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                counts[name] += 1
            case ast.AugAssign(ast.Name(name)) | ast.For(ast.Name(name)):
                counts[name] += 1
    return counts


class Context:
    def __init__(
        self, unit: Unit, definition: Definition, hints: dict[str, Any], is_library: bool
    ) -> None:
        self.unit = unit
        self.definition = definition
        self.is_library = is_library
        self.is_kernel = False
        self.is_custom = False  # in a func_grad or func_replay, where those do not apply again
        self.builder = _core.Builder()
        self.globals = definition.scope()
        self.assignments = count_assignments(definition.tree)
        # The types of variables that begin as literals. If one changes, what was built is dropped.
        self.hints = hints
        self.names: dict[str, Any] = {}  # a variable, or an object that is known now
        self.first_literals: dict[str, Any] = {}  # of variables that began as one
        self.indices: dict[str, int] = {}  # of the loops that are being unrolled
        self.adjoints: dict[str, Term] = {}
        self.depth = 0  # of run-time branches and loops
        self.unrolled_at: int | None = None  # the depth of the outermost unrolled loop

    def site(self, node: ast.AST) -> str | None:
        return None if self.is_library else self.definition.place(node)

    def locate(self, error: Exception, node: ast.AST) -> Exception:
        """The error with its line. One in the library gets that of the user's call."""
        if self.is_library or isinstance(error, KernelError | RecursionError):
            return error
        return self.definition.error(error, node)

    def type_of(self, value: Any) -> Any:
        """None for an object that is no value."""
        if isinstance(value, Term):
            return self.unit.handles.class_of(value.type)
        return type_of(value) if is_value(value) else None

    def describe(self, value: Any) -> str:
        if value is None or is_number(value):
            return repr(value)
        return type_name(self.type_of(value)) if is_value(value) else f"a {type(value).__name__}"

    def operand(self, value: Any) -> Term | int | float:
        """The value as the builder takes it."""
        if isinstance(value, Term) or type(value) is int or type(value) is float:
            return value
        if isinstance(value, bool):
            return self.builder.constant(self.unit.handles.of(bool_), bytes([value]))
        if is_array(value) or getattr(value, "_holds_arrays_", False):
            raise TypeError("a kernel cannot use an array from outside; pass it as an argument")
        if value is None:
            raise TypeError("a value is needed, got None. Does a function lack a return?")
        if not is_value(value):
            hint = f"; to call {value.__name__}, add ()" if hasattr(value, "__name__") else ""
            raise TypeError(
                f"a number, vector, matrix, struct or array is needed, got {self.describe(value)}"
                + (hint if callable(value) else "")
            )
        data = value._pack_() if isinstance(value, Struct) else np.asarray(value).tobytes()
        return self.builder.constant(self.unit.handles.of(type_of(value)), bytes(data))

    def construct(self, type_: Any, *parts: Any) -> Term:
        return self.builder.construct(self.unit.handles.of(type_), [*map(self.operand, parts)])

    def typed(self, value: Any, type_: Any) -> Term:
        """The value, which must have that type or be a literal that fits it."""
        variable = self.builder.variable(self.unit.handles.of(type_))
        self.builder.assign(variable, self.operand(value))
        return self.builder.read(variable)

    def apply(self, name: str, *operands: Any, site: str | None = None) -> Term:
        return self.builder.apply(name, [*map(self.operand, operands)], site)

    def look_up(self, name: str) -> Any:
        for scope in (self.indices, self.names):
            if name in scope:
                return scope[name]
        if name in self.assignments:
            raise NameError(f"'{name}' is used before it is assigned")
        if name not in self.globals:
            raise NameError(f"name '{name}' is not defined")
        return plain(self.globals[name])

    def bind(self, name: str, value: Any) -> None:
        """`name = value`."""
        known = self.names.get(name, value)
        if name in self.names and isinstance(known, Term):
            self._assign(name, known, value)
        elif self._needs_variables(name, value):
            if self.depth > 0 and (type(known) is not tuple or len(known) != len(value)):
                raise TypeError(f"'{name}' cannot become a tuple of {len(value)} at run time")
            for index, part in enumerate(value):
                self.bind(f"{name}[{index}]", plain(part))
            self.names[name] = tuple(self.names[f"{name}[{i}]"] for i in range(len(value)))
        elif self._stays_known(name, value):
            self.names[name] = value
        elif self.depth > 0 and not is_value(known) and known != value:
            raise TypeError(
                f"'{name}' is {self.describe(known)}, which cannot be chosen at run time"
            )
        elif is_value(value) or value is None or is_array(value):
            self._declare(name, value)
        else:
            self.names[name] = value

    def _needs_variables(self, name: str, value: Any) -> bool:
        """Whether it is a tuple whose items are computed, or may be changed."""
        return type(value) is tuple and (
            has_terms(value) or (not self._is_set_once(name) and all(map(is_value, value)))
        )

    def _is_set_once(self, name: str) -> bool:
        return self.assignments[name] == 1 and self.unrolled_at in (None, self.depth)

    def _declare(self, name: str, value: Any) -> None:
        operand = self.operand(value)
        if is_number(value):
            self.first_literals[name] = value
        type_ = self.hints.get(name) or (widest(value) if is_number(value) else self.type_of(value))
        self.names[name] = self.builder.variable(self.unit.handles.of(type_))
        self._assign(name, self.names[name], as_bits(operand, type_))

    def _stays_known(self, name: str, value: Any) -> bool:
        is_literal = is_number(value) or isinstance(value, bool)
        return is_literal and name not in self.hints and self._is_set_once(name)

    def _assign(self, name: str, variable: Term, value: Any) -> None:
        operand = self.operand(value)
        try:
            self.builder.assign(variable, operand)
        except TypeError:
            if self.adopts(name, value):
                return
            kept, given = self.describe(variable), self.describe(value)
            if name[0].isdigit():
                raise TypeError(f"an earlier return gives {kept}, and this one {given}") from None
            raise TypeError(
                f"'{name}' is {kept}, and cannot become {given}. A variable keeps its type: "
                "cast the value, or use another name"
            ) from None

    def adopts(self, name: str, value: Any) -> bool:
        """Lets a variable that began as a literal take the type of a later value, if it can."""
        type_, now = self.type_of(value), self.type_of(self.names[name])
        if name not in self.first_literals or not isinstance(type_, ScalarType) or type_ is now:
            return False
        is_whole = type(self.first_literals[name]) is int
        # After the first time it only widens, so that this ends.
        widens = name not in self.hints or (
            type_.kind == "f" and (now.kind != "f" or type_.itemsize > now.itemsize)
        )
        # `total = 0` must not silently come to count in 8 bits.
        if not widens or not (type_.kind == "f" or (is_whole and type_.itemsize >= 4)):
            return False
        self.retype(name, type_)
        return True

    def retype(self, name: str, type_: Any) -> None:
        """Translation goes on only to find more such names, and then starts again."""
        self.hints[name] = type_
        self.names[name] = self.builder.variable(self.unit.handles.of(type_))
