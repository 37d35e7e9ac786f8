"""Learns a throw that bounces off the ground and a wall into a target.

Each frame is one round of training: a tape records the flight, and runs it backward to find how the
miss depends on the first velocity. The whole round is captured as a graph.
"""

import itertools

import numpy as np

import treadle as td
from treadle import sim
from treadle.examples._runner import make_renderer, run

FPS = 15
STEPS, DT = 1300, 0.001
STEPS_A_POINT = 10  # of a drawn path
RADIUS = 0.15
TARGET = (-0.6, 1.7, 1.5)
HOOP = 0.3 * np.array([(np.cos(a), 0, np.sin(a)) for a in np.linspace(0, 2 * np.pi, 33)]) + TARGET
CAMERA = ((-1.6, 2.9, 7.6), (0.3, 1.25, 0.3), 38.0)


@td.kernel
def squared_miss(q: td.array[td.vec3], target: td.vec3, loss: td.array[float]) -> None:
    loss[0] = td.length_sq(q[0] - target)


class Example:
    def __init__(self, stage_path: str | None = "example_bounce.usd") -> None:
        builder = sim.ModelBuilder()
        builder.add_particle(pos=(-2.0, 1.5, -0.8), vel=(5.0, -4.0, 0.0), mass=1.0, radius=RADIUS)
        builder.add_shape_box(-1, pos=(2.5, 1.5, 0.0), hx=0.25, hy=1.5, hz=2.0)
        self.model = builder.finalize(requires_grad=True)
        self.model.soft_contact_ke = 5000.0
        self.model.soft_contact_kd = 5.0
        self.model.soft_contact_mu = 0.05

        self.states = [self.model.state() for _ in range(STEPS + 1)]
        self.velocity = self.states[0].particle_qd
        self.loss = td.zeros(1, requires_grad=True)
        self.integrator = sim.SemiImplicitIntegrator()
        self.optimizer = td.optim.SGD([self.velocity], lr=0.08, momentum=0.7)
        self.rounds = 0

        self.renderer = make_renderer(stage_path, CAMERA, self.model, fps=FPS)

        with td.ScopedCapture() as capture:
            self.train()
        assert capture.graph is not None
        self.graph = capture.graph

    def train(self) -> None:
        with td.Tape() as tape:
            for before, after in itertools.pairwise(self.states):
                self.integrator.simulate(self.model, before, after, DT)
            td.launch(squared_miss, 1, [self.states[-1].particle_q, TARGET], [self.loss])
        tape.backward(self.loss)
        self.optimizer.step([self.velocity.grad])
        tape.zero()

    def step(self) -> str:
        td.capture_launch(self.graph)
        self.rounds += 1
        return f"miss {np.sqrt(self.loss.numpy()[0]):.3f} m"

    def render(self) -> None:
        if not self.renderer:
            return
        path = np.concatenate([state.particle_q.numpy() for state in self.states[::STEPS_A_POINT]])
        self.renderer.begin_frame((self.rounds - 1) / FPS)
        self.renderer.render(self.states[-1])
        self.renderer.render_line_strip("target", HOOP, (0.1, 0.65, 0.25), 0.035)
        self.renderer.render_line_strip("path", path, (0.95, 0.45, 0.1), 0.025)
        if self.rounds.bit_count() == 1:  # rounds 1, 2, 4 and so on leave a trace
            self.renderer.render_line_strip(f"path_{self.rounds}", path, (0.3, 0.5, 0.85), 0.01)
        self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "bounce", 60)
