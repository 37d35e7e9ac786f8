"""Writes docs/interface.txt, or with --check compares it with the code."""

import argparse
import sys
from pathlib import Path

from . import command_line, headers, python
from .changes import compare, report

RECORD = Path(__file__).resolve().parents[2] / "docs/interface.txt"
HEADER = "# Treadle's public interface. `make interface` writes it; interface.md explains it.\n"


def current_record() -> str:
    c, cpp = headers.lines()
    sections = {"C": c, "C++": cpp, "Command line": command_line.lines(), "Python": python.lines()}
    return HEADER + "".join(
        f"\n# {title}\n" + "".join(f"{line}\n" for line in sorted(set(lines)))
        for title, lines in sections.items()
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--check", action="store_true")
arguments, current = parser.parse_args(), current_record()
recorded = RECORD.read_text() if RECORD.exists() else current
changes = compare(recorded, current)
if not arguments.check:
    RECORD.write_text(current)
    print(f"Recorded {len(changes.added)} additions and {len(changes.broken)} breaks.")
    print("".join(f"BREAK: {line}\n" for line in changes.broken), end="")
elif recorded != current or not RECORD.exists():
    sys.exit(report(changes))
