from treadle import _core


class InvalidError(RuntimeError, ValueError):
    """An argument is wrong. Programs written for other libraries catch one base or the other."""


_core.set_hook("InvalidError", InvalidError)
