"""Mathematical constants. In kernels they are literals, which take the type of their context."""

import math

pi = PI = math.pi
tau = TAU = math.tau
half_pi = HALF_PI = math.pi / 2
e = E = math.e
inf = INF = math.inf
nan = NAN = math.nan
