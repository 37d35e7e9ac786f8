"""ModelBuilder, and the models, states and controls that come from it."""

import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from subprocesses import run_script
from urdf_text import contents

import treadle as td
from treadle import sim

POSE = (1.0, 2.0, 3.0, 0.0, 0.6, 0.0, 0.8)


def ball(builder, origin=None, name=None):
    body = builder.add_body(origin, name=name)
    builder.add_shape_sphere(body, pos=(0.1, 0.2, 0.0), radius=0.1)
    return body


def pendulum():
    builder = sim.ModelBuilder()
    upper, lower = ball(builder, name="upper"), ball(builder, name="lower")
    builder.add_joint_revolute(-1, upper, POSE, name="shoulder")
    builder.add_joint_prismatic(upper, lower, POSE, axis=(0, 3, 4), name="slide")
    return builder


def test_sim_and_its_renderers_load_on_first_use():
    run_script("""
        import sys, treadle as td
        assert not {"treadle.sim", "lxml"} & set(sys.modules)
        assert td.sim.ModelBuilder and "treadle.sim.render" not in sys.modules
        assert td.sim.render.SimRenderer
        import treadle.sim.render
    """)


def test_empty_model(device):
    model = sim.ModelBuilder().finalize(device)
    model.state().clear_forces()
    assert (model.body_count, model.articulation_count, model.num_envs) == (0, 0, 1)
    assert model.joint_q_start.list() == model.articulation_start.list() == [0]
    assert model.control().joint_act.size == 0


def test_shapes_add_up_as_their_points_do():
    builder, turn = sim.ModelBuilder(), Rotation.from_quat(POSE[3:])
    body = builder.add_body()
    builder.add_shape_box(body, (0.5, 0, 0), POSE[3:], 0.1, 0.3, 0.2, density=2)
    builder.add_shape_capsule(body, (0, 0.5, 0), radius=0.2, half_height=0.25, up_axis=0, density=3)
    builder.add_shape_cylinder(body, radius=0.3, half_height=0.2, up_axis=2, density=1)
    builder.add_shape_sphere(body, radius=5, density=0)

    points = np.random.default_rng(0).uniform(-0.5, 0.75, (400_000, 3))
    x, y, z = points.T
    density = 2.0 * (np.abs(turn.inv().apply(points - [0.5, 0, 0])) < [0.1, 0.3, 0.2]).all(axis=1)
    density += 3.0 * (np.maximum(np.abs(x) - 0.25, 0) ** 2 + (y - 0.5) ** 2 + z**2 < 0.04)
    density += (x**2 + y**2 < 0.09) & (np.abs(z) < 0.2)
    mass = density.mean() * 1.25**3
    spread = mass * np.cov(points.T, aweights=density, bias=True)
    assert_allclose(builder.body_mass, [mass], rtol=0.02)
    assert_allclose(builder.body_com[0], np.average(points, 0, density), atol=0.005)
    assert_allclose(builder.body_inertia[0], spread.trace() * np.eye(3) - spread, atol=0.001)


def test_mesh_mass():
    corners = np.vstack([np.zeros(3), np.eye(3)])
    faces = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
    builder = sim.ModelBuilder()
    builder.add_shape_mesh(builder.add_body(), mesh=sim.Mesh(corners, faces), density=6)
    assert_allclose(builder.body_mass, [1])
    assert_allclose(builder.body_com, [[0.25] * 3])
    assert_allclose(builder.body_inertia[0], np.eye(3) / 16 + 1 / 80)
    with pytest.warns(UserWarning, match="bounding box"):
        builder.add_shape_mesh(builder.add_body(), mesh=sim.Mesh(corners, faces[1:]), density=6)
    assert_allclose(builder.body_mass[1], 6)


def test_body_keeps_the_mass_it_was_given():
    builder = sim.ModelBuilder()
    body = builder.add_body(armature=1, com=td.vec3(2, 0, 0), I_m=td.mat33(np.eye(3)), m=6)
    builder.add_shape_box(body, density=6)
    assert (builder.body_mass, builder.body_com) == ([12], [(1, 0, 0)])
    assert_allclose(builder.body_inertia[0], np.diag([3, 15, 15]))


