"""cvtcolor to and from YUV 4:2:0 and 4:2:2."""

import cv2
import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import ColorConversion

from .calls import download_images, upload
from .chains import kernel_count
from .compare import assert_same_bits
from .reference import as_hwc
from .samples import noise
from .views import ARRANGEMENTS, Guarded

DECODING = [code for code in ColorConversion if 90 <= code <= 124]
ENCODING = [code for code in ColorConversion if 127 <= code <= 134 or 140 <= code <= 147]
USUAL = [ColorConversion.YUV2RGB_NV12, ColorConversion.BGR2YUV_I420]
PACKINGS = [
    *USUAL,
    ColorConversion.YUV2BGRA_YV12,
    ColorConversion.YUV2BGR_UYVY,
    ColorConversion.YUV2RGB_YVYU,
    ColorConversion.RGBA2YUV_NV21,
]
# With half of 6 rows odd, a chroma plane starts in the middle of a row.
SIZES = [(2, 2), (30, 6), (32, 4), (98, 10), (530, 14), (3100, 2)]


def each_code(codes, usual=()):
    marks = {code: () if code in usual else pytest.mark.exhaustive for code in codes}
    params = [pytest.param(code, id=code.name, marks=marks[code]) for code in codes]
    return pytest.mark.parametrize("code", params)


