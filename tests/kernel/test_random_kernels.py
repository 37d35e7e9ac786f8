"""Random kernels against plain Python, and their gradients against finite differences.

TREADLE_RANDOM_KERNELS sets how many. A refusal counts as a failure.
"""

import os
import runpy

import numpy as np
import pytest
from random_kernels import WIDTH, as_python, write_program

import treadle as td

THREADS = 3
STEP = 1e-6


def run_twice(launch, x, w, t, n, out):
    """The second launch reads what the first wrote, and overwrites what it read."""
    launch(THREADS, x, w, t, n, out)
    launch(THREADS, t, w, x, n, out)


def finite_differences(loss, inputs):
    """None near a kink or a jump, where differences of two sizes disagree."""
    found = np.empty((2, inputs.size))
    for k in range(inputs.size):
        for row, size in enumerate((STEP, 3 * STEP)):
            step = np.zeros(inputs.size)
            step[k] = size
            found[row, k] = (loss(inputs + step) - loss(inputs - step)) / (2 * size)
    return found[0] if np.allclose(*found, rtol=1e-6, atol=1e-7) else None


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREADLE_RANDOM_KERNELS", 16))))
def test_values_and_gradients(device, seed, tmp_path):
    text = write_program(seed)
    (path := tmp_path / "program.py").write_text(text)
    names = runpy.run_path(str(path), {"wp": td, "real": td.float64, "vec3": td.vec3d})
    kernel, in_python = td.kernel(names["program"]), as_python(text)
    random = np.random.default_rng(seed)
    n = int(random.integers(2, 5))
    weights = random.uniform(0.5, 1.5, (2 * THREADS + 2) * WIDTH)

    def split(inputs):
        rows = inputs.reshape(-1, WIDTH).copy()
        return rows[:THREADS], rows[-2], rows[THREADS:-2], rows[-1]

    def expected(inputs):
        x, w, t, out = split(inputs)
        run_twice(in_python, x, w, t, n, out)
        return np.vstack([x, t, w, out]).ravel()

    for attempt in range(12):
        n = max(n - attempt // 4, 1)  # long loops can be too sensitive for finite differences
        inputs = random.uniform(-1, 1.5, weights.size)
        if (slopes := finite_differences(lambda at: expected(at) @ weights, inputs)) is not None:
            break
    assert slopes is not None, text

    arrays = x, w, t, out = [td.array(a, device=device, requires_grad=True) for a in split(inputs)]
    with td.Tape() as tape:
        run_twice(lambda dim, *arguments: td.launch(kernel, dim, arguments), x, w, t, n, out)
    values = np.vstack([a.numpy() for a in (x, t, w, out)]).ravel()
    np.testing.assert_allclose(values, expected(inputs), rtol=1e-8, atol=1e-9, err_msg=text)

    seeds = [td.array(a, device=device) for a in split(weights)]
    tape.backward(grads=dict(zip(arrays, seeds, strict=True)))
    gradient = np.vstack([a.grad.numpy() for a in (x, t, w, out)]).ravel()
    np.testing.assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-6, err_msg=text)
