"""The text of an exported header and source file. No text of a user's is written unescaped, except
Python identifiers: a kernel's in its function's name, and the parameters' in comments."""

import math
import re
from collections.abc import Iterator, Sequence

from treadle import _core
from treadle._export.kernels import Code, Exported, Parameter

BANNER = "/* Written by `treadle export`."

_FORMAT = 1

# By td_dtype. A float16 is passed as its bits.
_SCALARS = {
    0: ("TD_U8", "uint8_t"),
    1: ("TD_I8", "int8_t"),
    2: ("TD_U16", "uint16_t"),
    3: ("TD_I16", "int16_t"),
    4: ("TD_U32", "uint32_t"),
    5: ("TD_I32", "int32_t"),
    6: ("TD_U64", "uint64_t"),
    7: ("TD_I64", "int64_t"),
    8: ("TD_F16", "uint16_t"),
    9: ("TD_F32", "float"),
    10: ("TD_F64", "double"),
    14: ("TD_BOOL", "bool"),
}
_FAILURES = ("TD_BAD_INDEX", "TD_ZERO_DIVISOR", "TD_ASSERT_FAILED")  # by tdi_fault_kind

# A translation is its settings, a prelude, and its own functions.
_PARTS = re.compile(r"((?:#define .*\n)+)((?s:.*?))^(TDK_BEGIN_THREADS\n(?s:.*))", re.MULTILINE)
_COMMENT_OR_BLANK = re.compile(r"^ */\*(?s:(?!\*/).)*\*/\n|^\n", re.MULTILINE)
_ESCAPES = {byte: f"\\{byte:03o}" for byte in range(256) if not 32 <= byte < 127} | {
    ord(plain): f"\\{escaped}" for plain, escaped in zip('\n"\\?', 'n"\\?', strict=True)
}

_HEADER = """\
{banner} Do not edit it.
 *
 * Each function runs its kernel once for each point of the extents, on the stream. A NULL stream is
 * the default one of the first array's device. Vectors and matrices are their components, row by
 * row, and in an array they are its last axes. */
#pragma once

#include <treadle/array.h>

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}

#ifdef __cplusplus
}}
#endif
"""

_SOURCE_START = f"""\
{BANNER} Do not edit it. */
#ifdef __cplusplus
#error "Compile this file as C. Its header serves both C and C++."
#endif

#include <treadle/exported.h>
"""


def header(kernels: Sequence[Exported]) -> str:
    declarations = "\n\n".join(_declaration(kernel) for kernel in kernels)
    return _HEADER.format(banner=BANNER, declarations=declarations)


def source(kernels: Sequence[Exported]) -> str:
    parts = [_SOURCE_START, _compact(_core.export_prelude())]
    cuda_preludes: dict[str, str] = {}
    for number, kernel in enumerate(kernels):
        parts += _definition(kernel, f"tdx_{number}", cuda_preludes)
    return "\n".join(parts)


def _compact(prelude: str) -> str:
    return re.sub(r" +\\$", r" \\", _COMMENT_OR_BLANK.sub("", prelude), flags=re.MULTILINE)


def _literal(text: str, separator: str = " ") -> str:
    lines = text.encode().splitlines(keepends=True) or [b""]
    return separator.join(f'"{line.decode("latin-1").translate(_ESCAPES)}"' for line in lines)


def _c_parameter(parameter: Parameter, name: str) -> str:
    if parameter.array_rank:
        return f"{'' if parameter.is_written else 'const '}td_array *{name}"
    scalar = _SCALARS[parameter.scalar_code][1]
    if parameter.element_shape:
        return f"const {scalar} {name}[{math.prod(parameter.element_shape)}]"
    return f"{scalar} {name}"


def _signature(kernel: Exported, parameters: Sequence[str]) -> str:
    return f"td_status {kernel.name}_launch(\n    " + ",\n    ".join(parameters) + ")"


def _declaration(kernel: Exported) -> str:
    """Its parameters have no names, as one might be a keyword, or a macro of the user's."""
    parameters = ["td_stream * /* or NULL */"]
    parameters += [f"int64_t /* extent {axis} */" for axis in range(kernel.rank)]
    parameters += [
        f"{_c_parameter(parameter, '').rstrip()} /* {parameter.name}: {parameter.type_name} */"
        for parameter in kernel.parameters
    ]
    return _signature(kernel, parameters) + ";"


