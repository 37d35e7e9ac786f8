"""The _into forms, when the destination shares memory with the source or is larger."""

import numpy as np
import pytest

import treadle.cv as cv

from .calls import batch_of, call_into, run, upload
from .cases import case_params
from .compare import assert_same_bits
from .reference import expect
from .samples import noise
from .views import Guarded


def fits_in_its_source(case):
    if case.op == "rotate":  # it keeps part of its destination; see test_warps.py
        return False
    source = case.source((20, 20))
    image = batch_of(source)[0]
    result = expect(case.op, image, case.params(source)).pixels
    return result.dtype == image.dtype and all(np.less_equal(result.shape, image.shape))


OVERLAPPING = [param for param in case_params() if fits_in_its_source(param.values[0])]


@pytest.mark.parametrize("case", OVERLAPPING)
@pytest.mark.parametrize("shift", [(0, 0, 0), (0, 0, 1), (0, 2, 0), (1, 0, 0)], ids=str)
def test_destination_overlaps_source(device, case, shift):
    source = case.source((300, 70))
    params = case.params(source)
    canvas = noise((3, 72, 301, source.channels), source.dtype)

    def region(corner, shape):
        return tuple(slice(at, at + n) for at, n in zip((*corner, 0), shape, strict=True))

    for read_at, write_at in {((0, 0, 0), shift), (shift, (0, 0, 0))}:
        read = region(read_at, (2, 70, 300, source.channels))
        result = run(case.op, canvas[read], params, device)
        written = region(write_at, result.shape)
        wanted = canvas.copy()
        wanted[written] = result
        memory = Guarded(canvas, device)
        dst = memory.tensor(params.get("layout", "NHWC"), written)
        call_into(case.op, dst, memory.tensor(index=read), params)
        assert_same_bits(memory.read(), wanted, f"from {read_at} to {write_at}")


def test_one_array_as_both_arguments(device):
    batch = noise((2, 50, 70, 3))
    array = upload(batch, device)
    cv.flip_into(array, array, 1)
    cv.cvtcolor_into(array, array, cv.ColorConversion.BGR2RGB)
    assert_same_bits(array.numpy(), batch[:, :, ::-1, ::-1])


def test_reformat_in_place(device):
    batch = noise((2, 50, 70, 3))
    array = cv.as_tensor(upload(batch, device), "NHWC")
    planes = array.reshape((2, 3, 50, 70), "NCHW")
    cv.reformat_into(planes, array)
    assert_same_bits(planes.numpy(), np.moveaxis(batch, -1, 1))


def test_crops_fill_the_corner_of_a_larger_destination(device):
    batch, canvas = noise((2, 20, 30, 3)), noise((2, 16, 16, 3), seed=1)
    for op, params, part in [
        ("center_crop", {"crop_size": (10, 7)}, batch[:, 6:13, 10:20]),
        ("customcrop", {"rect": cv.RectI(3, 1, 10, 7)}, batch[:, 1:8, 3:13]),
    ]:
        dst, wanted = Guarded(canvas, device), canvas.copy()
        call_into(op, dst.tensor(), upload(batch, device), params)
        wanted[:, :7, :10] = part
        assert_same_bits(dst.read(), wanted, op)


def test_normalize_writes_the_type_of_its_destination(device):
    batch = noise((2, 20, 30, 3))
    dst = upload(np.zeros(batch.shape, np.float32), device)
    cv.normalize_into(dst, upload(batch, device), [1, 2, 3], 0.5)
    assert_same_bits(dst.numpy(), (batch - np.float32([1, 2, 3])) / 2)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1, 3), (2, 1, 1, 3), (2, 1, 1, 1), (1, 20, 30, 1), (2, 20, 1, 3)], ids=str
)
def test_normalize_broadcasts_its_operands(device, shape):
    batch = noise((2, 20, 30, 3), "float32")
    base, scale = noise(shape, "float32", 1), noise(shape, "float32", 2)
    operands = upload(base, device, "NHWC"), upload(scale, device, "NHWC")
    result = cv.normalize(upload(batch, device), *operands)
    np.testing.assert_array_equal(result.numpy(), (batch - base) * scale)
