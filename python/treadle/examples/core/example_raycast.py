"""A scanner casts rays at a turning knot with mesh_query_ray, and colours the hits by distance."""

import math

import numpy as np

import treadle as td
from treadle.examples._runner import make_renderer, run

FPS = 24
TURN_FRAMES = 72
RAYS = 72  # each way
SPREAD = 0.42  # the slope of the outermost rays
CENTRE = td.vec3(0.0, 1.0, 0.0)
SCANNER = td.transform((-1.3, 2.2, 1.9), td.quat_rpy(1.09, -0.6, 0.0))  # looks down its Y axis
RED = (1.0, 0.3, 0.2)
NEAREST, FARTHEST = 1.9, 3.0  # the distances at the ends of the colour scale


@td.kernel
def scan(
    mesh: td.uint64,
    pose: td.transform,
    found: td.array2d[td.bool],
    points: td.array2d[td.vec3],
    colors: td.array2d[td.vec3],
) -> None:
    i, j = td.tid()
    slope = SPREAD * (td.vec2(float(i), float(j)) * (2.0 / float(RAYS - 1)) - td.vec2(1.0))
    direction = td.transform_vector(SCANNER, td.normalize(td.vec3(slope.x, -1.0, slope.y)))

    # Taking the ray into the mesh's frame is cheaper than moving the mesh.
    to_mesh = td.transform_inverse(pose)
    start = td.transform_point(to_mesh, SCANNER.p)
    hit = td.mesh_query_ray(mesh, start, td.transform_vector(to_mesh, direction), 100.0)
    found[i, j] = hit.result
    if hit.result:
        points[i, j] = SCANNER.p + hit.t * direction
        # Three cosines out of phase make a rainbow, from red to blue.
        hue = 4.2 * td.clamp((hit.t - NEAREST) / (FARTHEST - NEAREST), 0.0, 1.0)
        wheel = td.vec3(td.cos(hue), td.cos(hue - 2.1), td.cos(hue - 4.2))
        colors[i, j] = td.vec3(0.55) + 0.45 * wheel


def torus_knot(rings: int = 300, sides: int = 24) -> tuple[np.ndarray, np.ndarray]:
    """The points and triangles of a tube around a trefoil."""
    t = np.linspace(0.0, math.tau, rings, endpoint=False)[:, None]
    outward = np.hstack([np.sin(2 * t), np.cos(2 * t), 0 * t])
    normal = np.cos(3 * t) * outward + np.sin(3 * t) * (0, 0, 1)  # of the torus that it lies on
    curve = np.array(CENTRE) + 0.56 * outward + 0.27 * normal
    binormal = np.cross(np.roll(curve, -1, axis=0) - np.roll(curve, 1, axis=0), normal)
    binormal /= np.linalg.norm(binormal, axis=1, keepdims=True)

    angle = np.linspace(0.0, math.tau, sides, endpoint=False)[:, None, None]
    points = curve + 0.16 * (np.cos(angle) * normal + np.sin(angle) * binormal)
    here = np.arange(sides * rings).reshape(sides, rings)
    around, along = np.roll(here, -1, axis=0), np.roll(here, -1, axis=1)
    across = np.roll(around, -1, axis=1)
    return points.reshape(-1, 3), np.stack([here, around, across, here, across, along], -1).ravel()


class Example:
    def __init__(self, stage_path: str | None = None) -> None:
        self.frame = 0
        points, indices = torus_knot()
        self.mesh = td.Mesh(td.array(points, dtype=td.vec3), td.array(indices, dtype=int))
        self.found = td.zeros((RAYS, RAYS), dtype=td.bool)
        self.points = td.zeros((RAYS, RAYS), dtype=td.vec3)
        self.colors = td.zeros((RAYS, RAYS), dtype=td.vec3)

        self.renderer = make_renderer(stage_path, ((0.3, 2.3, 5.2), (-0.3, 1.1, 0), 36), fps=FPS)
        if self.renderer is not None:
            # What is drawn stays until it is drawn again, so once is enough for these.
            self.renderer.render_ground()
            self.renderer.render_mesh(
                "knot", points, indices, (0.4, 0.42, 0.48), parent_body="base"
            )
            self.renderer.render_cone("scanner", SCANNER.p, SCANNER.q, 0.09, 0.1, color=RED)

    def pose(self) -> td.transform:
        return td.transform((0, 0, 0), td.quat_rpy(0.0, math.tau * self.frame / TURN_FRAMES, 0.0))

    def step(self) -> None:
        self.frame += 1
        outputs = [self.found, self.points, self.colors]
        td.launch(scan, (RAYS, RAYS), [self.mesh.id, self.pose()], outputs)

    def render(self) -> None:
        if self.renderer is None:
            return
        pose, found = self.pose(), self.found.numpy()
        points, colors = self.points.numpy()[found], self.colors.numpy()[found]
        # A few of the rays, each from vertex 0 to a hit.
        ends = np.vstack([SCANNER.p, points[::97]])
        beams = [(0, end) for end in range(1, len(ends))]

        self.renderer.begin_frame(self.frame / FPS)
        self.renderer.render_cylinder("base", pose.p, pose.q, 0.7, 0.04, color=(0.9, 0.88, 0.82))
        self.renderer.render_line_list("beams", ends, beams, color=RED, radius=0.003)
        self.renderer.render_points("hits", points, radius=0.014, colors=colors)
        self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "raycast", num_frames=TURN_FRAMES)
