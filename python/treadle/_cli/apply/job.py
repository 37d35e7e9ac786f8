"""One run of `treadle apply`, from its arguments to its exit status."""

import argparse
import functools
import signal
from contextlib import ExitStack, closing

from treadle._cli.apply import cluster
from treadle._cli.apply.plan import Plan, make_plan
from treadle._cli.apply.progress import Progress, say
from treadle._cli.apply.sources import Sources
from treadle._cli.apply.temporaries import OutputLock
from treadle._cli.apply.work import Runner, Settings
from treadle._cli.errors import CommandError
from treadle._cli.user_code import split_reference


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does."""


def run_job(arguments: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, _terminate)
    try:
        return _run(arguments)
    except KeyboardInterrupt as stop:
        say("interrupted; --resume continues from here")
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    except OSError as error:
        raise CommandError(error) from None


def _terminate(number: int, frame: object) -> None:
    raise _Terminated


def _run(arguments: argparse.Namespace) -> int:
    file, name = split_reference(arguments.function)
    settings = Settings(name, arguments.device, arguments.batch_size, arguments.quality)
    plan = make_plan(arguments.inputs, arguments.out, arguments.format, arguments.resume)
    with ExitStack() as stack:
        connection = stack.enter_context(ExitStack())
        if arguments.ray is None:
            work = functools.partial(Runner(file, settings).run, plan.images, plan.videos)
        else:
            sources = Sources(file)
            ray = connection.enter_context(cluster.connected(arguments.ray))
            work = functools.partial(cluster.run_on_ray, ray, plan, sources, settings)

        plan.root.mkdir(parents=True, exist_ok=True)
        lock = stack.enter_context(closing(OutputLock(plan.root)))
        if arguments.resume:
            lock.clear_temporaries(plan.folders)
        if arguments.ray is not None:
            # Workers are killed, not unwound, so clear up after them once they have been let go.
            stack.callback(lock.clear_temporaries, plan.folders)
            stack.callback(connection.close)

        if plan.replaced:
            say(f"replacing {_count(plan.replaced, 'existing output')}; --resume would skip them")
        total = len(plan.images) + len(plan.videos)
        progress = stack.enter_context(closing(Progress(total + len(plan.unreadable))))
        for message in plan.unreadable:
            progress.failed(message)
        if total:
            work(progress)
    print(_summary(plan, progress))
    return 1 if progress.failures else 0


def _summary(plan: Plan, progress: Progress) -> str:
    parts = [f"wrote {_count(progress.written, 'file')}"]
    if plan.finished:
        parts.append(f"{plan.finished} already done")
    if progress.failures:
        parts.append(f"{len(progress.failures)} failed")
    return ", ".join(parts)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
