"""parse_urdf: from a file's links and joints to a builder's bodies, joints and shapes."""

import os
import warnings
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from treadle.sim._builder import ModelBuilder
from treadle.sim._builder_checks import is_impossible
from treadle.sim._builder_shapes import ShapeOptions, solid
from treadle.sim._inertia import Inertial
from treadle.sim._kinds import JOINT_FREE
from treadle.sim._poses import IDENTITY, Numbers, as_number, compose
from treadle.sim._urdf_robot import Joint, Link, Robot, Shape
from treadle.sim._urdf_xml import read_document

_MASSLESS = Inertial(0.0, np.zeros(3), np.zeros((3, 3)))


def parse_urdf(
    urdf_filename: str | os.PathLike[str],
    builder: ModelBuilder,
    xform: Any = None,
    floating: bool = False,
    *,
    density: float = 1000.0,
    stiffness: float = 100.0,
    damping: float = 10.0,
    armature: float = 0.0,
    limit_ke: float = 100.0,
    limit_kd: float = 10.0,
    scale: float = 1.0,
    enable_self_collisions: bool = True,
    ignore_inertial_definitions: bool = True,
    collapse_fixed_joints: bool = False,
    contact_ke: float | None = None,
    contact_kd: float | None = None,
    contact_kf: float | None = None,
    contact_mu: float | None = None,
) -> None:
    """Adds the robot in a URDF file to a builder: a body for each link, depth first.

    Args:
        urdf_filename: The file, of at most 16 MiB.
        builder: What to add it to. After an error it is as it was.
        xform: The root link's transform in the world. URDF has Z up, and a builder by default Y.
        floating: Whether the root link moves freely, rather than being welded to the world.
        density: For the links whose mass comes from their shapes.
        stiffness: Of a drive on each revolute and prismatic joint, which pulls it toward 0. A
            passive robot needs `stiffness=0, damping=0`.
        damping: Of that drive. The file's `<dynamics damping>` acts as well.
        armature: Inertia added to each revolute and prismatic joint.
        limit_ke: The stiffness of a joint that is past a limit.
        limit_kd: Its damping there.
        scale: Multiplies every length. A mass that the file states stays as it is.
        enable_self_collisions: No effect, as bodies do not touch each other.
        ignore_inertial_definitions: Whether a link's collision shapes, rather than its
            `<inertial>`, give its mass when it has both. With neither, its visuals do.
        collapse_fixed_joints: Whether each link that a fixed joint holds becomes part of its
            parent's body, or of the world.
        contact_ke: The collision shapes' `ke`, as in `ModelBuilder.add_shape_sphere`.
        contact_kd: Their `kd`.
        contact_kf: Their `kf`.
        contact_mu: Their `mu`.

    Raises:
        ValueError: The file is not valid. The message gives the line and the element.

    Warns:
        UserWarning: A part is left out, such as a mesh that cannot be loaded or a `<mimic>`.
    """
    if not isinstance(builder, ModelBuilder):
        raise TypeError(f"builder must be a ModelBuilder, got {type(builder).__name__}")
    if as_number(scale, "scale") <= 0:
        raise ValueError(f"scale must be positive, got {scale}")
    assembly = _Assembly(
        builder=ModelBuilder(),
        density=as_number(density, "density", 0),
        prefers_shapes=ignore_inertial_definitions,
        collapses=collapse_fixed_joints,
        gains={
            "target_ke": as_number(stiffness, "stiffness", 0),
            "target_kd": as_number(damping, "damping", 0),
            "armature": as_number(armature, "armature", 0),
            "limit_ke": as_number(limit_ke, "limit_ke", 0),
            "limit_kd": as_number(limit_kd, "limit_kd", 0),
        },
        contact={
            "ke": contact_ke and as_number(contact_ke, "contact_ke", 0),
            "kd": contact_kd and as_number(contact_kd, "contact_kd", 0),
            "kf": contact_kf and as_number(contact_kf, "contact_kf", 0),
            "mu": contact_mu and as_number(contact_mu, "contact_mu", 0),
        },
    )
    notes: list[str] = []
    document = read_document(Path(urdf_filename), notes)
    assembly.add_robot(Robot(document, float(scale)), floating)
    if assembly.has_loose_meshes():
        document.warn("collision meshes make no contact, so they will pass through the ground")
    for note in dict.fromkeys(notes):
        warnings.warn(note, stacklevel=2)
    builder.add_builder(assembly.builder, xform, update_num_env_count=False)


