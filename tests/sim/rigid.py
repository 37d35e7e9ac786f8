"""What the tests of rigid-body dynamics share."""

import numpy as np

import treadle as td
from treadle import sim

G = 9.80665
DT = 1 / 600

# The two forms of the step's kernel.
FORMS = ["unrolled", "looped"]


def finalize(builder, device, form, requires_grad=False):
    model = builder.finalize(device, requires_grad)
    tree = model._tree
    if form == "looped":
        tree.pattern, tree.threads = None, tree.articulations
    else:
        assert tree.pattern is not None
    return model


def run(model, steps, dt=DT, state=None, control=None):
    state = state or model.state()
    integrator = sim.SemiImplicitIntegrator()
    for _ in range(steps):
        integrator.simulate(model, state, state, dt, control)
    return state


def values(array):
    return array.numpy().astype(np.float64)


def pose(position=(0.0, 0.0, 0.0), axis=(1.0, 0.0, 0.0), angle=0.0):
    return td.transform(position, td.quat_from_axis_angle(td.normalize(td.vec3(*axis)), angle))
