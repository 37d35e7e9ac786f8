"""Scenes of particles, and ways to step them."""

import numpy as np

import treadle as td
from treadle import sim

G = 9.80665
ZERO = (0.0, 0.0, 0.0)
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
TILTED = tuple(np.array([0.3, -0.2, 0.5, 0.8]) / np.linalg.norm([0.3, -0.2, 0.5, 0.8]))


def floating(builder, device):
    """A model with no gravity and no ground."""
    model = builder.finalize(device)
    model.gravity, model.ground = ZERO, False
    return model


def run(model, steps, dt, state=None):
    state = state or model.state()
    for _ in range(steps):
        sim.SemiImplicitIntegrator().simulate(model, state, state, dt)
    return state


def read(held):
    return held.numpy().astype(np.float64)


def forces(model, q=None, qd=None):
    """The forces on the particles, from a short step's change of velocity."""
    state, dt = model.state(), 1e-2
    for held, values in ((state.particle_q, q), (state.particle_qd, qd)):
        if values is not None:
            held.assign(np.asarray(values, np.float32))
    before = read(state.particle_qd)
    after = read(run(model, 1, dt, state).particle_qd)
    return (after - before) * read(model.particle_mass)[:, None] / dt


def rotation(quaternion):
    return np.array(td.quat_to_matrix(td.quat(*quaternion)), np.float64).reshape(3, 3)
