"""Graphs: work that is recorded once and replayed many times."""

import warnings
from typing import Any, Self

from treadle import _core
from treadle._device import Device, DeviceLike, device_at, ordinal_of
from treadle._errors import InvalidError
from treadle._stream import Stream


class Graph(_core.Graph):
    """The work that a capture recorded. It keeps the arrays and the kernels that it uses."""

    @property
    def device(self) -> Device:
        """The device that it runs on."""
        return device_at(self._ordinal)


def _ordinal_for(device: DeviceLike, stream: Stream | None) -> int:
    if stream is None:
        return ordinal_of(device)
    if not isinstance(stream, _core.Stream):
        raise TypeError(f"stream must be a Stream, got {type(stream).__name__}")
    if device is not None and ordinal_of(device) != stream._ordinal:
        raise InvalidError(f"the stream is on {device_at(stream._ordinal)}, but device is {device}")
    return stream._ordinal


def capture_begin(
    device: DeviceLike = None, stream: Stream | None = None, force_module_load: bool | None = None
) -> None:
    """Starts recording this thread's work on a device, or on the device of `stream`.

    Kernels can be compiled during a capture, so `force_module_load` is not needed and not used.
    """
    Graph._begin(_ordinal_for(device, stream))


def capture_end(device: DeviceLike = None, stream: Stream | None = None) -> Graph:
    """Ends this thread's capture, and returns what it recorded."""
    if device is not None or stream is not None:
        named = device_at(_ordinal_for(device, stream))
        if not named.is_capturing:
            raise InvalidError(f"capture_end: this thread is not capturing a graph on {named}")
    return Graph._end()


def capture_launch(graph: Graph, stream: Stream | None = None) -> None:
    """Replays a graph, by default on the current stream of its device."""
    if not isinstance(graph, Graph):
        raise TypeError(f"capture_launch: graph must be a Graph, got {type(graph).__name__}")
    if _core.Tape._current() is not None:
        warnings.warn(
            "the gradient is cut: a tape does not record the launch of a graph; put the tape "
            "inside the capture",
            RuntimeWarning,
            stacklevel=2,
        )
    graph._launch(stream)


class ScopedCapture:
    """Records the work of a `with` block, without running it. It takes what `capture_begin` does.

    Attributes:
        graph: The result, once the block has ended without an exception; else None.
    """

    def __init__(
        self,
        device: DeviceLike = None,
        stream: Stream | None = None,
        force_module_load: bool | None = None,
    ) -> None:
        self._device = device
        self._stream = stream
        self.graph: Graph | Any = None  # not `| None`, which every use would have to rule out

    def __enter__(self) -> Self:
        capture_begin(self._device, self._stream)
        self.graph = None
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.graph = Graph._end()
        else:
            Graph._cancel()
