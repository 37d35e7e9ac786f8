"""From a folder of JPEGs to normalised batches on a device, beside torchvision.

    python -m bench.loading [--quick] [--device cpu] [--batch-size 64]

Each contender resizes the short side to 256 with an antialiased linear filter, crops the middle
224x224, and gives float32 NCHW with the mean and deviation removed.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import treadle as td
from treadle import cv, io

SHORT_SIDE, CROP = 256, 224
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
DISTINCT_FILES = 128
WARMING_BATCHES = 8  # enough to load the kernels and start every decoder

Epoch = Callable[[], Iterable[Any]]


def make_photographs(folder: Path) -> list[Path]:
    """Parts of real photographs, about 500x375, of which a quarter stand upright."""
    from skimage import data

    sources = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    random = np.random.default_rng(0)
    paths = [folder / f"{index}.jpg" for index in range(DISTINCT_FILES)]
    for index, path in enumerate(paths):
        size = int(random.integers(460, 541)), int(random.integers(335, 416))
        source = Image.fromarray(sources[index % len(sources)])
        left, top, right, bottom = random.integers(0, 40, 4).tolist()
        part = source.crop((left, top, source.width - right, source.height - bottom))
        part.resize(size if random.random() < 0.75 else size[::-1]).save(path, quality=90)
    return paths


def make_folder(folder: Path, photographs: list[Path], count: int) -> Path:
    """`count` files, in a folder for each thousand. They are links, to spare the disk."""
    for index in range(count):
        path = folder / f"{index // 1000:04}" / f"{index:07}.jpg"
        if index % 1000 == 0:
            path.parent.mkdir(parents=True)
        path.hardlink_to(photographs[index % len(photographs)])
    return folder


@td.fuse
def preprocess(batch: io.ImageBatch) -> Any:
    shapes = [image.size for image in batch]
    sizes = [(w * SHORT_SIDE // min(w, h), h * SHORT_SIDE // min(w, h)) for w, h in shapes]
    x = cv.stack(cv.center_crop(cv.pillowresize(batch, sizes), (CROP, CROP)))
    x = cv.convertto(x, np.float32, scale=1 / 255)
    x = cv.normalize(x, MEAN, DEVIATION, cv.NormalizeFlags.SCALE_IS_STDDEV)
    return cv.reformat(x, "NCHW")


def with_treadle(folder: Path, batch_size: int, device: str) -> Epoch:
    return lambda: map(preprocess, io.read_batches(folder, batch_size, device))


def middle_of(image: Any, width: int, height: int) -> Any:
    """torchvision's CenterCrop rounds half a pixel to even, and Treadle's rounds it down."""
    from torchvision.transforms import functional

    return functional.crop(image, (height - CROP) // 2, (width - CROP) // 2, CROP, CROP)


def with_data_loader(folder: Path, batch_size: int, device: str) -> Epoch:
    """The workers outlive an epoch, so their start is not timed."""
    from torch.utils.data import DataLoader
    from torchvision import datasets, transforms

    steps = [
        transforms.Resize(SHORT_SIDE),
        lambda image: middle_of(image, *image.size),
        transforms.ToTensor(),
        transforms.Normalize(MEAN, DEVIATION),
    ]
    loader = DataLoader(
        datasets.ImageFolder(folder, transforms.Compose(steps)),
        batch_size,
        num_workers=td.get_num_threads(),
        pin_memory=device != "cpu",
        persistent_workers=True,
        multiprocessing_context="fork",
    )
    return lambda: (images.to(device, non_blocking=True) for images, _ in loader)


def with_gpu_decoder(folder: Path, batch_size: int, device: str) -> Epoch:
    import torch
    from torchvision.io import ImageReadMode, decode_jpeg, read_file
    from torchvision.transforms.v2 import functional

    def epoch() -> Iterator[Any]:
        paths = sorted(map(str, folder.glob("*/*.jpg")))
        for start in range(0, len(paths), batch_size):
            files = [read_file(path) for path in paths[start : start + batch_size]]
            images = decode_jpeg(files, ImageReadMode.RGB, device=device)
            resized = (functional.resize(image, [SHORT_SIDE]) for image in images)
            crops = [middle_of(image, image.shape[2], image.shape[1]) for image in resized]
            yield functional.normalize(torch.stack(crops) / 255, MEAN, DEVIATION)

    return epoch


def check(name: str, epoch: Epoch, reference: Epoch, is_exact: bool) -> None:
    """Decoders on a GPU interpolate colour in their own way, so only their mean error is small."""
    import torch

    worst = mean = 0.0
    for ours, theirs in zip(epoch(), reference(), strict=True):
        levels = (torch.from_dlpack(ours) - theirs).abs() * 255 * max(DEVIATION)
        worst, mean = max(worst, levels.max().item()), max(mean, levels.mean().item())
    print(
        f"{name} differs from the DataLoader by {mean:.3f} levels on average, {worst:.3f} at most"
    )
    if worst > 0.01 if is_exact else mean > 1.5:
        raise SystemExit(f"{name} gives the wrong result")


def seconds_of(epoch: Epoch, device: str) -> float:
    start = time.perf_counter()
    for _ in epoch():
        pass
    td.synchronize_device(device)  # this waits for torch's work too
    return time.perf_counter() - start


def compare(folder: Path, count: int, batch_size: int, device: str, rounds: int) -> None:
    epochs = {
        "DataLoader": with_data_loader(folder, batch_size, device),
        "Treadle": with_treadle(folder, batch_size, device),
    }
    if device != "cpu":
        epochs["decode_jpeg"] = with_gpu_decoder(folder, batch_size, device)
    for name in list(epochs)[1:]:
        check(name, epochs[name], epochs["DataLoader"], device == "cpu")
    samples = [[seconds_of(epoch, device) for epoch in epochs.values()] for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*samples, strict=True)]
    print(f"JPEG folder to normalised batch: {count} files, in batches of {batch_size}")
    for name, seconds in zip(epochs, medians, strict=True):
        print(f"  {name:12} {count / seconds:8,.0f} files a second  {medians[0] / seconds:5.2f}x")


def report_one_folder(folder: Path, batch_size: int, device: str) -> None:
    """In a process of its own, so that the peak is this folder's."""
    epoch = with_treadle(folder, batch_size, device)
    for _ in itertools.islice(epoch(), WARMING_BATCHES):
        pass
    seconds = seconds_of(epoch, device)
    # `ru_maxrss` would start from the peak of the parent process.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    print(f"  {folder.name:>7} files  {seconds:6.2f} s  peak memory {peak / 1024:5.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer files and rounds")
    parser.add_argument("--device", help="by default, the current one")
    parser.add_argument("--batch-size", type=int, help="by default 64, or 128 on a GPU")
    parser.add_argument("--only", type=Path, help="time Treadle alone, on this folder")
    options = parser.parse_args()
    device = td.get_device(options.device)
    batch_size = options.batch_size or (128 if device.is_cuda else 64)
    threads = td.get_num_threads()
    if options.only:
        report_one_folder(options.only, batch_size, device.alias)
        return
    # Every worker of the DataLoader gets several batches, and the same number.
    count = batch_size * threads * (2 if options.quick else 8)
    print(f"{device.name}, {threads} threads or workers on {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as root:
        photographs = make_photographs(Path(root))
        small, large = (
            make_folder(Path(root, str(n)), photographs, n) for n in (count, 10 * count)
        )
        compare(small, count, batch_size, device.alias, 1 if options.quick else 5)
        print("Ten times the files:", flush=True)
        for folder in (small, large):
            arguments = ["--device", device.alias, f"--batch-size={batch_size}", f"--only={folder}"]
            subprocess.run([sys.executable, "-m", "bench.loading", *arguments], check=True)


if __name__ == "__main__":
    main()
