"""Jointed bodies, against MuJoCo and closed forms."""

import mujoco
import numpy as np
import pytest
from rigid import DT, FORMS, G, finalize, pose, run, values
from robots import FLOATING, Reference, builder_of, copies
from scipy.spatial.transform import Rotation

import treadle as td
from treadle import sim

each_form = pytest.mark.parametrize("form", FORMS)


def randomise(model, seed=0):
    """A state and a control in which every number is random."""
    random = np.random.default_rng(seed)
    q = random.uniform(-1.5, 1.5, model.joint_coord_count)
    for start in model.joint_q_start.numpy()[:-1][model.joint_type.numpy() == sim.JOINT_FREE]:
        q[start + 3 : start + 7] /= np.linalg.norm(q[start + 3 : start + 7])
    model.joint_q.assign(q.astype(np.float32))
    model.joint_qd.assign(random.uniform(-2, 2, model.joint_dof_count).astype(np.float32))
    model.ground = False
    state, control = model.state(), model.control()
    state.body_f.assign(random.uniform(-3, 3, (model.body_count, 6)).astype(np.float32))
    control.joint_act.assign(random.uniform(-3, 3, model.joint_dof_count).astype(np.float32))
    return state, control


def environments(references, state, control):
    """Puts each MuJoCo at its part of the state, and yields it with its velocities and bodies."""
    q, qd, act, body_f = map(
        values, (state.joint_q, state.joint_qd, control.joint_act, state.body_f)
    )
    starts = np.zeros(3, int)
    for reference in references:
        stops = starts + np.array(
            [reference.model.nq, reference.model.nv, reference.model.nbody - 1]
        )
        coordinates, dofs, bodies = map(slice, starts, stops)
        reference.set_state(q[coordinates], qd[dofs], act[dofs], body_f[bodies])
        yield reference, dofs, bodies
        starts = stops


def assert_bodies_agree(references, state, control):
    poses, velocities = values(state.body_q), values(state.body_qd)
    for reference, _, bodies in environments(references, state, control):
        positions, axes, expected = reference.bodies()
        np.testing.assert_allclose(poses[bodies, :3], positions, atol=1e-5)
        np.testing.assert_allclose(
            Rotation.from_quat(poses[bodies, 3:]).as_matrix(), axes, atol=1e-5
        )
        np.testing.assert_allclose(velocities[bodies], expected, atol=3e-5)


def assert_accelerations_agree(references, model, dt=1e-2):
    state, control = randomise(model)
    after = sim.SemiImplicitIntegrator().simulate(model, state, model.state(), dt, control)
    found = (values(after.joint_qd) - values(state.joint_qd)) / dt
    for reference, dofs, _ in environments(references, state, control):
        expected = reference.accelerations()
        assert np.linalg.norm(found[dofs] - expected) < 1e-4 * np.linalg.norm(expected)
    assert_bodies_agree(references, state, control)
    assert_bodies_agree(references, after, control)


@each_form
@pytest.mark.parametrize("name", ["cartpole", "arm", "floater"])
def test_accelerations_and_poses_are_mujocos(device, tmp_path, name, form):
    model = finalize(copies([builder_of(name, tmp_path)] * 20), device, form)
    assert_accelerations_agree([Reference(name)] * 20, model)


def test_different_robots_share_a_launch(device, tmp_path):
    names = ["arm", "floater", "cartpole", "floater", "arm"]
    model = copies(builder_of(name, tmp_path) for name in names).finalize(device)
    assert model._tree.pattern is None
    assert_accelerations_agree([*map(Reference, names)], model)


