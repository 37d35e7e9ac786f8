"""What each operator should give for one HWC image, and how closely.

The answer is OpenCV's, or a float64 model's where OpenCV lacks the operator or the type.
"""

from typing import NamedTuple

import cv2
import numpy as np

import treadle.cv as cv

from . import point_reference as points
from . import sample_reference
from .linear_reference import box_mean, correlate, extend
from .pillow_reference import pillow_pixels
from .samples import value_range

cv2.ipp.setUseIPP(False)
cv2.setNumThreads(1)


class Expected(NamedTuple):
    pixels: np.ndarray
    levels: int = 0  # allowed in an integer result
    relative: float = 0.0  # allowed, as a share of the largest magnitude


# A float32 sum of a few dozen terms, each rounded to 2^-24.
FLOAT32_SUM = 1e-6

OPENCV_INTERP = {
    cv.Interp.NEAREST: cv2.INTER_NEAREST_EXACT,
    cv.Interp.NEAREST_FLOOR: cv2.INTER_NEAREST,
    cv.Interp.LINEAR: cv2.INTER_LINEAR,
    cv.Interp.CUBIC: cv2.INTER_CUBIC,
    cv.Interp.AREA: cv2.INTER_AREA,
}


def saturate(values, dtype):
    if np.dtype(dtype).kind == "f":
        with np.errstate(over="ignore"):
            return values.astype(dtype)
    numbers = np.nan_to_num(values.astype(np.float64), nan=0.0)
    return np.clip(np.rint(numbers), *value_range(dtype)).astype(dtype)


def as_hwc(image):
    return image.reshape(*image.shape[:2], -1)


def pad(image, x, y, border):
    mode = ["constant", "edge", "symmetric", "wrap", "reflect"][int(border)]
    return np.pad(image, ((y, y), (x, x), (0, 0)), mode)


def nearest_indices(source, target):
    """OpenCV 5's INTER_NEAREST_EXACT, for machines that have an older version."""
    steps = np.full(target, source / target)
    steps[0] /= 2
    return np.minimum(np.cumsum(steps).astype(int), source - 1)


def resize(image, size, interp=cv.Interp.LINEAR):
    if interp == cv.Interp.NEAREST and cv2.getVersionMajor() < 5:
        rows = nearest_indices(image.shape[0], size[1])
        return Expected(image[rows][:, nearest_indices(image.shape[1], size[0])])
    widened = image.astype(np.float32) if image.dtype == np.float16 else image
    resized = cv2.resize(widened, size, interpolation=OPENCV_INTERP[interp])
    pixels = as_hwc(resized).astype(image.dtype)
    if interp in (cv.Interp.NEAREST, cv.Interp.NEAREST_FLOOR):
        return Expected(pixels)
    if image.dtype == np.uint8:
        return Expected(pixels, levels=int(interp == cv.Interp.CUBIC))
    return Expected(pixels, 1, FLOAT32_SUM)


def pillowresize(image, size, interp=cv.Interp.LINEAR, premultiply=False):
    pixels = pillow_pixels(image, size, interp, premultiply)
    if image.dtype.kind == "f":
        return Expected(pixels, relative=10 * FLOAT32_SUM)
    return Expected(pixels, levels=int(image.dtype != np.uint8))


def gaussian(image, kernel_size, sigma, border=cv.Border.CONSTANT):
    def blur(pixels, mode):
        return as_hwc(cv2.GaussianBlur(pixels, kernel_size, sigma[0], None, sigma[1], mode))

    widened = image if image.dtype.kind == "u" else image.astype(np.float64)
    if border == cv.Border.WRAP:  # OpenCV's filters refuse it
        margin = max(*kernel_size, int(8 * max(sigma)) + 2) // 2 + 1
        blurred = blur(pad(widened, margin, margin, border), cv2.BORDER_REPLICATE)
        blurred = blurred[margin:-margin, margin:-margin]
    else:
        blurred = blur(widened, int(border))
    if image.dtype == np.uint8:
        return Expected(blurred)
    return Expected(saturate(blurred, image.dtype), 1, FLOAT32_SUM)


