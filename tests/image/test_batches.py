"""Batches that are empty, longer than a grid's 65,535 rows, or past 32-bit offsets."""

import numpy as np
import pytest

import treadle.cv as cv

from .calls import batch_of, call, download_images, interleaved, per_image_params, run, upload
from .cases import CORE_CASES, case_params
from .compare import assert_same_bits
from .samples import noise

LONG_BATCH = 70_000
# A prime number of distinct images, so that a wrapped index finds a different one.
DISTINCT = 7


@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_empty_batch(device, case):
    source = case.source((9, 8))
    batch, params = batch_of(source), case.params(source)
    assert_same_bits(
        run(case.op, batch[:0], params, device), run(case.op, batch, params, device)[:0]
    )


@pytest.mark.large
@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_long_batch(device, case):
    source = case.source((4, 3))
    distinct, params = batch_of(source, DISTINCT), case.params(source)
    order = np.arange(LONG_BATCH) % DISTINCT
    wanted = run(case.op, distinct, params, device)[order]
    assert_same_bits(run(case.op, distinct[order], params, device), wanted)


@pytest.mark.parametrize("size", [(11, 41), (35, 301), (64, 37), (120, 67)])
@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_batch_that_fills_the_device(device, case, size):
    """Only with this much work does a kernel use its tallest tiles, or share a warp among images.

    The counts are prime, so that the last warp has too few."""
    source = case.source(size)
    distinct, params = batch_of(source, DISTINCT), case.params(source)
    order = np.arange(31 if device == "cpu" else 3001) % DISTINCT
    wanted = np.concatenate([run(case.op, image[None], params, device) for image in distinct])
    assert_same_bits(run(case.op, distinct[order], params, device), wanted[order])


@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_narrow_ragged_batch_that_fills_the_device(device, case):
    """The teams of a warp then share out the rows of one image."""
    sources = [case.source((9 + 5 * index, 130 - 21 * index)) for index in range(DISTINCT)]
    distinct = [upload(batch_of(source)[0], device) for source in sources]
    wanted = download_images(call(case.op, distinct, per_image_params(case, sources)))
    repeats = 3 if device == "cpu" else 150
    found = call(case.op, distinct * repeats, per_image_params(case, sources * repeats))
    for image, expected in zip(download_images(found), wanted * repeats, strict=True):
        assert_same_bits(image, expected)


@pytest.mark.large
def test_long_ragged_batch(device):
    distinct = [upload(noise((2 + index, 9 - index, 3)), device) for index in range(DISTINCT)]
    wanted = np.stack(download_images(cv.resize(distinct, sizes=[(4, 3)] * DISTINCT)))
    order = np.arange(LONG_BATCH) % DISTINCT
    dst = upload(np.zeros((LONG_BATCH, 3, 4, 3), np.uint8), device)
    cv.resize_into(dst, [distinct[index] for index in order])
    assert_same_bits(dst.numpy(), wanted[order])


@pytest.mark.large
def test_past_two_gibibytes(device):
    """One test for all operators, so that parallel workers do not each hold such a batch."""
    count, height, width = 350, 1080, 1920
    distinct = noise((DISTINCT, height, width, 3))
    huge = upload(np.tile(distinct, (count // DISTINCT, 1, 1, 1)), device, "NHWC")
    straddling = 2**31 // distinct[0].nbytes
    assert straddling + 1 < count
    for op, params in [
        ("flip", {"flipCode": -1}),
        ("reformat", {"layout": "NCHW"}),
        ("center_crop", {"crop_size": (1919, 1079)}),
        ("cvtcolor", {"code": cv.ColorConversion.BGR2RGB}),
        ("convertto", {"dtype": "uint16", "scale": 257}),
        ("normalize", {"base": [1, 2, 3], "scale": 0.5}),
        ("resize", {"size": (1921, 1080)}),
        ("gaussian", {"kernel_size": (5, 5), "sigma": (1.1, 1.1)}),
        ("bilateral_filter", {"diameter": 3, "sigma_color": 90, "sigma_space": 2}),
    ]:
        result = call(op, huge, params)
        for index in (0, straddling, count - 1):
            wanted = run(op, distinct[None, index % DISTINCT], params, device)[0]
            pixels = interleaved(result[index].numpy(), params.get("layout", ""))
            assert_same_bits(pixels, wanted, f"{op}, image {index}")
        del result

    tall = cv.flip(huge.reshape((1, count * height, width, 3), "NHWC"), 0)
    frames = tall.reshape(huge.shape, "NHWC")
    assert_same_bits(frames[0].numpy(), distinct[-1, ::-1], "one tall image")
    assert_same_bits(frames[count - 1].numpy(), distinct[0, ::-1], "one tall image")
