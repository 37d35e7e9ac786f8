"""Expected pixels of the operators that adjust values, for one HWC image."""

import cv2
import numpy as np

from treadle.cv import ThresholdType

RULES = [ThresholdType(1 << bit) for bit in range(5)]


def converted_color(image, code):
    """As one column, since OpenCV truncates in its vector loop from HSV, and rounds elsewhere."""
    widened = image.astype(np.float32) if image.dtype.kind == "f" else image
    return cv2.cvtColor(widened.reshape(-1, 1, 3), int(code)).reshape(image.shape)


def thresholded(image, thresh, maxval, type):
    """The level and the pixels."""
    rule = RULES.index(type & 31 or ThresholdType.BINARY)
    method = {0: 0, 32: cv2.THRESH_OTSU, 64: cv2.THRESH_TRIANGLE}[type & 96]
    widened = image.astype(np.float32) if image.dtype == np.float16 else image
    level, pixels = cv2.threshold(widened, thresh, maxval, rule | method)
    if rule == cv2.THRESH_TRUNC and image.dtype == np.int16 and thresh < -32768:
        pixels[:] = -32768  # OpenCV gives 0, as for unsigned types
    return level, pixels.reshape(image.shape).astype(image.dtype)


def gamma_values(image, gamma):
    top = 255 if image.dtype == np.uint8 else 1
    exponents = np.float32(gamma).astype(np.float64)
    return top * np.clip(image.astype(np.float64) / top, 0, 1) ** exponents


def brightness_values(image, brightness=1, contrast=1, brightness_shift=0, contrast_center=None):
    if contrast_center is None:
        contrast_center = 0.5 if image.dtype.kind == "f" else (np.iinfo(image.dtype).max + 1) / 2
    distance = image.astype(np.float64) - contrast_center
    return brightness_shift + brightness * (contrast_center + contrast * distance)


def twisted_values(image, twist):
    values, matrix = image.astype(np.float64), np.array(twist)
    values[..., :3] = values[..., :3] @ matrix[:, :3].T + matrix[:, 3]
    return values


def reordered(image, order):
    with_zeros = np.concatenate([image, np.zeros_like(image[..., :1])], axis=2)
    return with_zeros[..., [max(index, -1) for index in order[: image.shape[2]]]]


def composited(foreground, background, mask):
    step = (foreground.astype(np.float64) - background) * mask / 255
    return np.floor(background + step + 0.5).astype(np.uint8)
