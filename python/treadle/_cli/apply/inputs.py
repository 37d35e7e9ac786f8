"""Finds the images and videos in folders, by the rules of `io.list_images`."""

import os
from collections.abc import Iterator
from contextlib import suppress

from treadle.io._image_listing import _is_image
from treadle.io._video_formats import is_video


class Search:
    """Never enters the output folder, so that a second run does not read what the first wrote."""

    def __init__(self, real_out: str) -> None:
        self._real_out = real_out
        self.entered: set[str] = set()  # real paths
        self.met_out = False
        self.unreadable: list[str] = []  # messages

    def walk(self, root: str) -> Iterator[tuple[str, str, list[str]]]:
        """Each folder's path, its path from `root`, and its files' names, in order."""
        real_root = os.path.realpath(root)
        seen = {real_root}
        stack = [(root, "", real_root)]
        while stack:
            path, relative, real = stack.pop()
            self.entered.add(real)
            try:
                files, folders = _list(path)
            except OSError as error:
                self.unreadable.append(f"cannot read {path!r}: {error.strerror}")
                continue
            yield path, relative, files
            below = []
            for name in folders:
                child = os.path.join(real, name)
                if os.path.islink(child):
                    child = os.path.realpath(child)
                    is_loop = _is_within(real, child) or _is_within(real_root, child)
                    is_hidden = "/." in child.removeprefix(real_root)
                    if is_loop or (_is_within(child, real_root) and not is_hidden):
                        continue
                if _is_within(child, self._real_out) and not _is_within(real_root, self._real_out):
                    self.met_out = True
                elif child not in seen:
                    seen.add(child)
                    below.append((os.path.join(path, name), os.path.join(relative, name), child))
            stack += reversed(below)


def _list(folder: str) -> tuple[list[str], list[str]]:
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith("."):
                with suppress(OSError):  # a link to itself, or an unreadable file of another kind
                    if entry.is_dir():
                        folders.append(entry.name)
                    elif _is_image(entry) or (is_video(entry.name) and entry.is_file()):
                        files.append(entry.name)
    return sorted(files), sorted(folders)


def _is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
