"""Carries the sound of one file into another, a little at a time."""

import io
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from treadle.io._video_formats import Container, pyav
from treadle.io._video_input import blaming, demuxer_of, has_broadcast_clock, open_input, packets_of
from treadle.io._video_timeline import Timeline

# By the number of channels. Every encoder here takes these, at this rate.
_LAYOUTS = {1: "mono", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
_SAMPLE_RATE = 48000
_BITS_PER_CHANNEL = 96000


class Sound:
    """Adds a stream to `output` for each track of sound in the file of `like`.

    `origin` is the time in that file, in seconds, that becomes 0 in the output. The first frame to
    be written starts at `first`, and times of frames are multiples of `tick`.
    """

    def __init__(
        self, like: Timeline, output: Any, kind: Container, first: Fraction, tick: Fraction
    ) -> None:
        self._path = path = like.path
        self._output = output
        self._input = source = open_input(path, like.max_pixels)
        # A broadcast's clock may stand at many hours, and AVI cannot start late.
        self.origin = _start_of(source) if has_broadcast_clock(source) else Fraction(0)
        if kind.muxer == "avi":
            self.origin = first - round((first - _start_of(source)) / tick) * tick
        self._tracks: dict[int, _Track] = {}
        for stream in source.streams.audio:
            if stream.codec_context is None or not stream.codec_context.sample_rate:
                warnings.warn(
                    f"{path}: FFmpeg cannot read sound track {stream.index}", stacklevel=1
                )
            else:
                track = _Track if _can_copy(like, stream.index, kind) else _EncodedTrack
                self._tracks[stream.index] = track(stream, output, kind, self.origin)
        self._packets = self._converted()
        self._waiting: Any = None

    def write_until(self, time: Fraction | None) -> None:
        """Writes what starts before that time in the output, or with None all that is left."""
        while True:
            packet = next(self._packets, None) if self._waiting is None else self._waiting
            if packet is None or (time is not None and packet.dts * packet.time_base >= time):
                self._waiting = packet
                return
            self._waiting = None
            self._output.mux(packet)

    def close(self) -> None:
        self._input.close()

    def _converted(self) -> Iterator[Any]:
        if self._tracks:
            with blaming(self._path):
                streams = [self._input.streams[index] for index in self._tracks]
                for packet in packets_of(self._input, streams):
                    if packet.size:
                        yield from self._tracks[packet.stream.index].convert(packet)
                for track in self._tracks.values():
                    yield from track.finish()


def _start_of(container: Any) -> Fraction:
    streams = (*container.streams.video, *container.streams.audio)
    starts = [each.start_time * each.time_base for each in streams if each.start_time is not None]
    return min(starts, default=Fraction(0))


def _can_copy(like: Timeline, index: int, kind: Container) -> bool:
    """By a trial with one packet, as a muxer may refuse a track only when it finishes the file."""
    av = pyav()
    with open_input(like.path, like.max_pixels) as source:
        # Sound in AVI has no times, so only silence can keep another file's in step.
        if kind.muxer == "avi" and demuxer_of(source) != "avi":
            return False
        try:
            with av.open(io.BytesIO(), "w", kind.muxer) as trial:
                copy = trial.add_stream_from_template(source.streams[index])
                trial.start_encoding()
                packet = next(packets_of(source, [source.streams[index]]))
                packet.stream, packet.pts, packet.dts = copy, 0, 0
                trial.mux([packet] if packet.size else [])
        except (ValueError, av.FFmpegError):
            return False
    return True


class _Track:
    """One track, copied."""

    def __init__(self, source: Any, output: Any, kind: Container, origin: Fraction) -> None:
        self._source = source
        self._origin = origin
        self._stream = self._add_stream(output, kind)
        self._stream.disposition = source.disposition.value
        for key in ("language", "title"):
            if key in source.metadata:
                # The new container's tags must be UTF-8, whatever the source's were.
                raw = source.metadata[key].encode(errors="surrogateescape")
                self._stream.metadata[key] = raw.decode(errors="replace")
        self._restarts = has_broadcast_clock(source.container)
        self._shift = -round(origin / source.time_base)
        self._last: tuple[int, int] | None = None

    def _add_stream(self, output: Any, kind: Container) -> Any:
        return output.add_stream_from_template(self._source)

    def _retime(self, packet: Any) -> None:
        """By the rules for frames, as a muxer refuses times that are missing or out of order."""
        if packet.pts is None:
            start = self._last[1] if self._last else 0
        else:
            if self._last and self._restarts and packet.pts + self._shift <= self._last[0]:
                self._shift = self._last[1] - packet.pts
            start = packet.pts + self._shift
        start = max(start, self._last[0] + 1) if self._last else start
        packet.pts = packet.dts = start
        self._last = start, start + (packet.duration or 0)

    def convert(self, packet: Any) -> Iterator[Any]:
        self._retime(packet)
        packet.stream = self._stream
        yield packet

    def finish(self) -> Iterator[Any]:
        return iter(())


class _EncodedTrack(_Track):
    """One track, decoded and encoded again. Gaps become silence."""

    def _add_stream(self, output: Any, kind: Container) -> Any:
        layout = _LAYOUTS.get(self._source.codec_context.channels, "stereo")
        stream = output.add_stream(kind.sound_encoder, _SAMPLE_RATE, layout=layout)
        stream.codec_context.bit_rate = _BITS_PER_CHANNEL * stream.codec_context.channels
        self._starts_at_zero = kind.muxer == "avi"
        self._graph: Any = None
        self._form: tuple[object, ...] = ()
        return stream

    def convert(self, packet: Any) -> Iterator[Any]:
        self._retime(packet)
        for frame in packet.decode():
            yield from self._encode(frame)

    def finish(self) -> Iterator[Any]:
        for frame in self._source.decode(None):
            yield from self._encode(frame)
        if self._graph is not None:
            yield from self._filter(None)
            yield from self._stream.encode(None)

    def _encode(self, frame: Any) -> Iterator[Any]:
        form = frame.format.name, frame.layout.name, frame.sample_rate
        if form != self._form:  # a broadcast may go from stereo to surround
            if self._graph is not None:
                yield from self._filter(None)
            self._graph, self._form = self._graph_for(frame), form
        yield from self._filter(frame)

    def _graph_for(self, frame: Any) -> Any:
        graph = pyav().filter.Graph()
        codec = self._stream.codec_context
        padding = ":first_pts=0" if self._starts_at_zero and self._graph is None else ""
        graph.link_nodes(
            graph.add_abuffer(
                format=frame.format.name,
                sample_rate=frame.sample_rate,
                layout=frame.layout.name,
                time_base=self._source.time_base,
            ),
            graph.add("aresample", f"{_SAMPLE_RATE}:async=1:min_hard_comp=0.01{padding}"),
            graph.add("aformat", f"f={codec.format.name}:cl={codec.layout.name}"),
            graph.add("abuffersink"),
        ).configure()
        return graph

    def _filter(self, frame: Any) -> Iterator[Any]:
        self._graph.push(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                yield from self._stream.encode(self._graph.pull())
