"""Image and video files, to and from any device. Pixels are RGB, upright and interleaved."""

from treadle.io._errors import DecodeError

__all__ = ["DecodeError"]
