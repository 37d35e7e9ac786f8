"""A square of cloth falls and drapes over a ball on a post.

Its triangles resist stretching, the edges between them resist bending, and friction holds it on.
"""

import math

import numpy as np

import treadle as td
from treadle import sim
from treadle.examples._runner import make_renderer, run

FPS = 60
SUBSTEPS = 24
CELLS = 48
WIDTH = 3.0
BALL, BALL_RADIUS = (0.0, 1.55, 0.0), 0.6
POST, POST_RADIUS, POST_HALF_HEIGHT = (0.0, 0.5, 0.0), 0.12, 0.5
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
CAMERA = ((2.8, 2.9, 4.2), (0.0, 1.25, 0.0), 35.0)


class Example:
    def __init__(self, stage_path: str | None = "example_cloth.usd") -> None:
        builder = sim.ModelBuilder()
        builder.add_shape_sphere(-1, BALL, radius=BALL_RADIUS)
        builder.add_shape_cylinder(-1, POST, radius=POST_RADIUS, half_height=POST_HALF_HEIGHT)
        builder.add_cloth_grid(
            pos=(-WIDTH / 2, 2.6, WIDTH / 2),
            rot=td.quat_from_axis_angle(td.vec3(1.0, 0.0, 0.0), -math.pi / 2),
            vel=(0.0, 0.0, 0.0),
            dim_x=CELLS,
            dim_y=CELLS,
            cell_x=WIDTH / CELLS,
            cell_y=WIDTH / CELLS,
            mass=0.01,
            tri_ke=1000.0,
            tri_ka=1000.0,
            tri_kd=0.5,
            tri_drag=2.0,
            edge_ke=0.8,
            edge_kd=0.002,
            particle_radius=0.02,
        )
        self.model = builder.finalize()
        self.model.particle_drag = 1.0
        self.state = self.model.state()
        self.integrator = sim.SemiImplicitIntegrator()
        self.time = 0.0

        # A SimRenderer would draw the whole model by itself, but in plain colours.
        self.renderer = make_renderer(stage_path, CAMERA, fps=FPS)
        self.triangles = self.model.tri_indices.numpy()
        stripes = np.arange(CELLS + 1) % 8 // 4 == 0
        dye = np.add.outer(0.5 * stripes, 0.5 * stripes).reshape(-1, 1)
        self.colors = (1 - dye) * (0.96, 0.94, 0.9) + dye * (0.8, 0.12, 0.14)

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
            self.renderer.render_sphere("ball", BALL, UPRIGHT, BALL_RADIUS)
            self.renderer.render_cylinder("post", POST, UPRIGHT, POST_RADIUS, POST_HALF_HEIGHT)
            self.renderer.render_mesh("cloth", self.state.particle_q, self.triangles, self.colors)
            self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "cloth", 180)
