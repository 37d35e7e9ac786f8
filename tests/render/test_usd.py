"""UsdRenderer, by reading its files back."""

import numpy as np
import pytest
from pxr import Usd, UsdGeom
from subprocesses import run_script
from usd_reading import label, matrix, open_valid, to_world, value

import treadle as td
from treadle.render import UsdRenderer

ORIGIN, STILL = (0, 0, 0), (0, 0, 0, 1)
RED, BLUE = (1, 0, 0), (0, 0, 1)
TRIANGLE = np.eye(3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a scene.usd"


def frames(renderer, count, first=0):
    for frame in range(first, first + count):
        renderer.begin_frame(frame / renderer.fps)
        yield frame
        renderer.end_frame()
    renderer.save()


def is_visible(stage, name, time):
    prim = stage.GetPrimAtPath(f"/root/{name}")
    return UsdGeom.Imageable(prim).ComputeVisibility(time) != "invisible"


@pytest.mark.parametrize("suffix", [".usd", ".usda", ".usdc", ".usdz", ".USD"])
def test_every_call_makes_a_valid_file(tmp_path, suffix):
    rng = np.random.default_rng(0)
    path = tmp_path / f"scene{suffix}"
    renderer = UsdRenderer(str(path), up_axis="z", fps=30, scaling=2.0)
    for frame in frames(renderer, 3, first=4):
        points = rng.normal(size=(frame, 3))
        renderer.render_ground(7.0)
        renderer.render_sphere("sphere", ORIGIN, STILL, frame, color=RED)
        renderer.render_box("box", ORIGIN, STILL, (1, 2, 3))
        renderer.render_plane("plane", ORIGIN, STILL, 2, 3)
        renderer.render_capsule("capsule", ORIGIN, STILL, 0.5, 2)
        renderer.render_cylinder("cylinder", ORIGIN, STILL, 0.5, 2, up_axis=2)
        renderer.render_cone("cone", ORIGIN, STILL, 0.5, 2, up_axis=0)
        renderer.render_mesh("mesh", points, [0, 1, frame - 1], rng.random((frame, 3)))
        renderer.render_points("spheres", points, rng.random(frame), BLUE)
        renderer.render_points("dots", points, 0.1, rng.random((frame, 3)), as_spheres=False)
        renderer.render_line_list("list", points, [0, 2, 3, 1], RED, 0.1)
        renderer.render_line_strip("strip", points, rng.random((frame, 3)))
    stage = open_valid(path)

    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (4, 6)
    assert stage.GetTimeCodesPerSecond() == stage.GetFramesPerSecond() == 30
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1.0)
    reaches = {
        "ground": (7, 7, 0), "sphere": (6, 6, 6), "box": (1, 2, 3), "plane": (2, 0, 3),
        "capsule": (0.5, 2.5, 0.5), "cylinder": (0.5, 0.5, 2), "cone": (2, 0.5, 0.5),
    }  # fmt: skip
    for name, reach in reaches.items():
        prim = stage.GetPrimAtPath(f"/root/{name}")
        box = UsdGeom.BBoxCache(6, ["default"]).ComputeWorldBound(prim).ComputeAlignedRange()
        np.testing.assert_allclose([-box.min, box.max], 2 * np.array([reach, reach]), atol=1e-6)
    for name, up in [("ground", (0, 0, 1)), ("plane", (0, 1, 0))]:
        corners = value(stage, f"{name}.points", 6)[value(stage, f"{name}.faceVertexIndices", 6)]
        assert np.cross(corners[1] - corners[0], corners[2] - corners[0]) @ up > 0
    points = points.astype(np.float32)
    for attribute in ("mesh.points", "spheres.positions", "dots.points"):
        np.testing.assert_array_equal(value(stage, attribute, 6), points)
    np.testing.assert_array_equal(value(stage, "list.points", 6), points[[0, 2, 3, 1]])
    np.testing.assert_array_equal(value(stage, "strip.points", 4.0).shape, (6, 3))
    assert value(stage, "strip.primvars:displayColor", 6).shape == (10, 3)
    assert [value(stage, "mesh.faceVertexIndices", time)[2] for time in (4, 5, 6)] == [3, 4, 5]


