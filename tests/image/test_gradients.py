"""Each operator's gradient is that of its own forward form, or is refused."""

import re
import subprocess
import sys
from inspect import isfunction
from pathlib import Path

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, ColorConversion, Interp, Remap, ThresholdType
from treadle.cv._tables import read_operators

from .gradients import check_affine, check_by_differences, gradients, uniform

pytestmark = [pytest.mark.filterwarnings("error:the gradient is cut"), pytest.mark.exhaustive]

ROOT = Path(__file__).parents[2]
SHAPE = (2, 7, 9, 3)
BORDERS = (Border.CONSTANT, Border.REPLICATE, Border.REFLECT, Border.WRAP, Border.REFLECT101)
SAMPLERS = (Interp.NEAREST, Interp.LINEAR, Interp.CUBIC)
AFFINE = [[0.9, 0.31, -1.43], [-0.27, 1.13, 0.77]]
PERSPECTIVE = [*AFFINE, [0.011, -0.017, 1.03]]
VALUE = (0.3, 0.9, 0.1)


def on_device_of(image, values):
    return td.array(values, device=image.device)


def resampling():
    for size in (4, 3), (20, 11), (3, 15), (9, 7), (1, 1):
        for interp in (*SAMPLERS, Interp.NEAREST_FLOOR, Interp.AREA):
            yield "resize", {"size": size, "interp": interp}
        for interp in (Interp.BOX, Interp.LINEAR, Interp.HAMMING, Interp.CUBIC, Interp.LANCZOS):
            yield "pillowresize", {"size": size, "interp": interp}
    yield "letterbox", {"size": (12, 5), "value": VALUE}
    yield "random_resized_crop", {"size": (6, 5), "seed": 3}
    yield (
        "resize_crop_convert_reformat",
        {"resize_dim": [(8, 6), (11, 12)], "interp": Interp.CUBIC, "crop_rect": (1, 2, 5, 3)}
        | {"layout": "NCHW", "manip": cv.ChannelManip.REVERSE, "scale": 1.7, "offset": 0.2},
    )


def with_borders(border):
    edge = {"border": border}
    yield "gaussian", {"kernel_size": [(5, 3), (21, 17)], "sigma": (2.0, 4.0), **edge}
    yield "averageblur", {"kernel_size": (4, 3), "kernel_anchor": (0, 2), **edge}
    yield "laplacian", {"ksize": [1, 5], "scale": 0.5, **edge}
    yield "conv2d", {"kernel": lambda x: on_device_of(x, uniform((2, 11, 4, 1))), **edge}
    yield "conv2d", {"kernel": uniform((2, 3)).astype(float), "kernel_anchor": (2, 0), **edge}
    yield "padandstack", {"top": [1, 0], "left": [3, 2], **edge}
    yield (
        "crop_flip_normalize_reformat",
        {"out_shape": (2, 3, 6, 8), "out_dtype": np.float32, "out_layout": "NCHW", **edge}
        | {"rect": [(-2, 3, 7, 6), (4, -1, 8, 4)], "flip_code": [1, -1]}
        | {"base": 0.4, "scale": VALUE},
    )
    edge = {"border_mode": border, "border_value": VALUE}
    yield "copymakeborder", {"top": 9, "bottom": 1, "left": 2, "right": 20, **edge}
    yield "copymakeborderstack", {"top": [0, 2], "out_height": 10, "out_width": 12, **edge}
    for interp in SAMPLERS:
        yield "warp_affine", {"xform": AFFINE, "flags": interp, "size": (12, 8), **edge}
        yield "warp_perspective", {"xform": PERSPECTIVE, "flags": interp, **edge}
        pairs = uniform((2, 5, 6, 2), 5, -4, 12)
        yield (
            "remap",
            {"map": lambda x, m=pairs: on_device_of(x, m), "src_interp": interp, "border": border},
        )


