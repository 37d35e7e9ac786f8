"""Optimisers that update arrays in place. Their arithmetic is that of `torch.optim`."""

from collections.abc import Sequence as _Sequence

from treadle._arrays.array import array as _array
from treadle._gradients import optimizer_kernels as _optim_kernels
from treadle._gradients.optimizer import Optimizer as _Optimizer
from treadle._gradients.optimizer import State as _State
from treadle._gradients.optimizer import require as _require

__all__ = ["SGD", "Adam"]


class Adam(_Optimizer):
    """Adam, of Kingma and Ba.

    Args:
        params: Arrays of floats, or of vectors or matrices of floats.
        lr: The step size.
        betas: The decay rates of the mean gradient, and of its mean square.
        eps: Added to the root of the mean square.

    Attributes:
        beta1, beta2: The two `betas`.
    """

    _moment_count = 2

    def __init__(
        self,
        params: _Sequence[_array] | None = None,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        _require(lr >= 0 and eps >= 0, f"Adam: lr and eps must be at least 0, got {lr} and {eps}")
        _require(
            len(betas) == 2 and all(0 <= beta < 1 for beta in betas),
            f"Adam: betas must be two numbers from 0 to below 1, got {betas}",
        )
        self.lr, self.eps = lr, eps
        self.beta1, self.beta2 = betas
        super().__init__(params)

    def _update(self, values: _array, grad: _array, state: _State) -> None:
        betas = float(self.beta1), float(self.beta2)
        state.launch(_optim_kernels.adam_tick, 1, float(self.lr), *betas)
        arrays = values, grad, *state.moments
        state.launch(_optim_kernels.adam, values.size, *arrays, *betas, float(self.eps))


class SGD(_Optimizer):
    """Stochastic gradient descent.

    Args:
        params: Arrays of floats, or of vectors or matrices of floats.
        lr: The step size.
        momentum: How much of the velocity a step keeps.
        dampening: How much of the gradient is kept out of the velocity, after the first step.
        weight_decay: The multiple of a parameter that is added to its gradient.
        nesterov: Whether a step looks ahead along the velocity.
    """

    _moment_count = 1

    def __init__(
        self,
        params: _Sequence[_array] | None = None,
        lr: float = 0.001,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        for name, value in {"lr": lr, "momentum": momentum, "weight_decay": weight_decay}.items():
            _require(value >= 0, f"SGD: {name} must be at least 0, got {value}")
        self.lr, self.momentum, self.dampening = lr, momentum, dampening
        self.weight_decay, self.nesterov = weight_decay, nesterov
        super().__init__(params)

    def _update(self, values: _array, grad: _array, state: _State) -> None:
        rates = map(float, (self.lr, self.momentum, self.dampening, self.weight_decay))
        arrays = values, grad, *state.moments
        state.launch(_optim_kernels.sgd, values.size, *arrays, *rates, bool(self.nesterov))
        state.launch(_optim_kernels.tick, 1)
