"""The arrays of a model, as one argument for the kernels of its bodies."""

from typing import Any

import treadle as td


@td.struct
class Parameters:
    body_mass: td.array[float]
    body_com: td.array[td.vec3]
    body_inertia: td.array[td.mat33]
    joint_X_p: td.array[td.transform]
    joint_X_c: td.array[td.transform]
    joint_axis: td.array[td.vec3]
    joint_armature: td.array[float]
    joint_damping: td.array[float]
    joint_limit_lower: td.array[float]
    joint_limit_upper: td.array[float]
    joint_limit_ke: td.array[float]
    joint_limit_kd: td.array[float]
    joint_target_ke: td.array[float]
    joint_target_kd: td.array[float]
    shape_type: td.array[int]
    shape_transform: td.array[td.transform]
    shape_size: td.array[td.vec3]
    shape_ke: td.array[float]
    shape_kd: td.array[float]
    shape_kf: td.array[float]
    shape_mu: td.array[float]


@td.struct
class Controls:
    joint_act: td.array[float]
    joint_target: td.array[float]
    joint_target_qd: td.array[float]


def view_as(struct: Any, owner: object) -> Any:
    """A struct whose fields are the owner's present attributes. Nothing is copied."""
    view = object.__new__(struct)
    object.__setattr__(view, "__dict__", owner.__dict__)
    return view
