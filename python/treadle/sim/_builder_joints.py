"""The builder's calls that add joints."""

import math
from typing import Any

from treadle.sim._builder_lists import FIELDS, BuilderLists
from treadle.sim._kinds import (
    COORDINATE_COUNTS,
    JOINT_FIXED,
    JOINT_FREE,
    JOINT_PRISMATIC,
    JOINT_REVOLUTE,
    VELOCITY_COUNTS,
)
from treadle.sim._poses import as_number, as_numbers, as_pose, as_unit, compose, invert

_AT_REST = {name: 0.0 for name, field in FIELDS.items() if field.owner == "degree of freedom"} | {
    "joint_limit_lower": -math.inf,
    "joint_limit_upper": math.inf,
}
_X = (1.0, 0.0, 0.0)


class JointBuilder(BuilderLists):
    """Adds joints. A body's own joint must come before those that hang from it."""

    def add_joint_revolute(
        self,
        parent: int,
        child: int,
        parent_xform: Any = None,
        child_xform: Any = None,
        axis: Any = _X,
        target: float = 0.0,
        target_ke: float = 0.0,
        target_kd: float = 0.0,
        *,
        limit_lower: float = -math.inf,
        limit_upper: float = math.inf,
        limit_ke: float = 100.0,
        limit_kd: float = 10.0,
        armature: float = 0.0,
        damping: float = 0.0,
        name: str | None = None,
    ) -> int:
        """Adds a hinge, whose coordinate is an angle, and returns its index.

        Args:
            parent: A body, or -1 for the world.
            child: The body that the joint moves.
            parent_xform: The joint's frame in the parent; by default, the parent's own.
            child_xform: The joint's frame in the child. The two coincide at the coordinate 0.
            axis: A direction in the joint's frame, of any length.
            target: The coordinate that the drive pulls toward.
            target_ke: The stiffness of the drive.
            target_kd: Its damping.
            limit_lower: The least coordinate.
            limit_upper: The greatest.
            limit_ke: The stiffness past a limit.
            limit_kd: The damping there.
            armature: Inertia added to the coordinate, such as that of a geared motor.
            damping: The passive force against each unit of velocity.
            name: By default, `joint_` and the index.
        """
        freedom = _freedom(
            target, limit_lower, limit_upper, target_ke=target_ke, target_kd=target_kd,
            limit_ke=limit_ke, limit_kd=limit_kd, armature=armature, damping=damping,
        )  # fmt: skip
        return self._add_joint(
            JOINT_REVOLUTE, parent, child, parent_xform, child_xform, name, axis, freedom
        )

    def add_joint_prismatic(
        self,
        parent: int,
        child: int,
        parent_xform: Any = None,
        child_xform: Any = None,
        axis: Any = _X,
        target: float = 0.0,
        target_ke: float = 0.0,
        target_kd: float = 0.0,
        *,
        limit_lower: float = -math.inf,
        limit_upper: float = math.inf,
        limit_ke: float = 100.0,
        limit_kd: float = 10.0,
        armature: float = 0.0,
        damping: float = 0.0,
        name: str | None = None,
    ) -> int:
        """Adds a slider, whose coordinate is a distance. The rest is as `add_joint_revolute`."""
        freedom = _freedom(
            target, limit_lower, limit_upper, target_ke=target_ke, target_kd=target_kd,
            limit_ke=limit_ke, limit_kd=limit_kd, armature=armature, damping=damping,
        )  # fmt: skip
        return self._add_joint(
            JOINT_PRISMATIC, parent, child, parent_xform, child_xform, name, axis, freedom
        )

    def add_joint_fixed(
        self,
        parent: int,
        child: int,
        parent_xform: Any = None,
        child_xform: Any = None,
        *,
        name: str | None = None,
    ) -> int:
        """Adds a weld, which has no coordinate. The rest is as `add_joint_revolute`."""
        return self._add_joint(JOINT_FIXED, parent, child, parent_xform, child_xform, name)

    def add_joint_free(
        self,
        child: int,
        parent_xform: Any = None,
        child_xform: Any = None,
        *,
        parent: int = -1,
        name: str | None = None,
    ) -> int:
        """Lets a body move freely in the world, and returns the joint's index.

        The 7 coordinates are a position and a quaternion, and start where they put the body at
        its `body_q`. The 6 velocities start at its `body_qd`. `parent` must be -1.
        """
        if parent != -1:
            raise ValueError(f"the parent of a free joint must be -1, the world, got {parent}")
        return self._add_joint(JOINT_FREE, parent, child, parent_xform, child_xform, name)

    def _add_joint(
        self,
        kind: int,
        parent: int,
        child: int,
        parent_xform: Any,
        child_xform: Any,
        name: str | None,
        axis: Any = _X,
        freedom: dict[str, float] = _AT_REST,
    ) -> int:
        index = self.joint_count
        parent, child = self._body_index(parent, "parent"), self._body_index(child, "child", 0)
        if parent == child:
            raise ValueError(f"a joint cannot join body {child} to itself")
        in_parent = as_pose(parent_xform, "parent_xform")
        in_child = as_pose(child_xform, "child_xform")
        axis = as_unit(axis, 3, "axis")
        numbers: dict[str, Any] = {key: [x] * VELOCITY_COUNTS[kind] for key, x in freedom.items()}
        numbers["joint_q"] = [0.0] * COORDINATE_COUNTS[kind]
        if kind == JOINT_FREE:
            pose = as_pose(self.body_q[child], f"body_q[{child}]")
            numbers["joint_q"] = compose(compose(invert(in_parent), pose), in_child)
            numbers["joint_qd"] = as_numbers(self.body_qd[child], 6, f"body_qd[{child}]")
        self._extend(numbers)
        self._append(
            joint_name=f"joint_{index}" if name is None else str(name),
            joint_type=kind,
            joint_parent=parent,
            joint_child=child,
            joint_X_p=in_parent,
            joint_X_c=in_child,
            joint_axis=axis,
            joint_q_start=self.joint_coord_count + COORDINATE_COUNTS[kind],
            joint_qd_start=self.joint_dof_count + VELOCITY_COUNTS[kind],
        )
        return index


def _freedom(target: float, lower: float, upper: float, **gains: float) -> dict[str, float]:
    """The entries of one degree of freedom."""
    lower, upper = float(lower), float(upper)
    if not lower <= upper or lower == math.inf or upper == -math.inf:
        raise ValueError(f"limit_lower and limit_upper must be a range, got {lower} and {upper}")
    return {
        **_AT_REST,
        **{f"joint_{name}": as_number(gain, name, 0) for name, gain in gains.items()},
        "joint_target": as_number(target, "target"),
        "joint_limit_lower": lower,
        "joint_limit_upper": upper,
    }
