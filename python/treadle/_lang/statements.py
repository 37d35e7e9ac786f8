"""Statements. Each method that translates some gives whether they always end in a jump."""

import ast
import functools
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from treadle._core import Term
from treadle._lang import intrinsics
from treadle._lang.calls import Calls
from treadle._lang.context import count_assignments, plain
from treadle._lang.errors import refusal
from treadle._lang.function import Function
from treadle._values import as_type, int32

BREAK, CONTINUE, RETURN = range(3)  # as tdi_jump

LIBRARY_MAX_UNROLL = 64
# Nested loops stop unrolling once they would make this many copies of their body.
MAX_COPIES = 256
# The most that a loop may unroll to. It is checked first, as translating so many takes seconds.
MAX_UNROLLED_STATEMENTS = 1 << 16

_ATOMIC_UPDATES = {
    ast.Add: "atomic_add", ast.Sub: "atomic_sub", ast.BitAnd: "atomic_and", ast.BitOr: "atomic_or",
    ast.BitXor: "atomic_xor",
}  # fmt: skip


def _is_static(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, "static") | ast.Name("static")):
            return True
    return False


def _mentions_static(node: ast.AST) -> bool:
    return any(map(_is_static, ast.walk(node)))


def _may_leave_loop(statements: list[ast.stmt], is_decided: bool = True) -> bool:
    """Whether a break or a continue is under a condition that is not `static`."""
    return any(
        _may_leave_loop(node.body + node.orelse, is_decided and _is_static(node.test))
        if isinstance(node, ast.If)
        else isinstance(node, ast.Break | ast.Continue) and not is_decided
        for node in statements
    )


@functools.lru_cache(maxsize=1024)
def _statements_in(loop: ast.For) -> int:
    return sum(isinstance(node, ast.stmt) for node in ast.walk(loop)) - 1


def _name_set_by(loop: ast.For) -> str:
    if not isinstance(loop.target, ast.Name):
        raise TypeError("a for loop sets one name")
    return loop.target.id


