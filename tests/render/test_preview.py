"""The preview's pictures, against geometry worked out with NumPy."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

import treadle as td
from treadle.render import Camera, PreviewRenderer

SIZE = (96, 72)
CAMERA = Camera((1.0, 2.0, 4.0), (0.0, 0.1, 0.0), 35.0)
ORIGIN, UPRIGHT = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0)
RED, GREEN, BLUE = np.eye(3)
POSITION, TILT = np.array([0.2, 0.1, -0.3]), Rotation.from_rotvec([0.5, -0.4, 0.7])


@pytest.fixture
def shoot(device, tmp_path):
    def picture(draw, camera=CAMERA, size=SIZE, **options):
        with td.ScopedDevice(device):
            renderer = PreviewRenderer(tmp_path / "a.png", size=size, camera=camera, **options)
        draw(renderer)
        renderer.save()
        with Image.open(tmp_path / "a.png") as image:
            assert (image.format, image.size) == ("PNG", size)
            return np.array(image, int)

    return picture


def rays(camera=CAMERA, up=(0, 1, 0), size=SIZE):
    """The direction through the middle of each pixel."""
    forward = np.subtract(camera.target, camera.position)
    forward /= norm(forward)
    right = np.cross(forward, up) / norm(np.cross(forward, up))
    y, x = np.indices(size[::-1])[..., None] + 0.5
    step = 2 * np.tan(np.radians(camera.fov / 2)) / size[1]
    result = forward + step * (
        (x - size[0] / 2) * right + (y - size[1] / 2) * np.cross(forward, right)
    )
    return result / norm(result, axis=-1, keepdims=True)


def shows(picture, color):
    channel = np.argmax(color)
    return picture[..., channel] > np.delete(picture, channel, -1).max(-1) + 60


def assert_same_region(found, expected):
    """Only pixels at the outline may differ."""
    inside, outside = ndimage.binary_erosion(expected, np.ones((3, 3))), ~grown(expected)
    assert inside.sum() > 20
    assert found[inside].all()
    assert not found[outside].any()


def grown(mask):
    return ndimage.binary_dilation(mask, np.ones((3, 3)))


def sphere_distances(starts, directions, centre, radius):
    offset = np.subtract(centre, starts)
    along = (offset * directions).sum(-1)
    gap = radius**2 - (offset**2).sum(-1) + along**2
    return np.where((gap > 0) & (along > 0), along - np.sqrt(np.abs(gap)), np.inf)


def radial(p):
    return np.hypot(p[..., 0], p[..., 2])


# The arguments after the pose, and which points of its own frame the solid holds.
SOLIDS = {
    "sphere": ((0.8,), lambda p: norm(p, axis=-1) < 0.8),
    "box": (((0.8, 0.3, 0.5),), lambda p: (np.abs(p) < (0.8, 0.3, 0.5)).all(-1)),
    "cylinder": ((0.4, 0.8), lambda p: (radial(p) < 0.4) & (np.abs(p[..., 1]) < 0.8)),
    "cone": (
        (0.6, 0.8),
        lambda p: (radial(p) < 0.6 * (0.8 - p[..., 1]) / 1.6) & (p[..., 1] > -0.8),
    ),
    "capsule": ((0.4, 0.6), lambda p: np.hypot(radial(p), (abs(p[..., 1]) - 0.6).clip(0)) < 0.4),
}


def silhouette(holds):
    start, directions = TILT.inv().apply(CAMERA.position - POSITION), rays() @ TILT.as_matrix()
    return holds(start + np.linspace(3.5, 6.2, 90)[:, None, None, None] * directions).any(0)


@pytest.mark.parametrize(
    ("shape", "axis"), [*((shape, 1) for shape in SOLIDS), ("cone", 0), ("cone", 2), ("capsule", 2)]
)
def test_silhouettes_of_solids(shoot, shape, axis):
    sizes, holds = SOLIDS[shape]
    options = {"color": RED} | ({} if axis == 1 else {"up_axis": axis})
    picture = shoot(
        lambda r: getattr(r, f"render_{shape}")("it", POSITION, TILT.as_quat(), *sizes, **options)
    )
    assert_same_region(shows(picture, RED), silhouette(lambda p: holds(np.roll(p, 1 - axis, -1))))


def test_a_plane_and_a_flat_box_are_seen_from_either_side(shoot):
    start, directions = TILT.inv().apply(CAMERA.position - POSITION), rays() @ TILT.as_matrix()
    crossing = start - start[1] / directions[..., 1:2] * directions
    expected = (np.abs(crossing) < (0.9, 1, 0.5)).all(-1)
    flipped = (TILT * Rotation.from_rotvec([np.pi, 0, 0])).as_quat()
    front = shoot(lambda r: r.render_plane("it", POSITION, TILT.as_quat(), 0.9, 0.5, RED))
    back = shoot(lambda r: r.render_plane("it", POSITION, flipped, 0.9, 0.5, RED))
    box = shoot(lambda r: r.render_box("it", POSITION, flipped, (0.9, 0, 0.5), color=RED))
    assert_same_region(shows(front, RED), expected)
    for other in (back, box):
        assert_allclose(other, front, atol=1)


def test_lines_are_capsules(shoot):
    ends = POSITION + TILT.apply([(0, -0.6, 0), (0, 0.6, 0), (0, 0.6, 0), (9, 9, 9)])
    capsule = shoot(lambda r: r.render_capsule("it", POSITION, TILT.as_quat(), 0.4, 0.6, color=RED))
    assert_allclose(shoot(lambda r: r.render_line_strip("it", ends[:3], RED, 0.4)), capsule, atol=1)
    assert_allclose(
        shoot(lambda r: r.render_line_list("it", ends, [1, 0], RED, 0.4)), capsule, atol=1
    )


def revolved(*outlines, sides=48):
    """A mesh from lists of (radius, y), each turned about Y. They meet at sharp edges."""
    points, triangles = [], []
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    for outline in outlines:
        ring = len(points) + np.arange(len(outline) * sides).reshape(-1, sides)
        points += [(r * np.cos(a), y, r * np.sin(a)) for r, y in outline for a in angles]
        beside = np.roll(ring, 1, axis=1)
        quads = [ring[:-1], ring[1:], beside[1:], ring[:-1], beside[1:], beside[:-1]]
        triangles += np.stack(quads, -1).ravel().tolist()
    return np.array(points), triangles


CUBE = [0, 1, 3, 0, 3, 2, 4, 7, 5, 4, 6, 7, 0, 5, 1, 0, 4, 5, 2, 3, 7, 2, 7, 6,
        0, 2, 6, 0, 6, 4, 1, 7, 3, 1, 5, 7]  # fmt: skip
ARC = np.linspace(0, np.pi, 25)
MESHES = {
    "sphere": revolved(0.8 * np.column_stack([np.sin(ARC), np.cos(ARC)])),
    "box": ((2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1) * (0.8, 0.3, 0.5), CUBE),
    "cylinder": revolved(*([(0, y), (0.4, y)] for y in (-0.8, 0.8)), [(0.4, -0.8), (0.4, 0.8)]),
    "cone": revolved([(0, -0.8), (0.6, -0.8)], np.linspace((0, 0.8), (0.6, -0.8), 9)),
}


@pytest.mark.parametrize("shape", MESHES)
def test_a_solid_is_shaded_like_its_mesh(shoot, shape):
    """The mesh is stretched and mirrored, to be undone by its scale. The box's edges stay sharp."""
    pose, scale, (points, triangles) = (POSITION, TILT.as_quat()), (1.2, 0.8, -1.0), MESHES[shape]
    solid = shoot(
        lambda r: getattr(r, f"render_{shape}")("it", *pose, *SOLIDS[shape][0], color=RED)
    )
    mesh = shoot(lambda r: r.render_mesh("it", points / scale, triangles, RED, *pose, scale))
    inside = ndimage.binary_erosion(shows(solid, RED))
    assert np.ptp(solid[inside, 0]) > 30
    assert np.percentile(np.abs(mesh - solid).max(-1)[inside], 95) <= 3