@pytest.mark.parametrize(
    "pose",
    [
        td.transform(*POSE),
        np.array(POSE),
        (POSE[:3], POSE[3:]),
        [np.array(POSE[:3]), td.quat(*POSE[3:])],
        (1, 2, 3, 0, 3, 0, 4),
    ],
)
def test_forms_of_a_transform(device, pose):
    builder = pendulum()
    builder.joint_X_c[1] = pose
    ball(builder, pose)
    model = builder.finalize(device)
    assert_allclose(model.joint_X_c.numpy()[1], POSE, atol=1e-6)
    assert_allclose(model.joint_q.numpy()[2:], POSE, atol=1e-6)


def test_layout(device):
    builder = sim.ModelBuilder(up_vector=(0, 0, 2), gravity=-3)
    loose, a, b, c, d = (ball(builder) for _ in range(5))
    builder.add_articulation()
    builder.add_joint_free(a)
    builder.add_joint_revolute(-1, b, target=0.5, limit_upper=1)
    builder.add_joint_fixed(a, c)
    builder.add_joint_prismatic(-1, d)
    before = contents(builder)
    model = builder.finalize(device)
    assert contents(builder) == before
    assert model.gravity == (0, 0, -3)
    assert model.joint_child.list() == [a, b, c, d, loose]
    assert model.articulation_start.list() == [0, 3, 4, 5]
    assert model.joint_q_start.list() == [0, 7, 8, 8, 9, 16]
    assert model.joint_qd_start.list() == [0, 6, 7, 7, 8, 14]
    assert model.joint_limit_upper.list() == [math.inf] * 6 + [1] + [math.inf] * 7
    assert model.control().joint_target.list()[6] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        model.joint_parent.zero_()
    with pytest.raises(ValueError, match="gravity must have 3 numbers"):
        model.gravity = -9.8


def test_copy_moves_as_one_rigid_whole(device):
    part = pendulum()
    part.add_joint_free(ball(part, POSE), parent_xform=POSE, child_xform=POSE)
    part.joint_qd[:] = range(8)
    part.body_qd[ball(part, POSE)] = td.spatial_vector(1, 2, 3, 4, 5, 6)
    part.add_shape_box(-1, pos=(1, 0, 0))
    before, builder = contents(part), sim.ModelBuilder()
    builder.add_builder(part)
    builder.add_builder(part, xform=(5, 6, 7, 1, 2, 3, 4))
    assert contents(part) == before
    assert builder.shape_body == [0, 1, 2, 3, -1, 4, 5, 6, 7, -1]

    model, turn = builder.finalize(device), Rotation.from_quat([1, 2, 3, 4])
    poses, velocities = model.body_q.numpy(), model.body_qd.numpy().reshape(2, -1, 3)
    assert_allclose(poses[2:4], [POSE, POSE], atol=1e-5)
    assert_allclose(turn.apply(velocities[0]), velocities[1], atol=1e-5)
    for first, second in (poses.reshape(2, -1, 7), model.shape_transform.numpy()[4::5, None]):
        assert_allclose(turn.apply(first[:, :3]) + np.array([5, 6, 7]), second[:, :3], atol=1e-5)
        turned = turn * Rotation.from_quat(first[:, 3:])
        assert turned.approx_equal(Rotation.from_quat(second[:, 3:]), 1e-5).all()


def test_copies_are_edited_apart(device):
    builder = pendulum()
    builder.add_builder(builder)
    builder.joint_q = np.zeros(4)
    builder.add_builder(pendulum())
    builder.joint_q[-2:] = [0.5, 2]
    builder.add_shape_sphere(0)
    model = builder.finalize(device)
    assert model.joint_q.list() == [0, 0, 0, 0, 0.5, 2]
    assert model.joint_parent.list() == [-1, 0, -1, 2, -1, 4]
    assert builder.body_inertia[0] != builder.body_inertia[2] == builder.body_inertia[4]