def test_world_transforms(path):
    rng = np.random.default_rng(1)
    positions, rotations = rng.normal(size=(4, 3, 3)), rng.normal(size=(4, 3, 4))
    renderer = UsdRenderer(path, scaling=3.0)
    for frame in frames(renderer, 4):
        p, q = positions[frame], rotations[frame]
        renderer.render_box("box", p[0], q[0], (1, 2, 3))
        renderer.render_sphere("rider", p[1], q[1], 1.0, parent_body="box")
        renderer.render_mesh("mesh", TRIANGLE, [0, 1, 2], None, p[2], q[2], (2, -1, frame + 1))
    stage = open_valid(path)
    prims = {label(prim): prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Gprim)}
    for frame, (p, q) in enumerate(zip(positions, rotations, strict=True)):
        expected = {
            "box": matrix(p[0], q[0], (1, 2, 3)),
            "rider": matrix(p[0], q[0]) @ matrix(p[1], q[1]),
            "mesh": matrix(p[2], q[2], (2, -1, frame + 1)),
        }
        for name, local in expected.items():
            actual = to_world(prims[name], frame)
            np.testing.assert_allclose(actual, matrix(scale=3.0) @ local, atol=1e-5)


@pytest.mark.parametrize("suffix", [".usda", ".usdc"])
def test_any_name_makes_its_own_prim(tmp_path, suffix):
    names = [
        "a b", "a/b", "a.b", "a_b", "a_b_1", "a-b", "", "_", " ", "7", "_7", "..", "/root", "рука",
        "нога", "腕", "🦾", "ground", "_templates", 'say "hi"\n', "back\\slash", "x" * 5000,
        "{v=1}", "a\n",
    ]  # fmt: skip
    unwritable = {"nul\0": "nul\\x00", "half\udc80": "half\\udc80"}
    renderer = UsdRenderer(tmp_path / f"names{suffix}")
    renderer.render_ground()
    renderer.render_sphere("a b", ORIGIN, STILL, 99.0, is_template=True)
    for frame in frames(renderer, 2):
        for index, name in enumerate([*names, *unwritable]):
            renderer.render_sphere(name, ORIGIN, STILL, index + frame)
    stage = open_valid(tmp_path / f"names{suffix}")
    spheres = [prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Sphere)]
    assert [label(prim) for prim in spheres] == [*names, *unwritable.values()]
    radii = [prim.GetAttribute("radius").Get(1) for prim in spheres]
    assert radii == list(range(1, len(spheres) + 1))


def test_values_hold_and_only_changes_are_sampled(path):
    heights = [1, 1, 1, 1, 5, 6, 6, 6, 6, 2]
    renderer = UsdRenderer(path)
    for frame in frames(renderer, len(heights)):
        renderer.render_sphere("ball", (0, heights[frame], 0), STILL, 0.5)
        renderer.render_mesh("mesh", TRIANGLE, [0, 1, 2])
        if frame in (0, 7):
            renderer.render_sphere("seldom", ORIGIN, STILL, 1 + frame)
    stage = open_valid(path)
    assert [value(stage, "ball.xformOp:translate", time)[1] for time in range(10)] == heights
    assert [value(stage, "seldom.radius", time) for time in range(10)] == [1] * 7 + [8] * 3
    attributes = [a for prim in stage.Traverse() for a in prim.GetAttributes()]
    assert {str(a.GetPath()): a.GetTimeSamples() for a in attributes if a.GetTimeSamples()} == {
        "/root/ball.xformOp:translate": [3, 4, 5, 8, 9],
        "/root/seldom.radius": [6, 7],
        "/root/seldom.extent": [6, 7],
    }


def test_visibility(path):
    renderer = UsdRenderer(path)
    for frame in frames(renderer, 5):
        renderer.render_box("blinks", ORIGIN, STILL, (1, 1, 1), visible=frame in (1, 2))
        if frame == 3:
            renderer.render_points("late", TRIANGLE, 0.1)
    stage = open_valid(path)
    assert [time for time in range(5) if is_visible(stage, "blinks", time)] == [1, 2]
    assert [time for time in (0, 1, 2, 2.9, 3, 4) if is_visible(stage, "late", time)] == [3, 4]


