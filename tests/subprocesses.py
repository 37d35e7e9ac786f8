"""Runs Python in a fresh process, for what happens at start-up, in a fork or at exit."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import treadle as td


def run_python(*arguments, check=True, **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(td.__file__).parents[1]), **variables}
    result = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=120
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def run_script(source, **variables):
    return run_python("-c", textwrap.dedent(source), **variables).stdout