def frames(code, size, count=2, seed=0):
    width, height = size
    if code in ENCODING:
        return noise((count, height, width, code.name.index("2")), seed=seed)
    rows, channels = (height, 2) if code >= 107 else (height // 2 * 3, 1)
    return noise((count, rows, width, channels), seed=seed)


def opencv(frame, code):
    frame = np.ascontiguousarray(frame)
    if code < 140:
        return as_hwc(cv2.cvtColor(frame, int(code)))
    # OpenCV makes only separate planes of chroma.
    planes = "YV12" if "NV21" in code.name else "I420"
    result = cv2.cvtColor(frame, getattr(cv2, f"COLOR_{code.name.split('_')[0]}_{planes}"))
    chroma = result[len(frame) :]
    chroma[...] = chroma.reshape(2, -1).T.reshape(chroma.shape)
    return as_hwc(result)


def expected(batch, code):
    return np.stack([opencv(frame, code) for frame in batch])


@each_code([*DECODING, *ENCODING], USUAL)
def test_equals_opencv(device, code):
    for size in SIZES:
        batch = frames(code, size)
        result = cv.cvtcolor(upload(batch, device), code)
        assert_same_bits(result.numpy(), expected(batch, code), str(size))


@each_code([code for code in DECODING if code >= 107])
def test_422_as_one_channel(device, code):
    batch = frames(code, (70, 3))
    result = cv.cvtcolor(upload(batch.reshape(2, 3, 140, 1), device), code)
    assert_same_bits(result.numpy(), expected(batch, code))


@each_code(PACKINGS)
@pytest.mark.parametrize("kind", ARRANGEMENTS)
def test_strides(device, code, kind):
    batch = frames(code, (70, 6))
    wanted = expected(batch, code)
    for offset, (first, second) in enumerate([(kind, "dense"), ("dense", kind)], 1):
        src = Guarded(batch, device, first, offset)
        dst = Guarded(np.zeros_like(wanted), device, second, 3 * offset)
        cv.cvtcolor_into(dst.tensor(), src.tensor(), code)
        assert_same_bits(dst.read(), wanted, f"{first} to {second}")


@each_code(PACKINGS)
def test_ragged_batch(device, code):
    images = [frames(code, size)[0] for size in SIZES]
    results = download_images(cv.cvtcolor([upload(image, device) for image in images], code))
    for image, result in zip(images, results, strict=True):
        assert_same_bits(result, opencv(image, code))


@each_code(USUAL, USUAL)
@pytest.mark.parametrize("count", [0, pytest.param(70_000, marks=pytest.mark.exhaustive)])
def test_empty_and_long_batches(device, code, count):
    distinct, order = frames(code, (4, 2), 7), np.arange(count) % 7
    result = cv.cvtcolor(upload(distinct[order], device), code)
    assert_same_bits(result.numpy(), expected(distinct, code)[order])


@each_code(USUAL)
def test_large_frame_on_several_threads(code):
    batch, threads = frames(code, (70_002, 22), 1), td.get_num_threads()
    td.set_num_threads(5)
    try:
        assert_same_bits(cv.cvtcolor(batch, code).numpy(), expected(batch, code))
    finally:
        td.set_num_threads(threads)


@each_code([code for code in PACKINGS if code in DECODING], USUAL)
@pytest.mark.parametrize("flip", [0, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_crops_at_odd_corners_and_flips_fuse(device, code, flip):
    batch = frames(code, (300, 10))
    for x, y, width, height in [(1, 1, 298, 8), (3, 2, 65, 7), (2, 3, 33, 1), (299, 9, 1, 1)]:

        def chain(src, rect=(x, y, width, height)):
            return cv.flip(cv.customcrop(cv.cvtcolor(src, code), rect), flip)

        wanted = np.flip(expected(batch, code)[:, y : y + height, x : x + width], 1 + flip)
        assert_same_bits(td.fuse(chain)(upload(batch, device)).numpy(), wanted)
        assert kernel_count(chain, upload(batch, device)) == 1


@each_code([code for code in PACKINGS if code in DECODING])
@pytest.mark.parametrize("interp", [0, 1, 2, 3])
def test_resizing_fuses(device, code, interp):
    src = upload(frames(code, (140, 36)), device)
    for size in [(70, 18), (33, 7), (100, 30), (201, 50)]:

        def chain(src, size=size):
            part = cv.customcrop(cv.cvtcolor(src, code), (1, 1, 138, 34))
            return cv.resize(part, size=size, interp=interp)

        assert_same_bits(td.fuse(chain)(src).numpy(), chain(src).numpy(), str(size))
        assert kernel_count(chain, src) == 1


@pytest.mark.exhaustive
def test_round_trip_between_other_operators(device):
    def chain(src):
        colour = cv.flip(cv.convertto(src, np.uint8, 255), -1)
        packed = cv.cvtcolor(colour, ColorConversion.RGB2YUV_NV12)
        colour = cv.cvtcolor(cv.flip(packed, 1), ColorConversion.YUV2BGR_I420)
        return cv.center_crop(cv.gaussian(colour, (3, 3), (1, 1)), (11, 5))

    src = upload(noise((2, 18, 44, 3), "float32"), device)
    assert_same_bits(td.fuse(chain)(src).numpy(), chain(src).numpy())
    assert kernel_count(chain, src) == 4


@pytest.mark.parametrize(
    ("code", "shape", "dtype", "wanted"),
    [
        ("YUV2RGB_NV12", (7, 4, 1), "uint8", r"\(H \* 3 / 2, W, 1\)"),
        ("YUV2RGB_I420", (6, 5, 1), "uint8", "even H and W"),
        ("YUV2GRAY_420", (6, 4, 1), "uint16", "of uint8"),
        ("YUV2RGB_YUY2", (4, 6, 1), "uint8", "even W"),
        ("YUV2RGB_UYVY", (4, 4, 3), "uint8", r"\(H, W, 2\)"),
        ("RGB2YUV_NV12", (3, 4, 3), "uint8", "even H and W"),
        ("RGBA2YUV_I420", (4, 4, 3), "uint8", r"\(H, W, 4\)"),
    ],
)
def test_wrong_sources_are_refused(code, shape, dtype, wanted):
    with pytest.raises(RuntimeError, match=f"cvtcolor: src must be .*{wanted}.* for code"):
        cv.cvtcolor(np.zeros(shape, dtype), ColorConversion[code])


def test_images_with_two_planes_are_decoded(device):
    packed = np.random.default_rng(0).integers(0, 256, (9, 8), np.uint8)
    planes = [td.array(part, device=device) for part in (packed[:6], packed[6:].reshape(3, 4, 2))]
    image, code = cv.as_image(planes, cv.Format.NV12), ColorConversion.YUV2RGB_NV12
    expected = cv2.cvtColor(packed, cv2.COLOR_YUV2RGB_NV12)
    assert_same_bits(cv.cvtcolor(image, code).numpy(), expected)
    out = td.zeros((6, 8, 3), np.uint8, device)
    assert_same_bits(cv.cvtcolor_into(out, src=image, code=code).numpy(), expected)
    batch = cv.as_images([planes, planes])
    assert_same_bits(cv.stack(cv.cvtcolor(batch, code)).numpy(), np.stack([expected] * 2))
    as_bt709 = cv.advcvtcolor(packed, code, cv.ColorSpec.BT709).numpy()
    assert_same_bits(cv.advcvtcolor(image, code, cv.ColorSpec.BT709).numpy(), as_bt709)
    with pytest.raises(ValueError, match="from NV12 or NV21"):
        cv.cvtcolor(image, ColorConversion.GRAY2BGR)
    with pytest.raises(ValueError, match="even"):
        cv.cvtcolor(cv.as_image([planes[0][:5], planes[1]]), code)
