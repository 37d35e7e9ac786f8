"""Loads what `FILE.py:NAME` names, and reports the errors of that file as the user's own."""

import importlib.machinery
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from treadle._cli.errors import CommandError

_PACKAGE = Path(__file__).parents[1]


def split_reference(reference: str) -> tuple[Path, str]:
    """The file and the name of `FILE.py:NAME`; the file's path may hold colons too."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise CommandError(f"expected FILE.py:NAME, got {reference!r}")
    return Path(file), name


def load(file: Path, name: str) -> object:
    """Runs the file as a module that can import its neighbours, and returns its `name`."""
    return find(import_file(file), file, name)


def find(module: ModuleType, file: Path, name: str) -> object:
    if not hasattr(module, name):
        defined = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__
        ]
        hint = f"; it defines {', '.join(defined)}" if defined else ""
        raise CommandError(f"{file} has no {name!r}{hint}")
    return getattr(module, name)


def format_user_error(error: BaseException) -> str:
    """The traceback of an error, from the first frame that is neither ours nor the importer's."""
    frame = error.__traceback__
    while frame is not None and _is_ours(frame.tb_frame.f_code.co_filename):
        frame = frame.tb_next
    return "".join(traceback.format_exception(type(error), error, frame)).rstrip()


def _is_ours(filename: str) -> bool:
    return filename.startswith("<frozen importlib") or Path(filename).is_relative_to(_PACKAGE)


def import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise CommandError(f"{file}: no such file")
    path = file.resolve()
    # A file such as json.py must not replace a module that is in use.
    name = path.stem
    if name in sys.modules or name in sys.stdlib_module_names or not name.isidentifier():
        name = "_treadle_user_file"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise CommandError(f"cannot load {file}:\n{format_user_error(error)}") from None
    return module
