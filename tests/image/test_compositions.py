"""The operators that are several others in one call."""

import numpy as np
import pytest

import treadle.cv as cv
from treadle.cv import Border, ChannelManip, Interp

from .calls import download_images, interleaved, upload
from .chains import kernel_count
from .compare import assert_same_bits
from .reference import normalize, padded_crop, resize, saturate
from .samples import noise

exhaustive = pytest.mark.exhaustive
SHAPES = [(20, 30), (41, 17), (1, 1), (8, 150)]


def images_of(device):
    images = [noise((*shape, 3)) for shape in SHAPES]
    return images, cv.as_images([upload(image, device) for image in images])


class TestResizeCropConvertReformat:
    @pytest.mark.parametrize("interp", [Interp.LINEAR, pytest.param(0, marks=exhaustive)])
    def test_ragged_batch(self, device, interp):
        images, src = images_of(device)
        options = {"manip": ChannelManip.REVERSE, "scale": 0.5, "offset": -3.0}

        def run(src):
            rect, result = cv.RectI(3, 2, 30, 20), {"layout": "NCHW", "data_type": cv.Type.F32}
            return cv.resize_crop_convert_reformat(src, (40, 25), interp, rect, **result, **options)

        resized = np.stack([resize(image, (40, 25), interp).pixels for image in images])
        wanted = np.moveaxis(resized[:, 2:22, 3:33, ::-1] * np.float32(0.5) - 3, -1, 1)
        assert run(src).layout == "NCHW"
        assert_same_bits(run(src).numpy(), wanted)
        assert kernel_count(run, src) == 1
        dst = upload(np.zeros_like(wanted), device, "NCHW")
        cv.resize_crop_convert_reformat_into(dst, src, (40, 25), interp, cropPos=(3, 2), **options)
        assert_same_bits(dst.numpy(), wanted)

    @exhaustive
    @pytest.mark.parametrize("channels", [1, 3, 4])
    def test_defaults_keep_the_type_and_layout(self, device, channels):
        image = noise((20, 30, channels))
        src = upload(image, device, "HWC")
        result = cv.resize_crop_convert_reformat(src, (9, 8), 1, (1, 0, 8, 8), manip=1)
        assert result.layout == "HWC"
        assert_same_bits(result.numpy(), resize(image, (9, 8)).pixels[:, 1:, ::-1])

    @exhaustive
    def test_without_rounding(self, device):
        image = noise((20, 30, 3))
        result = cv.resize_crop_convert_reformat(
            upload(image, device), (9, 8), 1, (0, 0, 9, 8), data_type="float32", srcCast=False
        )
        wanted = resize(image.astype(np.float32), (9, 8)).pixels
        np.testing.assert_allclose(result.numpy(), wanted, atol=255e-5)

    def test_rectangle_outside_is_refused(self):
        with pytest.raises(RuntimeError, match="inside the 9x8 image"):
            cv.resize_crop_convert_reformat(noise((4, 4, 3)), (9, 8), 1, (2, 0, 8, 8))


