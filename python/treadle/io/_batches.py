"""read_batches: files to ragged batches, decoded and uploaded ahead of their use."""

from __future__ import annotations

import itertools
import operator
import os
import stat
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from treadle._device import Device, DeviceLike, get_device
from treadle._errors import InvalidError
from treadle._runtime import get_num_threads
from treadle.cv._batches import ImageBatchVarShape
from treadle.cv._tensor import Tensor
from treadle.io._batches_upload import Uploader
from treadle.io._gpu_jpeg import decode_on_gpu
from treadle.io._image_decoding import MAX_PIXELS, decode_file
from treadle.io._image_listing import ErrorHandler, walk_images
from treadle.io._image_memory import ImageMemory
from treadle.io._image_reading import PathLike, as_path, check_options
from treadle.io._prefetch import Workers, map_ahead


class ImageBatch(ImageBatchVarShape):
    """A ragged batch from `read_batches`.

    Attributes:
        paths: The file of each image.
    """

    __module__ = "treadle.io"

    paths: list[Path]

    @staticmethod
    def _holding(ragged: Tensor, paths: list[Path]) -> ImageBatch:
        batch = ImageBatch(len(paths))
        batch._ragged, batch.paths = ragged, paths
        return batch

    def __getstate__(self) -> dict[str, object]:
        return {**super().__getstate__(), "paths": self.paths}


class _Loaded(NamedTuple):
    batch: ImageBatch | None  # None if every file failed
    failures: list[tuple[Path, OSError]]


class _Loader:
    """Loads batches on a device. Several threads may each load one, and share the decoders."""

    def __init__(self, device: Device, mode: str, max_pixels: int) -> None:
        self.device, self.mode, self.max_pixels = device, mode, max_pixels
        self.decoders = Workers(get_num_threads())
        self._of_thread = threading.local()

    def load(self, paths: list[Path]) -> _Loaded:
        decoded = decode_on_gpu(paths, self.device.ordinal, self.mode, self.max_pixels)
        if isinstance(decoded, Tensor):
            return _Loaded(ImageBatch._holding(decoded, paths), [])
        pairs = list(zip(paths, decoded, strict=True))
        rest = iter(self._load_with_pillow([path for path, image in pairs if image is None]))
        outcomes = [(path, next(rest) if image is None else image) for path, image in pairs]
        images = [each for _, each in outcomes if isinstance(each, Tensor)]
        kept = [path for path, each in outcomes if isinstance(each, Tensor)]
        failures = [(path, each) for path, each in outcomes if isinstance(each, OSError)]
        return _Loaded(ImageBatch._holding(Tensor._of(images), kept) if kept else None, failures)

    def _load_with_pillow(self, paths: list[Path]) -> list[Tensor | OSError]:
        """For each file, its image on the device or the reason that there is none."""
        memory = ImageMemory(len(paths))
        tasks = [self.decoders.submit(self._decode, path, memory) for path in paths]
        # Waiting for the last first spares this thread a waking for each file.
        outcomes = [task.result() for task in reversed(tasks)][::-1]
        if self.device.is_cpu or not outcomes:
            return outcomes
        copies = iter(self._uploader().upload([x for x in outcomes if isinstance(x, Tensor)]))
        return [next(copies) if isinstance(each, Tensor) else each for each in outcomes]

    def _decode(self, path: Path, memory: ImageMemory) -> Tensor | OSError:
        try:
            return decode_file(path, self.mode, self.max_pixels, memory)
        except OSError as error:
            # The frames of a traceback would keep the half-decoded pixels alive.
            error.__cause__ = error.__context__ = None
            return error.with_traceback(None)

    def _uploader(self) -> Uploader:
        if not hasattr(self._of_thread, "uploader"):
            self._of_thread.uploader = Uploader(self.device)
        uploader: Uploader = self._of_thread.uploader
        return uploader


def read_batches(
    paths: PathLike | Iterable[PathLike],
    batch_size: int,
    device: DeviceLike = None,
    *,
    on_error: ErrorHandler | None = None,
    mode: str = "RGB",
    max_pixels: int = MAX_PIXELS,
) -> Generator[ImageBatch, None, None]:
    """Batches of the images that `imread` would give, in order, loaded in the background.

    `paths` is a folder, which is searched as by `list_images`, or any iterable of files, which is
    read only a few batches ahead. A file that cannot be read raises when its batch is due. With
    `on_error`, that is called with the path and the exception, on the consumer's thread, and the
    batch is shorter. No batch is empty. Closing or dropping the iterator stops its threads.
    """
    check_options("read_batches", mode, max_pixels)
    if operator.index(batch_size) < 1:
        raise InvalidError(f"read_batches: batch_size must be positive, got {batch_size}")
    if on_error is not None and not callable(on_error):
        raise TypeError(f"read_batches: on_error must be a function, got {on_error!r}")
    if isinstance(paths, str | bytes | os.PathLike):
        folder = as_path(paths)
        if not stat.S_ISDIR(folder.stat().st_mode):
            raise NotADirectoryError(
                f"read_batches: {str(folder)!r} is not a folder; give files in a list"
            )
        files = walk_images(folder, on_error)
    else:
        files = map(as_path, paths)
    return _batches(files, batch_size, _Loader(get_device(device), mode, max_pixels), on_error)


def _batches(
    files: Iterator[Path], size: int, loader: _Loader, on_error: ErrorHandler | None
) -> Generator[ImageBatch, None, None]:
    groups = iter(lambda: list(itertools.islice(files, size)), [])
    # Small batches need more of them under way to keep every decoder busy.
    depth = max(3 if loader.device.is_cuda else 2, -(-2 * loader.decoders.count // size))
    with closing(map_ahead(loader.load, groups, depth, depth, loader.decoders)) as loaded:
        for batch, failures in loaded:
            for path, error in failures:
                if on_error is None:
                    raise error
                on_error(path, error)
            if batch is not None:
                yield batch
            del batch  # so that it can be freed while the next is awaited
