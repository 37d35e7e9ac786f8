"""What parse_urdf builds, against MuJoCo loading the same file, and each of its keywords."""

import math
from pathlib import Path

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from urdf_text import BALL, SOLID, contents, inertial, joint, link, load, robot

import treadle as td
from treadle import sim

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CARTPOLE = Path(td.examples.get_asset_directory()) / "cartpole.urdf"
BALL_VOLUME = 4 / 3 * math.pi * 0.1**3
PENDULUM = robot(link("a"), link("b"), joint("j", "a", "b"))


def random_robot(seed, inertials):
    """A branching tree with every kind of joint and solid, its elements shuffled."""
    rng = np.random.default_rng(seed)

    def numbers(count=1, low=-1.0):
        return " ".join(map(str, rng.uniform(low, 1, count)))

    def origin():
        return f'<origin xyz="{numbers(3)}" rpy="{numbers(3, -3)}"/>'

    parts = []
    for index in range(13):
        radius = f'radius="{numbers(1, 0.1)}"'
        length = f'length="{numbers(1, 0.1)}"'
        solids = [f'box size="{numbers(3, 0.1)}"', f"sphere {radius}"]
        solids += [f"cylinder {radius} {length}", f"capsule {radius} {length}"]
        inside = "".join(
            f"<collision>{origin()}<geometry><{solids[kind % 4]}/></geometry></collision>"
            for kind in range(index, index + 1 + index % 2)
        )
        if inertials:
            inside += (
                f'<inertial>{origin()}<mass value="{numbers(1, 0.5)}"/><inertia ixx="0.5" '
                'iyy="0.6" izz="0.7" ixy="0.02" ixz="-0.05" iyz="0.08"/></inertial>'
            )
        parts.append(link(f"link{index}", inside))
        if index:
            kind = ("revolute", "fixed", "prismatic", "continuous")[index % 4]
            inside = (
                f'{origin()}<axis xyz="{numbers(3)}"/><dynamics damping="{numbers(1, 0)}"/>'
                f'<limit lower="-{numbers(1, 0)}" upper="{numbers(1, 0)}"/>'
                * (kind != "continuous")
            )
            parent = f"link{rng.integers(max(index - 3, 0), index)}"
            parts.append(joint(f"joint{index}", parent, f"link{index}", inside, kind))
    return robot(*rng.permutation(parts))


def in_mujoco(text, collapse):
    compiler = f'<mujoco><compiler fusestatic="{str(collapse).lower()}"/></mujoco>'
    return mujoco.MjModel.from_xml_string(text.replace("</robot>", f"{compiler}</robot>"))


def matrices(quaternions, **order):
    return Rotation.from_quat(quaternions, **order).as_matrix()


def assert_same_masses(builder, theirs):
    assert builder.body_name == [theirs.body(i).name for i in range(1, theirs.nbody)]
    assert_allclose(builder.body_mass, theirs.body_mass[1:], rtol=1e-9)
    assert_allclose(builder.body_com, theirs.body_ipos[1:], atol=1e-9)
    axes = matrices(theirs.body_iquat[1:], scalar_first=True)
    inertias = axes * theirs.body_inertia[1:, None] @ axes.swapaxes(1, 2)
    # MuJoCo finds principal axes to about six digits.
    size = np.abs(inertias).max(axis=(1, 2), keepdims=True)
    assert_allclose(builder.body_inertia / size, inertias / size, atol=1e-5)


