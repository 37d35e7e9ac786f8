"""What has been written and what has failed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


class Tally:
    """Counts in silence, as a Ray worker does."""

    def __init__(self) -> None:
        self.written = 0
        self.failures: list[str] = []

    def wrote(self, count: int = 1) -> None:
        self.written += count

    def failed(self, message: str) -> None:
        self.failures.append(message)

    @contextmanager
    def frames(self, count: int | None) -> Iterator[Any]:
        """A bar for the frames of one video."""
        with tqdm(disable=True) as bar:
            yield bar


class Progress(Tally):
    """Names each failure at once, and draws bars if stderr is a terminal."""

    def __init__(self, files: int) -> None:
        super().__init__()
        self._bar = tqdm(total=files, unit="file", disable=None, leave=False)

    def close(self) -> None:
        self._bar.close()

    def wrote(self, count: int = 1) -> None:
        super().wrote(count)
        self._bar.update(count)

    def failed(self, message: str) -> None:
        super().failed(message)
        say(message)
        self._bar.update()

    @contextmanager
    def frames(self, count: int | None) -> Iterator[Any]:
        with tqdm(total=count, unit="frame", disable=None, leave=False) as bar:
            yield bar


def say(message: str) -> None:
    tqdm.write(f"treadle apply: {message}", file=sys.stderr)
