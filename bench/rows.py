"""What is measured. A new row is one entry here, plus its operator in each peer that has it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treadle.cv import Border, ColorConversion, Format, Interp, MorphologyType, NormalizeFlags


class Step(NamedTuple):
    op: str
    params: dict[str, Any]


class Frames(NamedTuple):
    batch: int
    width: int
    height: int
    channels: int = 3
    dtype: str = "uint8"


FULL_HD = Frames(32, 1920, 1080)


@dataclass(frozen=True)
class Row:
    """`stated` and `target` are microseconds on an H100; `stated` is for CV-CUDA 0.15's calls."""

    name: str
    steps: tuple[Step, ...]
    stated: float
    target: float
    frames: Frames = FULL_HD
    tolerance: float = 0  # the largest difference from OpenCV that is accepted

    @property
    def is_chain(self) -> bool:
        return len(self.steps) > 1


def step(op: str, **params: Any) -> Step:
    return Step(op, params)


def resize(interp: Interp) -> tuple[Step]:
    return (step("resize", size=(1280, 720), interp=interp),)


def gaussian(size: int, sigma: float, border: Border = Border.REFLECT101) -> tuple[Step]:
    return (step("gaussian", kernel_size=(size, size), sigma=(sigma, sigma), border=border),)


def box_blur(size: int) -> tuple[Step]:
    return (step("averageblur", kernel_size=(size, size), border=Border.REFLECT101),)


def bilateral(diameter: int, border: Border = Border.REFLECT101) -> tuple[Step]:
    sigmas = {"sigma_color": 20.0, "sigma_space": 20.0}
    return (step("bilateral_filter", diameter=diameter, **sigmas, border=border),)


def warp(degrees: float, scale: float, frames: Frames = FULL_HD) -> tuple[Step]:
    """A turn about the middle of a frame."""
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    x, y = frames.width / 2, frames.height / 2
    xform = ((cos, sin, x - cos * x - sin * y), (-sin, cos, y + sin * x - cos * y))
    return (step("warp_affine", xform=xform, flags=Interp.LINEAR),)


def color(code: ColorConversion) -> tuple[Step]:
    return (step("cvtcolor", code=code),)


DILATE = step("morphology", morphologyType=MorphologyType.DILATE, maskSize=(5, 5), anchor=(-1, -1))
TO_FLOAT = step("convertto", dtype=np.float32, scale=1 / 255)
TO_PLANAR = step("reformat", layout="NCHW")


def preprocess(width: int, height: int, stated: float, target: float) -> Row:
    steps = (
        step("resize", size=(256 * width // height, 256), interp=Interp.LINEAR),
        step("center_crop", crop_size=(224, 224)),
        *color(ColorConversion.BGR2RGB),
        TO_FLOAT,
        step(
            "normalize",
            base=[0.485, 0.456, 0.406],
            scale=[0.229, 0.224, 0.225],
            flags=NormalizeFlags.SCALE_IS_STDDEV,
        ),
        TO_PLANAR,
    )
    frames = Frames(256, width, height)
    return Row(f"preprocess {width}x{height}", steps, stated, target, frames, tolerance=1e-5)


def photo_chain(name: str, batch: int, stated: float, target: float) -> Row:
    steps = (
        step("resize", size=(244, 244), interp=Interp.CUBIC),
        step("center_crop", crop_size=(200, 200)),
        *gaussian(9, 0.5, Border.REFLECT),
        *bilateral(40, Border.REFLECT),
    )
    # The cubic resize and the bilateral filter are each allowed one level.
    return Row(name, steps, stated, target, Frames(batch, 720, 720), tolerance=2)


ROWS = [
    Row("resize linear", resize(Interp.LINEAR), stated=123, target=110),
    Row("resize cubic", resize(Interp.CUBIC), stated=390, target=170, tolerance=1),
    Row("resize area", resize(Interp.AREA), stated=488, target=150),
    Row(
        "pillowresize",
        (step("pillowresize", size=(224, 224), format=Format.RGB8, interp=Interp.LINEAR),),
        stated=436,
        target=130,
    ),
    Row("gaussian 5x5", gaussian(5, 1.1), stated=3366, target=175),
    Row("gaussian 9x9", gaussian(9, 1.7), stated=9295, target=260),
    Row("box blur 5x5", box_blur(5), stated=3368, target=175),
    Row("median 3x3", (step("median_blur", ksize=(3, 3)),), stated=7538, target=260),
    Row("median 5x5", (step("median_blur", ksize=(5, 5)),), stated=20595, target=1500),
    Row("dilate 5x5", (DILATE,), stated=1441, target=175),
    Row("bilateral 9", bilateral(9), stated=7141, target=2500, tolerance=1),
    Row("BGR to grey", color(ColorConversion.BGR2GRAY), stated=112, target=92),
    Row("BGR to RGB", color(ColorConversion.BGR2RGB), stated=169, target=140),
    Row("BGR to HSV", color(ColorConversion.BGR2HSV), stated=208, target=165),
    Row("flip", (step("flip", flipCode=1),), stated=226, target=145),
    Row("affine warp", warp(17, 1.1), stated=1268, target=400, tolerance=1),
    Row("to float32", (TO_FLOAT,), stated=353, target=350, tolerance=1e-6),
    Row("NHWC to NCHW", (TO_PLANAR,), stated=254, target=145),
    preprocess(500, 375, stated=509, target=100),
    preprocess(1920, 1080, stated=758, target=170),
    photo_chain("photo chain, single", 1, stated=564, target=110),
    photo_chain("photo chain, batch", 64, stated=6603, target=2600),
]
