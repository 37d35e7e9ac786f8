"""The ray caster. Y is up here, and colours are squared while they are lit: a gamma of 2.

Every call is inlined, so each costly function is called from one place.
"""

from typing import Annotated, Any

import treadle as td
from treadle._values import ArrayType

Vec3 = Annotated[Any, td.vec3]
Id = Annotated[Any, td.uint64]
Vec3s = Annotated[Any, ArrayType(td.vec3, 1)]
Picture = Annotated[Any, ArrayType(td.vec3ub, 2)]

# In its own frame each solid just fits the cube from -1 to 1. A cone's tip is at y = 1.
SPHERE, CYLINDER, CONE, BOX, MESH = range(5)
_SKY, _GROUND = -1, -2  # in place of a shape's index

_FAR = 1e30
_EDGE_CONTRAST = 20  # levels, summed over the channels
_SUNLIGHT = td.vec3(0.82, 0.77, 0.68)
_SKYLIGHT = td.vec3(0.36, 0.40, 0.48)
_BOUNCED_LIGHT = td.vec3(0.17, 0.16, 0.15)
_HORIZON = td.vec3(0.78, 0.83, 0.89)
_ZENITH = td.vec3(0.24, 0.42, 0.78)


@td.struct
class Shape:
    """A solid, or a placed mesh. The `first_` fields locate its rows in the World's arrays."""

    to_local: Annotated[Any, td.mat33]
    centre: Vec3
    kind: int
    first_color: int
    color_step: int  # 1 if each vertex has a colour, else 0
    first_vertex: int
    first_triangle: int
    crease: float  # a vertex normal with a smaller cosine to its face's gives way to the face's
    mesh: Id


@td.struct
class World:
    shapes: Annotated[Any, ArrayType(Shape, 1)]
    tree: Id
    colors: Vec3s
    vertices: Vec3s
    normals: Vec3s
    triangles: Annotated[Any, ArrayType(td.vec3i, 1)]
    ground_half_width: float  # 0 for no ground
    ground_color: Vec3


@td.struct
class View:
    """The ray through the point (x, y) of the picture is along corner + x across + y down."""

    eye: Vec3
    corner: Vec3
    across: Vec3
    down: Vec3
    sun: Vec3
    tile: float  # the side of the ground's squares
    haze: float  # the distance at which the ground is half lost in the sky


@td.struct
class Hit(td.Struct):
    shape: int
    distance: float
    normal: Vec3  # in the shape's frame, of any length
    face: int
    u: float
    v: float


@td.func
def _enter_solid(kind: int, start: Vec3, direction: Vec3) -> Any:
    """The distance at which a ray enters a solid, or a negative one; and the normal there."""
    # Working from the ray's closest point keeps small, distant solids accurate.
    shift = -td.dot(start, direction) / td.dot(direction, direction)
    origin = start + shift * direction
    near, far = -_FAR, _FAR
    normal = td.vec3()
    for axis in range(3):
        rate = 1.0 / direction[axis]
        entry = (-td.sign(rate) - origin[axis]) * rate
        far = td.min(far, (td.sign(rate) - origin[axis]) * rate)
        if entry > near:
            near = entry
            normal = td.vec3()
            normal[axis] = -td.sign(rate)

    if kind != BOX:
        # Each round solid is the part of the cube where x² + z² + a y² + 2 b y + c <= 0.
        a = td.where(kind == SPHERE, 1.0, td.where(kind == CONE, -0.25, 0.0))
        b = td.where(kind == CONE, 0.25, 0.0)
        c = td.where(kind == CONE, -0.25, -1.0)
        bent = td.vec3(direction.x, a * direction.y, direction.z)
        slope = td.vec3(origin.x, a * origin.y + b, origin.z)
        square = td.dot(bent, direction)
        linear = td.dot(slope, direction)
        constant = td.dot(slope, origin) + b * origin.y + c
        if (square * near + 2.0 * linear) * near + constant > 0.0:
            discriminant = linear * linear - square * constant
            root = td.sqrt(td.max(discriminant, 0.0))
            entry = td.where(linear < 0.0, constant / (root - linear), -(root + linear) / square)
            # A ray that grazes the cube where the solid touches it may round to either side.
            entered = discriminant >= 0.0 and entry >= near - 1e-4 * (far - near)
            near = td.where(entered, entry, _FAR)
            normal = slope + entry * bent
    return td.where(near <= far, shift + near, -1.0), normal


@td.func
def _trace(world: World, start: Vec3, direction: Vec3, any_will_do: bool) -> Any:
    hit = Hit()
    hit.shape = _SKY
    hit.distance = _FAR
    if start.y > 0.0 and direction.y < 0.0:
        distance = -start.y / direction.y
        point = start + distance * direction
        if td.max(td.abs(point.x), td.abs(point.z)) < world.ground_half_width:
            hit.shape = _GROUND
            hit.distance = distance

    query = td.bvh_query_ray(world.tree, start, direction)
    index = 0
    while td.bvh_query_next(query, index, hit.distance):
        shape = world.shapes[index]
        local_start = shape.to_local * (start - shape.centre)
        local_direction = shape.to_local * direction
        if shape.kind == MESH:
            found = td.mesh_query_ray(shape.mesh, local_start, local_direction, hit.distance)
            if found.result:
                hit = Hit(index, found.t, found.normal, found.face, found.u, found.v)
        else:
            distance, normal = _enter_solid(shape.kind, local_start, local_direction)
            if 0.0 < distance < hit.distance:
                hit = Hit(index, distance, normal, 0, 0.0, 0.0)
        if any_will_do and hit.shape != _SKY:
            break
    return hit


