"""The containers and codecs of video files. Nothing here needs PyAV."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from treadle._extras import import_extra


class Container(NamedTuple):
    """A kind of file that can be written."""

    muxer: str
    codecs: tuple[str, ...]
    """The first is the default."""
    sound_encoder: str
    """For sound that cannot be copied."""

    @property
    def is_mp4(self) -> bool:
        return self.muxer in ("mp4", "mov")


CONTAINERS = {
    ".mp4": Container("mp4", ("h264", "hevc", "vp9", "mpeg4"), "aac"),
    ".m4v": Container("mp4", ("h264", "hevc", "vp9", "mpeg4"), "aac"),
    ".mov": Container("mov", ("h264", "hevc", "mpeg4"), "aac"),
    ".mkv": Container("matroska", ("h264", "hevc", "vp9", "mpeg4", "ffv1"), "aac"),
    ".webm": Container("webm", ("vp9",), "libopus"),
    ".avi": Container("avi", ("mpeg4", "h264", "ffv1"), "pcm_s16le"),
}

_READ_ONLY_SUFFIXES = (
    *(".3gp", ".flv", ".m2ts", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".wmv"),
    ".y4m",
)

# Each of these reads one file. Playlists and numbered sequences would open others.
DEMUXERS = (
    "asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,"
    "yuv4mpegpipe"
)


def is_video(path: str | os.PathLike[str]) -> bool:
    """Whether the name has the suffix of a video."""
    return is_writable_video(path) or Path(path).suffix.lower() in _READ_ONLY_SUFFIXES


def is_writable_video(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in CONTAINERS


def pyav() -> Any:
    return import_extra("av", "video", "Video")


def url_of(path: Path) -> str:
    """What FFmpeg takes for this local file, whatever its name holds."""
    return f"file:{path.absolute()}"
