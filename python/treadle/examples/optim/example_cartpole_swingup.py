"""Learns the pushes on a cart that swing its pole from hanging down to standing still.

A tape records a whole attempt, and runs it backward to find how the cost depends on the push at
each step. One such round is captured as a graph and replayed. The frames show the last attempt.
"""

import math
from dataclasses import replace

from tqdm import trange

import treadle as td
from treadle import sim
from treadle.examples._runner import make_renderer, run

FPS = 60
STEPS = 150  # one for each frame
HOLD = 20  # the last steps, in which the pole should stand
ROUNDS = 2000
RATE = 0.3  # in newtons a round
EFFORT = 1e-5  # the cost of a squared newton
RAIL_HEIGHT = 1.3
CAMERA = ((1.0, 1.8, 4.2), (0.2, 1.3, 0.0), 36.0)


@td.kernel
def push_cart(pushes: td.array[float], joint_act: td.array2d[float], cost: td.array[float]) -> None:
    """Only the cart, which is the first coordinate, has a motor."""
    step = td.tid()
    joint_act[step, 0] = pushes[step]
    cost[0] += EFFORT * pushes[step] * pushes[step] / float(STEPS)


@td.kernel
def add_distance(q: td.array[float], qd: td.array[float], cost: td.array[float]) -> None:
    """From the goal, where every coordinate and velocity is zero."""
    motion = qd[0] * qd[0] + qd[1] * qd[1]
    cost[0] += (0.1 * q[0] * q[0] + q[1] * q[1] + 0.03 * motion) / float(HOLD)


def build_cartpole() -> sim.Model:
    builder = sim.ModelBuilder()
    rail = td.transform((0.0, RAIL_HEIGHT, 0.0), td.quat_identity())
    builder.add_shape_box(-1, rail.p, hx=2.5, hy=0.02, hz=0.02, color=(0.62, 0.65, 0.7))

    cart = builder.add_body(name="cart")
    builder.add_shape_box(cart, hx=0.2, hy=0.1, hz=0.08, density=100.0, color=(0.16, 0.42, 0.8))
    builder.add_joint_prismatic(-1, cart, rail, axis=(1.0, 0.0, 0.0))

    pole = builder.add_body(name="pole")
    builder.add_shape_capsule(
        pole, (0.0, 0.5, 0.12), radius=0.03, half_height=0.5, density=100.0, color=(0.95, 0.5, 0.12)
    )
    builder.add_joint_revolute(cart, pole, axis=(0.0, 0.0, 1.0))
    builder.joint_q[1] = math.pi

    model = builder.finalize()
    model.ground = False
    return model


def tip_of_pole(state: sim.State) -> tuple[float, float, float]:
    place, angle = state.joint_q.numpy().tolist()
    return place - math.sin(angle), RAIL_HEIGHT + math.cos(angle), 0.12


class Example:
    def __init__(
        self, stage_path: str | None = "example_cartpole_swingup.usd", rounds: int = ROUNDS
    ) -> None:
        self.model = build_cartpole()
        self.states = [self.model.state(requires_grad=True) for _ in range(STEPS + 1)]
        self.pushes = td.zeros(STEPS, requires_grad=True)
        self.joint_act = td.zeros((STEPS, self.model.joint_dof_count), requires_grad=True)
        self.no_control = self.model.control()
        self.cost = td.zeros(1, requires_grad=True)
        self.integrator = sim.SemiImplicitIntegrator()
        self.optimizer = td.optim.Adam([self.pushes], lr=RATE, betas=(0.97, 0.99))
        self.rounds, self.frame = rounds, 0
        self.trail = [tip_of_pole(self.states[0])]
        self.renderer = make_renderer(stage_path, CAMERA, self.model, fps=FPS)
        if self.renderer:
            self.renderer.render_ground()  # scenery: the pole never reaches it

    def attempt(self) -> None:
        self.cost.zero_()
        td.launch(push_cart, STEPS, [self.pushes], [self.joint_act, self.cost])
        for step in range(STEPS):
            before, after = self.states[step : step + 2]
            control = replace(self.no_control, joint_act=self.joint_act[step])
            self.integrator.simulate(self.model, before, after, 1.0 / FPS, control)
        for state in self.states[-HOLD:]:
            td.launch(add_distance, 1, [state.joint_q, state.joint_qd], [self.cost])

    def prepare(self) -> None:
        with td.ScopedCapture() as capture:
            with td.Tape() as tape:
                self.attempt()
            tape.backward(self.cost)
        assert capture.graph is not None
        for done in trange(self.rounds, desc="learning", unit="round"):
            td.capture_launch(capture.graph)
            # The rate fades, so that the last rounds settle rather than hunt.
            self.optimizer.lr = RATE * (1.0 - done / self.rounds)
            self.optimizer.step([self.pushes.grad])
            tape.zero()

    def step(self) -> str:
        self.frame = min(self.frame + 1, STEPS)
        return f"pole at {math.degrees(self.states[self.frame].joint_q.numpy()[1]):.1f} degrees"

    def render(self) -> None:
        if self.renderer:
            self.renderer.begin_frame((self.frame - 1) / FPS)
            self.renderer.render(self.states[self.frame])
            self.trail.append(tip_of_pole(self.states[self.frame]))
            self.renderer.render_line_strip("trail", self.trail, (0.3, 0.5, 0.85), 0.006)
            self.renderer.end_frame()


if __name__ == "__main__":
    run(Example, "cartpole_swingup", STEPS, {"rounds": (ROUNDS, "rounds of learning")})
