"""How operators read their arguments. tests/image checks the pixels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td
from treadle import cv

RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.integers(0, 256, (9, 8, 3), np.uint8)
OTHER = RANDOM.integers(0, 256, (6, 11, 3), np.uint8)
BATCH = RANDOM.integers(0, 256, (2, 9, 8, 3), np.uint8)


def assert_images(batch, expected):
    assert isinstance(batch, cv.ImageBatchVarShape)
    for image, reference in zip(batch, expected, strict=True):
        assert_array_equal(image.cpu(), np.asarray(reference), strict=True)


@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 3), (2, 4, 5, 3)])
def test_plain_array_keeps_its_rank(device, shape):
    result = cv.flip(td.zeros(shape, np.uint8, device), 0)
    assert (type(result), result.shape, result.device) == (cv.Tensor, shape, device)


def test_every_argument_has_a_keyword():
    dst = np.empty_like(IMAGE)
    assert cv.flip_into(flipCode=1, src=IMAGE, dst=dst, stream=None) is dst
    assert_array_equal(dst, IMAGE[:, ::-1])


def test_into_takes_a_list():
    dst = [np.empty_like(IMAGE), np.empty_like(OTHER)]
    assert cv.flip_into(dst, [IMAGE, OTHER], 0) is dst
    assert_array_equal(dst[1], OTHER[::-1])


@pytest.mark.parametrize(
    "codes", [[0, 1], [[0], [1]], range(2), np.array([0, 1], "u1"), [np.int64(0), np.int32(1)]]
)
def test_spellings_of_one_number_for_each_image(codes):
    assert_array_equal(cv.flip(BATCH, codes).numpy(), [BATCH[0, ::-1], BATCH[1, :, ::-1]])


def test_parameter_tensor_may_be_on_any_device(device):
    codes = cv.as_tensor(td.array([[0], [1]], int, device=device), "NC")
    assert_images(cv.flip([IMAGE, OTHER], codes), [IMAGE[::-1], OTHER[:, ::-1]])


def test_flat_pair_serves_both_images_of_a_batch_of_two():
    expected = [cv.gaussian(image, (3, 5), (1, 2)).numpy() for image in BATCH]
    assert_array_equal(cv.gaussian(BATCH, [3, 5], np.array([1.0, 2.0])).numpy(), expected)


def test_one_number_serves_for_a_pair():
    expected = [cv.gaussian(BATCH[i], (k, k), (2, 2)).numpy() for i, k in enumerate((3, 5))]
    assert_array_equal(cv.gaussian(BATCH, [[3], [5]], 2).numpy(), expected)


@pytest.mark.parametrize("sigma", [(1.1, 1.1), (2, 2)])
def test_both_signatures_take_both_kinds_of_source(sigma):
    border = cv.Border.REFLECT
    expected = [cv.gaussian(image, (5, 5), sigma, border).numpy() for image in BATCH]
    per_image = (np.full((2, 2), 5, np.int32), np.array([sigma, sigma], float))
    assert_images(cv.gaussian(list(BATCH), (5, 5), sigma, border), expected)
    assert_images(cv.gaussian(list(BATCH), (7, 7), *per_image, border), expected)
    assert_array_equal(cv.gaussian(BATCH, (7, 7), *per_image, border).numpy(), expected)


def test_spellings_of_a_size():
    expected = cv.resize(BATCH, (2, 4, 6, 3)).numpy()
    assert_array_equal(cv.resize(BATCH, size=(6, 4)).numpy(), expected)
    assert_images(cv.resize(BATCH, [(6, 4), (6, 4)]), expected)
    assert_images(cv.resize(list(BATCH), (6, 4)), expected)
    assert_images(cv.resize(BATCH[:1], sizes=[(6, 4)]), expected[:1])


def test_spellings_of_a_rectangle():
    for rect in (cv.RectI(1, 2, 3, 4), (1, 2, 3, 4)):
        assert_array_equal(cv.customcrop(IMAGE, rect).numpy(), IMAGE[2:6, 1:4])
    rects = [cv.RectI(0, 0, 2, 2), cv.RectI(1, 1, 3, 1)]
    assert_images(cv.customcrop([IMAGE, OTHER], rects), [IMAGE[:2, :2], OTHER[1:2, 1:4]])


def test_spellings_of_an_array_parameter(device):
    image = td.array(IMAGE, float, device=device)
    tensor = cv.as_tensor(td.array([[[1, 2, 3]]], float, device=device), "HWC")
    for base in ([1, 2, 3], np.array([1.0, 2.0, 3.0]), tensor):
        result = cv.normalize(image, base, 2, cv.NormalizeFlags.SCALE_IS_STDDEV)
        assert_array_equal(result.numpy(), (IMAGE - np.array([1.0, 2.0, 3.0])) / 2)
    assert_array_equal(cv.normalize(image, 0, 2, flags=None).numpy(), IMAGE * 2.0)


@pytest.mark.parametrize("dtype", [np.float32, "float32", cv.Type.F32])
def test_spellings_of_a_dtype(dtype):
    assert_array_equal(cv.convertto(IMAGE, dtype).numpy(), IMAGE.astype("f4"), strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cv.flip(), "flip: .*'src'"),
        (lambda: cv.flip(IMAGE), "flip: .*'flipCode'"),
        (lambda: cv.flip(IMAGE, 0, None), "flip: .*positional"),
        (lambda: cv.flip(IMAGE, 0, flipCode=0), "two values for 'flipCode'"),
        (lambda: cv.flip(IMAGE, code=0), "no parameter 'code'"),
        (lambda: cv.flip("photo.png", 0), "flip: src: .*got str"),
        (lambda: cv.flip_into(None, IMAGE, 0), "flip_into: dst: "),
        (lambda: cv.flip(IMAGE, 0.5), "flipCode: takes integers"),
        (lambda: cv.flip(IMAGE, cv.Border.WRAP), "flipCode: takes numbers"),
        (lambda: cv.flip(BATCH, [[0], 1]), "flipCode: .*one shape"),
        (lambda: cv.flip(BATCH, []), "flipCode: takes 1 number"),
        (lambda: cv.flip(IMAGE, 0, stream=0), "flip: stream"),
        (lambda: cv.gaussian(IMAGE, 3, 1, cv.Interp.LINEAR), "border: .*member of Border"),
        (lambda: cv.gaussian([IMAGE], (3, 3), (1.5, 1.5), "wrap"), "border: .*member of Border"),
        (lambda: cv.resize(IMAGE), "exactly one of shape, sizes or size"),
        (lambda: cv.resize(IMAGE, (2, 2, 3), size=(2, 2)), "exactly one of"),
        (lambda: cv.resize_into(IMAGE.copy(), IMAGE, size=(8, 9)), "no parameter 'size'"),
        (lambda: cv.convertto(IMAGE, "U3"), "convertto: dtype: "),
        (lambda: cv.reformat(IMAGE, 3), "reformat: layout: "),
    ],
)
def test_no_signature_fits(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cv.flip(IMAGE, 2**32), "flip: flipCode: .*4294967296"),
        (lambda: cv.flip(IMAGE, 10**400), "flip: flipCode: "),
        (lambda: cv.flip(BATCH, [0, 1, 0]), "flipCode: .*each of 2 images, got 3"),
        (lambda: cv.flip([IMAGE, IMAGE.astype("f4")], 0), "flip: src: .*float32"),
        (lambda: cv.gaussian(IMAGE, 4, 1), "gaussian: kernel_size.*odd"),
        (lambda: cv.gaussian(IMAGE, 3, float("nan")), "gaussian: sigma"),
        (lambda: cv.gaussian(IMAGE, 3, 1, 9), "gaussian: border: .*REFLECT101"),
        (lambda: cv.resize(IMAGE, (4, 4, 1)), "^resize: shape"),
        (lambda: cv.resize(IMAGE, (2**32 + 4, 4, 3)), "^resize: shape"),
    ],
)
def test_wrong_value_is_both_kinds_of_error(call, message):
    with pytest.raises(ValueError, match=message) as caught:
        call()
    assert isinstance(caught.value, RuntimeError)


def test_member_that_is_not_implemented_is_named():
    with pytest.raises(NotImplementedError, match=r"ColorConversion\.BGR2Lab is not implemented"):
        cv.cvtcolor(IMAGE, cv.ColorConversion.BGR2Lab)
    with pytest.raises(NotImplementedError, match=r"resize: interp: Interp\.LANCZOS.*CUBIC"):
        cv.resize(IMAGE, size=(2, 2), interp=cv.Interp.LANCZOS)


def test_mixed_devices_are_both_named(gpu):
    with pytest.raises(ValueError, match=f"(?=.*cpu)(?=.*{gpu})"):
        cv.flip_into(IMAGE.copy(), td.array(IMAGE, device=gpu), 0)
