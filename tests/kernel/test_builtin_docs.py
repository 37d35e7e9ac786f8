"""The generated reference page and stub of the builtins."""

import runpy
from pathlib import Path

from treadle import _library

SCRIPT = Path(__file__).parents[2] / "tools/generate_builtin_docs.py"


def test_the_files_are_current_and_the_page_names_every_builtin():
    files = runpy.run_path(str(SCRIPT))["generated_files"]()
    for path, text in files.items():
        assert path.read_text() == text, f"run tools/{SCRIPT.name}"
    page, _ = files.values()
    names = [*_library.__all__, "tid", "static", "printf", "atomic_add"]
    assert [name for name in names if f"| `{name}(" not in page] == []