@each_form
@pytest.mark.parametrize("name", ["arm", "floater", "welded"])
def test_the_choice_of_frames_changes_no_motion(device, tmp_path, name, form):
    model = finalize(builder_of(name, tmp_path), device, form)
    expected = values(run(model, 50, DT, *randomise(model)).body_qd)
    state, control = randomise(model)

    # Each body gets a new frame, in which its old one is at `old`.
    random = np.random.default_rng(3)
    in_parent, in_child, coms, inertias = (
        values(array)
        for array in (model.joint_X_p, model.joint_X_c, model.body_com, model.body_inertia)
    )
    for body in range(model.body_count):
        old = pose(random.normal(size=3), random.normal(size=3), 1.0)
        for frames, owners in [(in_parent, model.joint_parent), (in_child, model.joint_child)]:
            for joint in np.flatnonzero(owners.numpy() == body):
                frames[joint] = old * td.transform(*frames[joint])
        coms[body] = td.transform_point(old, td.vec3(*coms[body]))
        axes = np.array(td.quat_to_matrix(old.q))
        inertias[body] = axes @ inertias[body] @ axes.T
    if name in FLOATING:
        q, anchor = values(state.joint_q), pose((1, 2, 3), (3, 1, 2), 2.0)
        in_parent[0], q[:7] = anchor, td.transform_inverse(anchor) * td.transform(*q[:7])
        state.joint_q.assign(np.float32(q))
    for field, numbers in [
        (model.joint_X_p, in_parent), (model.joint_X_c, in_child),
        (model.body_com, coms), (model.body_inertia, inertias),
    ]:  # fmt: skip
        field.assign(np.float32(numbers))
    np.testing.assert_allclose(
        values(run(model, 50, DT, state, control).body_qd), expected, atol=2e-4
    )


@each_form
def test_an_environment_may_hold_several_articulations_in_any_order(device, form):
    environment = sim.ModelBuilder()
    slider, bob = environment.add_body(m=1.0), environment.add_body(m=2.0)
    environment.add_joint_revolute(-1, bob, pose(), pose((-0.5, 0, 0)), (0, 0, 1))
    environment.add_joint_prismatic(-1, slider, axis=(0.8, 0.6, 0))
    world = sim.ModelBuilder()
    for _ in range(3):
        world.add_builder(environment)
    state = run(finalize(world, device, form), 1)
    np.testing.assert_allclose(values(state.joint_qd) / (G * DT), [-2, -0.6] * 3, rtol=1e-5)
    np.testing.assert_allclose(values(state.body_qd)[:, 4] / (G * DT), [-0.36, -1] * 3, rtol=1e-4)


def test_a_long_chain_hangs_from_its_damped_joints(device):
    builder, count = sim.ModelBuilder(), 300
    for link in range(count):
        builder.add_body(m=1.0)
        builder.add_joint_prismatic(link - 1, link, axis=(0, 1, 0), target_ke=1e6, target_kd=1e5)
    stretches = values(run(builder.finalize(device), 200, dt=0.1).joint_q)
    np.testing.assert_allclose(stretches, -G * np.arange(count, 0, -1) / 1e6, rtol=1e-3)


def test_accelerations_keep_their_digits_far_from_the_origin(device, tmp_path):
    found = []
    for place in (0.0, 3e4):
        model = builder_of("arm", tmp_path, xform=pose((place, -place, place))).finalize(device)
        state, control = randomise(model)
        found.append(values(run(model, 20, state=state, control=control).joint_qd))
    np.testing.assert_allclose(found[1], found[0], atol=1e-5)


@each_form
def test_damped_steps_with_armature_are_mujocos(device, tmp_path, form):
    model = finalize(builder_of("arm", tmp_path, viscosity=3.0, armature=0.05), device, form)
    state, control = randomise(model)
    ((reference, _, _),) = environments([Reference("arm", viscosity=3.0)], state, control)
    reference.model.dof_armature = 0.05
    reference.model.opt.timestep = 0.005
    mujoco.mj_step(reference.model, reference.data, 100)
    run(model, 100, 0.005, state, control)
    np.testing.assert_allclose(values(state.joint_q), reference.data.qpos, atol=2e-5)
    np.testing.assert_allclose(values(state.joint_qd), reference.data.qvel, atol=1e-4)


@each_form
@pytest.mark.parametrize("name", FLOATING)
def test_a_floating_body_converges_to_mujocos_path(device, tmp_path, name, form):
    model = finalize(builder_of(name, tmp_path), device, form)
    state, control = randomise(model)
    ((reference, _, _),) = environments([Reference(name)], state, control)
    reference.model.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    reference.model.opt.timestep = 1e-3
    mujoco.mj_step(reference.model, reference.data, 300)
    mujoco.mj_forward(reference.model, reference.data)
    errors = []
    for steps in (100, 1000):
        state = run(model, steps, 0.3 / steps, *randomise(model))
        errors.append(np.abs(values(state.body_q)[:, :3] - reference.bodies()[0]).max())
    assert errors[1] < min(1e-3, errors[0] / 8)


