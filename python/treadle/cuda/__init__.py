"""Kernels in CUDA C, with PyCUDA's interface: `pycuda.X` is `treadle.cuda.X`.

With no GPU, or with TREADLE_DEVICE=cpu, the same programs run on the CPU.
"""

__all__: list[str] = []
