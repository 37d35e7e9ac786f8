"""Gradients through 200 steps, against central differences."""

import numpy as np
import pytest
from rigid import DT, FORMS, finalize, pose, values
from robots import FLOATING, builder_of

import treadle as td
from treadle import sim

STEPS = 200
CONTROLS = ("joint_act", "joint_target", "joint_target_qd")
BODIES = (
    "joint_q", "joint_qd", "joint_act", "joint_X_p", "joint_X_c",
    "body_f", "body_mass", "body_com", "body_inertia",
)  # fmt: skip
JOINTS = (
    "joint_axis", "joint_armature", "joint_damping",
    "joint_target", "joint_target_qd", "joint_target_ke", "joint_target_kd",
)  # fmt: skip
LIMITS = ("joint_limit_lower", "joint_limit_upper", "joint_limit_ke", "joint_limit_kd")
SHAPES = ("shape_transform", "shape_size", "shape_ke", "shape_kd", "shape_mu")

exhaustive = pytest.mark.exhaustive


class Rollout:
    """A random weighted sum of the last state, as a function of every float that a step reads."""

    def __init__(self, model, in_place):
        self.model, self.in_place = model, in_place
        self.random = np.random.default_rng(1)
        self.control = model.control()
        self.body_f = td.zeros_like(model.body_qd, requires_grad=True)
        arrays = vars(model) | vars(self.control) | {"body_f": self.body_f}
        self.inputs = {name: arrays[name] for name in BODIES + JOINTS + LIMITS + SHAPES}
        for name, array in self.inputs.items():
            array.requires_grad = True
            if name in (*CONTROLS, "body_f"):
                array.assign(self.like(array, 0.3))
        self.states = [model.state() for _ in range(1 if in_place else STEPS + 1)]
        for state in self.states:
            state.body_f = self.body_f
        last = self.states[-1]
        self.weights = {
            array: td.array(self.like(array, 1.0), array.dtype, device=model.device)
            for array in (last.joint_q, last.joint_qd, last.body_q, last.body_qd)
        }

    def like(self, array, size):
        return self.random.uniform(-size, size, array.numpy().shape).astype(np.float32)

    def forward(self):
        model, states = self.model, self.states * (STEPS + 1 if self.in_place else 1)
        sim.eval_fk(model, model.joint_q, model.joint_qd, None, states[0])
        for step in range(STEPS):
            sim.SemiImplicitIntegrator().simulate(model, *states[step : step + 2], DT, self.control)

    def loss(self):
        self.forward()
        return sum(np.vdot(values(array), values(weight)) for array, weight in self.weights.items())

    def backward(self):
        with td.Tape() as tape:
            self.forward()
        tape.backward(grads=self.weights)
        return tape

    def difference(self, array, change):
        start, losses = array.numpy().copy(), []
        for sign in (1, -1):
            array.assign((start + sign * change).astype(np.float32))
            losses.append(self.loss())
        array.assign(start)
        return (losses[0] - losses[1]) / 2

    def check(self, names, step=1e-3, tolerance=0.01):
        """Each array moves about along its gradient, by enough to change the loss by `step`."""
        for name in names:
            array = self.inputs[name]
            gradient, sizes = values(array.grad), np.abs(values(array))
            sizes = np.where(np.isfinite(sizes), np.maximum(sizes, 0.01), 0)
            change = sizes * (np.sign(gradient) + self.like(array, 0.9))
            assert np.vdot(gradient, change) > 0, name
            change *= min(step / np.vdot(gradient, change), 0.03)
            found = self.difference(array, change)
            assert np.vdot(gradient, change) == pytest.approx(found, rel=tolerance), name


def cartpole(folder):
    """Its cart starts past one limit, and its upper pole runs into another."""
    options = {"stiffness": 2.0, "damping": 0.2, "armature": 0.05, "limit_kd": 0.5}
    builder = builder_of("cartpole", folder, xform=pose((0, 0, 1)), **options)
    builder.joint_q[:], builder.joint_qd[:] = [0.2, 0.5, -0.3], [-0.5, 1.0, 3.0]
    builder.joint_limit_lower[0], builder.joint_limit_upper[2] = 0.4, -0.2
    builder.joint_damping[:] = [0.3] * 3
    return builder


def floating(name, folder):
    """A tumbling robot, whose first and last links start to slide on the ground."""
    builder = builder_of(name, folder, viscosity=0.1, stiffness=2.0, damping=0.2, armature=0.05)
    builder.joint_qd[:] = np.random.default_rng(2).uniform(-1, 1, len(builder.joint_qd))
    builder.joint_qd[3] = 4.0
    material = {"density": 0.0, "ke": 500.0, "kd": 5.0, "mu": 0.3}
    builder.add_shape_sphere(0, radius=0.2, **material)
    builder.add_shape_box(
        0, hx=0.2, hy=0.25, hz=0.1, rot=pose(axis=(1, 2, 0), angle=0.5).q, **material
    )
    builder.add_shape_cylinder(builder.body_count - 1, radius=0.3, half_height=0.2, **material)
    builder.add_shape_capsule(builder.body_count - 1, radius=0.2, half_height=0.3, **material)
    return builder


@pytest.mark.parametrize(
    ("form", "in_place"),
    [
        ("unrolled", True),
        pytest.param("unrolled", False, marks=exhaustive),
        pytest.param("looped", True, marks=exhaustive),
        ("looped", False),
    ],
)
def test_a_cartpoles_gradients_match_differences(device, tmp_path, form, in_place):
    model = finalize(cartpole(tmp_path), device, form, requires_grad=True)
    model.ground = form == "looped"  # out of reach, but the tests below share that kernel
    rollout = Rollout(model, in_place)
    rollout.backward()
    rollout.check(BODIES + JOINTS + LIMITS)


@pytest.mark.parametrize("form", [pytest.param("unrolled", marks=exhaustive), "looped"])
@pytest.mark.parametrize("height", [0.2, 3.0], ids=["on the ground", "in flight"])
@pytest.mark.parametrize("name", FLOATING)
def test_a_floating_bodys_gradients_match_differences(device, tmp_path, name, height, form):
    builder = floating(name, tmp_path)
    builder.joint_q[2] = height
    rollout = Rollout(finalize(builder, device, form, requires_grad=True), in_place=False)
    rollout.backward()
    rollout.check(
        BODIES + (JOINTS if name == "floater" else ()) + (SHAPES if height < 1 else ()), step=0.02
    )


@pytest.mark.parametrize("form", FORMS)
def test_a_graph_gives_the_same_gradients_at_each_replay(device, tmp_path, form):
    model = finalize(cartpole(tmp_path), device, form, requires_grad=True)
    model.ground = form == "looped"
    rollout = Rollout(model, in_place=form == "unrolled")
    rollout.backward().zero()
    with td.ScopedCapture(device) as capture:
        tape = rollout.backward()
    for start in (0.5, 0.6):
        tape.zero()
        model.joint_q.assign(np.float32([0.2, start, -0.3]))
        td.capture_launch(capture.graph)
        rollout.check(["joint_q", "joint_act", "body_mass"])