def test_colours_change_between_one_and_one_a_point(path):
    given = [(2, None), (2, RED), (3, None), (3, None), (3, TRIANGLE), (4, BLUE)]
    renderer = UsdRenderer(path)
    for frame in frames(renderer, len(given)):
        count, colors = given[frame]
        renderer.render_points("p", np.zeros((count, 3)), 0.1, colors)
    stage = open_valid(path)
    primvar = UsdGeom.Primvar(stage.GetAttributeAtPath("/root/p.primvars:displayColor"))
    assert primvar.GetInterpolation() == "vertex"
    expected = [[(0.7,) * 3] * 2, [RED] * 2, [RED] * 3, [RED] * 3, TRIANGLE, [BLUE] * 4]
    for time, colors in enumerate(expected):
        np.testing.assert_allclose(primvar.Get(time), colors)


def test_times(path):
    renderer = UsdRenderer(path, fps=10)
    for radius, time in enumerate([0, 0, 0.1 + 0.2, 0.3 + 1e-9, 0.325, 0.35]):
        renderer.begin_frame(time)
        renderer.render_sphere("ball", ORIGIN, STILL, radius)
    renderer.save()
    stage = open_valid(path)
    radius = stage.GetAttributeAtPath("/root/ball.radius")
    assert {t: radius.Get(t) for t in radius.GetTimeSamples()} == {0: 1, 3: 3, 3.25: 4, 3.5: 5}


def test_inputs_of_every_form_are_copied(path, device):
    points = np.arange(12, dtype=np.float32).reshape(4, 3)
    live = td.array(points, dtype=td.vec3, device=device)
    forms = [
        live,
        td.array(points.repeat(2, axis=0), dtype=td.vec3d, device=device)[::2],
        td.array(points.ravel(), device=device),
        np.asfortranarray(points),
        points.astype(np.uint8).reshape(2, 2, 3),
        points.tolist(),
        tuple(map(td.vec3, points)),
    ]
    indices = td.array([0, 1, 3], dtype=int, device=device)
    renderer = UsdRenderer(path)
    for _ in frames(renderer, 1):
        for index, form in enumerate(forms):
            renderer.render_mesh(f"m{index}", form, indices, td.vec3(RED), td.vec3(1.0), td.quat())
        live.zero_()
    stage = open_valid(path)
    for index in range(len(forms)):
        np.testing.assert_array_equal(value(stage, f"m{index}.points", 0), points)
        mesh = stage.GetPrimAtPath(f"/root/m{index}")
        np.testing.assert_array_equal(to_world(mesh, 0), matrix((1, 1, 1)))


def test_empty_things(path):
    renderer = UsdRenderer(path)
    renderer.save()
    assert not open_valid(path).GetDefaultPrim().GetChildren()
    for frame in frames(renderer, 3):
        points = TRIANGLE if frame == 1 else []
        renderer.render_points("points", points, 0.1, points)
        renderer.render_mesh("mesh", points, [0, 1, 2] if frame == 1 else [])
        renderer.render_line_strip("strip", points[:1])
    stage = open_valid(path)
    assert [len(value(stage, "points.positions", time)) for time in range(3)] == [0, 3, 0]