def test_vertex_colors_are_interpolated(shoot):
    corners = np.array([(-1.2, -0.8, 0.0), (1.2, -0.8, 0.0), (0.0, 1.0, 0.0)])

    def draw(colors):
        def both(r):
            r.render_mesh("hidden", corners - (0, 0, 0.01), [0, 1, 2], np.zeros((3, 3)))
            r.render_mesh("it", corners, [0, 1, 2], colors)

        return shoot(both).astype(float) ** 2

    crossing = CAMERA.position - CAMERA.position[2] / rays()[..., 2:] * rays()
    weights = np.add(crossing, (0, 0, 1)) @ np.linalg.inv(np.add(corners, (0, 0, 1)))
    inside = (weights > 0.1).all(-1)
    black, white, mixed = (draw(colors)[inside] for colors in ((0, 0, 0), (1, 1, 1), np.eye(3)))
    assert_allclose(np.sqrt((mixed - black) / (white - black)), weights[inside], atol=0.02)


def test_the_nearest_of_many_points_is_seen(shoot):
    random = np.random.default_rng(0)
    centres, radii = random.uniform(-1, 1, (150, 3)), random.uniform(0.1, 0.25, 150)
    channels = random.integers(0, 3, 150)
    picture = shoot(lambda r: r.render_points("it", centres, radii, np.eye(3)[channels]))
    distances = sphere_distances(CAMERA.position, rays()[:, :, None], centres, radii)
    nearest = np.where(distances.min(-1) < np.inf, distances.argmin(-1), -1)
    clear = (ndimage.minimum_filter(nearest, 3) == ndimage.maximum_filter(nearest, 3)) & (
        nearest >= 0
    )
    assert clear.sum() > 500
    assert_array_equal(picture.argmax(-1)[clear], channels[nearest[clear]])


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("scale", [1e-3, 1e4])
def test_any_up_axis_and_any_scale(shoot, axis, scale):
    position, centre = scale * np.roll([(1, 2, 4), (0.5, 0.1, 0)], axis - 1, axis=1)
    camera, up = Camera(position, ORIGIN, 35), np.eye(3)[axis]

    def draw(r):
        r.render_ground(100 * scale)
        r.render_sphere("it", centre, UPRIGHT, 0.6 * scale, color=RED)

    picture = shoot(draw, camera, up_axis="XYZ"[axis], scaling=3.0)
    directions = rays(camera, up)
    to_ground = -position[axis] / directions[..., axis]
    expected = sphere_distances(position, directions, centre, 0.6 * scale) < to_ground
    assert_same_region(shows(picture, RED), expected)


