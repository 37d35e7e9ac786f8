"""The manual's links lead somewhere, and what it calls missing is so."""

import fnmatch
import re

import pytest
from manual import FENCE, PAGES, ROOT, text_of

import treadle as td
from treadle import cv


def anchors_of(path):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text_of(page)))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize(("page", "module"), [("from-warp", td), ("from-cv-cuda", cv)])
def test_what_is_called_missing_is_missing(page, module):
    table = text_of(f"docs/{page}.md").partition("## Missing\n\n")[2].partition("\n\n")[0]
    patterns = re.findall(r"`([^`]+)`", table)
    assert patterns
    assert [name for pattern in patterns for name in fnmatch.filter(dir(module), pattern)] == []
