"""treadle.Tape."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from treadle import _core
from treadle._arrays.array import array
from treadle._arrays.sources import holding
from treadle._errors import InvalidError
from treadle._stream import Stream
from treadle._values import FLOAT_TYPES


class Tape(_core.Tape):
    """Records this thread's launches, image operators, copies and fills, to run them backward.

    Values that the backward pass needs are saved before Treadle overwrites them. A write by another
    library, such as NumPy or torch, cannot be seen: make none until the tape is done with.
    """

    def __init__(self) -> None:
        self._callbacks: list[Callable[[], object]] = []
        self._objects: set[object] = set()  # that its launches found by an id

    def __enter__(self) -> Self:
        self._begin()
        return self

    def __exit__(self, *exception: object) -> None:
        self._end()

    @property
    def gradients(self) -> Mapping[array, array]:
        """The gradient of each array that the tape has seen."""
        return _Gradients(self._arrays)

    def record_func(self, backward: Callable[[], object], arrays: Iterable[array]) -> None:
        """Has the backward pass call `backward()` at this point.

        `arrays` are those whose gradients it uses. It sees their values as they are by then.
        """
        if not callable(backward):
            raise TypeError(f"record_func: backward must be callable, got {backward!r}")
        for each in arrays:
            self._note(_with_gradient("record_func: each of arrays", each))
        self._add_callback(len(self._callbacks))
        self._callbacks.append(backward)

    def backward(self, loss: array | None = None, grads: Mapping[array, Any] | None = None) -> None:
        """Adds to the gradients of the arrays that the recorded steps read.

        Args:
            loss: An array of one float, whose gradient is first set to 1.
            grads: Arrays, each with the values to which its gradient is first set.
        """
        if grads is not None and not isinstance(grads, Mapping):
            raise TypeError(f"backward: grads must be a dict of arrays, got {type(grads).__name__}")
        seeds = [_seed_for(output, seed) for output, seed in (grads or {}).items()]
        if loss is not None:
            _with_gradient("backward: loss", loss)
            if loss.size != 1 or loss.dtype not in FLOAT_TYPES:
                raise InvalidError(
                    f"backward: loss must hold one float, got {loss!r}; seed others with `grads`"
                )
            self._arrays.setdefault(loss, loss._grad)
            _gradient_of(loss)._set_all(1)
        for output, seed in seeds:
            self._arrays.setdefault(output, output._grad)
            _gradient_of(output)._copy_from(seed)
        while (warning := self._next_warning()) is not None:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        replaced = self._replaced_gradients()
        originals = [recorded._clone(recorded._ordinal) for recorded, _ in replaced]
        for recorded, present in replaced:
            recorded._copy_from(present)
        try:
            self._sweep(Stream._get_current(), self._callbacks)
            for recorded, present in replaced:
                present._copy_from(recorded)
        finally:
            for (recorded, _), original in zip(replaced, originals, strict=True):
                recorded._copy_from(original)

    def _replaced_gradients(self) -> list[tuple[array, array]]:
        """Steps hold the gradients that they saw, but programs seed by `a.grad = seed` too."""
        replaced = []
        for each, recorded in self._arrays.items():
            present = each._grad
            if present is recorded or present is None:
                continue
            if recorded is None:
                warnings.warn(
                    f"the gradient is cut: {each!r} had no gradient while the tape recorded",
                    RuntimeWarning,
                    stacklevel=3,
                )
            elif (present.ptr, present._strides) != (recorded.ptr, recorded._strides):
                replaced.append((recorded, present))
        return replaced

    def zero(self) -> None:
        """Sets every gradient that the steps use to zero."""
        for each, recorded in self._arrays.items():
            if recorded is not None:
                _clear(recorded if each._grad is None else each._grad)
            if each._referents:
                for _, grad in each._reached():
                    _clear(grad)

    def reset(self) -> None:
        """Sets the gradients to zero, and forgets the steps and what was saved for them."""
        self._forget()
        self.zero()
        self._arrays.clear()
        self._callbacks.clear()
        self._objects.clear()


class _Gradients(Mapping[array, array]):
    def __init__(self, recorded: dict[array, array | None]) -> None:
        self._recorded = recorded

    def __getitem__(self, key: array) -> array:
        recorded = self._recorded.get(key)
        if recorded is None:
            raise KeyError(f"the tape has no gradient for {key!r}")
        return recorded if key._grad is None else key._grad

    def __iter__(self) -> Iterator[array]:
        return (each for each, grad in self._recorded.items() if grad is not None)

    def __len__(self) -> int:
        return sum(grad is not None for grad in self._recorded.values())


def _with_gradient(subject: str, value: array) -> array:
    if not isinstance(value, array):
        raise TypeError(f"{subject} must be a treadle.array, got {type(value).__name__}")
    if value._grad is None:
        raise InvalidError(f"{subject} must be made with requires_grad=True, got {value!r}")
    return value


def _clear(grad: array | None) -> None:
    if grad is not None:
        grad._fill(bytes(grad._itemsize))


def _gradient_of(value: array) -> array:
    assert value._grad is not None
    return value._grad


def _seed_for(output: array, seed: object) -> tuple[array, array]:
    _with_gradient("backward: each key of grads", output)
    try:
        return output, holding(array, seed, output._form, output.shape)
    except InvalidError as error:
        raise InvalidError(f"backward: the seed for {output!r}: {error}") from None
