"""Threads, forks and exits. `make test-threads` runs these for longer, under TSan."""

import importlib.util

import pytest
from launching import EVERY_KIND, ON_STAND_IN, run, stand_in


def test_eight_threads_make_every_kind_of_call(device):
    run("threads.share_inputs", *EVERY_KIND, TREADLE_DEVICE=device)


def test_eight_threads_share_the_stand_in_gpu(tmp_path):
    run("threads.share_inputs", *ON_STAND_IN, **stand_in(tmp_path))


def test_fork_while_other_threads_work():
    run("forks.beside_work")


@pytest.mark.parametrize("moment", ["import", "annotation", "compilation"])
def test_fork_during_another_threads_first_launch(moment, tmp_path):
    (tmp_path / "tmp").mkdir()
    run(f"forks.during_{moment}", TREADLE_CACHE_DIR=str(tmp_path), TMPDIR=str(tmp_path / "tmp"))


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_data_loader_forks_after_use():
    run("forks.data_loader")


def test_a_child_keeps_the_cpu_after_the_gpu_was_used(gpu):
    run("forks.after_gpu_use", TREADLE_DEVICE=gpu)


def test_a_child_keeps_the_cpu_after_the_stand_in_was_used(tmp_path):
    run("forks.after_gpu_use", **stand_in(tmp_path))


def test_exit_while_daemon_threads_are_in_calls(device):
    run("exits.beside_work", *EVERY_KIND, TREADLE_DEVICE=device)


def test_exit_with_work_queued_on_the_stand_in(tmp_path):
    run("exits.beside_work", *ON_STAND_IN, **stand_in(tmp_path))


def test_exit_during_a_compilation_leaves_nothing_behind(device, tmp_path):
    run("exits.during_compilation", TREADLE_DEVICE=device, TMPDIR=str(tmp_path))
    assert not list(tmp_path.iterdir())
