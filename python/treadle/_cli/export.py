"""`treadle export`."""

import argparse
import functools
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from treadle._cli import user_code
from treadle._cli.errors import CommandError
from treadle._files import replacing

if TYPE_CHECKING:
    from treadle._export.kernels import Exported

_RESERVED = ("td_", "tdi_", "tdk_", "tdx_")


def add_parser(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]",
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "export",
        help="write Python kernels as C, for programs with no Python",
        description="Writes OUT.c and OUT.h, with a function KERNEL_launch for each kernel. "
        "Compile OUT.c into your program, and link libtreadle.",
    )
    parser.add_argument("kernels", nargs="+", metavar="FILE.py:KERNEL")
    parser.add_argument("-o", "--output", required=True, metavar="OUT")
    parser.add_argument("--prefix", default="", help="goes before the name of each function")
    return parser


def run(arguments: argparse.Namespace) -> int:
    from treadle._export import source

    header_path, source_path = _output_paths(arguments.output)
    kernels = _translate_all(arguments.kernels, arguments.prefix)
    texts = {header_path: source.header(kernels), source_path: source.source(kernels)}
    try:
        for path in texts:
            _check_is_ours(path, source.BANNER)
        _write(texts)
    except OSError as error:
        raise CommandError(
            f"cannot write {error.filename or source_path}: {error.strerror}"
        ) from None
    return 0


def _output_paths(output: str) -> tuple[Path, Path]:
    stem = output[:-2] if output.endswith((".c", ".h")) else output
    if stem.rpartition("/")[2] in ("", ".", ".."):
        raise CommandError(f"OUT must end in a name for the files, such as kernels; got {output!r}")
    return Path(f"{stem}.h"), Path(f"{stem}.c")


def _translate_all(references: Sequence[str], prefix: str) -> list["Exported"]:
    from treadle._errors import InvalidError
    from treadle._export.kernels import translate
    from treadle._lang.errors import KernelError
    from treadle._lang.kernel import Kernel

    import_once = functools.cache(user_code.import_file)
    exported: dict[str, Exported] = {}
    for reference in references:
        file, name = user_code.split_reference(reference)
        c_name = prefix + name
        _check_name(c_name)
        if c_name in exported:
            raise CommandError(f"two kernels are called {name}; export each with its own --prefix")
        kernel = user_code.find(import_once(file), file, name)
        if not isinstance(kernel, Kernel):
            raise CommandError(f"{reference} is not a function marked with @kernel")
        try:
            exported[c_name] = translate(kernel, c_name, file.resolve().parent)
        except (InvalidError, KernelError, UnicodeError) as error:
            raise CommandError(f"cannot export {reference}: {error}") from None
    return list(exported.values())


def _check_name(name: str) -> None:
    function = f"{name}_launch"
    if not function.isidentifier():
        raise CommandError(f"--prefix must be the start of an identifier; it gives {function!r}")
    if function.startswith(_RESERVED):
        raise CommandError(f"names such as {function} are Treadle's own; choose a --prefix")


def _check_is_ours(path: Path, banner: str) -> None:
    """`-o main` must not cost anyone their main.c."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(banner)) not in (b"", banner.encode()):
                raise CommandError(f"{path} exists, and was not exported; choose another OUT")


def _write(texts: Mapping[Path, str]) -> None:
    """Neither file is replaced until both are written."""
    with ExitStack() as files:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            files.enter_context(replacing(path)).write_text(text, encoding="utf-8")
