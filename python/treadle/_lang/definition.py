"""A Python function that is to be compiled: its source, its parameters, and the names it sees."""

import ast
import builtins
import inspect
import linecache
import unicodedata
from collections.abc import Callable
from typing import Any

from treadle._forking import cached_property
from treadle._lang.errors import KernelError


class Definition:
    """Making one is cheap: the source is parsed, and annotations are read, when first needed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not inspect.isfunction(function):
            raise TypeError(f"a function defined with `def` is needed, got {function!r}")
        self.function = function
        self.name = function.__name__
        code = function.__code__
        self.filename = code.co_filename
        # Read now, as the file may be edited before the first launch.
        linecache.checkcache(self.filename)
        self.lines = linecache.getlines(self.filename, function.__globals__)
        # `static` sees the values that names have at the definition.
        self.frozen = self._visible(code.co_names) if "static" in code.co_names else {}
        # Postponed annotations may name locals of the enclosing call, which ends before they are
        # read.
        postponed = any(isinstance(note, str) for note in function.__annotations__.values())
        self._enclosing = _locals_around(function) if postponed else {}

    def _closure(self) -> dict[str, Any]:
        cells = zip(
            self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True
        )
        found = {}
        for name, cell in cells:
            try:
                found[name] = cell.cell_contents
            except ValueError:  # not assigned yet
                continue
        return found

    def _visible(self, names: tuple[str, ...]) -> dict[str, Any]:
        scope = self.function.__globals__
        return {name: scope[name] for name in names if name in scope} | self._closure()

    def scope(self) -> dict[str, Any]:
        """Every name that the body can see, with its present value."""
        return vars(builtins) | self.function.__globals__ | self._closure()

    @cached_property
    def signature(self) -> inspect.Signature:
        """The parameters, with their annotations evaluated."""
        try:
            return inspect.signature(self.function, locals=self._enclosing, eval_str=True)
        except Exception as error:
            raise self.error(f"an annotation cannot be read: {error}", self.tree) from None

    @cached_property
    def tree(self) -> ast.FunctionDef:
        """The syntax tree, whose positions are those of the file."""
        first = self.function.__code__.co_firstlineno
        if first > len(self.lines):
            raise self._unreadable()
        if self.function.__code__.co_name == "<lambda>":
            raise KernelError(
                f'a lambda cannot be compiled; use `def`\n  File "{self.filename}", line {first}'
            )
        text = "".join(inspect.getblock(self.lines[first - 1 :]))
        # An indented definition is parsed inside a block, which keeps its columns and its strings.
        is_indented = text[:1].isspace()
        top = ast.parse("if 1:\n" + text if is_indented else text, self.filename).body[0]
        node = top.body[0] if isinstance(top, ast.If) else top
        ast.increment_lineno(node, first - 1 - is_indented)
        # `exec` and `python -c` give their code the same file name, so the lines may be another's.
        if getattr(node, "name", None) != self.function.__code__.co_name:
            raise self._unreadable()
        if not isinstance(node, ast.FunctionDef):
            raise self.error(f"{self.name} must be defined with a plain `def`", node)
        return node

    def _unreadable(self) -> KernelError:
        return KernelError(
            f"the source of {self.name} cannot be read from {self.filename}. Define kernels in "
            "a file or a notebook"
        )

    def error(self, cause: Exception | str, node: ast.AST) -> KernelError:
        if isinstance(cause, KeyError) or not str(cause):
            cause = repr(cause)
        return KernelError(f"{cause}\n{self.place(node)}")

    def place(self, node: ast.AST) -> str:
        """The file, the line, its text and a caret under `node`, as a traceback shows them."""
        assert isinstance(node, ast.expr | ast.stmt | ast.arg)
        line = self.lines[node.lineno - 1].rstrip().encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        before, marked = line[: node.col_offset].decode(), line[node.col_offset : end].decode()
        text = line.decode().lstrip().replace("\t", " ")
        return (
            f'  File "{self.filename}", line {node.lineno}, in {self.name}\n'
            f"    {text}\n"
            f"    {' ' * _width(before.lstrip())}{'^' * max(_width(marked), 1)}"
        )


def _width(text: str) -> int:
    """The columns that it takes in a terminal."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _locals_around(function: Callable[..., Any]) -> dict[str, Any]:
    """The locals of the running calls and class bodies whose code holds the function's."""
    found: dict[str, Any] = {}
    code, frame = function.__code__, inspect.currentframe()
    while frame is not None:
        if any(constant is code for constant in frame.f_code.co_consts):
            if frame.f_locals is frame.f_globals:
                break
            found, code = dict(frame.f_locals) | found, frame.f_code
        frame = frame.f_back
    return found