class TestCropFlipNormalizeReformat:
    @exhaustive
    @pytest.mark.parametrize("border", Border, ids=lambda border: border.name)
    @pytest.mark.parametrize(("layout", "dtype"), [("NCHW", "float32"), ("NHWC", "uint8")])
    @pytest.mark.parametrize("sizes", [[(16, 12)] * 4, [(16, 12), (3, 20), (25, 2), (1, 1)]])
    def test_equals_the_model(self, device, border, layout, dtype, sizes):
        images, src = images_of(device)
        corners, codes = [(2, 3), (-5, 35), (-3, -3), (200, 0)], [1, 0, -1, 2]
        rects = [(*corner, *size) for corner, size in zip(corners, sizes, strict=True)]
        numbers = [[10, 20, 30], [2.0, 3.0, 4.0]]
        options = {"globalscale": 1.5, "globalshift": 4.0, "epsilon": 0.1, "flags": 1}
        wanted = np.zeros((4, 12, 16, 3), dtype)
        for image, rect, code, place in zip(images, rects, codes, wanted, strict=True):
            part = padded_crop(image, rect, border, 77)
            part = np.flip(part, {1: 1, 0: 0, -1: (0, 1), 2: ()}[code])[:12, :16]
            values = normalize(part.astype(np.float32), *numbers, **options).pixels
            place[: part.shape[0], : part.shape[1]] = saturate(values, dtype)

        arguments = [
            upload(np.int32(rects).reshape(4, 1, 1, 4), device, "NHWC"),
            upload(np.int32(codes), device, "N"),
            *(upload(np.float32(n).reshape(1, 1, 1, 3), device, "NHWC") for n in numbers),
        ]
        options |= {"border": border, "bvalue": 77}
        shape = (4, 3, 12, 16) if layout == "NCHW" else wanted.shape

        def run(src):
            return cv.crop_flip_normalize_reformat(src, shape, dtype, layout, *arguments, **options)

        assert_same_bits(interleaved(run(src).numpy(), layout), wanted)
        assert kernel_count(run, src) == (1 if len(set(sizes)) == 1 else 2)
        dst = upload(np.ones(shape, dtype), device, layout)
        cv.crop_flip_normalize_reformat_into(dst, src, *arguments, **options)
        assert_same_bits(interleaved(dst.numpy(), layout), wanted)

    @pytest.mark.parametrize(
        ("shape", "rect", "message"),
        [((2, 4, 4, 3), (0, 0, 4, 4), "N and C of src"), ((1, 4, 4, 3), (0, 0, 0, 4), "a pixel")],
    )
    def test_errors(self, shape, rect, message):
        with pytest.raises(RuntimeError, match=message):
            cv.crop_flip_normalize_reformat([noise((4, 4, 3))], shape, "f4", "NHWC", rect, 2, 0, 1)


def rectangles(count, width, height, **options):
    """Those that random_resized_crop takes, read from images whose pixels are their (x, y)."""
    places = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.uint8)
    src = np.broadcast_to(places, (count, height, width, 2))
    result = cv.random_resized_crop(src, size=(width, height), interp=Interp.NEAREST, **options)
    first, last = result.numpy()[:, 0, 0].astype(int), result.numpy()[:, -1, -1].astype(int)
    return np.hstack([first, last + 1 - first])


class TestRandomResizedCrop:
    @exhaustive
    def test_resizes_its_rectangles_on_any_device(self, device):
        batch = noise((5, 40, 60, 3))
        result = cv.random_resized_crop(upload(batch, device), (5, 16, 24, 3), seed=7).numpy()
        ragged = cv.random_resized_crop([upload(x, device) for x in batch], [(24, 16)] * 5, seed=7)
        assert_same_bits(np.stack(download_images(ragged)), result)
        for image, (x, y, w, h), pixels in zip(
            batch, rectangles(5, 60, 40, seed=7), result, strict=True
        ):
            assert_same_bits(pixels, resize(image[y : y + h, x : x + w], (24, 16)).pixels)

    @exhaustive
    def test_rectangles_fill_their_ranges(self):
        bounds = {"min_scale": 0.1, "max_scale": 0.4, "min_ratio": 0.5, "max_ratio": 2.0}
        x, y, width, height = rectangles(600, 100, 100, **bounds, seed=1).T
        quartiles = [0, 0.25, 0.5, 0.75, 1]
        for values, low, high in [
            (width * height / 100**2, 0.1, 0.4),
            (np.log2(width / height), -1, 1),
            (x / (100 - width), 0, 1),
            (y / (100 - height), 0, 1),
        ]:
            shares = (np.quantile(values, quartiles) - low) / (high - low)
            np.testing.assert_allclose(shares, quartiles, atol=0.06)

    @exhaustive
    def test_seeds(self):
        draws = [rectangles(8, 60, 40, seed=seed).tolist() for seed in (0, 0, 1, 2, 2)]
        assert draws[3] == draws[4]
        assert len({str(draw) for draw in draws}) == 4

    @exhaustive
    def test_takes_the_middle_where_nothing_fits(self):
        assert rectangles(1, 200, 6, min_scale=0.9).tolist() == [[96, 0, 8, 6]]

    def test_empty_batch_and_wrong_bounds(self):
        assert cv.random_resized_crop(noise((0, 4, 4, 3)), size=(2, 3)).shape == (0, 3, 2, 3)
        with pytest.raises(RuntimeError, match="must not exceed"):
            cv.random_resized_crop(noise((4, 4, 3)), size=(2, 3), min_scale=0.5, max_scale=0.2)
