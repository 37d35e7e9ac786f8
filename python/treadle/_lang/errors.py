"""How a mistake in a kernel is reported."""


class KernelError(RuntimeError, TypeError):
    """A kernel cannot be compiled. The message shows the line, and the calls that led there."""
