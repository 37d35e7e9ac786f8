"""Finds the objects in a video with DETR, then blurs and outlines them.

The result keeps the video's timing and sound. On a GPU, only the boxes come back to the host
between decoding and encoding.
"""

import argparse
import colorsys
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

import treadle as td
import treadle.cv as cv
from treadle import io
from treadle.examples._runner import positive
from treadle.examples.vision._shared import FILTERS, load, make_parser, normalized, require, run

BLUR = 7  # cells of the 32x32 grid that boxblur lays over a box


class Found(NamedTuple):
    label: int
    box: tuple[int, int, int, int]  # x, y, width, height


@td.fuse
def preprocess(frames: cv.Tensor, processor: Any) -> cv.Tensor:
    """The processor's steps. Frames are all of one size, so none needs padding or a mask."""
    height, width = require("transformers.image_transforms").get_size_with_aspect_ratio(
        frames.shape[1:3], processor.size["shortest_edge"], processor.size.get("longest_edge")
    )
    resized = cv.pillowresize(frames, size=(width, height), interp=FILTERS[processor.resample])
    return normalized(resized, processor)


def detect(frames: cv.Tensor, model: Any, processor: Any, threshold: float) -> list[list[Found]]:
    """The objects in each frame."""
    pixels = require("torch").from_dlpack(preprocess(frames, processor))  # shared, not copied
    count, height, width, _ = frames.shape
    results = processor.post_process_object_detection(
        model(pixels), threshold, [(height, width)] * count
    )
    objects = []
    for result in results:
        # A box can reach past the frame. Drawing would move it inside, and off its object.
        corners = result["boxes"].cpu().numpy().clip(0, [width, height] * 2).round().astype(int)
        boxes = [(x, y, right - x, bottom - y) for x, y, right, bottom in corners.tolist()]
        objects.append(list(map(Found, result["labels"].tolist(), boxes)))
    return objects


def chosen_labels(names: list[str] | None, classes: dict[int, str]) -> set[int]:
    """The labels of the classes with these names, or of all."""
    if unknown := [name for name in names or [] if name not in classes.values()]:
        known = ", ".join(sorted(set(classes.values())))
        raise ValueError(f"the model has no class {unknown[0]!r}; it has {known}")
    return {label for label, name in classes.items() if names is None or name in names}


def class_color(label: int) -> list[int]:
    """Steps of the golden ratio keep the hues of neighbouring classes apart."""
    return [round(255 * value) for value in colorsys.hsv_to_rgb(label * 0.618 % 1, 0.8, 1)]


def blur_and_outline(frames: cv.Tensor, objects: list[list[Found]]) -> None:
    """Works in place, so only the boxes' pixels are touched."""
    thickness = max(2, min(frames.shape[1:3]) // 150)
    blurs = [[cv.BlurBoxI(box, BLUR) for _, box in found] for found in objects]
    outlines = [
        [cv.BndBoxI(box, thickness, class_color(label)) for label, box in found]
        for found in objects
    ]
    cv.boxblur_into(frames, frames, cv.BlurBoxesI(blurs))
    cv.bndbox_into(frames, frames, cv.BndBoxesI(outlines))


def main(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.threshold <= 1:
        raise ValueError(f"--threshold must be from 0 to 1, got {arguments.threshold}")
    if arguments.output.exists() and arguments.output.samefile(arguments.video):
        raise ValueError(f"the output would overwrite the input, {str(arguments.video)!r}")
    seen: Counter[int] = Counter()
    with (
        io.VideoReader(arguments.video, arguments.batch_size) as reader,
        io.VideoWriter(arguments.output, like=reader) as writer,
    ):
        model, processor = load(
            arguments.model, "AutoModelForObjectDetection", "DetrImageProcessor"
        )
        chosen = chosen_labels(arguments.only, model.config.id2label)
        if arguments.size:
            processor.size["shortest_edge"] = arguments.size
        with tqdm(total=reader.frame_count, desc="detect", unit="frame") as progress:
            for frames in reader:
                objects = detect(frames, model, processor, arguments.threshold)
                objects = [[each for each in found if each.label in chosen] for found in objects]
                blur_and_outline(frames, objects)
                writer.write(frames, frames.times)
                seen.update(label for found in objects for label, _ in found)
                progress.update(len(frames))
    counts = [f"{model.config.id2label[label]} {count}" for label, count in seen.most_common()]
    print(f"Saved {arguments.output}. Boxes: {', '.join(counts) or 'none'}.")


if __name__ == "__main__":
    parser = make_parser("detect", __doc__, "facebook/detr-resnet-50", batch_size=4)
    parser.add_argument("video", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the video to write")
    parser.add_argument("--only", nargs="+", metavar="CLASS", help="such as person (default: all)")
    parser.add_argument(
        "--threshold", type=float, default=0.9, help="the score to exceed (default: 0.9)"
    )
    parser.add_argument(
        "--size", type=positive, help="the short side that the model sees (default: its own)"
    )
    run(parser, main)