def pointwise():
    yield "center_crop", {"crop_size": (4, 5)}
    yield "customcrop", {"rect": (2, 1, 6, 3)}
    yield "flip", {"flipCode": [0, 1]}
    yield "flip", {"flipCode": -1}
    yield "reformat", {"layout": "NCHW"}
    yield "stack", {}
    for code in [
        "BGR2RGB",
        "BGR2RGBA",
        "BGR2GRAY",
        "RGB2GRAY",
        "BGR2YUV",
        "RGB2YUV",
        "YUV2BGR",
        "YUV2RGB",
    ]:
        yield "cvtcolor", {"code": ColorConversion[code]}
    yield "convertto", {"dtype": np.float32, "scale": -2.5, "offset": 1}
    yield "brightness_contrast", {"brightness": [0.5, 2.0], "contrast": 1.3}
    yield "color_twist", {"twist": uniform((2, 3, 4))}
    yield "channelreorder", {"order": [(2, 2, 0), (1, -1, 0)]}
    yield "normalize", {"base": 0.5, "scale": VALUE, "globalscale": 3}
    yield (
        "normalize",
        {"base": 0.5, "scale": lambda x: on_device_of(x, uniform(SHAPE, 1, 1, 2)), "epsilon": 0.1}
        | {"flags": cv.NormalizeFlags.SCALE_IS_STDDEV},
    )
    for interp in SAMPLERS:
        yield "rotate", {"angle_deg": [20, -35], "shift": (0.5, 1), "interpolation": interp}


AFFINE_CALLS = [*resampling(), *pointwise(), *(call for b in BORDERS for call in with_borders(b))]
RULES = "BINARY", "BINARY_INV", "TRUNC", "TOZERO", "TOZERO_INV"
CURVED_CALLS = [
    ("gamma_contrast", {"gamma": [0.45, 2.2]}),
    *(("cvtcolor", {"code": ColorConversion[f"{order}2HSV"]}) for order in ("BGR", "RGB")),
    *(("cvtcolor", {"code": ColorConversion[f"HSV2{order}"]}) for order in ("BGR", "RGB")),
    *(
        ("threshold", {"thresh": [0.4, 0.7], "maxval": 1.0, "type": ThresholdType[rule]})
        for rule in RULES
    ),
]


def operator(op, arguments):
    def function(image):
        given = {name: x(image) if isfunction(x) else x for name, x in arguments.items()}
        result = getattr(cv, op)(image, **given)
        return result[0] if op == "letterbox" else result

    return function


@pytest.mark.parametrize(("op", "arguments"), AFFINE_CALLS)
def test_affine_operators_pass_the_dot_product_test(op, arguments, device):
    check_affine(operator(op, arguments), [SHAPE], device)


@pytest.mark.parametrize(("op", "arguments"), CURVED_CALLS)
def test_other_operators_match_their_differences(op, arguments, device):
    # Distinct levels, so that no step crosses a tie of channels, a threshold or a sixth of hue.
    values = np.random.default_rng(1).permutation(np.linspace(0.105, 0.925, 72, dtype=np.float32))
    scale = np.float32([360 if arguments.get("code", Border.WRAP).name[:3] == "HSV" else 1, 1, 1])
    values = values.reshape(2, 3, 4, 3) * scale
    check_by_differences(operator(op, arguments), values, device, 2e-4 * scale, 2e-3)


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((5, 6), None),
        ((5, 6, 4), None),
        ((2, 2, 5, 6), "NCHW"),
        ((3, 5, 6), "NHW"),
        ((2, 150, 230, 1), None),
        ((3, 1, 1), "CHW"),
    ],
)
def test_layouts_and_sizes(shape, layout, device):
    def chain(image):
        image = cv.resize(cv.as_tensor(image, layout), size=(200, 90), interp=Interp.CUBIC)
        image = cv.laplacian(cv.convertto(cv.flip(image, 1), np.float32, 2.0), 3)
        image = cv.warp_affine(image, AFFINE)
        assert image.layout == layout
        return image

    check_affine(chain, [shape], device)


def test_channels_are_added_and_dropped(device):
    def chain(grey):
        return cv.cvtcolor(cv.cvtcolor(grey, ColorConversion.GRAY2BGRA), ColorConversion.BGRA2RGB)

    check_affine(chain, [(5, 6)], device)


@pytest.mark.large
def test_batches_of_none_and_of_70000(device):
    for count in (0, 70_000):
        check_affine(lambda x: cv.rotate(cv.resize(x, size=(3, 2)), 10), [(count, 2, 2, 1)], device)


# Coordinates that stay between the same two pixels: at whole ones, linear sampling has a kink.
SHIFTING = np.float32([[1.004, 0.006, -1.43], [-0.005, 0.997, 2.39], [0.0002, -0.0003, 1.002]])
MATRIX_STEPS = np.float32([[1, 1, 10], [1, 1, 10], [0.1, 0.1, 1]]) * 2e-3


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interp", [Interp.LINEAR, Interp.CUBIC])
@pytest.mark.parametrize("inverse", [0, Interp.WARP_INVERSE_MAP])
@pytest.mark.parametrize(("warp", "rows"), [(cv.warp_affine, 2), (cv.warp_perspective, 3)])
def test_gradient_by_a_matrix(warp, rows, inverse, interp, border, device):
    image = td.array(uniform(SHAPE), device=device)

    def function(matrix):
        return warp(image, matrix, interp | inverse, border, VALUE)

    check_by_differences(function, SHIFTING[:rows], device, MATRIX_STEPS[:rows], 3e-3)


