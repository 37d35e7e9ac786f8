"""Padding, stacking and letterboxing, alone and within chains."""

import os
import random

import cv2
import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, ColorConversion, Interp

from .calls import download_images, upload
from .chains import DEVIATION, MEAN, apply, kernel_count
from .compare import assert_same_bits
from .reference import padded_crop, resize
from .samples import noise
from .views import Guarded

exhaustive = pytest.mark.exhaustive
each_border = pytest.mark.parametrize("border", Border, ids=lambda border: border.name)
SHAPES = [(20, 30), (41, 17), (1, 1), (8, 150)]


def images_of(device, shapes=SHAPES):
    images = [noise((*shape, 3)) for shape in shapes]
    return images, [upload(image, device) for image in images]


def offsets(values, device):
    """As CV-CUDA takes them."""
    return upload(np.int32(values).reshape(1, 1, -1, 1), device, "NHWC")


@each_border
def test_border_wider_than_the_image_equals_opencv(device, border):
    for shape in [(1, 1), (2, 3), (9, 40)]:
        image, value = noise((*shape, 3)), (7, 300, 2.5)
        result = cv.copymakeborder(
            upload(image, device), border, value, top=21, bottom=5, left=2200, right=93
        )
        wanted = cv2.copyMakeBorder(image, 21, 5, 2200, 93, int(border), value=value)
        assert_same_bits(result.numpy(), wanted)


@exhaustive
@each_border
def test_cvcuda_forms_for_ragged_batches(device, border):
    images, src = images_of(device)
    tops, lefts, value = [0, 3, 9, 1], [5, 0, 2, 7], [1, 2, 3]
    where = {"top": offsets(tops, device), "left": offsets(lefts, device)}

    def wanted(sizes, value):
        places = zip(images, lefts, tops, sizes, strict=True)
        return [padded_crop(im, (-x, -y, *size), border, value) for im, x, y, size in places]

    widths, heights = [40, 17, 8, 160], [20, 50, 11, 9]
    result = cv.copymakeborder(src, border, value, **where, out_heights=heights, out_widths=widths)
    each = wanted(zip(widths, heights, strict=True), value)
    for actual, pixels in zip(download_images(result), each, strict=True):
        assert_same_bits(actual, pixels)

    result = cv.copymakeborderstack(src, border, value, **where, out_height=43, out_width=99)
    assert result.layout == "NHWC"
    assert_same_bits(result.numpy(), np.stack(wanted([(99, 43)] * 4, value)))

    result = cv.padandstack(src, where["top"], where["left"], border, 9)
    assert_same_bits(result.numpy(), np.stack(wanted([(150, 41)] * 4, 9)))

    dst = Guarded(np.zeros((4, 50, 170, 3), np.uint8), device, "padded", 5)
    cv.padandstack_into(dst.tensor(), src, tops, lefts, border, 9)
    assert_same_bits(dst.read(), np.stack(wanted([(170, 50)] * 4, 9)))


@exhaustive
@each_border
@pytest.mark.parametrize("tops", [[500, -3, 0, -90], [500] * 4])
def test_images_that_do_not_show(device, border, tops):
    images, src = images_of(device)
    result = cv.padandstack(src, tops, -4, border, 9)
    places = zip(images, tops, strict=True)
    wanted = [padded_crop(image, (4, -top, 150, 41), border, 9) for image, top in places]
    assert_same_bits(result.numpy(), np.stack(wanted))


def test_stack(device):
    batch = noise((5, 6, 7, 3))
    src = upload(batch, device, "NHWC")
    for members in ([src[i] for i in range(5)], [src[:2], src[2], src[3:]]):
        result = cv.stack(members)
        assert result.layout == "NHWC"
        assert_same_bits(result.numpy(), batch)
    assert cv.stack([src[:0], src[:0]]).shape == (0, 6, 7, 3)


@exhaustive
def test_stack_of_planes_and_of_grey(device):
    planes = noise((4, 3, 6, 7), "int64")
    src = upload(planes, device, "NCHW")
    result = cv.stack([src[:1], src[1:]])
    assert result.layout == "NCHW"
    assert_same_bits(result.numpy(), planes)
    dst = upload(np.zeros_like(planes), device, "NCHW")
    assert cv.stack_into(dst, [src[2:], src[:2]]) is dst
    assert_same_bits(dst.numpy(), planes[[2, 3, 0, 1]])
    grey = cv.stack([upload(plane, device) for plane in planes[0]])
    assert_same_bits(grey.numpy(), planes[0, ..., None])


