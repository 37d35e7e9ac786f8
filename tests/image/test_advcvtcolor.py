"""advcvtcolor, against the standards' formulas."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import ColorConversion, ColorSpec

from .calls import upload
from .samples import noise

RED_AND_BLUE = {
    ColorSpec.BT601: (0.299, 0.114),
    ColorSpec.BT709: (0.2126, 0.0722),
    ColorSpec.BT2020: (0.2627, 0.0593),
}
USUAL = [(ColorSpec.BT709, False), (ColorSpec.BT601, True)]
CODINGS = pytest.mark.parametrize(
    ("spec", "full_range"),
    [
        pytest.param(spec, full, marks=() if (spec, full) in USUAL else pytest.mark.exhaustive)
        for spec in ColorSpec
        for full in (False, True)
    ],
)
SIZES = [(2, 2), (98, 10), (3100, 6)]


def to_yuv(spec, full_range):
    """The matrix and the offset."""
    red, blue = RED_AND_BLUE[spec]
    y = np.array([red, 1 - red - blue, blue])
    rows = np.stack([y, ([0, 0, 1] - y) / (2 - 2 * blue), ([1, 0, 0] - y) / (2 - 2 * red)])
    spans = [[255], [255], [255]] if full_range else [[219], [224], [224]]
    return rows * spans / 255, np.array([0 if full_range else 16, 128, 128])


def assert_rounds(actual, exact):
    assert np.abs(actual - exact.clip(0, 255)).max() <= 0.501


@CODINGS
def test_decoding(device, spec, full_range):
    matrix, offset = to_yuv(spec, full_range)
    for width, height in SIZES:
        nv12 = noise((2, height // 2 * 3, width, 1))
        chroma = nv12[:, height:].reshape(2, height // 2, width // 2, 2).repeat(2, 1).repeat(2, 2)
        exact = (np.concatenate([nv12[:, :height], chroma], 3) - offset) @ np.linalg.inv(matrix).T
        code = ColorConversion.YUV2RGB_NV12
        rgb = cv.advcvtcolor(upload(nv12, device), code, spec, full_range=full_range)
        assert_rounds(rgb.numpy(), exact)


@CODINGS
def test_encoding(device, spec, full_range):
    matrix, offset = to_yuv(spec, full_range)
    for width, height in SIZES:
        rgb = noise((2, height, width, 3))
        rgb[0, :2, :2], rgb[1, :2, :2] = (255, 0, 0), (0, 0, 255)  # the greatest V and U
        exact = rgb @ matrix.T + offset
        means = exact.reshape(2, height // 2, 2, width // 2, 2, 3).mean((2, 4))
        code = ColorConversion.RGB2YUV_I420
        i420 = cv.advcvtcolor(upload(rgb, device), code, spec, full_range=full_range).numpy()
        assert_rounds(i420[:, :height, :, 0], exact[..., 0])
        planes = i420[:, height:].reshape(2, 2, height // 2, width // 2)
        assert_rounds(planes.transpose(0, 2, 3, 1), means[..., 1:])


def test_fused_equals_separate(device):
    def halved(nv12):
        rgb = cv.advcvtcolor(nv12, ColorConversion.YUV2RGB_NV12, ColorSpec.BT709)
        small = cv.flip(cv.resize(rgb, size=(40, 10)), 1)
        return cv.advcvtcolor(small, ColorConversion.RGB2YUV_NV12, ColorSpec.BT2020)

    nv12 = upload(noise((2, 30, 98, 1)), device)
    assert np.array_equal(td.fuse(halved)(nv12).numpy(), halved(nv12).numpy())


def test_other_codes_are_refused():
    with pytest.raises(NotImplementedError, match="code"):
        cv.advcvtcolor(noise((4, 4, 3)), ColorConversion.RGB2YUV, ColorSpec.BT709)
