"""The links and joints that a URDF file describes, in the order of its tree."""

import math
from dataclasses import dataclass

import numpy as np

from treadle.sim._builder_shapes import FROM_Y
from treadle.sim._inertia import Inertial
from treadle.sim._kinds import GEO_BOX, GEO_CAPSULE, GEO_CYLINDER, GEO_MESH, GEO_SPHERE
from treadle.sim._mesh import Mesh
from treadle.sim._poses import IDENTITY, ZERO, Numbers, as_unit, compose
from treadle.sim._urdf_meshes import MeshFiles
from treadle.sim._urdf_xml import Node

_JOINT_TYPES = ("fixed", "revolute", "continuous", "prismatic", "floating")
_SOLIDS = ("box", "sphere", "cylinder", "capsule", "mesh")


@dataclass
class Shape:
    pose: Numbers
    kind: int
    size: Numbers
    mesh: Mesh | None
    color: Numbers | None


@dataclass
class Link:
    node: Node
    name: str
    inertial: Inertial | None
    visuals: list[Shape]
    collisions: list[Shape]
    lost_collisions: bool  # Some could not be loaded.


@dataclass
class Joint:
    node: Node
    name: str
    kind: str
    parent: Link
    child: Link
    origin: Numbers
    axis: Numbers = (1.0, 0.0, 0.0)
    lower: float = -math.inf
    upper: float = math.inf
    damping: float = 0.0


class Robot:
    """The `root` link, and the `joints` depth first, with every length multiplied by `scale`."""

    def __init__(self, robot: Node, scale: float) -> None:
        self._scale = scale
        self._meshes = MeshFiles(robot.path)
        nodes = _by_name(robot, "link")
        if not nodes:
            raise robot.error("there is no <link>")
        # A material may be defined at the top or in any visual, before or after its use.
        visuals = [visual for node in nodes.values() for visual in node.children("visual")]
        self._colors: dict[str, Numbers] = {}
        for holder in (robot, *visuals):
            for material in holder.children("material"):
                if (name := _material_name(material)) and (color := _color(material)):
                    self._colors.setdefault(name, color)
        self._links = {name: self._link(name, node) for name, node in nodes.items()}
        joints = [self._joint(name, node) for name, node in _by_name(robot, "joint").items()]
        self.root, self.joints = _tree(robot, self._links, joints)

    def _origin(self, owner: Node) -> Numbers:
        if (origin := owner.optional("origin")) is None:
            return IDENTITY
        position = tuple(self._scale * x for x in origin.numbers("xyz", 3, ZERO))
        if origin.has("quat_xyzw"):
            if origin.has("rpy"):
                raise origin.error("give rpy or quat_xyzw, not both")
            return position + _direction(origin, "quat_xyzw", 4)
        roll, pitch, yaw = (angle / 2 for angle in origin.numbers("rpy", 3, ZERO))
        pose = (*position, 0.0, 0.0, math.sin(yaw), math.cos(yaw))
        pose = compose(pose, (*ZERO, 0.0, math.sin(pitch), 0.0, math.cos(pitch)))
        return compose(pose, (*ZERO, math.sin(roll), 0.0, 0.0, math.cos(roll)))

    def _link(self, name: str, node: Node) -> Link:
        inertial = node.optional("inertial")
        visuals = [self._shape(visual) for visual in node.children("visual")]
        collisions = [self._shape(collision) for collision in node.children("collision")]
        return Link(
            node,
            name,
            self._inertial(inertial) if inertial else None,
            [shape for shape in visuals if shape],
            [shape for shape in collisions if shape],
            lost_collisions=not all(collisions),
        )

    def _inertial(self, node: Node) -> Inertial:
        mass = node.required("mass").number("value", signed=False)
        matrix = np.zeros((3, 3))
        if inertia := node.optional("inertia"):
            xx, yy, zz = (inertia.number(key) for key in ("ixx", "iyy", "izz"))
            xy, xz, yz = (inertia.number(key, 0.0) for key in ("ixy", "ixz", "iyz"))
            matrix = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        return Inertial(mass, np.zeros(3), matrix * self._scale**2).moved(self._origin(node))

    def _shape(self, node: Node) -> Shape | None:
        pose, geometry, mesh = self._origin(node), node.required("geometry"), None
        solids = [solid for tag in _SOLIDS for solid in geometry.children(tag)]
        if len(solids) > 1:
            raise geometry.error("there must be only one shape")
        if not solids:
            found = "".join(f", not <{tag}>" for tag in geometry.child_tags[:1])
            geometry.warn(f"it is left out, as it must hold one of {', '.join(_SOLIDS)}{found}")
            return None
        (solid,) = solids
        if solid.tag == "box":
            kind, size = GEO_BOX, tuple(x / 2 for x in solid.numbers("size", 3, signed=False))
        elif solid.tag == "sphere":
            kind, size = GEO_SPHERE, (solid.number("radius", signed=False), 0.0, 0.0)
        elif solid.tag == "mesh":
            kind, size = GEO_MESH, solid.numbers("scale", 3, (1.0, 1.0, 1.0))
            if (mesh := self._meshes.get(solid)) is None:
                return None
        else:
            kind = GEO_CYLINDER if solid.tag == "cylinder" else GEO_CAPSULE
            radius, length = (solid.number(key, signed=False) for key in ("radius", "length"))
            pose, size = compose(pose, FROM_Y[2]), (radius, length / 2, 0.0)
        color = None
        if material := node.optional("material"):
            color = _color(material) or self._colors.get(_material_name(material))
        return Shape(pose, kind, tuple(self._scale * x for x in size), mesh, color)

    def _joint(self, name: str, node: Node) -> Joint:
        kind = node.text("type")
        if kind not in _JOINT_TYPES:
            raise node.error(f'the type must be one of {", ".join(_JOINT_TYPES)}, got "{kind}"')
        parent, child = (self._named_link(node.required(end)) for end in ("parent", "child"))
        joint = Joint(node, name, kind, parent, child, self._origin(node))
        if kind in ("fixed", "floating"):
            return joint
        if (axis := node.optional("axis")) and axis.has("xyz"):
            joint.axis = _direction(axis, "xyz", 3)
        if dynamics := node.optional("dynamics"):
            joint.damping = dynamics.number("damping", 0.0, signed=False)
        if (limit := node.optional("limit")) and kind != "continuous":
            unit = self._scale if kind == "prismatic" else 1.0
            lower = unit * limit.number("lower", -math.inf, bounded=False)
            upper = unit * limit.number("upper", math.inf, bounded=False)
            if lower < upper:
                joint.lower, joint.upper = lower, upper
            else:  # Exporters write 0 and 0, or 0 and -1, when no limits were set.
                limit.warn("lower is not below upper, so the joint has no limits")
        if mimic := node.optional("mimic"):
            mimic.warn("this is not supported, so the joint moves on its own")
        return joint

    def _named_link(self, node: Node) -> Link:
        name = node.text("link")
        if name not in self._links:
            raise node.error(f'there is no link named "{name}"')
        return self._links[name]


