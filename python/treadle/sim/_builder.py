"""ModelBuilder: bodies, copies of other builders, and the finished model."""

import copy
from typing import Any

import numpy as np

from treadle._arrays.array import array
from treadle._device import DeviceLike, get_device
from treadle._values import int32
from treadle.sim._builder_checks import checked_arrays
from treadle.sim._builder_joints import JointBuilder
from treadle.sim._builder_lists import FIELDS
from treadle.sim._builder_shapes import ShapeBuilder
from treadle.sim._cloth_builder import ClothBuilder
from treadle.sim._kinds import JOINT_FREE
from treadle.sim._model import Model
from treadle.sim._poses import (
    ZERO,
    Numbers,
    as_number,
    as_numbers,
    as_pose,
    as_unit,
    compose,
    invert,
    rotate,
)
from treadle.sim._tree import Tree

_DIFFERENTIATED = ("joint_q", "joint_qd", "joint_act", "joint_target", "joint_target_qd")


class ModelBuilder(JointBuilder, ShapeBuilder, ClothBuilder):
    """Collects bodies, joints, shapes and particles on the host, and makes a `Model` of them.

    Each array of the model is a plain list here, under the same name, whose entries may be
    replaced: `builder.joint_q[-3:] = [0.0, 0.3, 0.0]`. `finalize` checks them. A vector or
    quaternion may be a Treadle value, a sequence or a NumPy array; a transform may also be a pair
    of position and quaternion. A call that fails changes nothing.

    Args:
        up_vector: The normal of the ground.
        gravity: The acceleration along `up_vector`.
    """

    def __init__(self, up_vector: Any = (0.0, 1.0, 0.0), gravity: float = -9.80665) -> None:
        super().__init__()
        self.up_vector = as_unit(up_vector, 3, "up_vector")
        self.gravity = as_number(gravity, "gravity")
        self.num_envs = 0

    def add_articulation(self) -> None:
        """Does nothing: `finalize` finds the articulations."""

    def add_body(
        self,
        origin: Any = None,
        armature: float = 0.0,
        com: Any = None,
        I_m: Any = None,
        m: float = 0.0,
        name: str | None = None,
    ) -> int:
        """Adds a rigid body, and returns its index. Its shapes add to its mass and inertia.

        Args:
            origin: Its transform in the world if it is free. Any other joint places it instead.
            armature: Added to the diagonal of its inertia.
            com: Its centre of mass, in its own frame.
            I_m: Its 3x3 inertia about that centre.
            m: Its mass.
            name: By default, `body_` and the index.
        """
        index = self.body_count
        inertia = as_number(armature, "armature", 0) * np.eye(3)
        if I_m is not None:
            inertia += np.reshape(as_numbers(I_m, 9, "I_m"), (3, 3))
        self._append(
            body_name=f"body_{index}" if name is None else str(name),
            body_q=as_pose(origin, "origin"),
            body_qd=ZERO + ZERO,
            body_mass=as_number(m, "m", 0),
            body_com=ZERO if com is None else as_numbers(com, 3, "com"),
            body_inertia=tuple(map(tuple, inertia.tolist())),
        )
        return index

    def add_builder(
        self,
        builder: "ModelBuilder",
        xform: Any = None,
        update_num_env_count: bool = True,
        separate_collision_group: bool = True,
    ) -> None:
        """Appends a copy of all that `builder` holds, as one environment.

        Args:
            builder: What to copy. Its gravity and up vector are not used.
            xform: Moves the copy in the world, and turns its velocities.
            update_num_env_count: Whether the copy counts in `num_envs`.
            separate_collision_group: No effect, as bodies do not touch each other.
        """
        if not isinstance(builder, ModelBuilder):
            raise TypeError(f"builder must be a ModelBuilder, got {type(builder).__name__}")
        builder._check_lengths()
        pose = as_pose(xform, "xform")
        additions = {name: getattr(builder, name) for name in FIELDS}
        if xform is not None:
            additions |= _moved(builder, pose)
        first = self.body_count
        for name in ("joint_parent", "joint_child", "shape_body"):
            additions[name] = [body if body < 0 else first + body for body in additions[name]]
        for name in ("joint_q_start", "joint_qd_start"):
            end = getattr(self, name)[-1]
            additions[name] = [end + start for start in getattr(builder, name)[1:]]
        self._extend(additions | self._copy_of_particles(builder, pose))
        self.num_envs += bool(update_num_env_count)

    def finalize(self, device: DeviceLike = None, requires_grad: bool = False) -> Model:
        """Checks the lists and copies them to a device. The builder stays as it is.

        Each body with no joint gets a free one, after the other joints.

        Args:
            device: By default, the current one.
            requires_grad: Whether the initial state, the default control, and the states and
                controls that the model makes have gradients.
        """
        self._check_lengths()
        whole = self._with_free_joints()
        arrays = checked_arrays(whole)
        model = Model(get_device(device), as_unit(self.up_vector, 3, "up_vector"), requires_grad)
        model.gravity = np.multiply(model.up_vector, as_number(self.gravity, "gravity"))
        model.num_envs = max(self.num_envs, 1)
        model.body_count = whole.body_count
        model.joint_count = whole.joint_count
        model.joint_coord_count = whole.joint_coord_count
        model.joint_dof_count = whole.joint_dof_count
        model.shape_count = whole.shape_count
        model.articulation_count = len(arrays["articulation_start"]) - 1
        for name, numbers in arrays.items():
            dtype = FIELDS[name].dtype if name in FIELDS else int32
            grad = requires_grad and name in _DIFFERENTIATED
            held = array(numbers, dtype, len(numbers), device=model.device, requires_grad=grad)
            setattr(model, name, read_only(held) if dtype is int32 else held)
        for name in FIELDS.keys() - arrays.keys():
            setattr(model, name, list(getattr(whole, name)))
        model._take_particles(self)
        model._tree = Tree(arrays, model.shape_collides, model.num_envs, model.device)
        start = model.state(requires_grad=False)
        model.body_q, model.body_qd = start.body_q, start.body_qd
        return model

    def _with_free_joints(self) -> JointBuilder:
        loose = sorted(set(range(self.body_count)).difference(self.joint_child))
        if not loose:
            return self
        whole = copy.copy(self)
        for name in (*FIELDS, "joint_q_start", "joint_qd_start"):
            setattr(whole, name, list(getattr(self, name)))
        for body in loose:
            whole.add_joint_free(body)
        return whole


