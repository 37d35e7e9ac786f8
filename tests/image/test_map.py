"""cv.map, and sampling images in kernels."""

import cv2
import numpy as np
import pytest

import treadle as td
import treadle.cv as cv

RANDOM = np.random.default_rng(5)
FRAMES = RANDOM.integers(0, 256, (3, 21, 37, 3), np.uint8)


@td.func
def spread(pixel: td.vec3ub, gain: float, floor: td.vec2):
    low, high = float(td.min(pixel)), float(td.max(pixel))
    return td.max(td.vec2(low, high - low) * gain, floor)


def spread_model(image, gain, floor):
    low, high = image.min(-1), image.max(-1)
    return np.maximum(np.stack([low, high - low], -1) * np.float32(gain), np.float32(floor))


def on(device, values):
    return td.array(values, device=device)


def test_a_function_changes_the_type_and_the_channels(device):
    for image, gain in ((FRAMES, 2), (FRAMES[1], 0.25)):
        result = cv.map(spread, on(device, image), gain=gain, floor=td.vec2(30, 5))
        np.testing.assert_array_equal(
            result.numpy(), spread_model(image, gain, (30, 5)), strict=True
        )


@td.func
def solarise(pixel: td.vec3ub):
    for c in range(3):
        if pixel[c] > 127:
            pixel[c] = 255 - pixel[c]
    return pixel


def test_functions_fuse_on_both_sides_of_a_resize(device):
    def chain(frames):
        x = cv.resize(cv.map(solarise, frames), size=(50, 30))
        return cv.flip(cv.map(spread, cv.map(solarise, x), gain=0.5, floor=td.vec2()), 1)

    def model(image):
        return np.where(image > 127, 255 - image, image)

    frames = on(device, FRAMES)
    resized = np.stack([cv2.resize(model(frame), (50, 30)) for frame in FRAMES])
    expected = spread_model(model(resized), 0.5, 0)[:, :, ::-1]
    np.testing.assert_array_equal(td.fuse(chain)(frames).numpy(), expected)
    assert td.explain(td.fuse(chain), frames).count("kernel") == 1


@td.func
def darkest_over(a: td.vec3ub, b: td.uint8, table: td.array[td.int16]):
    return table[td.min(a)] // td.int16(b)


def test_several_images_and_a_table(device):
    divisors = RANDOM.integers(1, 9, (3, 21, 37, 1), np.uint8)
    table = RANDOM.integers(-900, 900, 256, np.int16)
    expected = table[FRAMES.min(-1, keepdims=True)] // divisors
    planar = cv.as_tensor(on(device, FRAMES.transpose(0, 3, 1, 2)), "NCHW")
    result = cv.map(darkest_over, planar, on(device, divisors), table=on(device, table))
    assert result.layout == "NCHW"
    np.testing.assert_array_equal(result.numpy(), expected.transpose(0, 3, 1, 2), strict=True)

    images = [[on(device, x[i, i:, : 30 + i]) for i in range(3)] for x in (FRAMES, divisors)]
    for i, image in enumerate(cv.map(darkest_over, *images, table=on(device, table))):
        np.testing.assert_array_equal(image.cpu(), expected[i, i:, : 30 + i, 0])


@td.func
def blend(a: td.vec3, b: td.vec3ub, weight: td.float16):
    return td.lerp(a, td.vec3(b), float(weight))