def test_states_and_controls_are_copies(device):
    model = pendulum().finalize(device, requires_grad=True)
    state, control = model.state(), model.control()
    assert state.requires_grad
    assert all(each.requires_grad for each in (model.joint_q, state.body_f, control.joint_act))
    assert not model.state(requires_grad=False).body_q.requires_grad
    for each in (state.joint_q, state.body_f, control.joint_act):
        each.fill_(1.0)
    state.clear_forces()
    assert not any(each.numpy().any() for each in (model.joint_q, state.body_f, model.joint_act))

    assert_array_equal(state.body_q.numpy(), model.body_q.numpy())
    model.joint_q.assign([0, 5])
    moved = model.state().body_q.numpy()[1, :3] - model.body_q.numpy()[1, :3]
    assert_allclose(np.linalg.norm(moved), 5, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("joint_q", slice(-2, None), [0], "joint_q must have 2 entries, one for each coordinate"),
        ("joint_q", 1, math.nan, "joint_q[1] must be finite, got nan"),
        ("joint_qd", 0, 1e39, "joint_qd[0] must be finite"),
        ("joint_q", 0, "up", "joint_q[0] is not a float32"),
        ("body_mass", 1, -1, "body_mass[1] must be finite and not negative"),
        ("body_com", 1, (1, 2), "body_com[1] is not a vec3"),
        ("body_inertia", 1, -np.eye(3), "body_inertia of body 1 ('lower')"),
        ("body_mass", 1, 0, "joint 1 ('slide') has nothing to move"),
        ("joint_child", 1, 0, "child of both joint 0 ('shoulder') and joint 1 ('slide')"),
        ("joint_parent", 0, 1, "joint 0 ('shoulder') hangs from body 1 ('lower')"),
        ("joint_parent", 1, 2, "joint_parent[1] must be from -1 to 1"),
        ("joint_parent", 1, 0.5, "joint_parent[1] must be an integer"),
        ("joint_type", 1, sim.JOINT_FREE, "joint_q_start no longer agrees with joint_type"),
        ("joint_axis", 1, (0, 0, 0), "joint_axis[1] must not be zero"),
        ("joint_limit_lower", 0, math.nan, "joint_limit_lower[0] must be finite or -inf"),
        ("shape_size", 0, (-1, 0, 0), "shape_size[0] must not be negative"),
        ("shape_type", 0, sim.GEO_MESH, "shape_mesh[0] must be a Mesh"),
        ("shape_color", 0, (255, 0, 0), "shape_color[0] must be 3 numbers from 0 to 1"),
    ],
)
def test_bad_edit_is_named(name, index, value, message):
    builder = pendulum()
    getattr(builder, name)[index] = value
    with pytest.raises(ValueError, match=re.escape(message)):
        builder.finalize("cpu")


def test_armature_is_something_to_move(device):
    builder = sim.ModelBuilder()
    builder.add_joint_revolute(-1, builder.add_body(), armature=0.1)
    assert builder.finalize(device).joint_dof_count == 1
    builder.add_body(name="ghost")
    with pytest.raises(ValueError, match=r"no mass in body 1 \('ghost'\)"):
        builder.finalize(device)


def shortened():
    builder = pendulum()
    builder.joint_q.pop()
    return builder


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.add_body(m=-1), "m must be at least 0"),
        (lambda b: b.add_body(origin=(1, 2, 3)), "origin must have 7 numbers"),
        (lambda b: b.add_body(origin=np.zeros(7)), "the rotation of origin must not be zero"),
        (lambda b: b.add_joint_revolute(0, 2), "child must be one of the 2 bodies"),
        (lambda b: b.add_joint_fixed(1, 1), "cannot join body 1 to itself"),
        (lambda b: b.add_joint_revolute(0, 1, axis=(0, 0, 0)), "axis must not be zero"),
        (lambda b: b.add_joint_prismatic(0, 1, limit_lower=1, limit_upper=0), "must be a range"),
        (lambda b: b.add_joint_free(1, parent=0), "must be -1"),
        (lambda b: b.add_shape_box(0, hy=math.inf), "hy must be finite"),
        (lambda b: b.add_shape_sphere(0, mu=-1), "mu must be at least 0"),
        (lambda b: b.add_shape_sphere(0, bounce=1), "no keyword 'bounce'"),
        (lambda b: b.add_shape_capsule(0, up_axis="Y"), "up_axis must be 0, 1 or 2"),
        (lambda b: b.add_shape_mesh(0, mesh=sim.Mesh(np.eye(3), [0, 1, 3])), "from 0 to 2"),
        (lambda b: b.add_builder(shortened()), "joint_q must have 2 entries"),
        (lambda b: b.add_builder(b, xform="up"), "xform must be made of numbers"),
    ],
)
def test_bad_call_changes_nothing(call, message):
    builder = pendulum()
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        call(builder)
    assert contents(builder) == contents(pendulum())
