"""median_blur and morphology: each method, at the windows and borders where it changes."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, MorphologyType

from .calls import check, download_images, run, upload
from .cases import FILTER
from .chains import kernel_count
from .compare import assert_matches, assert_same_bits
from .reference import expect
from .samples import noise, photograph

ERODE, DILATE, OPEN, CLOSE = MorphologyType
FORMATS = [("uint8", 3), ("uint8", 1), ("uint16", 2), ("float16", 3), ("float32", 3)]
each_format = pytest.mark.parametrize(("dtype", "channels"), FORMATS)
exhaustive = pytest.mark.exhaustive


def morphology(kind, size, **more):
    return {"morphologyType": kind, "maskSize": size, **more}


def sparse(shape, dtype):
    """Noise would give the same extreme under most large windows, so this is mostly one value."""
    pixels = noise(shape, dtype)
    kept = np.random.default_rng(1).random(shape) < 0.01
    return np.where(kept, pixels[:, ::-1], np.median(pixels).astype(dtype))


@exhaustive
@each_format
@pytest.mark.parametrize("ksize", [(1, 1), (3, 5), (7, 7), (1, 41), (23, 3), (19, 19)], ids=str)
def test_median_windows(device, ksize, dtype, channels):
    for shape in [(1, 1), (4, 3), (70, 45), (9, 200)]:
        check("median_blur", noise((1, *shape, channels), dtype), {"ksize": ksize}, device)


@pytest.mark.parametrize("dtype", ["uint8", pytest.param("float32", marks=exhaustive)])
def test_median_of_the_largest_window(device, dtype):
    """One value fills most of the window, so its count needs all 16 bits."""
    check("median_blur", noise((1, 4, 5, 3), dtype), {"ksize": (255, 255)}, device)
    check("median_blur", np.ones((1, 3, 2, 3), dtype), {"ksize": (255, 255)}, device)


@pytest.mark.parametrize("size", [3, pytest.param(5, marks=exhaustive)])
def test_median_networks_on_zeros_and_ones(device, size):
    """A network that is right for all rows of sorted zeros and ones is right for any values."""
    ones = np.indices([size + 1] * size).reshape(size, -1)
    windows = (np.arange(size) < ones[..., None]).astype(np.uint8)
    rows = np.random.default_rng(0).permuted(windows, axis=2).reshape(size, -1)
    # Each window is met as the upper and as the lower of a step's two.
    image = np.vstack([rows, rows]).reshape(2 * size, 1, -1).repeat(3, 1).swapaxes(1, 2)[None]
    check("median_blur", np.ascontiguousarray(image), {"ksize": (size, size)}, device)


@pytest.mark.parametrize("size", [3, 5, 9, 31])
def test_median_of_a_photograph(device, size):
    check("median_blur", photograph()[None, 100:170, 90:230], {"ksize": (size, size)}, device)


@exhaustive
@each_format
@pytest.mark.parametrize(
    "size", [(1, 1), (2, 1), (1, 6), (9, 10), (15, 15), (26, 2), (3, 17), (230, 40)], ids=str
)
def test_masks_anchors_and_borders(device, size, dtype, channels):
    corners = [(-1, -1), (0, size[1] - 1), (size[0] - 1, 0)]
    for index, border in enumerate(Border):
        for turn, shape in enumerate([(1, 1), (3, 2), (47, 33), (19, 270)]):
            anchor = corners[(index + turn) % 3]
            params = morphology(
                DILATE if size[0] % 2 else ERODE, size, anchor=anchor, border=border
            )
            make = sparse if size[0] * size[1] > 20 and shape[0] > 3 else noise
            check("morphology", make((1, *shape, channels), dtype), params, device)


@exhaustive
def test_median_across_many_tiles(device):
    check("median_blur", photograph()[None], {"ksize": (9, 9)}, device)
    check("median_blur", noise((1, 7, 3000, 3)), {"ksize": (5, 5)}, device)


def test_wide_median(device):
    check("median_blur", noise((1, 40, 37, 1), "float32"), {"ksize": (7, 3)}, device)


@pytest.mark.parametrize("border", Border, ids=lambda border: border.name)
def test_large_mask(device, border):
    params = morphology(ERODE, (110, 21), anchor=(100, 2), border=border)
    check("morphology", sparse((1, 60, 150, 3), "uint8") | 1, params, device)


@exhaustive
@pytest.mark.parametrize("kind", MorphologyType, ids=lambda kind: kind.name)
@pytest.mark.parametrize("iteration", [0, 2, 9])
def test_iterations_follow_opencv(device, kind, iteration):
    image = photograph()[None, 100:170, 150:240]
    for border in (Border.CONSTANT, Border.REFLECT101):
        params = morphology(kind, (3, 2), anchor=(2, 0), iteration=iteration, border=border)
        check("morphology", image, params, device)


def test_endless_iterations_reach_the_whole_image(device):
    batch = sparse((2, 30, 40, 3), "uint8")
    result = run("morphology", batch, morphology(ERODE, -1, iteration=2**31 - 1), device)
    assert_same_bits(result, np.broadcast_to(batch.min((1, 2), keepdims=True), batch.shape))


@exhaustive
@pytest.mark.parametrize("dtype", FILTER[2:])
def test_dilation_keeps_negative_values(device, dtype):
    batch = np.full((1, 5, 6, 1), -7, dtype)
    assert_same_bits(run("morphology", batch, morphology(DILATE, 3), device), batch)


@exhaustive
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("size", [3, 7])
def test_floats_rank_in_total_order(device, dtype, size):
    nan = np.abs(np.array(np.nan, dtype))
    ranked = np.array([-nan, -np.inf, -1, -0.0, 0.0, 1e-7, np.inf, nan], dtype)
    places = np.random.default_rng(2).integers(0, len(ranked), (1, 20, 37, 1), np.uint8)
    for op, params in [
        ("median_blur", {"ksize": (size, size)}),
        ("morphology", morphology(ERODE, (size, 1))),
        ("morphology", morphology(DILATE, (1, size))),
    ]:
        wanted = ranked[expect(op, places[0], params).pixels]
        assert_same_bits(run(op, ranked[places], params, device)[0], wanted, op)


@exhaustive
def test_cvcuda_signatures_for_ragged_batches(device):
    images = [noise((*shape, 3)) for shape in [(20, 30), (41, 17), (8, 8)]]
    src = [upload(image, device) for image in images]
    sizes, anchors = [(3, 3), (7, 5), (1, 9)], [(-1, -1), (6, 0), (0, 3)]
    masks, origins = (upload(np.int32(values), device, "NC") for values in (sizes, anchors))
    medians = download_images(cv.median_blur(src, masks))
    opened = cv.morphology(src, OPEN, masks=masks, anchors=origins, workspace=src, iteration=2)
    for index, result in enumerate(download_images(opened)):
        image, size = images[index], sizes[index]
        params = morphology(OPEN, size, anchor=anchors[index], iteration=2)
        assert_matches(result, expect("morphology", image, params))
        assert_matches(medians[index], expect("median_blur", image, {"ksize": size}))


@exhaustive
def test_closing_in_place_takes_two_kernels(device):
    image, params = noise((30, 40, 3)), morphology(CLOSE, (3, 3), iteration=2)
    array = upload(image, device)
    assert kernel_count(lambda: cv.morphology_into(array, array, **params)) == 2
    assert_matches(array.numpy(), expect("morphology", image, params))


@pytest.mark.parametrize(
    ("op", "params", "message"),
    [
        ("median_blur", {"ksize": (3, 4)}, r"ksize must be odd, got \(3, 4\)"),
        ("median_blur", {"ksize": 257}, "ksize must be from 1 to 255"),
        ("morphology", morphology(ERODE, (0, 3)), "maskSize must be positive or -1"),
        ("morphology", morphology(ERODE, 3, anchor=(1, 3)), "anchor must be inside the mask"),
        ("morphology", morphology(ERODE, 3, iteration=-1), "iteration must be from 0"),
        ("morphology", morphology(OPEN, 3, iteration=3000), "span 6001 pixels.*most is 4095"),
    ],
)
def test_errors(op, params, message):
    with pytest.raises(ValueError, match=f"{op}: .*{message}"):
        getattr(cv, op)(np.zeros((2, 5000), np.uint8), **params)


def test_a_graph_replays_both_stages_of_an_opening(device):
    params = morphology(OPEN, (110, 21))
    src, dst = (upload(np.zeros((30, 40, 3), np.uint8), device) for _ in range(2))
    with td.ScopedCapture(device) as capture:
        cv.morphology_into(dst, src, **params)
    image = sparse((30, 40, 3), "uint8")
    src.assign(image)
    td.capture_launch(capture.graph)
    assert_matches(dst.numpy(), expect("morphology", image, params))