def test_three_images_are_one_pass(device):
    @td.fuse
    def chain(a, b, weights):
        return cv.map(blend, cv.convertto(a, np.float32), b, weights)

    others = RANDOM.integers(0, 256, FRAMES.shape, np.uint8)
    weights = np.float16(RANDOM.integers(0, 5, (3, 21, 37, 1)) / 4)
    expected = FRAMES + (np.float32(others) - FRAMES) * weights
    planar = cv.as_tensor(on(device, others.transpose(0, 3, 1, 2)), "NCHW")
    arguments = on(device, FRAMES), planar, on(device, weights)
    np.testing.assert_array_equal(chain(*arguments).numpy(), expected)
    assert td.explain(chain, *arguments).count("kernel") == 1

    ragged = [[on(device, x[i, i:, : 30 + i]) for i in range(3)] for x in (FRAMES, others, weights)]
    for i, image in enumerate(chain(*ragged)):
        np.testing.assert_array_equal(image.cpu(), expected[i, i:, : 30 + i])
    with pytest.raises(ValueError, match="the third image"):
        chain(*arguments[:2], on(device, weights[:, 1:]))


@pytest.mark.exhaustive
def test_a_ragged_batch_is_one_pass(device):
    images = [FRAMES[i, : 5 + i, i:] for i in range(3)]
    results = cv.map(solarise, [on(device, image) for image in images])
    for image, result in zip(images, results, strict=True):
        np.testing.assert_array_equal(result.cpu(), np.where(image > 127, 255 - image, image))
    assert cv.map(solarise, on(device, FRAMES[:0])).shape == (0, 21, 37, 3)


def test_a_fault_names_its_line(device):
    @td.func
    def inverse(pixel: td.uint8):
        return 255 // pixel

    with pytest.raises(ZeroDivisionError, match="255 // pixel"):
        cv.map(inverse, td.zeros((4, 4), td.uint8, device)).numpy()


def test_a_map_is_differentiable(device):
    @td.func
    def energy(pixel: td.vec3):
        return td.dot(pixel, pixel)

    image = td.array(FRAMES[0], float, device=device, requires_grad=True)
    with td.Tape() as tape:
        result = cv.map(energy, image)
    tape.backward(grads={result: td.ones_like(result)})
    np.testing.assert_array_equal(image.grad.numpy(), 2.0 * FRAMES[0])


@td.func
def gives_a_matrix(pixel: td.vec3ub):
    return td.mat22(float(pixel[0]))


@pytest.mark.parametrize(
    ("function", "images", "message"),
    [
        (lambda pixel: pixel, [FRAMES], "@func"),
        (solarise, [FRAMES.astype(np.float32)], r"solarise cannot be called with \(vec3f\)"),
        (gives_a_matrix, [FRAMES], "a vector of up to 4"),
        (solarise, [np.zeros((4, 4, 5), np.uint8)], "from 1 to 4 channels"),
    ],
)
def test_mistakes_are_named(function, images, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cv.map(function, *images)


@td.kernel
def sample_both(
    image: td.array2d[td.vec3ub], at: td.array[td.vec2], border: int, out: td.array2d[td.vec3]
):
    i = td.tid()
    out[0, i] = cv.sample_linear(image, at[i].x, at[i].y, border)
    out[1, i] = cv.sample_cubic(image, at[i].x, at[i].y, border)


@pytest.mark.parametrize("border", list(cv.Border))
def test_sampling_agrees_with_remap(device, border):
    # OpenCV may round a coordinate to a 32nd of a pixel.
    at = (RANDOM.integers(-50 * 32, 90 * 32, (2000, 2)) / 32).astype(np.float32)
    wild = np.float32([[np.nan, 1], [np.inf, -np.inf], [1e30, -1e30]])
    out = td.zeros((2, len(at) + len(wild)), td.vec3, device)
    points = td.array(np.vstack([at, wild]), td.vec2, device=device)
    image = td.array(FRAMES[0], td.vec3ub, device=device)
    td.launch(sample_both, len(points), [image, points, int(border), out])
    padded = cv2.copyMakeBorder(np.float32(FRAMES[0]), *[100] * 4, int(border))
    for row, interp in enumerate((cv2.INTER_LINEAR, cv2.INTER_CUBIC)):
        expected = cv2.remap(padded, at[None] + 100, None, interp)
        np.testing.assert_allclose(out.numpy()[row, : len(at)], expected[0], atol=1e-3)
