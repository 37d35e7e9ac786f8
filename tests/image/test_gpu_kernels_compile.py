"""Real NVRTC compiles a covering set of the GPU kernels, with the stand-in driver for a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import treadle as td
import treadle.cv as cv

from .calls import batch_of, call, call_into, per_image_params, run, upload
from .cases import CORE_CASES, FIRST_CASES, Source, format_params
from .chains import PHOTO_CHAIN, PREPROCESS, apply
from .samples import noise
from .views import Guarded

ROOT = Path(__file__).parents[2]
STAND_IN = ROOT / "build/stand_in/cuda"
GPU = "cuda:0"
MORE_WORK = ["formats(0)", "formats(1)", "ragged_and_strided()"]


def usual_formats(part):
    for case in FIRST_CASES[part::2]:
        source = case.source((300, 70))
        call(case.op, upload(batch_of(source), GPU), case.params(source))


def formats(part):
    covering = [param.values for param in format_params() if not param.marks]
    for case, dtype, channels in covering[part::2]:
        source = Source(300, 70, channels, dtype)
        call(case.op, upload(batch_of(source), GPU), case.params(source))


def ragged_and_strided():
    for case in CORE_CASES:
        sources = [case.source(size) for size in [(37, 22), (300, 70)]]
        images = [upload(batch_of(source)[0], GPU) for source in sources]
        call(case.op, images, per_image_params(case, sources))
        batch, params = batch_of(sources[0]), case.params(sources[0])
        src = Guarded(batch, GPU, "planar")
        dst = Guarded(run(case.op, batch, params, "cpu"), GPU, "gapped")
        call_into(case.op, dst.tensor(params.get("layout", "NHWC")), src.tensor(), params)


def chains_and_copies():
    for steps in (PREPROCESS, PHOTO_CHAIN):
        td.fuse(apply)(steps, upload(noise((2, 375, 500, 3)), GPU))
    for dtype in ("uint8", "uint16", "float32", "float64", "complex128"):
        upload(noise((4, 5), dtype), GPU)[:, ::2].numpy()
    with td.Tape() as tape:
        for dtype in (td.float16, td.float32, td.float64):
            td.clone(td.zeros(3, dtype, GPU, requires_grad=True))
        image = td.zeros((4, 5, 3), device=GPU, requires_grad=True)
        cv.rotate(cv.laplacian(cv.gamma_contrast(cv.flip(image, 0), 2.0), 3), 10)
    tape.backward()


@pytest.mark.large
@pytest.mark.skipif(not STAND_IN.exists(), reason="`make build` makes the stand-in driver")
@pytest.mark.parametrize(
    ("work", "arch"),
    [
        ("usual_formats(0)", 90),
        ("usual_formats(1)", 90),
        *(pytest.param(work, 90, marks=pytest.mark.exhaustive) for work in MORE_WORK),
        ("chains_and_copies()", 75),
        ("chains_and_copies()", 120),
    ],
)
def test_kernels_compile(work, arch, tmp_path):
    environment = {
        **os.environ,
        "LD_LIBRARY_PATH": str(STAND_IN),
        "PYTHONPATH": os.pathsep.join(sys.path),
        "STAND_IN_ARCH": str(arch),
        "TREADLE_CACHE_DIR": str(tmp_path),
    }
    program = f"from {__name__} import *; {work}"
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert any(entry.read_bytes().startswith(b"\x7fELF") for entry in tmp_path.iterdir())
