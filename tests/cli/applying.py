"""Inputs for `treadle apply`, and ways to run it."""

import os
import subprocess
import sys
import textwrap
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

import treadle as td

EXAMPLES = Path(__file__).parents[2] / "examples/pipelines.py"
NEGATIVE = f"{EXAMPLES}:negative"


def make_images(folder, names):
    """Each has its own size. Returns the pixels that Pillow reads back, by name."""
    random = np.random.default_rng(len(names))
    for index, name in enumerate(names):
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 256, (9 + index, 14 + index % 3, 3), np.uint8)
        Image.fromarray(pixels).save(path)
    return {name: read(Path(folder, name)) for name in names}


def make_video(path, milliseconds):
    """Grey frames of levels 20, 40, ... at these times, and a second of noise."""
    import av

    with av.open(str(path), "w") as container:
        video = container.add_stream("ffv1", width=32, height=24, pix_fmt="yuv420p")
        video.codec_context.time_base = tick = Fraction(1, 1000)
        audio = container.add_stream("flac", rate=8000, layout="mono")
        for index, pts in enumerate(milliseconds):
            frame = av.VideoFrame.from_ndarray(np.full((24, 32, 3), 20 * index + 20, np.uint8))
            frame.pts, frame.time_base = pts, tick
            container.mux(video.encode(frame))
        samples = np.random.default_rng(0).integers(-9999, 9999, (1, 8000), np.int16)
        sound = av.AudioFrame.from_ndarray(samples, "s16", "mono")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux(audio.encode(sound) + audio.encode() + video.encode())


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def contents(folder):
    """Of every file, the hidden ones too, by relative path."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def write_code(path, source):
    """Returns the reference to its function `f`."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(source))
    return f"{path}:f"


def start(*arguments, stderr=subprocess.PIPE, **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(td.__file__).parents[1]), **variables}
    command = [sys.executable, "-m", "treadle", "apply", *arguments]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    )


def finish(process):
    """The exit status, stdout and stderr."""
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    return process.returncode, out, err


def wait_for(path, process):
    deadline = time.monotonic() + 120
    while not Path(path).exists():
        assert process.poll() is None, finish(process)
        assert time.monotonic() < deadline, finish(process)
        time.sleep(0.01)
