"""The list of examples, and the command line that they share."""

import signal
import sys
from pathlib import Path

import pytest
from subprocesses import run_python
from usd_reading import open_valid, value

import treadle as td
from treadle.examples._runner import make_renderer, run


class Ball:
    interrupt_at = None

    def __init__(self, stage_path, speed):
        self.renderer = make_renderer(stage_path, ((0, 0, 9), (0, 0, 0), 40))
        self.frame, self.speed = 0, speed

    def step(self):
        self.frame += 1
        if self.interrupt_at == ("step", self.frame):
            signal.raise_signal(signal.SIGINT)

    def render(self):
        if self.renderer:
            self.renderer.begin_frame(self.frame / 60)
            if self.interrupt_at == ("render", self.frame):
                signal.raise_signal(signal.SIGINT)
            self.renderer.render_sphere("ball", (self.frame * self.speed, 0, 0), td.quat(), 1.0)
            self.renderer.end_frame()


@pytest.fixture
def run_ball(tmp_path, monkeypatch):
    def run_with(*flags):
        monkeypatch.setattr(sys, "argv", ["", *flags])
        run(Ball, "ball", 5, {"speed": (1, "metres a frame")})

    monkeypatch.chdir(tmp_path)
    return run_with


def test_the_list_names_each_example_and_imports_none():
    result = run_python("-X", "importtime", "-m", "treadle.examples")
    listed = dict(line.split(maxsplit=1) for line in result.stdout.splitlines()[2:])
    files = Path(td.examples.__file__).parent.rglob("example_*.py")
    assert set(listed) == {f"{file.parent.name}.{file.stem}" for file in files}
    assert "URDF" in listed["sim.example_cartpole"]
    assert "treadle.sim" not in result.stderr


def test_flags(run_ball, tmp_path, capsys):
    run_ball("--stage_path", "None")
    assert "5/5" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    run_ball("--stage_path", "my ball.usda", "--num_frames", "3", "--speed", "2")
    stage = open_valid(tmp_path / "my ball.usda")
    assert value(stage, "ball.xformOp:translate", stage.GetEndTimeCode())[0] == 6


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--num_frames", "-1", "positive whole number"),
        ("--num_frames", "2.5", "positive whole number"),
        ("--speed", "0", "positive whole number"),
        ("--device", "tpu", "'tpu'"),
        ("--device", "cuda:99", "GPU"),
        ("--stage_path", "missing/ball.usd", "no folder"),
        ("--stage_path", "ball.mp4", ".gif"),
        ("--colour", "red", "unrecognized"),
    ],
)
def test_a_bad_flag_gets_one_line(run_ball, tmp_path, capsys, flag, text, message):
    with pytest.raises(SystemExit, match="2"):
        run_ball(flag, text)
    (line,) = capsys.readouterr().err.splitlines()
    assert flag in line
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("place", "frames"), [("step", 2), ("render", 3)])
def test_ctrl_c_saves_whole_frames(run_ball, tmp_path, monkeypatch, place, frames):
    monkeypatch.setattr(Ball, "interrupt_at", (place, 3))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(SystemExit, match="130"):
            run_ball()
    finally:
        signal.signal(signal.SIGINT, before)
    stage = open_valid(tmp_path / "example_ball.usd")
    assert stage.GetEndTimeCode() == frames
    assert value(stage, "ball.xformOp:translate", frames)[0] == frames


def test_without_usd_the_default_is_a_gif(run_ball, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pxr.Sdf", None)
    with pytest.raises(SystemExit, match="2"):
        run_ball("--stage_path", "ball.usd")
    assert "pip install 'treadle[usd]'" in capsys.readouterr().err
    run_ball("--num_frames", "1")
    assert "pip install 'treadle[usd]'" in capsys.readouterr().err
    (gif,) = tmp_path.iterdir()
    assert (gif.name, gif.read_bytes()[:4]) == ("example_ball.gif", b"GIF8")
