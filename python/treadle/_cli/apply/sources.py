"""The user's file and the neighbours that it imports, packed for other machines."""

import ast
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from treadle._cli.errors import CommandError
from treadle._cli.user_code import format_user_error


class Sources:
    """Reads the files without running them: this machine may lack the GPU that they need."""

    def __init__(self, file: Path) -> None:
        if not file.is_file():
            raise CommandError(f"{file}: no such file")
        self._file = file.resolve()
        self._texts: dict[Path, bytes] = {}
        try:
            compile(self._file.read_bytes(), self._file, "exec")
        except SyntaxError as error:
            raise CommandError(f"cannot load {file}:\n{format_user_error(error)}") from None
        waiting = [self._file]
        while waiting:
            path = waiting.pop()
            if path not in self._texts:
                self._texts[path] = path.read_bytes()
                waiting += _imported_files(self._texts[path], self._file.parent)

    def unpack(self) -> Path:
        """The file on this machine: the original if it is here, with any data beside it."""
        with suppress(OSError):
            if all(path.read_bytes() == text for path, text in self._texts.items()):
                return self._file
        self._folder = tempfile.TemporaryDirectory(prefix="treadle-")
        for path, text in self._texts.items():
            copy = self._folder.name / path.relative_to(self._file.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
        return Path(self._folder.name, self._file.name)


def _imported_files(text: bytes, folder: Path) -> Iterator[Path]:
    """The modules in `folder` that the text imports, and all those of each package."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return  # a worker reports it, if the module is ever imported
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module]
        for top in {name.partition(".")[0] for name in names}:
            yield from folder.glob(f"{top}.py")
            yield from folder.glob(f"{top}/**/*.py")
