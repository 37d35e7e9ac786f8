"""After a GPU runs out of memory, the next small call works."""

import os

import pytest
from launching import run, stand_in


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="would starve the other workers")
def test_gpu_recovers(gpu):
    run("exhaustion.recover", "operators", "launches", "graphs", "geometry", TREADLE_DEVICE=gpu)


def test_stand_in_recovers(tmp_path):
    variables = stand_in(tmp_path) | {"STAND_IN_MEMORY": str(1 << 29)}
    run("exhaustion.recover", "operators", "launches", "graphs", **variables)
