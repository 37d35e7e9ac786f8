"""Finds the images in a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from treadle.io._image_formats import FORMAT_OF_SUFFIX
from treadle.io._image_reading import PathLike, as_path

ErrorHandler: TypeAlias = Callable[[Path, OSError], object]

# JPEG, PNG, GIF and WebP. Text can begin as BMP and PPM do, and cameras' raw files as TIFF does.
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP", re.DOTALL)


def list_images(folder: PathLike) -> list[Path]:
    """The images in a folder and those below it, sorted.

    A file counts if it has an image's extension, in any case, or else if it begins as a JPEG, PNG,
    GIF or WebP does. Hidden files and folders are left out. Links are followed, but no folder is
    listed twice.
    """
    return list(walk_images(as_path(folder)))


def walk_images(root: Path, on_error: ErrorHandler | None = None) -> Iterator[Path]:
    """As `list_images`, holding only the names in the folders that lead to the current file."""
    real_root = root.resolve()
    seen = {real_root}
    stack = [(root, real_root, _names_in(root))]
    while stack:
        folder, real_folder, names = stack[-1]
        if not names:
            stack.pop()
            continue
        name, is_folder = names.pop()
        path = folder / name
        if not is_folder:
            yield path
            continue
        real = path.resolve()
        # A link up the tree is a loop, and one within it a second name for what is listed anyway.
        is_loop = real_folder.is_relative_to(real) or real_root.is_relative_to(real)
        if is_loop or real in seen or (path.is_symlink() and _is_listed_under(real_root, real)):
            continue
        seen.add(real)
        try:
            stack.append((path, real, _names_in(path)))
        except OSError as error:
            if on_error is None:
                raise
            on_error(path, error)


def _is_listed_under(root: Path, path: Path) -> bool:
    return path.is_relative_to(root) and not any(
        part.startswith(".") for part in path.relative_to(root).parts
    )


def _names_in(folder: Path) -> list[tuple[str, bool]]:
    """The images and the folders, last first, each with whether it is a folder."""
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            try:
                if (is_folder := entry.is_dir()) or _is_image(entry):
                    names.append((entry.name, is_folder))
            except OSError:  # a link to itself, or an unreadable file that is not named as an image
                continue
    return sorted(names, reverse=True)


def _is_image(entry: os.DirEntry[str]) -> bool:
    _, dot, extension = entry.name.rpartition(".")
    if dot + extension.lower() in FORMAT_OF_SUFFIX:
        # A broken link is listed, so that reading reports it.
        return entry.is_file() or not Path(entry).exists()
    if not entry.is_file():
        return False
    with Path(entry).open("rb", buffering=0) as file:
        return _SIGNATURE.match(file.read(12)) is not None
