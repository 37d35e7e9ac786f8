"""Every operator keeps its promise, in every format and at every kind of size."""

import numpy as np
import pytest

from treadle.cv import Border, ColorConversion, Interp

from .calls import batch_of, check, run
from .cases import SIZES, Source, format_params
from .samples import noise, photograph

INTERPS = [Interp.NEAREST, Interp.NEAREST_FLOOR, Interp.LINEAR, Interp.CUBIC, Interp.AREA]
each_interp = pytest.mark.parametrize("interp", INTERPS, ids=lambda interp: interp.name)
each_border = pytest.mark.parametrize("border", Border, ids=lambda border: border.name)


@pytest.mark.parametrize(("case", "dtype", "channels"), format_params())
def test_case(device, case, dtype, channels):
    for size in SIZES:
        source = Source(*size, channels, dtype)
        check(case.op, batch_of(source, 2 if size[0] < 100 else 1), case.params(source), device)


@each_border
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint8", 3), ("float32", 3)])
def test_borders(device, border, dtype, channels):
    for size in [(1, 1), (2, 2), (3, 5), (5, 4), (1, 30), (30, 1), (67, 41), (260, 9)]:
        source = Source(*size, channels, dtype)
        batch = batch_of(source)
        for kernel_size in [(5, 5), (9, 9), (31, 45)]:
            blur = {"kernel_size": kernel_size, "sigma": (4.0, 5.0), "border": border}
            check("gaussian", batch, blur, device)
        smooth = {"diameter": 9, "sigma_color": source.span / 2, "sigma_space": 3, "border": border}
        check("bilateral_filter", batch, smooth, device)


@pytest.mark.parametrize(
    "kernel_size", [(7, 7), (11, 11), (15, 3), (1, 13), (201, 3), (1023, 1023)]
)
def test_gaussian_sizes_without_sigma(device, kernel_size):
    params = {"kernel_size": kernel_size, "sigma": (0, 0), "border": Border.REFLECT101}
    check("gaussian", noise((1, 70, 90, 3)), params, device)


@pytest.mark.parametrize(("diameter", "size"), [(2, (70, 50)), (40, (70, 50)), (131, (19, 11))])
def test_bilateral_diameters(device, diameter, size):
    params = {"diameter": diameter, "sigma_color": 60, "sigma_space": 20, "border": Border.REFLECT}
    for channels in (1, 3):
        check("bilateral_filter", batch_of(Source(*size, channels, "uint8"), 1), params, device)


@pytest.mark.parametrize("sigma_color", [1e-3, 1.0, 1e6])
def test_bilateral_extreme_sigmas(device, sigma_color):
    params = {"diameter": 5, "sigma_color": sigma_color, "sigma_space": 2.0}
    check("bilateral_filter", noise((1, 20, 30, 3)), params, device)


@each_interp
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_resize_by_whole_factors(device, interp, channels):
    large, small = noise((1, 72, 120, channels)), noise((1, 9, 14, channels))
    for x, y in [(1, 1), (2, 2), (3, 3), (4, 4), (2, 1), (1, 2), (5, 3), (8, 6), (120, 72)]:
        check("resize", large, {"size": (120 // x, 72 // y), "interp": interp}, device)
    for x, y in [(2, 2), (3, 3), (4, 1), (40, 17)]:
        check("resize", small, {"size": (14 * x, 9 * y), "interp": interp}, device)


@each_interp
def test_resize_between_random_sizes(device, interp):
    rng = np.random.default_rng(1)
    for height, width, *size in rng.integers(1, 90, (60, 4)).tolist():
        params = {"size": tuple(size), "interp": interp}
        check("resize", noise((1, height, width, 3)), params, device)


@each_interp
def test_resize_by_extreme_factors(device, interp):
    for shape, size in [((3, 5000), (7, 2)), ((3000, 4), (3, 11)), ((2, 3), (2100, 5))]:
        check("resize", noise((1, *shape, 3)), {"size": size, "interp": interp}, device)


@pytest.mark.parametrize("interp", INTERPS[:2], ids=lambda interp: interp.name)
def test_nearest_ties(device, interp):
    """Even reductions put pixel centres on boundaries, where only rounding errors decide."""
    pairs = [(source, target) for source in range(2, 62, 2) for target in (3, 7, 15, 21, 35, 49)]
    for source, target in [*pairs, (1920, 1296), (1000, 300), (4000, 1500)]:
        line = np.arange(source, dtype=np.uint16).reshape(1, 1, -1, 1)
        check("resize", line, {"size": (target, 1), "interp": interp}, device)
        check("resize", line.swapaxes(1, 2), {"size": (1, target), "interp": interp}, device)


def test_grey_of_a_lattice_of_colours(device):
    levels = np.r_[0:256:3, 254].astype(np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, len(levels), -1, 3)
    check("cvtcolor", colours, {"code": ColorConversion.BGR2GRAY}, device)


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "int32"])
def test_conversions_saturate_and_round_to_even(device, source, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [np.nan, np.inf, -np.inf, 3e9, -3e9, 1e30, 0.5, 1.5, 2.5, -0.5, 126.5]
    wanted = [0, high, low, high, low, high, 0, 2, 2, 0, 126]
    # Long enough for both a vector loop and its remainder.
    batch = np.tile(np.array(values, source), 7).reshape(1, 1, -1, 1)
    assert run("convertto", batch, {"dtype": dtype}, device).ravel().tolist() == wanted * 7


def test_every_float16_survives_float32(device):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(1, 256, 256, 1)
    widened = run("convertto", halves, {"dtype": "float32"}, device)
    np.testing.assert_array_equal(widened, halves.astype(np.float32))
    np.testing.assert_array_equal(run("convertto", widened, {"dtype": "float16"}, device), halves)


@pytest.mark.parametrize(
    ("op", "params"),
    [
        ("resize", {"size": (301, 199), "interp": Interp.LINEAR}),
        ("resize", {"size": (244, 244), "interp": Interp.CUBIC}),
        ("resize", {"size": (400, 267), "interp": Interp.AREA}),
        ("gaussian", {"kernel_size": (9, 9), "sigma": (0.5, 0.5), "border": Border.REFLECT}),
        ("bilateral_filter", {"diameter": 9, "sigma_color": 20, "sigma_space": 20}),
    ],
)
def test_photograph(device, op, params):
    check(op, photograph("coffee")[None], params, device)
