"""Image and video files, to and from any device. Pixels are RGB, upright and interleaved."""

from treadle.io._batches import ImageBatch, read_batches
from treadle.io._errors import DecodeError
from treadle.io._image_listing import list_images
from treadle.io._image_reading import imread
from treadle.io._image_writing import imwrite

__all__ = ["DecodeError", "ImageBatch", "imread", "imwrite", "list_images", "read_batches"]
