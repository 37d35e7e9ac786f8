"""The folders are those of architecture.md, and each uses only those above it."""

import ast
import re

import pytest
from manual import ROOT, text_of

PACKAGE = ROOT / "python/treadle"
C_SUFFIXES = {".c", ".h", ".hpp", ".cu", ".cuh"}


def rows_of(title):
    table = text_of("docs/architecture.md").partition(f"### {title}\n")[2].partition("\n#")[0]
    cells = re.findall(r"^\| (`.*?`) \|", table, re.MULTILINE)
    return [ROOT / name for cell in cells for name in re.findall(r"`(.*?)`", cell)]


def level_of(path, rows):
    """The index of the row that is closest to `path`."""
    holders = [row for row in rows if path.is_relative_to(row)]
    assert holders, f"{path} has no row"
    return rows.index(max(holders, key=lambda row: len(row.parts)))


def includes():
    for top in ("include", "src", "python/ext"):
        for path in (ROOT / top).rglob("*"):
            if path.suffix in C_SUFFIXES:
                for name in re.findall(r'^#\s*include "(.+)"', path.read_text(), re.MULTILINE):
                    places = [path.parent / name, ROOT / "src" / name, ROOT / "include" / name]
                    yield from ((path, place.resolve()) for place in places if place.exists())


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports():
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        for name in imported_names(path):
            if name.startswith("treadle."):
                part = PACKAGE / name.split(".")[1]
                yield path, part if part.is_dir() else part.with_suffix(".py")


@pytest.mark.parametrize(
    ("title", "uses"), [("The library", includes), ("The Python package", imports)]
)
def test_a_folder_uses_only_those_above_it(title, uses):
    rows, pairs = rows_of(title), list(uses())
    assert pairs
    upward = [pair for pair in pairs if level_of(pair[0], rows) < level_of(pair[1], rows)]
    assert upward == []


def test_the_tables_name_every_folder_and_no_other():
    rows = rows_of("The library") + rows_of("The Python package") + rows_of("Around them")
    assert [row for row in rows if not row.exists()] == []
    text = text_of("docs/architecture.md")
    for parent in ("src", "src/image", "python/ext", "python/treadle"):
        for folder in (ROOT / parent).iterdir():
            if folder.is_dir() and folder.name != "__pycache__":
                assert folder in rows or f"`{folder.name}/`" in text
