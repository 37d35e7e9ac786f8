"""torchvision's functional transforms on an NCHW view of the batch. They allocate their results."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import torchvision
from torchvision.transforms.v2 import InterpolationMode, functional

from treadle.cv import ColorConversion, Interp

from ..contender import Contender
from ..inputs import Batch
from ..rows import Step

NAME = "torchvision"
VERSION = str(torchvision.__version__)

MODES = {Interp.LINEAR: InterpolationMode.BILINEAR, Interp.CUBIC: InterpolationMode.BICUBIC}

set_threads = torch.set_num_threads


def translate(step: Step) -> Callable[[Any], Any] | None:
    match step:
        case ("resize", {"size": (width, height), "interp": interp}) if interp in MODES:
            return lambda x: functional.resize(x, [height, width], MODES[interp], antialias=False)
        case ("center_crop", {"crop_size": (width, height)}):
            return lambda x: functional.center_crop(x, [height, width])
        case ("gaussian", {"kernel_size": size, "sigma": sigma}):
            return lambda x: functional.gaussian_blur(x, list(size), list(sigma))
        case ("cvtcolor", {"code": ColorConversion.BGR2RGB}):
            return lambda x: x.flip(1)
        case ("flip", {"flipCode": 1}):
            return lambda x: functional.horizontal_flip(x)
        case ("convertto", _):
            return lambda x: functional.to_dtype(x, torch.float32, scale=True)
        case ("normalize", {"base": mean, "scale": deviation}):
            return lambda x: functional.normalize(x, mean, deviation, inplace=True)
        case ("reformat", _):
            return lambda x: x.contiguous()
    return None


def prepare(steps: Sequence[Step], batch: Batch) -> Contender | None:
    calls = [call for call in map(translate, steps) if call]
    if len(calls) < len(steps) or (batch.device != "cpu" and not torch.cuda.is_available()):
        return None
    src = torch.from_numpy(batch.host).to(batch.device).permute(0, 3, 1, 2)
    latest = src

    def run() -> None:
        nonlocal latest
        latest = src
        for call in calls:
            latest = call(latest)

    def image(index: int) -> np.ndarray:
        planes: np.ndarray = latest[index].cpu().numpy()
        return planes if steps[-1].op == "reformat" else np.moveaxis(planes, 0, -1)

    return Contender(run, image)