@pytest.mark.parametrize("collapse", [False, True])
@pytest.mark.parametrize("inertials", [False, True])
def test_masses_frames_and_order_match_mujoco(tmp_path, device, inertials, collapse):
    text = random_robot(2 * inertials + collapse, inertials)
    theirs = in_mujoco(text, collapse)
    builder = load(
        tmp_path, text, ignore_inertial_definitions=False, collapse_fixed_joints=collapse
    )
    assert_same_masses(builder, theirs)
    joints = zip(builder.joint_name, builder.joint_type, strict=True)
    moving = [name for name, kind in joints if kind != sim.JOINT_FIXED]
    assert moving == [theirs.joint(i).name for i in range(theirs.njnt)]
    assert_allclose(builder.joint_damping, theirs.dof_damping)
    limits = np.where(theirs.jnt_limited[:, None], theirs.jnt_range, [-np.inf, np.inf])
    assert_allclose([builder.joint_limit_lower, builder.joint_limit_upper], limits.T)

    data = mujoco.MjData(theirs)
    data.qpos = np.random.default_rng(0).uniform(-1, 1, theirs.nq)
    mujoco.mj_kinematics(theirs, data)
    builder.joint_q[:] = data.qpos
    model = builder.finalize(device)
    poses = model.state().body_q.numpy()
    assert_allclose(poses[:, :3], data.xpos[1:], atol=1e-5)
    assert_allclose(matrices(poses[:, 3:]), data.xmat[1:].reshape(-1, 3, 3), atol=1e-5)

    owners = np.vstack([poses, [0, 0, 0, 0, 0, 0, 1]])[model.shape_body.numpy()]
    places = Rotation.from_quat(owners[:, 3:]).apply(np.array(builder.shape_transform)[:, :3])
    distances = np.linalg.norm((owners[:, :3] + places)[:, None] - data.geom_xpos, axis=2)
    assert distances.shape == (theirs.ngeom, theirs.ngeom)
    assert distances.min(axis=0).max() < 1e-5


def test_cartpole_has_the_same_masses_either_way():
    theirs = in_mujoco(CARTPOLE.read_text(), collapse=False)
    for options in ({"density": 100}, {"ignore_inertial_definitions": False}):
        builder = sim.ModelBuilder()
        sim.parse_urdf(str(CARTPOLE), builder, **options)
        assert_same_masses(builder, theirs)
        assert len(builder.joint_q) == 3


def test_cartpoles_stand_upright_side_by_side(device):
    cartpole, builder = sim.ModelBuilder(), sim.ModelBuilder()
    y_up = td.quat_from_axis_angle(td.vec3(1.0, 0.0, 0.0), -math.pi / 2)
    sim.parse_urdf(CARTPOLE, cartpole, xform=td.transform(td.vec3(), y_up), density=100)
    for index in range(2):
        builder.add_builder(cartpole, xform=(np.array([2.0 * index, 4, 0]), td.quat_identity()))
        builder.joint_q[-3:] = [index, 0.0, 0.0]
    model = builder.finalize(device)
    assert model.num_envs == 2
    assert_allclose(model.body_q.numpy()[3::4, :3], [[0.22, 5, 0], [2.22, 5, -1]], atol=1e-6)


VISUAL = '<visual><geometry><box size="1 1 1"/></geometry></visual>'


@pytest.mark.parametrize(
    ("inside", "ignoring", "heeding"),
    [
        (SOLID + inertial() + VISUAL, 7 * BALL_VOLUME, 2),
        (SOLID + VISUAL, 7 * BALL_VOLUME, 7 * BALL_VOLUME),
        (inertial() + VISUAL, 2, 2),
        (SOLID.replace("0.1", "0") + inertial(), 2, 2),
        (VISUAL, 7, 7),
        ("", 0, 0),
    ],
)
def test_where_mass_comes_from(tmp_path, inside, ignoring, heeding):
    text = robot(link("a", inside))
    assert_allclose(load(tmp_path, text, density=7).body_mass, [ignoring])
    builder = load(tmp_path, text, density=7, ignore_inertial_definitions=False)
    assert_allclose(builder.body_mass, [heeding])


def test_massless_links_between_joints(tmp_path, device):
    links = link("a", ""), link("b", ""), link("c")
    text = robot(*links, joint("x", "a", "b"), joint("y", "b", "c", '<axis xyz="0 1 0"/>'))
    assert load(tmp_path, text).finalize(device).joint_dof_count == 2


def test_gains_and_contact(tmp_path):
    text = robot(link("a"), link("b"), joint("j", "a", "b", '<dynamics damping="0.5"/>'))
    gains = {"stiffness": 1, "damping": 2, "armature": 3, "limit_ke": 4, "limit_kd": 5}
    contact = {"contact_ke": 6, "contact_kd": 7, "contact_kf": 0, "contact_mu": 9}
    b = load(tmp_path, text, **gains, **contact)
    assert b.joint_target_ke + b.joint_target_kd + b.joint_armature == [1, 2, 3]
    assert b.joint_limit_ke + b.joint_limit_kd + b.joint_damping == [4, 5, 0.5]
    assert b.shape_ke + b.shape_kd + b.shape_kf + b.shape_mu == [6, 6, 7, 7, 0, 0, 9, 9]
    same = load(tmp_path, text, enable_self_collisions=False)
    assert contents(same) == contents(load(tmp_path, text))