@each_form
def test_welded_bodies_spin_with_steady_energy_and_momentum(device, tmp_path, form):
    model = finalize(builder_of("welded", tmp_path), device, form)
    model.gravity, model.ground = (0, 0, 0), False
    model.joint_qd.assign(np.float32([20, -30, 10, 0, 0, 0]))
    masses, state = values(model.body_mass), model.state()

    def totals():
        spins, velocities = np.hsplit(values(state.body_qd), 2)
        spins = Rotation.from_quat(values(state.body_q)[:, 3:]).inv().apply(spins)
        energy = np.einsum("bi,bij,bj", spins, values(model.body_inertia), spins)
        return energy + masses @ (velocities**2).sum(axis=1), masses @ velocities

    energy, momentum = totals()
    run(model, 10_000, state=state)
    assert totals()[0] == pytest.approx(energy, rel=5e-3)
    np.testing.assert_allclose(totals()[1], momentum, atol=5e-3 * np.linalg.norm(momentum))


def pendulums(settings):
    """Bobs of 2 kg, half a metre along X from hinges about Z."""
    builder = sim.ModelBuilder()
    for options in settings:
        bob = builder.add_body(m=2.0)
        builder.add_joint_revolute(-1, bob, pose(), pose((-0.5, 0, 0)), (0, 0, 1), **options)
    return builder


@each_form
def test_a_pendulums_energy_error_shrinks_with_the_step(device, form):
    model = finalize(pendulums([{}]), device, form)
    errors = []
    for steps in (1, 4, 16):
        state, energies = model.state(), []
        for _ in range(300):
            run(model, steps, 0.01 / steps, state)
            speed = np.linalg.norm(values(state.body_qd)[0, 3:])
            energies.append(speed**2 + 2.0 * G * values(state.body_q)[0, 1])
        errors.append(np.abs(energies).max())
    np.testing.assert_allclose(np.divide(errors[:-1], errors[1:]), 4, rtol=0.1)
    assert errors[-1] < 2e-3 * G


@each_form
def test_drives_and_limits_settle_where_they_bear_the_load(device, form):
    stiffnesses = np.array([100, 1e9, 100, 1e9, 100])
    settings = [
        {"target": 0.3, "target_ke": 100, "target_kd": 10},
        {"target": 0.3, "target_ke": 1e9},
        {"limit_lower": -0.4},
        {"limit_lower": -0.4, "limit_ke": 1e9, "limit_kd": 0},
        {"limit_upper": -0.4},
        {"target_kd": 1e6},
    ]
    model = finalize(pendulums(settings), device, form)
    control = model.control()
    torques = np.float32([0, 0, 0, 0, 15, 0])
    control.joint_act.assign(torques)
    control.joint_target_qd.assign(np.float32([0, 0, 0, 0, 0, 2]))
    state = run(model, 3000, control=control)
    q = values(state.joint_q)[:5]
    loads = torques[:5] - G * np.cos(q)
    np.testing.assert_allclose(q, [0.3, 0.3, -0.4, -0.4, -0.4] + loads / stiffnesses, atol=1e-4)
    assert values(state.joint_qd)[5] == pytest.approx(2, rel=1e-4)


@each_form
def test_a_limit_never_pulls(device, form):
    model = finalize(pendulums([{"limit_lower": 0, "limit_kd": 1e4}] * 300), device, form)
    model.gravity = (0, 0, 0)
    q, qd, torques = np.random.default_rng(0).normal(size=(3, 300)) * [[0.01], [1], [500]]
    for array, numbers in [(model.joint_q, q), (model.joint_qd, qd), (model.joint_act, torques)]:
        array.assign(numbers.astype(np.float32))
    pushes = 0.5 * (values(run(model, 1).joint_qd) - qd) / DT - torques
    assert pushes.min() > -1e-3
    assert 50 < (pushes > 1).sum() < 150


def test_urdf_defaults_are_stable_on_light_links(device, tmp_path):
    model = builder_of("arm", tmp_path, stiffness=100.0, damping=10.0).finalize(device)
    for array in (model.body_mass, model.body_inertia):
        array.assign(array.numpy() * 1e-5)
    randomise(model)
    assert np.abs(values(run(model, 1200).joint_q)).max() < 1e-4


