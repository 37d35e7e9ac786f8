"""The operators' C tables, and the signatures and docstrings that follow from them."""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

from treadle import _core
from treadle._arrays.dtypes import NAMES

# tdi_param_type and tdi_param_flags in src/image/op.h.
Kind = enum.IntEnum(
    "Kind",
    "INT REAL ENUM DTYPE LAYOUT ARRAY FORMAT IMAGE COLOR MATRIX SHAPE NUMBERS RECORDS",
    start=0,
)
OPTIONAL, PER_IMAGE, OUTPUT, KEYWORD_ONLY, TENSOR_FORM, RAGGED_FORM, UNUSED, SYNONYM = (
    1 << bit for bit in range(8)
)
RAGGED_NEEDS = 1 << 12
INTO_FORM = 1 << 8


class Param(NamedTuple):
    name: str
    doc: str
    kind: int
    flags: int
    length: int
    low: float
    high: float
    fallback: float
    enum_name: str
    choices: list[tuple[str, int]]

    @property
    def default(self) -> str | None:
        """The source text of the default value, if there is one."""
        if not self.flags & OPTIONAL:
            return "None" if self.flags & (SYNONYM | UNUSED) else None
        if self.kind == Kind.ENUM:
            name = next((name for name, value in self.choices if value == self.fallback), "")
            return f"{self.enum_name}.{name}" if name.isupper() and name != "NONE" else "None"
        if self.kind not in (Kind.INT, Kind.REAL) or math.isnan(self.fallback):
            return "None"
        number = int(self.fallback) if self.kind == Kind.INT else self.fallback
        return repr(number if self.length == 1 else (number,) * self.length)


class Operator(NamedTuple):
    name: str
    doc: str
    promise: str
    dtypes: list[str]
    params: list[Param]
    src_name: str
    stacks: bool

    @property
    def takes_images(self) -> bool:
        return self.name != "nms"

    def function_name(self, into: bool) -> str:
        return f"{self.name}_into" if into else self.name

    def accepted(self, into: bool) -> list[Param]:
        left_out = OUTPUT if into else INTO_FORM
        return [param for param in self.params if not param.flags & left_out]

    def has_forms(self, into: bool) -> bool:
        return any(param.flags & (TENSOR_FORM | RAGGED_FORM) for param in self.accepted(into))

    def signature(
        self, into: bool, form: int = TENSOR_FORM, annotate: Callable[[str], str] | None = None
    ) -> str:
        """The parameter list of one form. Those of the other form may be given by keyword."""
        by_keyword = KEYWORD_ONLY | (TENSOR_FORM | RAGGED_FORM) & ~form
        operands = ["dst", self.src_name] if into else [self.src_name]
        positional: list[tuple[str, str | None]] = [(name, None) for name in operands]
        keywords: list[tuple[str, str | None]] = []
        for param in self.accepted(into):
            if param.flags & by_keyword:
                keywords.append((param.name, param.default))
            elif param.flags & (UNUSED | OPTIONAL) == UNUSED or (
                param.flags & RAGGED_NEEDS and form == RAGGED_FORM
            ):
                positional.append((param.name, None))
            else:
                positional.append((param.name, param.default))
        # Python cannot spell a default before a required parameter, though the call has it.
        required = max(index for index, (_, default) in enumerate(positional) if default is None)
        positional[:required] = [(name, None) for name, _ in positional[:required]]

        def spell(name: str, default: str | None) -> str:
            text = f"{name}: {annotate(name)}" if annotate else name
            return text if default is None else f"{text}={default}"

        entries = [spell(*entry) for entry in positional]
        entries += ["*", *(spell(*entry) for entry in [*keywords, ("stream", "None")])]
        return f"({', '.join(entries)})"

    def docstring(self, into: bool) -> str:
        lines = [self.doc, "", f"Promise: {self.promise}", "", "Args:"]
        if into:
            lines.append("    dst: Receives the result, and is returned.")
        source = "An image, a batch or a list of images" if self.takes_images else "The boxes"
        dtypes = ", ".join(self.dtypes)
        lines.append(f"    {self.src_name}: {source}: {dtypes}.")
        for param in self.accepted(into):
            each = " May be given for each image." if param.flags & PER_IMAGE else ""
            lines.append(f"    {param.name}: {param.doc}{each}")
        lines.append("    stream: Where GPU work is queued; by default, Stream.current.")
        return "\n".join(lines)


def read_operators() -> list[Operator]:
    return [
        Operator(
            name,
            doc,
            promise,
            [dtype for code, dtype in enumerate(NAMES) if dtypes >> code & 1],
            [Param(*row) for row in rows],
            src_name,
            bool(stacks),
        )
        for name, doc, promise, dtypes, rows, src_name, stacks in _core.operator_tables()
    ]