@td.func
def _shape_surface(world: World, hit: Hit, point: Vec3, direction: Vec3) -> Any:
    """The colour, the normal towards the viewer, and the point from which to look for the sun."""
    shape = world.shapes[hit.shape]
    facing = -td.sign(td.dot(hit.normal, shape.to_local * direction)) * hit.normal
    color, normal = world.colors[shape.first_color], facing
    lift = 0.0
    if shape.kind == MESH:
        color, normal = td.vec3(), td.vec3()
        local = shape.to_local * (point - shape.centre)
        corners = world.triangles[shape.first_triangle + hit.face]
        weights = td.vec3(hit.u, hit.v, 1.0 - hit.u - hit.v)
        corner = 0
        while corner < 3:  # a `for` would be unrolled
            vertex, weight = corners[corner], weights[corner]
            color += weight * world.colors[shape.first_color + shape.color_step * vertex]
            smooth = world.normals[shape.first_vertex + vertex]
            cosine = td.dot(smooth, facing)
            smooth = td.where(td.abs(cosine) > shape.crease, td.sign(cosine) * smooth, facing)
            normal += weight * smooth
            # Rising to the curved surface that the normals imply keeps facets out of shadows.
            depth = td.dot(world.vertices[shape.first_vertex + vertex] - local, smooth)
            lift += weight * td.max(depth, 0.0)
            corner += 1
    normal = normal * shape.to_local
    stretch = 1.0 / td.length(normal)
    normal *= stretch
    return color, normal, point + lift * stretch * normal


@td.func
def _ground_color(world: World, view: View, point: Vec3, blur: float) -> Any:
    """Squares, softened where a pixel covers `blur` of the ground, until they merge."""
    phase = (td.pi / view.tile) * point
    sharpness = 0.6 * view.tile / blur
    parity = td.clamp(sharpness * td.sin(phase.x), -1.0, 1.0)
    parity *= td.clamp(sharpness * td.sin(phase.z), -1.0, 1.0)
    return world.ground_color * (1.3 + 0.045 * parity)


@td.func
def _radiance(world: World, view: View, ray: Vec3) -> Any:
    height = td.clamp(1.6 * ray.y, 0.0, 1.0)
    sky = td.lerp(_HORIZON, _ZENITH, height * (2.0 - height))
    light, sunlight = sky, td.vec3()
    start, direction = view.eye, ray
    seeking_sun = False
    while True:  # once from the eye, then once towards the sun
        hit = _trace(world, start, direction, seeking_sun)
        if hit.shape == _SKY:
            light += sunlight
        if seeking_sun or hit.shape == _SKY:
            break

        point = start + hit.distance * ray
        normal = td.vec3(0.0, 1.0, 0.0)
        gloss, clarity = 0.0, 1.0
        if hit.shape == _GROUND:
            blur = hit.distance * td.length(view.across) / -ray.y
            color = _ground_color(world, view, point, blur)
            remoteness = hit.distance / view.haze
            clarity = 1.0 / (1.0 + remoteness * remoteness * remoteness)
        else:
            color, normal, point = _shape_surface(world, hit, point, ray)
            gloss = td.max(td.dot(normal, td.normalize(view.sun - ray)), 0.0)
            gloss /= 60.0 - 59.0 * gloss  # Schlick's cheap likeness of a high power
        color = td.cw_mul(color, color)
        ambient = td.lerp(_BOUNCED_LIGHT, _SKYLIGHT, 0.5 + 0.5 * normal.y)
        # A little light from the eye shows the form of what lies in shadow.
        ambient *= 0.7 + 0.5 * td.abs(td.dot(normal, ray))
        light = td.lerp(sky, td.cw_mul(color, ambient), clarity)
        cosine = td.dot(normal, view.sun)
        if cosine <= 0.0:
            break
        sunlight = clarity * td.cw_mul(_SUNLIGHT, cosine * color + td.vec3(0.3 * gloss * gloss))
        start = point + (1e-4 * hit.distance + 2e-6 * td.length(point)) * normal
        direction = view.sun
        seeking_sun = True
    return td.min(light, td.vec3(1.0))


@td.func
def _is_edge(picture: Picture, row: int, column: int) -> Any:
    middle = td.vec3i(picture[row, column])
    for y in range(td.max(row - 1, 0), td.min(row + 2, picture.shape[0])):
        for x in range(td.max(column - 1, 0), td.min(column + 2, picture.shape[1])):
            change = td.abs(td.vec3i(picture[y, x]) - middle)
            if change.x + change.y + change.z > _EDGE_CONTRAST:
                return True
    return False


@td.kernel(enable_backward=False)
def cast_rays(world: World, view: View, samples: int, rough: Picture, picture: Picture) -> None:
    """Takes `samples` rays a pixel; given a `rough` picture, only at its edges."""
    row, column = td.tid()
    if rough and not _is_edge(rough, row, column):
        picture[row, column] = rough[row, column]
        return
    total = td.vec3()
    for sample in range(samples):
        # A lattice with one sample in each row and column, if 3 does not divide their number.
        x = float(column) + (float(sample) + 0.5) / float(samples)
        y = float(row) + (float(3 * sample % samples) + 0.5) / float(samples)
        total += _radiance(world, view, td.normalize(view.corner + x * view.across + y * view.down))
    for channel in range(3):
        level = 255.0 * td.sqrt(total[channel] / float(samples)) + 0.5
        picture[row, column][channel] = td.uint8(level)
