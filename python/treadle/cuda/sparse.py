"""PyCUDA's module for sparse matrices has no counterpart."""

raise ImportError("Treadle leaves out PyCUDA's sparse, its module for sparse matrices")
