"""Where a kernel's source may come from."""

import linecache
import runpy

import numpy as np
import pytest
from language_checks import results, translate

import treadle as wp

PROGRAM = '''\
from __future__ import annotations
import treadle as wp

def make(dtype):
    @wp.struct
    class Größe:
        länge: dtype

    class Solver:
        SCALE = 3.0

        @staticmethod
        @wp.func
        def 倍(ξ: Größe) -> dtype:
            return ξ.länge * Solver.SCALE

        @wp.kernel(
            enable_backward=False,
        )
        def größe(int: float, double: wp.array(dtype=dtype)):
            """Text
at the margin, with "é"."""
# A comment at the margin.
            π = Größe(); π.länge = int + \\
  1.0
            double[0] = Solver.倍(π)

    return Solver.größe

good = make(float)

@wp.kernel
def bad(x: float): é = "漢"; y = x + missing'''

FORMS = {
    "plain": PROGRAM.encode(),
    "crlf": PROGRAM.replace("\n", "\r\n").encode(),
    "tabs": PROGRAM.replace("    ", "\t").encode(),
    "bom": PROGRAM.encode("utf-8-sig"),
    "form feed": PROGRAM.replace("good =", "\f\ngood =").encode(),
    "gbk": ("# coding: gb18030\n" + PROGRAM).encode("gb18030"),
}


def check(names, device):
    assert results(names["good"], 1, 1.0, device=device) == [6.0]
    with pytest.raises(wp.KernelError, match="'missing' is not defined") as caught:
        translate(names["bad"])
    text, carets = str(caught.value).splitlines()[-2:]
    assert carets == " " * (text.index("missing") + 1) + "^" * 7  # one letter is wide


@pytest.mark.parametrize("form", FORMS)
def test_files(device, tmp_path, form):
    path = tmp_path / 'é "quoted" \\ %n.py'
    path.write_bytes(FORMS[form])
    names = runpy.run_path(str(path))
    path.write_text("# edited before the first launch")
    check(names, device)


def test_notebook_cell(device, monkeypatch):
    name, names = "<ipython-input-3-0123abcd>", {"__name__": "__main__"}
    lines = [line + "\n" for line in PROGRAM.splitlines()]
    monkeypatch.setitem(linecache.cache, name, (len(PROGRAM), None, lines, name))
    exec(compile(PROGRAM, name, "exec"), names)
    check(names, device)


def test_source_that_cannot_be_read():
    names = {"__name__": "made"}
    exec("def hidden(x: float): pass", names)
    with pytest.raises(wp.KernelError, match="Define kernels in a file or a notebook"):
        translate(wp.kernel(names["hidden"]))
    with pytest.raises(wp.KernelError, match="a lambda cannot be compiled"):
        translate(wp.kernel(lambda: np.pi))
