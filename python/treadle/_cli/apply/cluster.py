"""Runs a plan on Ray Data. Only names and tallies travel; the pixels stay on the workers."""

import logging
import pickle
import queue
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from treadle._cli.apply.plan import Item, Plan
from treadle._cli.apply.progress import Tally, say
from treadle._cli.apply.sources import Sources
from treadle._cli.apply.temporaries import temporary_name
from treadle._cli.apply.work import Runner, Settings
from treadle._cli.errors import CommandError
from treadle._extras import import_extra
from treadle._runtime import set_num_threads

_CONNECT_SECONDS = 10
_JOIN_SECONDS = 30
_MOST_BATCHES_IN_A_TASK = 16  # what a dead worker loses, and the step of the progress bar
_TASKS_FOR_A_WORKER = 4  # at least, so that the workers finish together
_MOST_ATTEMPTS = 3


@dataclass
class _Task:
    """It travels pickled, as Arrow's strings cannot hold every name."""

    images: list[Item]
    videos: list[Item]
    attempts_file: str


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """The `ray` module, joined to the cluster."""
    try:
        import_extra("ray.data", "ray", "--ray")
        ray = import_extra("ray", "ray", "--ray")
    except ImportError as error:
        raise CommandError(error) from None
    if address != "auto":
        _check_reachable(address)
    with redirect_stdout(sys.stderr):  # where Ray's own notices belong
        _join(ray, address)
        try:
            yield ray
        finally:
            ray.shutdown()


def run_on_ray(ray: Any, plan: Plan, sources: Sources, settings: Settings, tally: Tally) -> None:
    count, on_gpus = count_workers(ray.cluster_resources(), settings.device)
    tasks = list(_split(plan, settings.batch_size, count))
    count = min(count, len(tasks))
    say(f"using {count} {'GPU' if on_gpus else 'CPU'} worker{'s' * (count > 1)} on Ray")

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_no_progress_timeout_s = -1  # a video may take hours
    context.max_consecutive_actor_init_deaths = _MOST_ATTEMPTS * count
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    rows = [{"task": pickle.dumps(task)} for task in tasks]
    reports = ray.data.from_items(rows, override_num_blocks=len(rows)).map_batches(
        _Worker,
        fn_constructor_args=[sources, settings, Path.cwd(), plan.root, on_gpus],
        batch_size=1,
        compute=ray.data.ActorPoolStrategy(size=count, max_tasks_in_flight_per_actor=2),
        num_cpus=0 if on_gpus else 1,
        num_gpus=1 if on_gpus else 0,
    )
    try:
        for batch in reports.iter_batches(batch_size=None, prefetch_batches=0):
            for part, fatal in map(pickle.loads, batch["report"]):
                tally.wrote(part.written)
                for message in part.failures:
                    tally.failed(message)
                if fatal:
                    raise CommandError(fatal)
    except ray.exceptions.RayError as error:
        raise CommandError(f"the job failed on Ray: {error}") from None


class _Worker:
    def __init__(
        self, sources: Sources, settings: Settings, base: Path, root: Path, on_gpu: bool
    ) -> None:
        """`base` is the command's current folder, where relative paths start."""
        self._sources, self._settings = sources, settings
        self._base, self._root = base, base / root
        self._runner: Runner | None = None
        if not on_gpu:
            set_num_threads(1)  # there is a worker for each core

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        return {"report": [pickle.dumps(self._do(pickle.loads(task))) for task in batch["task"]]}

    def _do(self, task: _Task) -> tuple[Tally, str | None]:
        """What was done, and the message that must end the run, if any."""
        tally = Tally()
        try:
            if not self._root.is_dir():
                raise CommandError(
                    f"{socket.gethostname()} has no folder {str(self._root)!r}; "
                    "the inputs and outputs must be on a file system that every node shares"
                )
            with _counting_attempts(task, self._root / task.attempts_file):
                self._runner = self._runner or Runner(self._sources.unpack(), self._settings)
                self._runner.run(self._absolute(task.images), self._absolute(task.videos), tally)
        except CommandError as error:
            return tally, str(error)
        return tally, None

    def _absolute(self, items: list[Item]) -> list[Item]:
        return [(str(self._base / source), str(self._base / target)) for source, target in items]


@contextmanager
def _counting_attempts(task: _Task, counter: Path) -> Iterator[None]:
    """Ray would retry for ever a task that kills its worker. Each death leaves a byte behind."""
    attempts = 0
    with suppress(OSError), counter.open("ab") as file:  # the outputs report a full disk
        attempts = file.tell()
        file.write(b".")
    try:
        if attempts >= _MOST_ATTEMPTS:
            first = (task.images + task.videos)[0][0]
            raise CommandError(f"{attempts} workers died on the files that start with {first!r}")
        yield
    finally:
        with suppress(OSError):
            counter.unlink()


def _check_reachable(address: str) -> None:
    """Ray itself would retry for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port or parts.path:
            raise ValueError
    except ValueError:
        raise CommandError(f"--ray takes the head's HOST:PORT, or auto; got {address!r}") from None
    try:
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise CommandError(f"cannot reach Ray at {address}: {error.strerror or error}") from None


def _join(ray: Any, address: str) -> None:
    """On another thread, `ray.init` can be given up, and leaves our signal handlers alone."""
    outcome: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def join() -> None:
        try:
            ray.init(address=address, logging_level=logging.ERROR)
            outcome.put(None)
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=join, daemon=True).start()
    try:
        error = outcome.get(timeout=_JOIN_SECONDS)
    except queue.Empty:
        error = TimeoutError(f"no answer from a Ray head in {_JOIN_SECONDS} seconds")
    if error:
        raise CommandError(f"cannot join Ray at {address}: {error}")


def count_workers(resources: dict[str, float], device: str | None) -> tuple[int, bool]:
    """How many workers the cluster holds, and whether each has a GPU."""
    if device not in (None, "cpu", "cuda"):
        raise CommandError(f"with --ray, --device is cpu or cuda, not {device}: Ray picks the GPUs")
    on_gpus = device == "cuda" or (device is None and resources.get("GPU", 0) >= 1)
    kind = "GPU" if on_gpus else "CPU"
    count = int(resources.get(kind, 0))
    if count == 0:
        raise CommandError(f"the Ray cluster has no {kind}s")
    return count, on_gpus


def _split(plan: Plan, batch_size: int, workers: int) -> Iterator[_Task]:
    """A task is a video, which is long and so goes first, or the plain run's next few batches."""

    def task(images: list[Item], videos: list[Item]) -> _Task:
        return _Task(images, videos, temporary_name(".attempts"))

    for video in plan.videos:
        yield task([], [video])
    batches = len(plan.images) // (batch_size * workers * _TASKS_FOR_A_WORKER)
    step = batch_size * min(max(batches, 1), _MOST_BATCHES_IN_A_TASK)
    for start in range(0, len(plan.images), step):
        yield task(plan.images[start : start + step], [])
