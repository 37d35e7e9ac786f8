"""Runs Python in a fresh process, for what happens at start-up, in a fork or at exit."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import treadle as td


def run_python(*arguments, check=True, timeout=120, **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(td.__file__).parents[1]), **variables}
    command = [sys.executable, *arguments]
    result = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=timeout
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def run_script(source, **variables):
    return run_python("-c", textwrap.dedent(source), **variables).stdout