@pytest.mark.parametrize("shape", [(2, 3, 3), (2, 9), (1, 3, 3), (9,)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_shapes_and_types_of_a_turning_matrix(shape, dtype, device):
    image = td.array(uniform(SHAPE), device=device)
    matrices = np.resize(np.array([PERSPECTIVE, SHIFTING], dtype), shape)

    def function(matrix):
        return cv.warp_perspective(image, matrix, Interp.CUBIC, Border.REFLECT)

    check_by_differences(function, matrices, device, np.resize(MATRIX_STEPS, shape) / 4, 1e-2)


@pytest.mark.parametrize("kind", list(Remap))
@pytest.mark.parametrize("map_interp", SAMPLERS)
@pytest.mark.parametrize("count", [1, 2])
def test_gradient_by_a_stretched_map(kind, map_interp, count, device):
    image = td.array(uniform(SHAPE), device=device)
    reach = 8 if kind is Remap.ABSOLUTE else 1

    def function(pairs):
        dst = td.zeros((2, 5, 6, 3), device=device, requires_grad=pairs.requires_grad)
        return cv.remap_into(dst, image, pairs, Interp.CUBIC, map_interp, kind, border=Border.WRAP)

    check_by_differences(function, uniform((count, 2, 3, 2)) * reach, device, 3e-4 * reach, 5e-3)


@pytest.mark.parametrize("border", BORDERS)
def test_gradient_by_a_map(border, device):
    image = td.array(uniform(SHAPE[1:]), device=device)
    pairs = np.floor(uniform((3, 4, 2), 1, -3, 11)) + uniform((3, 4, 2), 2, 0.1, 0.9)

    def function(pairs):
        return cv.remap(image, pairs, Interp.LINEAR, border=border, border_value=VALUE)

    check_by_differences(function, pairs, device, 0.05, 1e-4)


def test_image_and_matrix_together(device):
    image, matrix = uniform(SHAPE), np.float32(AFFINE)
    both = gradients(cv.warp_affine, [image, matrix], device)
    (by_image,) = gradients(lambda x: cv.warp_affine(x, AFFINE), [image], device)
    constant = td.array(image, device=device)
    (by_matrix,) = gradients(lambda m: cv.warp_affine(constant, m), [matrix], device)
    np.testing.assert_allclose(both[0], by_image, atol=1e-5)
    np.testing.assert_allclose(both[1], by_matrix, rtol=1e-4)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e30])
def test_wild_coordinates_have_no_gradient(wild, border, device):
    pairs = np.full((4, 4, 2), wild, np.float32)
    found = gradients(
        lambda x, m: cv.remap(x, m, Interp.CUBIC, border=border), [uniform((5, 5)), pairs], device
    )
    assert np.isfinite(found[0]).all()
    assert not found[1].any()


def test_the_manual_lists_the_differentiable_operators():
    text = (ROOT / "docs/gradients.md").read_text()
    table = text[text.index("| Gradient by |") :].split("\n\n")[0]
    listed = set(re.findall(r"`(\w+)`", table)) & {op.name for op in read_operators()}
    assert listed == {op for op, _ in AFFINE_CALLS + CURVED_CALLS}


def test_gradcheck_through_torch(device):
    torch = pytest.importorskip("torch")
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("this torch has no CUDA")

    @td.torch_op
    def augment(images, matrix):
        images = cv.gaussian(cv.as_tensor(images, "NCHW"), (3, 3), (1, 1), Border.REFLECT)
        images = cv.warp_affine(images, matrix, Interp.CUBIC)
        return cv.resize(cv.normalize(images, 0.5, 2.0), size=(4, 3), interp=Interp.AREA)

    inputs = [
        torch.tensor(x, device=device, requires_grad=True) for x in (uniform((1, 2, 5, 6)), AFFINE)
    ]
    with pytest.warns(UserWarning, match="not a double precision"):
        assert torch.autograd.gradcheck(
            augment, inputs, eps=1e-3, atol=2e-3, rtol=1e-2, nondet_tol=1e-5
        )
    with torch.no_grad():
        assert augment(*inputs).shape == (1, 2, 3, 4)


@pytest.mark.large
def test_the_example_recovers_a_rotation():
    pytest.importorskip("skimage")
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/recover_rotation.py"], text=True
    )
    assert float(output.split()[-1]) < 0.1, output
