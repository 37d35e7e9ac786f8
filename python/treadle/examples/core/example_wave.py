"""Ripples on a pool: the wave equation on a height field, stirred by a moving ball."""

import math

import numpy as np

import treadle as td
from treadle.examples._runner import make_renderer, run

FPS, SUBSTEPS = 24, 5
DT = 1.0 / (FPS * SUBSTEPS)
WIDTH, NODES = 4.0, 128
SPACING = WIDTH / (NODES - 1)
WAVE_SPEED = 0.7  # the steps are stable while WAVE_SPEED * DT < SPACING / sqrt(2)
DAMPING = 0.3
BALL_RADIUS = 0.2
LEVEL = 0.45  # of still water above the ground
TROUGH, STILL, CREST = td.vec3(0.02, 0.2, 0.5), td.vec3(0.1, 0.5, 0.78), td.vec3(0.8, 0.96, 1.0)


@td.func
def node_position(i: int, j: int, height: float) -> td.vec3:
    return td.vec3(
        float(i) * SPACING - WIDTH / 2.0, LEVEL + height, float(j) * SPACING - WIDTH / 2.0
    )


@td.kernel
def accelerate(height: td.array2d[float], speed: td.array2d[float], ball: td.vec3) -> None:
    i, j = td.tid()
    # A node on the rim stands in for its missing neighbour, so waves reflect there.
    neighbours = (
        height[max(i - 1, 0), j]
        + height[min(i + 1, NODES - 1), j]
        + height[i, max(j - 1, 0)]
        + height[i, min(j + 1, NODES - 1)]
    )
    laplacian = (neighbours - 4.0 * height[i, j]) / SPACING**2

    # The ball is a patch of pressure. Pushing by its Laplacian moves water, but removes none.
    offset = (node_position(i, j, 0.0) - ball) / BALL_RADIUS
    r2 = 2.0 * (offset.x * offset.x + offset.z * offset.z)
    depth = max(1.0 - abs(offset.y), 0.0)
    push = 27.0 * depth * (r2 - 1.0) * td.exp(-r2)
    speed[i, j] = speed[i, j] + DT * (WAVE_SPEED**2 * laplacian + push - DAMPING * speed[i, j])


@td.kernel
def move(height: td.array2d[float], speed: td.array2d[float]) -> None:
    i, j = td.tid()
    height[i, j] = height[i, j] + DT * speed[i, j]


@td.kernel
def make_surface(
    height: td.array2d[float], points: td.array2d[td.vec3], colors: td.array2d[td.vec3]
) -> None:
    i, j = td.tid()
    points[i, j] = node_position(i, j, height[i, j])
    shade = td.tanh(20.0 * height[i, j])
    colors[i, j] = td.lerp(STILL, td.where(shade > 0.0, CREST, TROUGH), abs(shade))


def grid_triangles() -> np.ndarray:
    corner = np.arange(NODES * NODES).reshape(NODES, NODES)[:-1, :-1, None]
    return np.ravel(corner + np.array([0, 1, NODES + 1, 0, NODES + 1, NODES]))


class Example:
    def __init__(self, stage_path: str | None = None) -> None:
        self.time = 0.0
        self.height = td.zeros((NODES, NODES))
        self.speed = td.zeros((NODES, NODES))
        self.points = td.empty((NODES, NODES), dtype=td.vec3)
        self.colors = td.empty((NODES, NODES), dtype=td.vec3)
        self.triangles = grid_triangles()
        self.renderer = make_renderer(stage_path, ((2.1, 4.4, 5.9), (-0.1, 0.0, 0.2), 35), fps=FPS)

    def ball(self) -> tuple[float, float, float]:
        """It circles and bobs, so the ripples crowd together ahead of it."""
        angle = 0.45 * self.time
        return math.sin(angle), LEVEL + 0.08 * (1.0 + math.cos(12.0 * self.time)), math.cos(angle)

    def step(self) -> None:
        for _ in range(SUBSTEPS):
            td.launch(accelerate, (NODES, NODES), [self.height, self.speed, self.ball()])
            td.launch(move, (NODES, NODES), [self.height, self.speed])
            self.time += DT

    def render(self) -> None:
        if self.renderer is None:
            return
        td.launch(make_surface, (NODES, NODES), [self.height, self.points, self.colors])
        upright = td.quat_identity()
        self.renderer.begin_frame(self.time)
        self.renderer.render_ground()
        self.renderer.render_mesh("water", self.points, self.triangles, self.colors)
        self.renderer.render_sphere("ball", self.ball(), upright, BALL_RADIUS, color=(1, 0.45, 0.1))
        for side, (x, z) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)]):
            centre = (x * (WIDTH / 2 + 0.05), 0.28, z * (WIDTH / 2 + 0.05))
            extents = (0.05 if x else WIDTH / 2, 0.28, 0.05 if z else WIDTH / 2 + 0.1)
            self.renderer.render_box(
                f"wall_{side}", centre, upright, extents, color=(0.9, 0.88, 0.82)
            )
        self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "wave", num_frames=96)
