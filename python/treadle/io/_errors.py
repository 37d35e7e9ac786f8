"""The error of a file that cannot be decoded."""

import os
from pathlib import Path


class DecodeError(OSError):
    """An image or a video is damaged, unrecognised, or over a limit.

    Attributes:
        path: The file.
        reason: What is wrong with it.
    """

    __module__ = "treadle.io"

    def __init__(self, path: str | os.PathLike[str], reason: str) -> None:
        super().__init__(f"cannot read {os.fspath(path)!r}: {reason}")
        self.path = Path(path)
        self.reason = reason

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path, self.reason)