def bilateral_filter(image, diameter, sigma_color, sigma_space, border=cv.Border.CONSTANT):
    if min(sigma_color, sigma_space) <= 1e-6:
        return Expected(image)
    if image.dtype == np.uint8 and image.shape[2] in (1, 3):
        pixels = cv2.bilateralFilter(image, diameter, sigma_color, sigma_space, None, int(border))
        return Expected(as_hwc(pixels), levels=1)
    return joint_bilateral_filter(image, image, diameter, sigma_color, sigma_space, border)


def joint_bilateral_filter(image, srcColor, diameter, sigma_color, sigma_space, border=0):
    height, width, channels = image.shape
    radius = max(diameter // 2 if diameter > 0 else round(1.5 * sigma_space), 1)
    centre = srcColor.astype(np.float64)
    guide, padded = (pad(pixels, radius, radius, border) for pixels in (centre, image))
    total, weights = np.zeros_like(centre), np.zeros((height, width, 1))
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        squared_offset = (x - radius) ** 2 + (y - radius) ** 2
        if squared_offset <= radius**2:
            other = np.s_[y : y + height, x : x + width]
            distance = np.abs(guide[other] - centre) @ np.ones((channels, 1))
            weight = np.exp(-(squared_offset / sigma_space**2 + (distance / sigma_color) ** 2) / 2)
            total += weight * padded[other]
            weights += weight
    # Each weight also carries the error of its exponent and of the exponential.
    return Expected(saturate(total / weights, image.dtype), 1, 4 * FLOAT32_SUM)


def averageblur(image, kernel_size, kernel_anchor=(-1, -1), border=cv.Border.CONSTANT):
    if image.dtype != np.uint8:
        mean = saturate(box_mean(image, kernel_size, kernel_anchor, border), image.dtype)
        if image.dtype.kind == "f":
            return Expected(mean, 0, (sum(kernel_size) + 2) * 6e-8)
        return Expected(mean, levels=1 - kernel_size[0] * kernel_size[1] % 2)  # for ties
    # The margin keeps the image out of OpenCV's last columns, whose arithmetic is their own.
    padded = pad(extend(image, kernel_size, kernel_anchor, border), 32, 0, cv.Border.CONSTANT)
    blurred = as_hwc(cv2.blur(padded, kernel_size, anchor=(0, 0)))
    return Expected(blurred[: image.shape[0], 32 : 32 + image.shape[1]])


def conv2d(image, kernel, kernel_anchor=(-1, -1), border=cv.Border.CONSTANT):
    kernel = kernel.astype(np.float32)
    if image.dtype == np.uint8 and border != cv.Border.WRAP:
        pixels = cv2.filter2D(image, -1, kernel, anchor=kernel_anchor, borderType=int(border))
        is_exact = max(kernel.shape) <= 9 and (kernel % 1 == 0).all()
        return Expected(as_hwc(pixels), levels=int(not is_exact))
    pixels = saturate(correlate(image, kernel, kernel_anchor, border), image.dtype)
    return Expected(pixels, 1, (kernel.size + 1) * 6e-8 * float(np.abs(kernel).sum()))


def laplacian(image, ksize, scale=1.0, border=cv.Border.CONSTANT):
    if image.dtype == np.uint8 and border != cv.Border.WRAP:
        pixels = cv2.Laplacian(image, -1, ksize=ksize, scale=scale, borderType=int(border))
        return Expected(as_hwc(pixels), levels=int(scale % 1 != 0))
    impulse = np.pad([[1.0]], max(ksize // 2, 1))
    kernel = cv2.Laplacian(impulse, -1, ksize=ksize, scale=scale, borderType=cv2.BORDER_CONSTANT)
    return conv2d(image, kernel, border=border)


def adaptivethreshold(image, max_value, adaptive_method, threshold_type, block_size, c):
    kind = {"BINARY": cv2.THRESH_BINARY, "BINARY_INV": cv2.THRESH_BINARY_INV}[threshold_type.name]
    pixels = cv2.adaptiveThreshold(image, max_value, int(adaptive_method), kind, block_size, c)
    return Expected(as_hwc(pixels))


def sampled(image, points, interp, border, border_value=0):
    values = [border_value] * 4 if np.isscalar(border_value) else [*border_value, 0, 0, 0, 0]
    fill = saturate(np.array(values[: image.shape[2]], np.float64), image.dtype)
    pixels = saturate(sample_reference.sample(image, *points, interp, border, fill), image.dtype)
    return Expected(pixels) if interp == cv.Interp.NEAREST else Expected(pixels, 1, FLOAT32_SUM)


def warp_affine(image, xform, flags=1, border_mode=cv.Border.CONSTANT, border_value=0, size=None):
    points = sample_reference.transformed(xform, flags & 16, size or image.shape[1::-1])
    return sampled(image, points, flags & 15, border_mode, border_value)


warp_perspective = warp_affine


def rotate(image, angle_deg, shift, interpolation=cv.Interp.LINEAR):
    height, width = image.shape[:2]
    xform = sample_reference.rotation(angle_deg, shift)
    x, y = sample_reference.transformed(xform, False, (width, height))
    expected = sampled(image, (x, y), interpolation, cv.Border.REPLICATE)
    expected.pixels[(x <= -0.5) | (x >= width) | (y <= -0.5) | (y >= height)] = 0
    return expected


def remap(
    image, map, src_interp=0, map_interp=0, map_type=0, align_corners=False, border=0, size=None
):
    is_relative = map_type == cv.Remap.RELATIVE_NORMALIZED
    size = size or (image if is_relative else map).shape[1::-1]
    points = sample_reference.mapped(
        map, image.shape[1::-1], size, map_interp, map_type, align_corners
    )
    return sampled(image, points, src_interp, border)


def median_blur(image, ksize):
    width, height = ksize
    if width == height and (
        (image.dtype == np.uint8 and image.shape[2] != 2)
        or (width <= 5 and image.dtype in ("uint16", "int16", "float32"))
    ):
        return Expected(as_hwc(cv2.medianBlur(image, width)))
    padded = pad(image, width // 2, height // 2, cv.Border.REPLICATE)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (height, width), (0, 1))
    return Expected(np.sort(windows.reshape(*image.shape, -1))[..., width * height // 2])


def morphology(
    image, morphologyType, maskSize, anchor=(-1, -1), iteration=1, border=cv.Border.CONSTANT
):
    mask = np.ones([3 if side < 0 else side for side in maskSize[::-1]], np.uint8)
    x, y = (iteration * side if border == cv.Border.WRAP else 0 for side in mask.shape[::-1])
    mode = cv2.BORDER_REPLICATE if border == cv.Border.WRAP else int(border)
    # OpenCV lacks two of the types, and its filters refuse to wrap.
    widened = image.astype(np.float64) if image.dtype in ("float16", "int32") else image
    padded = pad(widened, 2 * x, 2 * y, border)
    result = cv2.morphologyEx(padded, int(morphologyType), mask, None, anchor, iteration, mode)
    inside = as_hwc(result)[2 * y :, 2 * x :][: image.shape[0], : image.shape[1]]
    return Expected(inside.astype(image.dtype))


def customcrop(image, rect):
    x, y, width, height = rect
    return Expected(image[y : y + height, x : x + width])


def padded_crop(image, rect, border, value):
    """A rectangle that may reach beyond the image. A lone `value` serves every channel."""
    x, y, width, height = rect
    margin = max(-x, -y, x + width, y + height)

    def indices(size, start, length):
        """Of the pixels to take, counting from 1; 0 is the constant."""
        line = pad(np.arange(1, size + 1).reshape(1, -1, 1), margin, 0, border).ravel()
        return line[margin + start : margin + start + length]

    canvas = np.empty((image.shape[0] + 1, image.shape[1] + 1, image.shape[2]), image.dtype)
    canvas[...] = saturate(np.resize(np.float64(value), image.shape[2]), image.dtype)
    canvas[1:, 1:] = image
    return canvas[indices(image.shape[0], y, height)][:, indices(image.shape[1], x, width)]


def copymakeborder(image, border_mode, border_value, top, bottom, left, right):
    rect = -left, -top, left + image.shape[1] + right, top + image.shape[0] + bottom
    return Expected(padded_crop(image, rect, border_mode, border_value))


def center_crop(image, crop_size):
    width, height = crop_size
    corner = (image.shape[1] - width) // 2, (image.shape[0] - height) // 2
    return customcrop(image, (*corner, width, height))


def flip(image, flipCode):
    return Expected(np.flip(image, (0, 1) if flipCode < 0 else min(flipCode, 1)))


def reformat(image, layout):
    return Expected(image)


def cvtcolor(image, code):
    if "HSV" in code.name or code.name in ("BGR2YUV", "RGB2YUV", "YUV2BGR", "YUV2RGB"):
        pixels = points.converted_color(image, code).astype(image.dtype)
        if image.dtype.kind == "f":
            return Expected(pixels, relative=FLOAT32_SUM)
        return Expected(pixels, levels=int(code.name.startswith("HSV2")))
    if "2GRAY" in code.name:
        widened = image.astype(np.float32) if image.dtype.kind == "f" else image
        grey = as_hwc(cv2.cvtColor(widened, int(code))).astype(image.dtype)
        return Expected(grey, relative=FLOAT32_SUM if image.dtype.kind == "f" else 0.0)
    # OpenCV reorders few types, so it is asked only where each channel goes; 255 is added alpha.
    labels = np.arange(image.shape[2], dtype=np.uint8).reshape(1, 1, -1)
    order = np.minimum(cv2.cvtColor(labels, int(code)).ravel(), image.shape[2])
    opaque = np.full_like(image[..., :1], value_range(image.dtype)[1])
    return Expected(np.concatenate([image, opaque], axis=2)[..., order])


def convertto(image, dtype, scale=1.0, offset=0.0):
    values = image.astype(np.float64) * scale + offset
    if dtype == np.dtype(np.float16):  # as in OpenCV, by way of float32
        values = values.astype(np.float32)
    pixels = saturate(values, dtype)
    if (scale, offset) == (1, 0):
        return Expected(pixels)
    return Expected(pixels, 1, 1e-15 if pixels.dtype == np.float64 else FLOAT32_SUM)


def normalize(image, base, scale, flags=None, globalscale=1.0, globalshift=0.0, epsilon=0.0):
    """The documented float32 formula, which NumPy rounds step by step in the same way."""
    base, factor = np.asarray(base, np.float32), np.asarray(scale, np.float32)
    if flags:
        factor = 1 / np.sqrt(factor * factor + np.float32(epsilon))
    scaled = (image.astype(np.float32) - base) * factor * np.float32(globalscale)
    return Expected(saturate(scaled + np.float32(globalshift), image.dtype))


def threshold(image, thresh, maxval, type):
    return Expected(points.thresholded(image, thresh, maxval, type)[1])


def rounded_once(values, dtype):
    """For float32 arithmetic, or for float64 in int32, beside a model in float64."""
    return Expected(saturate(values, dtype), 1, FLOAT32_SUM if dtype.kind == "f" else 0.0)


def gamma_contrast(image, gamma):
    return rounded_once(points.gamma_values(image, gamma), image.dtype)


def brightness_contrast(image, **settings):
    return rounded_once(points.brightness_values(image, **settings), image.dtype)


def color_twist(image, twist):
    return rounded_once(points.twisted_values(image, twist), image.dtype)


def channelreorder(image, order):
    return Expected(points.reordered(image, order))


def expect(op, image, params):
    return globals()[op](np.ascontiguousarray(image), **params)
