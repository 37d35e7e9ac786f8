"""Opening a video file, and finding out whether it is all there."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from treadle.io._errors import DecodeError
from treadle.io._video_formats import DEMUXERS, pyav, url_of

_MATROSKA_SEGMENT = bytes.fromhex("18538067")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns FFmpeg's errors into a DecodeError for that file."""
    av = pyav()  # a generator may be closed at exit, when nothing can be imported
    try:
        yield
    except av.FFmpegError as error:
        reason = f"it is damaged, or not a video ({error.strerror})"
        raise DecodeError(path, reason) from error


def pixel_limit_options(max_pixels: int) -> dict[str, str]:
    """Bounds what a decoder allocates. FFmpeg counts its padding too, so this is loose."""
    return {"max_pixels": str(min(2 * max_pixels + (1 << 16), (1 << 31) - 1))}


def open_input(path: Path, max_pixels: int, hwaccel: object = None) -> Any:
    """PyAV's container for that file and no other."""
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not stat.S_ISREG(mode):
        raise DecodeError(path, "it is not a regular file")
    path.open("rb").close()  # a lack of permission is not damage
    av = pyav()
    # PyAV 18, the last for Python 3.11, refuses tags that are not UTF-8 unless told otherwise.
    lenience = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    with blaming(path):
        return av.open(
            url_of(path),
            options=pixel_limit_options(max_pixels),
            container_options={"format_whitelist": DEMUXERS, "protocol_whitelist": "file"},
            hwaccel=hwaccel,
            **lenience,
        )


def demuxer_of(container: Any) -> str:
    name: str = container.format.name
    return name.partition(",")[0]


def has_broadcast_clock(container: Any) -> bool:
    """Whether its times start anywhere, and may start again midway."""
    return demuxer_of(container) in ("mpeg", "mpegts")


def main_video_stream(container: Any, path: Path) -> Any:
    """The first that is marked as the default, else the first. Cover art does not count."""
    flags = pyav().stream.Disposition
    streams = [
        each for each in container.streams.video if flags.attached_pic not in each.disposition
    ]
    if not streams:
        raise DecodeError(path, "it has no video stream")
    stream = max(streams, key=lambda each: flags.default in each.disposition)
    if stream.codec_context is None:
        raise DecodeError(path, "FFmpeg has no decoder for its video")
    return stream


def packets_of(container: Any, streams: list[Any]) -> Iterator[Any]:
    """The packets of those streams, and then an empty one for each. Others are not even read."""
    wanted = {stream.index for stream in streams}
    for stream in container.streams:
        if stream.index not in wanted:
            stream.discard = pyav().stream.Discard.all
    packets: Iterator[Any] = container.demux(streams)
    return packets


def is_cut_short(container: Any, stream: Any, path: Path) -> bool:
    """Whether the file is smaller than it says. FFmpeg takes that for an ordinary end."""
    demuxer, promised = demuxer_of(container), 0
    with path.open("rb") as file:
        if demuxer == "mov" and len(entries := stream.index_entries):
            last = entries[len(entries) - 1]
            promised = last.pos + last.size
        elif demuxer == "matroska":
            promised = _end_of_segment(file.read(256))
        elif demuxer == "avi":
            while (header := file.read(8)).startswith(b"RIFF") and header[4:] != b"\xff" * 4:
                promised = file.seek(int.from_bytes(header[4:], "little"), os.SEEK_CUR)
        return promised > file.seek(0, os.SEEK_END)


def _end_of_segment(start: bytes) -> int:
    """Of a Matroska file with these first bytes, or 0 if it was recorded live and does not say."""
    before, marker, rest = start.partition(_MATROSKA_SEGMENT)
    if not rest:
        return 0
    length = 9 - rest[0].bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(rest[:length], "big") & unknown
    return 0 if size == unknown else len(before + marker) + length + size