class Statements(Calls):
    copies = 1  # of the code that is being translated, by the unrolled loops around it
    is_unrolling = False  # the innermost loop
    unrolled_jump: ast.stmt | None = None  # the break or continue that ended a copy of its body

    @abstractmethod
    def give(self, value: Any) -> None:
        """`return value`."""

    def block(self, statements: list[ast.stmt]) -> bool:
        for node in statements:
            try:
                if self._statement(node):
                    return True
            except Exception as error:
                raise self.locate(error, node) from None
        return False

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Assign(targets, source):
                self._assignment(targets, lambda: self._assigned_value(targets[0], source))
            case ast.AnnAssign(target, annotation, ast.expr() as source):
                self._assignment([target], lambda: self._annotated_value(annotation, source))
            case ast.AugAssign():
                self._update(node)
            case ast.Expr(value):
                self.value(value)
            case ast.If():
                return self._branch(node)
            case ast.For() | ast.While() if node.orelse:
                raise TypeError("a loop in a kernel cannot have an else; set a flag and test it")
            case ast.For():
                return self._for(node)
            case ast.While():
                self._while(node)
            case ast.Return(value):
                self.give(None if value is None else self.value(value))
                return True
            case ast.Break() | ast.Continue() if self.is_unrolling:
                self.unrolled_jump = node
                return True
            case ast.Break() | ast.Continue():
                self.builder.jump(BREAK if isinstance(node, ast.Break) else CONTINUE)
                return True
            case ast.Assert(test):
                if self.unit.debug:
                    self.builder.check(self.operand(self.truth(self.value(test))), self.site(node))
            case ast.Raise(ast.Call(_, [ast.Constant(message)])) if self.is_library:
                raise TypeError(message)
            case ast.Pass() | ast.AnnAssign():
                pass
            case _:
                raise refusal(node)
        return False

    def _assigned_value(self, target: ast.expr, node: ast.expr) -> Any:
        match target, node:
            case ast.Tuple(names), ast.Call(callee, [], []) if self.value(callee) is intrinsics.tid:
                return self.thread_indices(len(names))
        return self.value(node)

    def _annotated_value(self, annotation: ast.expr, node: ast.expr) -> Any:
        return self.typed(self.value(node), as_type(self.value(annotation)))

    def _assignment(self, targets: list[ast.expr], evaluate: Callable[[], Any]) -> None:
        try:
            value = evaluate()
        except TypeError:
            if isinstance(targets[0], ast.Name) and self._retypes(targets[0].id, evaluate):
                return
            raise
        for target in targets:
            self._store(target, value)

    def _retypes(self, name: str, evaluate: Callable[[], Any]) -> bool:
        """`s = 0.0` may have been meant for the type that `s = s + x` then has."""
        if name not in self.first_literals:
            return False
        variable, self.names[name] = self.names[name], self.first_literals[name]
        try:
            value = evaluate()
        except TypeError:
            return False
        finally:
            self.names[name] = variable
        return self.adopts(name, value)

    def _store(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            if any(isinstance(part, ast.Starred) for part in target.elts):
                raise refusal(ast.Starred(target))
            if not isinstance(value, tuple) or len(value) != len(target.elts):
                given = len(value) if isinstance(value, tuple) else f"one {self.describe(value)}"
                raise TypeError(f"{len(target.elts)} values are needed to unpack, got {given}")
            for part, item in zip(target.elts, value, strict=True):
                self._store(part, plain(item))
        else:
            self.write(self.place(target), value, target)

    def _update(self, node: ast.AugAssign) -> None:
        op, target = type(node.op), node.target
        if isinstance(target, ast.Name):
            self._assignment(
                [target], lambda: self.binary(op, self.value(target), self.value(node.value), node)
            )
            return
        place = self.place(target)
        if isinstance(place, Term) and place.is_element and op in _ATOMIC_UPDATES:
            self.atomic(_ATOMIC_UPDATES[op], place, [self.value(node.value)], node)
        else:
            self.write(place, self.binary(op, self.read(place), self.value(node.value), node), node)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        """The inside of the run-time branch or loop that has just begun."""
        self.depth += 1
        yield
        self.depth -= 1
        self.builder.end()

    def _branch(self, node: ast.If) -> bool:
        condition = self.truth(self.value(node.test))
        if not isinstance(condition, Term):
            return self.block(node.body if condition else node.orelse)
        self.builder.begin_if(condition)
        with self._nested():
            jumps = self.block(node.body)
            self.builder.begin_else()
            return self.block(node.orelse) and jumps

    def _loop_body(self, node: ast.For | ast.While, *, is_unrolling: bool) -> bool:
        outer, self.is_unrolling = self.is_unrolling, is_unrolling
        jumps = self.block(node.body)
        self.is_unrolling = outer
        return jumps

    def _break_unless(self, condition: Any) -> None:
        self.builder.begin_if(self.apply("not", self.truth(condition)))
        self.builder.jump(BREAK)
        self.builder.end()

    def _while(self, node: ast.While) -> None:
        self.builder.begin_loop()
        with self._nested():
            self._break_unless(self.value(node.test))
            self._loop_body(node, is_unrolling=False)

    def _range(self, node: ast.expr) -> tuple[list[Any], bool] | None:
        """The start, stop and step, and whether the order is reversed; None if it is no range."""
        if isinstance(node, ast.Call) and not node.keywords:
            callee = self.value(node.func)
            if callee is reversed and len(node.args) == 1 and (inner := self._range(node.args[0])):
                return inner[0], not inner[1]
            if (callee is range or callee is intrinsics.range) and 1 <= len(node.args) <= 3:
                given = [int(x) if type(x) is int32 else x for x in map(self.value, node.args)]
                bounds = [0, *given, 1] if len(given) == 1 else [*given, 1][:3]
                if type(bounds[2]) is int and bounds[2] == 0:
                    raise ValueError("the step of a range cannot be zero")
                return bounds, False
        return None

    def _for_each_found(self, node: ast.For) -> None:
        """A query's `_next_` advances it, sets an index, and gives whether there was one."""
        may_be_query = isinstance(node.iter, ast.Name | ast.Attribute) or (
            isinstance(node.iter, ast.Call) and isinstance(self.value(node.iter.func), Function)
        )
        source: Any = self.place(node.iter) if may_be_query else None
        advance = getattr(self.type_of(source), "_next_", None)
        if advance is None:
            advice = "for the items of `a`, write `for i in range(len(a))`"
            reason = f"a for loop runs over range(...), reversed(range(...)) or a query; {advice}"
            raise self.locate(TypeError(reason), node.iter)
        query = source
        if not isinstance(node.iter, ast.Name):
            query = self.builder.variable(source.type)
            self.builder.assign(query, source)
        self.builder.begin_loop()
        with self._nested():
            overload, given = advance._resolve(
                [self.read(query), self.construct(int32)], {}, self.type_of
            )
            has_next, updates = self.call_overload(overload, given, node.iter)
            *advanced, index = updates.values()
            for state in advanced:
                self.builder.assign(query, state)
            self._break_unless(has_next)
            self.bind(_name_set_by(node), index)
            self._loop_body(node, is_unrolling=False)

    def _for(self, node: ast.For) -> bool:
        if (found := self._range(node.iter)) is None:
            self._for_each_found(node)
            return False
        (bounds, is_reversed), name = found, _name_set_by(node)
        if all(type(bound) is int for bound in bounds) and self._unrolls(node, range(*bounds)):
            return self._unroll(name, range(*bounds)[:: -1 if is_reversed else 1], node)
        index = self.builder.begin_range([*map(self.operand, bounds)], is_reversed, self.site(node))
        with self._nested():
            self.bind(name, index)
            self._loop_body(node, is_unrolling=False)
        return False

    def _unrolls(self, node: ast.For, indices: range) -> bool:
        if _may_leave_loop(node.body):
            return False
        if self.is_library:
            return len(indices) <= LIBRARY_MAX_UNROLL or _mentions_static(node)
        if len(indices) > self.unit.max_unroll:
            return _mentions_static(node.iter)
        fits = self.copies * len(indices) <= max(MAX_COPIES, self.unit.max_unroll)
        return fits or _mentions_static(node)

    def _unroll(self, name: str, indices: range, node: ast.For) -> bool:
        outer = self.unrolled_at, self.copies
        self.unrolled_at = self.depth if self.unrolled_at is None else self.unrolled_at
        self.copies *= len(indices)
        if self.copies * _statements_in(node) > MAX_UNROLLED_STATEMENTS:
            raise ValueError(
                f"unrolling this loop would make more than {MAX_UNROLLED_STATEMENTS} statements; "
                "take static out of its range, or lower max_unroll"
            )
        is_changed = any(count_assignments(statement)[name] for statement in node.body)
        returns = False
        for index in indices:
            self.bind(name, index)
            if not is_changed:
                self.indices[name] = index
            jumps = self._loop_body(node, is_unrolling=True)
            jump, self.unrolled_jump = self.unrolled_jump, None
            if jumps and not isinstance(jump, ast.Continue):
                returns = jump is None
                break
        self.indices.pop(name, None)
        self.unrolled_at, self.copies = outer
        return returns
