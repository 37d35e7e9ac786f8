"""A program written for CV-CUDA runs with only its import changed."""

import cv2
import numpy as np
import pytest

import treadle as td
import treadle.cv as cvcuda

from .chains import PHOTO_CHAIN
from .compare import assert_matches
from .reference import expect
from .samples import photograph


def test_photo_chain_as_cvcuda_users_write_it():
    arrays = pytest.importorskip("cupy") if td.is_cuda_available() else np

    def download(tensor):
        pixels = arrays.asarray(tensor.cuda())[0]
        return pixels if arrays is np else arrays.asnumpy(pixels)

    image = cvcuda.as_image(arrays.asarray(cv2.resize(photograph("chelsea"), (720, 720))))
    tensor = cvcuda.as_tensor(image)
    resized = cvcuda.resize(tensor, (1, 244, 244, 3), cvcuda.Interp.CUBIC)
    cropped = cvcuda.center_crop(resized, [200, 200])
    blurred = cvcuda.gaussian(cropped, [9, 9], [0.5, 0.5], cvcuda.Border.REFLECT)
    smoothed = cvcuda.bilateral_filter(blurred, 40, 20, 20, cvcuda.Border.REFLECT)

    assert (tensor.shape, smoothed.shape) == ((1, 720, 720, 3), (1, 200, 200, 3))
    values = [download(value) for value in (tensor, resized, cropped, blurred, smoothed)]
    for (op, params), before, after in zip(PHOTO_CHAIN, values[:-1], values[1:], strict=True):
        assert_matches(after, expect(op, before, params), op)
