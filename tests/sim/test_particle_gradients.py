"""Gradients of the particles' step, and the ways to run it."""

import numpy as np
import pytest
from particle_scenes import TILTED, UPRIGHT, ZERO, read, run

import treadle as td
from treadle import sim

DT = 2e-3
COPIES = 16
PARAMETERS = (
    "particle_q", "particle_qd", "particle_mass", "spring_stiffness", "spring_control",
    "tri_materials", "edge_bending_properties", "soft_contact_material", "particle_material",
    "shape_size",
)  # fmt: skip
# For finite differences. The other steps are in proportion to the values.
STEPS = {"particle_q": 1e-4, "particle_qd": 3e-3, "spring_control": 5e-4, "shape_size": 3e-4}


def differentiable(builder, device):
    """Every test asks for the same gradients, so that they share their compiled kernels."""
    model = builder.finalize(device, requires_grad=True)
    model.particle_collisions = True
    for name in PARAMETERS:
        getattr(model, name).requires_grad = True
    return model


def everything(device):
    """Cloth falls on a sphere; grains hit it, each other, the ground and a box."""
    builder = sim.ModelBuilder()
    level = td.quat_from_axis_angle(td.vec3(1, 0, 0), 1.5)
    builder.add_cloth_grid(
        (-0.5, 1.25, -0.5), level, (0, -1, 0), 2, 2, 0.5, 0.5, 0.5, fix_left=True, tri_kd=1.0,
        tri_drag=0.5, tri_lift=0.5, edge_ke=1.0, edge_kd=0.1, add_springs=True, spring_kd=0.5,
    )  # fmt: skip
    builder.add_shape_sphere(-1, (0.05, 0.5, 0), radius=0.5)
    builder.add_shape_box(-1, (3.0, 0.0, 0), TILTED, 0.3, 0.3, 0.3)
    builder.add_particle((0.45, 1.55, 0.05), (0, -2, 0), 0.5, 0.15)
    builder.add_particle((1.5, 0.2, 0.0), (1, -1, 0), 1.0, 0.15)
    builder.add_particle((1.9, 0.25, 0.1), (-1, -1, 0), 1.0, 0.15)
    builder.add_particle((3.0, 0.7, 0.1), (0, -1, 0), 1.0, 0.15)
    # Copies that differ a little average out the rounding in finite differences.
    copies = sim.ModelBuilder()
    for shift in np.random.default_rng(6).uniform(-0.01, 0.01, (COPIES, 3)):
        copies.add_builder(builder, (shift, UPRIGHT))
    model = differentiable(copies, device)
    for material in (model.soft_contact_material, model.particle_material):
        material.assign(np.float32([300.0, 3.0, 4.0, 0.4]))
    return model


def roll_out(model, steps, in_place):
    state, integrator = model.state(), sim.SemiImplicitIntegrator()
    for _ in range(steps):
        state = integrator.simulate(model, state, state if in_place else model.state(), DT)
    return state


def gradients(model, steps, in_place, weights):
    with td.Tape() as tape:
        end = roll_out(model, steps, in_place)
    tape.backward(grads={end.particle_q: weights})
    found = {name: read(getattr(model, name).grad) for name in PARAMETERS}
    tape.zero()
    return found


@pytest.mark.filterwarnings("error")
def test_gradients_through_200_steps_match_finite_differences(device):
    model, random = everything(device), np.random.default_rng(4)
    weights = np.tile(random.normal(size=(13, 3)).astype(np.float32), (COPIES, 1))
    found = gradients(model, 200, False, weights)
    for name, again in gradients(model, 200, True, weights).items():
        np.testing.assert_allclose(again, found[name], rtol=1e-3, atol=1e-6, err_msg=name)

    for name, gradient in found.items():
        held = getattr(model, name)
        start = held.numpy().copy()
        # Each entry moves uphill, so that the change stands clear of float32's rounding.
        step = np.sign(gradient) * random.uniform(0.5, 1, start.shape)
        step *= STEPS.get(name, 1e-2 * start)
        losses = []
        for sign in (1, -1):
            held.assign((start + sign * step).astype(np.float32))
            losses.append((read(roll_out(model, 200, True).particle_q) * weights).sum())
        held.assign(start)
        change = (losses[0] - losses[1]) / 2
        assert (gradient * step).sum() == pytest.approx(change, rel=1e-2), name


@pytest.mark.parametrize("spread", [0.0, 1e-20, 1e-8, 1e-7])
def test_degenerate_things_give_finite_values_and_gradients(device, spread):
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(ZERO, UPRIGHT, ZERO, 1, 1, 1.0, 1.0, 1.0, add_springs=True, tri_lift=1.0)
    builder.add_cloth_grid(ZERO, UPRIGHT, ZERO, 1, 1, 1.0, 1.0, 1.0, edge_kd=1.0)
    builder.add_cloth_grid(ZERO, UPRIGHT, ZERO, 1, 1, 0.0, 1.0, 1.0)
    loose = [builder.add_particle(ZERO, ZERO, 1.0) for _ in range(4)]
    builder.add_spring(*loose[:2], 10.0, 1.0)
    builder.add_triangle(loose[0], loose[1], loose[1])
    builder.add_edge(0, 1, *loose[:2])
    for add in ("sphere", "box", "capsule", "cylinder"):
        getattr(builder, f"add_shape_{add}")(-1)
    q = np.zeros((builder.particle_count, 3))
    q[4:8, 0] = range(4)
    builder.particle_q = q + np.random.default_rng(5).normal(0, 1, q.shape) * spread
    model = differentiable(builder, device)
    for name, gradient in gradients(model, 3, False, np.ones_like(q, np.float32)).items():
        assert np.isfinite(gradient).all(), name
    assert np.isfinite(read(roll_out(model, 3, True).particle_qd)).all()


def test_in_place_two_states_and_a_first_call_in_a_graph_agree(device):
    model, integrator = everything(device), sim.SemiImplicitIntegrator()
    one, other = model.state(), model.state()
    with td.ScopedCapture(device) as capture:
        integrator.simulate(model, one, other, DT)
        integrator.simulate(model, other, one, DT)
    # A graph reads the materials at each replay.
    model.soft_contact_ke = 500.0
    for _ in range(100):
        td.capture_launch(capture.graph)
    np.testing.assert_array_equal(read(one.particle_q), read(run(model, 200, DT).particle_q))
