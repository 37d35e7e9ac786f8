"""Times Python kernels beside Warp's on the CPU, and beside CUDA C and CuPy on a GPU."""

import argparse

import treadle as td

from .sections import WARP_PYTHON, sections


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.kernels", description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", help="cpu, cuda:N or both (default: the current device)")
    add("--quick", action="store_true", help="three rounds, not seven; one start-up, not five")
    add("--warp-python", default=WARP_PYTHON, help="an interpreter with Warp (default: this one)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    devices = [td.get_device(alias) for alias in arguments.device or [None]]
    for section in sections(devices, arguments.quick, arguments.warp_python):
        print(section, end="", flush=True)


if __name__ == "__main__":
    main()
