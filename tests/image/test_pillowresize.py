"""`pillowresize` beyond its cases: every kind of factor, alpha, and CV-CUDA's signatures."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Format, Interp

from .calls import check, download_images, run, upload
from .chains import PREPROCESS, apply, kernel_count
from .compare import assert_matches, assert_same_bits
from .pillow_reference import FILTERS
from .reference import expect
from .samples import noise, photograph

each_filter = pytest.mark.parametrize("interp", FILTERS, ids=lambda interp: interp.name)


def test_known_answer(device):
    batch = np.tile(np.uint8([0, 0, 0, 255, 255, 0, 0, 90])[:, None], (1, 8, 1, 3))
    result = run("pillowresize", batch, {"size": (3, 8)}, device)
    assert (result == np.uint8([20, 158, 46])[:, None]).all()


@each_filter
def test_between_random_sizes(device, interp):
    rng = np.random.default_rng(int(interp))
    for height, width, *size in rng.integers(1, 90, (8, 4)).tolist():
        params = {"size": tuple(size), "interp": interp}
        check("pillowresize", noise((1, height, width, 3)), params, device)


@pytest.mark.parametrize(("dtype", "interp"), [("uint8", Interp.LANCZOS), ("float32", Interp.BOX)])
def test_extreme_factors(device, dtype, interp):
    """Footprints outgrow a GPU's tables, and tall images are shortened first."""
    sizes = {(3, 5000): (7, 2), (3000, 4): (3, 7), (1700, 18): (3, 1), (2, 3): (700, 5)}
    sizes |= {(400, 4): (3, 90), (401, 4): (3, 90), (402, 4): (3, 410), (20, 900): (40, 20)}
    for shape, size in sizes.items():
        params = {"size": size, "interp": interp}
        check("pillowresize", noise((1, *shape, 3), dtype), params, device)


@pytest.mark.exhaustive
@each_filter
def test_photograph(device, interp):
    params = {"size": (70, 83), "interp": interp}
    check("pillowresize", photograph("coffee")[None], params, device)


@each_filter
def test_own_size_is_a_copy(device, interp):
    batch = noise((1, 9, 40, 3), "float32")
    batch[0, 4, 7] = np.inf
    assert_same_bits(run("pillowresize", batch, {"size": (40, 9), "interp": interp}, device), batch)


@pytest.mark.exhaustive
@each_filter
def test_premultiplied_alpha(device, interp):
    for shape, size in [((40, 50), (23, 61)), ((40, 50), (50, 40)), ((350, 3), (5, 30))]:
        batch = noise((1, *shape, 4))
        batch[0, -9:, :, 3] = 0
        check("pillowresize", batch, {"size": size, "interp": interp, "premultiply": True}, device)


def test_one_tall_image_in_a_ragged_batch(device):
    images = [noise((30, 40, 3)), noise((700, 5, 3)), noise((9, 300, 3))]
    sizes = [(17, 11), (3, 40), (20, 20)]
    results = cv.pillowresize([upload(image, device) for image in images], sizes, Interp.CUBIC)
    for result, image, size in zip(download_images(results), images, sizes, strict=True):
        params = {"size": size, "interp": Interp.CUBIC}
        assert_matches(result, expect("pillowresize", image, params))


def test_preprocessing_is_one_kernel(device):
    steps = [
        ("customcrop", {"rect": (3, 5, 400, 300)}),
        ("pillowresize", {"size": (341, 256)}),
        *PREPROCESS[1:],
    ]
    src = upload(noise((1, 310, 410, 3)), device)
    assert kernel_count(apply, steps, src) == 1
    fused = td.fuse(apply)(steps, src).numpy()
    assert_same_bits(fused, apply(steps, src).numpy())


def test_signatures():
    batch = noise((2, 20, 30, 3))
    wanted = cv.pillowresize(batch, size=(9, 7), interp=Interp.BOX).numpy()
    assert_same_bits(cv.pillowresize(batch, (2, 7, 9, 3), Format.RGB8, Interp.BOX).numpy(), wanted)
    for arguments in [(Format.RGB8, Interp.BOX), (Interp.BOX,)]:
        dst = np.zeros_like(wanted)
        assert_same_bits(cv.pillowresize_into(dst, batch, *arguments), wanted)


def test_refusals():
    image = noise((20, 30, 3))
    with pytest.raises(NotImplementedError, match="NEAREST is not implemented"):
        cv.pillowresize(image, size=(9, 7), interp=Interp.NEAREST)
    with pytest.raises(RuntimeError, match="premultiply needs 4 channels of uint8"):
        cv.pillowresize(image, size=(9, 7), premultiply=True)
    with pytest.raises(TypeError, match="Format"):
        cv.pillowresize(image, (7, 9, 3), Interp.CUBIC)
