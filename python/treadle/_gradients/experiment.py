"""Running a kernel or a function again and again from one state, to measure its derivatives."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treadle._arrays.array import array
from treadle._arrays.elements import float_blocks
from treadle._errors import InvalidError
from treadle._gradients.tape import Tape
from treadle._lang.kernel import Kernel
from treadle._launch import launch
from treadle._values import Struct

Pair = tuple[int, int]
Mask = Sequence[tuple[str | int, str | int]]
Jacobians = dict[Pair, NDArray[np.float64]]
"""By input and output: a row for each scalar of the output, and a column for each of the input."""

# By the size of a float: near the step at which rounding and curvature cost the same.
_STEPS = {2: 3e-2, 4: 1e-3, 8: 1e-6}


def _is_differentiable(value: object) -> bool:
    if not isinstance(value, array) or not value.requires_grad or value._form.is_struct:
        return False
    return any(float_blocks(value._form))


def _arrays_in(values: Iterable[object]) -> Iterator[array]:
    for value in values:
        if isinstance(value, Struct):
            yield from _arrays_in(getattr(value, name) for name in value._fields_)
        elif isinstance(value, list | tuple):
            yield from _arrays_in(value)
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            yield array._over(value)
        elif isinstance(value, array):
            yield value
            yield from _arrays_in([value.grad])


def _scalars(values: array | None) -> NDArray[np.float64]:
    assert values is not None
    return values.numpy().astype(np.float64).ravel()


def _count(values: array, limit: int = -1) -> int:
    count = math.prod(values._shape)
    return min(count, limit) if limit > 0 else count


class Experiment:
    """The arguments are used in place, as a function may also reach them by other routes."""

    def __init__(
        self,
        function: Kernel | Callable[..., Any],
        dim: Any,
        inputs: Sequence[Any] | None,
        outputs: Sequence[Any] | None,
        mask: Mask | None,
        **launch_options: Any,
    ) -> None:
        self.inputs, self.outputs = [*(inputs or ())], [*(outputs or ())]
        self._function, self._dim, self._mask = function, dim, mask
        if isinstance(function, Kernel):
            if dim is None:
                raise InvalidError("a kernel needs dim, the number of its threads")
            names = [*inspect.signature(function.func).parameters]
        else:
            names = [*inspect.signature(function).parameters]
        self.input_names = names[: len(self.inputs)]
        self.output_names = names[len(self.inputs) :] if isinstance(function, Kernel) else []
        self._variables = [i for i, each in enumerate(self.inputs) if _is_differentiable(each)]
        if not self._variables:
            raise InvalidError("no input is an array of floats with requires_grad=True")
        if launch_options["device"] is None:
            launch_options["device"] = self.inputs[self._variables[0]].device
        self._launch_options = launch_options
        arrays = _arrays_in([*self.inputs, *self.outputs])
        self._state = [(each, each._clone(each._ordinal)) for each in arrays if not each._read_only]

    def _restore(self) -> None:
        for each, values in self._state:
            each._copy_from(values)

    @contextlib.contextmanager
    def _restoring(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._restore()

    def _run(self) -> list[Any]:
        if isinstance(self._function, Kernel):
            launch(self._function, self._dim, self.inputs, self.outputs, **self._launch_options)
            return self.outputs
        result = self._function(*self.inputs)
        if result is None:
            return self.outputs
        return [*result] if isinstance(result, list | tuple) else [result]

    def _pairs(self, outputs: list[Any]) -> list[Pair]:
        results = [o for o, each in enumerate(outputs) if _is_differentiable(each)]
        if not results:
            raise InvalidError("no output is an array of floats with requires_grad=True")
        pairs = [(i, o) for i in self._variables for o in results]
        if not self._mask:
            return pairs
        chosen = []
        for entry in self._mask:
            i, o = (
                names.index(key) if key in names else key
                for key, names in zip(entry, (self.input_names, self.output_names), strict=True)
            )
            if (i, o) not in pairs:
                raise InvalidError(
                    f"input_output_mask: {entry} is not an input and an output with gradients"
                )
            chosen.append((int(i), int(o)))
        return chosen

    def _unknown(self, outputs: list[Any]) -> Jacobians:
        return {
            (i, o): np.full((_count(outputs[o]), _count(self.inputs[i])), np.nan)
            for i, o in self._pairs(outputs)
        }

    def by_tape(self, max_rows: int) -> Jacobians:
        with self._restoring():
            with Tape() as tape:
                outputs = self._run()
            jacobians = self._unknown(outputs)
            for o in {o for _, o in jacobians}:
                for row in range(_count(outputs[o], max_rows)):
                    tape.zero()
                    for i in self._variables:  # the tape may not have seen them
                        self.inputs[i].grad.zero_()
                    seed = np.zeros(_count(outputs[o]))
                    seed[row] = 1
                    tape.backward(grads={outputs[o]: seed})
                    for i in (i for i, other in jacobians if other == o):
                        jacobians[i, o][row] = _scalars(self.inputs[i].grad)
            tape.reset()
        return jacobians

    def by_differences(self, max_columns: int, eps: float | None) -> Jacobians:
        with self._restoring():
            jacobians = self._unknown(self._run())
        for i in {i for i, _ in jacobians}:
            results = [o for other, o in jacobians if other == i]
            start = self.inputs[i].numpy().copy()
            for column in range(_count(self.inputs[i], max_columns)):
                value = float(start.flat[column])
                step = _STEPS[start.itemsize] * max(1, abs(value)) if eps is None else eps
                ahead, behind = start.copy(), start.copy()
                ahead.flat[column], behind.flat[column] = value + step, value - step
                distance = float(ahead.flat[column]) - float(behind.flat[column])
                if distance == 0:
                    raise InvalidError(
                        f"eps={eps} is too small to change the {start.dtype} {value}"
                    )
                highs, lows = (self._results_at(i, end, results) for end in (ahead, behind))
                for o, high, low in zip(results, highs, lows, strict=True):
                    jacobians[i, o][:, column] = (high - low) / distance
        return jacobians

    def _results_at(self, i: int, values: object, results: list[int]) -> list[NDArray[np.float64]]:
        with self._restoring():
            self.inputs[i].assign(values)
            outputs = self._run()
            return [_scalars(outputs[o]) for o in results]
