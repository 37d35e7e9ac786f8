"""SimRenderer, by reading its files back."""

import numpy as np
import pytest
from pxr import UsdGeom
from usd_reading import label, matrix, open_valid, to_world, value

import treadle as td
from treadle import sim
from treadle.sim.render import SimRenderer

CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1.25]]
FACES = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sim.usda"


def draw(renderer, state, frame):
    renderer.begin_frame(frame / 60)
    renderer.render(state)
    renderer.end_frame()


def random_poses(rng, count):
    poses = rng.normal(size=(count, 7))
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return poses.astype(np.float32)


def reach_of(prim):
    return np.array(prim.GetAttribute("extent").Get(0)[1])


def test_shapes_follow_their_bodies(path, device):
    rng = np.random.default_rng(0)
    names, local = ["arm/1", "arm.1", "ground"], random_poses(rng, 5)
    robot = sim.ModelBuilder()
    a, b, c = (robot.add_body(name=name) for name in names)
    placed = [{"pos": pose[:3], "rot": pose[3:]} for pose in local]
    robot.add_shape_sphere(a, **placed[0], radius=0.5, color=(1, 0, 0))
    robot.add_shape_box(a, **placed[1], hx=1, hy=2, hz=3)
    robot.add_shape_capsule(b, **placed[2], radius=0.5, half_height=2)
    robot.add_shape_mesh(c, **placed[3], mesh=sim.Mesh(CORNERS, FACES), scale=(3, 2, 1))
    robot.add_shape_cylinder(-1, **placed[4], radius=0.5, half_height=2)
    robot.add_shape_sphere(b, is_visible=False)
    builder = sim.ModelBuilder()
    for _ in range(2):
        builder.add_builder(robot)
    model = builder.finalize(device)
    state, motion = model.state(), [random_poses(rng, 6) for _ in range(3)]
    renderer = SimRenderer(model=model, path=str(path), scaling=2.0)
    for frame, poses in enumerate(motion):
        state.body_q.assign(poses)
        draw(renderer, state, frame)
    renderer.save()

    stage = open_valid(path)
    prims = {label(prim): prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Gprim)}
    assert len(prims) == 2 * 5 + 1
    expected = [
        ("Sphere", a, 1, (0.5, 0.5, 0.5)),
        ("Cube", a, (1, 2, 3), (1, 1, 1)),
        ("Capsule", b, 1, (0.5, 2.5, 0.5)),
        ("Mesh", c, (3, 2, 1), (1, 1, 1.25)),
        ("Cylinder", None, 1, (0.5, 2, 0.5)),
    ]
    for env in range(2):
        for shape, (kind, body, scale, reach) in enumerate(expected):
            prim = prims[f"shape_{6 * env + shape}"]
            assert prim.GetTypeName() == kind
            assert label(prim.GetParent()) == ("root" if body is None else names[body])
            np.testing.assert_array_equal(reach_of(prim), reach)
            for frame, poses in enumerate(motion):
                carrier = (
                    matrix() if body is None else matrix(*np.split(poses[3 * env + body], [3]))
                )
                world = matrix(scale=2) @ carrier @ matrix(*np.split(local[shape], [3]), scale)
                np.testing.assert_allclose(to_world(prim, frame), world, atol=2e-5)
    assert list(prims["shape_6"].GetAttribute("primvars:displayColor").Get()) == [(1, 0, 0)]


def test_equal_meshes_are_stored_once(path):
    builder = sim.ModelBuilder()
    for corners in [CORNERS] * 20 + [np.multiply(CORNERS, 2)]:
        builder.add_shape_mesh(builder.add_body(), mesh=sim.Mesh(corners, FACES))
    model = builder.finalize("cpu")
    model.ground = False
    renderer = SimRenderer(model, path)
    draw(renderer, model.state(), 0)
    renderer.save()
    assert path.read_text().count("point3f[] points") == 2
    stage = open_valid(path)
    meshes = [UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)]
    assert [mesh.GetPointsAttr().Get()[3][2] for mesh in meshes] == [1.25] * 20 + [2.5]


