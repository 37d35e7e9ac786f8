"""Builds the kernels in `_kernels`, each specialised by macros and by pieces of a user's code."""

import re
from collections.abc import Mapping, Sequence
from importlib import resources

from treadle._device import CPU, ScopedDevice, device_at
from treadle.cuda.compiler import SourceModule

_INCLUDE = re.compile(r'#include "(.+)"')
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def threads_on(ordinal: int) -> int:
    """The size of a block. On the CPU a lone thread needs no barrier, and its loops vectorise."""
    return 1 if ordinal == CPU else 256


def blocks_for(count: int, tile: int) -> int:
    return -(-count // tile)


def kernel_name(name: str, kind: str) -> str:
    """The suffix keeps a name such as `exp` or `float` from meaning something else."""
    if not _IDENTIFIER.fullmatch(name):
        raise ValueError(f"a kernel's name must be a C identifier, got {name!r}")
    return f"{name}_{kind}"


def _expand(file: str, pieces: Mapping[str, str], seen: set[str]) -> list[str]:
    """The lines of a file with its quoted includes in place. Errors keep their file and line."""
    if file in pieces:
        return [f'#line 1 "{file}"', pieces[file], ""]
    if file in seen:
        return []
    seen.add(file)
    lines = [f'#line 1 "{file}"']
    text = (resources.files("treadle.cuda") / "_kernels" / file).read_text()
    for number, line in enumerate(text.splitlines(), 1):
        if include := _INCLUDE.fullmatch(line):
            lines += [*_expand(include[1], pieces, seen), f'#line {number + 1} "{file}"']
        else:
            lines.append("" if line == "#pragma once" else line)
    return lines


def build(
    ordinal: int,
    name: str,
    files: Sequence[str],
    macros: Mapping[str, object],
    pieces: Mapping[str, str] | None = None,
    options: Sequence[str] | None = (),
) -> SourceModule:
    """Compiles `files` together, with `name` for TD_NAME. #include gives a piece by its key."""
    defined = {"THREADS": threads_on(ordinal), **macros}
    lines = [f"#define TD_{macro} {value}" for macro, value in defined.items()]
    seen: set[str] = set()
    for file in files:
        lines += _expand(file, pieces or {}, seen)
    # Messages name a kernel's parameters only if no macro hides the kernel's own name.
    source = "\n".join(lines).replace("void TD_NAME(", f"void {name}(")
    with ScopedDevice(device_at(ordinal)):
        return SourceModule(source, options=options, no_extern_c=True)


def headers(*files: str) -> str:
    """Files of `_kernels`, as a preamble."""
    seen: set[str] = set()
    return "\n".join(line for file in files for line in _expand(file, {}, seen))