@dataclass
class _Place:
    """Where a link went."""

    body: int
    in_body: Numbers
    in_world: Numbers | None  # if it never moves


@dataclass
class _Assembly:
    """Builds a robot apart, so that a failure leaves the user's builder alone."""

    builder: ModelBuilder
    density: float
    prefers_shapes: bool
    collapses: bool
    gains: dict[str, Any]
    contact: ShapeOptions

    def add_robot(self, robot: Robot, floating: bool) -> None:
        root = robot.root
        kind = "floating" if floating else "fixed"
        base = Joint(root.node, f"{kind}_base", kind, root, root, IDENTITY)
        places = {root.name: self._add_link(base, _Place(-1, IDENTITY, IDENTITY))}
        for joint in robot.joints:
            places[joint.child.name] = self._add_link(joint, places[joint.parent.name])

    def has_loose_meshes(self) -> bool:
        shapes = zip(self.builder.shape_mesh, self.builder.shape_collides, strict=True)
        is_loose = JOINT_FREE in self.builder.joint_type
        return is_loose and any(mesh and collides for mesh, collides in shapes)

    def _add_link(self, joint: Joint, parent: _Place) -> _Place:
        link, place = joint.child, self._add_joint(joint, parent)
        if place.body >= 0:
            self.builder._add_mass(place.body, self._inertial(link).moved(place.in_body))
        for shape in link.collisions:
            self._add_shape(shape, place, collides=True, is_visible=not link.visuals)
        for shape in link.visuals:
            self._add_shape(shape, place, collides=False, is_visible=True)
        return place

    def _add_joint(self, joint: Joint, parent: _Place) -> _Place:
        builder = self.builder
        frame = compose(parent.in_body, joint.origin)
        in_world = parent.in_world and compose(parent.in_world, joint.origin)
        if joint.kind == "fixed" and self.collapses:
            return _Place(parent.body, frame, in_world)
        body = builder.add_body(in_world, name=joint.child.name)
        if joint.kind == "fixed":
            builder.add_joint_fixed(parent.body, body, frame, name=joint.name)
            return _Place(body, IDENTITY, in_world)
        if joint.kind != "floating":
            slides = joint.kind == "prismatic"
            add = builder.add_joint_prismatic if slides else builder.add_joint_revolute
            add(
                parent.body,
                body,
                frame,
                axis=joint.axis,
                limit_lower=joint.lower,
                limit_upper=joint.upper,
                damping=joint.damping,
                name=joint.name,
                **self.gains,
            )
        elif in_world:
            builder.add_joint_free(body, name=joint.name)
        else:
            raise joint.node.error(
                f"a floating joint needs a parent that is welded to the world, but link "
                f'"{joint.parent.name}" can move, by a joint above it or by floating=True'
            )
        return _Place(body, IDENTITY, None)

    def _add_shape(self, shape: Shape, place: _Place, collides: bool, is_visible: bool) -> None:
        options = self.contact | ShapeOptions(
            density=0.0, has_ground_collision=collides, is_visible=is_visible, color=shape.color
        )
        pose = compose(place.in_body, shape.pose)
        self.builder._add_shape(place.body, pose, shape.kind, shape.size, shape.mesh, options)

    def _inertial(self, link: Link) -> Inertial:
        if link.inertial is None:
            for shapes in (link.collisions, link.visuals):
                if (weighed := self._weigh(shapes)).mass > 0:
                    if not _are_closed(shapes):
                        link.node.warn("a mesh is not closed, so it weighs as its bounding box")
                    return weighed
            return _MASSLESS
        if self.prefers_shapes and not link.lost_collisions and _are_closed(link.collisions):
            weighed = self._weigh(link.collisions)
            if weighed.mass > 0:
                return weighed
        if is_impossible(link.inertial.inertia):
            inertia = link.node.required("inertial").required("inertia")
            raise inertia.error("no body has this inertia: a principal moment is negative")
        return link.inertial

    def _weigh(self, shapes: list[Shape]) -> Inertial:
        parts = (solid(shape.kind, shape.size, shape.mesh).moved(shape.pose) for shape in shapes)
        return reduce(Inertial.joined, parts, _MASSLESS).times(self.density)


def _are_closed(shapes: list[Shape]) -> bool:
    return all(shape.mesh is None or shape.mesh._is_closed for shape in shapes)
