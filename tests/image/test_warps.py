"""The warps, rotate and remap: against OpenCV, and with matrices and maps of every kind."""

import cv2
import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, Interp, Remap

from .calls import check, download_images, run, upload
from .cases import GEOMETRY
from .chains import apply, kernel_count
from .compare import assert_matches, assert_same_bits
from .reference import Expected, as_hwc, expect
from .sample_reference import grid, rotation, transformed
from .samples import noise, photograph
from .views import Guarded

INVERSE = Interp.WARP_INVERSE_MAP
TURN = cv2.getRotationMatrix2D((70, 40), 17, 1.1)
TILT = np.array([[0.93, 0.21, -7.3], [-0.11, 1.07, 5.9], [9e-4, -6e-4, 1]])
WILD = [np.nan, np.inf, -np.inf, 1e38, -1e38, 3e9, -3e9, 2.0**31, 1e300, 1e-40, 0.0, 1.0, -7.3]

each_border = pytest.mark.parametrize("border", Border, ids=lambda border: border.name)
# Each interpolation is a GPU kernel of its own.
each_interp = pytest.mark.parametrize(
    "interp",
    [
        pytest.param(Interp.NEAREST, marks=pytest.mark.exhaustive),
        Interp.LINEAR,
        pytest.param(Interp.CUBIC, marks=pytest.mark.exhaustive),
    ],
    ids=lambda interp: interp.name,
)


def assert_near_opencv(actual, wanted, interp):
    if interp == Interp.NEAREST:
        assert np.mean(actual != as_hwc(wanted)) < 1e-3, "more pixels differ than there are ties"
    else:
        assert_matches(actual, Expected(as_hwc(wanted), levels=1))


@pytest.mark.skipif(cv2.getVersionMajor() < 5, reason="older versions round coordinates to 1/32")
@each_interp
@each_border
def test_bytes_follow_opencv(device, interp, border):
    pairs = np.dstack(transformed(TILT, True, (150, 70)))
    value = (10, 300, 99.6)
    ours = {"flags": interp, "border_mode": border, "border_value": value}
    theirs = {"borderMode": int(border), "borderValue": value}
    # No point is more than an image's size outside, where OpenCV's cubic stops following borders.
    for image in (noise((83, 141, 3)), photograph("coffee")[:300, :350].copy()):
        src, size = upload(image, device), image.shape[1::-1]
        for actual, wanted in [
            (
                cv.warp_affine(src, TURN, **ours),
                cv2.warpAffine(image, TURN, size, None, interp, **theirs),
            ),
            (
                cv.warp_perspective(src, TILT, **ours),
                cv2.warpPerspective(image, TILT, size, None, interp, **theirs),
            ),
            (
                cv.remap(src, upload(pairs, device), interp, border=border, border_value=value),
                cv2.remap(image, pairs, None, interp, **theirs),
            ),
        ]:
            assert_near_opencv(actual.numpy(), wanted, interp)


@each_interp
@each_border
def test_turns_and_scales(device, interp, border):
    """Reductions scatter the taps too widely to be copied together, and take another path."""
    for shape, angle, scale in [
        ((1, 1), 30, 9),
        ((2, 3), 200, 0.7),
        ((90, 130), 45, 1),
        ((90, 130), 91, 5.3),
        ((90, 130), -17, 0.4),
        ((700, 900), 17, 0.11),
        ((40, 30), 61, 0.003),
    ]:
        xform = cv2.getRotationMatrix2D((20.3, 11.7), angle, scale)
        params = {"xform": xform, "flags": interp, "border_mode": border, "border_value": [9, 250]}
        check("warp_affine", noise((1, *shape, 3)), {**params, "size": (131, 37)}, device)


def test_denominator_of_zero(device):
    xform = [[1, 0, 0], [0, 1, 0], [-0.5, 0, 1]]
    params = {"xform": xform, "flags": Interp.LINEAR | INVERSE, "border_mode": Border.REPLICATE}
    assert (run("warp_perspective", np.ones((1, 4, 4, 3), np.uint8), params, device) == 1).all()


def test_singular_matrices_give_what_opencv_does(device):
    image = noise((5, 6, 3), seed=3)
    src = upload(image, device)
    assert (cv.warp_affine(src, [[1, 1, 1], [1, 1, 2]]).numpy() == image[0, 0]).all()
    assert (cv.warp_perspective(src, np.ones((3, 3)), border_value=99).numpy() == 99).all()


@each_interp
@each_border
def test_wild_coordinates_stay_inside(device, interp, border):
    """A read of the bytes around the image would show in the result, as well as to a sanitizer."""
    rng = np.random.default_rng(int(border))
    flat = np.full((12, 9, 70, 3), 7, np.uint8)
    src, dst = Guarded(flat, device, "padded"), Guarded(flat * 0, device, "padded")
    values = np.where(rng.random((12, 9)) < 0.3, rng.choice(WILD, (12, 9)), TILT.ravel())
    with np.errstate(over="ignore"):
        pairs = rng.choice(WILD, (12, 9, 70, 2)).astype(np.float32)
    edge = {"border_mode": border, "border_value": 7}
    for flags in (interp, interp | INVERSE):
        for warp, xform in [
            (cv.warp_affine_into, values[:, :6]),
            (cv.warp_perspective_into, values),
        ]:
            warp(dst.tensor(), src.tensor(), upload(xform, device), flags, **edge)
            assert_same_bits(dst.read(), flat)
    for map_type, map_interp in zip(Remap, map(Interp, range(3)), strict=True):
        for part in (pairs, pairs[:, :4, :5]):
            options = interp, map_interp, map_type, False, border, 7
            cv.remap_into(dst.tensor(), src.tensor(), upload(part, device), *options)
            assert_same_bits(dst.read(), flat)


