"""The command line, the frame loop and the choice of renderer that all examples share."""

import argparse
import importlib
import inspect
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

import treadle as td
from treadle._extras import import_extra
from treadle.render._files import PICTURE_SUFFIXES, USD_SUFFIXES, output_path

View = tuple[Sequence[float], Sequence[float], float]
"""A preview's camera: its position, its target, and its field of view in degrees."""

INTERRUPTED = 128 + signal.SIGINT


def make_renderer(
    stage_path: str | None, camera: View | None = None, model: Any = None, **options: Any
) -> Any:
    """The renderer that suits the path, or None for no path. With a model, it has `render(state)`.

    `options`, such as `fps` and `scaling`, go to the renderer.
    """
    if stage_path is None:
        return None
    render = importlib.import_module("treadle.render")
    is_picture = Path(stage_path).suffix.lower() in PICTURE_SUFFIXES
    if is_picture and camera is not None:
        options["camera"] = render.Camera(*camera)
    if model is None:
        return (render.PreviewRenderer if is_picture else render.UsdRenderer)(stage_path, **options)
    sim = importlib.import_module("treadle.sim.render")
    return (sim.SimPreviewRenderer if is_picture else sim.SimRenderer)(model, stage_path, **options)


def run(
    example_class: Callable[..., Any],
    name: str,
    num_frames: int,
    counts: Mapping[str, tuple[int, str]] | None = None,
) -> None:
    """Runs an example as a program: `step()` and `render()` for each frame, then a save.

    The class takes `stage_path`, and keeps what `make_renderer` gave it as `renderer`. Each of
    `counts`, {flag: (default, help)}, is a positive integer that the class takes by keyword; it
    gets `num_frames` too if it has such a parameter. Its `prepare()`, if any, runs before the
    first frame. A string that `step()` returns is shown beside the progress bar.
    """
    arguments = _parse_arguments(example_class, name, num_frames, counts or {})
    keywords = {flag: getattr(arguments, flag) for flag in counts or {}}
    if "num_frames" in inspect.signature(example_class).parameters:
        keywords["num_frames"] = arguments.num_frames
    try:
        with td.ScopedDevice(arguments.device):
            example = example_class(stage_path=arguments.stage_path, **keywords)
            if hasattr(example, "prepare"):
                example.prepare()
            _play(example, name, arguments.num_frames, arguments.stage_path)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)


def _play(example: Any, name: str, num_frames: int, stage_path: str | None) -> None:
    rendered = 0
    try:
        with tqdm(range(num_frames), desc=name, unit="frame") as frames:
            for _ in frames:
                if isinstance(status := example.step(), str):
                    frames.set_postfix_str(status, refresh=False)
                with _interrupt_delayed():
                    example.render()
                    rendered += 1
        td.synchronize_device()
    finally:
        if rendered and example.renderer is not None:
            with _interrupt_delayed():
                example.renderer.save()
                print(f"Saved {stage_path} after {rendered} of {num_frames} frames.")


@contextmanager
def _interrupt_delayed() -> Iterator[None]:
    """Holds Ctrl-C back until the block ends, so that a frame or a file is finished."""
    caught = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"must be a positive whole number, got {text!r}")
    return int(text)


def _parse_arguments(
    example_class: Callable[..., Any],
    name: str,
    num_frames: int,
    counts: Mapping[str, tuple[int, str]],
) -> argparse.Namespace:
    parser = Parser(f"example_{name}", description=inspect.getmodule(example_class).__doc__)
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU, else the CPU)")
    parser.add_argument(
        "--stage_path",
        help=f"a USD, .png or .gif file to write, or None (default: example_{name}.usd)",
    )
    for flag, (default, text) in {"num_frames": (num_frames, "frames to run"), **counts}.items():
        parser.add_argument(
            f"--{flag}", type=positive, default=default, help=f"{text} (default: {default})"
        )
    arguments = parser.parse_args()
    try:
        arguments.device = td.get_device(arguments.device)
    except (ValueError, RuntimeError) as error:
        parser.error(f"argument --device: {error}")
    try:
        arguments.stage_path = _choose_stage_path(arguments.stage_path, name)
    except (ValueError, OSError, ImportError) as error:
        parser.error(f"argument --stage_path: {error}")
    return arguments


def _choose_stage_path(given: str | None, name: str) -> str | None:
    if given == "None":
        return None
    path = f"example_{name}.usd" if given is None else given
    if output_path(path, USD_SUFFIXES + PICTURE_SUFFIXES).suffix.lower() in USD_SUFFIXES:
        try:
            import_extra("pxr.Sdf", "usd", "Writing USD")
        except ImportError as error:
            if given is not None:
                raise
            path = f"example_{name}.gif"
            print(f"{error}\nWriting {path} instead.", file=sys.stderr)
    return path
