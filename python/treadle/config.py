"""Settings that a program may assign."""

quiet: bool = False
"""Whether `init` prints nothing."""
