"""The pages of the manual, and their blocks of code. docs/testing.md gives the conventions."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]

FENCE = re.compile(
    r"^(?:<!-- not run: (?P<reason>[^\n]+) -->\n)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
_NO_BLOCK_RUNS = re.compile(r"<!-- no block is run: .+ -->")
_FILE_NAME = re.compile(r"(?:#|/\*) (\w+\.\w+)(?: \*/)?\n")


class Block(NamedTuple):
    language: str
    code: str
    line: int  # of its first line of code, from 1

    @property
    def file_name(self):
        """The file that it stands for, if its first line is a comment with only a name."""
        return (found := _FILE_NAME.match(self.code)) and found[1]


def text_of(page):
    return (ROOT / page).read_text()


def blocks_of(page, *languages):
    """The blocks that must run, in the given languages or in all."""
    text = text_of(page)
    return [
        Block(found["language"], found["code"], text.count("\n", 0, found.start("code")) + 1)
        for found in ([] if _NO_BLOCK_RUNS.search(text) else FENCE.finditer(text))
        if not found["reason"] and (not languages or found["language"] in languages)
    ]


def pages_with(*languages):
    return [page for page in PAGES if blocks_of(page, *languages)]
