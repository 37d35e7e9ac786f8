"""The manual's links lead somewhere, and what it calls missing or too large is so."""

import fnmatch
import re

import numpy as np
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


def repeated(*shape, dtype=np.uint8):
    """An array that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


GREY = repeated(4, 4)

# How a row of docs/limits.md starts, and a call with one more than its first number.
PAST_THE_LIMIT = {
    "Axes of an array": lambda n: td.zeros((1,) * n, device="cpu"),
    "Channels": lambda n: cv.flip(repeated(2, 2, n), 0),
    "Width or height": lambda n: cv.flip(repeated(1, n), 0),
    "Side of a Gaussian": lambda n: cv.gaussian(GREY, n, 1.0),
    "Block of": lambda n: cv.adaptivethreshold(GREY, 255, block_size=n, c=0),
    "Bilateral": lambda n: cv.bilateral_filter(GREY, n, 1.0, 1.0),
    "Side of a median": lambda n: cv.median_blur(GREY, n),
    "Side of a `morphology`": lambda n: cv.morphology(GREY, cv.MorphologyType.ERODE, n),
    "Side of a `laplacian`": lambda n: cv.laplacian(GREY, n),
    "Boxes": lambda n: cv.nms(repeated(n, 4, dtype="f4"), repeated(n, dtype="f4")),
    "CPU threads": td.set_num_threads,
    "Side of a `PreviewRenderer`": lambda n: td.render.PreviewRenderer("a.png", size=(n, 1)),
}


@pytest.mark.parametrize("row", PAST_THE_LIMIT)
def test_a_refusal_names_the_stated_limit(row):
    stated = re.search(rf"^\| {row}[^|]*\| ([\d,]+)", text_of("docs/limits.md"), re.MULTILINE)
    limit = int(stated[1].replace(",", ""))
    with pytest.raises(ValueError, match=rf"\b{limit}\b"):
        PAST_THE_LIMIT[row](limit + 1)
