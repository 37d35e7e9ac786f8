"""Differentiable simulation of articulated bodies, particles and cloth."""

import importlib as _importlib
import typing as _typing

from treadle.sim._builder import ModelBuilder
from treadle.sim._integrator import SemiImplicitIntegrator, collide
from treadle.sim._kinds import (
    GEO_BOX,
    GEO_CAPSULE,
    GEO_CYLINDER,
    GEO_MESH,
    GEO_SPHERE,
    JOINT_FIXED,
    JOINT_FREE,
    JOINT_PRISMATIC,
    JOINT_REVOLUTE,
)
from treadle.sim._kinematics import eval_fk
from treadle.sim._mesh import Mesh
from treadle.sim._model import Model
from treadle.sim._state import Control, State
from treadle.sim._urdf import parse_urdf

__all__ = [
    "GEO_BOX",
    "GEO_CAPSULE",
    "GEO_CYLINDER",
    "GEO_MESH",
    "GEO_SPHERE",
    "JOINT_FIXED",
    "JOINT_FREE",
    "JOINT_PRISMATIC",
    "JOINT_REVOLUTE",
    "Control",
    "Mesh",
    "Model",
    "ModelBuilder",
    "SemiImplicitIntegrator",
    "State",
    "collide",
    "eval_fk",
    "parse_urdf",
]

if _typing.TYPE_CHECKING:
    from treadle.sim import render as render
else:

    def __getattr__(name: str) -> object:
        if name == "render":
            return _importlib.import_module("treadle.sim.render")
        raise AttributeError(f"module 'treadle.sim' has no attribute {name!r}")
