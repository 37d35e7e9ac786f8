"""A dam breaks: smoothed-particle hydrodynamics, with neighbours found by a HashGrid."""

import itertools

import numpy as np

import treadle as td
from treadle.examples._runner import make_renderer, run

FPS, SUBSTEPS = 60, 10
DT = 1.0 / (FPS * SUBSTEPS)
GRAVITY = td.vec3(0.0, -9.81, 0.0)
TANK = td.vec3(1.6, 0.9, 0.42)
COLUMN = (17, 21, 14)  # particles along each axis
SPACING = 0.03
REACH = 1.9 * SPACING  # how far a particle is felt; the weights below go with this ratio
SOUND_SPEED = 16.0  # several times that of the flow, so that the water barely compresses
VISCOSITY = 0.25
WALL_STIFFNESS, WALL_DAMPING = 4e4, 100.0
SLOW, FAST = td.vec3(0.05, 0.35, 0.8), td.vec3(0.85, 0.97, 1.0)

# A particle's share of the density at a distance r is WEIGHT * (1 - q)^4 * (1 + 4 q), where
# q = r / REACH: Wendland's kernel. The weights give the first lattice a density of 1.
WEIGHT, WALL_WEIGHT = 0.466, 0.35


@td.func
def wall_density(x: td.vec3) -> tuple[float, td.vec3]:
    """What water beyond the walls would add to the density at x, and its downhill gradient."""
    total, downhill = 0.0, td.vec3()
    for axis in range(3):
        fade = max(1.0 - min(x[axis], TANK[axis] - x[axis]) / REACH, 0.0)
        total += WALL_WEIGHT * fade * fade * fade * fade
        inward = td.sign(TANK[axis] / 2.0 - x[axis])
        downhill[axis] = inward * (4.0 * WALL_WEIGHT / REACH) * fade * fade * fade
    return total, downhill


@td.kernel
def measure_density(grid: td.uint64, position: td.array[td.vec3], density: td.array[float]) -> None:
    # In the grid's order, threads that run together read the same neighbours.
    i = td.hash_grid_point_id(grid, td.tid())
    x = position[i]
    total, _ = wall_density(x)
    for j in td.hash_grid_query(grid, x, REACH):
        # The grid gives candidates, some of which are too far away.
        r2 = td.length_sq(x - position[j])
        if r2 < REACH**2:
            q = td.sqrt(r2) / REACH
            fade = (1.0 - q) * (1.0 - q)
            total += WEIGHT * fade * fade * (1.0 + 4.0 * q)
    density[i] = total


@td.func
def pressure_term(density: float) -> float:
    """Pressure over density squared. Water at a free surface does not pull."""
    return SOUND_SPEED**2 * max(density - 1.0, 0.0) / (density * density)


@td.kernel
def find_acceleration(
    grid: td.uint64,
    position: td.array[td.vec3],
    velocity: td.array[td.vec3],
    density: td.array[float],
    acceleration: td.array[td.vec3],
) -> None:
    i = td.hash_grid_point_id(grid, td.tid())
    x, v, pressure = position[i], velocity[i], pressure_term(density[i])
    _, from_walls = wall_density(x)
    total = GRAVITY + pressure * from_walls
    for j in td.hash_grid_query(grid, x, REACH):
        offset = x - position[j]
        r2 = td.length_sq(offset)
        if r2 < REACH**2:
            fade = 1.0 - td.sqrt(r2) / REACH
            downhill = (20.0 * WEIGHT / REACH**2) * fade * fade * fade * offset
            approach = max(-td.dot(v - velocity[j], offset), 0.0)
            friction = VISCOSITY * SOUND_SPEED * SPACING * approach / (r2 + 0.01 * SPACING**2)
            total += (pressure + pressure_term(density[j]) + friction) * downhill

    # Spray has no pressure, so the walls are also damped springs.
    for axis in range(3):
        depth = x[axis] - td.clamp(x[axis], SPACING / 3.0, TANK[axis] - SPACING / 3.0)
        if depth != 0.0:
            total[axis] -= WALL_STIFFNESS * depth + WALL_DAMPING * v[axis]
    acceleration[i] = total


@td.kernel
def move(
    position: td.array[td.vec3], velocity: td.array[td.vec3], acceleration: td.array[td.vec3]
) -> None:
    i = td.tid()
    velocity[i] = velocity[i] + DT * acceleration[i]
    position[i] = position[i] + DT * velocity[i]


class Example:
    def __init__(self, stage_path: str | None = None) -> None:
        self.frame = 0
        lattice = np.indices(COLUMN).reshape(3, -1).T + 0.5
        jitter = np.random.default_rng(0).uniform(-0.02, 0.02, lattice.shape)
        self.position = td.array((lattice + jitter) * SPACING, dtype=td.vec3)
        self.velocity = td.zeros_like(self.position)
        self.acceleration = td.zeros_like(self.position)
        self.density = td.zeros(len(lattice))
        self.grid = td.HashGrid(32, 32, 16)

        self.renderer = make_renderer(stage_path, ((0.3, 1.0, 2.5), (0.8, 0.38, 0.2), 36), fps=FPS)
        if self.renderer is not None:
            corners = np.array(list(itertools.product((0, 1), repeat=3))) * np.array(TANK)
            edges = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
            self.renderer.render_ground()
            self.renderer.render_line_list("tank", corners, edges, (0.25, 0.27, 0.3), radius=0.005)

    def step(self) -> None:
        count, grid = len(self.position), self.grid.id
        x, v, a = self.position, self.velocity, self.acceleration
        for _ in range(SUBSTEPS):
            self.grid.build(x, REACH)
            td.launch(measure_density, count, [grid, x], [self.density])
            td.launch(find_acceleration, count, [grid, x, v, self.density], [a])
            td.launch(move, count, [x, v, a])
        self.frame += 1

    def render(self) -> None:
        if self.renderer is None:
            return
        foam = np.tanh(np.sum(self.velocity.numpy() ** 2, axis=1, keepdims=True) / 5.0)
        colors = (1.0 - foam) * np.array(SLOW) + foam * np.array(FAST)
        self.renderer.begin_frame(self.frame / FPS)
        self.renderer.render_points("water", self.position, radius=0.55 * SPACING, colors=colors)
        self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "sph", num_frames=120)
