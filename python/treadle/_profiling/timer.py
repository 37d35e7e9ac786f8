"""ScopedTimer."""

import builtins
import threading
import time
from contextlib import AbstractContextManager
from typing import Any, Self

from treadle._device import synchronize
from treadle._profiling.ranges import argb_of, named_range


class _Nesting(threading.local):
    depth = 0


_nesting = _Nesting()


class ScopedTimer:
    """Times a `with` block by the wall clock, and prints `NAME took 1.23 ms`.

    It is also a range in any running `td.profile`.

    Args:
        name: The label, and the key in `dict`.
        active: If false, nothing is timed, printed or stored.
        print: Whether to print. The lines of nested timers are indented.
        detailed: Whether to profile the block with cProfile, and print that too.
        dict: Each time is appended to the list at `dict[name]`.
        use_nvtx: Whether it is a range in Nsight too.
        color: Of that range: 0xRRGGBB, or a CSS colour such as "green".
        synchronize: Whether to wait for every device at both ends. Otherwise work on a GPU counts
            only for the time that it takes to queue.

    Attributes:
        elapsed: Milliseconds, once the block has ended.
    """

    def __init__(
        self,
        name: str,
        active: bool = True,
        print: bool = True,
        detailed: bool = False,
        dict: builtins.dict[str, list[float]] | None = None,
        use_nvtx: bool = False,
        color: int | str | None = None,
        synchronize: bool = False,
    ) -> None:
        self.name = name
        self.active = active
        self.print = print
        self.detailed = detailed
        self.dict = dict
        self.synchronize = synchronize
        self.use_nvtx = use_nvtx
        self.elapsed = 0.0
        self._argb = argb_of(color) if use_nvtx else 0
        self._ranges: list[AbstractContextManager[None]] = []
        self._start = 0.0
        self._profile: Any = None

    def __enter__(self) -> Self:
        if not self.active:
            return self
        if self.synchronize:
            synchronize()
        if self.detailed:
            import cProfile

            self._profile = cProfile.Profile()
            self._profile.enable()
        _nesting.depth += bool(self.print)
        self._ranges.append(named_range(str(self.name), self.use_nvtx, self._argb))
        self._ranges[-1].__enter__()
        self._start = time.perf_counter()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.active:
            return
        _nesting.depth -= bool(self.print)
        try:
            if self.synchronize:
                synchronize()
        finally:
            self.elapsed = (time.perf_counter() - self._start) * 1000
            self._ranges.pop().__exit__(None, None, None)
            if self.detailed:
                self._profile.disable()
        if self.dict is not None:
            self.dict.setdefault(self.name, []).append(self.elapsed)
        if self.print:
            if self.detailed:
                self._profile.print_stats("tottime")
            print(f"{'    ' * _nesting.depth}{self.name} took {self.elapsed:.2f} ms")
