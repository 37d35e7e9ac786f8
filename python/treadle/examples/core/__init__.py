"""Examples of kernels and geometry queries."""