def letterboxed(image, size, value, interp=Interp.LINEAR):
    height, width = image.shape[:2]
    ratio = min(size[0] / width, size[1] / height)
    inner = max(round(width * ratio), 1), max(round(height * ratio), 1)
    rect = (-((size[0] - inner[0]) // 2), -((size[1] - inner[1]) // 2), *size)
    return padded_crop(resize(image, inner, interp).pixels, rect, Border.CONSTANT, value)


@exhaustive
@pytest.mark.parametrize("interp", [Interp.NEAREST, Interp.LINEAR, Interp.AREA])
def test_letterbox(device, interp):
    images, src = images_of(device, [*SHAPES, (48, 64), (400, 1)])
    result, scale, offset = cv.letterbox(src, (64, 48), (1, 2, 3), interp)
    wanted = [letterboxed(image, (64, 48), (1, 2, 3), interp) for image in images]
    assert_same_bits(result.numpy(), np.stack(wanted))
    assert scale.shape == offset.shape == (len(images), 2)
    dst = Guarded(np.zeros((len(images), 48, 64, 3), np.uint8), device, "planar", 1)
    cv.letterbox_into(dst.tensor(), src, (1, 2, 3), interp)
    assert_same_bits(dst.read(), np.stack(wanted))


@exhaustive
@pytest.mark.parametrize("shape", [(100, 333), (333, 100), (50, 50)])
def test_letterbox_maps_boxes_back(device, shape):
    image = np.zeros((*shape, 3), np.uint8)
    image[10:40, 20:45] = 255
    result, scale, offset = cv.letterbox(upload(image, device), 640, 0)
    rows, columns = np.nonzero(result.numpy()[..., 0] > 127)
    corners = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
    assert np.abs((corners - offset) / scale - [[20, 10], [45, 40]]).max() <= 0.5 / scale.min()


def normalised_planes(images, dtype):
    floats = cv.convertto(images, np.float32, 1 / 255)
    normalised = cv.normalize(floats, MEAN, DEVIATION, cv.NormalizeFlags.SCALE_IS_STDDEV)
    return cv.reformat(cv.convertto(normalised, dtype), "NCHW")


def normalised_model(batch, dtype):
    return np.moveaxis((batch / 255 - MEAN) / DEVIATION, -1, 1).astype(dtype)


def test_nv12_to_a_letterboxed_float16_batch_is_one_kernel(device):
    def prepare(frames):
        colour = cv.cvtcolor(frames, ColorConversion.YUV2RGB_NV12)
        return normalised_planes(cv.letterbox(colour, (160, 160), 114).images, np.float16)

    frames = noise((2, 162, 192, 1))
    src = upload(frames, device)
    assert kernel_count(prepare, src) == 1
    result = td.fuse(prepare)(src)
    assert (result.layout, result.dtype) == ("NCHW", np.float16)
    colours = [cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12) for frame in frames]
    wanted = np.stack([letterboxed(colour, (160, 160), 114) for colour in colours])
    # One level of the source is 0.017, and one step of a float16 at most 0.002.
    np.testing.assert_allclose(result.numpy(), normalised_model(wanted, np.float64), atol=0.001)


def test_ragged_batch_to_a_normalised_tensor_is_one_kernel(device):
    def prepare(images):
        return normalised_planes(cv.stack(cv.resize(images, size=(32, 24))), np.float32)

    images, src = images_of(device)
    assert kernel_count(prepare, src) == 1
    result = td.fuse(prepare)(src)
    assert isinstance(result, cv.Tensor)
    wanted = np.stack([resize(image, (32, 24)).pixels for image in images])
    np.testing.assert_allclose(result.numpy(), normalised_model(wanted, np.float64), atol=1e-6)


@exhaustive
@pytest.mark.parametrize("count", [0, 1, 70_000])
def test_batch_lengths(device, count):
    distinct, order = noise((7, 2, 5, 3)), np.arange(count) % 7
    result, scale, _ = cv.letterbox(upload(distinct[order], device), (4, 4), 9)
    wanted = np.stack([letterboxed(image, (4, 4), 9) for image in distinct])
    assert_same_bits(result.numpy(), wanted[order])
    assert scale.shape == (count, 2)
    src = [upload(image, device) for image in distinct]
    if count:
        result = cv.padandstack([src[i] for i in order], 1, order % 3, Border.WRAP)
        rects = [(-(i % 3), -1, 5, 2) for i in range(7)]
        wanted = np.stack([padded_crop(distinct[i], rects[i], Border.WRAP, 0) for i in range(7)])
        assert_same_bits(result.numpy(), wanted[order])


@exhaustive
def test_graph_replays_padding(device):
    def chain(dst, src):
        colour = cv.cvtcolor(src, ColorConversion.YUV2BGR_NV21)
        cv.letterbox_into(dst, colour, 114)

    src = [upload(noise((rows, 20, 1)), device) for rows in (12, 60)]
    dst = upload(np.zeros((2, 16, 16, 3), np.uint8), device)
    with td.ScopedCapture(device) as capture:
        td.fuse(chain)(dst, src)
    for image in src:
        cv.flip_into(image, image, 1)
    td.capture_launch(capture.graph)
    wanted = upload(np.zeros((2, 16, 16, 3), np.uint8), device)
    chain(wanted, src)
    assert_same_bits(dst.numpy(), wanted.numpy())


@exhaustive
@pytest.mark.parametrize("border", [Border.CONSTANT, Border.REFLECT])
def test_borders_take_their_own_images_parameters(device, border):
    def chain(src):
        padded = cv.copymakeborder(src, border, 100, top=2, left=40)
        return cv.brightness_contrast(padded, brightness=[0.5, 1.0, 2.0])

    src = upload(noise((3, 5, 7, 3)), device)
    assert kernel_count(chain, src) == 1
    assert_same_bits(td.fuse(chain)(src).numpy(), chain(src).numpy())


def random_step(rng, width, height):
    """A step, and the size after it."""
    size = rng.randint(1, 40), rng.randint(1, 40)
    kind = rng.choice(["pad", "pad", "crop", "flip", "resize", "resize", "point", "blur"])
    if kind == "pad":
        params = {"border_mode": rng.choice(list(Border)), "border_value": [1, 50, 200]}
        params |= {"top": rng.randint(-9, 20), "left": rng.randint(-9, 20)}
        return ("copymakeborderstack", params | {"out_width": size[0], "out_height": size[1]}), size
    if kind == "crop":
        x, y = rng.randrange(width), rng.randrange(height)
        size = rng.randint(1, width - x), rng.randint(1, height - y)
        return ("customcrop", {"rect": (x, y, *size)}), size
    if kind == "resize":
        return ("resize", {"size": size, "interp": rng.choice([1, 2])}), size
    steps = {
        "flip": ("flip", {"flipCode": rng.randint(-1, 1)}),
        "point": ("convertto", {"dtype": rng.choice(["uint8", "float32"]), "scale": 0.7}),
        "blur": ("gaussian", {"kernel_size": 3, "sigma": 1, "border": rng.choice(list(Border))}),
    }
    return steps[kind], (width, height)


@exhaustive
@pytest.mark.parametrize("group", range(8))
def test_random_chains_with_padding(device, group):
    """On the CPU's own rows a chain costs no compilation, so there are many."""
    is_cheap = device == "cpu" and os.getenv("TREADLE_IMAGE_KERNELS") != "cuda"
    for seed in range(1000 * group, 1000 * group + (250 if is_cheap else 3)):
        rng = random.Random(seed)
        size, steps, src = (22, 14), [], upload(noise((2, 14, 22, 3)), device)
        if rng.random() < 0.3:
            steps.append(("cvtcolor", {"code": ColorConversion.YUV2RGB_I420}))
            src = upload(noise((2, 21, 22, 1)), device)
        if rng.random() < 0.3:
            src = [src[0], src[1]]
        for _ in range(rng.randint(2, 6)):
            step, size = random_step(rng, *size)
            steps.append(step)
        steps.append(("stack", {}))
        assert_same_bits(td.fuse(apply)(steps, src).numpy(), apply(steps, src).numpy(), str(steps))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: cv.stack([x, x[1:]]), "stack: .* image 0 is 5x4 and image 1 is 5x3"),
        (lambda x: cv.copymakeborder(x, top=-1), "top must be from 0"),
        (lambda x: cv.copymakeborder(x, bottom=1, out_heights=9), "not both"),
        (lambda x: cv.copymakeborder(x, left=1 << 24), "at most 16777216 on a side"),
        (lambda x: cv.copymakeborder_into(x.copy(), x, top=1), "at least 5x5"),
        (lambda x: cv.padandstack([x, x], [1, 2, 3], 0), "each of 2 images"),
        (lambda x: cv.letterbox(x, (0, 4)), "size must be from 1"),
    ],
)
def test_errors(call, message):
    with pytest.raises(RuntimeError, match=message):
        call(noise((4, 5, 3)))
