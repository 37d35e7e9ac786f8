"""Stepping a model through time."""

import math

import treadle as td
from treadle.sim._kinematics import check_length, check_state
from treadle.sim._model import Model
from treadle.sim._parameters import Controls, Parameters, view_as
from treadle.sim._particles import step_particles
from treadle.sim._state import Control, State
from treadle.sim._step import Work, step_kernel
from treadle.sim._tree import BLOCK_SIZE


class SemiImplicitIntegrator:
    """Euler's semi-implicit method: velocities advance first, and positions follow the new ones.

    Args:
        angular_damping: No effect. Use `Model.joint_damping`.
    """

    def __init__(self, angular_damping: float = 0.0) -> None:
        self.angular_damping = angular_damping

    def simulate(
        self,
        model: Model,
        state_in: State,
        state_out: State,
        dt: float,
        control: Control | None = None,
    ) -> State:
        """Advances by `dt` seconds, and gives back `state_out`, which may be `state_in`.

        It waits for nothing, so it can be captured in a graph, and a tape can record it.

        Args:
            control: By default, the model's `joint_act`, `joint_target` and `joint_target_qd`.
        """
        if not 0.0 < dt < math.inf:
            raise ValueError(f"dt must be a positive number of seconds, got {dt!r}")
        if model.joint_count:
            _check_sizes(model, state_in, state_out, control)
        if model.particle_count:
            step_particles(model, state_in, state_out, dt)
        if model.joint_count:
            _step_bodies(model, state_in, state_out, dt, control)
        return state_out


def collide(model: Model, state: State) -> None:
    """Has no effect, as each step finds its own contacts. Programs for Warp call it before one."""


def _check_sizes(model: Model, state_in: State, state_out: State, control: Control | None) -> None:
    check_state("state_in", model, state_in)
    check_length(state_in.body_f, model.body_count, "state_in.body_f")
    if state_out is not state_in:
        check_state("state_out", model, state_out)
    if control is not None:
        check_length(control.joint_act, model.joint_dof_count, "control.joint_act")
        check_length(control.joint_target, model.joint_dof_count, "control.joint_target")
        check_length(control.joint_target_qd, model.joint_dof_count, "control.joint_target_qd")


def _step_bodies(
    model: Model, state_in: State, state_out: State, dt: float, control: Control | None
) -> None:
    tree = model._tree
    td.launch(
        step_kernel(tree.pattern, tree.can_touch and bool(model.ground)),
        tree.threads,
        (
            view_as(Parameters, model), tree.tables, view_as(Controls, control or model),
            model.gravity, model.up_vector, dt,
            state_in.joint_q, state_in.joint_qd, state_in.body_f,
        ),
        (
            state_out.joint_q, state_out.joint_qd, state_out.body_q, state_out.body_qd,
            None if tree.pattern else _workspace(model, state_out),
        ),
        block_dim=BLOCK_SIZE,
    )  # fmt: skip


def _workspace(model: Model, state: State) -> td.array:
    """It belongs to the state that is written, so that steps of other states may run at once."""
    kept: td.array | None = vars(state).get("_workspace")
    needs_grad = state.joint_q.requires_grad or state.body_q.requires_grad
    if kept is None or kept.requires_grad != needs_grad:
        kept = td.empty(model.joint_count, Work, model.device, requires_grad=needs_grad)
        # A gradient that is made in a capture holds no zeros until the graph runs.
        if not (needs_grad and model.device.is_capturing):
            vars(state)["_workspace"] = kept
    return kept
