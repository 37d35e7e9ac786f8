"""Python kernels as C source, for `treadle export`. include/treadle/exported.h has the format."""
