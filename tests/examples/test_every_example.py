"""Every listed example runs as a program, and writes a scene that moves.

The vision examples read files instead: see test_vision_examples.py.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import treadle.examples
from treadle.render import PreviewRenderer

FOLDER = Path(treadle.examples.__file__).parent
NAMES = sorted(f"{path.parent.name}.{path.stem}" for path in FOLDER.glob("*/example_*.py"))
SCENES = [name for name in NAMES if not name.startswith("vision.")]
SHORTCUTS = {"optim.example_cartpole_swingup": ["--rounds", "2"]}
DOCS = Path(__file__).parents[2] / "docs"

# Another test may have imported the module, which runpy warns of.
pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")


@pytest.fixture
def run(monkeypatch, tmp_path, device):
    def program(name, *arguments):
        command = [name, "--device", device, *arguments, *SHORTCUTS.get(name, [])]
        monkeypatch.setattr(sys, "argv", command)
        runpy.run_module(f"treadle.examples.{name}", run_name="__main__", alter_sys=True)

    monkeypatch.chdir(tmp_path)
    return program


@pytest.mark.parametrize("name", SCENES)
def test_writes_an_animated_stage(run, name):
    usd = pytest.importorskip("pxr.Usd")
    run(name, "--num_frames", "3")
    stage = usd.Stage.Open(f"{name.partition('.')[2]}.usd")
    assert stage.GetEndTimeCode() > stage.GetStartTimeCode()
    attributes = [each for prim in stage.Traverse() for each in prim.GetAuthoredAttributes()]
    first, last = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    assert any(each.Get(first) != each.Get(last) for each in attributes)


@pytest.mark.parametrize("name", SCENES)
def test_draws_its_subject(run, name, monkeypatch):
    monkeypatch.setitem(PreviewRenderer.__init__.__kwdefaults__, "size", (160, 120))
    run(name, "--num_frames", "2", "--stage_path", "picture.png")
    with Image.open("picture.png") as image:
        saturation = np.array(image.convert("HSV"))[..., 1]
    # The ground and the sky are pale.
    assert (saturation > 110).sum() > 20


def test_each_is_listed_and_documented(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["examples"])
    runpy.run_module("treadle.examples", run_name="__main__")
    listing, page = capsys.readouterr().out, (DOCS / "examples.md").read_text()
    assert SCENES
    for name in NAMES:
        assert name in listing
        assert f"python -m treadle.examples.{name}" in page
    for name in SCENES:
        picture = f"gallery/{name.partition('example_')[2]}.jpg"
        assert f"python -m treadle.examples.{name}\n" in page
        assert f"({picture})" in page
        assert (DOCS / picture).stat().st_size < 100_000