def test_nan_is_outside_the_image(device):
    image, pairs = noise((8, 9, 3)), np.dstack(grid((9, 8)))
    pairs[2, 3, 0], pairs[5, 5, 1] = np.nan, np.inf
    result = cv.remap(upload(image, device), upload(pairs, device), 1, 1, border_value=[1, 2])
    image[2, 3] = image[5, 5] = (1, 2, 0)
    assert_same_bits(result.numpy(), image)


@pytest.mark.parametrize(("op", "rows"), [("warp_affine", 2), ("warp_perspective", 3)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_matrices_in_arrays_equal_those_in_lists(device, op, rows, dtype):
    batch = noise((3, 40, 70, 3))
    each = np.stack([TILT[:rows] * scale for scale in ([1, 1, 1], [1.2, 0.8, 2], [-1, 1, 1])])
    each = each.astype(dtype)
    warp, src = getattr(cv, op), upload(batch, device)
    for flags in (Interp.LINEAR, Interp.LINEAR | INVERSE):
        wanted = np.stack([warp(src, matrix.tolist(), flags).numpy() for matrix in each])
        own = wanted[range(3), range(3)]
        assert_matches(own[1], expect(op, batch[1], {"xform": each[1], "flags": flags}))
        for xform in (each, each.reshape(3, -1)):
            assert_same_bits(warp(src, upload(xform, device), flags).numpy(), own)
            assert_same_bits(warp(src, upload(xform[1], device), flags).numpy(), wanted[1])
        transposed = upload(each.swapaxes(1, 2), device).transpose((0, 2, 1))
        assert_same_bits(warp(src, transposed, flags).numpy(), own)


@pytest.mark.exhaustive
def test_a_matrix_for_each_image(device):
    batch = noise((3, 40, 70, 3))
    each = np.stack([TURN, TURN * 0.9, TILT[:2]]).astype(np.float32)
    src, images = upload(batch, device), [upload(image, device) for image in batch]
    wanted = cv.warp_affine(src, upload(each, device)).numpy()
    assert_same_bits(cv.warp_affine(src, each).numpy(), wanted)
    ragged = cv.warp_affine(images, upload(each.reshape(3, 6), device, "NC"), Interp.LINEAR)
    assert_same_bits(np.stack(download_images(ragged)), wanted)


def test_a_graph_reads_its_matrix_at_each_replay(device):
    src, dst = (upload(noise((2, 30, 40, 3), seed=seed), device) for seed in range(2))
    xform = upload(TURN, device)
    with td.ScopedCapture(device) as capture:
        cv.warp_affine_into(dst, src, xform)
    xform.assign(TILT[:2])
    td.capture_launch(capture.graph)
    assert_same_bits(dst.numpy(), cv.warp_affine(src, TILT[:2]).numpy())


def test_quarter_turn(device):
    image = np.arange(1, 10, dtype=np.uint8).reshape(3, 3, 1).repeat(3, 2)
    result = cv.rotate(upload(image, device), 90, (0, 2), Interp.LINEAR).numpy()
    assert result[..., 0].tolist() == [[3, 6, 9], [2, 5, 8], [1, 4, 7]]


def test_rotate_keeps_the_rest_of_its_destination(device):
    batch, params = noise((2, 40, 70, 3)), {"angle_deg": 33, "shift": (4, 21)}
    x, y = transformed(rotation(**params), False, (70, 40))
    covered = ((x > -0.5) & (x < 70) & (y > -0.5) & (y < 40))[..., None]
    turned = run("rotate", batch, params, device)
    canvas = noise(batch.shape, seed=1)
    dst, src = Guarded(canvas, device, "padded"), upload(batch, device)
    cv.rotate_into(dst.tensor(), src, **params)
    assert_same_bits(dst.read(), np.where(covered, turned, canvas))
    cv.rotate_into(src, src, **params)
    assert_same_bits(src.numpy(), np.where(covered, turned, batch))


@pytest.mark.parametrize("map_type", Remap, ids=lambda map_type: map_type.name)
@pytest.mark.parametrize("map_interp", [Interp.NEAREST, Interp.LINEAR, Interp.CUBIC], ids=str)
@pytest.mark.parametrize("align_corners", [False, True])
def test_stretched_maps(device, map_type, map_interp, align_corners):
    batch = noise((2, 30, 50, 3))
    spread = {Remap.ABSOLUTE: 40, Remap.ABSOLUTE_NORMALIZED: 1.1}.get(map_type, 0.2)
    pairs = noise((2, 5, 7, 2), "float32") * np.float32(spread)
    params = {"src_interp": Interp.LINEAR, "map_interp": map_interp, "map_type": map_type}
    params |= {"align_corners": align_corners, "border": Border.REFLECT}
    src, dst = upload(batch, device), upload(np.zeros((2, 21, 75, 3), np.uint8), device)
    cv.remap_into(dst, src, upload(pairs, device), **params)
    new = cv.remap(src, upload(pairs, device), **params).numpy()
    for index, image in enumerate(batch):
        own = {**params, "map": pairs[index]}
        assert_matches(new[index], expect("remap", image, own))
        assert_matches(dst.numpy()[index], expect("remap", image, {**own, "size": (75, 21)}))


@pytest.mark.exhaustive
@each_interp
@pytest.mark.parametrize("dtype", GEOMETRY)
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_remap_in_every_format(device, interp, dtype, channels):
    image = noise((60, 90, channels), dtype)
    smooth = np.dstack(transformed(TILT, True, (100, 50)))
    for pairs in (smooth, noise((20, 70, 2), "float32") * 200):
        strided = Guarded(pairs[None], device, "planar").tensor()
        params = {"src_interp": interp, "border": Border.REFLECT}
        result = cv.remap(upload(image, device), strided, **params).numpy()
        assert_matches(result, expect("remap", image, {"map": pairs, **params}))


def test_map_of_a_vector_type(device):
    src = upload(noise((2, 8, 9, 3)), device)
    pairs = upload(noise((1, 5, 7, 2), "float32") * 9, device)
    with td.ScopedDevice(device):
        vectors = cv.Tensor((1, 5, 7, 1), cv.Type._2F32, "NHWC")
    td.copy(vectors, pairs.reshape((1, 5, 7, 1, 2)))
    assert_same_bits(cv.remap(src, vectors, 1).numpy(), cv.remap(src, pairs, 1).numpy())


@pytest.mark.exhaustive
def test_ragged_maps(device):
    batch = noise((2, 30, 50, 3))
    maps = [noise((*shape, 2), "float32") * 40 for shape in [(5, 70), (33, 2)]]
    results = cv.remap(upload(batch, device), [upload(pairs, device) for pairs in maps], 1)
    for image, pairs, result in zip(batch, maps, download_images(results), strict=True):
        assert_matches(result, expect("remap", image, {"map": pairs, "src_interp": 1}))


@pytest.mark.parametrize("scale", [1.1, 0.1])
def test_a_chain_around_a_warp_is_one_kernel(device, scale):
    steps = [
        ("customcrop", {"rect": (3, 2, 400, 300)}),
        ("cvtcolor", {"code": cv.ColorConversion.BGR2RGB}),
        ("warp_affine", {"xform": TURN * scale, "border_value": [1, 2, 3]}),
        ("customcrop", {"rect": (5, 1, 90, 50)}),
        ("flip", {"flipCode": 0}),
        ("convertto", {"dtype": np.float32, "scale": 1 / 255}),
    ]
    src = upload(noise((2, 310, 420, 3)), device)
    assert kernel_count(apply, steps, src) == 1
    assert_same_bits(td.fuse(apply)(steps, src).numpy(), apply(steps, src).numpy())


@pytest.mark.exhaustive
@pytest.mark.parametrize("scale", [1.1, 0.1])
def test_a_warp_between_video_frames_and_padding(device, scale):
    steps = [
        ("cvtcolor", {"code": cv.ColorConversion.YUV2RGB_NV12}),
        ("warp_affine", {"xform": TURN * scale, "border_mode": Border.REFLECT}),
        ("copymakeborder", {"top": 2, "bottom": 40, "left": 70, "right": 4, "border_value": 9}),
    ]
    src = upload(noise((2, 300, 420, 1)), device)
    assert_same_bits(td.fuse(apply)(steps, src).numpy(), apply(steps, src).numpy())


@pytest.mark.parametrize(
    ("op", "params", "error", "message"),
    [
        ("warp_affine", {"xform": np.eye(3)}, TypeError, "xform.*2x3 matrix"),
        ("warp_perspective", {"xform": td.zeros((2, 3), device="cpu")}, RuntimeError, "3x3 matrix"),
        ("warp_affine", {"xform": [TURN] * 3}, RuntimeError, "each of 2 images, got 3"),
        ("warp_affine", {"xform": TURN, "flags": Interp.AREA}, NotImplementedError, "AREA"),
        ("warp_affine", {"xform": TURN, "border_value": [0] * 5}, TypeError, "up to 4"),
        ("remap", {"map": np.zeros((4, 4, 2))}, RuntimeError, "2 channels of float32"),
        ("remap", {"map": np.zeros((3, 4, 4, 2), np.float32)}, RuntimeError, "hold 2 images"),
        ("rotate", {"angle_deg": np.nan}, RuntimeError, "angle_deg must be finite"),
    ],
)
def test_errors(op, params, error, message):
    with pytest.raises(error, match=message):
        getattr(cv, op)(noise((2, 4, 4, 3)), **params)
