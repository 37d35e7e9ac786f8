"""The record's lines for the C and C++ headers, which the compiler preprocesses."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cxxheaderparser.simple import ClassScope, NamespaceScope, parse_string

INCLUDE = Path(__file__).resolve().parents[2] / "include"

# Their values are not promised.
_MACROS_BY_NAME = ("TD_API", "TD_VERSION")


def _compile(source: str, *flags: str) -> str:
    command = [*os.environ.get("CXX", "c++").split(), "-std=c++17", f"-I{INCLUDE}", *flags]
    return subprocess.check_output([*command, "-x", "c++", "-"], input=source, text=True)


def _includes(pattern: str) -> str:
    paths = sorted(path.relative_to(INCLUDE) for path in INCLUDE.rglob(pattern))
    return "".join(f"#include <{path}>\n" for path in paths)


def _preprocessed() -> tuple[str, list[str]]:
    """Our headers' declarations and macros, without the system's."""
    code, macros, is_ours = [], [], False
    for line in _compile(_includes("*.h*"), "-E", "-dD").splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = marker[1].startswith(str(INCLUDE))
        elif is_ours and line.startswith("#define TD_"):
            macros.append(" ".join(line.split()[1:]))
        elif is_ours and not line.startswith("#"):
            code.append(line)
    return "\n".join(code), macros


def _values_of(constants: list[str]) -> dict[str, str]:
    prints = "".join(f'std::printf("%lld\\n", (long long){name});' for name in constants)
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/values"
        _compile(f"#include <cstdio>\n{_includes('*.h')}int main() {{ {prints} }}", "-o", program)
        values = subprocess.check_output([program], text=True).split()
    return dict(zip(constants, values, strict=True))


def _name(declaration: Any) -> str:
    return str(declaration.segments[-1].format())


def _prototype(function: Any) -> str:
    parameters = [each.format() for each in function.parameters] + ["..."] * function.vararg
    text = f"({', '.join(parameters)})" + " const" * getattr(function, "const", False)
    return text + (f" -> {function.return_type.format()}" if function.return_type else "")


def _struct_lines(struct: ClassScope) -> Iterator[str]:
    name = _name(struct.class_decl.typename)
    can_grow = struct.fields[0].name == "struct_size"
    yield f"{name} is a struct " + (
        "that may grow" if can_grow else f"of {len(struct.fields)} fields"
    )
    for index, field in enumerate(struct.fields):
        yield f"{name} field {index:02}: {field.type.format_decl(field.name or '')}"


def _c_lines(scope: NamespaceScope, macros: list[str]) -> Iterator[str]:
    for macro in macros:
        name, value = re.split(r"(?<=[\w)]) ", macro + " ", maxsplit=1)
        yield f"{name} is a macro" + ("" if name in _MACROS_BY_NAME else f": {value.strip()}")
    yield from (_name(each.name) + _prototype(each) for each in scope.functions)
    yield from (
        f"{_name(each.name)} is a variable: {each.type.format()}" for each in scope.variables
    )
    defined = {_name(each.class_decl.typename) for each in scope.classes}
    defined |= {_name(each.typename) for each in scope.enums}
    for each in scope.typedefs:
        if each.name not in defined:
            yield f"{each.name} is a type: {each.type.format()}"
    for struct in scope.classes:
        yield from _struct_lines(struct)
    owners = {value.name: _name(each.typename) for each in scope.enums for value in each.values}
    for name, value in _values_of(list(owners)).items():
        yield f"{owners[name]} has {name} = {value}"


def _class_lines(cls: ClassScope, prefix: str) -> Iterator[str]:
    name = prefix + _name(cls.class_decl.typename)
    yield f"{name} is a class"
    for base in cls.class_decl.bases:
        yield f"{name} derives from {base.typename.format()}"
    for method in cls.methods:
        if method.access == "public" and not method.deleted:
            yield f"{name}::{_name(method.name)}{_prototype(method)}"
    yield from (f"{name}::{each.name} exists" for each in cls.fields if each.access == "public")
    for inner in cls.classes:
        if inner.class_decl.access == "public":
            yield from _class_lines(inner, f"{name}::")


def _cpp_lines(scope: NamespaceScope) -> Iterator[str]:
    yield from (f"treadle::{_name(each.name)}{_prototype(each)}" for each in scope.functions)
    yield from (
        f"treadle::{each.alias} is a type: {each.type.format()}" for each in scope.using_alias
    )
    # The classes in `detail` are bases, whose members the public ones inherit.
    for cls in scope.classes:
        yield from _class_lines(cls, "treadle::")
    for cls in scope.namespaces["detail"].classes:
        yield from _class_lines(cls, "treadle::detail::")


def lines() -> tuple[list[str], list[str]]:
    """Those for C, and those for C++."""
    code, macros = _preprocessed()
    scope = parse_string(code).namespace
    return [*_c_lines(scope, macros)], [*_cpp_lines(scope.namespaces["treadle"])]
