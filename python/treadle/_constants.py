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
phi = (1 + math.sqrt(5)) / 2
"""The golden ratio."""
ln2 = math.log(2)
"""The natural logarithm of 2."""
ln10 = math.log(10)
"""The natural logarithm of 10."""
log2e = math.log2(math.e)
"""The logarithm of e to base 2."""
log10e = math.log10(math.e)
"""The logarithm of e to base 10."""
inf = math.inf
"""Positive infinity."""
nan = math.nan
"""The float that is not a number."""

PI = pi
TAU = tau
HALF_PI = half_pi
E = e
PHI = phi
LN2 = ln2
LN10 = ln10
LOG2E = log2e
LOG10E = log10e
INF = inf
NAN = nan