def test_equal_shapes_are_stored_once_until_one_changes(path):
    builder, mesh = sim.ModelBuilder(), sim.Mesh(CORNERS, FACES)
    for _ in range(3):
        body = builder.add_body(name="link")
        builder.add_shape_sphere(body, radius=0.5)
        builder.add_shape_mesh(body, mesh=mesh)
    model = builder.finalize("cpu")
    model.ground = False
    renderer = SimRenderer(model, path)
    for frame in range(3):
        model.shape_size.numpy()[2:4] *= 4 if frame == 2 else 1
        draw(renderer, model.state(), frame)
    renderer.save()
    assert path.read_text().count("double radius =") == 2
    assert path.read_text().count("point3f[] points") == 1
    stage = open_valid(path)
    for attribute, values in [
        ("link/shape_0.radius", [0.5, 0.5, 0.5]),
        ("link_1/shape_2.radius", [0.5, 0.5, 2]),
        ("link_1/shape_3.xformOp:scale", [1, 1, 4]),
        ("link_2/shape_5.xformOp:scale", [1, 1, 1]),
    ]:
        assert [value(stage, attribute, time).max() for time in range(3)] == values


def test_ground_edited_shapes_and_the_users_objects(path, device):
    builder = sim.ModelBuilder(up_vector=(0, 0.6, 0.8))
    body = builder.add_body(td.transform((0, 0, 500), td.quat_identity()), name="ball")
    builder.add_shape_sphere(body, radius=1.0)
    model = builder.finalize(device)
    renderer = SimRenderer(model, path)
    renderer.render_box("shape_0", (1, 0, 0), td.quat_identity(), (1, 1, 1), parent_body="ball")
    draw(renderer, model.state(), 0)
    model.shape_size.fill_(td.vec3(2, 0, 0))
    draw(renderer, model.state(), 1)
    renderer.save()
    stage = open_valid(path)
    assert UsdGeom.GetStageUpAxis(stage) == "Z"
    corners = value(stage, "ground.points", 0)
    np.testing.assert_allclose(corners @ (0, 0.6, 0.8), 0, atol=1e-3)
    assert np.abs(corners).max() > 500
    box, sphere = stage.GetPrimAtPath("/root/ball").GetChildren()
    np.testing.assert_allclose(to_world(box, 1), matrix((1, 0, 500)))
    assert [sphere.GetAttribute("radius").Get(time) for time in (0, 1)] == [1, 2]


def test_particles_springs_and_cloth(path, device):
    builder = sim.ModelBuilder()
    start = np.array([[0, 5, 0], [1, 5, 0], [2, 5, 0], *CORNERS[:3]], np.float32)
    for index, point in enumerate(start):
        builder.add_particle(point, (0, 0, 0), 1.0, radius=0.125 * (index + 1))
    builder.add_triangle(3, 5, 4)
    for ends in [(0, 2), (1, 4), (3, 4)]:
        builder.add_spring(*ends, 1.0, 0.0, 0.0)
    model = builder.finalize(device)
    state, renderer = model.state(), SimRenderer(model, path)
    for frame in range(2):
        state.particle_q.assign(start + frame)
        draw(renderer, state, frame)
    renderer.save()
    stage = open_valid(path)
    np.testing.assert_array_equal(value(stage, "particles.scales", 0)[:, 0], [0.125, 0.25, 0.375])
    for frame in range(2):
        points = start + frame
        np.testing.assert_array_equal(value(stage, "particles.positions", frame), points[:3])
        np.testing.assert_array_equal(value(stage, "springs.points", frame), points[[0, 2, 1, 4]])
        cloth = value(stage, "cloth.points", frame)[value(stage, "cloth.faceVertexIndices", frame)]
        np.testing.assert_array_equal(cloth, points[[3, 5, 4]])


def test_wrong_models_and_states_are_refused(path):
    builder = sim.ModelBuilder()
    empty = builder.finalize("cpu")
    builder.add_shape_sphere(builder.add_body())
    model = builder.finalize("cpu")
    with pytest.raises(TypeError, match="got ModelBuilder"):
        SimRenderer(builder, path)
    draw(SimRenderer(empty, path), empty.state(), 0)
    renderer, state = SimRenderer(model, path), model.state()
    with pytest.raises(TypeError, match="must be a State"):
        renderer.render(model)
    with pytest.raises(ValueError, match=r"state has 0 bodies.*model has 1"):
        renderer.render(empty.state())
    state.body_q.numpy()[0, 1] = np.nan
    with pytest.raises(ValueError, match="body_q must be finite"):
        renderer.render(state)