def test_scale_multiplies_lengths(tmp_path):
    slide = '<origin xyz="1 2 3"/><limit lower="-1" upper="2"/>'
    stated = inertial().replace("<mass", '<origin xyz="0 1 0"/><mass')
    text = robot(
        *(link("a"), link("b", stated), link("c")),
        *(joint("j", "a", "b", slide, "prismatic"), joint("k", "b", "c", slide)),
    )
    b = load(tmp_path, text, scale=3, xform=((1, 0, 0), (0, 0, 0, 1)))
    assert_allclose(b.body_mass, [27000 * BALL_VOLUME, 2, 27000 * BALL_VOLUME])
    assert_allclose(b.body_inertia[1], 9 * np.eye(3))
    assert_allclose(b.body_com[1], [0, 3, 0])
    assert_allclose(np.array(b.joint_X_p)[:, :3], [[1, 0, 0], [3, 6, 9], [3, 6, 9]])
    assert_allclose(b.shape_size[0], [0.3, 0, 0])
    assert (b.joint_limit_lower, b.joint_limit_upper) == ([-3, -1], [6, 2])


@pytest.mark.parametrize("collapse", [False, True])
def test_floating_base_starts_at_xform(tmp_path, collapse):
    pose = [1, 2, 3, 0, 0.6, 0, 0.8]
    b = load(tmp_path, PENDULUM, xform=pose, floating=True, collapse_fixed_joints=collapse)
    assert b.joint_type == [sim.JOINT_FREE, sim.JOINT_REVOLUTE]
    assert_allclose(b.joint_q, [*pose, 0])
    assert b.joint_target_ke == [0] * 6 + [100]


@pytest.mark.parametrize("collapse", [False, True])
def test_floating_joint_below_welded_links(tmp_path, collapse):
    turn = f'<origin xyz="1 0 0" rpy="0 0 {math.pi}"/>'
    text = robot(
        *(link("world", ""), link("stand"), link("drone")),
        joint("weld", "world", "stand", turn, "fixed"),
        joint("fly", "stand", "drone", '<origin xyz="0 2 0"/>', "floating"),
    )
    b = load(tmp_path, text, xform=[0, 0, 5, 0, 0, 0, 1], collapse_fixed_joints=collapse)
    assert (b.joint_type[-1], b.joint_parent[-1]) == (sim.JOINT_FREE, -1)
    assert_allclose(b.joint_q, [1, -2, 5, 0, 0, 1, 0], atol=1e-12)
    with pytest.raises(ValueError, match=r'"fly".*link "stand" can move'):
        load(tmp_path, text, floating=True)


def test_second_robot_follows_the_first(tmp_path):
    builder = load(tmp_path, PENDULUM, load(tmp_path, PENDULUM))
    assert builder.joint_parent == [-1, 0, -1, 2]
    assert builder.num_envs == 0


def test_visuals_are_drawn_and_collisions_collide(tmp_path):
    def visual(material):
        return f"<visual>{BALL}{material}</visual>"

    named = visual('<material name="red"/>') + visual('<material name="blue"/>')
    own = visual('<material name="blue"><color rgba="0 0 1 1"/></material>')
    b = load(
        tmp_path,
        robot(
            link("a", SOLID + named + visual('<material name="unknown"/>')),
            *(link("b", own), link("c"), joint("j", "a", "b"), joint("k", "b", "c")),
            '<material name="red"><color rgba="1 0 0 0.5"/></material>',
        ),
    )
    assert b.shape_color == [None, (1, 0, 0), (0, 0, 1), None, (0, 0, 1), None]
    assert b.shape_collides == [True, False, False, False, False, True]
    assert b.shape_visible == [False, True, True, True, True, True]


@pytest.mark.parametrize(
    "options",
    [{"scale": 0}, {"density": -1}, {"stiffness": math.nan}, {"contact_mu": -1}, {"xform": (1, 2)}],
)
def test_bad_keyword_is_named(tmp_path, options):
    builder = sim.ModelBuilder()
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        load(tmp_path, PENDULUM, builder, **options)
    assert contents(builder) == contents(sim.ModelBuilder())
