"""Gradients through 200 steps, against central differences."""

import numpy as np
import pytest
from rigid import DT, finalize, pose, values
from robots import builder_of

import treadle as td
from treadle import sim

STEPS = 200
PARAMETERS = (
    "joint_q", "joint_qd", "body_mass", "body_com", "body_inertia", "joint_X_p", "joint_X_c",
    "joint_axis", "joint_armature", "joint_damping", "joint_limit_lower", "joint_limit_upper",
    "joint_limit_ke", "joint_limit_kd", "joint_target_ke", "joint_target_kd",
    "shape_transform", "shape_size", "shape_ke", "shape_kd", "shape_mu",
)  # fmt: skip
CONTROLS = ("joint_act", "joint_target", "joint_target_qd")

exhaustive = pytest.mark.exhaustive


class Rollout:
    """A random weighted sum of the last state, as a function of every float that a step reads."""

    def __init__(self, model, in_place):
        self.model, self.in_place = model, in_place
        self.random = np.random.default_rng(1)
        self.control = model.control()
        self.body_f = td.zeros_like(model.body_qd, requires_grad=True)
        self.inputs = {name: getattr(model, name) for name in PARAMETERS}
        self.inputs |= {name: getattr(self.control, name) for name in CONTROLS}
        self.inputs["body_f"] = self.body_f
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

    def check(self, names, step, tolerance):
        """Along each gradient, with every number scaled by its own size."""
        for name in names:
            array = self.inputs[name]
            gradient, sizes = values(array.grad), np.abs(values(array))
            sizes = np.where(np.isfinite(sizes), np.maximum(sizes, 0.01), 0)
            change = sizes * (np.sign(gradient) + self.like(array, 0.9))
            assert np.vdot(gradient, change) > 0, name
            # The step that moves the loss by `step`, if that is small enough.
            change *= min(step / np.vdot(gradient, change), 0.03)
            found = self.difference(array, change)
            print(name, found, np.vdot(gradient, change) / found)
            assert np.vdot(gradient, change) == pytest.approx(found, rel=tolerance), name


def moving(builder):
    builder.joint_qd[:] = np.random.default_rng(2).uniform(-2, 2, len(builder.joint_qd))
    return builder


def cartpole(folder):
    """Its cart starts past one limit, and its upper pole runs into another."""
    builder = builder_of("cartpole", folder, stiffness=2.0, damping=0.2, armature=0.05)
    builder.joint_q[:], builder.joint_qd[:] = [0.2, 0.5, -0.3], [-0.5, 1.0, 3.0]
    builder.joint_limit_lower[0], builder.joint_limit_upper[2] = 0.4, -0.2
    builder.joint_damping[:], builder.joint_limit_kd[:] = [0.3] * 3, [0.5] * 3
    return builder


BODY_NAMES = [name for name in PARAMETERS if not name.startswith(("shape", "joint_limit"))]
BODY_NAMES += [*CONTROLS, "body_f"]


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
    rollout = Rollout(model, in_place)
    model.ground = form == "looped"
    model.joint_X_p.assign(model.joint_X_p.numpy() + np.float32([0, 0, 2, 0, 0, 0, 0]) * [[1], [0], [0], [0]])
    rollout.backward()
    limits = [name for name in PARAMETERS if name.startswith("joint_limit")]
    rollout.check(BODY_NAMES + limits, step=0.01, tolerance=0.01)
