"""Reads stages back with usd-core."""

import numpy as np
from pxr import Usd, UsdGeom, UsdValidation
from scipy.spatial.transform import Rotation


def open_valid(path):
    """The stage, once it has passed every validator and its extents have been recomputed."""
    stage = Usd.Stage.Open(str(path))
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    errors = UsdValidation.ValidationContext(validators).Validate(stage)
    assert [error.GetErrorAsString() for error in errors] == []
    assert stage.GetDefaultPrim()
    assert stage.HasAuthoredTimeCodeRange()
    for shape in filter(None, map(UsdGeom.Boundable, stage.Traverse())):
        assert shape.GetExtentAttr().HasAuthoredValue()
        for time in (stage.GetStartTimeCode(), stage.GetEndTimeCode()):
            computed = UsdGeom.Boundable.ComputeExtentFromPlugins(shape, time)
            np.testing.assert_allclose(shape.GetExtentAttr().Get(time), computed, 1e-6, 1e-6)
    return stage


def label(prim):
    return prim.GetMetadata("displayName")


def value(stage, path, time):
    return np.array(stage.GetAttributeAtPath(f"/root/{path}").Get(time))


def to_world(prim, time):
    """The matrix that takes a prim's column vectors to the world."""
    return np.array(UsdGeom.XformCache(time).GetLocalToWorldTransform(prim)).T


def matrix(position=(0, 0, 0), rotation=(0, 0, 0, 1), scale=1.0):
    result = np.eye(4)
    result[:3, :3] = Rotation.from_quat(rotation).as_matrix() * scale
    result[:3, 3] = position
    return result
