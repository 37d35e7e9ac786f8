"""The mesh files that URDF files name."""

import sys

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from urdf_text import SOLID, inertial, joint, link, load, robot

from treadle import sim

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

BRICK = trimesh.creation.box((1, 2, 3)).apply_translation((5, 0, 0))


@pytest.fixture
def folder(tmp_path):
    """The folder for the URDF file, in a package with meshes, beside another package."""
    for name in ("arm/urdf", "arm/meshes", "hand"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("arm/meshes/a brick.STL", "hand/brick.stl"):
        BRICK.export(tmp_path / name)
    return tmp_path / "arm/urdf"


def mesh(name, role="visual", more=""):
    return f'<{role}><geometry><mesh filename="{name}" {more}/></geometry></{role}>'


def bounds(builder):
    corners = builder.shape_mesh[0].vertices * builder.shape_size[0]
    return corners.min(axis=0), corners.max(axis=0)


@pytest.mark.parametrize(
    "name",
    [
        "../meshes/a brick.STL",
        "..\\meshes\\a brick.STL",
        "{folder}/../meshes/a brick.STL",
        "file://{folder}/../meshes/a%20brick.STL",
        "file://../meshes/a brick.STL",
        "package://arm/meshes/a brick.STL",
        "package://renamed/meshes/a brick.STL",
        "package://hand/brick.stl",
    ],
)
def test_ways_to_name_a_file(folder, name):
    builder = load(folder, robot(link("a", mesh(name.format(folder=folder)))))
    assert builder.shape_type == [sim.GEO_MESH]
    assert_allclose(bounds(builder), BRICK.bounds)


def test_another_package_does_not_lend_its_file(folder):
    (folder.parent / "package.xml").write_text("<package><name>arm_description</name></package>")
    text = robot(link("a", mesh("package://arm_description/meshes/a brick.STL")))
    assert load(folder, text).shape_count == 1
    with pytest.warns(UserWarning, match="no such file"):
        assert load(folder, text.replace("arm_description", "leg")).shape_count == 0


def test_ros_package_path(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ROS_PACKAGE_PATH", f"/absent:{folder.parents[1]}")
    text = robot(link("a", mesh("package://hand/brick.stl")))
    assert_allclose(bounds(load(tmp_path_factory.mktemp("elsewhere"), text)), BRICK.bounds)


@pytest.mark.parametrize("suffix", ["stl", "obj", "dae", "ply", "off", "glb"])
def test_formats_scale_and_mass(folder, suffix):
    BRICK.export(folder / f"brick.{suffix}")
    text = robot(link("a", mesh(f"brick.{suffix}", "collision", 'scale="-1 0.5 1"')))
    builder = load(folder, text, scale=2, density=1)
    assert_allclose(bounds(builder), [[-11, -1, -3], [-9, 1, 3]])
    assert_allclose(builder.body_mass, [24])
    assert_allclose(builder.body_com, [[-10, 0, 0]], atol=1e-12)
    assert_allclose(builder.body_inertia[0], np.diag([80, 80, 16]), atol=1e-9)


@pytest.mark.parametrize(("suffix", "kind"), [("obj", "obj"), ("stl", "stl_ascii")])
@pytest.mark.parametrize("codec", ["latin-1", "utf-8-sig"])
def test_text_meshes_from_windows(folder, suffix, kind, codec):
    first = "# pièce" if suffix == "obj" else "solid pièce"
    lines = [first, *BRICK.export(file_type=kind).splitlines()[1:]]
    (folder / f"brick.{suffix}").write_bytes("\r\n".join(lines).encode(codec))
    assert_allclose(load(folder, robot(link("a", mesh(f"brick.{suffix}")))).body_mass, [6000])


def test_collada_units_and_node_transforms(folder):
    text = BRICK.export(file_type="dae").decode()
    text = text.replace("<up_axis>", '<unit name="inch" meter="0.0254"/><up_axis>')
    text = text.replace("<instance_geometry", "<translate>0 0 7</translate><instance_geometry")
    (folder / "brick.dae").write_text(text)
    builder = load(folder, robot(link("a", mesh("brick.dae"))))
    assert_allclose(bounds(builder), np.add(BRICK.bounds, [0, 0, 7]) * 0.0254, rtol=1e-6)


def test_links_share_a_file(folder):
    first, second = mesh("package://hand/brick.stl"), mesh("../../hand/brick.stl")
    builder = load(folder, robot(link("a", first), link("b", second), joint("j", "a", "b")))
    assert builder.shape_mesh[0] is builder.shape_mesh[1]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("absent.stl", None, "no such file"),
        ("package://absent/brick.stl", None, "no such file"),
        ("https://example.invalid/brick.stl", None, "nothing is fetched"),
        ("empty.stl", b"", ""),
        ("cut.stl", BRICK.export(file_type="stl")[:200], ""),
        ("cut.dae", b"<COLLADA><asset>", ""),
        ("points.obj", b"v 0 0 0\n", "no triangles"),
        ("brick.step", b"", "must be one of stl"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_file_is_one_warning(folder, name, content, reason):
    if content is not None:
        (folder / name).write_bytes(content)
    text = robot(link("a", mesh(name) + mesh(name, "collision") + SOLID + inertial()))
    with pytest.warns(UserWarning, match=f"<link name=.a.>: {name} is left.*{reason}") as caught:
        builder = load(folder, text)
    assert len(caught) == 1
    assert (builder.shape_type, builder.shape_visible) == ([sim.GEO_SPHERE], [True])
    assert builder.body_mass == [2]


def test_missing_library_is_one_warning(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    text = robot(link("a", mesh("package://hand/brick.stl") + mesh("../meshes/a brick.STL")))
    with pytest.warns(UserWarning, match=r"pip install 'treadle\[meshes\]'") as caught:
        assert load(folder, text).shape_count == 0
    assert len(caught) == 1


def test_open_mesh_gives_way_to_the_inertial(folder):
    trimesh.Trimesh(BRICK.vertices, BRICK.faces[1:]).export(folder / "open.stl")
    inside = mesh("open.stl", "collision")
    assert load(folder, robot(link("a", inside + inertial()))).body_mass == [2]
    with pytest.warns(UserWarning, match="bounding box"):
        assert_allclose(load(folder, robot(link("a", inside))).body_mass, [6000])


def test_floating_collision_mesh_warns(folder):
    text = robot(link("a", mesh("package://hand/brick.stl", "collision")))
    with pytest.warns(UserWarning, match="pass through the ground"):
        load(folder, text, floating=True)
