"""Bounded, ordered work in the background.

The standard library's executors wait for all their queued work at exit, and for ever on a read that
hangs. These threads drop what is queued, and what is running is awaited only for a moment.
"""

from __future__ import annotations

import atexit
import functools
import itertools
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE = 2.0  # seconds
_END: Any = object()


class Task(Generic[Result]):
    """One call, and its outcome."""

    __slots__ = ("_call", "_error", "_running", "_value")

    def __init__(self, call: Callable[[], Result]) -> None:
        self._call = call
        self._error: BaseException | None = None
        self._running = threading.Lock()
        self._running.acquire()

    def run(self) -> None:
        try:
            self._value = self._call()
        except BaseException as error:
            self._error = error
        self._running.release()

    def cancel(self) -> None:
        self._error = CancelledError()
        self._running.release()

    def result(self) -> Result:
        """Waits for the call, and returns or raises what it did."""
        with self._running:
            if self._error is not None:
                raise self._error
            return self._value


class Workers:
    """Up to `count` threads, which start calls in the order given. Any thread may submit."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._is_closed = False
        self.reset()
        _all_workers.add(self)

    def reset(self) -> None:
        """Forgets the threads and their work, which a forked child does not have."""
        self._tasks: queue.SimpleQueue[Task[Any] | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._lock = threading.RLock()  # the garbage collector may close from inside `submit`

    def submit(self, function: Callable[..., Result], *arguments: object) -> Task[Result]:
        task = Task(functools.partial(function, *arguments))
        with self._lock:
            if self._is_closed:
                task.cancel()
                return task
            self._tasks.put(task)
            if len(self._threads) < self.count:
                thread = threading.Thread(target=self._serve, name="treadle-io", daemon=True)
                thread.start()
                self._threads.append(thread)
        return task

    def stop(self, last: Callable[[], object] | None = None) -> None:
        """Cancels the calls that have not started, and tells the threads to end after `last`."""
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                with suppress(queue.Empty):
                    while task := self._tasks.get_nowait():
                        task.cancel()
                if last is not None:
                    self._tasks.put(Task(last))
                self._tasks.put(None)

    def close(self, last: Callable[[], object] | None = None) -> None:
        """Stops, and gives the threads a moment to end."""
        self.stop(last)
        deadline = time.monotonic() + _PATIENCE
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(deadline - time.monotonic(), 0))
        self._threads = []

    def _serve(self) -> None:
        while task := self._tasks.get():
            task.run()
            del task  # or an idle thread would keep its last result alive
        self._tasks.put(None)


_all_workers: weakref.WeakSet[Workers] = weakref.WeakSet()


def _for_all_workers(method: Callable[[Workers], None]) -> None:
    for workers in list(_all_workers):
        method(workers)


# A thread that is still inside a decoder when the libraries unload could crash the process.
atexit.register(_for_all_workers, Workers.close)
atexit.register(_for_all_workers, Workers.stop)  # this runs first
os.register_at_fork(after_in_child=lambda: _for_all_workers(Workers.reset))


def map_ahead(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    depth: int,
    helpers: Workers | None = None,
) -> Generator[Result, None, None]:
    """`map(function, items)` on threads, at most `depth` results ahead of the consumer.

    `items` is read on the consumer's thread. An exception, from it too, is raised in its turn.
    `helpers`, to which `function` hands work, are closed first at the end.
    """
    source, process = iter(items), os.getpid()
    pending: deque[tuple[Item, Task[Result]]] = deque()
    failure: Exception | None = None

    def top_up() -> None:
        nonlocal failure, source
        try:
            for item in itertools.islice(source, depth - len(pending)):
                pending.append((item, workers.submit(function, item)))
        except Exception as error:
            failure, source = error, iter(())

    def take() -> Result:
        result = pending.popleft()[1].result()
        top_up()
        return result

    with closing(Workers(threads)) as workers, closing(helpers or workers):
        top_up()
        while pending:
            yield take()
            if process != os.getpid():
                process = os.getpid()
                pending = deque((item, workers.submit(function, item)) for item, _ in pending)
    if failure is not None:
        raise failure


def run_ahead(items: Iterable[Item], depth: int) -> Generator[Item, None, None]:
    """`items`, made on one other thread, at most `depth` ahead of the consumer.

    A generator is also closed on that thread, so its `finally` never races with its body.
    """
    source, process, worker = iter(items), os.getpid(), Workers(1)
    try:
        pending = deque(worker.submit(next, source, _END) for _ in range(depth))
        while (item := pending.popleft().result()) is not _END:
            pending.append(worker.submit(next, source, _END))
            yield item
            if process != os.getpid():
                raise RuntimeError("reading began before this process forked; start it again here")
    finally:
        worker.close(getattr(source, "close", None))
