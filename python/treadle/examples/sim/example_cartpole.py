"""Double pendulums on carts, read from a URDF file, fall side by side.

One builder holds the robot, and a second holds many copies of it, which then step together. The
substeps of a frame are captured once as a graph, and replayed.
"""

import math
from pathlib import Path

import treadle as td
from treadle import sim
from treadle.examples import get_asset_directory
from treadle.examples._runner import make_renderer, run

FPS = 60
SUBSTEPS = 10
SPACING = 1.0
CAMERA = ((12.6, 3.9, 3.8), (5.4, 2.4, 0.3), 42.0)


class Example:
    def __init__(self, stage_path: str | None = "example_cartpole.usd", num_envs: int = 8) -> None:
        robot = sim.ModelBuilder()
        z_to_y = td.quat_from_axis_angle(td.vec3(1.0, 0.0, 0.0), -math.pi / 2)  # URDF's up is Z
        sim.parse_urdf(
            Path(get_asset_directory(), "cartpole.urdf"),
            robot,
            xform=td.transform((0.0, 0.0, 0.0), z_to_y),
            density=100.0,
            armature=0.1,
            stiffness=0.0,  # no drives: the joints move freely
            damping=0.0,
            limit_ke=1.0e4,
        )
        robot.joint_q[:] = [0.0, 0.3, 0.0]  # the cart's place, then the two poles' angles

        builder = sim.ModelBuilder()
        for env in range(num_envs):
            place = td.transform((env * SPACING, 2.5, 0.0), td.quat_identity())
            builder.add_builder(robot, xform=place)

        self.model = builder.finalize()
        self.model.ground = False
        self.state = self.model.state()
        self.integrator = sim.SemiImplicitIntegrator()
        self.time = 0.0

        self.renderer = make_renderer(stage_path, CAMERA, self.model, fps=FPS)
        if self.renderer:
            self.renderer.render_ground()  # scenery: the poles never reach it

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
            self.renderer.render(self.state)
            self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "cartpole", 300, {"num_envs": (8, "cartpoles to simulate")})
