"""A kernel's parameters and translations: all that an exported file says of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from treadle import _core, config
from treadle._errors import InvalidError
from treadle._lang.kernel import Kernel
from treadle._lang.module import check_options
from treadle._values import ArrayType, Composite, ScalarType, type_name

_DENSE, _ALIASED = 1, 2  # as in src/kernel/program.h

# Whether it is CUDA, takes any arrays, and is huge. A launch takes the first that suits it.
_VARIANTS = (
    (False, False, False),
    (False, True, False),
    (True, False, False),
    (True, True, False),
    (True, True, True),
)


@dataclass(frozen=True)
class Parameter:
    name: str
    type_name: str
    scalar_code: int
    array_rank: int
    element_shape: tuple[int, ...]
    is_read: int
    is_written: int


@dataclass(frozen=True)
class Code:
    is_cuda: bool
    takes_any_arrays: bool
    is_huge: bool
    source: str
    sites: Sequence[tuple[int, str]]
    cost: int
    shared_atomics: int
    has_loops: int
    has_run: int
    is_brief: int


@dataclass(frozen=True)
class Exported:
    name: str
    rank: int
    prints: int
    parameters: Sequence[Parameter]
    codes: Sequence[Code]


def translate(kernel: Kernel, name: str, folder: Path) -> Exported:
    """Faults will name the files under `folder` by their paths from it."""
    _check_types(kernel)
    options = kernel.module.options | kernel._options
    check_options(options)
    program = kernel._translate(options)
    rank, prints, uses_ids, uses = program.describe()
    if uses_ids:
        raise InvalidError("it uses a Mesh, a Bvh or a HashGrid, which only Python can make")
    array_uses = iter(uses)
    parameters = [
        _parameter(label, kind, *(next(array_uses) if isinstance(kind, ArrayType) else (0, 0)))
        for label, kind in kernel._types.items()
    ]
    codes = [_code(program, folder, *variant) for variant in _VARIANTS]
    return Exported(name, rank, prints, parameters, codes)


def _element_of(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, ArrayType) else kind


def _check_types(kernel: Kernel) -> None:
    for _, name, _ in kernel._generic_parameters:
        raise InvalidError(
            f"parameter '{name}' is generic. Name the kernel that td.overload gives for your "
            "types, and export that"
        )
    for name, kind in kernel._types.items():
        element = _element_of(kind)
        if not isinstance(element, ScalarType) and not issubclass(element, Composite):
            raise InvalidError(
                f"parameter '{name}' is {type_name(kind)}, and structs cannot be passed from C. "
                "Make a parameter of each field"
            )


def _parameter(name: str, kind: Any, is_read: int, is_written: int) -> Parameter:
    element = _element_of(kind)
    is_scalar = isinstance(element, ScalarType)
    return Parameter(
        name,
        type_name(kind),
        (element if is_scalar else element._scalar_)._code_,
        kind.ndim if isinstance(kind, ArrayType) else 0,
        () if is_scalar else element._shape_,
        is_read,
        is_written,
    )


def _code(
    program: _core.Program, folder: Path, is_cuda: bool, takes_any_arrays: bool, is_huge: bool
) -> Code:
    flags = _ALIASED if takes_any_arrays else _DENSE
    source, sites, *facts = program.translate(is_cuda, is_huge, config.check_bounds, flags)
    sites = [(kind, _shorten_paths(text, folder)) for kind, text in sites]
    return Code(is_cuda, takes_any_arrays, is_huge, source, sites, *facts)


def _shorten_paths(site: str, folder: Path) -> str:
    """So that the output is the same wherever the sources and Treadle are."""
    for root in (Path(__file__).parents[2], folder):
        site = site.replace(f'  File "{root}/', '  File "')
    return site
