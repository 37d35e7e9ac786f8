"""Ranges, as a tool that NVTX injects sees them."""

import os
import subprocess
from pathlib import Path

import pytest
from subprocesses import run_script

HEADERS = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")

PROGRAM = """
    import numpy as np, treadle as td, treadle.cv as cv
    td.set_device("cpu")
    with td.profile_range("étape", color="red"):
        td.fuse(lambda image: cv.flip(cv.flip(image, 0), 1))(np.ones((2, 2, 3), np.uint8))
    with td.ScopedTimer("shown", print=False, use_nvtx=True, color=0x102030):
        with td.ScopedTimer("hidden", print=False), td.profile() as p:
            td.zeros(1)
    assert [row.name for row in p.rows] == ["fill"]
"""


@pytest.mark.skipif(not (HEADERS / "nvtx3").is_dir(), reason="needs NVIDIA's NVTX headers")
def test_a_tool_sees_ranges_with_and_without_a_profile(tmp_path):
    source, tool = Path(__file__).parents[1] / "stand_in/nvtx_tool.c", tmp_path / "tool.so"
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{HEADERS}", source, "-o", tool], check=True)
    output = run_script(PROGRAM, NVTX_INJECTION64_PATH=str(tool), TREADLE_IMAGE_KERNELS="")
    expected = "étape ffff0000 { flip -> flip { } } shown ff102030 { fill { } }"
    assert " ".join(output.splitlines()) == expected


def test_a_missing_tool_changes_nothing(tmp_path):
    missing = str(tmp_path / "missing.so")
    assert run_script(PROGRAM, NVTX_INJECTION64_PATH=missing, TREADLE_IMAGE_KERNELS="") == ""
