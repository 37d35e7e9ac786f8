"""Frames a second of each way to read and write 1080p H.264, beside PyAV alone.

python -m bench.video [--frames N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np

import treadle as td
from treadle import cv, io

WIDTH, HEIGHT, BATCH = 1920, 1080, 8


def make_clip(path: Path, frames: int) -> None:
    """A pan across a smooth, random picture."""
    coarse = np.random.default_rng(0).integers(0, 256, (200, 350, 3), np.uint8)
    scene = cv.resize(coarse, size=(WIDTH + 600, HEIGHT + 300))
    with io.VideoWriter(path, 30) as writer:
        for index in range(frames):
            shift = abs(index % 600 - 300)
            writer.write(scene[shift : shift + HEIGHT, 2 * shift : 2 * shift + WIDTH])


def read_with_pyav(path: Path) -> str:
    with av.open(path) as file:
        file.streams.video[0].thread_type = "AUTO"
        reformatter = av.video.reformatter.VideoReformatter()
        for frame in file.decode(video=0):
            reformatter.reformat(frame, format="rgb24").to_ndarray()
    return "read: PyAV alone, to host arrays"


def read(path: Path, device: td.Device, hardware: bool) -> str:
    with io.VideoReader(path, BATCH, device, hardware=hardware) as reader:
        for _ in reader:
            pass
    td.synchronize_device(device)
    return f"read: {reader.decoder}, to {device}"


def rewrite(path: Path, device: td.Device) -> str:
    with (
        io.VideoReader(path, BATCH, device) as reader,
        io.VideoWriter(path.with_stem("flipped"), like=reader) as writer,
    ):
        for batch in reader:
            writer.write(cv.flip(batch, 1))
    return f"read, flip and write on {device}: {reader.decoder}, then {writer.encoder}"


def report(run: Callable[[], str], frames: int) -> None:
    """The better of two runs, each from opening to closing."""
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        name = run()
        seconds.append(time.perf_counter() - start)
    print(f"{frames / min(seconds):8,.0f}  {name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=600)
    frames = parser.parse_args().frames
    devices = td.get_devices()[:2]
    print(f"{devices[-1].name}, {td.get_num_threads()} cores: frames a second")
    with tempfile.TemporaryDirectory() as folder:
        make_clip(path := Path(folder, "clip.mp4"), frames)
        report(partial(read_with_pyav, path), frames)
        for device in devices:
            for hardware in (False, True)[: 1 + device.is_cuda]:
                report(partial(read, path, device, hardware), frames)
        report(partial(rewrite, path, devices[-1]), frames)


if __name__ == "__main__":
    main()
