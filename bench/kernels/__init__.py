"""Times Python kernels beside Warp's, and beside CUDA C on a GPU: `python -m bench.kernels`."""
