"""The record of the public interface, and what editors see of the public names."""

import importlib
import shutil
from pathlib import Path

import pytest
from subprocesses import run_python

import treadle as td

ROOT = Path(__file__).parents[2]
PACKAGE = Path(td.__file__).parent


def run_tool(module, *arguments, package=PACKAGE):
    """In a process of its own, as importing `autoinit` pushes a context."""
    path = f"{package.parent}:{ROOT}"
    return run_python("-m", module, *arguments, check=False, PYTHONPATH=path, TREADLE_DEVICE="cpu")


def test_the_interface_is_as_recorded():
    result = run_tool("tools.interface", "--check")
    if result.returncode:
        pytest.fail(result.stderr, pytrace=False)


def test_editors_see_every_public_name_and_its_docstring():
    result = run_tool("tools.interface.docstrings")
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == []


def test_hidden_and_undescribed_names_are_found(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "treadle")
    (package / "extra.py").write_text(
        '"""A module."""\n'
        "__all__ = ['Thing', 'hidden']\n"
        "globals()['hidden'] = 1\n"
        "class Thing:\n"
        '    """It has a `size`."""\n'
        "    def bare(self):\n"
        "        self.size, self.stray = 1, 2\n"
    )
    assert run_tool("tools.interface.docstrings", package=package).stdout.splitlines() == [
        "treadle.extra.Thing.bare: static tools see no docstring",
        "treadle.extra.Thing.stray: static tools see no docstring",
        "treadle.extra.hidden: static tools cannot see it",
    ]


@pytest.fixture
def changes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("tools.interface.changes")


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("treadle.f(a)", "treadle.f(a, b=1)", False),
        ("treadle.f(a, *, c=1)", "treadle.f(a, b=1, *, d=2, c=1)", False),
        ("treadle.f(a)", "treadle.f(a)\ntreadle.g(a)", False),
        ("treadle.f(a)", "treadle.g(a)", True),
        ("treadle.f(a)", "treadle.f(b)", True),
        ("treadle.f(a)", "treadle.f(a, b)", True),
        ("treadle.f(a)", "treadle.f(a, /)", True),
        ("treadle.f(a)", "treadle.f(a, *, b)", True),
        ("treadle.f(a=1)", "treadle.f(a=2)", True),
        ("treadle.f(a=1, b=2)", "treadle.f(b=2, a=1)", True),
        ("treadle.f(a, *rest)", "treadle.f(a, b=1, *rest)", True),
        ("treadle.f(a, **rest)", "treadle.f(a)", True),
        ("treadle.E.A = 1", "treadle.E.A = 2", True),
        ("td_f(int a) -> int", "td_f(int a, int b) -> int", True),
    ],
)
def test_breaks_are_told_from_additions(changes, old, new, breaks):
    found = changes.compare(old, new)
    assert found.broken == [old] * breaks
    assert found.added == [new.splitlines()[-1]]
    message = changes.report(found)
    assert ("BREAKS" in message) == breaks
    assert "make interface" in message
