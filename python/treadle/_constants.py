"""Mathematical constants. In kernels they are literals, which take the type of their context."""

import math

pi = math.pi
"""Half a turn, in radians."""
tau = math.tau
"""A whole turn, in radians."""
half_pi = math.pi / 2
"""A right angle, in radians."""
e = math.e
"""The base of natural logarithms."""
inf = math.inf
"""Positive infinity."""
nan = math.nan
"""The float that is not a number."""

PI = pi
TAU = tau
HALF_PI = half_pi
E = e
INF = inf
NAN = nan
