"""ScopedTimer, on a clock that the test moves."""

import itertools
import time

import pytest

import treadle as td


@pytest.fixture(autouse=True)
def _quarter_second_ticks(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count(0, 0.25).__next__)


def test_nested_timers_print_and_record(capsys):
    times = {"inner": [1.0]}
    with td.ScopedTimer("outer", dict=times, synchronize=True, use_nvtx=True) as outer:  # noqa: SIM117
        with td.ScopedTimer("inner", dict=times):
            pass
    assert capsys.readouterr().out == "    inner took 250.00 ms\nouter took 750.00 ms\n"
    assert (outer.elapsed, times) == (750, {"inner": [1, 250], "outer": [750]})


def test_silent_and_inactive_timers(capsys):
    times = {}
    with td.ScopedTimer("a", print=False, dict=times), td.ScopedTimer("b", False, dict=times):
        pass
    assert (capsys.readouterr().out, times) == ("", {"a": [250]})


def test_detailed_timer_names_the_calls(capsys):
    with td.ScopedTimer("a", detailed=True):
        td.zeros(1, device="cpu")
    assert "(zeros)" in capsys.readouterr().out
