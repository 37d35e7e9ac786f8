"""Small inputs that other libraries have got wrong, with their answers written out."""

import threading

import numpy as np
import pytest

import treadle.cv as cv
from treadle.cv import Border, Interp

from .calls import pool_growth, run, upload
from .compare import assert_same_bits
from .samples import noise


@pytest.mark.parametrize(
    ("row", "interp", "wanted"),
    [
        (
            [0, 40, 80, 120, 160, 200],
            Interp.CUBIC,
            [0, 8, 27, 52, 68, 92, 108, 132, 148, 173, 192, 204],
        ),
        ([0, 0, 0, 255, 255, 0, 0, 90], Interp.LINEAR, [0, 255, 15]),
        ([0, 1, 2, 3, 4], Interp.NEAREST, [0, 2, 4]),
        ([0, 1, 2, 3, 4], Interp.NEAREST_FLOOR, [0, 1, 3]),
    ],
)
def test_resized_row(device, row, interp, wanted):
    square = np.tile(np.uint8(row), (len(row), 1))[None, ..., None]
    result = run("resize", square, {"size": (len(wanted), len(row)), "interp": interp}, device)
    assert result[0, ..., 0].tolist() == [wanted] * len(row)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("interp", ["NEAREST", "NEAREST_FLOOR", "LINEAR", "CUBIC", "AREA"])
def test_resize_to_the_same_size_copies(device, interp, dtype):
    batch = noise((1, 23, 49, 3), dtype)
    params = {"size": (49, 23), "interp": Interp[interp]}
    assert_same_bits(run("resize", batch, params, device), batch)


def test_gaussian_derives_what_is_missing(device):
    def blur(kernel_size, sigma):
        params = {"kernel_size": (kernel_size,) * 2, "sigma": (sigma,) * 2, "border": Border.WRAP}
        return run("gaussian", noise((1, 20, 30, 3)), params, device)

    assert_same_bits(blur(0, 1.3), blur(9, 1.3))
    assert_same_bits(blur(11, 0), blur(11, 2.0))


@pytest.mark.large
def test_memory_settles_when_crops_are_dropped(device):
    image = upload(noise((1000, 1000, 3)), device)

    def crop_repeatedly():
        for size in np.random.default_rng(3).integers(1, 1000, (3000, 2)).tolist():
            cv.center_crop(image, size)

    pool_step = 0 if device == "cpu" else 32 << 20
    assert pool_growth(device, crop_repeatedly) <= 2 * image.size + pool_step


def test_each_thread_has_its_own_current_stream(device):
    batch, both_inside, seen = noise((2, 20, 30, 3)), threading.Barrier(2, timeout=60), []

    def work():
        with cv.Stream() as stream:
            both_inside.wait()
            seen.append((cv.Stream.current is stream, run("flip", batch, {"flipCode": 1}, device)))
            both_inside.wait()

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [own for own, _ in seen] == [True, True]
    for _, pixels in seen:
        assert_same_bits(pixels, batch[:, :, ::-1])
