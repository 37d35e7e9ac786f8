"""Jacobians of kernels and of functions that launch them, and checks against finite differences.

A kernel is launched over `dim` with `inputs` and then `outputs`. A function is called with `inputs`
and returns its outputs; if it returns None, they are `outputs`. Only arrays of floats, vectors or
matrices that have `requires_grad` count. `input_output_mask` narrows them to pairs of an input and
an output, each by its position or its parameter's name. The arguments are left as they were.
"""

import typing as _typing
from collections.abc import Sequence as _Sequence

import numpy as _np

from treadle._arrays.array import array as _array
from treadle._device import DeviceLike as _DeviceLike
from treadle._errors import InvalidError as _InvalidError
from treadle._gradients import experiment as _experiment

__all__ = ["gradcheck", "jacobian", "jacobian_fd"]

_Arguments = _Sequence[_typing.Any] | None
_Dim = int | _Sequence[int] | None


def jacobian(
    function: _typing.Any,
    dim: _Dim = None,
    inputs: _Arguments = None,
    outputs: _Arguments = None,
    input_output_mask: _experiment.Mask | None = None,
    device: _DeviceLike = None,
    max_blocks: int = 0,
    block_dim: int = 256,
    max_outputs_per_var: int = -1,
) -> dict[tuple[int, int], _array]:
    """The Jacobians by the positions of input and output, from one backward pass for each row.

    Each has a row for each scalar of the output, a column for each element of the input, and the
    input's dtype. Rows beyond a positive `max_outputs_per_var` are NaN.
    """
    options = {"device": device, "max_blocks": max_blocks, "block_dim": block_dim}
    trial = _experiment.Experiment(function, dim, inputs, outputs, input_output_mask, **options)
    return _as_arrays(trial, trial.by_tape(max_outputs_per_var))


def jacobian_fd(
    function: _typing.Any,
    dim: _Dim = None,
    inputs: _Arguments = None,
    outputs: _Arguments = None,
    input_output_mask: _experiment.Mask | None = None,
    device: _DeviceLike = None,
    max_blocks: int = 0,
    block_dim: int = 256,
    max_inputs_per_var: int = -1,
    eps: float | None = None,
) -> dict[tuple[int, int], _array]:
    """As `jacobian`, from central differences.

    The step `eps` by default suits the input's precision and size. An input's scalars beyond a
    positive `max_inputs_per_var` give NaN.
    """
    options = {"device": device, "max_blocks": max_blocks, "block_dim": block_dim}
    trial = _experiment.Experiment(function, dim, inputs, outputs, input_output_mask, **options)
    return _as_arrays(trial, trial.by_differences(max_inputs_per_var, eps))


def gradcheck(
    function: _typing.Any,
    dim: _Dim = None,
    inputs: _Arguments = None,
    outputs: _Arguments = None,
    *,
    eps: float | None = None,
    atol: float = 1e-3,
    rtol: float = 1e-2,
    raise_exception: bool = True,
    input_output_mask: _experiment.Mask | None = None,
    device: _DeviceLike = None,
    max_blocks: int = 0,
    block_dim: int = 256,
    max_inputs_per_var: int = -1,
    max_outputs_per_var: int = -1,
    show_summary: bool = True,
) -> bool:
    """Whether each entry of `jacobian` is within `atol + rtol * abs(d)` of `jacobian_fd`'s `d`.

    With `raise_exception`, a failure is a ValueError that gives the worst entry. With
    `show_summary`, that entry is printed for every input and output.
    """
    options = {"device": device, "max_blocks": max_blocks, "block_dim": block_dim}
    trial = _experiment.Experiment(function, dim, inputs, outputs, input_output_mask, **options)
    taped = trial.by_tape(max_outputs_per_var)
    limits = (max_outputs_per_var, max_inputs_per_var)
    measured = tuple(slice(limit if limit > 0 else None) for limit in limits)
    failures = []
    for (i, o), whole in trial.by_differences(max_inputs_per_var, eps).items():
        found, expected = taped[i, o][measured], whole[measured]
        if found.size == 0:
            continue
        with _np.errstate(invalid="ignore"):
            excess = abs(found - expected) - (atol + rtol * abs(expected))
        worst = row, column = _np.unravel_index(excess.argmax(), excess.shape)  # NaN comes first
        source = trial.input_names[i] if i < len(trial.input_names) else f"input {i}"
        result = trial.output_names[o] if o < len(trial.output_names) else f"output {o}"
        line = (
            f"d {result}[{row}] / d {source}[{column}] is {found[worst]:.6g} by the tape and "
            f"{expected[worst]:.6g} by differences"
        )
        if not excess[worst] <= 0:
            failures.append(line)
        if show_summary:
            print(f"{'PASS' if excess[worst] <= 0 else 'FAIL'}  {line}")
    if failures and raise_exception:
        raise _InvalidError("gradcheck failed: " + "; ".join(failures))
    return not failures


def _as_arrays(
    trial: _experiment.Experiment, jacobians: _experiment.Jacobians
) -> dict[tuple[int, int], _array]:
    arrays = {}
    for (i, o), values in jacobians.items():
        source = trial.inputs[i]
        arrays[i, o] = _array(
            values, source.dtype, (len(values), source.size), device=source.device
        )
    return arrays
