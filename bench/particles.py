"""The time of a step of cloth, grains and environments: `python -m bench.particles`."""

import argparse
import statistics
import time

import treadle as td
from treadle import sim

DT = 1 / 2000
STEPS = 10  # in one timed replay
REPLAYS = 15
ZERO, UPRIGHT = (0, 0, 0), (0, 0, 0, 1)


def cloth(side: int) -> sim.Model:
    builder = sim.ModelBuilder()
    builder.add_cloth_grid((0, 1, 0), UPRIGHT, (0, 0, 1), side, side, 0.1, 0.1, 0.1, fix_top=True)
    builder.add_shape_sphere(-1)
    return builder.finalize()


def grains(side: int) -> sim.Model:
    """A block in which each grain starts in contact with six others."""
    builder = sim.ModelBuilder()
    spacing = (0.198,) * 3
    builder.add_particle_grid((0, 0.1, 0), UPRIGHT, ZERO, side, side, side, *spacing, 0.1, 0.001)
    model = builder.finalize()
    model.particle_collisions = True
    return model


def environments(count: int) -> sim.Model:
    """A particle and two shapes in each."""
    one, builder = sim.ModelBuilder(), sim.ModelBuilder()
    one.add_particle((0, 0.6, 0), ZERO, 1.0)
    one.add_shape_box(-1)
    one.add_shape_sphere(-1, (1, 0, 0))
    for _ in range(count):
        builder.add_builder(one)
    return builder.finalize()


def seconds_a_step(model: sim.Model) -> float:
    state, integrator = model.state(), sim.SemiImplicitIntegrator()
    td.capture_begin()
    for _ in range(STEPS):
        integrator.simulate(model, state, state, DT)
    graph = td.capture_end()
    times = []
    for _ in range(REPLAYS):
        start = time.perf_counter()
        td.capture_launch(graph)
        td.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times) / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="by default a GPU, else the CPU")
    scenes = {cloth: (63, 511), grains: (16, 64), environments: (4096, 40960)}
    with td.ScopedDevice(parser.parse_args().device):
        for scene, sizes in scenes.items():
            for model in map(scene, sizes):
                micros = seconds_a_step(model) * 1e6
                print(f"{scene.__name__:14}{model.particle_count:8} particles {micros:10.1f} us")


if __name__ == "__main__":
    main()
