"""Runs the soak's workloads here, in another thread or in a forked child."""

import os
import signal
import threading
import traceback

from bench.soak.workloads import WORKLOADS, Round

import treadle as td

ROUNDS = int(os.environ.get("TREADLE_TEST_ROUNDS", "3"))
SHAREABLE = [name for name in WORKLOADS if name not in ("faults", "profiles")]
CHILD_SECONDS = 100


def work(inputs, names, seed=0, rounds=1):
    shapes = Round(inputs, seed)
    shapes.checks = not td.get_device().name.startswith("Stand-in")
    for name in list(names) * rounds:
        WORKLOADS[name](shapes)


def in_background(function, *arguments):
    def repeat():
        while True:
            function(*arguments)

    threading.Thread(target=repeat, daemon=True).start()


def start_child(function, *arguments):
    if (child := os.fork()) == 0:
        signal.alarm(CHILD_SECONDS)
        try:
            function(*arguments)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return child


def join_child(child):
    outcome = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert outcome == 0, "the child hung" if outcome == -signal.SIGALRM else outcome


def in_child(function, *arguments):
    join_child(start_child(function, *arguments))
