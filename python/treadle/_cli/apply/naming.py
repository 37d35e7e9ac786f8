"""The name of an input's output, whose extension sets its format."""

from pathlib import PurePath

from treadle._cli.errors import CommandError
from treadle.io._image_formats import FORMAT_OF_SUFFIX
from treadle.io._video_formats import CONTAINERS, is_video


def suffix_kind(name: str) -> str | None:
    """ "image" or "video", if a file with this name can be written."""
    suffix = PurePath(name).suffix.lower()
    if suffix in FORMAT_OF_SUFFIX:
        return "image"
    return "video" if suffix in CONTAINERS else None


class Naming:
    def __init__(self, formats: list[str]) -> None:
        self._chosen: dict[str, str] = {}  # a suffix, by kind
        for format in formats:
            suffix = f".{format.removeprefix('.').lower()}"
            kind = suffix_kind(f"name{suffix}")
            if kind is None or "/" in suffix:
                known = ", ".join(each[1:] for each in (*FORMAT_OF_SUFFIX, *CONTAINERS))
                raise CommandError(f"--format is one of {known}; got {format!r}")
            if self._chosen.setdefault(kind, suffix) != suffix:
                raise CommandError(f"--format is given twice for {kind}s")

    def output(self, name: str) -> tuple[str, bool]:
        """The output's name, and whether it is a video."""
        stem, dot, extension = name.rpartition(".")
        if dot + extension.lower() in FORMAT_OF_SUFFIX and stem:
            return stem + self._chosen.get("image", dot + extension), False
        if is_video(name):
            own = dot + extension if suffix_kind(name) else ".mp4"
            return stem + self._chosen.get("video", own), True
        return name + self._chosen.get("image", ".png"), False

    def checked(self, name: str, output: str) -> tuple[str, bool]:
        """As `output`, for a name that the user gave."""
        kind = suffix_kind(output)
        assert kind is not None
        if suffix_kind(self.output(name)[0]) != kind and (suffix_kind(name) or is_video(name)):
            raise CommandError(f"cannot write {name!r} as the {kind} {output!r}")
        if not output.lower().endswith(self._chosen.get(kind, "")):
            raise CommandError(f"--format {self._chosen[kind][1:]} contradicts {output!r}")
        return output, kind == "video"
