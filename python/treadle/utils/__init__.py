"""Sums, scans, casts and sorting.

They are kernels that run where their arrays live, so a graph can capture them and a tape can
differentiate them.
"""

from treadle.utils._cast import array_cast
from treadle.utils._sort import radix_sort_pairs
from treadle.utils._sums import array_inner, array_scan, array_sum

__all__ = ["array_cast", "array_inner", "array_scan", "array_sum", "radix_sort_pairs"]
