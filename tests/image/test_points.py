"""Colour spaces, thresholds, and the other operators that adjust each pixel."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle._errors import InvalidError
from treadle.cv import ColorConversion as Code
from treadle.cv import ThresholdType as Type

from .calls import check, download_images, run, upload
from .chains import kernel_count
from .compare import assert_matches, assert_same_bits
from .point_reference import RULES, composited, thresholded
from .reference import expect
from .samples import noise, photograph
from .views import ARRANGEMENTS, Guarded

exhaustive = pytest.mark.exhaustive
each_method = pytest.mark.parametrize("method", [Type.OTSU, Type.TRIANGLE], ids=str)
SHAPES = [(22, 37), (1, 1), (9, 531), (140, 8)]


def lattice(levels):
    levels = np.uint8(levels)
    return np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, len(levels), -1, 3)


def uploads(images, device):
    return [upload(image, device) for image in images]


@pytest.mark.parametrize(
    "code",
    [40, *(pytest.param(n, marks=exhaustive) for n in (67, 54, 71, 82, 85))],
    ids=lambda code: Code(code).name,
)
def test_lattice_of_colours(device, code):
    check("cvtcolor", lattice(np.r_[0:256:5, 1, 254]), {"code": Code(code)}, device)


@pytest.mark.parametrize("code", [40, pytest.param(66, marks=exhaustive)])
def test_every_divisor_of_hsv(device, code):
    """Each largest and smallest channel, with the third at the ends and between."""
    high, low = np.indices((256, 256))
    middles = [low, high, (high + low) // 2, (high + 6 * low) // 7]
    colours = [np.roll([high, middle, low], turn, 0) for middle in middles for turn in range(3)]
    check("cvtcolor", np.uint8(np.moveaxis(colours, 1, -1)), {"code": Code(code)}, device)


@exhaustive
@pytest.mark.parametrize(
    ("code", "wanted"), [(Code.BGR2YUV, [29, 239, 103]), (Code.RGB2YUV, [76, 91, 255])]
)
def test_yuv_of_a_pure_colour(device, code, wanted):
    pixel = np.uint8([[[[255, 0, 0]]]])
    assert run("cvtcolor", pixel, {"code": code}, device).ravel().tolist() == wanted


@exhaustive
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_hsv_of_floats(device, dtype):
    batch = (lattice(np.r_[0:256:15]) / 255).astype(dtype)
    check("cvtcolor", batch, {"code": Code.BGR2HSV}, device)
    hsv = run("cvtcolor", batch, {"code": Code.BGR2HSV}, device)
    check("cvtcolor", hsv, {"code": Code.HSV2RGB}, device)
    hsv[..., 0] -= 360 * (np.arange(hsv.shape[2]) % 3 - 1)
    back = run("cvtcolor", hsv, {"code": Code.HSV2BGR}, device)
    np.testing.assert_allclose(back, batch, atol=1e-2 if dtype == "float16" else 3e-6)


@exhaustive
@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_levels_at_and_past_the_ends_of_the_type(device, rule, dtype):
    batch, (low, high) = noise((1, 30, 50, 1), dtype), (np.iinfo(dtype).min, np.iinfo(dtype).max)
    batch[0, -1, :2, 0] = low, low + 1
    for level in (low - 7, low - 0.5, low, 99.9, high - 1, high, high + 9):
        for maxval in (low - 3, 2.5, high + 3):
            check("threshold", batch, {"thresh": level, "maxval": maxval, "type": rule}, device)


def histogram_images():
    """Photographs, flat images, and tiny ones whose levels tie."""
    rng = np.random.default_rng(5)
    camera = photograph("camera")
    images = [camera, camera[::3, 1::2], 255 - camera[:99, :333] // 3]
    images += [np.full((3, 5), value) for value in (0, 77, 255)]
    images += [rng.choice(rng.integers(0, 256, 4), rng.integers(1, 5, 2)) for _ in range(40)]
    return [np.uint8(image)[..., None] for image in images]


@each_method
def test_chosen_levels_of_a_ragged_batch(device, method):
    images = histogram_images()
    levels = upload(np.zeros(len(images)), device, "N")
    maxvals = np.arange(len(images)) + 200.0
    kind = method | Type.BINARY
    results = cv.threshold(uploads(images, device), levels, upload(maxvals, device, "N"), kind)
    wanted = [thresholded(image, 0, top, kind) for image, top in zip(images, maxvals, strict=True)]
    assert levels.numpy().tolist() == [level for level, _ in wanted]
    for result, (_, pixels) in zip(download_images(results), wanted, strict=True):
        assert_same_bits(result, pixels)


@each_method
@pytest.mark.parametrize("count", [0, 1, 3, pytest.param(70_000, marks=exhaustive)])
def test_chosen_levels_of_a_tensor(device, method, count):
    side = 170 if count < 100 else 3
    distinct = photograph("camera")[:510, 100 : 101 + 2 * side].reshape(3, 170, -1, 1)[:, :side]
    wanted = [thresholded(np.ascontiguousarray(image), 0, 9, method) for image in distinct]
    order = np.arange(count) % 3
    spaced = upload(np.full((count, 2), -5, np.float32), device)
    batch = upload(distinct[order], device)
    assert cv.threshold_into(batch, batch, spaced[:, 1], 9, method) is batch
    assert spaced.numpy().tolist() == [[-5, wanted[index][0]] for index in order]
    assert_same_bits(batch.numpy(), np.stack([pixels for _, pixels in wanted])[order])


def test_levels_on_the_device_differ_between_dense_images(device):
    batch, levels = noise((3, 8, 16, 1)), np.float64([10, 128, 250])
    wanted = np.uint8(batch > levels[:, None, None, None]) * 7
    for given in (upload(levels, device), levels):
        result = cv.threshold(upload(batch, device), given, np.float32([7]), Type.BINARY)
        assert_same_bits(result.numpy(), wanted)


@exhaustive
def test_otsu_in_a_fused_function(device):
    image = photograph()[:200, :300]
    levels = upload(np.zeros(1), device)

    def program(src):
        grey = cv.cvtcolor(src, Code.RGB2GRAY)
        return cv.flip(cv.threshold(grey, levels, 255, Type.OTSU | Type.TOZERO), 1)

    grey = expect("cvtcolor", image, {"code": Code.RGB2GRAY}).pixels
    level, pixels = thresholded(grey, 0, 255, Type.OTSU | Type.TOZERO)
    assert_same_bits(td.fuse(program)(upload(image, device)).numpy(), pixels[:, ::-1])
    assert levels.numpy().tolist() == [level]


@exhaustive
def test_a_graph_chooses_new_levels_and_keeps_each_image_s_arguments(device):
    camera = photograph("camera")[..., None]
    before, after = (np.stack([camera[:60, :90], camera[at : at + 60, :90]]) for at in (99, 300))
    src, dst, levels = upload(before, device), upload(before, device), upload(np.zeros(2), device)
    with td.ScopedCapture(device) as capture:
        brighter = cv.brightness_contrast(src, brightness_shift=[3, 20])
        cv.threshold_into(dst, brighter, levels, [10, 20], Type.OTSU)
        temporary_levels = cv.threshold(brighter, 0, [10, 20], Type.OTSU)
    td.copy(src, upload(after, device))
    td.capture_launch(capture.graph)
    for index, (shift, top) in enumerate([(3, 10), (20, 20)]):
        image = expect("brightness_contrast", after[index], {"brightness_shift": shift}).pixels
        level, pixels = thresholded(image, 0, top, Type.OTSU)
        assert levels.numpy()[index] == level
        assert_same_bits(dst.numpy()[index], pixels)
        assert_same_bits(temporary_levels.numpy()[index], pixels)


def test_a_chain_with_arguments_for_each_image_is_one_kernel(device):
    images = [noise((*shape, 3)) for shape in SHAPES]
    twists = np.random.default_rng(0).uniform(-0.2, 0.8, (4, 3, 4)).astype(np.float32)
    steps = {
        "color_twist": {"twist": twists},
        "gamma_contrast": {"gamma": np.float32([[0.5, 1, 2], [3, 2, 1], [0, 1, 1], [0.7] * 3])},
        "channelreorder": {"order": np.int32([[2, 1, 0], [0, 0, 0], [1, -1, 2], [0, 1, 2]])},
        "brightness_contrast": {"contrast": np.float32([0.5, 1.3, 1, -1])},
    }

    def program(value):
        for op, params in steps.items():
            value = getattr(cv, op)(value, **{k: upload(v, device) for k, v in params.items()})
        return cv.cvtcolor(cv.cvtcolor(value, Code.BGR2YUV), Code.HSV2BGR)

    assert kernel_count(program, uploads(images, device)) == 1
    results = download_images(td.fuse(program)(uploads(images, device)))
    for index, (image, result) in enumerate(zip(images, results, strict=True)):
        own = [(op, {k: v[index] for k, v in params.items()}) for op, params in steps.items()]
        own += [("cvtcolor", {"code": code}) for code in (Code.BGR2YUV, Code.HSV2BGR)]
        pixels = image
        for op, params in own:
            pixels = expect(op, pixels, params).pixels
        # A stage may round a tie the other way, and the later ones magnify that.
        assert np.mean(result != pixels) < 0.02


@exhaustive
@pytest.mark.parametrize("gamma", [0, 0.01, 0.4545, 1, 2.2, 30, 1e30])
def test_gamma_of_every_byte_and_of_extreme_floats(device, gamma):
    levels = np.tile(np.arange(256, dtype=np.uint8), 4).reshape(1, 1, -1, 1)
    check("gamma_contrast", levels, {"gamma": gamma}, device)
    long, short = (
        run("gamma_contrast", levels[:, :, :n], {"gamma": gamma}, device) for n in (1024, 256)
    )
    assert_same_bits(long[:, :, :256], short)
    values = np.r_[-1, 0, 1, 2, np.inf, 1 - 1e-7, np.logspace(-44, 0, 2000)]
    check("gamma_contrast", np.float32(values).reshape(1, 1, -1, 1), {"gamma": gamma}, device)


@exhaustive
@pytest.mark.parametrize("shape", [(2,), (2, 1), (6,), (2, 3), (3,), (1, 3)], ids=str)
def test_shapes_of_gamma(device, shape):
    batch, gamma = noise((2, 9, 11, 3)), np.linspace(0.5, 2, np.prod(shape))
    rows = np.broadcast_to(gamma.reshape(-1, 1 if gamma.size == 2 else 3), (2, 3))
    planes = upload(np.moveaxis(batch, -1, 1), device, "NCHW")
    results = np.moveaxis(cv.gamma_contrast(planes, gamma.reshape(shape)).numpy(), 1, -1)
    for image, row, result in zip(batch, rows, results, strict=True):
        assert_matches(result, expect("gamma_contrast", image, {"gamma": row}))


@exhaustive
def test_channelreorder_changes_the_format(device):
    images = [noise((*shape, 3)) for shape in SHAPES[:2]]
    order = upload(np.int32([[2, 1, 0, -1], [0, 0, 1, 2]]), device, "NC")
    wanted = [np.pad(images[0][..., ::-1], ((0, 0), (0, 0), (0, 1))), images[1][..., [0, 0, 1, 2]]]
    result = cv.channelreorder(uploads(images, device), order, format=cv.Format.BGRA8)
    assert result.uniqueformat == cv.Format.BGRA8
    dst = uploads(map(np.zeros_like, wanted), device)
    cv.channelreorder_into(dst, uploads(images, device), orders=order)
    for new, given, pixels in zip(download_images(result), dst, wanted, strict=True):
        assert_same_bits(new, pixels)
        assert_same_bits(given.numpy(), pixels)
    green = cv.channelreorder(upload(images[0], device), [1])
    assert_same_bits(green.numpy(), images[0][..., 1:2].copy())


@exhaustive
def test_brightness_contrast_takes_one_entry_and_the_type_of_dst(device):
    batch = noise((2, 9, 11, 3))
    dst = upload(np.zeros(batch.shape, np.float32), device)
    cv.brightness_contrast_into(dst, upload(batch, device), None, upload(np.float32([2]), device))
    assert_same_bits(dst.numpy(), np.float32(batch) * 2 - 128)


def layers(*shape):
    return noise((*shape, 3), seed=1), noise((*shape, 3), seed=2), noise((*shape, 1), seed=3)


@pytest.mark.parametrize("shape", [(0, 4, 5), (1, 1, 1), (2, 22, 37), (1, 3, 4001)], ids=str)
def test_composite(device, shape):
    foreground, background, mask = uploads(layers(*shape), device)
    wanted = composited(*layers(*shape))
    result = cv.composite(foreground=foreground, background=background, fgmask=mask, outchannels=3)
    assert_same_bits(result.numpy(), wanted)
    cv.composite_into(foreground, foreground, background, mask)
    assert_same_bits(foreground.numpy(), wanted)


@exhaustive
def test_composite_of_a_long_batch_over_one_background_with_alpha(device):
    foreground, background, mask = layers(70_000, 2, 3)
    result = cv.composite(*uploads([foreground, background[0], mask[..., 0, None]], device), 4)
    assert_same_bits(result.numpy()[..., :3].copy(), composited(foreground, background[0], mask))
    assert (result.numpy()[..., 3] == 255).all()


@exhaustive
@pytest.mark.parametrize("kind", ARRANGEMENTS)
def test_composite_into_its_background_with_any_strides(device, kind):
    memory = [Guarded(layer, device, kind) for layer in layers(2, 13, 70)]
    foreground, background, mask = (each.tensor() for each in memory)
    cv.composite_into(background, foreground, background, mask)
    assert_same_bits(memory[1].read(), composited(*layers(2, 13, 70)))


@exhaustive
def test_composite_of_ragged_batches_between_flips(device):
    triples = [layers(*shape) for shape in SHAPES]

    def program(foreground, background, mask):
        return cv.flip(cv.composite(cv.flip(foreground, 1), cv.flip(background, 0), mask), -1)

    batches = [uploads(images, device) for images in zip(*triples, strict=True)]
    for function in (program, td.fuse(program)):
        for result, (a, b, mask) in zip(download_images(function(*batches)), triples, strict=True):
            assert_same_bits(result, composited(a[:, ::-1], b[::-1], mask)[::-1, ::-1])


RGB, GREY = np.zeros((2, 4, 5, 3), np.uint8), np.zeros((2, 4, 5, 1), np.uint8)
FROZEN = np.broadcast_to(np.zeros(2), 2)


@pytest.mark.parametrize(
    ("op", "arguments", "message"),
    [
        ("cvtcolor", (RGB.astype(np.uint16), Code.BGR2HSV), "uint8, float16 or float32"),
        ("threshold", (RGB, 0, 1, Type.OTSU), "1 channel of uint8"),
        ("threshold", (GREY, 0, 1, Type.OTSU | Type.TRIANGLE), "at most one of OTSU"),
        ("threshold", (GREY, 0, 1, Type.BINARY | Type.TRUNC), "type must be one of"),
        ("threshold", (GREY, 0, 1, 0), "type must be one of"),
        ("threshold", (GREY, np.zeros(1), 1, Type.OTSU), "each of 2 images"),
        ("threshold", (GREY, FROZEN, 1, Type.OTSU), "thresh .* must be writable"),
        ("threshold", (GREY, 1, np.zeros(3), Type.BINARY), "maxval .* each of 2 images"),
        ("gamma_contrast", (RGB, -1), "gamma must be from 0"),
        ("gamma_contrast", (RGB, [1] * 5), "one for each channel"),
        ("brightness_contrast", (RGB, [1, 2, 3]), "each of 2 images"),
        ("brightness_contrast", (RGB, np.nan), "brightness must be finite"),
        ("color_twist", (GREY, np.eye(3, 4)), "3 or 4 channels"),
        ("color_twist", (RGB, np.eye(4, 3)), "3x4 matrix"),
        ("channelreorder", (RGB, [0, 1, 3]), "order must be under 3"),
        ("channelreorder", (RGB, [0] * 5), "1 to 4 numbers"),
        ("composite", (GREY, GREY, GREY), "foreground must have 3 channels"),
        ("composite", (RGB, RGB[:, :3], GREY), "background must be 5x4"),
        ("composite", (RGB, RGB, RGB), "fgmask must be .* 1 channels"),
        ("composite", (RGB, [RGB[0]] * 3, GREY), "background must hold 2 images"),
    ],
)
def test_refusals(op, arguments, message):
    with pytest.raises((TypeError, InvalidError), match=f"{op}: .*{message}"):
        getattr(cv, op)(*arguments)


def test_a_refused_call_leaves_the_levels_alone():
    levels = np.full(2, -3.0)
    for dst in (GREY[:, :2].copy(), np.broadcast_to(GREY, GREY.shape)):
        with pytest.raises(InvalidError, match="dst"):
            cv.threshold_into(dst, GREY, levels, 1, Type.OTSU)
    assert levels.tolist() == [-3, -3]
