"""The optimisers' kernels. Each works in the precision of its moments."""

from typing import Annotated, Any

from treadle._lang.intrinsics import tid
from treadle._lang.kernel import kernel
from treadle._library import sqrt
from treadle._values import ArrayType, Float, float64

Floats = Annotated[Any, ArrayType(Float, 1)]
Clock = Annotated[Any, ArrayType(float64, 1)]
Rate = Annotated[Any, float64]

# The entries of a clock. The last two are Adam's, with its bias corrected.
STEPS, STEP_SIZE, ROOT_SCALE = range(3)
CLOCK_SIZE = 3


@kernel
def tick(clock: Clock) -> None:
    clock[STEPS] = clock[STEPS] + 1.0


@kernel
def adam_tick(clock: Clock, lr: Rate, beta1: Rate, beta2: Rate) -> None:
    steps = clock[STEPS] + 1.0
    clock[STEPS] = steps
    clock[STEP_SIZE] = lr / (1.0 - beta1**steps)
    clock[ROOT_SCALE] = 1.0 / sqrt(1.0 - beta2**steps)


@kernel
def adam(
    clock: Clock,
    values: Floats,
    grad: Floats,
    means: Floats,
    squares: Floats,
    beta1: Rate,
    beta2: Rate,
    eps: Rate,
) -> None:
    i = tid()
    slope = means.dtype(grad[i])
    mean = means[i] + means.dtype(1.0 - beta1) * (slope - means[i])
    square = means.dtype(beta2) * squares[i] + means.dtype(1.0 - beta2) * slope * slope
    means[i] = mean
    squares[i] = square
    root = sqrt(square) * means.dtype(clock[ROOT_SCALE]) + means.dtype(eps)
    values[i] = values.dtype(means.dtype(values[i]) - means.dtype(clock[STEP_SIZE]) * mean / root)


@kernel
def sgd(
    clock: Clock,
    values: Floats,
    grad: Floats,
    velocities: Floats,
    lr: Rate,
    momentum: Rate,
    dampening: Rate,
    weight_decay: Rate,
    nesterov: bool,
) -> None:
    i = tid()
    value = velocities.dtype(values[i])
    slope = velocities.dtype(grad[i]) + velocities.dtype(weight_decay) * value
    if momentum != 0.0:
        keep = velocities.dtype(momentum)
        velocity = slope
        if clock[STEPS] > 0.0:
            velocity = keep * velocities[i] + velocities.dtype(1.0 - dampening) * slope
        velocities[i] = velocity
        slope = slope + keep * velocity if nesterov else velocity
    values[i] = values.dtype(value - velocities.dtype(lr) * slope)
