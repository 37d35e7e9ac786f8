"""`treadle apply`: its options. The rest loads only when the command runs."""

import argparse
from collections.abc import Callable


def add_parser(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]",
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "apply",
        help="run a Python function over images, folders and videos",
        description="Runs a function that takes a batch of RGB images and returns one. Outputs "
        "keep the inputs' relative paths. Those that exist are replaced, unless --resume is "
        "given; an input never is.",
        epilog="Put -- before an input whose name starts with a dash.",
    )
    add = parser.add_argument
    add("function", metavar="FILE.py:FUNCTION")
    add("inputs", metavar="INPUT", nargs="+", help="an image, a video, or a folder of them")
    add("-o", "--out", required=True, help="the output folder, or a file for a single input")
    add("--device", help="cpu, cuda or cuda:N (default: the first GPU, else the CPU)")
    add(
        "--batch-size",
        metavar="N",
        type=_integer_to(65536),
        default=16,
        help="images or frames in a call (default: %(default)s)",
    )
    add("--resume", action="store_true", help="skip the inputs whose outputs exist")
    add(
        "--format",
        metavar="EXT",
        action="append",
        default=[],
        help="such as png for the images, or mkv for the videos; give it twice for both "
        "(default: each input's own)",
    )
    add("--quality", metavar="1-100", type=_integer_to(100), help="of lossy formats")
    add("--ray", metavar="ADDRESS", help="run on the Ray cluster at HOST:PORT, or auto")
    return parser


def run(arguments: argparse.Namespace) -> int:
    from treadle._cli.apply.job import run_job

    return run_job(arguments)


def _integer_to(limit: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"must be from 1 to {limit}, got {text}")
        return int(text)

    return integer
