"""Image and video files, to and from any device. Pixels are RGB, upright and interleaved."""

from treadle.io._batches import ImageBatch, read_batches
from treadle.io._errors import DecodeError
from treadle.io._image_listing import list_images
from treadle.io._image_reading import imread
from treadle.io._image_writing import imwrite
from treadle.io._video_reader import FrameBatch, VideoReader
from treadle.io._video_writer import VideoWriter

__all__ = [
    "DecodeError",
    "FrameBatch",
    "ImageBatch",
    "VideoReader",
    "VideoWriter",
    "imread",
    "imwrite",
    "list_images",
    "read_batches",
]