@pytest.mark.parametrize(("gain", "ke"), [(100.0, 1e4), (1e7, 1e8)])
def test_a_dropped_quadruped_stands_on_its_drives(device, gain, ke):
    builder = sim.ModelBuilder()
    torso = builder.add_body(pose((0, 0.8, 0), (1, 1, 1), 0.1))
    builder.add_shape_box(torso, hx=0.3, hy=0.05, hz=0.2, density=200.0, ke=ke)
    builder.add_joint_free(torso)
    for hip in [(x, 0, z) for x in (-0.3, 0.3) for z in (-0.2, 0.2)]:
        parent = torso
        for place, axis in [(hip, (1, 0, 0)), ((0, -0.25, 0), (0, 0, 1))]:
            leg = builder.add_body()
            builder.add_shape_capsule(leg, (0, -0.125, 0), radius=0.02, half_height=0.125, ke=ke)
            drive = {"target_ke": gain, "target_kd": 10.0}
            builder.add_joint_revolute(parent, leg, pose(place), axis=axis, **drive)
            parent = leg
    model = builder.finalize(device)
    state = run(model, 3000)
    sunk = values(model.body_mass).sum() * G / (4 * ke)
    assert values(state.body_q)[torso, 1] == pytest.approx(0.52 - sunk, abs=3e-4)
    assert np.abs(values(state.body_qd)).max() < 1e-3


def test_a_joint_with_nothing_to_move_keeps_its_speed(device):
    model = pendulums([{}]).finalize(device)
    model.body_mass.zero_()
    model.joint_qd.fill_(2.0)
    assert values(run(model, 60).joint_q) == pytest.approx(0.2)


@pytest.mark.parametrize("dtype", [td.bool, pytest.param(td.int32, marks=pytest.mark.exhaustive)])
def test_eval_fk_leaves_masked_articulations_alone(device, dtype):
    model = pendulums([{}] * 3).finalize(device)
    state = model.state()
    q, qd = (td.array(numbers, float, device=device) for numbers in ([1, 2, 3], [4, 5, 6]))
    sim.eval_fk(model, q, qd, td.array([1, 0, 1], dtype, device=device), state)
    angles, speeds = np.array([1, 0, 3]), np.array([4, 0, 6])
    np.testing.assert_array_equal([values(state.joint_q), values(state.joint_qd)], [angles, speeds])
    np.testing.assert_allclose(values(state.body_q)[:, 1], 0.5 * np.sin(angles), atol=1e-6)
    np.testing.assert_allclose(
        values(state.body_qd)[:, 4], 0.5 * speeds * np.cos(angles), atol=1e-6
    )


@each_form
def test_a_graph_captures_the_first_step_and_sees_later_changes(device, tmp_path, form):
    model, twin = (finalize(builder_of("floater", tmp_path), device, form) for _ in range(2))
    (state, control), (expected, twin_control) = randomise(model), randomise(twin)
    with td.ScopedCapture(device) as capture:
        run(model, 5, state=state, control=control)
    for scale in (1, 3):
        for each in (model, twin):
            each.body_mass.assign(each.body_mass.numpy() * scale)
        td.capture_launch(capture.graph)
        run(twin, 5, state=expected, control=twin_control)
        np.testing.assert_array_equal(state.body_q.numpy(), expected.body_q.numpy())


def test_an_empty_model_steps(device):
    model = sim.ModelBuilder().finalize(device)
    assert run(model, 1).body_q.size == 0


def test_arguments_that_do_not_fit_are_refused(device):
    model, other = (pendulums([{}] * count).finalize(device) for count in (2, 3))
    state, simulate = model.state(), sim.SemiImplicitIntegrator().simulate
    for dt in (0.0, -1.0, np.nan, np.inf):
        with pytest.raises(ValueError, match="dt must be a positive"):
            simulate(model, state, state, dt)
    with pytest.raises(
        ValueError, match=r"state_in\.joint_q has 3 elements, but the model needs 2"
    ):
        simulate(model, other.state(), state, DT)
    with pytest.raises(ValueError, match=r"state_out\.joint_q has 3"):
        simulate(model, state, other.state(), DT)
    with pytest.raises(ValueError, match=r"control\.joint_act has 3"):
        simulate(model, state, state, DT, other.control())
    with pytest.raises(ValueError, match="mask has 1"):
        sim.eval_fk(model, model.joint_q, model.joint_qd, td.ones(1, td.bool, device), state)
    assert not state.joint_qd.numpy().any()