def test_a_ball_shades_the_ground_from_one_direction(shoot):
    camera, centre = Camera((0, 9, 0), ORIGIN, 25), np.array([-0.8, 1.6, 0.5])
    bare = shoot(lambda r: r.render_ground(), camera)

    def draw(r):
        r.render_ground()
        r.render_sphere("it", centre, UPRIGHT, 0.5, color=RED)

    picture = shoot(draw, camera)
    dark = (picture[..., 1] < 0.8 * bare[..., 1]) & ~grown(shows(picture, RED))
    directions = rays(camera, up=(0, 0, -1))
    ground = camera.position - 9 / directions[..., 1:2] * directions
    sun = centre - ground[dark].mean(0)
    assert_same_region(dark, sphere_distances(ground, sun / norm(sun), centre, 0.5) < np.inf)


def test_edges_are_antialiased_in_linear_light(shoot):
    """The light that a small, distant, black ball takes from the sky measures its area."""
    camera = Camera((0, 0, 5000), ORIGIN, 0.01)
    sky = shoot(lambda r: None, camera)
    ball = shoot(lambda r: r.render_sphere("it", ORIGIN, UPRIGHT, 0.06, color=(0, 0, 0)), camera)
    covered = 1 - (ball[..., 2] / sky[..., 2]) ** 2
    radius = 0.06 / (5000 * np.tan(np.radians(0.005))) * SIZE[1] / 2
    outline = np.abs(np.hypot(*(np.indices(covered.shape) + 0.5 - [[[36]], [[48]]])) - radius) < 1
    inside = np.hypot(*(np.indices(covered.shape) + 0.5 - [[[36]], [[48]]])) <= radius - 1
    assert ((covered > 0.15) & (covered < 0.85))[outline].sum() > 2 * radius
    assert inside.sum() + covered[outline].sum() == pytest.approx(np.pi * radius**2, rel=0.02)