@pytest.mark.parametrize(
    ("call", "arguments", "error", "message"),
    [
        ("begin_frame", [np.nan], ValueError, "time must be finite"),
        ("begin_frame", [0.5], ValueError, "before the last frame"),
        ("render_box", ["ball", ORIGIN, STILL, (1, 1, 1)], ValueError, "sphere.*cannot become"),
        ("render_box", ["b", ORIGIN, STILL, (1, -1, 1)], ValueError, "extents must not be neg"),
        ("render_sphere", ["ball", (1, 2), STILL, 1], ValueError, "'ball'.*pos must be 3"),
        ("render_sphere", ["ball", ORIGIN, ORIGIN, 1], ValueError, "rot must be 4"),
        ("render_sphere", ["ball", ORIGIN, STILL, "1"], TypeError, "radius must hold numbers"),
        ("render_sphere", ["ball", ORIGIN, STILL, 1, "new", False, (1, 1)], ValueError, "color"),
        ("render_sphere", [7, ORIGIN, STILL, 1], TypeError, "must be strings"),
        ("render_cone", ["c", ORIGIN, STILL, 1, 1, None, False, 3], ValueError, "up_axis"),
        ("render_points", ["p", np.zeros((3, 2)), 1], ValueError, r"\(n, 3\)"),
        ("render_points", ["p", [ORIGIN, (1, 2)], 1], ValueError, "different lengths"),
        ("render_points", ["p", [(0, np.inf, 0)], 1], ValueError, "points must be finite"),
        ("render_points", ["p", TRIANGLE, [1, 2]], ValueError, "one number or 3"),
        ("render_points", ["p", TRIANGLE, 1, [RED, BLUE]], ValueError, "one RGB colour or 3"),
        ("render_mesh", ["m", TRIANGLE, [0, 1, 3]], IndexError, "holds 3, but there are 3"),
        ("render_mesh", ["m", TRIANGLE, [0, 1, -1]], IndexError, "holds -1"),
        ("render_mesh", ["m", TRIANGLE, [0, 1, 1.5]], ValueError, "whole numbers"),
        ("render_line_list", ["l", TRIANGLE, [0, 1, 2]], ValueError, r"\(n, 2\)"),
    ],
)
def test_bad_calls_change_nothing(path, call, arguments, error, message):
    renderer = UsdRenderer(path)
    renderer.begin_frame(1.0)
    renderer.render_sphere("ball", ORIGIN, STILL, 2.0)
    renderer.end_frame()
    before = renderer.stage.GetRootLayer().ExportToString()
    with pytest.raises(error, match=message):
        getattr(renderer, call)(*arguments)
    renderer.begin_frame(1.0)
    renderer.end_frame()
    assert renderer.stage.GetRootLayer().ExportToString() == before


def test_bad_destinations_fail_at_once(tmp_path, path):
    (tmp_path / "folder.usd").mkdir()
    for stage, error, message in [
        (tmp_path / "missing/a.usd", FileNotFoundError, "no folder .*missing"),
        (tmp_path / "a.obj", ValueError, "must end in .usd"),
        (tmp_path / "folder.usd", IsADirectoryError, "is a folder"),
        (None, TypeError, "path or a Usd.Stage"),
        (3, TypeError, "path or a Usd.Stage"),
    ]:
        with pytest.raises(error, match=message):
            UsdRenderer(stage)
    for name, bad in [("up_axis", "W"), ("fps", 0), ("scaling", np.nan)]:
        with pytest.raises(ValueError, match=name):
            UsdRenderer(path, **{name: bad})


def test_only_save_replaces_the_file(path):
    for radius in (1.0, 2.0):
        before = path.read_bytes() if path.exists() else None
        renderer = UsdRenderer(path)
        for _ in frames(renderer, 2):
            renderer.render_sphere("ball", ORIGIN, STILL, radius)
            assert (path.read_bytes() if path.exists() else None) == before
        still_open = open_valid(path)
        assert value(still_open, "ball.radius", 0) == radius
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_save_keeps_the_old_file(path):
    path.write_text("old")
    run_script(f"""
        import resource, signal, numpy as np, treadle as td
        renderer = td.render.UsdRenderer({str(path)!r})
        renderer.render_points("p", np.random.default_rng(0).random((9999, 3)), 0.1)
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            renderer.save()
        except OSError as error:
            assert "a scene.usd" in str(error)
        else:
            raise AssertionError("saved")
    """)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_users_stage_keeps_what_it_has(path):
    stage = Usd.Stage.CreateNew(str(path))
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/root").GetPrim())
    renderer = UsdRenderer(stage, scaling=2.0)
    for frame in frames(renderer, 2):
        renderer.render_sphere("ball", (frame, 0, 0), STILL, 1.0)
    assert renderer.stage is stage
    assert not stage.GetRootLayer().dirty
    stage = open_valid(path)
    np.testing.assert_array_equal(to_world(stage.GetDefaultPrim(), 1), np.eye(4))
    assert to_world(stage.GetPrimAtPath("/root_1/ball"), 1)[0, 3] == 2.0


def test_usd_is_needed_only_by_a_renderer(path):
    run_script(f"""
        import sys, treadle as td
        assert not {{"treadle.render", "treadle.examples"}} & set(sys.modules)
        sys.modules["pxr"] = None
        try:
            td.sim.render, td.examples
            td.render.UsdRenderer({str(path)!r})
        except ImportError as error:
            assert "pip install 'treadle[usd]'" in str(error)
        else:
            raise AssertionError("no error")
    """)