def _table(declaration: str, rows: Sequence[str]) -> str:
    # C has no empty arrays.
    return f"{declaration}[] = {{\n" + "".join(f"    {row},\n" for row in rows or ["{0}"]) + "};\n"


def _definition(kernel: Exported, name: str, cuda_preludes: dict[str, str]) -> Iterator[str]:
    rows = []
    for number, code in enumerate(kernel.codes):
        code_name = f"{name}_{number}"
        match = _PARTS.fullmatch(code.source)
        assert match is not None
        settings, prelude, functions = match.groups()
        if code.is_cuda:
            yield from _cuda_text(code_name, settings, prelude, functions, cuda_preludes)
        else:
            yield _c_functions(code_name, kernel.rank, functions)
        sites = [f"{{{_FAILURES[kind]}, {_literal(text)}}}" for kind, text in code.sites]
        yield _table(f"static const td_exported_site {code_name}_sites", sites)
        rows.append(_code_row(code_name, code))
    yield _table(f"static const td_exported_code {name}_codes", rows)
    rows = [_parameter_row(parameter) for parameter in kernel.parameters]
    yield _table(f"static const td_exported_parameter {name}_parameters", rows)
    yield _launch_function(kernel, name)


def _c_functions(name: str, rank: int, functions: str) -> str:
    macros = {"TDK_RANK": rank, "tdk_threads": f"{name}_threads", "tdk_run": f"{name}_run"}
    defines = "".join(f"#define {macro} {value}\n" for macro, value in macros.items())
    return defines + functions + "".join(f"#undef {macro}\n" for macro in macros)


def _cuda_text(
    name: str, settings: str, prelude: str, functions: str, preludes: dict[str, str]
) -> Iterator[str]:
    if prelude not in preludes:
        preludes[prelude] = f"TDX_CUDA_PRELUDE_{len(preludes)}"
        lines = _literal(_compact(prelude), " \\\n    ")
        yield f"#define {preludes[prelude]} \\\n    {lines}\n"
    indent = "\n    "
    parts = (_literal(settings, indent), preludes[prelude], _literal(functions, indent))
    yield f"static const char {name}_cuda[] ={indent}{indent.join(parts)};\n"


def _code_row(name: str, code: Code) -> str:
    fields = {
        "cuda": code.is_cuda and f"{name}_cuda",
        "threads": not code.is_cuda and f"(void (*)(void)){name}_threads",
        "run": code.has_run and f"(void (*)(void)){name}_run",
        "takes_any_arrays": int(code.takes_any_arrays),
        "is_huge": int(code.is_huge),
        "is_brief": code.is_brief,
        "has_loops": code.has_loops,
        "cost": code.cost,
        "shared_atomics": code.shared_atomics,
        "sites": f"{name}_sites",
        "site_count": len(code.sites),
    }
    return "{" + ", ".join(f".{field} = {value}" for field, value in fields.items() if value) + "}"


def _parameter_row(parameter: Parameter) -> str:
    rows, columns = (*parameter.element_shape, 1, 1)[:2]
    return (
        f"{{{_literal(parameter.name)}, {_SCALARS[parameter.scalar_code][0]}, "
        f"{parameter.array_rank}, {len(parameter.element_shape)}, {{{rows}, {columns}}}, "
        f"{parameter.is_read}, {parameter.is_written}}}"
    )


def _launch_function(kernel: Exported, name: str) -> str:
    extents = [f"n{axis}" for axis in range(kernel.rank)]
    parameters = ["td_stream *stream", *(f"int64_t {extent}" for extent in extents)]
    arguments = []
    for number, parameter in enumerate(kernel.parameters):
        parameters.append(_c_parameter(parameter, f"p{number}"))
        is_pointer = parameter.array_rank or parameter.element_shape
        arguments.append(f"p{number}" if is_pointer else f"&p{number}")
    return f"""\
{_declaration(kernel)}

{_signature(kernel, parameters)}
{{
    static void *state;
    static const td_exported_kernel kernel = {{
        {_FORMAT}, {_literal(kernel.name)}, {kernel.rank}, {kernel.prints},
        {name}_parameters, {len(kernel.parameters)}, {name}_codes, {len(kernel.codes)}, &state}};
    const int64_t extents[] = {{{", ".join(extents)}}};
    const void *const arguments[] = {{{", ".join(arguments) or "NULL"}}};
    return td_exported_launch(&kernel, stream, extents, arguments);
}}
"""
