"""Turns a builder's lists into arrays, and refuses a model that could not be simulated."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treadle.sim._builder_lists import FIELDS, BuilderLists, read_list
from treadle.sim._builder_shapes import as_color
from treadle.sim._kinds import (
    COORDINATE_COUNTS,
    GEO_MESH,
    JOINT_FIXED,
    JOINT_FREE,
    JOINT_REVOLUTE,
    VELOCITY_COUNTS,
)
from treadle.sim._mesh import Mesh

Arrays = dict[str, NDArray[Any]]

# Of the largest entry. Inertias that are typed into files have few digits.
_INERTIA_SLACK = 1e-4


def checked_arrays(lists: BuilderLists) -> Arrays:
    """Every array of the model, with unit axes and quaternions."""
    arrays = {
        name: read_list(name, getattr(lists, name), field.dtype, field.rule)
        for name, field in FIELDS.items()
        if field.dtype is not None
    }
    _lay_out_joints(lists, arrays)
    for name in ("body_q", "joint_X_p", "joint_X_c", "shape_transform"):
        _normalise(arrays[name][:, 3:], f"the rotation of {name}")
    _normalise(arrays["joint_axis"], "joint_axis")
    _check_inertias(lists, arrays["body_inertia"])
    _check_shapes(lists, arrays)
    above = _joints_above(lists, arrays)
    _check_loads(lists, arrays, above)
    # An articulation starts wherever no later joint hangs from an earlier one.
    joints = np.arange(len(above))
    reach = np.minimum.accumulate(np.where(above < 0, joints, above)[::-1])[::-1]
    arrays["articulation_start"] = np.append(joints[reach == joints], [len(above)]).astype(np.int32)
    return arrays


def is_impossible(inertias: NDArray[Any]) -> NDArray[Any]:
    """Which of these matrices are not symmetric, or have a negative moment."""
    slack = _INERTIA_SLACK * np.abs(inertias).max(axis=(-2, -1))
    skew = np.abs(inertias - inertias.swapaxes(-2, -1)).max(axis=(-2, -1))
    return np.asarray((skew > slack) | (np.linalg.eigvalsh(inertias)[..., 0] < -slack))


def _refuse(broken: Any, explain: Callable[[int], str]) -> None:
    if broken.any():
        raise ValueError(explain(int(broken.argmax())))


def _joint(lists: BuilderLists, index: int) -> str:
    return f"joint {index} ({lists.joint_name[index]!r})"


def _body(lists: BuilderLists, index: int) -> str:
    return f"body {index} ({lists.body_name[index]!r})"


def _check_range(arrays: Arrays, name: str, first: int, last: int) -> None:
    entries = arrays[name]
    _refuse(
        (entries < first) | (entries > last),
        lambda i: f"{name}[{i}] must be from {first} to {last}, got {entries[i]}",
    )


def _normalise(rows: NDArray[Any], name: str) -> None:
    lengths = np.linalg.norm(rows.astype(np.float64), axis=1)
    _refuse(lengths == 0, lambda i: f"{name}[{i}] must not be zero")
    rows /= lengths[:, None]


def _lay_out_joints(lists: BuilderLists, arrays: Arrays) -> None:
    _check_range(arrays, "joint_type", 0, len(COORDINATE_COUNTS) - 1)
    kinds = arrays["joint_type"]
    for name, counts in (("joint_q_start", COORDINATE_COUNTS), ("joint_qd_start", VELOCITY_COUNTS)):
        arrays[name] = np.append([0], np.take(counts, kinds).cumsum()).astype(np.int32)
        if not np.array_equal(arrays[name], getattr(lists, name)):
            raise ValueError(f"{name} no longer agrees with joint_type")
    free = np.flatnonzero(kinds == JOINT_FREE)
    places = arrays["joint_q_start"][free, None] + np.arange(3, 7)
    rotations = arrays["joint_q"][places]
    _refuse(
        ~rotations.any(axis=1),
        lambda i: f"joint_q gives {_joint(lists, free[i])} a quaternion of zeros",
    )
    _normalise(rotations, "joint_q")
    arrays["joint_q"][places] = rotations
    lower, upper = arrays["joint_limit_lower"], arrays["joint_limit_upper"]
    _refuse(
        lower > upper,
        lambda i: f"joint_limit_lower[{i}], {lower[i]}, is over joint_limit_upper, {upper[i]}",
    )


def _check_inertias(lists: BuilderLists, inertias: NDArray[Any]) -> None:
    _refuse(
        is_impossible(inertias),
        lambda i: f"body_inertia of {_body(lists, i)} must be symmetric, with no negative moment",
    )


def _check_shapes(lists: BuilderLists, arrays: Arrays) -> None:
    _check_range(arrays, "shape_type", 0, GEO_MESH)
    _check_range(arrays, "shape_body", -1, lists.body_count - 1)
    is_mesh = arrays["shape_type"] == GEO_MESH
    _refuse(
        (arrays["shape_size"] < 0).any(axis=1) & ~is_mesh,
        lambda i: f"shape_size[{i}] must not be negative, got {lists.shape_size[i]}",
    )
    _refuse(
        is_mesh != np.array([isinstance(mesh, Mesh) for mesh in lists.shape_mesh], bool),
        lambda i: f"shape_mesh[{i}] must be a Mesh if shape_type is GEO_MESH, and else None",
    )
    # Copies share their colours, so few are distinct.
    for index in {id(color): index for index, color in enumerate(lists.shape_color)}.values():
        as_color(lists.shape_color[index], f"shape_color[{index}]")


def _joints_above(lists: BuilderLists, arrays: Arrays) -> NDArray[Any]:
    """For each joint, the one that moves its parent, or -1."""
    _check_range(arrays, "joint_parent", -1, lists.body_count - 1)
    _check_range(arrays, "joint_child", 0, lists.body_count - 1)
    parents, children = arrays["joint_parent"], arrays["joint_child"]
    joints = np.arange(len(children))
    joint_of = np.full(lists.body_count + 1, -1)  # The last is the world's.
    joint_of[children] = joints
    _refuse(
        joint_of[children] != joints,
        lambda i: (
            f"{_body(lists, children[i])} is the child of both {_joint(lists, i)} and "
            f"{_joint(lists, joint_of[children[i]])}; joints must form a tree"
        ),
    )
    _refuse(
        (arrays["joint_type"] == JOINT_FREE) & (parents >= 0),
        lambda i: f"{_joint(lists, i)} is free, so its parent must be -1, the world",
    )
    above = joint_of[parents]
    _refuse(
        above >= joints,
        lambda i: (
            f"{_joint(lists, i)} hangs from {_body(lists, parents[i])}, whose own joint must be "
            "added first (add_joint_free, if it floats)"
        ),
    )
    return above


def _check_loads(lists: BuilderLists, arrays: Arrays, above: NDArray[Any]) -> None:
    kinds, children = arrays["joint_type"], arrays["joint_child"]

    def carries(by_body: Any) -> NDArray[Any]:
        found = [*by_body[children].tolist(), False]  # The last is the world's.
        for joint, parent in reversed(list(enumerate(above.tolist()))):
            found[parent] |= found[joint]
        return np.array(found[:-1], bool)

    has_mass = carries(arrays["body_mass"] > 0)
    has_inertia = carries(arrays["body_inertia"].any(axis=(1, 2)))
    has_armature = np.append(arrays["joint_armature"], [0])[arrays["joint_qd_start"][:-1]] > 0
    is_loaded = has_mass | (has_armature & (kinds != JOINT_FREE))
    is_loaded |= has_inertia & (kinds == JOINT_REVOLUTE)
    _refuse(
        ~is_loaded & (kinds != JOINT_FIXED),
        lambda i: (
            f"{_joint(lists, i)} has nothing to move: there is no mass in "
            f"{_body(lists, children[i])} or below it"
            + (", and no armature" if kinds[i] != JOINT_FREE else "")
        ),
    )
