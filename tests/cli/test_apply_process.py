"""`treadle apply` as a process: signals, the terminal, and what it imports."""

import os
import signal
import socket
import termios
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from applying import NEGATIVE, contents, finish, make_images, read, start, wait_for, write_code
from subprocesses import run_python, run_script

# Holds the third file between its writing and its renaming, so that the signal finds it there.
STALLING = """
    import itertools, os, pathlib, signal, threading
    calls, sync, signalled = itertools.count(), os.fsync, threading.Event()

    def stalling_sync(descriptor):
        if next(calls) == 2:
            pathlib.Path("stalled").touch()
            signalled.wait()
        sync(descriptor)

    def release_on(number):
        handler = signal.getsignal(number)
        signal.signal(number, lambda *arguments: (signalled.set(), handler(*arguments)))

    os.fsync = stalling_sync
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    release_on(signal.SIGINT), release_on(signal.SIGTERM)

    def f(batch):
        return [255 - image.cpu() for image in batch]
"""
ARGUMENTS = "in", "-o", "out", "--batch-size", "2", "--device", "cpu"


@pytest.fixture
def pixels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_images("in", [f"sub/{index:02}.png" for index in range(20)])


def check_outputs(pixels):
    """Returns how many there are, and how many hidden files."""
    names = contents("out").keys()
    for name in names & pixels.keys():
        np.testing.assert_array_equal(read(f"out/{name}"), 255 - pixels[name])
    assert all(name.startswith("sub/.") for name in names - pixels.keys())
    return len(names & pixels.keys()), len(names - pixels.keys())


def start_stalled():
    process = start(write_code("stalling.py", STALLING), *ARGUMENTS, TREADLE_NUM_THREADS="1")
    wait_for("stalled", process)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_cleanly(pixels, number):
    process = start_stalled()
    process.send_signal(number)
    status, _, err = finish(process)
    assert status == 128 + number
    assert err == "treadle apply: interrupted; --resume continues from here\n"
    written, hidden = check_outputs(pixels)
    assert 3 <= written <= 6
    assert hidden == 0


def test_resume_clears_a_killed_runs_temporary_but_not_a_live_runs(pixels):
    process = start_stalled()
    try:
        assert check_outputs(pixels) == (2, 1)
        beside = finish(start(NEGATIVE, *ARGUMENTS, "--resume"))
        assert beside == (0, "wrote 18 files, 2 already done\n", "")
    finally:
        process.kill()
    assert finish(process)[0] == -signal.SIGKILL
    assert check_outputs(pixels) == (20, 1)
    Path("out/sub/07.png").unlink()
    assert finish(start(NEGATIVE, *ARGUMENTS, "--resume"))[1] == "wrote 1 file, 19 already done\n"
    assert check_outputs(pixels) == (20, 0)


def test_a_terminal_gets_a_progress_bar(pixels):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    process = start(NEGATIVE, *ARGUMENTS, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how a terminal ends
        while text := os.read(screen, 4096):
            shown += text
    os.close(screen)
    assert finish(process)[0] == 0
    assert b"0/20" in shown


def test_help_imports_nothing_slow():
    run_script("""
        import sys, treadle._cli
        assert not {"treadle.cv", "treadle.io", "PIL", "tqdm", "av", "ray"} & set(sys.modules)
    """)


def test_a_missing_ray_is_explained(pixels):
    source = "import sys, treadle._cli; sys.modules['ray'] = None; treadle._cli.main()"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        arguments = "apply", NEGATIVE, *ARGUMENTS, "--ray", address
        result = run_python("-c", source, *arguments, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "pip install 'treadle[ray]'" in result.stderr
