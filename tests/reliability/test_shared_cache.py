"""No state of the cache changes a result."""

import pytest
from launching import run, stand_in


@pytest.mark.parametrize("state", ["cold", "damaged", "read_only"])
def test_kernels_give_the_right_results(state, device, tmp_path):
    run(f"caches.{state}", TREADLE_DEVICE=device, TREADLE_CACHE_DIR=str(tmp_path / "cache"))


def test_a_full_cache_keeps_no_partial_entry(gpu, tmp_path):
    run("caches.full", TREADLE_DEVICE=gpu, TREADLE_CACHE_DIR=str(tmp_path / "cache"))


def test_a_full_cache_keeps_no_partial_entry_of_the_stand_in(tmp_path):
    run("caches.full", **stand_in(tmp_path / "cache"))
