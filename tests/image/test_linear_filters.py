"""The linear filters beyond the shared case list, and the filters that take a second image."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import AdaptiveThresholdType, Border, ThresholdType

from .calls import check, download_images, run, upload
from .cases import FILTER, Source
from .chains import kernel_count
from .compare import assert_matches, assert_same_bits
from .reference import expect
from .samples import noise, photograph
from .test_errors import assert_refused
from .views import ARRANGEMENTS, Guarded

exhaustive = pytest.mark.exhaustive
each_border = pytest.mark.parametrize("border", Border, ids=lambda border: border.name)
each_method = pytest.mark.parametrize("method", AdaptiveThresholdType, ids=lambda m: m.name)
each_format = pytest.mark.parametrize(
    ("dtype", "channels"),
    [
        ("uint8", 3),
        *(
            pytest.param(d, c, marks=exhaustive)
            for d, c in zip(FILTER, [1, 2, 3, 4, 3, 1], strict=True)
        ),
    ],
)
SMOOTH = {"diameter": 5, "sigma_color": 60, "sigma_space": 2}


def weights(width, height):
    kernel = noise((height, width), "float32") + np.float32(0.5)
    kernel[kernel < -0.3] = 0
    return kernel / np.float32(max(np.abs(kernel).sum(), 1))


def adaptive(method, block_size, c=2, kind=ThresholdType.BINARY, max_value=255):
    params = {"max_value": max_value, "adaptive_method": method, "threshold_type": kind}
    return {**params, "block_size": block_size, "c": c}


@exhaustive
def test_every_box_of_up_to_256_taps(device):
    batch = noise((1, 21, 40, 1))
    for width in [*range(1, 20), 31, 64, 255, 256]:
        for height in range(1, min(256 // width, 18) + 1):
            check("averageblur", batch, {"kernel_size": (width, height)}, device)


@exhaustive
@each_border
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_anchors_and_borders(device, border, dtype):
    for width, height in [(1, 1), (3, 2), (270, 37)]:
        batch = noise((1, height, width, 3), dtype)
        for size, anchor in [
            ((3, 3), (0, 2)),
            ((5, 5), (4, 1)),
            ((2, 7), (-1, 0)),
            ((18, 1), (17, 0)),
        ]:
            placed = {"kernel_anchor": anchor, "border": border}
            check("averageblur", batch, {"kernel_size": size, **placed}, device)
            check("conv2d", batch, {"kernel": weights(*size), **placed}, device)


@each_format
def test_large_boxes(device, dtype, channels):
    if dtype in ("float16", "float32"):
        sizes = [(129, 2), (3, 200)]
    else:
        sizes = [(129, 2), (128, 256), (181, 183), (1023, 1023)]
    batch = noise((1, 11, 150, channels), dtype)
    for size in sizes:
        check("averageblur", batch, {"kernel_size": size, "border": Border.REPLICATE}, device)


@exhaustive
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32"])
def test_means_of_extremes_do_not_overflow(device, dtype):
    for value in (np.iinfo(dtype).min, np.iinfo(dtype).max):
        flat = np.full((1, 3, 9, 3), value, dtype)
        for size in [(16, 16), (256, 128), (257, 128), (1023, 1023)]:
            params = {"kernel_size": size, "border": Border.WRAP}
            assert_same_bits(run("averageblur", flat, params, device), flat)


@exhaustive
def test_a_box_of_floats_does_not_depend_on_its_tiles(device):
    def program(src):
        return cv.customcrop(cv.averageblur(src, (23, 30), (2, 27)), (33, 41, 50, 9))

    src = upload(noise((70, 90, 3), "float32"), device)
    assert_same_bits(td.fuse(program)(src).numpy(), program(src).numpy())


@exhaustive
def test_a_nan_spreads_only_through_weights(device):
    image = np.zeros((1, 20, 20, 3), np.float32)
    image[0, 9, 9] = np.nan
    for op, params, places in [
        ("averageblur", {"kernel_size": (3, 1), "kernel_anchor": 0}, [[9, 7], [9, 8], [9, 9]]),
        ("averageblur", {"kernel_size": (1, 2)}, [[9, 9], [10, 9]]),
        ("laplacian", {"ksize": 1}, [[8, 9], [9, 8], [9, 9], [9, 10], [10, 9]]),
        ("conv2d", {"kernel": np.array([[1.0, 0, 0, 2]])}, [[9, 8], [9, 11]]),
        ("conv2d", {"kernel": np.zeros((2, 2))}, []),
    ]:
        assert np.argwhere(run(op, image, params, device)[0, ..., 0] != 0).tolist() == places


@exhaustive
@pytest.mark.parametrize("ksize", [1, 3, 5, 7])
def test_laplacian_apertures(device, ksize):
    for scale in (1, -3, 0.37):
        check("laplacian", photograph()[None, :90, :140], {"ksize": ksize, "scale": scale}, device)


@exhaustive
@each_method
def test_adaptive_thresholds(device, method):
    page = photograph("page")[None, :150, :160, None]
    for block_size in (3, 9, 11, 15, 17, 51, 127, 255):
        check("adaptivethreshold", page, adaptive(method, block_size, 0), device)
    for kind in (ThresholdType.BINARY, ThresholdType.BINARY_INV):
        for c, max_value in [(-2.5, 300), (2.5, 7.5), (0, -1), (999, 9), (-999, 9)]:
            check(
                "adaptivethreshold", page[:, :20], adaptive(method, 3, c, kind, max_value), device
            )


@each_format
def test_conv2d(device, dtype, channels):
    batch = noise((2, 23, 140, channels), dtype)
    for kernel in [weights(1, 1), weights(4, 6), weights(35, 13), np.rint(weights(9, 9) * 60)]:
        result = cv.conv2d(upload(batch, device), upload(kernel, device)).numpy()
        assert_same_bits(result, run("conv2d", batch, {"kernel": kernel.astype(float)}, device))
        assert_same_bits(result, run("conv2d", batch, {"kernel": kernel}, "cpu"))
        assert_matches(result[1], expect("conv2d", batch[1], {"kernel": kernel}))


@each_format
def test_joint_bilateral_filter(device, dtype, channels):
    for width, height in [(1, 1), (70, 41)]:
        batch, guides = (noise((2, height, width, channels), dtype, seed) for seed in (0, 1))
        span = Source(width, height, channels, dtype).span
        for border in Border:
            params = {**SMOOTH, "sigma_color": span / 3, "border": border}
            result = cv.joint_bilateral_filter(
                upload(batch, device), upload(guides, device), **params
            )
            wanted = expect("joint_bilateral_filter", batch[1], {"srcColor": guides[1], **params})
            assert_matches(result.numpy()[1], wanted, border.name)


@exhaustive
@pytest.mark.parametrize("diameter", [3, 0, 81])
def test_an_image_that_guides_itself(device, diameter):
    image = upload(noise((9, 35, 3)), device)
    wanted = cv.bilateral_filter(image, diameter, 1, 1 + diameter).numpy()
    for sigma_color in (1, 0, -5):
        result = cv.joint_bilateral_filter(image, image, diameter, sigma_color, 1 + diameter)
        assert_same_bits(result.numpy(), wanted)


@exhaustive
@pytest.mark.parametrize("kind", ARRANGEMENTS)
def test_strides_of_second_images(device, kind):
    batch, guides = noise((2, 19, 45, 3)), noise((2, 19, 45, 3), seed=1)
    kernels = noise((2, 3, 4, 1), "float32")
    for op, second, params in [("joint_bilateral_filter", guides, SMOOTH), ("conv2d", kernels, {})]:
        wanted = getattr(cv, op)(upload(batch, device), upload(second, device), **params).numpy()
        src, other, dst = (Guarded(x, device, kind) for x in (batch, second, np.zeros_like(batch)))
        getattr(cv, f"{op}_into")(dst.tensor(), src.tensor(), other.tensor(), **params)
        assert_same_bits(dst.read(), wanted, op)


@exhaustive
def test_cv_cuda_signatures_for_ragged_batches(device):
    images, guides = ([noise((*s, 1), seed=n) for s in [(20, 30), (41, 7)]] for n in (0, 1))
    kernels = [weights(3, 3), weights(6, 2)]
    src, guide, kernel = (
        cv.as_images([td.array(x, device=device) for x in each])
        for each in (images, guides, kernels)
    )

    def check_each(result, op, **each):
        for index, pixels in enumerate(download_images(result)):
            params = {name: values[index] for name, values in each.items()}
            assert_matches(pixels, expect(op, images[index], params), f"{op} {index}")

    def tensor(values, dtype="int32"):
        return upload(np.array(values, dtype), device)

    sizes, anchors = [(3, 5), (6, 2)], [(-1, -1), (5, 0)]
    result = cv.averageblur(src, (6, 5), tensor(sizes), tensor(anchors))
    check_each(result, "averageblur", kernel_size=sizes, kernel_anchor=anchors)
    result = cv.averageblur(src, (3, 3), (1, 1))
    check_each(result, "averageblur", kernel_size=[(3, 3)] * 2)
    result = cv.conv2d(src, kernel, tensor(anchors))
    check_each(result, "conv2d", kernel=kernels, kernel_anchor=anchors)
    result = cv.laplacian(src, tensor([1, 3]), tensor([2, -1], "float32"))
    check_each(result, "laplacian", ksize=[1, 3], scale=[2, -1])
    each = {"diameter": [3, 9], "sigma_color": [30, 90], "sigma_space": [1, 5]}
    result = cv.joint_bilateral_filter(src, guide, *map(tensor, each.values()))
    check_each(result, "joint_bilateral_filter", srcColor=guides, **each)
    for method in AdaptiveThresholdType:
        each = adaptive([method] * 2, [3, 7], [1, -4], [ThresholdType.BINARY] * 2, [9, 255])
        values = tensor(each["max_value"], "float64"), method, ThresholdType.BINARY, 7
        result = cv.adaptivethreshold(src, *values, tensor([3, 7]), tensor([1, -4], "float64"))
        check_each(result, "adaptivethreshold", **each)


@exhaustive
@pytest.mark.parametrize("border", [Border.REFLECT, Border.WRAP], ids=lambda border: border.name)
def test_second_images_follow_crops_and_flips(device, border):
    def program(src, guide, kernel):
        blurred = cv.flip(cv.conv2d(cv.flip(src, 1), kernel, (0, 3), border), 0)
        smoothed = cv.joint_bilateral_filter(blurred, cv.flip(guide, -1), **SMOOTH, border=border)
        return cv.flip(cv.customcrop(smoothed, (21, 9, 38, 17)), 1)

    arrays = [noise((2, 50, 60, 3)), noise((2, 50, 60, 3), seed=1), weights(3, 4)]
    arguments = [upload(array, device) for array in arrays]
    assert_same_bits(td.fuse(program)(*arguments).numpy(), program(*arguments).numpy())
    assert kernel_count(program, *arguments) == 3


@exhaustive
def test_the_destination_may_be_the_guide(device):
    src, guide = (upload(noise((90, 70, 3), seed=seed), device) for seed in (0, 1))
    wanted = cv.joint_bilateral_filter(src, guide, **SMOOTH).numpy()
    assert_same_bits(cv.joint_bilateral_filter_into(guide, src, guide, **SMOOTH).numpy(), wanted)


EACH_STAGE = {
    "small mean": lambda src: cv.averageblur(src, 3),
    "running mean": lambda src: cv.averageblur(src, (19, 2)),
    "stencil": lambda src: cv.laplacian(src, 5),
    "threshold": lambda src: cv.adaptivethreshold(src, 255, block_size=3, c=0),
    "bell": lambda src: cv.adaptivethreshold(src, **adaptive(AdaptiveThresholdType.GAUSSIAN_C, 3)),
    "guided": lambda src: cv.joint_bilateral_filter(src, src, **SMOOTH),
}
each_stage = pytest.mark.parametrize("stage", EACH_STAGE.values(), ids=EACH_STAGE)


@exhaustive
@each_stage
@pytest.mark.parametrize(
    ("count", "height"), [(0, 3), (30, 301), pytest.param(70_000, 3, marks=pytest.mark.large)]
)
def test_batches(device, stage, count, height):
    distinct, order = noise((7, height, 4, 1)), np.arange(count) % 7
    wanted = stage(upload(distinct, device)).numpy()[order]
    assert_same_bits(stage(upload(distinct[order], device)).numpy(), wanted)


@exhaustive
@each_stage
def test_a_graph_keeps_its_tables(device, stage):
    src, later = upload(noise((1, 20, 30, 1)), device), noise((1, 20, 30, 1), seed=1)
    with td.ScopedCapture(device) as capture:
        result = stage(src)
    td.copy(src, upload(later, device))
    wanted = stage(src).numpy()
    cv.laplacian(src, 7, 99)  # reuses the memory that the captured call's tables had
    td.capture_launch(capture.graph)
    assert_same_bits(result.numpy(), wanted)


@pytest.mark.parametrize(
    ("op", "params", "words"),
    [
        ("averageblur", {"kernel_size": (0, 3)}, ["kernel_size", "1023"]),
        ("averageblur", {"kernel_size": 3, "kernel_anchor": (1, 3)}, ["kernel_anchor", "3x3"]),
        ("laplacian", {"ksize": 2}, ["ksize", "5 or 7"]),
        ("laplacian", {"ksize": 1, "scale": np.inf}, ["scale"]),
        ("conv2d", {"kernel": np.ones((2, 2), np.int32)}, ["kernel"]),
        ("conv2d", {"kernel": np.ones((2, 1024))}, ["kernel", "1023"]),
        ("conv2d", {"kernel": np.ones((0, 3))}, ["kernel"]),
        ("conv2d", {"kernel": np.ones((2, 5)), "kernel_anchor": (0, 2)}, ["kernel_anchor", "5x2"]),
        ("adaptivethreshold", adaptive(0, 4), ["block_size", "odd"]),
        ("adaptivethreshold", adaptive(1, 257), ["block_size", "255"]),
        ("adaptivethreshold", adaptive(0, 3, kind=ThresholdType.TRUNC), ["BINARY_INV"]),
        ("adaptivethreshold", {"max_value": 1, "c": 0}, ["block_size"]),
        ("joint_bilateral_filter", {"srcColor": noise((20, 31, 1)), **SMOOTH}, ["srcColor"]),
    ],
)
def test_wrong_parameter(device, op, params, words):
    assert_refused([op, *words], run, op, noise((2, 20, 30, 1)), params, device)


def test_adaptive_threshold_of_colour_is_refused(device):
    colour, params = noise((1, 5, 5, 3)), adaptive(0, 3)
    assert_refused(["1 channel"], run, "adaptivethreshold", colour, params, device)
