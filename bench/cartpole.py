"""Cartpole steps a second, beside MuJoCo on the same cores: `python -m bench.cartpole`.

Both load the examples' URDF, with contacts off, and start from the same random states. MuJoCo runs
through `mujoco.rollout`, whose loop is native; Treadle replays a graph.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np

import treadle as td
from treadle import examples, sim

URDF = Path(examples.get_asset_directory()) / "cartpole.urdf"
DT = 1 / 600
STEPS = 100  # in one timed call
TOLERANCE = 1e-3  # on each coordinate and velocity after them
TARGETS = {"cpu": 5, "gpu": 100}


class Ours:
    """A call takes STEPS steps from the start."""

    def __init__(self, starts: Any, device: td.Device) -> None:
        cartpole = sim.ModelBuilder(up_vector=(0, 0, 1))
        sim.parse_urdf(URDF, cartpole, stiffness=0, damping=0, ignore_inertial_definitions=False)
        world = sim.ModelBuilder(up_vector=(0, 0, 1), gravity=-9.81)
        for _ in starts:
            world.add_builder(cartpole)
        world.joint_q[:], world.joint_qd[:] = (half.ravel() for half in np.hsplit(starts, 2))
        model = world.finalize(device)
        model.ground = False
        self.device, self.state = device, model.state()
        integrator, start = sim.SemiImplicitIntegrator(), model.state()
        with td.ScopedCapture(device) as capture:
            for step in range(STEPS):
                integrator.simulate(model, self.state if step else start, self.state, DT)
        assert capture.graph is not None
        self.graph = capture.graph

    def __call__(self) -> None:
        td.capture_launch(self.graph)
        td.synchronize_device(self.device)

    def result(self) -> Any:
        halves = self.state.joint_q, self.state.joint_qd
        return np.hstack([half.numpy().reshape(-1, 3) for half in halves])


class MuJoCo:
    """The same."""

    def __init__(self, starts: Any, threads: int) -> None:
        model = mujoco.MjModel.from_xml_path(str(URDF))
        model.opt.timestep = DT
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self.models = [model] * len(starts)
        self.data = [mujoco.MjData(model) for _ in range(threads)]
        self.pool = mujoco.rollout.Rollout(nthread=threads)
        self.starts = np.insert(starts, 0, 0.0, axis=1)  # its states begin with the time
        self.paths = np.zeros((len(starts), STEPS, self.starts.shape[1]))

    def __call__(self) -> None:
        self.pool.rollout(
            self.models, self.data, self.starts, nstep=STEPS, state=self.paths, skip_checks=True
        )

    def result(self) -> Any:
        return self.paths[:, -1, 1:]


def median_seconds(calls: list[Callable[[], None]], rounds: int) -> list[float]:
    """The calls take turns, so that a busy moment slows them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, taken in zip(calls, times, strict=True):
            call()  # wakes its threads, or the GPU's clocks
            started = time.perf_counter()
            call()
            taken.append(time.perf_counter() - started)
    return [*map(statistics.median, times)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.cartpole", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="256 environments, timed once")
    is_quick = parser.parse_args().quick
    environments, rounds = (256, 1) if is_quick else (4096, 7)
    td.config.quiet = True

    threads = td.get_num_threads()
    starts = np.random.default_rng(0).uniform(-1, 1, (environments, 6)) * [1, 3, 3, 1, 2, 2]
    peer = MuJoCo(starts, threads)
    devices = [td.get_device("cpu"), *td.get_cuda_devices()[:1]]
    ours = [Ours(starts, device) for device in devices]
    peer()
    for each in ours:
        each()
        error = np.abs(each.result() - peer.result()).max()
        if not error < TOLERANCE:
            raise SystemExit(f"{each.device} is {error:.2g} from MuJoCo after {STEPS} steps")

    peer_seconds, *our_seconds = median_seconds([peer, *ours], rounds)
    print(
        f"{environments:,} cartpoles, {threads} CPU threads, median of {rounds} x {STEPS} steps\n"
    )
    print("| | Microseconds a step | Million cartpole steps a second | Times MuJoCo | Target |")
    print("|---|---|---|---|---|")
    rows = [(f"MuJoCo {mujoco.__version__}", peer_seconds, 1)] + [
        (f"Treadle, {device.name}", seconds, TARGETS["gpu" if device.is_cuda else "cpu"])
        for device, seconds in zip(devices, our_seconds, strict=True)
    ]
    for name, seconds, target in rows:
        step = seconds / STEPS * 1e6
        ratio = peer_seconds / seconds
        print(f"| {name} | {step:,.1f} | {environments / step:,.1f} | {ratio:.1f} | {target} |")


if __name__ == "__main__":
    main()
