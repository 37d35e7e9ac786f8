"""Runs mypy on the README's program, the tutorial's, and one that uses every name in an `__all__`.

It shares the cache of the project's own mypy run, so `make lint` runs it after that.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .names import is_program, module_paths, public_names

ROOT = Path(__file__).resolve().parents[2]
PAGES = ("README.md", "docs/tutorial.md")
# Users need not annotate results, but all else is as strict as for the project.
RELAXED = "# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls\n"


def page_program(page: str) -> str:
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return RELAXED + "\n".join(blocks)


def names_program() -> str:
    imports = [f"import {path}" for path in module_paths() if not is_program(path)]
    uses = [name.path for name in public_names() if not name.is_member]
    return "\n".join([*imports, *uses, ""])


if __name__ == "__main__":
    programs = {Path(page).stem.lower(): page_program(page) for page in PAGES}
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for name, source in (programs | {"names": names_program()}).items():
            files.append(Path(folder, f"{name}_program.py"))
            files[-1].write_text(source)
        command = [sys.executable, "-m", "mypy", "--pretty", *map(str, files)]
        sys.exit(subprocess.run(command, cwd=ROOT, check=False).returncode)
