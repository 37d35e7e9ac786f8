"""A column of grains collapses into a pile.

At every substep a hash grid finds the grains that touch. Friction between them sets the slope.
"""

import numpy as np

import treadle as td
from treadle import sim
from treadle.examples._runner import make_renderer, run

FPS = 60
SUBSTEPS = 48
ACROSS, LAYERS = 12, 24
RADIUS = 0.1
CAMERA = ((6.6, 5.2, 9.4), (0.0, 2.1, 0.0), 40.0)
SANDS = np.array([(0.93, 0.76, 0.42), (0.8, 0.42, 0.22), (0.96, 0.9, 0.76), (0.3, 0.55, 0.62)])


class Example:
    def __init__(self, stage_path: str | None = "example_granular.usd") -> None:
        spacing = 2.3 * RADIUS
        builder = sim.ModelBuilder()
        builder.add_particle_grid(
            pos=(-spacing * ACROSS / 2, RADIUS, -spacing * ACROSS / 2),
            rot=td.quat_identity(),
            vel=(0.0, 0.0, 0.0),
            dim_x=ACROSS,
            dim_y=LAYERS,
            dim_z=ACROSS,
            cell_x=spacing,
            cell_y=spacing,
            cell_z=spacing,
            mass=0.1,
            jitter=0.3 * RADIUS,
            radius_mean=RADIUS,
        )
        self.model = builder.finalize()
        self.model.particle_collisions = True
        self.model.particle_mu = 0.3
        self.model.soft_contact_mu = 1.0
        self.state = self.model.state()
        self.integrator = sim.SemiImplicitIntegrator()
        self.time = 0.0

        # A SimRenderer would draw the whole model by itself, but in one colour.
        self.renderer = make_renderer(stage_path, CAMERA, fps=FPS)
        heights = self.model.particle_q.numpy()[:, 1]
        self.colors = SANDS[(heights / (3 * spacing)).astype(int) % len(SANDS)]

        with td.ScopedCapture() as capture:
            for _ in range(SUBSTEPS):
                self.integrator.simulate(self.model, self.state, self.state, 1 / FPS / SUBSTEPS)
        assert capture.graph is not None
        self.graph = capture.graph

    def step(self) -> None:
        td.capture_launch(self.graph)
        self.time += 1 / FPS

    def render(self) -> None:
        if self.renderer:
            self.renderer.begin_frame(self.time)
            self.renderer.render_ground()
            self.renderer.render_points("grains", self.state.particle_q, RADIUS, self.colors)
            self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "granular", 180)
