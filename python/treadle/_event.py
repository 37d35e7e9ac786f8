"""Points in a stream that can be waited for and timed."""

from typing import Self

from treadle import _core
from treadle._device import Device, DeviceLike, get_device
from treadle._stream import get_stream


class Event(_core.Event):
    """A point in a stream of `device`. `get_event_elapsed_time` needs `enable_timing`."""

    device: Device

    def __new__(cls, device: DeviceLike = None, enable_timing: bool = False) -> Self:
        owner = get_device(device)
        event = cls._create(owner.ordinal, enable_timing)
        event.device = owner
        return event


def record_event(event: Event | None = None) -> Event:
    """Places `event`, or a new one, after the work queued so far on the current stream."""
    return get_stream(None if event is None else event.device).record_event(event)


def wait_event(event: Event) -> None:
    """Makes later work on the current stream wait for `event`."""
    get_stream().wait_event(event)


def synchronize_event(event: Event) -> None:
    """Waits for the work before `event`."""
    event._synchronize()


def get_event_elapsed_time(start: Event, end: Event) -> float:
    """Waits for two recorded, timed events, and gives the milliseconds between them."""
    return start._elapsed_until(end)
