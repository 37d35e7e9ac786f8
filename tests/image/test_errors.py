"""A refusal names the operator, the argument and what is allowed, and writes nothing."""

import numpy as np
import pytest

import treadle.cv as cv
from treadle.cv import ColorConversion, Interp

from .calls import batch_of, call, call_into, run, upload
from .cases import CORE_CASES
from .samples import noise

REFUSED = (RuntimeError, TypeError, ValueError)
BLUR = {"kernel_size": (3, 3), "sigma": (1, 1)}
SMOOTH = {"diameter": 5, "sigma_color": 20, "sigma_space": 20}
each_core_case = pytest.mark.parametrize("case", CORE_CASES, ids=lambda case: case.name)


def assert_refused(words, function, *args):
    with pytest.raises(REFUSED) as raised:
        function(*args)
    missing = [word for word in words if word not in str(raised.value)]
    assert not missing, f"{str(raised.value)!r} lacks {missing}"


@pytest.mark.parametrize(
    ("op", "params", "words"),
    [
        ("resize", {"size": (0, 5)}, ["size", "1"]),
        ("resize", {"size": (5, 2**24 + 1)}, ["size", "16777216"]),
        ("resize", {"size": (5, 2**32 + 5)}, ["size"]),
        ("resize", {"size": (5, 5, 5)}, ["size", "2"]),
        ("resize", {"shape": (3, 5, 5, 3)}, ["shape", "2"]),
        ("resize", {"shape": (2, 5, 5, 1)}, ["shape", "3"]),
        ("resize", {"size": (5, 5), "interp": Interp.LANCZOS}, ["interp", "LINEAR", "AREA"]),
        ("resize", {}, ["size"]),
        ("center_crop", {"crop_size": (31, 20)}, ["crop_size", "30", "20"]),
        ("center_crop", {"crop_size": (-1, 5)}, ["crop_size"]),
        ("customcrop", {"rect": (25, 0, 6, 5)}, ["rect", "30", "20"]),
        ("customcrop", {"rect": (-1, 0, 6, 5)}, ["rect"]),
        ("customcrop", {"rect": (0, 0, 0, 5)}, ["rect"]),
        ("flip", {"flipCode": "left"}, ["flipCode"]),
        ("flip", {"flipCode": [0, 1, 0]}, ["flipCode", "2"]),
        ("flip", {"flipCode": 0, "sideways": True}, ["sideways"]),
        ("reformat", {"layout": "NWHC"}, ["layout", "NCHW"]),
        ("reformat", {"layout": "CHW"}, ["layout", "NCHW"]),
        ("gaussian", {**BLUR, "kernel_size": (4, 3)}, ["kernel_size", "odd"]),
        ("gaussian", {**BLUR, "kernel_size": (3, 1025)}, ["kernel_size", "1023"]),
        ("gaussian", {"kernel_size": (0, 0), "sigma": (0, 0)}, ["kernel_size", "sigma"]),
        ("gaussian", {"kernel_size": (0, 0), "sigma": (1e6, 1)}, ["sigma"]),
        ("gaussian", {**BLUR, "sigma": (np.nan, 1)}, ["sigma"]),
        ("gaussian", {**BLUR, "border": 9}, ["border", "REFLECT101"]),
        ("bilateral_filter", {**SMOOTH, "diameter": 513}, ["diameter", "511"]),
        ("bilateral_filter", {**SMOOTH, "sigma_color": np.inf}, ["sigma_color"]),
        ("bilateral_filter", {**SMOOTH, "diameter": 0, "sigma_space": 1e5}, ["sigma_space"]),
        ("cvtcolor", {"code": ColorConversion.BGRA2BGR}, ["4", "channels"]),
        ("cvtcolor", {"code": ColorConversion.BGR2Lab}, ["code", "not implemented"]),
        ("convertto", {"dtype": np.complex64}, ["dtype", "float32"]),
        ("convertto", {"dtype": np.uint8, "scale": np.nan}, ["scale"]),
        ("normalize", {"base": [1, 2], "scale": 1}, ["base", "3"]),
        ("normalize", {"base": 0, "scale": 1, "flags": 4}, ["flags"]),
    ],
    ids=str,
)
def test_wrong_parameter(device, op, params, words):
    assert_refused([op, *words], call, op, upload(noise((2, 20, 30, 3)), device), params)


@each_core_case
@pytest.mark.parametrize(
    ("shape", "dtype", "words"),
    [
        ((2, 20, 30, 3), "complex128", ["complex128", "uint8"]),
        ((2, 20, 30, 5), "uint8", ["channels", "4"]),
        ((2, 0, 30, 3), "uint8", []),
        ((30,), "uint8", ["(H, W, C)"]),
        ((1, 2, 20, 30, 3), "uint8", ["(H, W, C)"]),
    ],
    ids=str,
)
def test_wrong_source(device, case, shape, dtype, words):
    src, params = upload(np.zeros(shape, dtype), device), case.params(case.source((30, 20)))
    assert_refused([case.op, "src", *words], call, case.op, src, params)


@each_core_case
def test_wrong_destination_is_left_alone(device, case):
    source = case.source((30, 20))
    batch, params = batch_of(source), case.params(source)
    right = run(case.op, batch, params, "cpu")
    count, height, width, channels = right.shape
    wrong = [np.ones((count + 1, height, width, channels), right.dtype)]
    wrong += [np.ones((count, height, width, channels % 4 + 1), right.dtype)]
    wrong += [np.ones(right.shape, np.complex64)]
    if "size" not in params and case.op != "warp_affine":
        wrong += [np.ones((count, height, width - 1, channels), right.dtype)]
    for pixels in wrong:
        dst = upload(pixels, device, "NHWC")
        assert_refused([case.op], call_into, case.op, dst, upload(batch, device), params)
        assert (dst.numpy() == 1).all()


def test_read_only_destination():
    dst = np.zeros((4, 4), np.uint8)
    dst.flags.writeable = False
    assert_refused(["flip", "dst", "read-only"], cv.flip_into, dst, np.ones_like(dst), 0)
    assert not dst.any()


def test_ragged_images_must_share_a_format(device):
    for other in (noise((4, 4, 1)), noise((4, 4, 3), "float32")):
        images = [upload(noise((5, 6, 3)), device), upload(other, device)]
        assert_refused(["flip", "src"], cv.flip, images, 0)


def test_a_bad_parameter_names_its_image(device):
    images = [upload(noise((side, side, 3)), device) for side in (9, 9, 4)]
    assert_refused(["center_crop", "crop_size", "image 2"], cv.center_crop, images, (5, 5))


def test_mixed_devices(gpu):
    here, there = noise((4, 4, 3)), upload(noise((4, 4, 3)), gpu)
    assert_refused(["flip", "cpu", gpu], cv.flip_into, here, there, 0)
    assert_refused(["flip", "cpu", gpu], cv.flip_into, there, here, 0)
    assert_refused(["flip", "cpu", gpu], cv.flip, [here, there], 0)
