"""The manual's code runs, and prints what its comments say."""

import importlib.util
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from manual import PAGES, ROOT, blocks_of, pages_with, text_of
from subprocesses import run_python

import treadle as td
from treadle import io
from treadle.cuda.compiler import SourceModule

COMPILERS = {
    "c": [*shlex.split(os.environ.get("CC", "cc")), "-x", "c", "-std=c11"],
    "cpp": [*shlex.split(os.environ.get("CXX", "c++")), "-x", "c++", "-std=c++17"],
}
SHELLS = ("sh", "console")
# A page whose code matches a pattern needs that package.
OPTIONAL = {"import torch": "torch", r"\.(mp4|mov)\b": "av", r"\.usd\b": "pxr"}
# These install, build or profile, which takes minutes or needs more than the tests have.
OTHER_TOOLS = {"cc", "cmake", "compute-sanitizer", "cpack", "export", "ncu", "nsys", "sudo"}


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    """The current folder, with the files that the page's blocks read."""
    code = "".join(block.code for block in blocks_of(page))
    for pattern, package in OPTIONAL.items():
        if re.search(pattern, code):
            pytest.importorskip(package)
    monkeypatch.chdir(tmp_path)
    pictures = np.random.default_rng(0).integers(0, 256, (2, 48, 64, 3), np.uint8)
    Path("examples").symlink_to(ROOT / "examples")
    Path("photos").mkdir()
    io.imwrite("photos/cat.jpg", pictures[0])
    io.imwrite("photos/dog.png", pictures[1, :, :40])
    for name in ("in.mp4", "clip.mov"):
        if name in code:
            with io.VideoWriter(name, fps=25) as video:
                video.write(pictures)
    for block in blocks_of(page):
        if block.file_name:
            Path(block.file_name).write_text(block.code)
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_every_block_has_a_language_that_is_checked(page):
    known = {"python", "cuda", "text", *COMPILERS, *SHELLS}
    assert [block for block in blocks_of(page) if block.language not in known] == []


@pytest.mark.parametrize("page", pages_with("python"))
def test_python(page, folder, device, monkeypatch):
    # Each line keeps its number, so that a traceback points into the page.
    lines = [""] * text_of(page).count("\n")
    for block in blocks_of(page, "python"):
        code = block.code.splitlines()
        lines[block.line - 1 : block.line - 1 + len(code)] = code
    program = folder / f"{Path(page).stem}_page.py"
    program.write_text("\n".join(lines))
    printed = {}

    def record(*values):
        printed[sys._getframe(1).f_lineno] = " ".join(map(str, values))

    monkeypatch.setattr(td.config, "quiet", True)
    with td.ScopedDevice(device):
        runpy.run_path(str(program), {"print": record})
    promised = {
        number: found[1]
        for number, line in enumerate(lines, 1)
        if (found := re.fullmatch(r" *print\(.*\)  # (.*)", line))
    }
    assert {number: printed.get(number) for number in promised} == promised


@pytest.mark.parametrize("page", pages_with("cuda"))
def test_cuda(page, device):
    source = "".join(block.code for block in blocks_of(page, "cuda"))
    with td.ScopedDevice(device):
        module = SourceModule(source)
        assert all(map(module.get_function, re.findall(r"__global__ void (\w+)", source)))


def check_command(words):
    match words:
        case ["treadle", *arguments]:
            run_python("-m", "treadle", *arguments, TREADLE_DEVICE="cpu")
        case ["python", "-m", module, *_]:
            # tests/examples runs each of these.
            assert module.startswith("treadle.examples.")
            assert importlib.util.find_spec(module)
        case ["make", target, *_]:
            assert f"\n{target}:" in text_of("Makefile")
        case ["pip", "install", requirement]:
            extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
            assert set(re.findall(r"\w+", requirement.partition("[")[2])) <= set(extras)
        case _:
            assert words[0] in OTHER_TOOLS, "mark the block as not run, with the reason"


@pytest.mark.parametrize("page", pages_with(*SHELLS, *COMPILERS))
def test_commands_and_c(page, folder):
    """Commands come first, as they may write a header."""
    for block in blocks_of(page, *SHELLS):
        for line in block.code.replace("\\\n", "").splitlines():
            is_command = block.language == "sh" or line.startswith("$ ")
            if is_command and (words := shlex.split(line.removeprefix("$ "), comments=True)):
                check_command(words)
    for block in blocks_of(page, *COMPILERS):
        options = ["-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT / 'include'}", "-I.", "-"]
        source = f'#line {block.line} "{page}"\n{block.code}'
        command = [*COMPILERS[block.language], *options]
        result = subprocess.run(command, input=source, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
