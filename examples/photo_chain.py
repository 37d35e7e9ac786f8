"""Runs the fused photo chain on a photograph, beside OpenCV, and saves it before and after."""

import argparse
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw
from skimage import data

import treadle as td
import treadle.cv as cv

SIDE = 720
CAPTION_HEIGHT = 44


@td.fuse
def photo_chain(photo: cv.Tensor) -> cv.Tensor:
    resized = cv.resize(photo, size=(244, 244), interp=cv.Interp.CUBIC)
    cropped = cv.center_crop(resized, (200, 200))
    blurred = cv.gaussian(cropped, (9, 9), (0.5, 0.5), cv.Border.REFLECT)
    return cv.bilateral_filter(blurred, 40, 20, 20, cv.Border.REFLECT)


def opencv_chain(photo: np.ndarray) -> np.ndarray:
    cropped = cv2.resize(photo, (244, 244), interpolation=cv2.INTER_CUBIC)[22:222, 22:222]
    blurred = cv2.GaussianBlur(cropped, (9, 9), 0.5, borderType=cv2.BORDER_REFLECT)
    return cv2.bilateralFilter(blurred, 40, 20, 20, borderType=cv2.BORDER_REFLECT)


def milliseconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=21)) * 1e3


def save_side_by_side(panels: dict[str, np.ndarray], path: Path) -> None:
    picture = Image.new("RGB", (SIDE * len(panels), SIDE + CAPTION_HEIGHT), "white")
    for index, (caption, pixels) in enumerate(panels.items()):
        picture.paste(Image.fromarray(pixels).resize((SIDE, SIDE)), (SIDE * index, CAPTION_HEIGHT))
        ImageDraw.Draw(picture).text((SIDE * index + 12, 10), caption, "black", font_size=22)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", help="(default: scikit-image's astronaut)")
    parser.add_argument("--out", type=Path, default=Path("build/demo.png"))
    arguments = parser.parse_args()
    original = Image.open(arguments.photo) if arguments.photo else Image.fromarray(data.astronaut())
    before = np.asarray(original.convert("RGB").resize((SIDE, SIDE)))

    td.init()
    photo = cv.as_tensor(td.array(before), "HWC")
    print(f"\n{td.explain(photo_chain, photo)}")
    after = photo_chain(photo).numpy()

    def run_and_wait() -> None:
        photo_chain(photo)
        td.synchronize_device()

    print(f"Treadle on {td.get_device()}: {milliseconds(run_and_wait):.3f} ms")
    print(f"OpenCV {cv2.__version__} on cpu: {milliseconds(lambda: opencv_chain(before)):.3f} ms")
    cv2.ipp.setUseIPP(False)
    difference = np.abs(after.astype(int) - opencv_chain(before))
    print(
        f"Difference from OpenCV (IPP off): at most {difference.max()} of 255 levels, "
        f"in {np.count_nonzero(difference)} of {difference.size} values"
    )
    captions = "Before: 720 x 720", "After: resized, cropped to 200 x 200, blurred, smoothed"
    save_side_by_side(dict(zip(captions, (before, after), strict=True)), arguments.out)
    print(f"Saved {arguments.out}")


if __name__ == "__main__":
    main()
