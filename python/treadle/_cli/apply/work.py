"""Reads, calls the user's function and writes: the part that plain and Ray runs share."""

import errno
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from treadle import cv, io
from treadle._cli import user_code
from treadle._cli.apply.plan import Item
from treadle._cli.apply.progress import Tally
from treadle._cli.errors import CommandError
from treadle._cli.pipeline import as_picture, split_result
from treadle._device import CPU, ScopedDevice, get_device, set_device
from treadle._runtime import get_num_threads
from treadle.io._prefetch import Task, Workers
from treadle.io._video_formats import pyav

# After one of these, every later output would fail too.
_FATAL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)

_Copy = TypeVar("_Copy")


class _Unreadable(Exception):
    """An input could not be opened."""


@dataclass(frozen=True)
class Settings:
    function: str
    device: str | None
    batch_size: int
    quality: int | None


class Runner:
    """A file that fails goes to the tally. What must end the run raises CommandError."""

    def __init__(self, file: Path, settings: Settings) -> None:
        self._settings = settings
        quality = settings.quality
        self._write_options: dict[str, Any] = {} if quality is None else {"quality": quality}
        try:
            self._device = get_device(settings.device)
        except (ValueError, RuntimeError) as error:
            raise CommandError(f"cannot use the device: {error}") from None
        set_device(self._device)  # for the arrays that the file makes as it loads
        function = user_code.load(file, settings.function)
        if not callable(function):
            kind = type(function).__name__
            raise CommandError(f"{settings.function} is not a function, but of type {kind}")
        self._function = function

    def run(self, images: list[Item], videos: list[Item], tally: Tally) -> None:
        if videos:
            try:
                pyav()
            except ImportError as error:
                raise CommandError(error) from None
        with ScopedDevice(self._device):
            self._do_images(images, tally)
            for source, target in videos:
                with _reporting(target, tally):
                    self._do_video(source, target, tally)

    def _do_images(self, items: list[Item], tally: Tally) -> None:
        size, threads = self._settings.batch_size, get_num_threads()
        unread = iter(items)
        pending: deque[tuple[str, Task[None]]] = deque()

        def finish_all_but(count: int) -> None:
            while len(pending) > count:
                target, task = pending.popleft()
                with _reporting(target, tally):
                    task.result()

        batches = io.read_batches(
            (source for source, _ in items),
            size,
            on_error=lambda path, error: tally.failed(_read_failure(path, error)),
        )
        with closing(batches), closing(Workers(threads)) as encoders:
            for batch in batches:
                # Batches keep the order, less the files that failed.
                targets = [
                    next(target for source, target in unread if Path(source) == path)
                    for path in batch.paths
                ]
                results = self._call(batch, lambda images: [image._clone(CPU) for image in images])
                for target, image in zip(targets, results, strict=True):
                    pending.append((target, encoders.submit(self._write_image, target, image)))
                finish_all_but(max(size, 2 * threads))
            finish_all_but(0)

    def _write_image(self, target: str, image: cv.Tensor) -> None:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        io.imwrite(target, image, **self._write_options)

    def _do_video(self, source: str, target: str, tally: Tally) -> None:
        try:
            reader = io.VideoReader(source, self._settings.batch_size)
        except OSError as error:
            raise _Unreadable(_read_failure(source, error)) from None
        shapes: set[tuple[int, ...]] = set()

        def join(images: list[cv.Tensor]) -> cv.Tensor:
            shapes.update(image.shape for image in images)
            if len(shapes) > 1:
                raise ValueError(f"it returned frames of different sizes: {sorted(shapes)[:2]}")
            frames = cv.stack(images)
            is_grey = frames.shape[-1] == 1
            return cv.cvtcolor(frames, cv.ColorConversion.GRAY2RGB) if is_grey else frames

        Path(target).parent.mkdir(parents=True, exist_ok=True)
        with (
            reader,
            io.VideoWriter(target, like=reader, **self._write_options) as writer,
            tally.frames(reader.frame_count) as bar,
        ):
            for frames in reader:
                ragged = cv.Tensor._of([frames[index] for index in range(len(frames))])
                batch = io.ImageBatch._holding(ragged, [reader.path] * len(frames))
                writer.write(self._call(batch, join), frames.times)
                bar.update(len(frames))

    def _call(self, batch: io.ImageBatch, copy: Callable[[list[cv.Tensor]], _Copy]) -> _Copy:
        """The function's results, checked, and copied so that it may reuse their memory."""
        name, count, place = self._settings.function, len(batch), f"at {str(batch.paths[0])!r}"
        try:
            result = self._function(batch)
            if isinstance(result, Iterator):
                result = list(result)
        except (Exception, SystemExit) as error:
            trace = user_code.format_user_error(error)
            raise CommandError(f"{name} failed on the batch {place}:\n{trace}") from None
        try:
            images = [as_picture(image) for image in split_result(result, count)]
        except (TypeError, ValueError) as error:
            raise CommandError(f"{name} {error} (the batch {place})") from None
        try:
            return copy(images)
        except Exception as error:  # a GPU reports a kernel's fault only now
            raise CommandError(f"{name} failed on the batch {place}: {error}") from None


@contextmanager
def _reporting(target: str, tally: Tally) -> Iterator[None]:
    """Tallies the making of one output."""
    try:
        yield
    except (io.DecodeError, _Unreadable) as error:
        tally.failed(str(error))
    except (OSError, ValueError) as error:
        message = f"cannot write {target!r}: {getattr(error, 'strerror', None) or error}"
        if isinstance(error, OSError) and error.errno in _FATAL_ERRORS:
            raise CommandError(f"{message}; --resume continues from here") from None
        tally.failed(message)
    else:
        tally.wrote()


def _read_failure(path: str | os.PathLike[str], error: OSError) -> str:
    return f"cannot read {os.fspath(path)!r}: {error.strerror}" if error.errno else str(error)