def read_only(held: array) -> array:
    return held._read_only_view()._typed(held._form)


def _moved(source: ModelBuilder, pose: Numbers) -> dict[str, list[Any]]:
    """Copies of the lists that place things in the world, with those things moved."""
    names = ("joint_q", "joint_qd", "joint_X_p", "body_q", "body_qd", "shape_transform")
    lists = {name: list(getattr(source, name)) for name in names}

    def turned(velocity: Any, name: str) -> Numbers:
        numbers = as_numbers(velocity, 6, name)
        return rotate(pose[3:], numbers[:3]) + rotate(pose[3:], numbers[3:])

    def place(name: str, index: int) -> None:
        lists[name][index] = compose(pose, as_pose(lists[name][index], f"{name}[{index}]"))

    placed = set()
    for joint, kind in enumerate(source.joint_type):
        placed.add(source.joint_child[joint])
        if kind == JOINT_FREE:
            q = slice(*source.joint_q_start[joint : joint + 2])
            qd = slice(*source.joint_qd_start[joint : joint + 2])
            frame = as_pose(source.joint_X_p[joint], f"joint_X_p[{joint}]")
            motion = as_pose(source.joint_q[q], f"joint_q[{q.start}:{q.stop}]")
            lists["joint_q"][q] = compose(invert(frame), compose(pose, compose(frame, motion)))
            lists["joint_qd"][qd] = turned(source.joint_qd[qd], f"joint_qd[{qd.start}:{qd.stop}]")
        elif source.joint_parent[joint] < 0:
            place("joint_X_p", joint)
    for body in range(source.body_count):
        if body not in placed:
            place("body_q", body)
            lists["body_qd"][body] = turned(source.body_qd[body], f"body_qd[{body}]")
    for shape, body in enumerate(source.shape_body):
        if body < 0:
            place("shape_transform", shape)
    return lists