@pytest.mark.parametrize("size", [(96, 40), (40, 96)])
def test_without_a_camera_the_subject_fills_the_picture(shoot, size):
    def draw(r):
        r.render_ground()
        r.render_plane("floor", (0, 1, 0), UPRIGHT, 0, 0)
        r.render_box("it", (50, 7, -20), UPRIGHT, (3, 1, 2), color=RED)

    seen = shows(shoot(draw, None, size), RED)
    assert not seen[[0, -1]].any()
    assert not seen[:, [0, -1]].any()
    assert max(seen.any(0).mean(), seen.any(1).mean()) > 0.6


def test_things_with_nothing_to_show_leave_the_sky(shoot):
    def draw(r):
        r.render_points("none", np.zeros((0, 3)), 1.0)
        r.render_points("no radius", [ORIGIN], 0.0)
        r.render_points("remote", [(3e38, 0, 0)], 3e38)
        r.render_mesh("no triangles", [ORIGIN], [])
        r.render_mesh("no area", [ORIGIN], [0, 0, 0])
        r.render_line_strip("one vertex", [ORIGIN])
        r.render_box("no size", ORIGIN, UPRIGHT, ORIGIN)
        r.render_sphere("hidden", ORIGIN, UPRIGHT, 1.0, visible=False)
        r.render_sphere("template", ORIGIN, UPRIGHT, 1.0, is_template=True)
        with pytest.raises(ValueError, match="NaN"):
            r.render_points("bad", [ORIGIN, (np.nan, 0, 0)], 1.0)

    for camera in (CAMERA, None):
        assert np.abs(np.diff(shoot(draw, camera), axis=0)).max() <= 2
    assert_array_equal(shoot(draw), shoot(lambda r: None))


def test_a_png_casts_only_its_last_frame(shoot, monkeypatch):
    def draw(r, times):
        for time in times:
            r.begin_frame(time)
            r.render_sphere("it", (time, 0, 0), UPRIGHT, 0.5, color=RED)
            r.end_frame()

    launches, launch = [], td.launch
    monkeypatch.setattr(td, "launch", lambda *a, **k: launches.append(launch(*a, **k)))
    last = shoot(lambda r: draw(r, [1.0]))
    for_one = len(launches)
    assert_array_equal(shoot(lambda r: draw(r, np.linspace(-1, 1, 30))), last)
    assert len(launches) == 2 * for_one > 0


def test_many_meshes_look_like_one(shoot):
    random = np.random.default_rng(1)
    corners, places = random.uniform(-0.3, 0.3, (200, 3, 3)), random.uniform(-1, 1, (200, 1, 3))
    colors = random.random((200, 3))

    def apart(r):
        for i in range(200):
            r.render_mesh(f"part {i}", corners[i], [0, 1, 2], colors[i], places[i])

    whole = shoot(lambda r: r.render_mesh("it", corners + places, range(600), colors.repeat(3, 0)))
    assert whole.std() > 30
    assert (np.abs(shoot(apart) - whole).max(-1) > 1).mean() < 0.005
