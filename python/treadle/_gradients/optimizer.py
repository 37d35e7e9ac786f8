"""What the optimisers share: their parameters, and the state of each."""

import abc
import math
from collections.abc import Sequence
from typing import Any, ClassVar

from treadle._arrays.array import array
from treadle._arrays.creation import zeros
from treadle._arrays.elements import ELEMENTS
from treadle._errors import InvalidError
from treadle._gradients.optimizer_kernels import CLOCK_SIZE
from treadle._launch import launch
from treadle._values import FLOAT_TYPES, float32, float64


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InvalidError(message)


def _scalar_of(values: array) -> Any:
    return getattr(values.dtype, "_scalar_", values.dtype)


def _kind_of(values: array) -> tuple[object, ...]:
    return values.shape, values.dtype, values._ordinal


def _scalars_of(values: array) -> array:
    """All the components on one axis: a view if they are dense, else a copy."""
    dense = values if values.is_contiguous else values._clone(values._ordinal)
    return dense._reshape((math.prod(values._shape),))._typed(ELEMENTS[_scalar_of(values)])


class State:
    """It is all on the device, the count of steps too, so that a graph can repeat a step."""

    def __init__(self, parameter: array, moment_count: int) -> None:
        self.kind = _kind_of(parameter)
        self.device = parameter.device
        # The squares of float16 gradients would underflow.
        real = float64 if _scalar_of(parameter) is float64 else float32
        count = math.prod(parameter._shape)
        self.moments = [zeros(count, real, self.device) for _ in range(moment_count)]
        self.clock = zeros(CLOCK_SIZE, float64, self.device)

    def launch(self, kernel: Any, threads: int, *arguments: object) -> None:
        launch(kernel, threads, [self.clock, *arguments], device=self.device, record_tape=False)


class Optimizer(abc.ABC):
    _moment_count: ClassVar[int]

    def __init__(self, params: Sequence[array] | None) -> None:
        self._states: list[State] = []
        self.set_params(params)

    def set_params(self, params: Sequence[array] | None) -> None:
        """Replaces the parameters. One like that which had its place keeps that one's state."""
        chosen = self._listed("params", [] if params is None else params)
        for index, each in enumerate(chosen):
            if not isinstance(each, array) or _scalar_of(each) not in FLOAT_TYPES:
                raise TypeError(
                    f"{type(self).__name__}: params[{index}] must be an array of floats, or of "
                    f"vectors or matrices of floats, got {each!r}"
                )
        old = self._states
        self._states = [
            old[index]
            if index < len(old) and old[index].kind == _kind_of(each)
            else State(each, self._moment_count)
            for index, each in enumerate(chosen)
        ]
        self._params = chosen

    def reset_internal_state(self) -> None:
        """Forgets the steps so far."""
        for state in self._states:
            for each in (*state.moments, state.clock):
                each.zero_()

    def step(self, grad: Sequence[array]) -> None:
        """Updates each parameter from the array in the same place of `grad`. No tape records it."""
        name = type(self).__name__
        grads = self._listed("grad", grad)
        require(
            len(grads) == len(self._params),
            f"{name}: there are {len(self._params)} parameters, got {len(grads)} gradients",
        )
        steps = [*zip(self._params, grads, self._states, strict=True)]
        for index, (parameter, each, state) in enumerate(steps):
            if not isinstance(each, array) or _kind_of(each) != state.kind:
                raise InvalidError(f"{name}: grad[{index}] must match {parameter!r}, got {each!r}")
        for parameter, each, state in steps:
            values = _scalars_of(parameter)
            self._update(values, _scalars_of(each), state)
            if not parameter.is_contiguous:
                parameter._copy_from(values._reshape(parameter._shape))

    def _listed(self, what: str, arrays: Sequence[array]) -> list[array]:
        if isinstance(arrays, array):
            raise TypeError(
                f"{type(self).__name__}: {what} must be a list of arrays, got one array"
            )
        return [*arrays]

    @abc.abstractmethod
    def _update(self, values: array, grad: array, state: State) -> None: ...
