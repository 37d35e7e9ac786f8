"""Fused equals unfused, bit for bit, for seeded random programs."""

import random

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv

from .calls import batch_of, call, call_into, download_images, upload
from .cases import Source
from .chains import apply, random_steps
from .compare import assert_same_bits


def seeds(covering, total):
    exhaustive = pytest.mark.exhaustive
    return [
        pytest.param(seed, marks=exhaustive if seed >= covering else ()) for seed in range(total)
    ]


def random_sources(rng, count):
    channels = rng.choice([1, 2, 3, 3, 3, 4])
    dtype = rng.choice(["uint8"] * 4 + ["uint16", "int16", "float16", "float32"])
    longest = rng.choice([6, 60, 60, 300])
    sizes = [(rng.randint(1, longest), rng.randint(1, longest)) for _ in range(count)]
    return [Source(*size, channels, dtype) for size in sizes]


def download(result):
    ragged = isinstance(result, cv.ImageBatchVarShape)
    return download_images(result) if ragged else [result.numpy()]


def assert_fusion_changes_nothing(program, make_source, steps):
    """`program` returns a list of arrays. It may change its source, so each run gets a new one."""
    wanted = [download(result) for result in program(make_source())]
    fused = [download(result) for result in td.fuse(program)(make_source())]
    for index, pair in enumerate(zip(fused, wanted, strict=True)):
        for actual, pixels in zip(*pair, strict=True):
            assert_same_bits(actual, pixels, f"result {index} of {steps}")


@pytest.mark.parametrize("seed", seeds(20, 600))
def test_tensor_chain(device, seed):
    rng = random.Random(seed)
    sources = random_sources(rng, 1)
    steps = random_steps(rng, sources, rng.choice([2, 3, 4, 5, 6, 12]))
    batch = batch_of(sources[0])
    assert_fusion_changes_nothing(lambda x: [apply(steps, x)], lambda: upload(batch, device), steps)


@pytest.mark.parametrize("seed", seeds(8, 250))
def test_ragged_chain(device, seed):
    rng = random.Random(1000 + seed)
    sources = random_sources(rng, 5)
    steps = random_steps(rng, sources, rng.randint(2, 6))

    def make_source():
        return [upload(batch_of(source)[0], device) for source in sources]

    assert_fusion_changes_nothing(lambda x: [apply(steps, x)], make_source, steps)


@pytest.mark.parametrize("seed", seeds(8, 400))
def test_branches_kept_values_and_writes(device, seed):
    """Values are shared, kept, overwritten after they were read, and read while recording."""
    rng = random.Random(2000 + seed)
    sources = random_sources(rng, 1)
    steps = random_steps(rng, sources, rng.randint(2, 6))
    actions = rng.choices(["none", "keep", "branch", "overwrite", "into", "read"], k=len(steps))

    def program(value):
        results = [value]
        for (op, params), action in zip(steps, actions, strict=True):
            previous, value = value, call(op, value, params)
            if action == "keep":
                results.append(value)
            elif action == "branch":
                results.append(cv.flip(value, -1))
            elif action == "overwrite":
                cv.flip_into(previous, previous, 1)
            elif action == "into":
                layout = value.layout and str(value.layout)
                value = upload(np.zeros(value.shape, value.dtype), device, layout)
                call_into(op, value, previous, params)
            elif action == "read":
                results.append(upload(value.numpy(), device))
        return [*results, value]

    batch = batch_of(sources[0])
    assert_fusion_changes_nothing(program, lambda: upload(batch, device), (steps, actions))
