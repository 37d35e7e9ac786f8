"""OpenCV with its default settings, one frame at a time. With IPP off it is also the reference."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..contender import Contender
from ..inputs import Batch
from ..rows import Step

NAME = "OpenCV"
VERSION = cv2.__version__

set_threads = cv2.setNumThreads


def center_crop(src: Any, dst: Any, crop_size: tuple[int, int]) -> Any:
    width, height = crop_size
    x, y = (src.shape[1] - width) // 2, (src.shape[0] - height) // 2
    return src[y : y + height, x : x + width]


def convertto(src: Any, dst: Any, dtype: Any, scale: float) -> Any:
    """Python's OpenCV has no convertTo."""
    return np.multiply(src, dtype(scale), out=dst, dtype=dtype)


def morphology(src: Any, dst: Any, **params: Any) -> Any:
    mask = np.ones(params["maskSize"][::-1], np.uint8)
    return cv2.morphologyEx(src, params["morphologyType"], mask, dst, params["anchor"])


def normalize(src: Any, dst: Any, base: list[float], scale: list[float], flags: int) -> Any:
    """One colour matrix, which is several times faster than NumPy's broadcasting."""
    factors = np.reciprocal(scale) if flags else np.array(scale)
    return cv2.transform(src, np.column_stack([np.diag(factors), -factors * base]), dst)


def pillow_image(frame: np.ndarray) -> Image.Image:
    """With four channels it is not RGBA, whose colours Pillow would weigh by their alpha."""
    height, width, channels = frame.shape
    return Image.frombytes(
        {1: "L", 3: "RGB", 4: "CMYK"}[channels], (width, height), frame.tobytes()
    )


def pillowresize(src: Any, dst: Any, size: tuple[int, int], format: Any, interp: Any) -> Any:
    """Pillow stands in for OpenCV. It resizes an image that it already holds."""
    filters = {"LINEAR": "BILINEAR", "CUBIC": "BICUBIC"}
    image = src if isinstance(src, Image.Image) else pillow_image(src)
    result = np.asarray(image.resize(size, Image.Resampling[filters.get(interp.name, interp.name)]))
    if dst is not None:
        dst[...] = result
    return result


def reformat(src: Any, dst: Any, layout: str) -> Any:
    planes = np.empty((src.shape[2], *src.shape[:2]), src.dtype) if dst is None else dst
    cv2.split(src, list(planes))
    return planes


# Each takes the source, a destination or None, and the step's parameters.
OPERATORS: dict[str, Callable[..., Any]] = {
    "averageblur": lambda src, dst, kernel_size, border: cv2.blur(
        src, kernel_size, dst, borderType=border
    ),
    "bilateral_filter": lambda src, dst, diameter, sigma_color, sigma_space, border: (
        cv2.bilateralFilter(src, diameter, sigma_color, sigma_space, dst, border)
    ),
    "center_crop": center_crop,
    "convertto": convertto,
    "cvtcolor": lambda src, dst, code: cv2.cvtColor(src, code, dst),
    "flip": lambda src, dst, **params: cv2.flip(src, params["flipCode"], dst),
    "gaussian": lambda src, dst, kernel_size, sigma, border: cv2.GaussianBlur(
        src, kernel_size, sigma[0], dst, sigma[1], border
    ),
    "median_blur": lambda src, dst, ksize: cv2.medianBlur(src, ksize[0], dst),
    "morphology": morphology,
    "normalize": normalize,
    "pillowresize": pillowresize,
    "reformat": reformat,
    "resize": lambda src, dst, size, interp: cv2.resize(src, size, dst, interpolation=interp),
    "warp_affine": lambda src, dst, xform, flags: cv2.warpAffine(
        src, np.array(xform), src.shape[1::-1], dst, flags
    ),
}


def results_of(steps: Sequence[Step], frame: np.ndarray) -> list[np.ndarray]:
    values = [frame]
    for op, params in steps:
        values.append(OPERATORS[op](values[-1], None, **params))
    return values[1:]


def reference(steps: Sequence[Step], frame: np.ndarray) -> np.ndarray:
    default = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        return results_of(steps, frame)[-1]
    finally:
        cv2.ipp.setUseIPP(default)


def prepare(steps: Sequence[Step], batch: Batch) -> Contender | None:
    if batch.device != "cpu":
        return None
    # All frames share the intermediates, which so stay in the cache.
    *scratch, first = results_of(steps, batch.host[0])
    results = np.zeros((len(batch.host), *first.shape), first.dtype)
    frames: list[Any] = list(batch.host)
    if steps[0].op == "pillowresize":
        frames = [*map(pillow_image, frames)]

    def run() -> None:
        for value, result in zip(frames, results, strict=True):
            for (op, params), dst in zip(steps, [*scratch, result], strict=True):
                value = OPERATORS[op](value, dst, **params)

    return Contender(run, results.__getitem__)
