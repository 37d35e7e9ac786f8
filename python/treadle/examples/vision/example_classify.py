"""Classifies a folder of images with ResNet, from the Hugging Face hub.

Prints each file's path, probability and class, with tabs between them.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

import treadle as td
import treadle.cv as cv
from treadle import io
from treadle.examples.vision._shared import FILTERS, load, make_parser, normalized, require, run

UNCROPPED_SIDE = 384  # from this size up, the models see the whole image, squeezed to a square


def with_short_side(size: tuple[int, int], side: int) -> tuple[int, int]:
    width, height = size
    return width * side // min(size), height * side // min(size)


@td.fuse
def preprocess(images: cv.ImageBatchVarShape, processor: Any) -> cv.Tensor:
    """The processor's steps on images of any sizes. Pixels outside the crop are never computed."""
    side = processor.size["shortest_edge"]
    if side < UNCROPPED_SIDE:
        sizes = [with_short_side(image.size, int(side / processor.crop_pct)) for image in images]
    else:
        sizes = [(side, side)] * len(images)
    resized = cv.pillowresize(images, sizes=sizes, interp=FILTERS[processor.resample])
    return normalized(cv.stack(cv.center_crop(resized, (side, side))), processor)


def classify(images: cv.ImageBatchVarShape, model: Any, processor: Any) -> list[tuple[float, str]]:
    """The probability and the name of each image's likeliest class."""
    pixels = require("torch").from_dlpack(preprocess(images, processor))  # shared, not copied
    scores, classes = model(pixels).logits.softmax(-1).max(-1)
    names = [model.config.id2label[index] for index in classes.tolist()]
    return list(zip(scores.tolist(), names, strict=True))


def main(arguments: argparse.Namespace) -> None:
    paths = io.list_images(arguments.folder)
    if not paths:
        raise ValueError(f"there are no images in {str(arguments.folder)!r}")
    model, processor = load(
        arguments.model, "AutoModelForImageClassification", "ConvNextImageProcessor"
    )
    skipped = []
    with tqdm(total=len(paths), desc="classify", unit="image") as progress:

        def skip(path: Path, error: OSError) -> None:
            skipped.append(path)
            progress.write(f"Skipped: {error}", file=sys.stderr)
            progress.update()

        for images in io.read_batches(paths, arguments.batch_size, on_error=skip):
            answers = zip(images.paths, classify(images, model, processor), strict=True)
            lines = [f"{path}\t{score:.3f}\t{name}" for path, (score, name) in answers]
            # A file's name need not be valid text.
            progress.write("\n".join(lines).encode(errors="backslashreplace").decode())
            progress.update(len(images))
    if skipped:
        sys.exit(1)


if __name__ == "__main__":
    parser = make_parser("classify", __doc__, "microsoft/resnet-50", batch_size=32)
    parser.add_argument("folder", type=Path, help="searched with its subfolders")
    run(parser, main)