def _by_name(robot: Node, tag: str) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for node in robot.children(tag):
        if (first := nodes.setdefault(node.text("name"), node)) is not node:
            raise node.error(f"duplicate name: line {first.element.sourceline} has it too")
    return nodes


def _direction(node: Node, key: str, count: int) -> Numbers:
    if not any(numbers := node.numbers(key, count)):
        raise node.error(f"{key} must not be zero")
    return as_unit(numbers, count, key)


def _material_name(material: Node) -> str:
    return str(material.element.get("name", "")).strip()


def _color(material: Node) -> Numbers | None:
    if (color := material.optional("color")) is None:
        return None
    return tuple(min(max(part, 0.0), 1.0) for part in color.numbers("rgba", 4)[:3])


def _tree(robot: Node, links: dict[str, Link], joints: list[Joint]) -> tuple[Link, list[Joint]]:
    above: dict[str, Joint] = {}
    below: dict[str, list[Joint]] = {name: [] for name in links}
    for joint in joints:
        if (first := above.setdefault(joint.child.name, joint)) is not joint:
            raise joint.node.error(
                f'link "{joint.child.name}" is already the child of joint "{first.name}"; '
                "links must form a tree, with no cycle"
            )
        below[joint.parent.name].append(joint)
    roots = [name for name in links if name not in above]
    ordered: list[Joint] = []
    waiting = [joint for name in roots for joint in reversed(below[name])]
    while waiting:
        ordered.append(waiting.pop())
        waiting += reversed(below[ordered[-1].child.name])
    if len(ordered) < len(joints):
        reached = {joint.name for joint in ordered}
        raise _cycle_error(next(joint for joint in joints if joint.name not in reached), above)
    if len(roots) > 1:
        raise robot.error(f"there are several roots, as no joint leads to {_listed(roots)}")
    return links[roots[0]], ordered


def _cycle_error(joint: Joint, above: dict[str, Joint]) -> ValueError:
    """For a joint that no root leads to, and so is in a cycle or below one."""
    steps: dict[str, int] = {}
    while joint.child.name not in steps:
        steps[joint.child.name] = len(steps)
        joint = above[joint.parent.name]
    cycle = list(steps)[steps[joint.child.name] :]
    return joint.node.error(f"it closes a cycle through {_listed(cycle[::-1])}")


def _listed(links: list[str]) -> str:
    names = ", ".join(f'"{name}"' for name in links[:8])
    return f"link{'s' * (len(links) > 1)} {names}" + f" and {len(links) - 8} more" * (
        len(links) > 8
    )
