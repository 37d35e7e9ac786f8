"""Random numbers. Each draw replaces the state that it is given."""

import math
from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Float
from treadle._library.references import State, updating
from treadle._library.scalar import cos, log, sqrt
from treadle._values import float32, int32, uint32

STEP = 2.0**-24  # between the values of randf


@builtin
def advance(state: uint32) -> Any:
    """The 32-bit PCG hash of Jarzynski and Olano, "Hash Functions for GPU Rendering" (2020)."""
    mixed = state * 747796405 + 2891336453
    word = ((mixed >> ((mixed >> 28) + 4)) ^ mixed) * 277803737
    return (word >> 22) ^ word


@builtin
def fraction(state: uint32) -> Any:
    """The top 24 bits, as a float32 in [0, 1)."""
    return float32(int32(state >> 8)) * STEP  # CPUs convert signed integers faster


@builtin
def rand_init(seed: int) -> Any:
    """A uint32 state for the functions that draw numbers."""
    return advance(uint32(seed))


@rand_init.overload
def _(seed: int, offset: int) -> Any:
    """One of many unrelated states for a seed. The offset is usually the thread's index."""
    return advance(uint32(seed) + advance(uint32(offset)))


@updating
def randu(state: State) -> Any:
    """Any uint32."""
    state = advance(state)
    return state  # noqa: RET504


@randu.overload
def _(state: State, low: uint32, high: uint32) -> Any:
    """A uint32 from `low` up to but not including `high`."""
    return low + randu(state) % (high - low)


@updating
def randi(state: State) -> Any:
    """Any int32, of either sign."""
    return int32(randu(state))


@randi.overload
def _(state: State, low: int, high: int) -> Any:
    """An int32 from `low` up to but not including `high`."""
    return int32(randu(state, uint32(low), uint32(high)))


@updating
def randf(state: State) -> Any:
    """A float32 in [0, 1), with 24 random bits."""
    return fraction(randu(state))


@randf.overload
def _(state: State, low: Float, high: Float) -> Any:
    """A number from `low` to `high`, in their type. It equals `high` only by rounding."""
    span = high - low
    return low + span * type(span)(randf(state))


@updating
def randn(state: State) -> Any:
    """A float32 from the normal distribution with mean 0 and variance 1. It takes two draws."""
    radius = sqrt(log(randf(state) + STEP) * -2.0)
    return radius * cos(randf(state) * math.tau)
