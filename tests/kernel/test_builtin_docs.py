"""The generated reference page of the builtins."""

import runpy
from pathlib import Path

from treadle import _library

SCRIPT = Path(__file__).parents[2] / "tools/generate_builtin_docs.py"


def test_the_page_is_current_and_names_every_builtin():
    ((path, text),) = runpy.run_path(str(SCRIPT))["generated_files"]().items()
    assert path.read_text() == text, f"run tools/{SCRIPT.name}"
    names = [*_library.__all__, "tid", "static", "printf", "atomic_add"]
    assert [name for name in names if f"| `{name}(" not in text] == []
