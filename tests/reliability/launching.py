"""Starts the checks in programs/."""

import os
from pathlib import Path

import pytest
from subprocesses import run_python

import treadle as td

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
STAND_INS = Path(os.environ.get("TREADLE_TEST_BUILD", ROOT / "build"), "stand_in")
SEARCH_PATH = os.pathsep.join(map(str, [Path(td.__file__).parents[1], ROOT, HERE]))
SECONDS = 900 if "TSAN_OPTIONS" in os.environ else 120
DEFAULTS = {
    "TREADLE_DEVICE": "cpu",
    "PYTHONPATH": SEARCH_PATH,
    # From 3.12 Python warns of any fork beside threads, and torch of more workers than cores.
    "PYTHONWARNINGS": "ignore",
    # Without bytecode, starting a program would take longer than running it.
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(ROOT / "build" / "bytecode"),
}

# The stand-in driver's kernels do nothing, so it cannot build a tree or report a fault.
ON_STAND_IN = ["operators", "fusion", "launches", "tapes", "graphs", "refusals"]
EVERY_KIND = [*ON_STAND_IN, "cuda_c", "geometry"]


def run(*arguments, **variables):
    """Runs a program, by default on the CPU. It must end well, and in silence."""
    result = run_python("-m", "programs", *arguments, timeout=SECONDS, **DEFAULTS | variables)
    assert result.stderr == ""


def stand_in(cache):
    """The variables for the stand-in GPU. What it compiles must not reach the usual cache."""
    if not STAND_INS.exists():
        pytest.skip("`make build` makes the stand-in driver")
    return {
        "LD_LIBRARY_PATH": os.pathsep.join(str(STAND_INS / name) for name in ("cuda", "nvrtc")),
        "STAND_IN_VERSION": "12080",  # so that the tests' real NVRTC 13 is passed over
        "TREADLE_CACHE_DIR": str(cache),
        "TREADLE_DEVICE": "cuda:0",
    }
